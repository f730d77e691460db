"""Whether each epoch of training has a new order."""

from collections.abc import Iterator

import numpy as np

from ..epochs import Epoch, Run
from ..findings import Issue, Kind

SAME_ORDER = Kind(
    "same-order",
    "Samples that are shuffled into the same order in every epoch",
    advice="Seed the generator once, not before each epoch. A DistributedSampler needs "
    "set_epoch(epoch) in your loop. A loader of ours keeps to the epoch that was set, so audit it "
    "before the first set_epoch.",
    lesson="03",
)
NOT_SHUFFLED = Kind("not-shuffled", "Samples that come in the same order in every epoch")
KINDS = [SAME_ORDER, NOT_SHUFFLED]

# With fewer samples, or fewer changes of label, two shuffles could match by luck.
_FEWEST_SAMPLES = 10
_FEWEST_LABEL_CHANGES = 30


def check(run: Run) -> Iterator[Issue]:
    count = len(run.first.digests)
    if not run.is_training or run.is_endless or count < _FEWEST_SAMPLES:
        return
    if run.first.indices is not None:
        is_same = run.first.indices == run.second.indices
        shuffles = run.first.indices != sorted(run.first.indices)
    else:
        is_same, shuffles = _judge_by_content(run)
    if is_same:
        kind = SAME_ORDER if shuffles else NOT_SHUFFLED
        yield Issue(kind, "both epochs had one order", weight=count)


def _judge_by_content(run: Run) -> tuple[bool, bool]:
    """Return whether the epochs have one order, and whether that is a shuffled one."""
    is_same = run.first.digests == run.second.digests
    shuffles = getattr(run.loader, "shuffle", None) is True
    labels = _all_labels(run.first)
    changes = np.count_nonzero(np.diff(labels))
    if changes >= _FEWEST_LABEL_CHANGES:  # the labels tell the order even if the images change
        is_same = is_same or labels == _all_labels(run.second)
        stored = getattr(getattr(run.loader, "dataset", None), "targets", None)
        if stored is not None and list(stored)[: len(run.first.digests)] != labels:
            shuffles = True
    return is_same, shuffles


def _all_labels(epoch: Epoch) -> list[float]:
    return [label for batch in epoch.labels for label in batch.ravel().tolist()]
