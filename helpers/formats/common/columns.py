"""Choosing the columns of file names and of labels in a table, on clear evidence only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError, first_few, quoted
from ...samples import Problem
from .header import find_header
from .headings import (
    ID_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    SPLIT_NAMES,
    UNIQUE_NAMES,
    chosen_column,
    given_label_columns,
    holds_pixels,
    is_index_name,
    named_like_labels,
    numbered_headings,
    only_column,
    spelled_plainly,
)
from .images import has_image_suffix
from .labels import Labels
from .listing import Listing
from .one_hot import is_binary, one_hot_labels, share_of_one_hot_rows
from .options import Options
from .rows import LOOKAHEAD, Row, read_rows, whole_number
from .text import TextFile

_FEWEST_ROW_NUMBERS = 3  # 0 and 1 are as likely to be two classes
_FEWEST_ROW_NUMBERS_WITH_GAPS = 5
_MOST_COLUMNS = 25_000  # room for a one-hot column for each class of any public set
_MOSTLY = 0.75
_SPLIT_VALUE = re.compile(r"(?i)\d+|.*(train|val|test|dev|hold).*")


@dataclass
class _Table:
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


def read_columns(file: TextFile, options: Options) -> Listing:
    """Return the file name and the label on each row of a table."""
    table, problems = _read_table(file, options)
    label_columns = given_label_columns(table.path, table.headings, options)
    free = [column for column in range(len(table.headings)) if column not in (label_columns or ())]
    if options.path_column is None:
        candidates = _path_candidates(table, free)
        path_column = only_column(table.path, table.headings, candidates, "path_column", options)
    else:
        path_column = chosen_column(
            table.path, table.headings, options.path_column, "path_column", options
        )
    if label_columns is None:
        free.remove(path_column)
        label_columns = _find_label_columns(table, free, path_column, options)

    labels: list[str] | Labels | None
    if not label_columns:
        labels, source = None, "no labels"
    elif len(label_columns) == 1:
        labels, source = table.cells(label_columns[0]), f"labels in {table.title(label_columns[0])}"
    else:
        names = {column: table.headings[column] for column in label_columns}
        if len(set(names.values())) < len(names):
            raise DataError(f"{table.path}: two one-hot columns have one heading. Rename one.")
        labels = one_hot_labels(table.path, table.rows, names, options)
        source = f"one-hot labels in the columns {first_few([quoted(n) for n in names.values()])}"

    description = f"the table {table.path}: file names in {table.title(path_column)}, {source}"
    unused = []
    if table.has_header:
        used = [path_column, *label_columns]
        unused = [name for column, name in enumerate(table.headings) if column not in used]
    else:
        description += ", no header"
    if any(unused):
        description += f", not using {first_few([quoted(name) for name in unused if name], 3)}"
    lines = [row.line for row in table.rows]
    return Listing(description, lines, table.cells(path_column), labels, problems, unused)


def _read_table(file: TextFile, options: Options) -> tuple[_Table, list[Problem]]:
    path = file.path
    rows = list(read_rows(file))
    if holds_pixels(rows[:LOOKAHEAD]) and options.path_column is None:
        raise DataError(f"{path} holds pixels, not file names. Read it with CsvPixels.")
    if rows and len(rows[0].cells) > _MOST_COLUMNS:
        raise DataError(
            f"{path}, line {rows[0].line} has {len(rows[0].cells):,} cells, and is no row of a "
            "label table. Put each image on a line of its own."
        )
    if not rows:
        raise DataError(f"{path} has no rows. Add one row for each image.")
    position, problems = find_header(path, rows, options)
    if position is None:
        width = len(rows[0].cells)
        if width == 1:  # its label may be the empty cell that is missing
            width = max(len(row.cells) for row in rows[:LOOKAHEAD])
        headings = numbered_headings(width)
    else:
        if len(rows) <= position + 1:
            raise DataError(f"{path} has a header but no rows. Add one row for each image.")
        headings, rows = rows[position].cells, rows[position + 1 :]
    for row in rows:
        if len(row.cells) > len(headings):
            raise DataError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has "
                f"{len(headings)} columns. Put quotes round any cell that holds the separator."
            )
    return _Table(path, headings, rows, has_header=position is not None), problems


def _holds_web_addresses(table: _Table, column: int) -> bool:
    return any(re.match(r"\w+://", cell) for cell in table.first_cells(column))


def _path_candidates(table: _Table, free: list[int]) -> list[int]:
    """Go by the clearest evidence that there is: the cells, then the headings."""
    local = [column for column in free if not _holds_web_addresses(table, column)]
    files = [column for column in local if any(map(has_image_suffix, table.first_cells(column)))]
    named = [column for column in files or local if table.is_called(column, PATH_NAMES)]
    if named or files:
        return named or files
    ids = [column for column in local if table.is_called(column, ID_NAMES | {"name"})]
    if ids:
        return ids
    rest = [column for column in free if not table.is_called(column, LABEL_NAMES | {"y"})]
    headed = [column for column in rest if not is_index_name(table.headings[column])]
    rest = sorted(set(headed) & set(local)) or headed or rest
    if len(table.headings) == 2:
        return rest[:1]
    return rest


def _find_label_columns(
    table: _Table, free: list[int], path_column: int, options: Options
) -> list[int]:
    """Return the column of labels, or the one-hot columns, or none."""
    candidates = [column for column in free if _could_be_labels(table, column, options)]
    named = named_like_labels(table.headings, candidates)
    if table.has_header:
        # A class may be called anything, "target" and "fold" included.
        binary = [column for column in free if is_binary(table.rows, column)]
        is_enough = len(binary) > (2 if named else 1) and set(candidates) <= set(binary)
        if is_enough and share_of_one_hot_rows(table.rows, binary) == 1:
            return binary
        # A few bad rows are then named one by one.
        could_be = not named and len(candidates) > 1 and set(candidates) <= set(binary)
        if could_be and share_of_one_hot_rows(table.rows, candidates) > 0.5:
            return candidates
    if not candidates:
        return []
    column = only_column(table.path, table.headings, named or candidates, "label_column", options)
    if not table.has_header and column < path_column and _counts_rows(table.cells(column)):
        advice = options.offer("label_column", f"or if they are labels, give {{}} as {column}.")
        raise DataError(
            f"{table.path} has no labels: its lines are a row number and a file name. Write each "
            f"file's label in place of the number, {advice}"
        )
    return [column]


def _could_be_labels(table: _Table, column: int, options: Options) -> bool:
    heading = table.headings[column]
    start = table.first_cells(column)
    if table.is_called(column, LABEL_NAMES):
        return True
    if heading in options.unused_columns or _holds_web_addresses(table, column):
        return False
    if start[0] in (options.classes or ()) and whole_number(start[0]) is None:
        return True
    if is_index_name(heading) and (heading or column == 0 or not any(start)):
        return False
    if table.is_called(column, UNIQUE_NAMES | {""}):  # an id that repeats may be a person's
        return len(set(table.cells(column))) <= _MOSTLY * len(table.rows)
    if table.is_called(column, SPLIT_NAMES):
        return not all(_SPLIT_VALUE.fullmatch(cell) for cell in start)
    return True


def _counts_rows(cells: Sequence[str]) -> bool:
    """Say whether the cells count up from 0 or 1, perhaps with gaps where rows were deleted."""
    if whole_number(cells[0]) not in (0, 1) or len(cells) < _FEWEST_ROW_NUMBERS:
        return False
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    if len(numbers) < len(cells) or numbers != sorted(set(numbers)):
        return False
    has_gaps = numbers[-1] - numbers[0] >= len(numbers)
    return not has_gaps or len(numbers) >= _FEWEST_ROW_NUMBERS_WITH_GAPS
