"""Batches of named, typed features."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch.utils.data import get_worker_info

from ..items import as_array
from .device import Device, resolve_device

# Each type's dtype, and how many levels of lists stay round its tensors.
_TYPES: dict[str, tuple[torch.dtype | None, int]] = {
    "int": (torch.int64, 0),
    "float": (torch.float32, 0),
    "no_pad_int": (torch.int64, 1),
    "no_pad_float": (torch.float32, 1),
    "array of int": (torch.int64, 2),
    "no_tensor": (None, 0),
}


class Batch:
    """Items collected feature by feature, to be turned into tensors or arrays.

    Args:
        feature_name: Each feature's name and type, in the order of an item's values. ``int`` and
            ``float`` give one int64 or float32 tensor; ``no_pad_int`` and ``no_pad_float`` a
            list of tensors; ``array of int`` a list of lists of tensors; ``no_tensor`` is left
            alone.
    """

    def __init__(self, feature_name: Mapping[str, str]) -> None:
        for name, kind in feature_name.items():
            if kind not in _TYPES:
                raise ValueError(
                    f"The feature {name!r} has the unknown type {kind!r}. "
                    f"Choose from {', '.join(_TYPES)}."
                )
        self.feature_name = dict(feature_name)
        self._values: dict[str, Any] = {name: [] for name in feature_name}

    def append(self, item: Sequence[Any] | Mapping[str, Any]) -> None:
        """Add an item: one value for each feature, in order or by name."""
        if len(item) != len(self._values):
            raise ValueError(
                f"The item has {len(item)} values, but the batch has {len(self._values)} "
                f"features: {', '.join(self._values)}."
            )
        values = [item[name] for name in self._values] if isinstance(item, Mapping) else item
        for name, value in zip(self.feature_name, values, strict=True):
            if not isinstance(self._values[name], list):
                self._values[name] = list(self._values[name])
            self._values[name].append(value)

    def __getitem__(self, name: str) -> Any:
        return self._values[self._known(name)]

    def __setitem__(self, name: str, value: Any) -> None:
        # A list is copied, or the next append would grow the caller's.
        self._values[self._known(name)] = list(value) if isinstance(value, list) else value

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __len__(self) -> int:
        return len(next(iter(self._values.values()), ()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} items, {self.feature_name})"

    def to_tensor(self, device: Device = None) -> None:
        """Turn the features into tensors on the device. ``None`` means ``pick_device()``."""
        target = resolve_device(device)
        self._convert(lambda tensor: tensor.to(target))

    def to(self, device: Device, *, non_blocking: bool = False) -> Self:
        """Move the tensors and return the batch. Lightning and Accelerate call this."""
        target = resolve_device(device)

        def move(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                return value.to(target, non_blocking=non_blocking)
            if isinstance(value, list):
                return [move(part) for part in value]
            return value

        for name, kind in self.feature_name.items():
            if kind != "no_tensor":
                self._values[name] = move(self._values[name])
        return self

    def to_ndarray(self) -> None:
        """Turn the features into NumPy arrays."""
        self._convert(as_array)

    def pin_memory(self) -> Self:
        """Pin the tensors. A DataLoader calls this when it has ``pin_memory=True``."""
        self._convert(lambda tensor: tensor.pin_memory())
        return self

    def _known(self, name: str) -> str:
        if name not in self._values:
            raise KeyError(f"{name!r} is not a feature. They are: {', '.join(self._values)}.")
        return name

    def _convert(self, finish: Callable[[torch.Tensor], Any]) -> None:
        def convert(value: Any, dtype: torch.dtype, depth: int) -> Any:
            if depth:
                return [convert(part, dtype, depth - 1) for part in value]
            return finish(_tensor(value, dtype))

        converted = {}
        for name, kind in self.feature_name.items():
            dtype, depth = _TYPES[kind]
            try:
                if dtype is not None:
                    converted[name] = convert(self._values[name], dtype, depth)
            except (TypeError, ValueError) as error:
                raise ValueError(f"The feature {name!r} is not of type {kind!r}: {error}") from None
        self._values.update(converted)  # all or nothing


def _tensor(value: Any, dtype: torch.dtype) -> torch.Tensor:
    if isinstance(value, torch.Tensor) and value.dtype == dtype:
        # Copied, so that changing the batch cannot change an item; but a copy would not be pinned.
        # Asking that is a CUDA call, which fails in a forked worker.
        is_pinned = get_worker_info() is None and value.is_pinned()
        return value if is_pinned else value.clone()
    numbers = as_array(value)
    if numbers.dtype.kind not in "buif":
        raise ValueError("it holds something other than numbers. Use the type 'no_tensor'.")
    with np.errstate(invalid="ignore"):
        converted = numbers.astype(np.int64 if dtype == torch.int64 else np.float32, order="C")
    if dtype == torch.int64 and not np.array_equal(converted, numbers):
        raise ValueError("it holds numbers that int64 would change. Use a float type.")
    return torch.from_numpy(converted)
