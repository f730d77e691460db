"""How training samples are put in order, and into batches."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..findings import Issue, Kind
from .epochs import Epoch, Run

SAME_ORDER = Kind(
    "same-order",
    "Samples that are shuffled into the same order in every epoch",
    advice="Seed the generator once, not before each epoch. A DistributedSampler needs "
    "set_epoch(epoch) in your loop. A loader of ours keeps to the epoch that was set, so audit it "
    "before the first set_epoch.",
    lesson="03",
)
NOT_SHUFFLED = Kind("not-shuffled", "Samples that come in the same order in every epoch")
ONE_CLASS_BATCHES = Kind(
    "one-class-batches",
    "Batches that hold a single class",
    advice="Shuffle the training data.",
    lesson="03",
)
BATCH_OF_ONE = Kind("batch-of-one", "Training batches that hold one sample")
KINDS = [SAME_ORDER, NOT_SHUFFLED, ONE_CLASS_BATCHES, BATCH_OF_ONE]

_FEWEST_SAMPLES = 10  # with fewer, two shuffles could match by luck


def check(run: Run) -> Iterator[Issue]:
    if not run.is_training:
        return
    if len(run.first.digests) >= _FEWEST_SAMPLES and not run.is_endless:
        yield from _same_order(run)
    yield from _one_class_batches(run.first)
    if max(run.first.sizes) > 1:
        text = "batch normalisation may refuse such a batch; drop_last=True leaves it out"
        yield Issue(BATCH_OF_ONE, text, weight=run.first.sizes.count(1))


def _same_order(run: Run) -> Iterator[Issue]:
    first, second = run.first, run.second
    if first.indices:
        is_same = first.indices == second.indices
        shuffles = first.indices != sorted(first.indices)
    else:
        is_same = first.digests == second.digests
        shuffles = getattr(run.loader, "shuffle", None) is True
    if is_same:
        kind = SAME_ORDER if shuffles else NOT_SHUFFLED
        yield Issue(kind, "both epochs had one order", weight=len(first.digests))


def _one_class_batches(epoch: Epoch) -> Iterator[Issue]:
    batches = []
    for labels in epoch.labels:
        if len(labels) > 1 and labels.dtype.kind in "buif":
            batches.append(labels.ravel().tolist())
    counts = Counter(label for labels in batches for label in labels)
    fractions = np.array(list(counts.values())) / counts.total()
    # A shuffled batch of n has one class with the probability fraction ** n, summed over classes.
    expected = 0.0
    for size, number in Counter(map(len, batches)).items():
        expected += number * (fractions**size).sum()
    single = sum(len(set(labels)) == 1 for labels in batches)
    is_beyond_chance = single >= expected + 4 * math.sqrt(expected) + 1  # four standard deviations
    if is_beyond_chance and single >= len(batches) / 4:
        text = f"of {len(batches):,}; chance would give {expected:.0f}"
        yield Issue(ONE_CLASS_BATCHES, text, weight=single)
