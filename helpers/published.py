"""The files of MNIST, CIFAR and Tiny-ImageNet, which lessons 04 to 06 read by hand.

The datasets that call these functions are in datasets.py.
"""

import gzip
import io
import math
import os
import pickle
import re
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import DataError, first_few, warn
from .files import explaining_errors, read_lines, walk
from .images import has_image_suffix
from .samples import NO_LABEL, Samples

COPY_AGAIN = "Delete it if it is there, then copy or download the set again."


def read_mnist(folder: Path, split: str) -> Samples:
    prefix = {"train": "train", "test": "t10k"}[split]
    images = _read_idx(folder, f"{prefix}-images-idx3-ubyte", dimensions=3)
    labels = _read_idx(folder, f"{prefix}-labels-idx1-ubyte", dimensions=1)
    if len(images) != len(labels) or images.size == 0 or labels.max() > 9:
        raise DataError(
            f"{folder / prefix}-labels-idx1-ubyte does not have one digit for each of the "
            f"{len(images):,} images. {COPY_AGAIN}"
        )
    classes = [str(digit) for digit in range(10)]
    return Samples(images, labels.tolist(), classes, f"IDX files in {folder}")


def _read_idx(folder: Path, name: str, dimensions: int) -> NDArray[np.uint8]:
    """An IDX file has a code, the size of each dimension, and then one byte for each value."""
    dotted = name.replace("-idx", ".idx")
    paths = [folder / spelling for spelling in (name, dotted, f"{dotted}.gz")]
    path = next(filter(Path.is_file, paths), folder / f"{name}.gz")
    with explaining_errors(path, COPY_AGAIN):
        stored = path.read_bytes()
    try:
        if not stored.startswith(b"\0\0"):  # as every IDX file does, until it is compressed
            stored = gzip.decompress(stored)
        header_size = 4 + 4 * dimensions
        code, *shape = struct.unpack(f">{1 + dimensions}I", stored[:header_size])
        if code != 0x800 + dimensions or len(stored) != header_size + math.prod(shape):
            raise ValueError("it does not hold what its header promises")
    except (ValueError, EOFError, OSError, struct.error, zlib.error) as error:
        raise DataError(f"{path} is damaged or cut off: {error}. {COPY_AGAIN}") from None
    return np.frombuffer(stored, np.uint8, offset=header_size).reshape(shape)


def read_cifar10(folder: Path, split: str) -> Samples:
    names = [f"data_batch_{n}" for n in range(1, 6)] if split == "train" else ["test_batch"]
    classes = _read_class_names(folder / "batches.meta", "label_names")
    pixels, targets = _read_batches([folder / name for name in names], "labels", classes)
    return Samples(pixels, targets, classes, f"CIFAR-10 pickles in {folder}")


def read_cifar100(folder: Path, split: str, labels: str = "fine") -> Samples:
    classes = _read_class_names(folder / "meta", f"{labels}_label_names")
    pixels, targets = _read_batches([folder / split], f"{labels}_labels", classes)
    return Samples(
        pixels, targets, classes, f"CIFAR-100 pickles, with {labels} labels, in {folder}"
    )


def _read_class_names(path: Path, key: str) -> list[str]:
    names = _read_pickled_dict(path).get(key)
    if not isinstance(names, list | tuple):
        raise DataError(f"{path} has no list of names under {key!r}. {COPY_AGAIN}")
    return [_as_text(name) for name in names]


def _as_text(name: object) -> str:
    return name.decode("latin1") if isinstance(name, bytes) else str(name)


