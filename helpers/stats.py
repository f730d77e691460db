"""The numbers that Normalize needs."""

from collections.abc import Sized
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from .errors import DataError
from .items import image_and_label
from .pixels import scaled_pixels


def channel_stats(dataset: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the mean and standard deviation of each channel, over all pixels, on a 0..1 scale.

    It takes one pass and constant memory, and the images may differ in size.

    Args:
        dataset: Its items are images, or tuples that start with one: Pillow images, arrays or
            tensors. Floats are taken as they are, so leave Normalize out of its transform.
    """
    if isinstance(dataset, DataLoader):
        raise TypeError("channel_stats takes a dataset, not a loader. Pass loader.dataset.")
    is_indexed = hasattr(dataset, "__getitem__") and not isinstance(dataset, IterableDataset)
    items = dataset
    if is_indexed and isinstance(dataset, Sized):  # __getitem__ need not ever raise IndexError
        items = (dataset[index] for index in range(len(dataset)))  # type: ignore[index]

    count, sums, squares = 0, torch.zeros(()), torch.zeros(())
    for index, item in enumerate(items):
        image, _ = image_and_label(item)
        pixels = scaled_pixels(image).flatten(1)
        if count and len(pixels) != len(sums):
            raise DataError(
                f"Image {index} has {len(pixels)} channels, and those before it have {len(sums)}. "
                'Convert them all to one mode, such as with .convert("RGB").'
            )
        count += pixels.shape[1]
        sums = sums + pixels.sum(1)
        squares = squares + pixels.square().sum(1)
    if count == 0:
        raise DataError("The dataset is empty, so it has no statistics. Check its folder or table.")
    mean = sums / count
    std = (squares / count - mean**2).clamp(min=0).sqrt()
    return tuple(mean.tolist()), tuple(std.tolist())
