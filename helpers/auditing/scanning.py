"""Reading every image of a split once, and keeping a few facts about each."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..errors import DataError, shortened
from ..formats.common.images import is_deep, open_image
from ..samples import NO_LABEL, Samples

_MOST_FILES_IN_A_TASK = 256  # sending a worker one file at a time would cost more than reading it


class Facts(NamedTuple):
    fault: str = ""  # "missing", "unreadable", or none
    reason: str = ""
    digest: bytes = b""
    mode: str = ""
    size: tuple[int, ...] = ()
    is_blank: bool = False
    is_nearly_black: bool = False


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


def scan(samples: Samples, pool: Executor) -> Iterator[tuple[Facts, Any]]:
    """Yield each sample's facts and label. Only files go to the pool: users' code stays here."""
    paths = [source for source in samples.images if isinstance(source, str)]
    files_in_a_task = min(len(paths) // 64 + 1, _MOST_FILES_IN_A_TASK)
    from_files = pool.map(_file_facts, paths, chunksize=files_in_a_task)
    for index, source in enumerate(samples.images):
        if isinstance(source, str):
            yield next(from_files), samples.targets[index]
            continue
        try:
            image, label = _read(samples, index)
            facts = _facts(image, getattr(image, "mode", ""))
        except Exception as error:  # whatever the dataset raises is the finding
            fault = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
            facts = Facts(fault=fault, reason=f"{type(error).__name__}: {error}")
            label = None
        yield facts, label


def picture_of(samples: Samples, index: int) -> Image.Image | None:
    """Read a sample again, for a thumbnail."""
    try:
        image, _ = _read(samples, index)
        if isinstance(image, np.ndarray):
            if image.ndim == 3 and image.shape[2] not in (3, 4):
                image = image[..., 0]  # of more channels than a picture has, the first
            low, high = image.min(), image.max()
            image = Image.fromarray(((image - low) / (high - low or 1) * 255).astype(np.uint8))
        return image.convert("RGB")
    except Exception:  # it was unreadable, or the user has mended the set since the audit
        return None


def _read(samples: Samples, index: int) -> tuple[Image.Image | np.ndarray, Any]:
    source = samples.images[index]
    if isinstance(source, str):
        return open_image(source).image, samples.targets[index]
    if isinstance(source, np.ndarray):
        return Image.fromarray(source), samples.targets[index]
    image, label = source()
    return image, label


def _file_facts(path: str) -> Facts:
    try:
        opened = open_image(path)
    except DataError as error:
        if not os.path.isfile(path):
            return Facts(fault="missing")
        reason = str(error.__cause__ or error).replace(repr(path), "").replace(path, "it")
        return Facts(fault="unreadable", reason=reason.strip())
    if is_deep(opened.stored):  # in 8 bits, two dim images could come out the same
        facts = _facts(opened.stored, opened.stored.mode)
        return facts._replace(is_nearly_black=opened.is_nearly_black)
    return _facts(opened.image, opened.stored.mode)


def _facts(image: Image.Image | np.ndarray, mode: str) -> Facts:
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
    return Facts(digest=digest, mode=mode, size=(width, height), is_blank=is_blank)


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