def _read_batches(
    paths: list[Path], key: str, classes: list[str]
) -> tuple[NDArray[np.uint8], list[int]]:
    """Return ``N x 32 x 32 x 3`` pixels, and their labels."""
    planes = []
    targets: list[int] = []
    for path in paths:
        batch = _read_pickled_dict(path)
        rows, labels = batch.get("data"), batch.get(key)
        if not isinstance(rows, np.ndarray) or rows.dtype != np.uint8 or rows.shape[1:] != (3072,):
            raise DataError(f"{path} has no rows of 3,072 bytes under 'data'. {COPY_AGAIN}")
        if isinstance(labels, np.ndarray):
            labels = labels.tolist()
        is_one_each = isinstance(labels, list | tuple) and 0 < len(labels) == len(rows)
        if not is_one_each or not all(type(n) is int and 0 <= n < len(classes) for n in labels):  # type: ignore[union-attr]
            raise DataError(
                f"{path} does not give each image one of the {len(classes)} classes, under "
                f"{key!r}. {COPY_AGAIN}"
            )
        planes.append(rows.reshape(-1, 3, 32, 32))  # a row has all the red, then green, then blue
        targets += labels  # type: ignore[arg-type]
    # The result is lesson 05's np.concatenate(planes).transpose(0, 2, 3, 1), with one copy fewer.
    pixels = np.empty((len(targets), 32, 32, 3), np.uint8)
    colours_first = np.moveaxis(pixels, 3, 1)  # the same memory, in the order of the planes
    np.concatenate(planes, out=colours_first)  # which fills pixels
    return pixels, targets


def read_wnids(folder: Path) -> list[str]:
    """Return Tiny-ImageNet's class ids, in the order that gives their labels."""
    wnids = "".join(read_lines(folder / "wnids.txt")).split()
    if repeated := [wnid for wnid, count in Counter(wnids).items() if count > 1]:
        raise DataError(f"{folder / 'wnids.txt'} repeats {first_few(repeated)}. List each once.")
    return wnids


def read_wnid_names(folder: Path, wnids: Sequence[str]) -> list[str]:
    """Return the first synonym of each class."""
    lines = [line.split(maxsplit=1) for line in read_lines(folder / "words.txt") if line.strip()]
    name_of = {fields[0]: fields[-1].split(",")[0].strip() for fields in lines}
    if unknown := [wnid for wnid in wnids if wnid not in name_of]:
        raise DataError(
            f"{folder / 'words.txt'} has no name for {first_few(unknown)}. Check the ids, or add "
            "a line for each: the id, a tab, the name."
        )
    return [name_of[wnid] for wnid in wnids]


def read_tiny_imagenet(folder: Path, split: str, wnids: Sequence[str] | None = None) -> Samples:
    """Return the images of those classes, in a fixed order. The classes are named by their ids."""
    root, listed = folder / split, read_wnids(folder)
    wnids = list(listed if wnids is None else wnids)
    description = f"Tiny-ImageNet's folders in {folder}"
    paths = list(filter(has_image_suffix, walk(root).files))
    if not paths:
        raise DataError(f"{root} is missing or holds no images. {COPY_AGAIN}")
    if split == "test":
        return Samples(sorted(paths, key=_by_number), [NO_LABEL] * len(paths), wnids, description)

    start = len(str(root)) + 1
    wnid_of = {path: path[start:].split(os.sep)[0] for path in paths}  # the folder below the root
    errors = []
    if split == "val":
        wnid_of = _label_validation(root, wnid_of)
        missing = [path for path in wnid_of.keys() - paths if wnid_of[path] in wnids]
        if missing:
            errors = [f"{root} lacks {first_few(sorted(missing))}. {COPY_AGAIN}"]
    elif absent := sorted(set(wnids) - set(wnid_of.values())):
        errors = [
            f"{root} has no images of {first_few(absent)}. Put them back, or take those ids out "
            "of wnids.txt or wnids=."
        ]
    if strays := sorted(set(wnid_of.values()) - {*wnids, *listed}):
        warn(f"{root} has images of {first_few(strays)}. They are left out: wnids.txt lacks them.")

    label_of = {wnid: label for label, wnid in enumerate(wnids)}
    kept = [path for path, wnid in wnid_of.items() if wnid in label_of]
    if not kept:
        raise DataError(f"{root} has no images of {first_few(wnids)}. Check the ids.")
    return Samples(kept, [label_of[wnid_of[path]] for path in kept], wnids, description, errors)


