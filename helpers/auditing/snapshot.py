"""Noting the state of anyone's loader, and putting it back after the audit has run it."""

import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, Sampler

from ..items import as_array

MOST_BYTES_TO_COPY = 2**30
_VALUES_TO_WATCH = 2**16  # of an array that is too large to copy

# What these attributes hold is a part of the loader, whatever its class is.
_PARTS = ("loader", "dataset", "sampler", "batch_sampler", "collate_fn", "transform", "transforms")
_PLAIN = (str, bytes, int, float, bool, type(None))


class Snapshot:
    """Random generators, attributes, lists and arrays, as they were when this was made.

    Of an object that is no part of a loader, such as a Pillow image, only generators and arrays are
    put back. Its other attributes may describe something outside it, like an open file.
    """

    def __init__(self, loader: Any) -> None:
        self.iterators: list[Iterator[Any]] = []  # which cannot be rewound
        self.data_loaders: list[DataLoader[Any]] = []
        self._rewinds = _global_generators()
        self._containers: list[tuple[Any, Any]] = []  # each with a shallow copy
        self._arrays: list[_SavedArray] = []
        self._room = MOST_BYTES_TO_COPY

        seen = {}  # it holds each object, so that no id is used twice
        waiting = [(loader, True)]
        while waiting:
            thing, is_part = waiting.pop()
            if not isinstance(thing, _PLAIN) and id(thing) not in seen:
                seen[id(thing)] = thing
                waiting += self._note(thing, is_part)

    def rewind(self) -> None:
        """Put back all but the stored samples."""
        for rewind in self._rewinds:
            rewind()

    def restore(self) -> None:
        self.rewind()
        for container, contents in self._containers:
            _refill(container, contents)
        for array in self._arrays:
            array.restore()

    def data_has_changed(self) -> bool:
        """Say whether stored samples have other values. A new order alone is no change."""
        for container, contents in self._containers:
            if len(container) == len(contents) and _ids(container) != _ids(contents):
                return True
        return any(array.has_other_values() for array in self._arrays)

    def has_lost_data(self) -> bool:
        return any(array.is_changed() for array in self._arrays if not array.is_whole)

    def _note(self, thing: Any, is_part: bool) -> list[tuple[Any, bool]]:
        """Save one object's own state, and return what it holds."""
        if rewind := _generator_rewind(thing):
            self._rewinds.append(rewind)
            return []
        if isinstance(thing, torch.Tensor | np.ndarray):
            self._note_array(thing)
            return []
        if isinstance(thing, list | tuple | dict):
            if is_part and not isinstance(thing, tuple):
                self._containers.append((thing, thing.copy()))
            return [(member, is_part) for member in _members(thing)]
        if isinstance(thing, Iterator) and not isinstance(thing, Dataset):
            if is_part and not hasattr(thing, "read"):  # an open file is an iterator too
                self.iterators.append(thing)
            return []
        if inspect.isroutine(thing) or isinstance(thing, partial):
            return [(used, False) for used in _used_by(thing)]
        return self._note_object(thing, is_part)

    def _note_object(self, thing: Any, is_part: bool) -> list[tuple[Any, bool]]:
        package = type(thing).__module__.partition(".")[0]
        is_standard = package in sys.stdlib_module_names and not isinstance(thing, SimpleNamespace)
        if is_standard or package == "PIL" or isinstance(thing, type):
            return []
        attributes = getattr(thing, "__dict__", {})
        is_part = is_part or isinstance(thing, Dataset | Sampler | DataLoader)
        if is_part:
            self._rewinds.append(partial(_refill, attributes, dict(attributes)))
        if isinstance(thing, DataLoader):
            self.data_loaders.append(thing)
        held = []
        for name, value in attributes.items():
            if name == "_iterator" and isinstance(thing, DataLoader):
                continue  # persistent workers, which the audit sets aside
            is_own = name in _PARTS or isinstance(value, list | tuple | dict | Iterator)
            held.append((value, is_part and is_own))
        for method in ("__getitem__", "__iter__", "__call__"):
            held.append((getattr(type(thing), method, None), False))
        return held

    def _note_array(self, array: torch.Tensor | np.ndarray) -> None:
        if isinstance(array, torch.Tensor):
            if array.is_meta or array.layout != torch.strided or array.is_quantized:
                return
        elif not array.flags.writeable or array.dtype.hasobject:
            return
        is_whole = array.nbytes <= self._room
        if is_whole:
            self._room -= array.nbytes
        self._arrays.append(_SavedArray(array, is_whole))


class _SavedArray:
    def __init__(self, array: torch.Tensor | np.ndarray, is_whole: bool) -> None:
        self.array, self.is_whole = array, is_whole
        self.saved = self._values().copy()

    def is_changed(self) -> bool:
        return not np.array_equal(_bytes_of(self._values()), _bytes_of(self.saved))

    def has_other_values(self) -> bool:
        if not self.is_changed():
            return False
        return not np.array_equal(np.sort(self._values(), None), np.sort(self.saved, None))

    def restore(self) -> None:
        if not self.is_whole or not self.is_changed():
            return
        if isinstance(self.array, torch.Tensor):
            self.array.detach().copy_(torch.from_numpy(self.saved))
        else:
            self.array[...] = self.saved

    def _values(self) -> np.ndarray:
        if self.is_whole:
            return as_array(self.array)
        rows = max(_VALUES_TO_WATCH // as_array(self.array[0]).size, 16)
        return as_array(self.array[:: max(len(self.array) // rows, 1)])


def _bytes_of(values: np.ndarray) -> np.ndarray:
    """View an array so that NaN equals NaN."""
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _global_generators() -> list[Callable[[], Any]]:
    rewinds: list[Callable[[], Any]] = [
        partial(random.setstate, random.getstate()),
        partial(np.random.set_state, np.random.get_state()),
        partial(torch.set_rng_state, torch.get_rng_state()),
    ]
    if torch.cuda.is_initialized():
        rewinds.append(partial(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all()))
    return rewinds


def _generator_rewind(thing: Any) -> Callable[[], Any] | None:
    if isinstance(thing, torch.Generator | np.random.RandomState):
        return partial(thing.set_state, thing.get_state())  # type: ignore[arg-type]
    if isinstance(thing, np.random.Generator):
        return partial(setattr, thing.bit_generator, "state", thing.bit_generator.state)
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return partial(thing.setstate, thing.getstate())
    return None


def _used_by(function: Any) -> list[Any]:
    """Return what a function reaches without being given it, such as a global generator."""
    if isinstance(function, partial):
        return [function.func, function.args, function.keywords]
    used = [getattr(function, "__self__", None), getattr(function, "__defaults__", None)]
    with suppress(TypeError, ValueError):  # it is built in, or a variable has no value yet
        variables = inspect.getclosurevars(function)
        used += [*variables.nonlocals.values(), *variables.globals.values()]
    return used


def _members(container: Any) -> Any:
    return container.values() if isinstance(container, dict) else container


def _ids(container: Any) -> set[int]:
    return {id(member) for member in _members(container)}


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, list):
        container[:] = contents
        return
    for key in container.keys() - contents.keys():
        del container[key]
    for key, value in contents.items():
        container[key] = value
