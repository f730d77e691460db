"""Batches whose sequences differ in length."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import torch

from ..items import as_array
from .features import Batch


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
        self.pad_item = {self._known(name): fill for name, fill in (pad_item or {}).items()}
        self.pad_max_len = dict(pad_max_len or {})
        for name, cap in self.pad_max_len.items():
            if self._known(name) not in self.pad_item:
                raise ValueError(f"The feature {name!r} has a cap but no fill value in pad_item.")
            if not isinstance(cap, Integral) or cap < 1:
                raise ValueError(f"The cap of the feature {name!r} must be 1 or more, not {cap!r}.")
        # The real lengths of the rows that have been padded; later rows are still as they came.
        self._lengths: dict[str, list[int]] = {name: [] for name in self.pad_item}

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if lengths := self._lengths.get(name):
            # Rows of the padded shape, as in batch[name] = batch[name] * 2, keep their lengths.
            widths = [len(list(row)) if np.iterable(row) else None for row in value]
            if widths != [max(lengths)] * len(lengths):
                self._lengths[name] = []

    def padding(self) -> None:
        """Cut and pad the features of ``pad_item``. A second call changes nothing."""
        for name, fill in self.pad_item.items():
            if len(self._lengths[name]) == len(self[name]):
                continue
            rows = self._real_rows(name)
            try:
                self._values[name] = _pad(rows, fill, self.feature_name[name])
            except ValueError as error:
                raise ValueError(f"The feature {name!r} cannot be padded: {error}") from None
            self._lengths[name] = [len(row) for row in rows]

    def get_origin_len(self, name: str) -> list[int]:
        """Return how many real elements each sequence has, after any cut."""
        return [len(row) for row in self._real_rows(name)]

    def mask(self, name: str) -> Any:
        """Return ``items x length`` booleans, true for real elements.

        It is an array if the feature is one, and otherwise a tensor on the feature's device.
        """
        lengths, values = np.array(self.get_origin_len(name), dtype=np.int64), self[name]
        mask = np.arange(lengths.max(initial=0)) < lengths[:, None]
        if isinstance(values, np.ndarray):
            return mask
        return torch.from_numpy(mask).to(values.device if torch.is_tensor(values) else "cpu")

    def _real_rows(self, name: str) -> list[Any]:
        if self._known(name) not in self.pad_item:
            raise KeyError(f"The feature {name!r} is not padded. Give it a fill value in pad_item.")
        lengths, cap = self._lengths[name], self.pad_max_len.get(name, 0)
        rows = []
        for index, row in enumerate(self[name]):
            try:
                rows.append(row[: lengths[index]] if index < len(lengths) else row[-cap:])
            except (TypeError, IndexError, KeyError):
                raise ValueError(
                    f"The feature {name!r} is padded, but item {index} has {row!r}, not a sequence."
                ) from None
        return rows


def _pad(rows: list[Any], fill: Any, kind: str) -> list[Any]:
    """Return new rows of equal length: arrays for arrays and tensors, and otherwise lists."""
    width = max(map(len, rows))
    if kind in ("no_tensor", "array of int"):  # their elements need not be alike
        fill = [fill] if kind == "array of int" and not np.iterable(fill) else fill
        return [[*row, *[fill] * (width - len(row))] for row in rows]
    shapes = {as_array(row[:1]).shape[1:] for row in rows if len(row)}
    if len(shapes) > 1:
        raise ValueError(f"its elements have different shapes, {sorted(shapes)}.")
    if kind.endswith("int") and isinstance(fill, float) and fill.is_integer():
        fill = int(fill)  # a float would round large ids on the way
    element = np.broadcast_to(as_array(fill), shapes.pop() if shapes else as_array(fill).shape)
    padded: list[Any] = []
    for row in rows:
        filler = np.broadcast_to(element, (width - len(row), *element.shape))
        if isinstance(row, np.ndarray | torch.Tensor):
            padded.append(np.concatenate([as_array(row), filler]) if len(row) else filler.copy())
        else:
            padded.append([*row, *filler.tolist()])
    return padded


def pad_collate(
    feature_name: Mapping[str, str],
    pad_item: Mapping[str, Any] | None = None,
    pad_max_len: Mapping[str, int] | None = None,
) -> Callable[[Iterable[Any]], BatchPAD]:
    """Return a ``collate_fn`` that gives a padded ``BatchPAD`` of CPU tensors.

    The arguments are those of ``BatchPAD``. It works in spawned workers, and with
    ``pin_memory=True``. In the loop, ``batch.to_tensor(device)`` moves the batch.
    """
    empty = BatchPAD(feature_name, pad_item, pad_max_len)  # so that mistakes show now
    return partial(_collate, empty.feature_name, empty.pad_item, empty.pad_max_len)


def _collate(
    feature_name: dict[str, str],
    pad_item: dict[str, Any],
    pad_max_len: dict[str, int],
    items: Iterable[Any],
) -> BatchPAD:
    batch = BatchPAD(feature_name, pad_item, pad_max_len)
    for item in items:
        batch.append(item)
    batch.padding()
    batch.to_tensor("cpu")
    return batch
