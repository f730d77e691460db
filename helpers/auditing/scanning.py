"""Reading every image of a split once, and keeping a few facts about each."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..errors import DataError
from ..images import is_high_bit_depth, on_white, open_image
from .findings import Item, Split
from .near.windows import SIDE

_MOST_FILES_IN_A_TASK = 256  # sending a worker one file at a time would cost more than reading it
_FEWEST_THUMBNAIL_PIXELS = 16 * 12  # with fewer, different pictures agree by chance


class Facts(NamedTuple):
    fault: str = ""  # "missing", or why it cannot be read
    digest: bytes = b""
    mode: str = ""
    size: tuple[int, ...] = ()
    is_blank: bool = False
    is_clutter: bool = False  # JupyterLab keeps a copy of each image that it opens
    is_nearly_black: bool = False
    thumbnail: bytes = b""  # grey pixels, if the image is to be searched for near copies


def scan(split: Split, pool: Executor, near: bool) -> Iterator[Facts]:
    """Yield each image's facts. Only files go to the pool: users' code stays here."""
    paths = [source for source in split.images if isinstance(source, str)]
    files_in_a_task = min(len(paths) // 64 + 1, _MOST_FILES_IN_A_TASK)
    from_files = pool.map(partial(_file_facts, near=near), paths, chunksize=files_in_a_task)
    for index, source in enumerate(split.images):
        if isinstance(source, str):
            yield next(from_files)
            continue
        try:
            image = _read(split, index)
            facts = _facts(image, getattr(image, "mode", ""), near)
        except FileNotFoundError:
            facts = Facts(fault="missing")
        except Exception as error:  # whatever the dataset raises is the finding
            facts = Facts(fault=f"{type(error).__name__}: {error}")
        yield facts


def identical_groups(split: Split) -> dict[bytes, list[Item]]:
    groups = defaultdict(list)
    for index, facts in enumerate(split.facts):
        if not facts.fault and not facts.is_clutter:
            groups[facts.digest].append(Item(split, index))
    return groups


def picture_of(item: Item) -> Image.Image | None:
    """Read a sample again, for a thumbnail."""
    try:
        return _in_8_bits(_read(*item)).convert("RGB")
    except Exception:  # it was unreadable, or the user has fixed the set since the audit
        return None


def grey_picture_of(item: Item) -> Image.Image | None:
    """Read a sample again, for a second look. A large JPEG is decoded small, which is faster."""
    try:
        if item.path and item.path.lower().endswith((".jpg", ".jpeg")):
            header = Image.open(item.path)
            header.draft(None, (6 * SIDE, 6 * SIDE))
            return _grey(open_image(item.path, unloaded=header).image)
        return _grey(_in_8_bits(_read(*item)))
    except Exception:  # the dataset gives each image only once
        return None


def _in_8_bits(image: Image.Image | np.ndarray) -> Image.Image:
    """Stretch deeper values, whatever their range, from black to white."""
    if isinstance(image, Image.Image) and not is_high_bit_depth(image):
        return image
    values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0)
    if values.ndim == 3 and values.shape[2] not in (3, 4):
        values = values.mean(axis=2)  # more channels than a picture has
    low, high = values.min(), values.max()
    return Image.fromarray(np.rint((values - low) / (high - low or 1) * 255).astype(np.uint8))


def _read(split: Split, index: int) -> Image.Image | np.ndarray:
    source = split.images[index]
    if isinstance(source, str):
        return open_image(source).image
    if isinstance(source, np.ndarray):
        return Image.fromarray(source)
    image, label = source()
    if len(split.facts) <= index:  # during the scan: such a label comes only with its image
        split.targets[index] = label
    return image  # type: ignore[no-any-return]


def _file_facts(path: str, near: bool) -> Facts:
    try:
        opened = open_image(path)
    except DataError as error:
        if not os.path.isfile(path):
            return Facts(fault="missing")
        return Facts(fault=str(error.__cause__ or error).replace(repr(path), "").strip())
    # In 8 bits, two dim images could come out the same.
    image = opened.stored if is_high_bit_depth(opened.stored) else opened.image
    return _facts(image, opened.stored.mode, near)._replace(
        is_clutter=".ipynb_checkpoints" in path, is_nearly_black=opened.is_nearly_black
    )


def _facts(image: Image.Image | np.ndarray, mode: str, near: bool) -> Facts:
    if isinstance(image, np.ndarray):
        height, width = image.shape[:2]
        mode = f"{image.dtype} x {image[0, 0].size}"
        stored = image.tobytes()
    else:
        width, height = image.size
        stored = _comparable_bytes(image)
    hasher = hashlib.sha256(f"{width} x {height}".encode())
    hasher.update(stored)
    digest = hasher.digest()[:16]
    is_blank = _all_pixels_equal(stored, pixels=width * height)
    facts = Facts(digest=digest, mode=mode, size=(width, height), is_blank=is_blank)
    if near and not is_blank and min(width, SIDE) * min(height, SIDE) >= _FEWEST_THUMBNAIL_PIXELS:
        return facts._replace(thumbnail=_thumbnail(_in_8_bits(image)))
    return facts


def _thumbnail(image: Image.Image) -> bytes:
    return _grey(image).resize((SIDE, SIDE), reducing_gap=4).tobytes()


def _grey(image: Image.Image) -> Image.Image:
    image = on_white(image)  # as a file is read
    if image.mode not in ("L", "RGB"):  # not every mode converts straight to grey
        image = image.convert("RGB")
    return image.convert("L")


def _comparable_bytes(image: Image.Image) -> bytes:
    """Make two files of one picture alike: a grey one and its RGB copy, or 16 and 32 bits."""
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.int32).tobytes()
    if image.mode not in ("RGB", "RGBA", "F"):
        image = image.convert("RGB")
    return image.tobytes()


def _all_pixels_equal(stored: bytes, pixels: int) -> bool:
    first_pixel = stored[: len(stored) // pixels]
    return stored.endswith(first_pixel) and stored == first_pixel * pixels