def _label_validation(root: Path, folder_of: dict[str, str]) -> dict[str, str]:
    """Give each image its id, whether it lies in images/ or was sorted into a class folder."""
    listing = root / "val_annotations.txt"
    flat = {path for path, name in folder_of.items() if name in ("images", os.path.basename(path))}
    lines = read_lines(listing) if flat or listing.exists() else []
    rows = [line.split()[:2] for line in lines if line.strip()]
    annotated = {row[0]: row[-1] for row in rows if len(row) == 2}

    wnid_of = {str(root / "images" / name): wnid for name, wnid in annotated.items()}
    # A script that sorts val may copy, and not move. The sorted copy then stands for both.
    for path in sorted(folder_of, key=lambda path: path not in flat):
        name = os.path.basename(path)
        wnid = annotated.get(name) if path in flat else folder_of[path]
        if wnid is None or wnid != annotated.get(name, wnid):
            raise DataError(
                f"{listing} gives {path} {annotated.get(name, 'no class')}. Move the image to its "
                "class's folder, or correct its line."
            )
        wnid_of.pop(str(root / "images" / name), None)
        wnid_of[path] = wnid
    return {path: wnid_of[path] for path in sorted(wnid_of, key=_by_number)}


def _by_number(path: str) -> list[str]:
    """Sort val_2 before val_10, wherever they lie."""
    return [part.zfill(12) for part in re.split(r"(\d+)", os.path.basename(path))]


# The rest is pickle.load made safe, for CIFAR's files: nothing that they name is run.
# On a first reading, skip to _read_pickled_dict.
#
# The pickle is handed stand-ins, never NumPy's own constructors: those can be made to treat
# bytes from the file as pointers.


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "uif":
            raise ValueError(f"it holds an array of {self.dtype}, not of numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Pickle makes an empty one, and then calls ``__setstate__`` with the shape and the bytes."""

    array: NDArray[Any]

    def __init__(self, *placeholders: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, is_fortran, raw = state[-4:]
        self.array = _from_buffer(raw, dtype, shape, "F" if is_fortran else "C")


def _from_buffer(raw: Any, dtype: _Dtype, shape: Any, order: Any = "C") -> NDArray[Any]:
    buffer = raw.encode("latin1") if isinstance(raw, str) else raw
    return np.frombuffer(buffer, dtype.dtype).reshape(shape, order=order)


_STAND_INS: dict[str, Callable[..., object]] = {
    "numpy.ndarray": _Array,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, raw: _from_buffer(raw, dtype, ()).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: text.encode("latin1"),  # Python 3's bytes at protocol 2
}


# The C unpickler sizes a table by a number in the file, so one bad byte can exhaust memory.
class _ArraysOnly(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
        if stand_in is None:
            raise DataError(f"{module}.{name}")
        # A pickle can set attributes on what we return, so it never gets the stand-in itself.
        return lambda *arguments: stand_in(*arguments)


def _read_pickled_dict(path: Path) -> dict[str, Any]:
    """Read a dict of arrays and plain values, saved by Python 2 or 3. Its keys become text."""
    with explaining_errors(path, COPY_AGAIN):
        stream = io.BytesIO(path.read_bytes())
    try:
        # This is pickle.load(stream, encoding="latin1"), made safe by the classes above.
        stored = _ArraysOnly(stream, encoding="latin1").load()
        return {
            _as_text(key): value.array if isinstance(value, _Array) else value
            for key, value in stored.items()
        }
    except DataError as named:
        raise DataError(
            f"{path} names {named}, which is not a NumPy array, so it was refused and nothing "
            f"in it was run. {COPY_AGAIN}"
        ) from None
    except Exception as error:  # a damaged pickle can raise nearly any type
        raise DataError(
            f"{path} is damaged, cut off or not a pickled dict "
            f"({type(error).__name__}: {error}). {COPY_AGAIN}"
        ) from None
