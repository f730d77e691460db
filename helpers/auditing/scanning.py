"""Reading every image of a split once, and keeping a few facts about each."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..errors import DataError, shortened
from ..formats.common.images import is_high_bit_depth, open_image
from ..samples import NO_LABEL, Samples
from .near.windows import SIDE

_MOST_FILES_IN_A_TASK = 256  # sending a worker one file at a time would cost more than reading it
_FEWEST_THUMBNAIL_PIXELS = 16 * 12  # with fewer, different pictures agree by chance


class Facts(NamedTuple):
    fault: str = ""  # "missing", "unreadable", or none
    reason: str = ""
    digest: bytes = b""
    mode: str = ""
    size: tuple[int, ...] = ()
    is_blank: bool = False
    is_nearly_black: bool = False
    thumbnail: bytes = b""  # grey pixels, if the image is to be searched for near copies


@dataclass
class Scanned:
    """A split, with the facts and the label of each of its images."""

    samples: Samples
    facts: list[Facts]
    labels: list[Any]

    def name_of(self, label: Any) -> Any:
        """Return the name of a label's class, or else the label itself."""
        if isinstance(label, int) and 0 <= label < len(self.samples.classes):
            return self.samples.classes[label]
        return label

    def quote(self, label: Any) -> str:
        return shortened(repr(self.name_of(label)))

    def labels_read(self) -> Iterator[tuple[int, Any]]:
        """Yield each position and label, but for items that raised before they gave a label."""
        for index, label in enumerate(self.labels):
            if label is not None or not self.facts[index].fault:
                yield index, label

    def indices_with(self, kind: str) -> set[int]:
        """Return the positions of the samples for which the reader gave that kind of problem."""
        return {index for problem in self.samples.problems_of(kind) for index in problem.indices}

    def identical_groups(self) -> dict[bytes, list[int]]:
        """Return the positions of the images that have each digest."""
        clutter = self.indices_with("clutter")  # an editor's copies, which have a note of their own
        groups = defaultdict(list)
        for index, facts in enumerate(self.facts):
            if not facts.fault and index not in clutter:
                groups[facts.digest].append(index)
        return groups

    @property
    def is_labelled(self) -> bool:
        if self.samples.problems_of("bad-label"):
            return True
        return any(label not in (None, NO_LABEL) for label in self.labels)


def training_split(splits: list[Scanned]) -> Scanned:
    for split in splits:
        if split.samples.name == "train":
            return split
    return splits[0]


def scan(samples: Samples, pool: Executor, near: bool) -> Iterator[tuple[Facts, Any]]:
    """Yield each sample's facts and label. Only files go to the pool: users' code stays here."""
    paths = [source for source in samples.images if isinstance(source, str)]
    files_in_a_task = min(len(paths) // 64 + 1, _MOST_FILES_IN_A_TASK)
    from_files = pool.map(partial(_file_facts, near=near), paths, chunksize=files_in_a_task)
    for index, source in enumerate(samples.images):
        if isinstance(source, str):
            yield next(from_files), samples.targets[index]
            continue
        try:
            image, label = _read(samples, index)
            facts = _facts(image, getattr(image, "mode", ""), near)
        except Exception as error:  # whatever the dataset raises is the finding
            fault = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
            facts = Facts(fault=fault, reason=f"{type(error).__name__}: {error}")
            label = None
        yield facts, label


def picture_of(samples: Samples, index: int) -> Image.Image | None:
    """Read a sample again, for a thumbnail."""
    try:
        image, _ = _read(samples, index)
        return _in_8_bits(image).convert("RGB")
    except Exception:  # it was unreadable, or the user has fixed the set since the audit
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


def _read(samples: Samples, index: int) -> tuple[Image.Image | np.ndarray, Any]:
    source = samples.images[index]
    if isinstance(source, str):
        return open_image(source).image, samples.targets[index]
    if isinstance(source, np.ndarray):
        return Image.fromarray(source), samples.targets[index]
    image, label = source()
    return image, label


def _file_facts(path: str, near: bool) -> Facts:
    try:
        opened = open_image(path)
    except DataError as error:
        if not os.path.isfile(path):
            return Facts(fault="missing")
        reason = str(error.__cause__ or error).replace(repr(path), "").replace(path, "it")
        return Facts(fault="unreadable", reason=reason.strip())
    if is_high_bit_depth(opened.stored):  # in 8 bits, two dim images could come out the same
        facts = _facts(opened.stored, opened.stored.mode, near)
        return facts._replace(is_nearly_black=opened.is_nearly_black)
    return _facts(opened.image, opened.stored.mode, near)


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
    if image.has_transparency_data:  # on white, as a file is read
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    if image.mode not in ("L", "RGB"):  # not every mode converts straight to grey
        image = image.convert("RGB")
    return image.convert("L").resize((SIDE, SIDE), reducing_gap=4).tobytes()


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
