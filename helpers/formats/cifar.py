"""CIFAR-10 and CIFAR-100: pickled dicts in which each row holds three colour planes."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from .files import FETCH_AGAIN, Layout
from .pickles import as_text, read_pickled_dict

_TRAIN_BATCHES = tuple(f"data_batch_{number}" for number in range(1, 6))
CIFAR10 = Layout("cifar10", "cifar-10-batches-py", ("batches.meta", *_TRAIN_BATCHES, "test_batch"))
CIFAR100 = Layout("cifar100", "cifar-100-python", ("meta", "train", "test"))


class Labels(NamedTuple):
    targets: list[int]
    classes: list[str]


def read_cifar10(folder: Path, split: str) -> tuple[NDArray[np.uint8], Labels]:
    """Return the ``N x 32 x 32 x 3`` pixels and the labels of a split."""
    names = _TRAIN_BATCHES if split == "train" else ("test_batch",)
    batches = {folder / name: read_pickled_dict(folder / name, CIFAR10.cure) for name in names}
    classes = _class_names(folder / "batches.meta", "label_names", CIFAR10)
    return _pixels(batches), _labels(batches, "labels", classes)


def read_cifar100(folder: Path, split: str) -> tuple[NDArray[np.uint8], Labels, Labels]:
    """Return the ``N x 32 x 32 x 3`` pixels, the coarse labels and the fine labels of a split."""
    batches = {folder / split: read_pickled_dict(folder / split, CIFAR100.cure)}
    coarse = _class_names(folder / "meta", "coarse_label_names", CIFAR100)
    fine = _class_names(folder / "meta", "fine_label_names", CIFAR100)
    return (
        _pixels(batches),
        _labels(batches, "coarse_labels", coarse),
        _labels(batches, "fine_labels", fine),
    )


def _class_names(path: Path, key: str, layout: Layout) -> list[str]:
    names = read_pickled_dict(path, layout.cure).get(key)
    if not isinstance(names, list | tuple) or not all(isinstance(n, str | bytes) for n in names):
        raise DataError(f"{path} has no list of names under {key!r}. {FETCH_AGAIN}")
    return [as_text(name) for name in names]


def _pixels(batches: dict[Path, dict[str, Any]]) -> NDArray[np.uint8]:
    for path, batch in batches.items():
        rows = batch.get("data")
        if not isinstance(rows, np.ndarray) or rows.dtype != np.uint8 or rows.shape[1:] != (3072,):
            raise DataError(f"{path} has no rows of 3,072 bytes under 'data'. {FETCH_AGAIN}")
    planes = [batch["data"].reshape(-1, 3, 32, 32) for batch in batches.values()]
    pixels = np.empty((sum(map(len, planes)), 32, 32, 3), np.uint8)
    np.concatenate(planes, out=pixels.transpose(0, 3, 1, 2))
    return pixels


def _labels(batches: dict[Path, dict[str, Any]], key: str, classes: list[str]) -> Labels:
    targets: list[int] = []
    for path, batch in batches.items():
        stored = batch.get(key)
        labels = stored.tolist() if isinstance(stored, np.ndarray) else stored
        if not isinstance(labels, list | tuple) or len(labels) != len(batch["data"]) or not labels:
            raise DataError(f"{path} lacks one label for each image under {key!r}. {FETCH_AGAIN}")
        for row, label in enumerate(labels):
            if type(label) is not int or not 0 <= label < len(classes):
                raise DataError(
                    f"{path}, row {row}: the label {label!r} is not one of the "
                    f"{len(classes)} classes. {FETCH_AGAIN}"
                )
        targets += labels
    return Labels(targets, classes)
