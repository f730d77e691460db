"""Running one epoch of anyone's loader, and watching a DataLoader's indices."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, IterableDataset

from .batches import BatchStats

MOST_SAMPLES = 250_000  # an epoch may be huge, or endless


class Epoch:
    def __init__(self, batches: list[BatchStats], is_whole: bool) -> None:
        self.batches = batches
        self.is_whole = is_whole
        self.indices: list[Any] = []  # known only for a DataLoader over a map-style dataset
        self.sizes = [len(batch.digests) for batch in batches]
        self.digests = [digest for batch in batches for digest in batch.digests]
        self.blanks = [digest for batch in batches for digest in batch.blanks]
        self.labels = [batch.labels for batch in batches if batch.labels.size]

        finite = [batch for batch in batches if batch.is_finite]
        images = [batch.images for batch in finite if batch.images]
        self.images = [one for one in images if len(one.lows) == len(images[0].lows)]
        if len(images) < len(finite) / 2:  # a batch of padded sequences may be square by luck
            self.images = []
        self.low = min((batch.low for batch in finite), default=math.nan)
        self.high = max((batch.high for batch in finite), default=math.nan)
        count, total, squares = sum((batch.moments for batch in finite), np.zeros(3))
        self.mean: float = total / max(count, 1)
        self.std = math.sqrt(abs(squares / max(count, 1) - self.mean**2))

    def channel_ranges(self) -> tuple[np.ndarray, np.ndarray]:
        lows = np.min([images.lows for images in self.images], axis=0)
        highs = np.max([images.highs for images in self.images], axis=0)
        return lows, highs


@dataclass
class Run:
    """What the checks are given."""

    loader: Any
    first: Epoch
    second: Epoch
    is_training: bool
    like: Epoch | None  # of the training loader that this one should resemble

    @property
    def dataset(self) -> Any:
        return getattr(self.loader, "dataset", None)

    @property
    def workers(self) -> int:
        return max(getattr(self.loader, "num_workers", 0), 1)

    @property
    def is_endless(self) -> bool:
        """Say whether it may be a stream with no epochs, whose samples rightly come again."""
        if self.first.is_whole:
            return False
        if not self.first.indices or not hasattr(self.dataset, "__len__"):
            return True
        return len(self.first.indices) > len(self.dataset)


class Recorder:
    """A batch sampler that notes the indices that it passes on."""

    def __init__(self, batch_sampler: Any) -> None:
        self.batch_sampler = batch_sampler
        self.given: list[list[Any]] = []

    def __len__(self) -> int:
        return len(self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        self.given = []
        for batch in self.batch_sampler:
            self.given.append([i.item() if hasattr(i, "item") else i for i in batch])
            yield batch


def watched(loader: Any, batch_sampler: Any = None) -> Any:
    """Copy a DataLoader so that it records its indices, or fetches these in their place."""
    if not isinstance(loader, DataLoader) or loader.batch_sampler is None:
        return loader
    if isinstance(loader.dataset, IterableDataset):
        return loader
    recorder = Recorder(batch_sampler or loader.batch_sampler)
    copied = copy.copy(loader)
    vars(copied).update(batch_sampler=recorder, _iterator=None, in_order=True)
    return copied


def run_epoch(loader: Any) -> Epoch:
    batches = []
    samples = 0
    is_whole = True
    for batch in loader:
        if samples >= MOST_SAMPLES:
            is_whole = False
            break
        batches.append(BatchStats(batch))
        samples += len(batches[-1].digests)
    epoch = Epoch(batches, is_whole)
    recorder = getattr(loader, "batch_sampler", None)
    if isinstance(recorder, Recorder):
        for indices in recorder.given[: len(batches)]:  # workers read ahead
            epoch.indices += indices
    return epoch
