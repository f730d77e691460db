"""Tiny-ImageNet: class folders for training, a flat folder and a text file for validation."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import DataError, first_few
from ..samples import NO_LABEL, Problem, Samples, names_below
from .common.folders import list_images
from .common.options import Options
from .common.published import Layout
from .common.text import TextFile

LAYOUT = Layout("tiny-imagenet", "tiny-imagenet-200", ("wnids.txt", "words.txt", "train", "val"))
_FLAT = ("images", ".")  # the subfolders of val that are no class


def recognise(path: Path, options: Options) -> bool:
    return LAYOUT.is_at(path)


def read(path: Path, options: Options) -> list[Samples]:
    folder = LAYOUT.find(path)
    wnids = read_wnids(folder)
    train, val = read_split(folder, "train", wnids), read_split(folder, "val", wnids)
    if (folder / "test").is_dir():
        val.files.append(folder / "test")
        message = f"the test images, which have no labels. To check them, add {folder / 'test'}"
        val.problems.append(Problem("not-checked", message))
    return [train, val]


def read_wnids(folder: Path) -> list[str]:
    """Return the class ids, in the order that gives their labels."""
    wnids = [line for _, line in _lines(folder / "wnids.txt")]
    repeated = [wnid for wnid, count in Counter(wnids).items() if count > 1]
    if repeated:
        raise DataError(f"{folder / 'wnids.txt'} repeats {first_few(repeated)}. List each once.")
    return wnids


def read_names(folder: Path, wnids: Sequence[str]) -> list[str]:
    """Return the first synonym of each class."""
    path = folder / "words.txt"
    names = {}
    for _, line in _lines(path):
        fields = line.split(maxsplit=1)
        names[fields[0]] = fields[-1].split(",")[0].strip()
    unknown = [wnid for wnid in wnids if wnid not in names]
    if unknown:
        raise DataError(
            f"{path} has no name for {first_few(unknown)}. Check the ids, or add a line for "
            "each: the id, a tab, the name."
        )
    return [names[wnid] for wnid in wnids]


def read_split(folder: Path, split: str, wnids: Sequence[str]) -> Samples:
    """Return the images of those classes, in a fixed order. The classes are named by their ids."""
    paths, subfolders, problems = list_images(folder / split)
    if not paths:
        raise DataError(f"{folder / split} is missing or holds no images. {LAYOUT.hint}")
    samples = Samples(
        name=split,
        images=[],
        targets=[],
        classes=list(wnids),
        problems=problems,
        description=f"Tiny-ImageNet's folders in {folder}",
        files=[folder / "wnids.txt", folder / "words.txt"],
    )
    wnid_of = dict(zip(paths, subfolders, strict=True))
    if split == "test":
        samples.images = sorted(paths, key=_by_number)
        samples.targets = [NO_LABEL] * len(paths)
    elif split == "val":
        _keep_classes(samples, folder, _label_validation(samples, folder, wnid_of))
    else:
        absent = sorted(set(wnids) - set(subfolders))
        if absent:
            message = (
                f"{folder / 'train'} has no images of {first_few(absent)}. Put them back, or take "
                "those ids out of wnids.txt or wnids=."
            )
            samples.problems.append(Problem("empty-classes", message))
        _keep_classes(samples, folder, wnid_of)
    samples.origins = names_below(folder / split, samples.images)
    return samples


def _lines(path: Path) -> list[tuple[int, str]]:
    return TextFile(path, Options(), LAYOUT.hint).numbered_lines()


def _by_number(path: str) -> list[str]:
    """Sort val_2 before val_10, wherever they lie."""
    return [part.zfill(12) for part in re.split(r"(\d+)", os.path.basename(path))]


def _keep_classes(samples: Samples, folder: Path, wnid_of: dict[str, str]) -> None:
    label_of = {wnid: label for label, wnid in enumerate(samples.classes)}
    for path, wnid in wnid_of.items():
        if wnid in label_of:
            samples.images.append(path)
            samples.targets.append(label_of[wnid])
    where = folder / samples.name
    if not samples.images:
        raise DataError(f"{where} has no images of {first_few(samples.classes)}. Check the ids.")
    strays = sorted(set(wnid_of.values()) - set(label_of) - set(read_wnids(folder)))
    if strays:
        message = (
            f"{where} has images of {first_few(strays)}, which wnids.txt does not list. "
            "They are left out; add the ids to wnids.txt to use them."
        )
        samples.problems.append(Problem("remark", message))


def _read_annotations(listing: Path) -> dict[str, str]:
    annotated: dict[str, str] = {}
    for number, line in _lines(listing):
        name, *fields = line.split()
        if not fields or annotated.get(name, fields[0]) != fields[0]:
            raise DataError(f"{listing}, line {number}: {name} needs exactly one class id.")
        annotated[name] = fields[0]
    return annotated


def _label_validation(samples: Samples, folder: Path, found_in: dict[str, str]) -> dict[str, str]:
    """Give each image its id, whether it lies in images/ or was sorted into a class folder."""
    listing = folder / "val" / "val_annotations.txt"
    annotated = {}
    if listing.exists() or any(subfolder in _FLAT for subfolder in found_in.values()):
        annotated = _read_annotations(listing)
        samples.files.append(listing)

    wnid_of = {}
    path_of: dict[str, str] = {}
    # Scripts that sort val sometimes copy and do not move; then the sorted copy stands for both.
    for path in sorted(found_in, key=lambda path: found_in[path] in _FLAT):
        name = os.path.basename(path)
        wnid = annotated.get(name, found_in[path])
        if wnid in _FLAT:
            raise DataError(f"{listing} has no line for {name}. {LAYOUT.hint}")
        if found_in[path] not in (*_FLAT, wnid):
            raise DataError(f"{listing} gives {path} the class {wnid}. Move it to that folder.")
        if name in annotated and name in path_of:
            samples.files.append(Path(path))
        else:
            path_of[name] = path
            wnid_of[path] = wnid

    listed = set(read_wnids(folder))
    missing = [name for name, wnid in annotated.items() if wnid in listed and name not in path_of]
    for name in missing:
        wnid_of[str(folder / "val" / "images" / name)] = annotated[name]
    if missing:
        message = (
            f"{len(missing):,} of the images in {listing} are missing: {first_few(missing)}. "
            f"{LAYOUT.hint}"
        )
        samples.problems.append(Problem("missing", message))
    return {path: wnid_of[path] for path in sorted(wnid_of, key=_by_number)}
