"""What the heading of a column says about it, and how a user chooses a column."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...errors import DataError, first_few, quoted, shortened
from .images import has_image_suffix
from .options import Column, Options
from .rows import Row, is_number

PATH_NAMES = {
    *("file", "filename", "filepath", "fname", "path", "image", "img", "photo", "picture"),
    *("imagefile", "imagename", "imagepath", "imgname", "imgpath"),
    *("files", "filenames", "filepaths", "paths", "images"),
}
ID_NAMES = {"id", "imageid", "imgid", "fileid", "photoid", "sampleid", "rowid", "idx"}
LABEL_NAMES = {
    *("label", "labels", "class", "target", "category"),
    *("classlabel", "classname", "classid", "labelname", "labelid"),
}
# Headings of a column that is no label if it has another value on each row.
UNIQUE_NAMES = ID_NAMES | {"no", "nr", "n", "number", "row", "rownumber", "caption", "text"}
SPLIT_NAMES = {"split", "set", "usage", "subset", "fold", "kfold", "partition"}

_NARROWEST_PIXEL_TABLE = 64  # 8 x 8. A narrower one must have "pixel" in its headings.


def spelled_plainly(heading: str) -> str:
    """Reduce a heading to what its spellings share: ``File_Name`` gives ``filename``."""
    return re.sub(r"[\W_]", "", heading.casefold())


def is_index_name(heading: str) -> bool:
    """Say whether this is the heading of the row numbers that pandas writes."""
    return re.fullmatch(r"|unnamed\d+|index", spelled_plainly(heading)) is not None


def has_digit(text: str) -> bool:
    return re.search(r"\d", text) is not None


def numbered_headings(count: int) -> list[str]:
    """Name the columns of a table that has no header."""
    return [f"column {position}" for position in range(count)]


def named_like_labels(headings: Sequence[str], columns: Sequence[int]) -> list[int]:
    """``y`` is not among these: it is as often a coordinate or a year."""
    return [column for column in columns if spelled_plainly(headings[column]) in LABEL_NAMES]


def pixel_list(cell: str) -> list[str]:
    """Split a cell such as ``0 17 255`` or ``[0, 17, 255]``. Any other cell gives nothing."""
    if " " not in cell and "," not in cell:
        return []
    words = cell.strip("[]").replace(",", " ").split()
    if len(words) > 2 and all(is_number(word) for word in words):
        return words
    return []


def is_whole_image(cell: str) -> bool:
    return len(pixel_list(cell)) >= _NARROWEST_PIXEL_TABLE


def holds_pixels(start: Sequence[Row]) -> bool:
    """Tell a table of pixels from a table of file names, by its first rows."""
    if not start:
        return False
    widest = max(start, key=lambda row: len(row.cells)).cells
    if sum(heading.lower().startswith("pixel") and has_digit(heading) for heading in widest) >= 4:
        return True
    last = start[-1].cells
    if any(is_whole_image(cell) for cell in last):
        return True
    if len(widest) < _NARROWEST_PIXEL_TABLE or any(has_image_suffix(cell) for cell in last):
        return False
    # Pixels are numbers, and so are their headings. One-hot columns are headed by words.
    numbered = [
        cell for cell in widest if has_digit(cell) and not re.match("(?i)class|label", cell)
    ]
    return len(numbered) > len(widest) / 2


def _columns_called(headings: Sequence[str], column: Column) -> list[int]:
    """Return the positions that fit what the user gave: a name, or a position from 0."""
    if isinstance(column, str):
        exact = [position for position, name in enumerate(headings) if name == column]
        if exact:
            return exact
        if not re.fullmatch(r"-?\d+", column):  # a command line gives a position as text
            wanted = spelled_plainly(column)
            return [n for n, name in enumerate(headings) if spelled_plainly(name) == wanted]
    if -len(headings) <= int(column) < len(headings):
        return [int(column) % len(headings)]
    return []


def chosen_column(
    path: Path, headings: Sequence[str], column: Column, option: str, options: Options
) -> int:
    """Return the position of the column that the user gave."""
    matches = _columns_called(headings, column)
    if len(matches) != 1:
        given = options.spelling[option].removesuffix("=")
        raise DataError(
            f"{path} has {len(matches) or 'no'} columns that match {given}={column!r}. "
            f"Its columns are {_listed(headings)}. Give one name, or a position from 0."
        )
    return matches[0]


def given_label_columns(path: Path, headings: Sequence[str], options: Options) -> list[int] | None:
    """Return the positions of the label columns that the user gave, if they gave any."""
    columns = options.label_columns
    if columns is None:
        return None
    is_there = any(_columns_called(headings, column) for column in columns)
    if options.is_later_split and not is_there:
        return None  # such as a competition's test table
    return [chosen_column(path, headings, column, "label_column", options) for column in columns]


def only_column(
    path: Path, headings: Sequence[str], candidates: Sequence[int], option: str, options: Options
) -> int:
    """Return the one candidate, or ask the user to choose."""
    if len(candidates) == 1:
        return candidates[0]
    what = option.removesuffix("_column")
    if candidates:
        names = first_few([quoted(headings[column]) for column in candidates])
        problem = f"{names} could each be the {what}"
    else:
        problem = f"no column is clearly the {what}"
    advice = options.offer(option, "Choose with {}, by name or by position from 0.")
    if option == "label_column":
        advice += options.offer("no_labels", " If none is, pass {}.")
    raise DataError(f"{path}: {problem}. Its columns are {_listed(headings)}. {advice}")


def _listed(headings: Sequence[str]) -> str:
    return first_few([shortened(heading, 30) or "(no heading)" for heading in headings], 20)
