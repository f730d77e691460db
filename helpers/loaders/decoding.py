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
from torch.utils.data import DataLoader, IterableDataset, Subset
from tqdm import tqdm

from ..datasets import ImageDataset, InMemory
from ..errors import DataError
from ..pixels import channels_first, scaled_pixels

Block = tuple[np.ndarray, list[int]]  # N x C x H x W pixels, and their labels


def image_shape(dataset: Any) -> torch.Size:
    """Return the first image's ``C x H x W``, and refuse a dataset that cannot be read once."""
    if isinstance(dataset, IterableDataset | DataLoader) or not hasattr(dataset, "__getitem__"):
        raise TypeError(f"TensorLoader takes a map-style dataset, not {type(dataset).__name__}.")
    if len(dataset) == 0:
        raise DataError("The dataset is empty. Check its folder or table.")
    for index in range(min(len(dataset), 4)):
        first = _read_item(dataset, index)[0]
        if not all(torch.equal(first, _read_item(dataset, index)[0]) for _ in range(6)):
            raise ValueError(
                "The dataset's transform is random, so reading it once would freeze one version "
                "of each image. Take the random steps out, and pass them as augment=."
            )
    return _read_item(dataset, 0)[0].shape


def beneath_subsets(dataset: Any) -> tuple[Any, np.ndarray]:
    """Return the dataset that really holds the items, and their indices in it."""
    indices = np.arange(len(dataset))
    while type(dataset).__getitem__ is Subset.__getitem__:
        dataset, indices = dataset.dataset, np.asarray(dataset.indices)[indices]
    return dataset, indices


def read_blocks(dataset: Any, shape: torch.Size) -> Iterator[Block]:
    """Yield every item, in order."""
    inner, indices = beneath_subsets(dataset)
    is_ours = isinstance(inner, InMemory) and type(inner).__getitem__ is ImageDataset.__getitem__
    if is_ours and inner.transform is None and inner.target_transform is None:
        for some in np.array_split(indices, len(indices) * shape.numel() // 2**23 + 1):
            pixels = inner._pixels[some].reshape(-1, *shape[1:], shape[0])
            yield pixels.transpose(0, 3, 1, 2), [inner.targets[index] for index in some]
        return
    count, step = len(dataset), min(2**22 // shape.numel() + 1, 128)
    parts = [range(start, min(start + step, count)) for start in range(0, count, step)]
    blocks = _in_parallel(partial(_try_block, dataset, shape), parts)
    with closing(blocks), tqdm(None, "Decoding", count, leave=False, unit="image", delay=2) as bar:
        for part, block in zip(parts, blocks, strict=True):
            # What failed in a worker is read again here, to raise its own error and no other.
            yield block or _read_block(dataset, shape, part)
            bar.update(len(part))


def _in_parallel(read: Any, parts: Any) -> Generator[Block | None]:
    workers = min(torch.get_num_threads(), len(parts) // 4)
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    if workers < 2:
        yield from map(read, parts)
    elif method == "fork" and not multiprocessing.current_process().daemon:
        own = torch.Generator()  # else the workers' seed is drawn from the global one
        yield from DataLoader(parts, None, collate_fn=read, num_workers=workers, generator=own)
    else:
        # Spawned workers would run the caller's script again. Many threads only hinder each other.
        with ThreadPoolExecutor(min(workers, 4)) as pool:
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
