"""Getting at the images and labels of anyone's dataset."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import ConcatDataset, DataLoader, IterableDataset, Subset
from torchvision.datasets import DatasetFolder
from torchvision.datasets.folder import default_loader

from ..datasets import ImageDataset
from ..errors import DataError
from ..loaders.features import Batch, as_array
from ..pixels import channels_first, scaled_pixels
from .data import audit_splits
from .report import Report
from .scanning import Sample, Split, file_samples

_IMAGE_KEYS = ("image", "images", "img", "pixel_values", "x")
_LABEL_KEYS = ("label", "labels", "target", "targets", "y")


def audit(splits: Mapping[str, Any]) -> Report:
    """Look for faults in image datasets: bad files, bad labels, duplicates and leaks.

    Every image is read once, without the dataset's ``transform``, and nothing is changed.

    Args:
        splits: Each split's name and its map-style dataset, the training split first, such as
            ``{"train": train_set, "val": val_set}``.

    Returns:
        A report that prints well. Its ``findings`` and ``notes`` are lists whose entries have a
        ``kind``, a ``count`` and a ``message``.
    """
    if not isinstance(splits, Mapping) or not splits:
        raise TypeError('audit takes a dict of datasets, such as audit({"train": dataset}).')
    prepared = [_as_split(str(name), dataset) for name, dataset in splits.items()]
    # Threads, because spawned processes would run the caller's script again.
    return audit_splits(prepared, ThreadPoolExecutor(os.cpu_count()), quiet_seconds=5)


def image_and_label(item: Any) -> tuple[Any, Any]:
    """Take apart an item or a batch: a tuple, a dict, a Batch, or a bare image."""
    if isinstance(item, Batch):
        label = next((item[key] for key in _LABEL_KEYS if key in item), None)
        return item[next(iter(item.feature_name))], label
    if isinstance(item, Mapping):
        image = next((item[key] for key in _IMAGE_KEYS if key in item), None)
        if image is None:
            raise TypeError(f"Expected an image under one of {_IMAGE_KEYS}, not {list(item)}.")
        return image, next((item[key] for key in _LABEL_KEYS if key in item), None)
    if isinstance(item, tuple | list):
        return item[0], item[1] if len(item) > 1 else None
    return item, None


def parts_of(dataset: Any, indices: Sequence[int]) -> Iterator[tuple[Any, int]]:
    """Follow each index through Subsets and ConcatDatasets, to the dataset that holds it."""
    for index in indices:
        inner = dataset
        while True:
            if type(inner).__getitem__ is Subset.__getitem__:
                inner, index = inner.dataset, int(inner.indices[index])
            elif type(inner).__getitem__ is ConcatDataset.__getitem__:
                at = int(np.searchsorted(inner.cumulative_sizes, index, side="right"))
                inner, index = inner.datasets[at], index - [0, *inner.cumulative_sizes][at]
            else:
                break
        yield inner, index


def without_transform(dataset: Any) -> Any:
    """Return a copy whose items are as stored, or the dataset itself if that does not work."""
    names = [name for name in ("transform", "transforms") if callable(getattr(dataset, name, None))]
    if not names:
        return dataset
    try:
        plain = copy.copy(dataset)
        for name in names:
            setattr(plain, name, lambda image, *more: (image, *more) if more else image)
    except (AttributeError, TypeError):
        return dataset
    for index in range(min(len(dataset), 8)):  # the first files may be the broken ones
        try:
            _read(plain, index)
        except Exception:
            continue
        return plain
    return dataset


def _as_split(name: str, dataset: Any) -> Split:
    is_indexed = hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")
    if not is_indexed or isinstance(dataset, str | IterableDataset | DataLoader):
        raise TypeError(
            f"{name!r} is a {type(dataset).__name__}, not a map-style dataset. For a loader use "
            "audit_loader, and for a path, python -m helpers audit."
        )
    if len(dataset) == 0:
        raise DataError(f"The split {name!r} is empty. Check its folder or table.")
    samples, classes = [], None
    plain: dict[int, Any] = {}
    files: dict[int, list[Sample] | None] = {}
    for position, (inner, index) in enumerate(parts_of(dataset, range(len(dataset)))):
        if id(inner) not in files:
            files[id(inner)] = _files_of(inner)
            plain[id(inner)] = inner if files[id(inner)] else without_transform(inner)
            classes = classes or _classes_of(inner)
        if listed := files[id(inner)]:
            samples.append(listed[index])
        else:
            samples.append(Sample(f"item {position}", partial(_read, plain[id(inner)], index)))
    return Split(name, samples, classes)


def _files_of(dataset: Any) -> list[Sample] | None:
    """List the files of a dataset that is known to do no more than open them."""
    getter = type(dataset).__getitem__
    if getter is ImageDataset.__getitem__ and hasattr(dataset, "paths"):
        paths, labels = dataset.paths, dataset.targets
    elif getter is DatasetFolder.__getitem__ and dataset.loader is default_loader:
        paths, labels = zip(*dataset.samples, strict=True)
    else:
        return None
    change = dataset.target_transform or (lambda label: label)
    return file_samples([str(path) for path in paths], [_key(change(label)) for label in labels])


def _classes_of(dataset: Any) -> list[str] | None:
    # Tiny-ImageNet's ids are what ImageFolder calls its classes.
    for attribute in ("wnids", "classes"):
        if isinstance(names := getattr(dataset, attribute, None), list | tuple | np.ndarray):
            return [str(name) for name in names] or None
    return None


def _read(dataset: Any, index: int) -> tuple[Image.Image | np.ndarray, Any]:
    item = dataset[index]
    image, label = image_and_label(item)
    if isinstance(dataset, ImageDataset):
        label = item[-1]  # of CIFAR-100's two labels, the one that its classes name
    if isinstance(image, Image.Image):
        image.load()
        return image, _key(label)
    if getattr(image, "ndim", None) == 1:  # flattened for a linear model
        image = image[None]
    if isinstance(image, np.ndarray | torch.Tensor) and image.ndim in (2, 3):
        is_picture = image.ndim == 2 or {image.shape[0], image.shape[2]} & {1, 3, 4}
        if not is_picture:  # more channels than a picture has
            return as_array(image).transpose(1, 2, 0), _key(label)
    if (stored := channels_first(image)).dtype == torch.uint8:
        return Image.fromarray(stored.permute(1, 2, 0).squeeze(2).numpy()), _key(label)
    return scaled_pixels(image).permute(1, 2, 0).squeeze(2).numpy(), _key(label)


def _key(label: Any) -> Any:
    """Make a label small and comparable: a number, a text, or the hash of anything larger."""
    if isinstance(label, Image.Image):
        label = np.asarray(label)
    if isinstance(label, torch.Tensor | np.ndarray | np.generic):
        label = label.item() if np.prod(label.shape) == 1 else label.tolist()
    if label is None or isinstance(label, int | float | str):
        return label
    text = repr(label)
    return (text,) if len(text) <= 60 else (f"#{hash(text):x}",)
