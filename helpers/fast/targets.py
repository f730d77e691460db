"""What goes with each image: a class, a measurement, a vector of either, or nothing."""

import operator
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from ..errors import DataError
from ..items import as_array

Target = int | np.ndarray | None


def read_target(value: Any, index: int) -> Target:
    if value is None or type(value) is int:
        return value
    with suppress(TypeError):
        return operator.index(value)
    with suppress(ValueError):  # lists of different lengths
        numbers = as_array(value).copy()  # the dataset may write its next target into this array
        if numbers.dtype == object:  # as cells from a table's row are, if it also has text
            numbers = as_array(numbers.tolist())
        if numbers.dtype.kind in "buif" and numbers.ndim <= 1:
            return numbers
    raise DataError(
        f"Item {index} has the target {repr(value)[:80]}, which is not a number or a vector of "
        "numbers. Number the classes in the dataset. A mask or boxes must move with the image, so "
        "for those use a DataLoader (lessons 23, 24)."
    )


def stack_targets(targets: list[Target]) -> torch.Tensor | None:
    """Return int64 if every target is of a whole-number type, and otherwise float32."""
    first = _describe(targets[0])
    for index, target in enumerate(targets):
        if _describe(target) != first:
            raise DataError(
                f"Item {index} has {_describe(target)}, and item 0 has {first}. Give every item "
                "the same kind of target, or use a DataLoader with a collate_fn (lesson 21)."
            )
    if targets[0] is None:
        return None
    stacked = np.array(targets)
    if stacked.dtype.kind != "f":
        return torch.from_numpy(stacked.astype("int64"))
    for column in stacked.reshape(len(stacked), -1).T:
        _check_float32_keeps(column[np.isfinite(column)])
    return torch.from_numpy(stacked.astype("float32"))


def _check_float32_keeps(values: np.ndarray) -> None:
    """Among many measurements some always round alike. That is no loss if they hardly move."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    error = np.abs(rounded - values).max(initial=0)
    if error == 0 or error <= min(0.5, np.ptp(values) / 1000):
        return
    if np.isinf(error) or len(np.unique(rounded)) < len(np.unique(values)):
        raise DataError(
            f"The targets run from {values.min()} to {values.max()}, and float32 would move them "
            f"by up to {error:.2g} and make different ones equal. Subtract a fixed number or scale "
            "them in the dataset, or return whole numbers as int."
        )


def _describe(target: Target) -> str:
    if target is None:
        return "no target"
    if isinstance(target, int) or target.ndim == 0:
        return "one number as its target"
    return f"a vector of {len(target)} as its target"
