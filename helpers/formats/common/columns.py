"""Choosing the columns of file names and of labels in a table, on clear evidence only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError, first_few, quoted
from ...samples import Problem
from .header import find_header, is_surely_a_header
from .headings import (
    ID_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    SPLIT_NAMES,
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
from .listed_files import Finder
from .listing import Listing
from .one_hot import are_one_hot, one_hot_labels
from .options import Options
from .rows import LOOKAHEAD, Row, read_rows, whole_number
from .text import TextFile

_FEWEST_ROW_NUMBERS = 3  # 0 and 1 are as likely to be two classes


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
    position = find_header(rows, Finder(path, options), options) if rows else 0
    problems = []
    if position is None:
        width = len(rows[0].cells)
        if width == 1:  # its label may be the empty cell that is missing
            width = max(len(row.cells) for row in rows[:LOOKAHEAD])
        headings = numbered_headings(width)
    else:
        if len(rows) <= position + 1:
            raise DataError(f"{path} has a header but no rows. Add one row for each image.")
        header = rows[position]
        headings, rows = header.cells, rows[position + 1 :]
        if not is_surely_a_header(header, rows[:LOOKAHEAD], options):
            message = (
                f"{path}, line {header.line} ({first_few([quoted(name) for name in headings])}) "
                "was taken for the header, as it names no file. If it is one, call its columns "
                "file and label. If it is not, correct its file name."
            )
            problems.append(Problem("remark", message))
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
    rest = [column for column in free if not table.is_called(column, LABEL_NAMES)]
    headed = [column for column in rest if not is_index_name(table.headings[column])]
    rest = [column for column in headed if column in local] or headed or rest
    if len(table.headings) == 2:
        return rest[:1]
    return rest


def _find_label_columns(
    table: _Table, free: list[int], path_column: int, options: Options
) -> list[int]:
    """Return the column of labels, or the one-hot columns, or none."""
    free = [column for column in free if _could_be_labels(table, column, options)]
    named = named_like_labels(table.headings, free)
    if not named:
        if not free:
            return []
        if table.has_header and len(free) > 1 and are_one_hot(table.rows, free):
            return free
    column = only_column(table.path, table.headings, named or free, "label_column", options)
    if not table.has_header and column < path_column and _counts_rows(table.cells(column)):
        advice = options.offer("label_column", f"or if they are labels, give {{}} as {column}.")
        raise DataError(
            f"{table.path} has no labels: its lines are a row number and a file name. Write each "
            f"file's label in place of the number, {advice}"
        )
    return [column]


def _could_be_labels(table: _Table, column: int, options: Options) -> bool:
    heading = table.headings[column]
    if table.is_called(column, LABEL_NAMES):
        return True
    if is_index_name(heading) or heading in options.unused_columns:
        return False
    if table.is_called(column, ID_NAMES):  # one that repeats may be a person's, and so a class
        return len(set(table.cells(column))) < len(table.rows)
    return not table.is_called(column, SPLIT_NAMES) and not _holds_web_addresses(table, column)


def _counts_rows(cells: Sequence[str]) -> bool:
    first = whole_number(cells[0])
    if first not in (0, 1) or len(cells) < _FEWEST_ROW_NUMBERS:
        return False
    return all(whole_number(cell) == number for number, cell in enumerate(cells, first))
