"""MNIST's IDX files: a header of big-endian sizes, then one byte a value."""

import gzip
import io
import math
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..samples import Samples
from .common.files import GZIP_START, MAX_FILE_BYTES, read_bytes
from .common.options import Options
from .common.published import FETCH_AGAIN, Layout

PREFIXES = {"train": "train", "test": "t10k"}
LAYOUT = Layout(
    "mnist",
    "mnist",
    ("train-images?idx3*", "train-labels?idx1*", "t10k-images?idx3*", "t10k-labels?idx1*"),
    other_folders=("MNIST/raw", "MNIST", "raw"),
)
_UNSIGNED_BYTES = 0x800  # a file starts with this, plus its number of dimensions


def recognise(path: Path, options: Options) -> bool:
    return LAYOUT.is_at(path)


def read(path: Path, options: Options) -> list[Samples]:
    folder = LAYOUT.find(path)
    return [read_split(folder, "train"), read_split(folder, "test")]


def read_split(folder: Path, split: str) -> Samples:
    images_path = _find(folder, f"{PREFIXES[split]}-images-idx3-ubyte")
    labels_path = _find(folder, f"{PREFIXES[split]}-labels-idx1-ubyte")
    images = _read_idx(images_path, dimensions=3)
    labels = _read_idx(labels_path, dimensions=1)
    if len(images) != len(labels) or images.size == 0:
        raise DataError(
            f"{images_path} holds {len(images):,} images and {labels_path.name} holds "
            f"{len(labels):,} labels. Delete both, then copy or download the set again."
        )
    if labels.max() > 9:
        raise DataError(f"{labels_path} has the label {labels.max()}, not a digit. {FETCH_AGAIN}")
    return Samples(
        name=split,
        images=images,
        targets=labels.tolist(),
        classes=[str(digit) for digit in range(10)],
        description=f"IDX files in {folder}",
        files=[images_path, labels_path],
    )


def _read_idx(path: Path, dimensions: int) -> NDArray[np.uint8]:
    """Read an array of bytes with that many dimensions, gzipped or not."""
    stored = read_bytes(path)
    file: io.BufferedIOBase = io.BytesIO(stored)
    # Browsers unzip a download and keep its name, so the content decides.
    if stored.startswith(GZIP_START):
        file = gzip.GzipFile(fileobj=file)
    try:
        magic, *shape = struct.unpack(f">{1 + dimensions}I", file.read(4 + 4 * dimensions))
        if magic != _UNSIGNED_BYTES + dimensions:
            raise ValueError(f"it is not an IDX file of {dimensions}-dimensional bytes")
        promised = math.prod(shape)
        values = file.read(promised + 1) if promised <= MAX_FILE_BYTES else b""
        if len(values) != promised:
            raise ValueError(f"its header promises {promised:,} values, which is not what it holds")
        return np.frombuffer(values, np.uint8).reshape(shape)
    except (ValueError, EOFError, OSError, struct.error, zlib.error) as error:
        raise DataError(f"{path} is damaged or cut off: {error}. {FETCH_AGAIN}") from None


def _find(folder: Path, name: str) -> Path:
    dotted = name.replace("-idx", ".idx")
    for spelling in (name, f"{name}.gz", dotted, f"{dotted}.gz"):
        if (folder / spelling).is_file():
            return folder / spelling
    raise DataError(f"{folder / name}.gz is missing. {LAYOUT.hint}")
