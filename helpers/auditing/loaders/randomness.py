"""Why a sample differs when it is read again, or why it does not when it should."""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from ...items import as_array
from ..findings import Issue, Kind
from ..transforms import transform_is_random
from .batches import BatchStats
from .copying import arrays_among, generators_restored, parts_of
from .epochs import Run, run_epoch, watched

STORED_DATA_CHANGES = Kind(
    "stored-data-changes",
    "Samples that come out differently once they have been read",
    advice="Something works in place on the stored data. Remove inplace=True and operators like "
    "/=, or clone the sample first. Then load the data again: the audit has read it too.",
    lesson="07",
)
SAME_AUGMENTATION = Kind(
    "same-augmentation",
    "Ways in which the random changes repeat",
    advice="Draw from torch's global generator in __getitem__. Do not seed it there, and keep no "
    "generator on the dataset: every worker starts from a copy of it.",
    lesson="31",
)
RANDOM_TRANSFORM = Kind(
    "random-transform",
    "Evaluation images that change from one pass to the next",
    advice="Give this split a dataset of its own, with no random transform.",
    lesson="07",
)
KINDS = [STORED_DATA_CHANGES, SAME_AUGMENTATION, RANDOM_TRANSFORM]

_SAMPLES_TO_REREAD = 16
_SAMPLES_TO_PROBE = 32
_REPEATS = 4
_FEWEST_CHANGES = 12  # with fewer, two workers or two epochs could agree by luck


def check(run: Run) -> Iterator[Issue]:
    changed = _changed_by_reading(run)
    if changed:  # which would also look like a random transform
        yield Issue(STORED_DATA_CHANGES, "of the first few that were tried", weight=changed)
    elif run.first.indices:
        yield from _compare_requests(run)
    else:
        yield from _compare_epochs(run)


def _changed_by_reading(run: Run) -> int:
    """Read a few samples twice with the same random numbers, and count those that differ.

    A cache also changes what is stored, but not what comes out. An unseeded generator changes what
    comes out, but not what is stored.
    """
    collate = getattr(run.loader, "collate_fn", None)
    alone = DataLoader(run.dataset, _SAMPLES_TO_REREAD, collate_fn=collate)  # with no workers

    def read() -> list[int]:
        return BatchStats(next(iter(alone))).digests

    with generators_restored(alone):
        try:
            before = read()
        except Exception:  # there is no dataset, or it works only within its loader
            return 0
        for _ in range(_REPEATS):  # with other numbers: erasing one place twice changes nothing
            read()
    changed = sum(one != other for one, other in zip(before, read(), strict=True))
    if not changed:
        return 0
    stored = _checksums(run.dataset)
    for _ in range(2 * _REPEATS):  # past the random numbers that were used above
        read()
    return changed if stored - _checksums(run.dataset) else 0


def _checksums(dataset: Any) -> Counter[int]:
    """Add up the bytes of each array, so that a new order alone is no change."""
    checksums: Counter[int] = Counter()
    for array in arrays_among(parts_of(dataset, through_code=True)):
        if not isinstance(array, np.memmap) and array.dtype != object:
            checksums[np.ravel(as_array(array)).view(np.uint8).sum()] += 1
    return checksums


def _compare_requests(run: Run) -> Iterator[Issue]:
    """Ask every worker for the same few samples, several times over, in two epochs.

    Equal random numbers then show as equal pixels, whatever the transform is.
    """
    size = min(run.first.sizes[0], _SAMPLES_TO_PROBE)
    indices = cycle(run.first.indices)
    batches = [list(islice(indices, size)) for _ in range(_SAMPLES_TO_PROBE // size)]
    requests = []
    for batch in batches * _REPEATS:
        requests += [batch] * run.workers  # a DataLoader hands batches to its workers in turn
    probe = watched(run.loader, requests)
    both = run_epoch(probe).digests + run_epoch(probe).digests
    if len(both) != 2 * len(requests) * size:
        return  # its collate function adds or drops samples

    # The axes are epoch, repeat, batch, worker and sample.
    digests = np.reshape(both, (2, _REPEATS, len(batches), run.workers, size))
    differs = digests != digests[:1, :1, :, :1]  # from the first worker's first version
    if not run.is_training:
        changed = differs.any(axis=(0, 1, 3))
        yield Issue(
            RANDOM_TRANSFORM, f"of {changed.size} that were tried", weight=int(changed.sum())
        )
    elif differs[0, :, :, 0].sum() >= _FEWEST_CHANGES:
        if run.workers > 1 and (digests == digests[:, :, :, :1]).all():
            yield Issue(SAME_AUGMENTATION, "every worker draws the same")
        if np.array_equal(digests[0], digests[1]):
            yield Issue(SAME_AUGMENTATION, "every epoch draws the same")
    elif not differs.any() and transform_is_random(run.dataset):
        text = "the transform is random, but each image always comes out the same"
        yield Issue(SAME_AUGMENTATION, text)


def _compare_epochs(run: Run) -> Iterator[Issue]:
    """With no indices to ask for, all that can be seen is whether the same images come again.

    Only images are compared, since a sequence's padding depends on its neighbours in the batch.
    """
    first = Counter(run.first.digests)
    second = Counter(run.second.digests)
    if not run.first.images or not run.first.is_whole or first.total() != second.total():
        return
    if not run.is_training:
        yield Issue(RANDOM_TRANSFORM, f"of {first.total():,}", weight=(first - second).total())
    elif first == second and transform_is_random(run.dataset):
        yield Issue(SAME_AUGMENTATION, "every epoch has the same images")
