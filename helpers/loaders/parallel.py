"""Reading blocks of images on several cores, in order."""

import gc
import mmap
import multiprocessing
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset
from torchvision import datasets
from torchvision.datasets.folder import default_loader

from ..datasets import ImageDataset
from ..items import parts_of
from ..workers import end_with_parent, stopping
from .targets import Target

Block = tuple[np.ndarray, list[Target]]  # N x H x W x C uint8 pixels, and their targets
Read = Callable[[range], Block | None]

_BLOCKS_AHEAD = 2  # for each worker
_SAFE_DATASETS = [
    ImageDataset,
    TensorDataset,
    datasets.DatasetFolder,
    datasets.MNIST,
    datasets.CIFAR10,
    datasets.SVHN,
    datasets.STL10,
]


def is_safe_in_parallel(dataset: Any) -> bool:
    """Say whether all the code that makes an item is known. Other code may share an open file."""
    for part in {id(part): part for part, _ in parts_of(dataset)}.values():
        steps = [getattr(part, name, None) for name in ("transform", "target_transform")]
        is_known = type(part).__getitem__ in [kind.__getitem__ for kind in _SAFE_DATASETS]
        opens_files_itself = getattr(part, "loader", default_loader) is default_loader
        if not (is_known and opens_files_itself and all(map(_is_safe_step, steps))):
            return False
    return True


def _is_safe_step(step: Any) -> bool:
    if step is None:
        return True
    kind = type(step)
    is_known = kind.__module__.startswith("torchvision.") and kind.__name__ != "Lambda"
    return is_known and all(map(_is_safe_step, getattr(step, "transforms", [])))


def in_parallel(
    read: Read, parts: Sequence[range], most_bytes: int, workers: int
) -> Generator[Block | None]:
    """Yield ``read(part)`` for each part. A block lasts only until the next is asked for."""
    workers = min(workers, len(parts) // 4)
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    if workers < 2:
        yield from map(read, parts)
    elif method == "fork" and not multiprocessing.current_process().daemon:
        yield from _in_forked_workers(read, parts, most_bytes, workers)
    else:
        # Spawned workers would run the caller's script again. Many threads only hinder each other.
        with stopping(ThreadPoolExecutor(min(workers, 4))) as pool:
            yield from pool.map(read, parts)


def _start_worker(number: int) -> None:
    end_with_parent()
    gc.freeze()  # or the collector would visit, and so copy, every object of the main process


def _in_forked_workers(
    read: Read, parts: Sequence[range], most_bytes: int, workers: int
) -> Generator[Block | None]:
    """The pixels come back in memory that the fork shares: a pipe is slow, and /dev/shm small."""
    count = workers * _BLOCKS_AHEAD + 1  # a slot for each block on its way, and for the one in use
    slots = np.frombuffer(mmap.mmap(-1, count * most_bytes), np.uint8).reshape(count, most_bytes)

    def read_into_slot(number: int) -> tuple[tuple[int, ...], list[Target]] | None:
        if (block := read(parts[number])) is None:
            return None
        pixels, targets = block
        slots[number % count, : pixels.size] = pixels.ravel()
        return pixels.shape, targets

    results: DataLoader[int] = DataLoader(
        range(len(parts)),  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=read_into_slot,  # type: ignore[arg-type]
        num_workers=workers,
        prefetch_factor=_BLOCKS_AHEAD,
        multiprocessing_context="fork",
        worker_init_fn=_start_worker,
        generator=torch.Generator(),  # else the workers' seed is drawn from the global one
    )
    for number, result in enumerate(results):
        if result is None:
            yield None
        else:
            shape, targets = result
            yield slots[number % count, : np.prod(shape)].reshape(shape), targets
