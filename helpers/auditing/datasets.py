"""The audit of anyone's datasets, which are first turned into splits."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, IterableDataset
from torchvision.datasets import DatasetFolder
from torchvision.datasets.folder import default_loader

from ..data import without_samples_folder
from ..datasets import ImageDataset, OnDisk
from ..errors import DataError
from ..fast.wrappers import parts_of
from ..items import as_array, channels_first, image_and_label, scaled_pixels
from .findings import Split
from .report import Report
from .splits import audit_splits
from .transforms import without_transform

_LONGEST_LABEL = 60  # characters; a longer one, such as a mask, is kept as its hash


def audit(splits: Mapping[str, Any], *, near: bool = True) -> Report:
    """Look for faults in image datasets: bad files, bad labels, duplicates and leaks.

    Every image is read once, without the dataset's ``transform``, and nothing is changed.

    Args:
        splits: Each split's name and its map-style dataset, the training split first, such as
            ``{"train": train_set, "val": val_set}``.
        near: ``False`` leaves out the search for near copies, which takes the longest.

    Returns:
        A report that prints well. Its ``findings`` and ``notes`` are lists whose entries have a
        ``kind``, a ``count`` and a ``message``, its ``table()`` names the images behind
        them, and its ``manifest()`` says of every image whether to keep it.
    """
    if not isinstance(splits, Mapping) or not splits:
        raise TypeError('audit takes a dict of datasets, such as audit({"train": dataset}).')
    prepared = [_as_split(str(name), dataset) for name, dataset in splits.items()]
    # Threads, because spawned processes would run the caller's script again.
    pool = ThreadPoolExecutor(os.cpu_count())
    return audit_splits(prepared, pool, near, quiet_seconds=5)


def _as_split(name: str, dataset: Any) -> Split:
    is_indexed = hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")
    if not is_indexed or isinstance(dataset, str | IterableDataset | DataLoader):
        raise TypeError(
            f"{name!r} is a {type(dataset).__name__}, not a map-style dataset. For a loader use "
            "audit_loader, and for a path, python -m helpers audit."
        )
    if len(dataset) == 0:
        raise DataError(f"The split {name!r} is empty. Check its folder or table.")

    split = Split([], [], [], "", name=name)
    wholes: dict[int, Split] = {}  # of each dataset beneath the Subsets and ConcatDatasets
    for inner, indices in parts_of(dataset):
        if id(inner) not in wholes:
            wholes[id(inner)] = _read_whole(inner)
        whole = wholes[id(inner)]
        split.images += [whole.images[index] for index in indices]
        split.targets += [whole.targets[index] for index in indices]
        split.classes = split.classes or whole.classes
    split.description = "; ".join(dict.fromkeys(whole.description for whole in wholes.values()))
    images = [image for whole in wholes.values() for image in whole.images]
    if len(split.images) < len(images):
        split.description = f"part of {split.description}"
    with suppress(ValueError):  # there are no files, or they are on several drives
        folders = {os.path.dirname(image) for image in images if isinstance(image, str)}
        split.folder = os.path.dirname(os.path.commonpath(folders))
    return split


def _read_whole(dataset: Any) -> Split:
    """List the files of a dataset that is known to do no more than open them, or else its items."""
    whole = Split([], [], _class_names(dataset), _describe(dataset))
    get_item = type(dataset).__getitem__
    paths: Sequence[Any]
    labels: Sequence[Any]
    if isinstance(dataset, OnDisk) and get_item is ImageDataset.__getitem__:
        paths, labels = dataset.paths, dataset.targets
    elif get_item is DatasetFolder.__getitem__ and dataset.loader is default_loader:
        paths, labels = zip(*dataset.samples, strict=True)
    else:
        stripped = without_transform(dataset, read=_image_and_label)
        whole.images = [partial(_read_item, stripped, index) for index in range(len(dataset))]
        whole.targets = [None] * len(dataset)
        return whole
    if dataset.target_transform is not None:
        labels = [dataset.target_transform(label) for label in labels]
    whole.images = [str(Path(path).absolute()) for path in paths]
    whole.targets = [_comparable(label) for label in labels]
    return whole


def _describe(dataset: Any) -> str:
    if isinstance(dataset, ImageDataset):
        return dataset._description
    if isinstance(dataset, DatasetFolder):
        return without_samples_folder(f"class folders in {dataset.root}").replace(os.sep, "/")
    return f"the items of a {type(dataset).__name__}"


def _class_names(dataset: Any) -> list[str]:
    # Tiny-ImageNet's ids are what ImageFolder calls its classes.
    for attribute in ("wnids", "classes"):
        names = getattr(dataset, attribute, None)
        if isinstance(names, list | tuple | np.ndarray):
            return [str(name) for name in names]
    return []


def _read_item(dataset: Any, index: int) -> tuple[Image.Image | np.ndarray, Any]:
    item = dataset[index]
    if isinstance(dataset, ImageDataset) and isinstance(item, tuple):
        item = (item[0], item[-1])  # of CIFAR-100's two labels, the one that its classes name
    return _image_and_label(item)


def _image_and_label(item: Any) -> tuple[Image.Image | np.ndarray, Any]:
    image, label = image_and_label(item)
    return _as_picture(image), _comparable(label)


def _as_picture(image: Any) -> Image.Image | np.ndarray:
    """Return a Pillow image if 8 bits hold it, and else an array with the channels last."""
    if isinstance(image, Image.Image):
        image.load()
        return image
    if isinstance(image, np.ndarray | torch.Tensor):
        if image.ndim == 1:  # flattened for a linear model
            image = image[None]
        if image.ndim == 3 and image.shape[0] not in (1, 3, 4) and image.shape[2] not in (1, 3, 4):
            return as_array(image).transpose(1, 2, 0)  # more channels than a picture has
    pixels = channels_first(image)
    if pixels.dtype == torch.uint8:
        return Image.fromarray(as_array(pixels.permute(1, 2, 0).squeeze(2)))
    return as_array(scaled_pixels(image).permute(1, 2, 0).squeeze(2))


def _comparable(label: Any) -> Any:
    """Make a label small and comparable: a number, a text, or a tuple for anything larger."""
    if isinstance(label, Image.Image | torch.Tensor | np.ndarray | np.generic):
        array = as_array(label)
        label = array.item() if array.size == 1 else array.tolist()
    if label is None or isinstance(label, int | float | str):
        return label
    text = repr(label)
    if len(text) > _LONGEST_LABEL:
        text = f"#{hash(text):x}"
    return (text,)
