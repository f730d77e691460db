"""Random changes that repeat in training, or that happen at all in evaluation."""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from ...items import transform_is_random
from ..epochs import Run, run_epoch, with_batches
from ..findings import Issue, Kind
from .stored_data import drifting_samples

SAME_AUGMENTATION = Kind(
    "same-augmentation",
    "Ways in which the random changes repeat",
    advice="Draw from torch's global generator in __getitem__. Do not seed it there, and keep no "
    "generator on the dataset: every worker starts from a copy of it.",
    lesson="14",
)
RANDOM_TRANSFORM = Kind(
    "random-transform",
    "Evaluation images that change from one pass to the next",
    advice="Give this split a dataset of its own, with no random transform.",
    lesson="07",
)
KINDS = [SAME_AUGMENTATION, RANDOM_TRANSFORM]

_SAMPLES_TO_PROBE = 32
_REPEATS = 4
_FEWEST_CHANGES = 12  # with fewer, two workers or two epochs could agree by luck


def check(run: Run) -> Iterator[Issue]:
    examples = [example for example in _examples(run) if example.weight]
    if examples and not drifting_samples(run):  # which also makes images differ, and is the cause
        yield from examples


def _examples(run: Run) -> Iterator[Issue]:
    if run.first.indices is None:
        yield from _compare_epochs(run)
        return
    digests = _probe(run)
    if digests is None:
        return
    # True where an image is not as it was the first time that the first worker made it.
    differs = digests != digests[:1, :1, :1]
    if not run.is_training:
        changed = differs.any(axis=(0, 1, 2))
        text = f"of {changed.size} that were tried"
        yield Issue(RANDOM_TRANSFORM, text, weight=int(changed.sum()))
    elif differs[0, :, 0].sum() >= _FEWEST_CHANGES:
        has_workers = digests.shape[2] > 1
        if has_workers and (digests == digests[:, :, :1]).all():
            yield Issue(SAME_AUGMENTATION, "every worker draws the same")
        if np.array_equal(digests[0], digests[1]):
            yield Issue(SAME_AUGMENTATION, "every epoch draws the same")
    elif not differs.any() and transform_is_random(run.loader.dataset):
        text = "the transform is random, but each image always comes out the same"
        yield Issue(SAME_AUGMENTATION, text)


def _probe(run: Run) -> np.ndarray | None:
    """Ask every worker for the same few samples, several times over, in two epochs.

    Equal random numbers then show as equal pixels, whatever the transform is. The result holds
    the images' digests, and its axes are epoch, repeat, worker and sample.
    """
    chosen = list(islice(cycle(run.first.indices or ()), _SAMPLES_TO_PROBE))
    size = min(run.first.batch_sizes[0], _SAMPLES_TO_PROBE)
    workers = max(run.loader.num_workers, 1)
    batches = [chosen[start : start + size] for start in range(0, len(chosen) - size + 1, size)]
    requests = []
    for batch in batches * _REPEATS:
        requests += [batch] * workers  # a DataLoader hands batches to its workers in turn
    probe = with_batches(run.loader, requests)
    epochs = [run_epoch(probe).digests for _ in range(2)]
    if any(len(epoch) != len(requests) * size for epoch in epochs):
        return None  # its collate function adds or drops samples
    digests = np.array(epochs, np.uint64).reshape(2, _REPEATS, len(batches), workers, size)
    return digests.swapaxes(2, 3).reshape(2, _REPEATS, workers, -1)


def _compare_epochs(run: Run) -> Iterator[Issue]:
    """With no indices to ask for, all that can be seen is whether the same images come again."""
    first, second = run.first.digests, run.second.digests
    if not run.first.is_whole or len(first) != len(second):
        return
    if len(run.first.sample_shapes) > 1 and not run.first.has_images:
        return  # a sequence's padding depends on its neighbours in the batch
    changed = (Counter(first) - Counter(second)).total()
    if not run.is_training:
        yield Issue(RANDOM_TRANSFORM, f"of {len(first):,}", weight=changed)
    elif not changed and transform_is_random(getattr(run.loader, "dataset", None)):
        yield Issue(SAME_AUGMENTATION, "every epoch has the same images")
