"""Recognising what lies at a path, for the command line. This loads no torch."""

import math
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import DataError
from ..formats import cifar, idx, tiny_imagenet
from ..formats.annotations import read_annotations
from ..formats.files import absolute, is_clutter
from ..formats.images import has_image_suffix, list_images
from ..formats.label_table import read_label_table
from ..formats.labels import judge_labels
from ..formats.listed_files import match_listed
from ..formats.pixel_table import read_pixel_table
from ..formats.rows import LOOKAHEAD, read_rows
from ..store.catalog import CATALOG
from .data import audit_splits
from .report import Report
from .scanning import Sample, Split, file_samples

_SPLIT_NAME = re.compile(
    r"(?:.*[_ -])?(train|val|test)(?:ing|id|idation)?(?:[_ -]?(?:set|data))?", re.I
)
_NARROWEST_PIXEL_TABLE = 64


def audit_paths(paths: Sequence[str]) -> Report:
    """Audit the splits that lie at these paths, in order, on every core."""
    splits: list[Split] = []
    for path in paths:
        splits += _splits_at(absolute(path), splits[0].classes if splits else None)
    if len({split.name for split in splits}) < len(splits):
        for number, split in enumerate(splits, 1):
            split.name += f" ({number})"
    return audit_splits(splits, ProcessPoolExecutor(), quiet_seconds=0)


def _splits_at(path: Path, classes: list[str] | None) -> list[Split]:
    if not path.is_dir():
        return [_listing(path, classes)]
    found = {
        name: folder
        for name, published in CATALOG.items()
        for folder in (published.layout.best_below(path), path)
        if any(folder.glob(published.layout.contents[0]))
    }
    if len(found) > 1:
        raise DataError(f"{path} holds several sets ({', '.join(found)}). Give the folder of one.")
    if found:
        return _published(*found.popitem())

    inside = _subfolders(path)
    roles = {
        child: match[1].lower() for child in inside if (match := _SPLIT_NAME.fullmatch(child.name))
    }
    if len(set(roles.values())) > 1 and len(roles) == len(inside):
        splits: list[Split] = []
        for folder in sorted(
            inside, key=lambda child: ["train", "val", "test"].index(roles[child])
        ):
            table = folder.with_name(f"{folder.name}.csv")
            shared = splits[0].classes if splits else classes
            splits.append(_listing(table, shared) if table.is_file() else _class_folders(folder))
        return splits
    tables = [table for table in path.glob("*.csv") if not is_clutter(table.name)]
    if len(inside) < 2 and len(tables) == 1:
        return [_listing(tables[0], classes)]
    return [_class_folders(path)]


def _subfolders(folder: Path) -> list[Path]:
    return [p for p in sorted(folder.iterdir()) if p.is_dir() and not is_clutter(p.name)]


def _published(name: str, folder: Path) -> list[Split]:
    if name == "mnist-csv":
        train = _listing(folder / "mnist_train.csv", None)
        return [
            train,
            *(_listing(folder / f"mnist_{s}.csv", train.classes) for s in ("valid", "test")),
        ]
    splits = []
    for split in ("train", "val" if name == "tiny-imagenet" else "test"):
        if name == "tiny-imagenet":
            classes = tiny_imagenet.read_wnids(folder)
            samples = file_samples(*tiny_imagenet.list_split(folder, split, classes, strict=False))
        elif name == "mnist":
            samples, classes = _in_memory(*idx.read_mnist(folder, split)), list("0123456789")
        else:
            read = cifar.read_cifar10 if name == "cifar10" else cifar.read_cifar100
            pixels, *_, labels = read(folder, split)
            samples, classes = _in_memory(pixels, labels.targets), labels.classes
        splits.append(Split(split, samples, classes))
    return splits


def _in_memory(pixels: np.ndarray, labels: Sequence[int]) -> list[Sample]:
    def read(index: int) -> tuple[Image.Image, int]:
        return Image.fromarray(pixels[index]), labels[index]

    return [Sample(f"item {index}", partial(read, index)) for index in range(len(labels))]


def _class_folders(folder: Path) -> Split:
    """Number the subfolders as ImageFolder would. A folder with none is unlabelled."""
    files = list_images(folder)
    if not files:
        raise DataError(
            f"{folder} holds no images. Give class folders, a label table, an annotation file, "
            "or a published set that has been unpacked."
        )
    classes = sorted(child.name for child in _subfolders(folder))
    number_of = {name: number for number, name in enumerate(classes)}
    samples = file_samples([path for path, _ in files], [number_of.get(name) for _, name in files])
    loose = [at for at, (_, name) in enumerate(files) if classes and name not in number_of]
    clutter = [
        found.relative_to(folder.parent).as_posix()
        for found in sorted([*folder.glob(".*/"), *folder.glob("__MACOSX"), *folder.glob("*/._*")])
    ]
    bad_labels = dict.fromkeys(loose, "in no class folder")
    return Split(folder.name, samples, classes or None, bad_labels, clutter)


def _listing(path: Path, classes: list[str] | None) -> Split:
    """Read a table or an annotation file, keeping the rows that a dataset would refuse."""
    if has_image_suffix(path.name) or path.name.endswith((".gz", ".tar", ".tgz", ".zip")):
        raise DataError(f"{path} is an image or an archive. Give the folder, once it is unpacked.")
    read: Callable[[Path], tuple[list[int], list[str], list[str]]] = read_annotations
    if path.suffix.lower() in (".csv", ".tsv"):
        width = max((len(row.cells) for row in islice(read_rows(path), LOOKAHEAD)), default=0)
        side = math.isqrt(width)
        if width >= _NARROWEST_PIXEL_TABLE and width - side**2 <= 2:
            pixels, targets, names = read_pixel_table(path, (side, side))
            return Split(path.stem, _in_memory(pixels, targets), names or None)
        if width > 1:
            read = read_label_table
    lines, names, labels = read(path)
    # The tables of one set share the first one's classes, as they should when loaded.
    number_of, own_classes, reasons = judge_labels(labels, classes)
    base, matches = match_listed(path, names, None)
    if not any(matches):  # the command has no image_dir, so try the folders beside the table
        beside = [child for child in sorted(path.parent.iterdir()) if child.is_dir()]
        fits = [child for child in beside if any(match_listed(path, names[:LOOKAHEAD], child)[1])]
        if len(fits) == 1:
            base, matches = match_listed(path, names, fits[0])
    samples, bad_labels = [], {}
    for at, (line, name, label, paths) in enumerate(
        zip(lines, names, labels, matches, strict=True)
    ):
        if len(paths) > 1:
            raise DataError(
                f"{path}, line {line}: {name!r} fits several files. Give the whole name."
            )
        source = paths[0] if paths else os.path.join(base, name or "(no name)")
        samples.append(Sample(f"{name}, line {line}", source, number_of.get(label)))
        if label in reasons:
            bad_labels[at] = reasons[label].what
    return Split(path.stem, samples, own_classes, bad_labels)
