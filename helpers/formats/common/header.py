"""Finding the header of a label table. When in doubt a row is data, so that none is lost."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...errors import first_few, quoted
from ...samples import Problem
from .headings import ID_NAMES, LABEL_NAMES, PATH_NAMES, spelled_plainly
from .images import has_image_suffix
from .listed_files import COLUMNS_TO_LOOK_UP, Finder
from .options import Options
from .rows import LOOKAHEAD, Row, counts_up, is_number

_FILE_HEADINGS = PATH_NAMES | ID_NAMES | {"name"}
# Parts of headings, and the names that R and Excel give to unnamed columns.
_LIKE_A_HEADING = re.compile(
    r"file|image|path|name|label|class|^id|id$|^pic|^(v|var|col|column)\d+$|^x?$"
)


def find_header(
    rows: Sequence[Row], finder: Finder, options: Options
) -> tuple[int | None, list[Problem]]:
    """Return the position of the header, which may stand below a title, and any doubt of it."""
    start = rows[: 2 * LOOKAHEAD]
    given = _given_headings(options)
    known = _FILE_HEADINGS | LABEL_NAMES | {"y"} | given
    for position, row in enumerate(start[:LOOKAHEAD]):
        if _has_an_image(row):
            break
        if sum(spelled_plainly(cell) in known for cell in row.cells) >= 2:
            return position, []
        if _names_a_file(row, finder):
            break

    has_one_column = all(len(row.cells) == 1 for row in start)
    for position, row in enumerate(start[:LOOKAHEAD]):
        below = start[position + 1 : position + LOOKAHEAD]
        lacks_a_heading = bool(below) and has_image_suffix(below[0].cell(1))  # as "breed," does
        if len(row.cells) == 1 and not (has_one_column or lacks_a_heading):
            if _names_a_file(row, finder):
                break
            continue  # a title
        if _is_data(row, below, finder, known):
            break
        if _is_clearly_a_header(row, below, given):
            return position, []
        if below and _names_a_file(below[0], finder):
            return position, _doubt(finder.table, row)
    return None, []


def _given_headings(options: Options) -> set[str]:
    columns = [options.path_column, *(options.label_columns or ())]
    names = [column for column in columns if isinstance(column, str) and not is_number(column)]
    return {spelled_plainly(name) for name in names}


def _has_an_image(row: Row) -> bool:
    return any(has_image_suffix(cell) for cell in row.cells)


def _names_a_file(row: Row, finder: Finder) -> bool:
    return _has_an_image(row) or any(finder.has(cell) for cell in row.cells[:COLUMNS_TO_LOOK_UP])


def _is_data(row: Row, below: Sequence[Row], finder: Finder, known: set[str]) -> bool:
    if _has_an_image(row):
        return True
    numbers = [cell for cell in row.cells if is_number(cell)]
    if counts_up(numbers) and below and _has_an_image(below[0]):
        return finder.has(row.cells[0]) and not is_number(row.cells[0])  # else pandas' 0, 1, 2
    if spelled_plainly(row.cells[0]) in _FILE_HEADINGS and len(row.cells) > 2:
        return False  # the classes of one-hot columns may be called anything
    if any(is_number(cell) for cell in row.cells[:2]):
        return True
    for column, cell in enumerate(row.cells):
        others = [other.cell(column) for other in below]
        if cell and cell in others:  # a value that comes again is a label, not a heading
            return True
        if not cell or spelled_plainly(cell) in known:
            continue
        if column < COLUMNS_TO_LOOK_UP and finder.has(cell):
            return True
        if _is_mistyped_name(cell, others):
            return True
    return False


def _is_mistyped_name(cell: str, others: list[str]) -> bool:
    """Say whether ``IMG_7.jgp``, ``IMG_7jpg`` or ``IMG_7`` belongs with ``IMG_12.jpg``."""
    pattern = re.sub(r"\d+", "#", cell)
    for other in others:
        stem = re.sub(r"\d+", "#", other)
        if has_image_suffix(other):
            stem, _, extension = stem.rpartition(".")
            both_have_folders = re.search(r"[/\\]", cell) and re.search(r"[/\\]", other)
            if both_have_folders or pattern.endswith(extension) or re.search(r"\w\.\w", cell):
                return True
        if "#" in stem and stem != "#" and pattern.startswith(stem):
            return True
    return False


def _is_clearly_a_header(row: Row, below: Sequence[Row], given: set[str]) -> bool:
    headings = [spelled_plainly(cell) for cell in row.cells]
    if not given.isdisjoint(headings) or headings[-1] == "label":
        return True
    # Not just any heading: abc,photo is a data row.
    if next((heading for heading in headings if heading), "") in _FILE_HEADINGS:
        return True
    if len(headings) > 2 and not _FILE_HEADINGS.isdisjoint(headings):
        return True
    if counts_up([cell for cell in row.cells if is_number(cell)]):
        return True
    for column, cell in enumerate(row.cells):
        if cell and below and all(is_number(other.cell(column)) for other in below):
            return True  # a word above numbers
    return False


def _doubt(path: Path, header: Row) -> list[Problem]:
    """``Bild,Tier`` above ``a.png,cat`` could also be a row whose file name is mistyped."""
    first = spelled_plainly(header.cells[0])
    if _LIKE_A_HEADING.search(first) or spelled_plainly(header.cells[-1]) in LABEL_NAMES:
        return []
    message = (
        f"{path}, line {header.line} ({first_few([quoted(cell) for cell in header.cells])}) was "
        "taken for the header, as neither it nor any line above it names a file. If it is one, "
        "call its columns file and label. If it is not, correct the file names."
    )
    return [Problem("remark", message)]
