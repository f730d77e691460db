"""Reading a whole dataset once, as blocks of uint8 pixels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, IterableDataset
from tqdm import tqdm

from ..datasets import ImageDataset, InMemory, OnDisk
from ..errors import DataError
from ..items import image_and_target, parts_of, reads_at_random
from ..pixels import channels_first, scaled_pixels
from .parallel import Block, in_parallel, is_safe_in_parallel
from .targets import Target, read_target

# Enough to be worth sending from a worker, and few enough to keep the progress bar moving.
_VALUES_IN_A_BLOCK = 2**22
_MOST_IMAGES_IN_A_BLOCK = 128
# After each of its copies, PyTorch's threads keep the cores busy for a moment while they wait for
# more work. That slows the decoders, so it is given few and large blocks.
_VALUES_IN_A_JOINED_BLOCK = 2**24


def image_shape(dataset: Any) -> tuple[int, ...]:
    """Return the first image's ``C x H x W``, and refuse a dataset that cannot be read once."""
    if isinstance(dataset, IterableDataset | DataLoader) or not hasattr(dataset, "__getitem__"):
        raise TypeError(f"TensorLoader takes a map-style dataset, not {type(dataset).__name__}.")
    if len(dataset) == 0:
        raise DataError("The dataset is empty. Check its folder or table.")
    if reads_at_random(dataset, lambda index: _read_item(dataset, index)[0]):
        raise ValueError(
            "The dataset's transform is random, so reading it once would freeze one version "
            "of each image. Take the random steps out, and pass them as augment= (a crop and a "
            "flip) or batch_transform= (any others)."
        )
    return _shape_of(_read_item(dataset, 0)[0])


def read_blocks(dataset: Any, shape: Sequence[int], workers: int | None) -> Iterator[Block]:
    """Give every item, in order."""
    inner, indices = next(parts_of(dataset))
    if len(indices) == len(dataset) and isinstance(inner, InMemory) and _is_plain(inner):
        return _copy_blocks(inner, indices, shape)
    if workers is None:
        workers = torch.get_num_threads() if is_safe_in_parallel(dataset) else 0
    return _joined(_decode_blocks(dataset, shape, workers), shape)


def _joined(blocks: Iterator[Block], shape: Sequence[int]) -> Iterator[Block]:
    """Collect blocks in one array, which is written over when the next is asked for."""
    channels, height, width = shape
    enough = _VALUES_IN_A_JOINED_BLOCK // math.prod(shape)
    joined = np.empty((enough + _images_in_a_block(shape), height, width, channels), np.uint8)
    targets: list[Target] = []
    for pixels, more in blocks:
        joined[len(targets) :][: len(more)] = pixels
        targets += more
        if len(targets) >= enough:
            yield joined[: len(targets)], targets
            targets = []
    if targets:
        yield joined[: len(targets)], targets


def _images_in_a_block(shape: Sequence[int]) -> int:
    return min(_VALUES_IN_A_BLOCK // math.prod(shape) + 1, _MOST_IMAGES_IN_A_BLOCK)


def _decode_blocks(dataset: Any, shape: Sequence[int], workers: int) -> Iterator[Block]:
    count = len(dataset)
    step = _images_in_a_block(shape)
    parts = [range(start, min(start + step, count)) for start in range(0, count, step)]
    read = partial(_try_block, dataset, shape)
    blocks = in_parallel(read, parts, step * math.prod(shape), workers)
    with closing(blocks), tqdm(None, "Decoding", count, leave=False, unit="image", delay=2) as bar:
        for part, block in zip(parts, blocks, strict=True):
            # What failed in a worker is read again here, to raise its own error and no other.
            yield block or _read_block(dataset, shape, part)
            bar.update(len(part))


def _is_plain(dataset: ImageDataset) -> bool:
    """Say whether a dataset's items are no more than its stored images and targets."""
    if type(dataset).__getitem__ is not ImageDataset.__getitem__:
        return False
    return dataset.transform is None and dataset.target_transform is None


def _stored_targets(dataset: ImageDataset, indices: Sequence[int]) -> list[Target]:
    return [read_target(dataset.targets[index], index) for index in indices]


def _copy_blocks(
    dataset: InMemory, indices: Sequence[int], shape: Sequence[int]
) -> Iterator[Block]:
    channels, height, width = shape
    step = _VALUES_IN_A_BLOCK // math.prod(shape) + 1
    for start in range(0, len(indices), step):
        some = list(indices[start : start + step])
        pixels = dataset._pixels[some].reshape(-1, height, width, channels)
        yield pixels, _stored_targets(dataset, some)


def _try_block(dataset: Any, shape: Sequence[int], indices: Sequence[int]) -> Block | None:
    try:
        inner, places = next(parts_of(dataset, indices))
        if len(places) == len(indices) and isinstance(inner, OnDisk) and _is_plain(inner):
            images = list(map(_as_bytes, inner._images(places), indices))
            return _stacked(images, shape, indices), _stored_targets(inner, places)
        return _read_block(dataset, shape, indices)
    except Exception:
        return None


def _read_block(dataset: Any, shape: Sequence[int], indices: Sequence[int]) -> Block:
    images, targets = zip(*(_read_item(dataset, index) for index in indices), strict=True)
    return _stacked(images, shape, indices), list(targets)


def _stacked(
    images: Sequence[np.ndarray], shape: Sequence[int], indices: Sequence[int]
) -> np.ndarray:
    for index, image in zip(indices, images, strict=True):
        if _shape_of(image) != shape:
            raise DataError(
                f"Item {index} has the shape {_shape_of(image)}, and item 0 has {shape}. "
                "TensorLoader needs one size and mode: resize in the dataset's transform."
            )
    return np.stack(images)


def _shape_of(image: np.ndarray) -> tuple[int, int, int]:
    height, width, channels = image.shape
    return channels, height, width


def _read_item(dataset: Any, index: int) -> tuple[np.ndarray, Target]:
    item = dataset[index]
    try:
        image, target = image_and_target(item)
    except (TypeError, ValueError):
        raise DataError(
            f"Item {index} is neither an image nor a pair of an image and its target. Return "
            "(image, target), with several targets in one vector, or use a DataLoader."
        ) from None
    return _as_bytes(image, index), read_target(target, index)


def _as_bytes(image: Any, index: int) -> np.ndarray:
    """Return an image as uint8 ``H x W x C``."""
    if isinstance(image, Image.Image) and image.mode in ("L", "RGB"):
        # The usual case. For a small JPEG, going through a tensor would add a third to the time.
        return np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, image.width, -1)
    pixels = channels_first(image)
    if pixels.dtype == torch.uint8:
        return pixels.permute(1, 2, 0).numpy()
    levels = scaled_pixels(image) * 255
    if not torch.allclose(levels, levels.round().clamp(0, 255), rtol=0, atol=1e-3):
        raise DataError(
            f"Item {index} has {pixels.dtype} values that 8 bits cannot hold. Return Pillow images "
            "or uint8, and give TensorLoader the mean= and std=."
        )
    return levels.round().to(torch.uint8).permute(1, 2, 0).numpy()
