"""Reading every image of a split once, and keeping a few facts about each."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..errors import DataError
from ..formats.images import open_with_stored_mode


class Sample(NamedTuple):
    name: str
    source: str | Callable[[], tuple[Any, Any]]  # a file, or a call that gives (image, label)
    label: Any = None  # of a file


@dataclass
class Split:
    name: str
    samples: list[Sample]
    classes: list[str] | None = None
    bad_labels: dict[int, str] = field(default_factory=dict)  # position to reason, from a table
    clutter: list[str] = field(default_factory=list)

    def where(self, sample: Sample) -> str:
        is_clear = sample.name.startswith(f"{self.name}/")
        return sample.name if is_clear else f"{self.name}: {sample.name}"


class Facts(NamedTuple):
    fault: str = ""  # "missing", "unreadable", or none
    reason: str = ""
    digest: bytes = b""
    mode: str = ""
    size: tuple[int, ...] = ()
    is_blank: bool = False


def file_samples(paths: Sequence[str], labels: Sequence[Any]) -> list[Sample]:
    """Name each file by its path from the folder that they all share, that folder included."""
    shared = os.path.dirname(os.path.commonprefix(list(paths)))
    start = len(shared) - len(os.path.basename(shared))
    names = (path[start:].replace(os.sep, "/") for path in paths)
    return [Sample(*fields) for fields in zip(names, paths, labels, strict=True)]


def scan(split: Split, pool: Executor) -> Iterator[tuple[Facts, Any]]:
    """Yield each sample's facts and label. Only files go to the pool: users' code stays here."""
    paths = [sample.source for sample in split.samples if isinstance(sample.source, str)]
    from_files = pool.map(_file_facts, paths, chunksize=min(len(paths) // 64 + 1, 256))
    for sample in split.samples:
        if isinstance(sample.source, str):
            yield next(from_files), sample.label
            continue
        try:
            image, label = sample.source()
            facts = _facts(image, getattr(image, "mode", ""))
        except Exception as error:  # whatever the dataset raises is the finding
            fault = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
            facts, label = Facts(fault, f"{type(error).__name__}: {error}"), None
        yield facts, label


def picture_of(sample: Sample) -> Image.Image:
    """Read a sample again, for a thumbnail."""
    try:
        if isinstance(sample.source, str):
            return open_with_stored_mode(sample.source, "RGB")[0]
        image = sample.source()[0]
        if isinstance(image, np.ndarray):
            low, high = image.min(), image.max()
            image = Image.fromarray(((image - low) / (high - low or 1) * 255).astype(np.uint8))
        return image.convert("RGB")  # type: ignore[no-any-return]
    except Exception:  # the user may have mended the set since the audit
        return Image.new("RGB", (8, 8), "grey")


def _file_facts(path: str) -> Facts:
    try:
        return _facts(*open_with_stored_mode(path, "RGB"))
    except DataError as error:
        if not os.path.exists(path):
            return Facts("missing")
        reason = str(error.__cause__ or error).replace(repr(path), "").replace(path, "it")
        return Facts("unreadable", reason.strip())


def _facts(image: Image.Image | np.ndarray, mode: str) -> Facts:
    if isinstance(image, np.ndarray):
        size, mode = image.shape[1::-1], f"{image.dtype} x {image[0, 0].size}"
        stored, step = image.tobytes(), image[0, 0].nbytes
    else:
        if image.mode not in ("RGB", "RGBA", "I", "I;16", "F"):
            image = image.convert("RGB")  # a grey copy of a picture with no colour is the same
        size, stored = image.size, image.tobytes()
        step = len(stored) // (image.width * image.height)
    digest = hashlib.sha256(repr(size).encode() + stored).digest()[:16]
    return Facts("", "", digest, mode, size, stored[step:] == stored[:-step])
