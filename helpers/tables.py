"""Tables and annotation files that name an image file on each row."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from .columns import Column, Columns, Row, Table, label_positions, labels_in, plain
from .errors import DataError, first_few, quoted
from .files import read_lines
from .image_roots import ImageRoot, roots_near
from .labels import is_number, labelled
from .samples import Samples
from .search import SPACES, Reading, rows_of, search


def read_label_table(
    path: Path,
    image_dir: Path | None = None,
    path_column: Column | None = None,
    label_column: Columns = None,
    classes: list[str] | None = None,
    encoding: str | None = None,
) -> Samples:
    # 1. Find the separator, the header, the column of paths and the images' folder.
    lines = list(read_lines(path, encoding))
    roots = roots_near(path) if image_dir is None else [[ImageRoot(image_dir, is_deep=True)]]
    given_names = {plain(name) for name in (path_column, label_column) if isinstance(name, str)}
    reading, header = search(path, lines, roots, path_column, given_names)

    # 2. Read every row in that way, and find its file.
    header_line, column_names = header or (0, [])
    rows = [row for row in rows_of(path, lines, reading.separator) if row.line > header_line]
    line_numbers = [row.line for row in rows]
    table = _by_column(path, column_names, rows)
    path_cells = table.columns.pop(reading.column)  # the labels are among the columns that are left
    paths, errors = _find_files(path, line_numbers, path_cells, reading.root)
    _refuse_what_is_no_label(table, line_numbers, reading, label_column)

    # 3. Find the labels, and number them.
    positions = label_positions(table) if label_column is None else table.positions_of(label_column)
    labels, classes, source = labels_in(table, positions, classes)
    description = (
        f"the table {path}: file names in column {table.names([reading.column])}, {source}; "
        f"images in {reading.root.path}"
    )
    samples = labelled(path, paths, line_numbers, labels, classes, description)
    samples.errors = errors + samples.errors
    _note_files_with_two_labels(path, samples)
    return samples


def _by_column(path: Path, header: list[str], rows: list[Row]) -> Table:
    columns: dict[int, Sequence[str]] = {}
    width = max(len(row.cells) for row in rows)
    for at, name in zip_longest(range(max(width, len(header))), header):
        cells = [row.cells[at] if at < len(row.cells) else "" for row in rows]
        if header and name is None and any(cells):
            line = next(row.line for row, cell in zip(rows, cells, strict=True) if cell)
            raise DataError(
                f"{path}, line {line} has more cells than the header. Put quotes around a cell "
                "that holds the separator."
            )
        if name or any(cells):
            columns[at] = cells
    return Table(path, header, columns, max(columns) + 1)


def _find_files(
    path: Path, line_numbers: list[int], cells: Sequence[str], root: ImageRoot
) -> tuple[list[str], list[str]]:
    """Return a path for each row, and an error if some of the files are missing."""
    paths, missing = [], []
    for line, cell in zip(line_numbers, cells, strict=True):
        found = root.find(cell)
        if len(found) > 1:
            raise DataError(
                f"{path}, line {line}: {quoted(cell)} fits {first_few(found)}. Write its whole "
                "path, or give the folder of one as image_dir=."
            )
        if not found:
            missing.append(f"{quoted(cell)} (line {line})")
        paths.append(found[0] if found else root.path_of(cell))
    if not missing:
        return paths, []
    error = (
        f"{path}: {len(missing):,} of the {len(paths):,} listed files are missing from "
        f"{root.path}: {first_few(missing)}. Correct the rows, or give a folder that holds them "
        "all as image_dir=."
    )
    return paths, [error]


def _refuse_what_is_no_label(
    table: Table, line_numbers: list[int], reading: Reading, label_column: Columns
) -> None:
    for at, cells in table.columns.items():
        for cell in set(cells):
            words = cell.split()
            swallowed = [
                part for row in cell.split("\n")[1:] for part in row.split(reading.separator)
            ]
            if any(reading.root.find(part.strip()) for part in swallowed):
                fault = "holds the rows after it. Check its quotes"
            elif reading.separator == SPACES and len(words) > 1 and all(map(is_number, words)):
                fault = "is more than one label. Keep one, or see lesson 24 for boxes"
            else:
                continue
            raise DataError(
                f"{table.path}, line {line_numbers[cells.index(cell)]}: {quoted(cell)} {fault}."
            )
        if not table.header and label_column is None and at < reading.column and _counts_up(cells):
            raise DataError(
                f"{table.path} has no labels: column {at} counts the rows. If those numbers are "
                f"the labels, give label_column={at}. For none, give label_column=[]."
            )


def _counts_up(cells: Sequence[str]) -> bool:
    start = 1 if cells[0] == "1" else 0
    return len(cells) > 2 and all(cell == str(number) for number, cell in enumerate(cells, start))


def _note_files_with_two_labels(path: Path, samples: Samples) -> None:
    first_row_of: dict[str, int] = {}
    conflicts = []
    for index, image in enumerate(samples.images):
        first = first_row_of.setdefault(image, index)
        if samples.targets[first] != samples.targets[index]:
            samples.bad_labels.setdefault(first, f"line {samples.lines[index]} has another label")
            conflicts.append(index)
    if conflicts:
        samples.errors.append(
            f"{path}, line {samples.lines[conflicts[0]]}: {samples.images[conflicts[0]]} has "
            "another label on an earlier row. Keep one row for each image. A table of boxes needs "
            "lesson 24, and several labels for an image lesson 22."
        )
