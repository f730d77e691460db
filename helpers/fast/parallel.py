"""Reading blocks of images on several cores, in order."""

import gc
import multiprocessing
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.data import DataLoader

from .workers import end_with_parent, stopping


def in_parallel(read: Callable[[Any], Any], parts: Any, workers: int) -> Generator[Any]:
    """Yield ``read(part)`` for each part."""
    workers = min(workers, len(parts) // 4)
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    if workers < 2:
        yield from map(read, parts)
    elif method == "fork" and not multiprocessing.current_process().daemon:
        # Arrays come back through a pipe. Tensors would need /dev/shm, of which a container has
        # only 64 MB.
        yield from DataLoader(
            parts,
            batch_size=None,
            collate_fn=read,
            num_workers=workers,
            multiprocessing_context="fork",
            worker_init_fn=_start_worker,
            generator=torch.Generator(),  # else the workers' seed is drawn from the global one
        )
    else:
        # Spawned workers would run the caller's script again. Many threads only hinder each other.
        with stopping(ThreadPoolExecutor(min(workers, 4))) as pool:
            yield from pool.map(read, parts)


def _start_worker(number: int) -> None:
    end_with_parent()
    gc.freeze()  # or the collector would visit, and so copy, every object of the main process
