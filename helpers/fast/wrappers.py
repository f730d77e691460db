"""Looking beneath a dataset's Subsets and ConcatDatasets, and inside its transform."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset


def parts_of(
    dataset: Any, indices: Sequence[int] | None = None
) -> Iterator[tuple[Any, Sequence[int]]]:
    """Yield the datasets beneath any Subsets and ConcatDatasets, with the items' indices in each.

    Together the parts have the dataset's items, in order.
    """
    if indices is None:
        indices = range(len(dataset))
    get_item = type(dataset).__getitem__  # a subclass that has its own may change the items
    if get_item is Subset.__getitem__:
        yield from parts_of(dataset.dataset, [int(dataset.indices[index]) for index in indices])
    elif get_item is ConcatDataset.__getitem__:
        ends = dataset.cumulative_sizes
        indices = [index % len(dataset) for index in indices]  # a Subset's may be negative
        for part, run in groupby(indices, key=lambda index: bisect.bisect(ends, index)):
            inner = dataset.datasets[part]
            start = ends[part] - len(inner)
            yield from parts_of(inner, [index - start for index in run])
    else:
        yield dataset, indices


def classes_of(dataset: Any) -> Any:
    """Return the ``classes`` that all the parts of a dataset share, or else its own, or None."""
    parts = {id(part): part for part, _ in parts_of(dataset)}
    first, *others = [getattr(part, "classes", None) for part in parts.values()]
    if first is not None and all(np.array_equal(first, other) for other in others):  # type: ignore[arg-type]
        return first
    return getattr(dataset, "classes", None)


def transform_of(dataset: Any) -> Any:
    return getattr(dataset, "transform", None) or getattr(dataset, "transforms", None)


def steps_inside(step: Any) -> list[Any]:
    """Return the steps that a Compose or the like holds, and none for a plain step."""
    if not isinstance(step, torch.nn.Sequential | list):
        step = getattr(step, "transforms", None)
    return list(step) if isinstance(step, Iterable) else []
