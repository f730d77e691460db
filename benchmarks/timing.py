"""One contender in a process of its own, which runs only when it is its turn."""

import gc
import importlib
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from statistics import median
from typing import Any

import psutil
import torch

import helpers

from .contenders import CONTENDERS, MODULES, OTHER, Setting, import_other


def spread(values: list[float], form: str) -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def ratio(ours: list[float], theirs: list[float]) -> str:
    return spread([one / other for one, other in zip(ours, theirs, strict=True)], ".2f")


class Runner:
    def __init__(self, name: str, at: Setting) -> None:
        self._name = name
        self.speeds: list[float] = []
        self._pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("spawn")
        self._process = context.Process(target=_serve, args=(name, at, theirs))
        self._process.start()
        theirs.close()
        self._answer()  # its imports are done
        before = peak = self._memory()
        self._pipe.send(True)
        while not self._pipe.poll(0.2):
            peak = max(peak, self._memory())
        self.first_batch, self.held, self.gpu_peak = self._answer()
        self.peak = max(peak, self._memory()) - before
        self._signal("suspend")

    def take_turn(self, seconds: float) -> None:
        # Suspended in between, workers can neither read ahead nor take the next one's cores.
        self._signal("resume")
        with suppress(ConnectionError):  # _answer explains
            self._pipe.send(seconds)
        self.speeds.append(self._answer())
        self._signal("suspend")

    def close(self) -> None:
        self._signal("kill")
        self._process.join()

    def _answer(self) -> Any:
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise SystemExit(
                f"The process of {self._name} ended with the status {self._process.exitcode}. If "
                "no error is shown above, memory has probably run out, since all the loaders of a "
                "race hold their data at once. Name fewer with --only, or use smaller --sizes."
            ) from None

    def _family(self) -> list[Any]:
        if not self._process.is_alive():
            return []
        parent = psutil.Process(self._process.pid)
        return [parent, *parent.children(recursive=True)]

    def _signal(self, action: str) -> None:
        for member in self._family():
            with suppress(psutil.NoSuchProcess):
                getattr(member, action)()

    def _memory(self) -> int:
        total = 0
        for member in self._family():
            with suppress(psutil.Error):
                info = member.memory_full_info()
                total += getattr(info, "pss", info.uss)  # shared pages count once
        return total


def _serve(name: str, at: Setting, pipe: Connection) -> None:
    multiprocessing.set_start_method(None, force=True)  # workers start as they would for a user
    if name in MODULES:
        importlib.import_module(MODULES[name])
    make = import_other(at.against) if at.against and name == OTHER else CONTENDERS[name]
    assert helpers.load_cifar_10 is not None  # asking for a name imports it
    # A training program has freed large blocks, after which glibc keeps memory for reuse. Without
    # this, the faster contenders would mostly time the kernel handing out fresh pages.
    torch.empty(30_000_000, dtype=torch.uint8)
    pipe.send(True)
    pipe.recv()
    start = time.perf_counter()
    loader = make(at)
    held = _tensor_bytes() if name == "fast" else 0
    batches = _for_ever(loader, at.device)
    _speed(batches, 0, at.device)
    first_batch = time.perf_counter() - start
    _speed(batches, 1, at.device)
    pipe.send((first_batch, held, torch.cuda.max_memory_allocated()))
    while True:
        pipe.send(_speed(batches, pipe.recv(), at.device))


def _for_ever(loader: Any, device: torch.device) -> Iterator[int]:
    while True:
        for images, labels in loader:
            if device.type != "cpu":
                images, labels = (part.to(device, non_blocking=True) for part in (images, labels))
            yield len(labels)


def _speed(batches: Iterator[int], seconds: float, device: torch.device) -> float:
    start, count = time.perf_counter(), next(batches)
    while time.perf_counter() - start < seconds:
        count += next(batches)
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return count / (time.perf_counter() - start)


def _tensor_bytes() -> int:
    """Add up the storage of every tensor in this process. A dataset's NumPy array is not one."""
    stores = [one.untyped_storage() for one in gc.get_objects() if type(one) is torch.Tensor]
    return sum({store.data_ptr(): store.nbytes() for store in stores}.values())
