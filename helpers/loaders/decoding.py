"""Reading a whole dataset once, as blocks of uint8 pixels."""

import multiprocessing
import operator
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset
from tqdm import tqdm

from ..datasets import ImageDataset, InMemory
from ..errors import DataError
from ..items import changes_between_reads, parts_of
from ..pixels import channels_first, scaled_pixels
from ..workers import end_with_parent, stopping

Block = tuple[np.ndarray, list[int]]  # N x C x H x W pixels, and their labels

# Enough to be worth sending from a worker, and few enough to keep the progress bar moving.
_VALUES_IN_A_BLOCK = 2**22
_MOST_IMAGES_IN_A_BLOCK = 128


def image_shape(dataset: Any) -> torch.Size:
    """Return the first image's ``C x H x W``, and refuse a dataset that cannot be read once."""
    if isinstance(dataset, IterableDataset | DataLoader) or not hasattr(dataset, "__getitem__"):
        raise TypeError(f"TensorLoader takes a map-style dataset, not {type(dataset).__name__}.")
    if len(dataset) == 0:
        raise DataError("The dataset is empty. Check its folder or table.")
    if changes_between_reads(lambda index: _read_item(dataset, index)[0], len(dataset)):
        raise ValueError(
            "The dataset's transform is random, so reading it once would freeze one version "
            "of each image. Take the random steps out, and pass them as augment=."
        )
    return _read_item(dataset, 0)[0].shape


def read_blocks(dataset: Any, shape: torch.Size) -> Iterator[Block]:
    """Yield every item, in order."""
    inner, indices = next(parts_of(dataset))
    if len(indices) == len(dataset) and _has_plain_pixels(inner):
        yield from _copy_blocks(inner, indices, shape)
        return
    count = len(dataset)
    step = min(_VALUES_IN_A_BLOCK // shape.numel() + 1, _MOST_IMAGES_IN_A_BLOCK)
    parts = [range(start, min(start + step, count)) for start in range(0, count, step)]
    blocks = _in_parallel(partial(_try_block, dataset, shape), parts)
    with closing(blocks), tqdm(None, "Decoding", count, leave=False, unit="image", delay=2) as bar:
        for part, block in zip(parts, blocks, strict=True):
            # What failed in a worker is read again here, to raise its own error and no other.
            yield block or _read_block(dataset, shape, part)
            bar.update(len(part))


def _has_plain_pixels(dataset: Any) -> bool:
    """Say whether a dataset's items are no more than the rows of its array."""
    if (
        not isinstance(dataset, InMemory)
        or type(dataset).__getitem__ is not ImageDataset.__getitem__
    ):
        return False
    return dataset.transform is None and dataset.target_transform is None


def _copy_blocks(dataset: InMemory, indices: Sequence[int], shape: torch.Size) -> Iterator[Block]:
    channels, height, width = shape
    step = _VALUES_IN_A_BLOCK // shape.numel() + 1
    for start in range(0, len(indices), step):
        some = list(indices[start : start + step])
        pixels = dataset._pixels[some].reshape(-1, height, width, channels)
        yield pixels.transpose(0, 3, 1, 2), [dataset.targets[index] for index in some]


def _in_parallel(read: Any, parts: Any) -> Generator[Block | None]:
    workers = min(torch.get_num_threads(), len(parts) // 4)
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    if workers < 2:
        yield from map(read, parts)
    elif method == "fork" and not multiprocessing.current_process().daemon:
        yield from DataLoader(
            parts,
            batch_size=None,
            collate_fn=read,
            num_workers=workers,
            multiprocessing_context="fork",
            worker_init_fn=lambda worker: end_with_parent(),
            generator=torch.Generator(),  # else the workers' seed is drawn from the global one
        )
    else:
        # Spawned workers would run the caller's script again. Many threads only hinder each other.
        with stopping(ThreadPoolExecutor(min(workers, 4))) as pool:
            yield from pool.map(read, parts)


def _try_block(dataset: Any, shape: torch.Size, indices: Sequence[int]) -> Block | None:
    try:
        return _read_block(dataset, shape, indices)
    except Exception:
        return None


def _read_block(dataset: Any, shape: torch.Size, indices: Sequence[int]) -> Block:
    images, labels = zip(*(_read_item(dataset, index) for index in indices), strict=True)
    for index, image in zip(indices, images, strict=True):
        if image.shape != shape:
            raise DataError(
                f"Item {index} has the shape {tuple(image.shape)}, and item 0 has {tuple(shape)}. "
                "TensorLoader needs one size and mode: resize in the dataset's transform."
            )
    return torch.stack(images).numpy(), list(labels)


def _read_item(dataset: Any, index: int) -> tuple[torch.Tensor, int]:
    item = dataset[index]
    try:
        image, label = item
        label = operator.index(label)
    except (TypeError, ValueError):
        raise DataError(
            f"Item {index} is not an image with one whole number as its label. For other items, "
            "use a DataLoader."
        ) from None
    pixels = channels_first(image)
    if pixels.dtype == torch.uint8:
        return pixels, label
    levels = scaled_pixels(image) * 255
    if not torch.allclose(levels, levels.round().clamp(0, 255), rtol=0, atol=1e-3):
        raise DataError(
            f"Item {index} has {pixels.dtype} values that 8 bits cannot hold. Return Pillow images "
            "or uint8, and give TensorLoader the mean= and std=."
        )
    return levels.round().to(torch.uint8), label
