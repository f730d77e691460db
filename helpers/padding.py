"""Batches of named features, and padding for those whose sequences differ in length."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch

from .devices import Device, resolve_device
from .items import as_array
from .samplers import whole_number

# Each type's dtype, and how many levels of lists stay round its tensors.
_TYPES: dict[str, Any] = {
    "int": (torch.int64, 0),
    "float": (torch.float32, 0),
    "no_pad_int": (torch.int64, 1),
    "no_pad_float": (torch.float32, 1),
    "array of int": (torch.int64, 2),
    "no_tensor": None,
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
        self.feature_name = dict(feature_name)
        self._values: dict[str, Any] = {}
        for name, kind in feature_name.items():
            if kind not in _TYPES:
                raise ValueError(
                    f"The feature {name!r} has the unknown type {kind!r}. "
                    f"Choose from {', '.join(_TYPES)}."
                )
            self._values[name] = []

    def append(self, item: Sequence[Any] | Mapping[str, Any]) -> None:
        """Add an item: one value for each feature, in order or by name."""
        if len(item) != len(self._values):
            raise ValueError(
                f"The item has {len(item)} values, but the batch has {len(self._values)} "
                f"features: {', '.join(self._values)}."
            )
        if isinstance(item, Mapping):
            item = [item[name] for name in self._values]
        for name, value in zip(self._values, item, strict=True):
            if not isinstance(self[name], list):  # it has been converted
                self._values[name] = list(self[name])
            self[name].append(value)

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
        device = resolve_device(device)
        # Copied, so that changing the batch cannot change an item.
        self._convert(lambda tensor: tensor.to(device, copy=True))

    def to_ndarray(self) -> None:
        """Turn the features into NumPy arrays."""
        self._convert(lambda tensor: as_array(tensor).copy())

    def pin_memory(self) -> Self:
        """Pin the tensors. A DataLoader calls this when it has ``pin_memory=True``."""
        self._convert(torch.Tensor.pin_memory)
        return self

    def to(self, device: Device, *, non_blocking: bool = False) -> Self:
        """Move the tensors and return the batch. Lightning and Accelerate call this."""
        device = resolve_device(device)

        def move(value: Any) -> Any:
            if torch.is_tensor(value):
                return value.to(device, non_blocking=non_blocking)
            if isinstance(value, list):
                return list(map(move, value))
            return value

        for name, kind in self.feature_name.items():
            if _TYPES[kind]:
                self._values[name] = move(self[name])
        return self

    def _known(self, name: str) -> str:
        if name not in self:
            raise KeyError(f"{name!r} is not a feature. They are: {', '.join(self._values)}.")
        return name

    def _convert(self, finish: Callable[..., Any]) -> None:
        def convert(value: Any, dtype: torch.dtype, depth: int) -> Any:
            if depth:
                return [convert(part, dtype, depth - 1) for part in value]
            return finish(_as_tensor(value, dtype))

        converted = {}
        for name, kind in self.feature_name.items():
            try:
                if _TYPES[kind]:
                    converted[name] = convert(self[name], *_TYPES[kind])
            except (TypeError, ValueError) as error:
                raise ValueError(f"The feature {name!r} is not of type {kind!r}: {error}") from None
        self._values |= converted  # all or nothing


def _as_tensor(value: Any, dtype: torch.dtype) -> torch.Tensor:
    if isinstance(value, torch.Tensor) and value.dtype == dtype:
        return value
    numbers = as_array(value)
    if numbers.dtype.kind not in "buif":
        raise ValueError("it holds something other than numbers. Use the type 'no_tensor'.")
    with np.errstate(invalid="ignore"):
        converted = numbers.astype("int64" if dtype == torch.int64 else "float32", order="C")
    if dtype == torch.int64 and (converted != numbers).any():
        raise ValueError("it holds numbers that int64 would change. Use a float type.")
    return torch.from_numpy(converted)


class BatchPAD(Batch):
    """A Batch that can pad its sequences on the right, to the longest in the batch.

    Args:
        feature_name: As in ``Batch``.
        pad_item: The features to pad, each with its fill value. For a sequence of vectors that
            is a number or a vector.
        pad_max_len: The greatest length of some of those. A longer sequence keeps its last
            elements.
    """

    def __init__(
        self,
        feature_name: Mapping[str, str],
        pad_item: Mapping[str, Any] | None = None,
        pad_max_len: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(feature_name)
        self.pad_item = dict(pad_item or {})
        self.pad_max_len = dict(pad_max_len or {})
        # The real lengths of the rows that have been padded; later rows are still as they came.
        self._lengths: dict[str, list[int]] = {self._known(name): [] for name in self.pad_item}
        for name, cap in self.pad_max_len.items():
            if self._known(name) not in self.pad_item:
                raise ValueError(f"The feature {name!r} has a cap but no fill value in pad_item.")
            whole_number(f"pad_max_len[{name!r}]", cap, least=1)

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if lengths := self._lengths.get(name):
            # Rows of the padded shape, as in batch[name] = batch[name] * 2, keep their lengths.
            widths = [np.iterable(row) and len(row) for row in value]  # type: ignore[arg-type]
            if widths != [max(lengths)] * len(lengths):
                lengths.clear()

    def padding(self) -> None:
        """Cut and pad the features of ``pad_item``. A second call changes nothing."""
        for name, fill in self.pad_item.items():
            if len(self._lengths[name]) == len(self[name]):
                continue
            rows = self._real_rows(name)
            try:
                self._values[name] = list(_padded(rows, fill, self.feature_name[name]))
            except ValueError as error:
                raise ValueError(f"The feature {name!r} cannot be padded: {error}") from None
            self._lengths[name] = list(map(len, rows))

    def get_origin_len(self, name: str) -> list[int]:
        """Return how many real elements each sequence has, after any cut."""
        return list(map(len, self._real_rows(name)))

    def mask(self, name: str) -> Any:
        """Return ``items x length`` booleans, true for real elements.

        It is an array if the feature is one, and otherwise a tensor on the feature's device.
        """
        lengths = self.get_origin_len(name)
        mask = np.greater.outer(lengths, range(max(lengths, default=0)))
        if isinstance(self[name], np.ndarray):
            return mask
        return torch.tensor(mask, device=getattr(self[name], "device", "cpu"))

    def _real_rows(self, name: str) -> list[Any]:
        if self._known(name) not in self.pad_item:
            raise KeyError(f"The feature {name!r} is not padded. Give it a fill value in pad_item.")
        lengths = self._lengths[name]
        cap = self.pad_max_len.get(name, 0)  # row[-0:] is the whole row
        rows = []
        for index, row in enumerate(self[name]):
            try:
                rows.append(row[: lengths[index]] if index < len(lengths) else row[-cap:])
            except (TypeError, LookupError):
                raise ValueError(
                    f"The feature {name!r} is padded, but item {index} has {row!r}, not a sequence."
                ) from None
        return rows


def _padded(rows: list[Any], fill: Any, kind: str) -> Iterable[Any]:
    """Yield new rows of equal length: arrays for arrays and tensors, and otherwise lists."""
    longest = max(rows, key=len)
    if kind.endswith("int") and isinstance(fill, float) and fill.is_integer():
        fill = int(fill)  # a float would round large ids on the way
    if kind == "array of int" and not np.iterable(fill):
        fill = [fill]
    for row in rows:
        missing = len(longest) - len(row)
        if kind in ("no_tensor", "array of int"):  # their elements need not be alike
            yield [*row, *[fill] * missing]
            continue
        element_shape = as_array(longest[:1]).shape[1:] or np.shape(fill)
        filler = np.full((missing, *element_shape), as_array(fill))
        if isinstance(row, np.ndarray | torch.Tensor):
            yield np.concatenate([as_array(row), filler]) if len(row) else filler
        else:
            yield [*row, *filler.tolist()]


def pad_collate(
    feature_name: Mapping[str, str],
    pad_item: Mapping[str, Any] | None = None,
    pad_max_len: Mapping[str, int] | None = None,
) -> Callable[[Iterable[Any]], BatchPAD]:
    """Return a ``collate_fn`` that gives a padded ``BatchPAD`` of CPU tensors.

    The arguments are those of ``BatchPAD``. It works in spawned workers, and with
    ``pin_memory=True``. In the loop, ``batch.to(device)`` moves the batch.
    """
    return partial(_collate, BatchPAD(feature_name, pad_item, pad_max_len))


def _collate(empty: BatchPAD, items: Iterable[Any]) -> BatchPAD:
    batch = copy.deepcopy(empty)
    for item in items:
        batch.append(item)
    batch.padding()
    batch.to_tensor("cpu")
    return batch
