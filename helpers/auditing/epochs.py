"""Running anyone's loader, and keeping a few facts about what comes out."""

import copy
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from ..items import as_array
from .batches import is_one_each, numbers, take_apart
from .image_stats import ImageStats
from .snapshot import Snapshot

MOST_SAMPLES = 250_000  # an epoch may be huge, or endless


@dataclass
class Epoch:
    indices: list[Any] | None = None  # known only for a DataLoader over a map-style dataset
    digests: list[int] = field(default_factory=list)
    flat: set[int] = field(default_factory=set)  # digests of samples with one value a channel
    labels: list[np.ndarray] = field(default_factory=list)  # for each batch: N, or N x 1
    text_labels: list[list[str]] = field(default_factory=list)
    batch_sizes: list[int] = field(default_factory=list)
    dtypes: list[np.dtype[Any]] = field(default_factory=list)  # of each batch's inputs
    sample_shapes: set[tuple[int, ...]] = field(default_factory=set)
    moments: np.ndarray = field(default_factory=lambda: np.zeros(3))  # count, sum, sum of squares
    low: float = np.inf
    high: float = -np.inf
    not_finite: int = 0
    images: ImageStats = field(default_factory=ImageStats)
    is_whole: bool = True

    @property
    def has_images(self) -> bool:
        return bool(self.images.shape)

    def digests_by_batch(self) -> Iterator[list[int]]:
        start = 0
        for size in self.batch_sizes:
            yield self.digests[start : start + size]
            start += size

    def add(self, batch: Any) -> None:
        blocks, labels = take_apart(batch)
        self.batch_sizes.append(sum(len(block) for block in blocks))
        self.dtypes.append(blocks[0].dtype)
        checked = [*blocks, numbers(labels)] if isinstance(labels, torch.Tensor) else blocks
        is_finite = all(np.isfinite(block).all() for block in checked)
        self.not_finite += not is_finite
        for block in blocks:
            self._add_samples(block)
            if is_finite and block.size:
                self._add_values(block)
        self._add_labels(labels)
        self.images.add(blocks[0])

    def _add_samples(self, block: np.ndarray) -> None:
        self.sample_shapes.add(block.shape[1:])
        for sample in block:
            self.digests.append(_digest(sample))
            if _is_flat(sample):
                self.flat.add(self.digests[-1])

    def _add_values(self, block: np.ndarray) -> None:
        values = block.astype(float).ravel()
        self.moments += [values.size, values.sum(), np.square(values).sum()]
        self.low, self.high = min(self.low, values.min()), max(self.high, values.max())

    def _add_labels(self, labels: Any) -> None:
        if is_one_each(labels) and as_array(labels).dtype.kind in "buif":
            self.labels.append(numbers(labels).copy())
        elif _are_texts(labels):
            self.text_labels.append([str(label) for label in labels])


@dataclass
class Run:
    """What the checks on a loader are given."""

    loader: Any
    first: Epoch
    second: Epoch
    is_training: bool
    like: Epoch | None  # of the training loader that this one should resemble
    before: Snapshot

    @property
    def is_endless(self) -> bool:
        """Say whether it may be a stream with no epochs, whose samples rightly come again."""
        if self.first.is_whole:
            return False
        if self.first.indices is None or not hasattr(self.loader.dataset, "__len__"):
            return True
        return len(self.first.indices) > len(self.loader.dataset)


def _are_texts(labels: Any) -> bool:
    is_list = isinstance(labels, list | tuple) or is_one_each(labels)
    return is_list and len(labels) > 0 and all(isinstance(label, str) for label in labels)


def _digest(sample: Any) -> int:
    stored = sample.tobytes()
    return zlib.crc32(stored) << 32 | zlib.adler32(stored)


def _is_flat(sample: np.ndarray) -> bool:
    if sample.size == 0 or sample.min() == sample.max():
        return True
    is_colour_image = sample.ndim == 3 and len(sample) == 3 and sample[0].size > 1
    return is_colour_image and bool((sample == sample[:, :1, :1]).all())


def run_epoch(loader: Iterable[Any], most_samples: int | None = None) -> Epoch:
    epoch = Epoch()
    for batch in loader:
        if len(epoch.digests) >= (most_samples or MOST_SAMPLES):
            epoch.is_whole = False
            break
        epoch.add(batch)
    if isinstance(recorder := getattr(loader, "batch_sampler", None), Recorder):
        used = recorder.given[: len(epoch.batch_sizes)]  # workers read ahead
        epoch.indices = [index for batch in used for index in batch]
    return epoch


class Recorder:
    """A batch sampler that notes the indices that it passes on."""

    def __init__(self, batches: Any) -> None:
        self.batches = batches
        self.given: list[list[Any]] = []

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Any]:
        self.given = []
        for batch in self.batches:
            self.given.append([i.item() if hasattr(i, "item") else i for i in batch])
            yield batch


def has_indices(loader: Any) -> bool:
    is_batching = isinstance(loader, DataLoader) and loader.batch_sampler is not None
    return is_batching and not isinstance(loader.dataset, IterableDataset)


def with_batches(loader: Any, batches: Any) -> Any:
    """Copy a DataLoader, with its workers and collate function, to fetch these indices."""
    twin = copy.copy(loader)
    vars(twin).update(batch_sampler=Recorder(batches), _iterator=None, in_order=True)
    return twin
