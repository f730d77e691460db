"""Training batches that hold one class, as when sorted data is not shuffled."""

import math
from collections.abc import Iterator

import numpy as np

from ..epochs import Run
from ..findings import Issue, Kind

ONE_CLASS_BATCHES = Kind(
    "one-class-batches",
    "Batches that hold a single class",
    advice="Shuffle the training data.",
    lesson="03",
)
KINDS = [ONE_CLASS_BATCHES]


def check(run: Run) -> Iterator[Issue]:
    batches = []
    for labels in run.first.labels:
        if len(labels) > 1 and np.array_equal(labels, labels.round()):
            batches.append(labels.ravel())
    if not run.is_training or not batches:
        return
    _, counts = np.unique(np.concatenate(batches), return_counts=True)
    shares = counts / counts.sum()
    # A shuffled batch of n is all of one class with the chance share ** n, summed over the classes.
    by_chance = sum(float((shares ** len(labels)).sum()) for labels in batches)
    beyond_chance = by_chance + 4 * math.sqrt(by_chance) + 1  # four standard deviations
    single = sum(bool((labels == labels[0]).all()) for labels in batches)
    if single >= beyond_chance and single >= len(batches) / 4:
        text = f"of {len(batches):,}; chance would give {by_chance:.0f}"
        yield Issue(ONE_CLASS_BATCHES, text, weight=single)
