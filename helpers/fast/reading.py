"""Reading a whole dataset once, as blocks of uint8 pixels with their targets."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import IterableDataset
from tqdm import tqdm

from ..datasets import ImageDataset, InMemory, OnDisk
from ..errors import DataError
from ..items import AnyImage, channels_first, scaled_pixels
from .parallel import in_parallel
from .targets import read_target
from .transforms import is_random, is_safe_in_parallel
from .wrappers import parts_of

Shape = Sequence[int]
Block = tuple[np.ndarray, list[Any]]  # N x H x W x C pixels, and their targets

_VALUES_IN_A_BLOCK = 2**22


def image_shape(dataset: Any) -> Shape:
    """Return the first image's ``H x W x C``, and refuse a dataset that cannot be read once."""
    if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
        raise TypeError(f"TensorLoader takes a map-style dataset, not {type(dataset).__name__}.")
    if len(dataset) == 0:
        raise DataError("The dataset is empty. Check its folder or table.")
    if is_random(dataset, lambda index: hash(_read_item(dataset, index)[0].tobytes())):
        raise ValueError(
            "The dataset's transform is random, so reading it once would freeze one version "
            "of each image. Take the random steps out, and pass them as augment= (a crop and a "
            "flip) or batch_transform= (any others)."
        )
    return _read_item(dataset, 0)[0].shape


def read_blocks(dataset: Any, shape: Shape, workers: int | None) -> Iterator[Block]:
    """Yield every item, in order."""
    count = len(dataset)
    step = _VALUES_IN_A_BLOCK // math.prod(shape) + 1
    stored, places = _plain_part(dataset, range(count))
    if isinstance(stored, InMemory):
        for some in _split(places, step):
            yield stored._pixels[list(some)].reshape(-1, *shape), _stored_targets(stored, some)
        return

    if workers is None:
        workers = torch.get_num_threads() if is_safe_in_parallel(dataset) else 0
    # Enough to be worth sending from a worker, and few enough to keep the progress bar moving.
    parts = _split(range(count), min(step, 128))
    blocks = in_parallel(
        partial(_try_block, dataset, shape), parts, workers, len(parts[0]) * math.prod(shape)
    )
    pixels = []
    targets: list[Any] = []
    with closing(blocks), tqdm(None, "Decoding", count, leave=False, unit="image", delay=2) as bar:
        for part, block in zip(parts, blocks, strict=True):
            # What failed in a worker is read again here, to raise its own error and no other.
            images, more = block or _read_block(dataset, shape, part)
            pixels.append(images)
            targets += more
            bar.update(len(part))
            # After each of its copies, PyTorch's threads keep the cores busy for a moment. That
            # slows the decoders, so it is given few and large blocks.
            if len(targets) >= 4 * step or part is parts[-1]:
                yield np.concatenate(pixels), targets
                pixels, targets = [], []


def _split(indices: Sequence[int], size: int) -> list[Sequence[int]]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def _plain_part(dataset: Any, indices: Sequence[int]) -> tuple[Any, Sequence[int]]:
    """Find one dataset of ours that has all these items, just as it stores them, or else None."""
    part, places = next(parts_of(dataset, indices))
    is_ours = len(places) == len(indices) and type(part).__getitem__ is ImageDataset.__getitem__
    if is_ours and part.transform is None and part.target_transform is None:
        return part, places
    return None, indices


def _stored_targets(dataset: ImageDataset, indices: Sequence[int]) -> list[Any]:
    return [read_target(dataset.targets[index], index) for index in indices]


def _try_block(dataset: Any, shape: Shape, indices: Sequence[int]) -> Block | None:
    try:
        stored, places = _plain_part(dataset, indices)
        if isinstance(stored, OnDisk):
            pixels = np.stack(list(map(_as_bytes, stored._images(places), indices)))
            if pixels.shape[1:] == shape:
                return pixels, _stored_targets(stored, places)
        return _read_block(dataset, shape, indices)
    except Exception:
        return None


def _read_block(dataset: Any, shape: Shape, indices: Sequence[int]) -> Block:
    pixels, targets = np.empty((len(indices), *shape), np.uint8), []
    for row, index in enumerate(indices):
        image, target = _read_item(dataset, index)
        if image.shape != shape:
            raise DataError(
                f"Item {index} has the height, width and channels {image.shape}, and item 0 has "
                f"{shape}. TensorLoader needs one size and mode: resize in the dataset's transform."
            )
        pixels[row] = image
        targets.append(target)
    return pixels, targets


def _read_item(dataset: Any, index: int) -> tuple[np.ndarray, Any]:
    match dataset[index]:
        case [image, target]:
            return _as_bytes(image, index), read_target(target, index)
        case [image] | image:
            return _as_bytes(image, index), None


def _as_bytes(image: Any, index: int) -> np.ndarray:
    """Return an image as uint8 ``H x W x C``."""
    if isinstance(image, Image.Image) and image.mode in ("L", "RGB"):
        # The usual case. For a small JPEG, going through a tensor would add a third to the time.
        return np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, image.width, -1)
    if not isinstance(image, AnyImage):
        raise DataError(
            f"Item {index} is neither an image nor a pair of an image and its target. Return "
            "(image, target), with several targets in one vector, or use a DataLoader."
        )
    pixels = channels_first(image)
    if pixels.dtype != torch.uint8:
        levels = scaled_pixels(image) * 255
        pixels = levels.round().clamp(0, 255)
        if not torch.allclose(levels, pixels, rtol=0, atol=1e-3):
            raise DataError(
                f"Item {index} has values that 8 bits cannot hold. Return Pillow images or uint8, "
                "and give TensorLoader the mean= and std=."
            )
    return pixels.byte().permute(1, 2, 0).numpy()
