"""Reading blocks of images on several cores, in order."""

import gc
import mmap
import multiprocessing
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from .workers import end_with_parent, stopping

Read = Callable[[Any], Any]
_BLOCKS_AHEAD = 2  # for each worker


def in_parallel(read: Read, parts: Any, workers: int, most_bytes: int) -> Generator[Any]:
    """Yield ``read(part)`` for each part: None, or up to ``most_bytes`` of pixels and targets."""
    workers = min(workers, len(parts) // 4)
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    if workers < 2:
        yield from map(read, parts)
    elif method == "fork" and not multiprocessing.current_process().daemon:
        yield from _in_forked_workers(read, parts, workers, most_bytes)
    else:
        # Spawned workers would run the caller's script again. Many threads only hinder each other.
        with stopping(ThreadPoolExecutor(min(workers, 4))) as pool:
            yield from pool.map(read, parts)


def _in_forked_workers(read: Read, parts: Any, workers: int, most_bytes: int) -> Generator[Any]:
    """The pixels come back in memory that the fork shares.

    Through a pipe, loading takes 15% longer. Tensors would need /dev/shm, of which a container
    has only 64 MB.
    """
    count = workers * _BLOCKS_AHEAD + 1  # a slot for each block on its way, and for the one in use
    slots = np.frombuffer(mmap.mmap(-1, count * most_bytes), np.uint8).reshape(count, most_bytes)

    def read_into_slot(number: Any) -> Any:
        if (block := read(parts[number])) is None:
            return None
        pixels, targets = block
        slots[number % count, : pixels.size] = pixels.ravel()
        return pixels.shape, targets

    results: DataLoader[int] = DataLoader(
        range(len(parts)),  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=read_into_slot,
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
            yield slots[number % count, : np.prod(shape)].reshape(shape).copy(), targets


def _start_worker(number: int) -> None:
    end_with_parent()
    gc.freeze()  # or the collector would visit, and so copy, every object of the main process
