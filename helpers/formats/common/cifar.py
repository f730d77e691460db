"""CIFAR's batches: pickled dicts in which each row holds three colour planes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from .pickles import as_text, read_pickled_dict
from .published import FETCH_AGAIN, Layout

Batches = dict[Path, dict[str, Any]]


def read_batches(paths: Sequence[Path], layout: Layout) -> Batches:
    return {path: read_pickled_dict(path, layout.hint) for path in paths}


def class_names(path: Path, key: str, layout: Layout) -> list[str]:
    names = read_pickled_dict(path, layout.hint).get(key)
    if not isinstance(names, list | tuple) or not all(isinstance(n, str | bytes) for n in names):
        raise DataError(f"{path} has no list of names under {key!r}. {FETCH_AGAIN}")
    return [as_text(name) for name in names]


def pixels_of(batches: Batches) -> NDArray[np.uint8]:
    """Return ``N x 32 x 32 x 3`` pixels."""
    planes = []
    for path, batch in batches.items():
        rows = batch.get("data")
        if not isinstance(rows, np.ndarray) or rows.dtype != np.uint8 or rows.shape[1:] != (3072,):
            raise DataError(f"{path} has no rows of 3,072 bytes under 'data'. {FETCH_AGAIN}")
        planes.append(rows.reshape(-1, 3, 32, 32))
    count = sum(len(images) for images in planes)
    pixels = np.empty((count, 32, 32, 3), np.uint8)
    # Written through a channels-first view, which saves a second copy of the whole set.
    np.concatenate(planes, out=pixels.transpose(0, 3, 1, 2))
    return pixels


def labels_of(batches: Batches, key: str, classes: list[str]) -> list[int]:
    targets: list[int] = []
    for path, batch in batches.items():
        labels = batch.get(key)
        if isinstance(labels, np.ndarray):
            labels = labels.tolist()
        if not isinstance(labels, list | tuple) or len(labels) != len(batch["data"]) or not labels:
            raise DataError(f"{path} lacks one label for each image under {key!r}. {FETCH_AGAIN}")
        for row, label in enumerate(labels):
            if type(label) is not int or not 0 <= label < len(classes):
                raise DataError(
                    f"{path}, row {row}: the label {label!r} is not one of the "
                    f"{len(classes)} classes. {FETCH_AGAIN}"
                )
        targets += labels
    return targets
