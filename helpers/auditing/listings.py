"""Reading a table, a list of names or a COCO file as a split."""

import json
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from ..files import read_lines, split_name
from ..labels import Column, Columns
from ..pixel_tables import read_pixel_table
from ..samples import NO_LABEL, Samples
from ..tables import ImageRoot, NoFilesError, read_label_table
from .findings import Split
from .unread import COCO, annotation_kind


class TableOptions(NamedTuple):
    image_dir: Path | None
    path_column: Column | None
    label_column: Columns
    encoding: str | None


def read_listing(
    path: Path, below: Path | None, options: TableOptions, earlier: list[Split]
) -> Split:
    """Later tables take the classes of the first. One named like ``test`` may have no labels."""
    classes = next((split.classes for split in earlier if split.classes), None)
    kind, unlabelled = annotation_kind(path), options._replace(label_column=[])
    if kind == COCO:
        samples = _read_coco(path, options.image_dir or below or path.parent)
    else:
        try:
            samples = _read_table(path, below, unlabelled if kind else options, classes)
        except DataError as error:
            if not (earlier and split_name(path.name) == "test" and "label_column=" in str(error)):
                raise
            samples = _read_table(path, below, unlabelled, classes)
    split = Split(**vars(samples), name=path.name.partition(".")[0], folder=str(path.parent))
    if isinstance(split.images, list):
        first_row_of = {image: row for row, image in reversed(list(enumerate(split.images)))}
        if kind or len(set(zip(split.images, split.targets, strict=True))) > len(first_row_of):
            return part_of(split, sorted(first_row_of.values()))  # rows of boxes are no duplicates
    return split


def _read_table(
    path: Path, below: Path | None, options: TableOptions, classes: list[str] | None
) -> Samples:
    """Seek the images near the table, and then anywhere ``below``. Or else read rows of pixels."""
    image_dir, path_column, label_column, encoding = options
    results, errors = [], []
    for folder in [image_dir] if image_dir or not below else [None, below]:
        try:
            results.append(
                read_label_table(path, folder, path_column, label_column, classes, encoding)
            )
        except DataError as error:
            errors.append(error)
            continue
        if split_name(path.name) or not any("image_dir=" in text for text in results[-1].errors):
            return results[-1]
    if results:
        return results[0]
    start = "".join(islice(read_lines(path, encoding), 3))
    if isinstance(errors[-1], NoFilesError) and re.search(r"pixel_?\d|(\b\d+[,; \t]+){60}", start):
        return read_pixel_table(path, None, label_column, classes, encoding)
    raise next((error for error in errors if not isinstance(error, NoFilesError)), errors[0])


def _read_coco(path: Path, below: Path) -> Samples:
    try:
        names = [image["file_name"] for image in json.loads("".join(read_lines(path)))["images"]]
    except (ValueError, KeyError, TypeError):
        raise DataError(
            f"{path} does not list its images as COCO does. Give their folder."
        ) from None
    root = ImageRoot(below, recursive=True)
    paths = [min(root.find(name), default=root.path_of(name)) for name in names]
    description = f"the images that {path} lists, below {below}"
    return Samples(paths, [NO_LABEL] * len(paths), [], description)


def part_of(split: Split, rows: list[int]) -> Split:
    return replace(
        split,
        images=[split.images[row] for row in rows],
        targets=[split.targets[row] for row in rows],
        lines=split.lines and [split.lines[row] for row in rows],
        bad_labels={
            at: split.bad_labels[row] for at, row in enumerate(rows) if row in split.bad_labels
        },
        remarks=[],
        facts=[],
    )
