"""What is in a folder besides its images, and what no split has read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import counted, first_few, warn
from ..files import split_name, walk
from ..images import has_image_suffix
from . import kinds
from .findings import Issue

MASKS = "masks or previews, which lesson 23 pairs with their images"
COCO = "COCO annotations, which lesson 24 reads with read_coco"
_EXPORT = "which lesson 24 reads once they are exported as COCO"
# Each kind of annotation file, by its extension and by what its first bytes hold.
_ANNOTATIONS = {
    COCO: (".json", rb'(?s).*"(images|annotations)"\s*:\s*\['),
    f"LabelMe outlines, {_EXPORT}": (".json", rb'(?s).*"shapes"\s*:\s*\['),
    f"CVAT annotations, {_EXPORT}": (".xml", rb"(?s).{,200}<annotations\b"),
    "Pascal VOC boxes, which lesson 24 reads with read_voc": (".xml", rb"(?s).{,200}<annotation\b"),
    "YOLO boxes, which lesson 24 reads with read_yolo": (".txt", rb"\s*\d+( +-?[01]?\.\d\S*){4}"),
    f"a table of boxes, {_EXPORT}": (".csv", rb"(?i).*\b(x_?min|bbox|encoded_?pixels)\b"),
}
_MASK_FOLDER = re.compile(r"mask|annot|segment|trimap|\b(gt|labels?)\b|_labels?\b", re.IGNORECASE)
_MASK_SUFFIX = re.compile(r"[_-](mask|gt|seg|segmentation)$", re.IGNORECASE)
_OTHER_DATA = (
    *(".dcm", ".dicom", ".nii", ".nii.gz", ".svs", ".exr", ".jxl", ".dng", ".cr2", ".nef", ".arw"),
    *(".xlsx", ".xls", ".ods", ".parquet", ".feather", ".mat"),
)
_REPORT_STARTS = (
    b"kind,split,index,path,label,group\r\n",
    b"split,index,file,label,group,problem\r\n",
    b"<!DOCTYPE html><!-- helpers audit -->",
)


class Inventory(NamedTuple):
    images: list[str]
    annotations: dict[str, str]  # each file's kind
    others: list[str]
    issues: list[Issue]


def take_inventory(root: Path) -> Inventory:
    files, clutter, unlisted = walk(root)
    issues = [Issue(kinds.SKIPPED, f"{one.filename} ({one.strerror})") for one in unlisted]
    for path in clutter:
        if os.path.isdir(path) or has_image_suffix(path):
            issues.append(Issue(kinds.CLUTTER, _shown(path, root)))
    images = list(filter(has_image_suffix, files))
    annotations = dict.fromkeys(_masks_among(images, root), MASKS)
    others = []
    for path in files:
        if has_image_suffix(path) or is_audit_report(Path(path)):
            continue
        if kind := annotation_kind(Path(path)):
            annotations[path] = kind
        else:
            others.append(path)
    return Inventory(
        [path for path in images if path not in annotations], annotations, others, issues
    )


def _masks_among(images: list[str], root: Path) -> list[str]:
    """A mask is named like one, or its folder is, and there is another image of its name."""
    start = len(str(root))
    candidates, stems = {}, set()
    for path in images:
        folder, name = os.path.split(path[start:])
        stem, suffixes = _MASK_SUFFIX.subn("", name.rpartition(".")[0])
        if suffixes or _MASK_FOLDER.search(folder):
            candidates[path] = stem
        else:
            stems.add(stem)
    masks = [path for path, stem in candidates.items() if stem in stems]
    return list(candidates) if 2 * len(masks) > len(candidates) else []


def annotation_kind(path: Path) -> str | None:
    start = _first_bytes(path)
    for kind, (extension, pattern) in _ANNOTATIONS.items():
        if path.suffix.lower() == extension and re.match(pattern, start):
            return kind
    return None


def is_audit_report(path: Path) -> bool:
    return _first_bytes(path).startswith(_REPORT_STARTS)


def _first_bytes(path: Path) -> bytes:
    if not path.is_file() or not os.access(path, os.R_OK):  # opening a pipe would wait for ever
        return b""
    with path.open("rb") as file:
        return file.read(2**16).removeprefix("\ufeff".encode())


def unread_files(
    root: Path, inventory: Inventory, read: set[str], unused_tables: set[str]
) -> Iterator[Issue]:
    """Whatever the layout, nothing goes unmentioned."""
    yield from inventory.issues
    unread = [path for path in inventory.images if path not in read]
    real = set(map(os.path.realpath, read)) if unread else set()  # read through a link, perhaps
    for path in unread:
        if os.path.realpath(path) not in real:
            yield Issue(kinds.SKIPPED, f"{_shown(path, root)} (an image in no split)")
    rest = []
    for path in inventory.others:
        is_table_of_a_split = path.endswith(".csv") and split_name(os.path.basename(path))
        if path in read:
            continue
        if path in unused_tables or is_table_of_a_split or path.lower().endswith(_OTHER_DATA):
            yield Issue(
                kinds.SKIPPED, f"{_shown(path, root)} (a table or a format that was not read)"
            )
        else:
            rest.append(_shown(path, root))
    if rest:
        warn(f"Other files, which were not read: {first_few(rest)}.")
    paths_of = defaultdict(list)
    for path, kind in inventory.annotations.items():
        paths_of[kind].append(_shown(path, root))
    for kind, paths in paths_of.items():
        yield Issue(
            kinds.NOT_CHECKED, f"{kind}, in {counted(len(paths), 'file')}: {first_few(paths, 2)}"
        )


def _shown(path: str, root: Path) -> str:
    return Path(path).relative_to(root).as_posix()
