"""Finding the header of a label table. When in doubt a row is data, so that none is lost."""

import re
from collections.abc import Sequence

from .headings import ID_NAMES, LABEL_NAMES, PATH_NAMES, spelled_plainly
from .images import has_image_suffix
from .listed_files import Finder
from .options import Options
from .rows import LOOKAHEAD, Row, is_number

_FILE_HEADINGS = PATH_NAMES | ID_NAMES | {"name"}


def find_header(rows: Sequence[Row], finder: Finder, options: Options) -> int | None:
    """Return the position of the header, which may stand below a title."""
    given = _given_headings(options)
    known = _FILE_HEADINGS | LABEL_NAMES | given
    has_one_column = all(len(row.cells) == 1 for row in rows[:LOOKAHEAD])
    for position, row in enumerate(rows[:LOOKAHEAD]):
        below = rows[position + 1 : position + LOOKAHEAD]
        headings = [spelled_plainly(cell) for cell in row.cells]
        if any(has_image_suffix(cell) for cell in row.cells):
            return None
        if _heads_numbered_classes(row, below):
            return position
        if any(is_number(cell) for cell in row.cells[:2]):
            return None
        if has_one_column and headings[0] in known:
            return position
        if len(row.cells) == 1 and not has_one_column:
            continue  # a title
        if _has_a_value_from_below(row, below):
            return None
        known_count = sum(heading in known for heading in headings)
        if known_count >= 2 or _heads_a_column(headings, given):
            return position
        if _names_a_file(row, below, finder, known):
            return None
        if below and any(has_image_suffix(cell) for cell in below[0].cells):
            return position
    return None


def is_surely_a_header(header: Row, below: Sequence[Row], options: Options) -> bool:
    """``Bild,Tier`` above ``a.png,cat`` could also be a row whose file name is mistyped."""
    known = _FILE_HEADINGS | LABEL_NAMES | _given_headings(options) | {""}
    if any(spelled_plainly(cell) in known for cell in header.cells):
        return True
    for column, heading in enumerate(header.cells):
        if not is_number(heading) and all(is_number(row.cell(column)) for row in below):
            return True
    return False


def _given_headings(options: Options) -> set[str]:
    columns = [options.path_column, *(options.label_columns or ())]
    names = [column for column in columns if isinstance(column, str) and not is_number(column)]
    return {spelled_plainly(name) for name in names}


def _heads_numbered_classes(row: Row, below: Sequence[Row]) -> bool:
    """Know ``file,0,1,2`` above one-hot columns."""
    is_named = spelled_plainly(row.cells[0]) in _FILE_HEADINGS
    return is_named and bool(below) and len(row.cells) > 2 and is_number(row.cells[1])


def _has_a_value_from_below(row: Row, below: Sequence[Row]) -> bool:
    """A value that comes again in its column is a label, not a heading."""
    for column, cell in enumerate(row.cells):
        if cell and any(cell == other.cell(column) for other in below):
            return True
    return False


def _heads_a_column(headings: list[str], given: set[str]) -> bool:
    """Tell ``id,breed`` from the data row ``abc,photo`` and from a title with a comma."""
    first = next((heading for heading in headings if heading), "")
    return first in _FILE_HEADINGS or headings[-1] == "label" or not given.isdisjoint(headings)


def _names_a_file(row: Row, below: Sequence[Row], finder: Finder, known: set[str]) -> bool:
    """Say whether a row is data though it lacks an image's extension, as with a typo in it."""
    for column, cell in enumerate(row.cells):
        if not cell or spelled_plainly(cell) in known:
            continue
        others = [other.cell(column) for other in below]
        if any(is_number(other) for other in others):
            continue
        if column < 2 and finder.has(cell):
            return True
        files = [other for other in others if has_image_suffix(other)]
        if not files:
            continue
        has_extension = re.search(r"\w\.\w{2,5}$", cell) is not None
        has_folder = re.search(r"[/\\]", cell) and re.search(r"[/\\]", files[0])
        if has_extension or has_folder or _is_numbered_like(cell, files):
            return True
    return False


def _is_numbered_like(cell: str, files: list[str]) -> bool:
    """Say whether ``IMG_7`` or ``IMG_7jpg`` belongs with ``IMG_12.jpg``."""
    pattern = re.sub(r"\d+", "#", cell)
    for name in files:
        stem, _, extension = re.sub(r"\d+", "#", name).rpartition(".")
        if pattern.endswith(extension) or ("#" in stem and pattern.startswith(stem)):
            return True
    return False
