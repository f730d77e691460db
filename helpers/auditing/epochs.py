"""Running anyone's loader, and keeping a few facts about what comes out."""

import copy
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from ..items import as_array, image_and_label

MOST_SAMPLES = 250_000  # an epoch may be huge, or endless


@dataclass
class Epoch:
    indices: list[Any] | None = None  # known only for a DataLoader over a map-style dataset
    digests: list[int] = field(default_factory=list)
    flat: set[int] = field(default_factory=set)  # digests of samples that are all one value
    labels: list[np.ndarray] = field(default_factory=list)  # one array a batch
    batch_sizes: list[int] = field(default_factory=list)
    not_finite: int = 0
    channels_last: int = 0
    shape: tuple[int, ...] = ()
    lows: list[np.ndarray] = field(default_factory=list)  # of each channel, for image batches
    highs: list[np.ndarray] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    is_whole: bool = True

    def add(self, batch: Any) -> None:
        inputs, labels = image_and_label(batch)
        is_ragged = isinstance(inputs, list | tuple)
        blocks = [_numbers(sample)[None] for sample in inputs] if is_ragged else [_numbers(inputs)]
        self.batch_sizes.append(sum(map(len, blocks)))
        checked = [*blocks, _numbers(labels)] if isinstance(labels, torch.Tensor) else blocks
        self.not_finite += not all(np.isfinite(block).all() for block in checked)
        for block in blocks:
            for sample in block:
                self.digests.append(_digest(sample))
                if sample.size == 0 or sample.min() == sample.max():
                    self.flat.add(self.digests[-1])
        if isinstance(labels, torch.Tensor | np.ndarray) and labels.shape[1:] in ((), (1,)):
            self.labels.append(_numbers(labels).ravel())
        self._add_images(blocks[0])

    def _add_images(self, block: np.ndarray) -> None:
        if block.ndim == 3 and min(block.shape[1:]) >= 16:
            block = block[:, None]
        if block.ndim != 4 or block.size == 0:
            return
        self.shape = block.shape
        if block.shape[3] in (1, 3, 4) and block.shape[1] not in (1, 3, 4):
            self.channels_last += 1
            block = block.transpose(0, 3, 1, 2)
        if np.isfinite(block).all() and (not self.lows or len(self.lows[0]) == block.shape[1]):
            self.lows.append(block.min((0, 2, 3)).astype(float))
            self.highs.append(block.max((0, 2, 3)).astype(float))
            self.spreads.append(float(block.std(dtype=float)))


@dataclass
class Run:
    """What the checks on a loader are given."""

    loader: Any
    first: Epoch
    second: Epoch
    is_training: bool


def _digest(image: Any) -> int:
    stored = _numbers(image).tobytes()
    return zlib.crc32(stored) << 32 | zlib.adler32(stored)


def _numbers(value: Any) -> np.ndarray:
    array = as_array(value)
    if array.dtype.kind not in "buif":
        raise TypeError(f"Expected a batch that starts with numbers, not {type(value).__name__}.")
    return array


def run_epoch(loader: Iterable[Any]) -> Epoch:
    epoch = Epoch()
    for batch in loader:
        if len(epoch.digests) >= MOST_SAMPLES:
            epoch.is_whole = False
            break
        epoch.add(batch)
    if isinstance(recorder := getattr(loader, "batch_sampler", None), Recorder):
        epoch.indices = recorder.indices[: len(epoch.digests)]  # workers read ahead
    return epoch


class Recorder:
    """A batch sampler that notes the indices that it passes on."""

    def __init__(self, batches: Any) -> None:
        self.batches = batches
        self.indices: list[Any] = []

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Any]:
        self.indices = []
        for batch in self.batches:
            self.indices += [i.item() if hasattr(i, "item") else i for i in batch]
            yield batch


def has_indices(loader: Any) -> bool:
    is_batching = isinstance(loader, DataLoader) and loader.batch_sampler is not None
    return is_batching and not isinstance(loader.dataset, IterableDataset)


def with_batches(loader: Any, batches: Any) -> Any:
    """Copy a DataLoader, with its workers and collate function, to fetch these indices."""
    twin = copy.copy(loader)
    vars(twin).update(batch_sampler=Recorder(batches), _iterator=None, in_order=True)
    return twin
