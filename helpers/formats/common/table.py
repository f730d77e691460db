"""A label table as headings and rows, and what the cells of a column look like."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError, quoted
from ...samples import Problem
from .header import find_header
from .headings import (
    holds_pixels,
    numbered_headings,
    spelled_plainly,
)
from .images import has_image_suffix
from .listed_files import Finder
from .options import Options
from .rows import LOOKAHEAD, Row, read_rows, whole_number
from .text import TextFile

_FEWEST_ROW_NUMBERS = 3  # 0 and 1 are as likely to be two classes
_FEWEST_ROW_NUMBERS_WITH_GAPS = 5
_MOST_COLUMNS = 25_000  # room for a one-hot column for each class of any public set


@dataclass
class Table:
    path: Path
    headings: list[str]
    rows: list[Row]
    has_header: bool

    def cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def first_cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows[:LOOKAHEAD]]

    def is_called(self, column: int, names: set[str]) -> bool:
        return spelled_plainly(self.headings[column]) in names

    def title(self, column: int) -> str:
        if self.has_header and self.headings[column]:
            return f"column {quoted(self.headings[column])}"
        return f"column {column}"


def read_table(file: TextFile, finder: Finder, options: Options) -> tuple[Table, list[Problem]]:
    path = file.path
    rows = list(read_rows(file))
    if holds_pixels(rows[:LOOKAHEAD]) and options.path_column is None:
        raise DataError(f"{path} holds pixels, not file names. Read it with CsvPixels.")
    if rows and len(rows[0].cells) > _MOST_COLUMNS:
        raise DataError(
            f"{path}, line {rows[0].line} has {len(rows[0].cells):,} cells, and is not a row of a "
            "label table. Put each image on a line of its own."
        )
    if not rows:
        raise DataError(f"{path} has no rows. Add one row for each image.")
    position, problems = find_header(rows, finder, options)
    if position is None:
        width = len(rows[0].cells)
        if width == 1:  # its label may be the empty cell that is missing
            width = max(len(row.cells) for row in rows[:LOOKAHEAD])
        headings = numbered_headings(width)
    else:
        if len(rows) <= position + 1:
            raise DataError(f"{path} has a header but no rows. Add one row for each image.")
        headings, rows = rows[position].cells, rows[position + 1 :]
        if has_image_suffix(rows[0].cell(len(headings))):
            headings = [*headings, ""]  # the file names come last, under an empty heading
    for row in rows:
        if len(row.cells) > len(headings):
            raise DataError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has "
                f"{len(headings)} columns. Put quotes around any cell that holds the separator."
            )
    return Table(path, headings, rows, has_header=position is not None), problems


def holds_web_addresses(table: Table, column: int) -> bool:
    return any(re.match(r"\w+://", cell) for cell in table.first_cells(column))


def holds_file_names(table: Table, column: int) -> bool:
    return any(has_image_suffix(cell) for cell in table.first_cells(column))


def counts_rows(cells: Sequence[str]) -> bool:
    """Say whether the cells count up from 0 or 1, perhaps with gaps where rows were deleted."""
    if whole_number(cells[0]) not in (0, 1) or len(cells) < _FEWEST_ROW_NUMBERS:
        return False
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    if len(numbers) < len(cells) or numbers != sorted(set(numbers)):
        return False
    has_gaps = numbers[-1] - numbers[0] >= len(numbers)
    return not has_gaps or len(numbers) >= _FEWEST_ROW_NUMBERS_WITH_GAPS
