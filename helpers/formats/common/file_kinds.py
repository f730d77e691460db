"""Telling what a file in a data folder is, from its name and its first bytes."""

import re
from pathlib import Path

from .files import first_bytes
from .headings import ID_NAMES, PATH_NAMES, holds_pixels, spelled_plainly
from .images import SUFFIXES, has_image_suffix
from .options import Options
from .rows import first_rows, is_table_file
from .split_names import role_of_file

_UNREADABLE_IMAGES = (
    *(".dcm", ".dicom", ".nii", ".nii.gz", ".svs", ".exr", ".hdr", ".jxl", ".svg", ".eps"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf"),
)
_UNREADABLE_TABLES = (".xlsx", ".xls", ".ods", ".parquet", ".feather")

_AN_IMAGE = "(?:" + "|".join(re.escape(suffix) for suffix in sorted(SUFFIXES)) + ")"
_IMAGE_IN_TEXT = re.compile(rf"\w{_AN_IMAGE}\b", re.IGNORECASE)
_IMAGE_THEN_LABEL = re.compile(rf'{_AN_IMAGE}"?[\s,;|]+[^\s,;|]', re.IGNORECASE)
_YOLO_LINE = re.compile(rb"\s*\d+(\.0+)?( +-?[01]?\.?\d[\d.e-]*){4,}")
# A file name and four corners. With only 0 and 1, they would be one-hot columns.
_BOX_LINE = re.compile(rb"[^\s,]+\.[A-Za-z]+(?=[\s,][^\n]*([2-9]|\d\d))([\s,]+\d+){4}")
_BOX_HEADING = re.compile(rb"(?i)[^\n]*\b(x_?min|bbox|rle_?mask|encoded_?pixels)\b")

COCO, VOC, YOLO = "COCO annotations", "Pascal VOC boxes", "YOLO boxes"
MASKS, BOXES = "masks", "boxes"
LABELME, BOX_TABLE = "LabelMe outlines", "a table of boxes or outlines"
WHERE_TAUGHT = {
    COCO: "Lesson 24 reads them, with read_coco",
    VOC: "Lesson 24 reads them, with read_voc",
    YOLO: "Lesson 24 reads them, with read_yolo",
    MASKS: "Lesson 23 pairs masks with their images",
    BOXES: "Lesson 24 covers boxes",
    LABELME: "Lesson 23 covers masks, and lesson 24 boxes",
    BOX_TABLE: "Lesson 23 covers masks, and lesson 24 boxes",
}


def annotation_kind(path: Path) -> str | None:
    """Name the boxes or outlines that a file holds, if it holds any."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        start = first_bytes(path, 2**16)  # COCO's first lists are of licences and classes
        if re.search(rb'"(images|annotations)"\s*:\s*\[', start):
            return COCO
        if re.search(rb'"shapes"\s*:\s*\[', start):
            return LABELME
    elif suffix in (".xml", ""):
        if b"<annotation" in first_bytes(path, 256):
            return VOC
    elif suffix == ".txt":
        start = first_bytes(path, 256)
        is_empty_label = not start.strip() and "labels" in path.parts[-3:-1]
        if is_empty_label or _YOLO_LINE.match(start):
            return YOLO
        if _BOX_LINE.match(start):
            return BOXES
    elif suffix == ".csv":
        start = first_bytes(path, 512)
        if _BOX_HEADING.match(start) or _BOX_LINE.match(start):
            return BOX_TABLE
    return None


def is_unreadable_data(path: Path) -> bool:
    """Say whether a file is an image or a table, in a format that no reader here takes."""
    name = path.name.lower()
    if name.endswith(_UNREADABLE_IMAGES + _UNREADABLE_TABLES):
        return True
    if name.endswith((".zip", ".tar", ".tar.gz", ".tgz", ".7z")):  # unless it has been unpacked
        return role_of_file(path) is not None and not path.with_name(name.split(".")[0]).exists()
    if name.endswith((".json", ".jsonl")):  # one image's own notes name it once
        return len(_IMAGE_IN_TEXT.findall(first_bytes(path, 4096).decode("latin1"))) > 1
    return False


def is_submission(path: Path) -> bool:
    """Know a competition's example of an answer, whose labels are made up."""
    return "submission" in path.name.lower()


def looks_like_a_label_table(path: Path, options: Options) -> bool:
    """Tell a table or an annotation file from a README, a list of classes or a file of boxes."""
    is_named = role_of_file(path) is not None or "label" in path.stem.lower()
    if is_submission(path) or "partition" in path.stem.lower():  # CelebA's list of its splits
        return False
    if is_table_file(path):
        if annotation_kind(path):
            return False
        if is_named:
            return True
        start = first_rows(path, options)
        for row in start:
            for cell in row.cells:
                if has_image_suffix(cell) or spelled_plainly(cell) in PATH_NAMES | ID_NAMES:
                    return True
        return holds_pixels(start)
    if path.suffix.lower() not in (".txt", ".lst", ".list") or annotation_kind(path):
        return False
    lines = ["\t".join(row.cells) for row in first_rows(path, options)]
    labelled = [
        line for line in lines if _IMAGE_THEN_LABEL.search(line) and not has_image_suffix(line)
    ]
    if role_of_file(path) is not None and not labelled:  # ids, with no extension
        labelled = [line for line in lines if re.fullmatch(r"\S+\s+\d+", line)]
    return len(labelled) > len(lines) / 2
