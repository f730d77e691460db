"""Tiny-ImageNet: class folders for training, a flat folder and a text file for validation."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import DataError, first_few
from .files import Layout
from .images import list_images
from .text import numbered_lines

TINY_IMAGENET = Layout(
    "tiny-imagenet", "tiny-imagenet-200", ("wnids.txt", "words.txt", "train", "val")
)
_CURE = TINY_IMAGENET.cure


def read_wnids(folder: Path) -> list[str]:
    """Return the class ids, in the order that gives their labels."""
    wnids = [line for _, line in numbered_lines(folder / "wnids.txt", _CURE)]
    if repeated := [wnid for wnid, count in Counter(wnids).items() if count > 1]:
        raise DataError(f"{folder / 'wnids.txt'} repeats {first_few(repeated)}. List each once.")
    return wnids


def read_names(folder: Path, wnids: Sequence[str]) -> list[str]:
    """Return the first synonym of each class."""
    path = folder / "words.txt"
    entries = (line.split(maxsplit=1) for _, line in numbered_lines(path, _CURE))
    words = {entry[0]: entry[-1] for entry in entries}
    if unknown := [wnid for wnid in wnids if wnid not in words]:
        raise DataError(
            f"{path} has no name for {first_few(unknown)}. Check the ids, or add a line for "
            "each: the id, a tab, the name."
        )
    return [words[wnid].split(",")[0].strip() for wnid in wnids]


def list_split(
    folder: Path, split: str, wnids: Sequence[str], strict: bool = True
) -> tuple[list[str], list[int]]:
    """Return the paths and labels of the images of those classes, in a fixed order.

    Unless ``strict``, missing files and empty classes are left for the caller to report.
    """
    files = list_images(folder / split)
    if not files:
        raise DataError(f"{folder / split} is missing or holds no images. {_CURE}")
    if split == "test":
        return sorted((path for path, _ in files), key=_by_number), [-1] * len(files)

    pairs = files if split == "train" else _label_validation(folder / "val", files, strict)
    present = {wnid for _, wnid in pairs}
    if strict and split == "train" and (absent := [wnid for wnid in wnids if wnid not in present]):
        raise DataError(
            f"{folder / 'train'} has no images of {first_few(absent)}. Put them back, or take "
            "those ids out of wnids.txt or wnids=."
        )
    if strays := sorted(present - {*wnids, *read_wnids(folder)}):
        warnings.warn(
            f"{folder / split} has images of {first_few(strays)}, which wnids.txt does not list. "
            "They are left out; add the ids to wnids.txt to use them.",
            stacklevel=3,
        )
    label_of = {wnid: label for label, wnid in enumerate(wnids)}
    kept = [(path, label_of[wnid]) for path, wnid in pairs if wnid in label_of]
    if not kept:
        raise DataError(f"{folder / split} has no images of {first_few(wnids)}. Check the ids.")
    return [path for path, _ in kept], [label for _, label in kept]


def _by_number(path: str) -> list[str]:
    """Sort val_2 before val_10, wherever they lie."""
    return [part.zfill(12) for part in re.split(r"(\d+)", os.path.basename(path))]


def _label_validation(
    folder: Path, files: list[tuple[str, str]], strict: bool
) -> list[tuple[str, str]]:
    """Pair each image with its wnid, whether it lies in images/ or was sorted into a folder."""
    flat = ("images", ".")
    listing = folder / "val_annotations.txt"
    annotated: dict[str, str] = {}
    if listing.exists() or any(subfolder in flat for _, subfolder in files):
        for number, line in numbered_lines(listing, _CURE):
            name, *fields = line.split()
            if not fields or annotated.setdefault(name, fields[0]) != fields[0]:
                raise DataError(f"{listing}, line {number}: {name} needs exactly one class id.")

    pairs: dict[str, tuple[str, str]] = {}
    # Scripts that sort val sometimes copy and do not move; then the sorted copy stands for both.
    for path, subfolder in sorted(files, key=lambda file: file[1] not in flat):
        name = os.path.basename(path)
        wnid = annotated.get(name, subfolder)
        if wnid in flat:
            raise DataError(f"{listing} has no line for {name}. {_CURE}")
        if subfolder not in (*flat, wnid):
            raise DataError(f"{listing} gives {path} the class {wnid}. Move it to that folder.")
        pairs[name if name in annotated else path] = (path, wnid)

    listed = set(read_wnids(folder.parent))
    missing = [name for name, wnid in annotated.items() if wnid in listed and name not in pairs]
    if missing and strict:
        raise DataError(
            f"{len(missing):,} of the images in {listing} are missing: {first_few(missing)}. "
            f"{_CURE}"
        )
    pairs |= {name: (str(folder / "images" / name), annotated[name]) for name in missing}
    return sorted(pairs.values(), key=lambda pair: _by_number(pair[0]))
