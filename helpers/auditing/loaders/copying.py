"""Leaving the user's loader as it was: the audit runs a deep copy, and restores the generators."""

import copy
import gc
import inspect
import logging
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader

MOST_BYTES_TO_COPY = 2**30  # a memory-mapped array may be far larger than the memory
_NOT_COPIED = (ModuleType, Image.Image)  # copying an opened image would decode it

# Each of these leads to much of the program, and none to a loader's state.
_DEAD_ENDS = (ModuleType, logging.Logger, torch.utils.data.dataloader._BaseDataLoaderIter)


def copy_of(loader: Any, remarks: list[str]) -> Any:
    """Copy as much of a loader as can be copied, and remark on the rest."""
    parts = parts_of(loader)
    # deepcopy takes whatever is in its memo as already copied.
    memo: dict[int, Any] = {id(part): part for part in parts if isinstance(part, _NOT_COPIED)}
    room = MOST_BYTES_TO_COPY
    for array in sorted(arrays_among(parts), key=lambda array: array.nbytes):
        room -= array.nbytes
        if room < 0:
            memo[id(array)] = array
    for part in parts:
        if isinstance(part, DataLoader):
            memo[id(part._iterator)] = None  # the copy starts persistent workers of its own
    # A copy's __del__ could close or delete what the original still needs.
    owners = [part for part in parts if hasattr(type(part), "__del__") and id(part) not in memo]

    # Some things, such as locks and HDF5 files, refuse to be copied. So share more, until it works.
    for shared in (owners, [getattr(loader, "dataset", loader), *owners], [loader]):
        with suppress(Exception):
            copied = copy.deepcopy(loader, memo | {id(part): part for part in shared})
            break
    if shared:
        remarks.append(
            f"Not restored, because it cannot be copied: {type(shared[0]).__name__}. If reading "
            "changes it, as it does a one-shot iterator, make it again before you train."
        )
    return copied


@contextmanager
def generators_restored(loader: Any) -> Iterator[None]:
    """Put back the global random generators, and those that a loader holds or its code names."""
    generators = [torch.default_generator, *torch.cuda.default_generators]
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())
        for part in generators + parts_of(loader, through_code=True):
            if isinstance(part, torch.Generator | np.random.RandomState):
                afterwards.callback(part.set_state, part.get_state())  # type: ignore[arg-type]
            elif isinstance(part, np.random.Generator):
                afterwards.callback(setattr, part.bit_generator, "state", part.bit_generator.state)
            elif type(part) is random.Random:
                afterwards.callback(part.setstate, part.getstate())
        yield


def arrays_among(parts: list[Any]) -> list[Any]:
    return [part for part in parts if isinstance(part, torch.Tensor | np.ndarray)]


def parts_of(whole: Any, through_code: bool = False) -> list[Any]:
    """List an object and all that it holds. ``through_code`` adds what its functions name."""
    found = {}
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str | int | float) or id(part) in found:
            continue
        found[id(part)] = part
        if inspect.isfunction(part) or inspect.isclass(part):
            waiting += _named_by(part) if through_code else []
        elif not isinstance(part, _DEAD_ENDS):
            waiting += gc.get_referents(part)
    return list(found.values())


def _named_by(part: Any) -> list[Any]:
    """Find what deepcopy does not follow, such as the ``rng`` at the top of a notebook."""
    if inspect.isfunction(part):
        with suppress(ValueError):  # a variable has no value yet
            names = inspect.getclosurevars(part)
            return [*names.nonlocals.values(), *names.globals.values(), part.__defaults__]
    return [getattr(part, name, None) for name in ("__getitem__", "__iter__", "__call__")]
