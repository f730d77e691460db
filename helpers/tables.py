"""Tables and annotation files that name an image file on each row.

A table's separator, its column of paths and its images' folder are the ones under which its cells
name files that exist. Say that train.csv has the row ``a.png,cat``. We cut it at commas, at tabs
and so on, and look for each cell in each folder nearby. Only one of those tries finds a file,
train/a.png, so every row is read in that way.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from .errors import DataError, first_few, quoted, warn
from .files import SEPARATORS, Row, read_lines, read_rows, split_name, walk
from .images import SUFFIXES, has_image_suffix
from .labels import (
    LABEL_NAME,
    Column,
    Columns,
    Table,
    is_number,
    label_positions,
    labels_in,
    number_labels,
    plain,
)
from .samples import Samples

ROWS_TO_SEARCH = 200
SPACES = " "  # the separator of an annotation file
# Such as file, filename, imageid or path. The first part rules out an empty name.
_PATH_NAME = re.compile(r"(?=.)(file|image|img|photo|picture)?(file|name|path|id)?s?")
_EXTENSION = "|".join(map(re.escape, SUFFIXES))
# "a.png cat" gives two cells, and "a.png,cat" stays one.
# A path and a label may both hold spaces. The path ends at its extension, a tab or the last space.
_PATH_AND_LABEL = re.compile(
    rf'(.*(?:{_EXTENSION})"?)(?:\s+(.*))?|(.*?)\t(.*)|(.*)\s(\S+)|(.*)', re.IGNORECASE
)


class NoFilesError(DataError):
    """No cell names a file: this is no table of images, or they are somewhere else."""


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
    root_groups = _folders_to_try(path, image_dir)
    given_names = {plain(name) for name in (path_column, label_column) if isinstance(name, str)}
    reading, header = _search(path, lines, root_groups, path_column, given_names)

    # 2. Read every row in that way, and find its file.
    header_line, column_names = header or (0, [])
    rows = (row for row in _rows_of(path, lines, reading.separator) if row.line > header_line)
    table, line_numbers = _by_column(path, column_names, rows)
    path_cells = table.columns.pop(reading.column)  # the labels are among the columns that are left
    paths, errors = _find_files(path, line_numbers, path_cells, reading.root)
    _refuse_what_is_no_label(table, line_numbers, reading, label_column)

    # 3. Find the labels, and number them. labels.py has the rules.
    positions = label_positions(table) if label_column is None else table.positions_of(label_column)
    labels, classes, source = labels_in(table, positions, classes)
    description = (
        f"the table {path}: file names in column {table.names([reading.column])}, {source}; "
        f"images in {reading.root.path}"
    )
    samples = number_labels(path, paths, line_numbers, labels, classes, description)
    samples.errors = errors + samples.errors
    _note_files_with_two_labels(path, samples)
    return samples


# Step 1: the search.


class Reading(NamedTuple):
    """One way to read a table, such as: cut at commas, and look column 0 up in ``train/``."""

    separator: str
    column: int
    root: ImageRoot
    files: tuple[str, ...]  # for each of the first rows, or "" where there is none
    has_extensions: bool  # without them, a row's number or its label may name a file by chance

    @property
    def file_count(self) -> int:
        return len(set(self.files) - {""})

    def score(self) -> tuple[bool, int, int]:
        """Higher is better. Tuples are compared from the left, so extensions count most."""
        rows_with_a_file = sum(map(bool, self.files))
        return self.has_extensions, self.file_count, rows_with_a_file


def _folders_to_try(table: Path, image_dir: Path | None) -> list[list[ImageRoot]]:
    """Return them in groups, nearest first: for train.csv, its own folder, train/, and the rest."""
    if image_dir is not None:
        return [[ImageRoot(image_dir, recursive=True)]]
    name = table.name.partition(".")[0]
    others = [
        folder
        for folder in sorted(table.parent.glob("[!.]*"))
        if folder.is_dir() and not _are_two_splits(name, folder.name)
    ]
    groups = [[table.parent], [table.parent / name], [*others, Path.cwd()]]
    return [[ImageRoot(folder) for folder in group] for group in groups]


def _search(
    path: Path,
    lines: list[str],
    root_groups: list[list[ImageRoot]],
    path_column: Column | None,
    given_names: set[str],
) -> tuple[Reading, Row | None]:
    """Return the one reading that fits, and the header. Or else refuse."""
    first_rows = {
        separator: list(islice(_rows_of(path, lines, separator), ROWS_TO_SEARCH))
        for separator in SEPARATORS + SPACES
    }
    readings: list[Reading] = []
    for group in root_groups:
        for root in group:
            readings += _readings(first_rows, root)
        if any(one.has_extensions and all(one.files[1:]) for one in readings):
            break  # every row has its file, but for row 0, which may be the header
    if not readings:
        raise NoFilesError(
            f"{path} is not a table of images: no cell names a file in or near "
            f"{root_groups[0][0].path}. If the images are elsewhere, give their folder as "
            "image_dir=. Unpack an archive, and save a workbook, JSON or a web page's table as "
            "CSV. For rows of pixels, use CsvPixels."
        )

    # The reading that finds the most files settles the separator and the header.
    fullest = max(readings, key=Reading.score)
    rows = first_rows[fullest.separator]
    header = _header(path, rows, fullest, given_names)
    if header:
        _verify_title(path, rows[: rows.index(header)], fullest.root)
    width = max(len(row.cells) for row in rows)
    table = Table(path, header.cells if header else [], {}, width)  # its cells come in step 2

    # That is usually all. The rest makes sure that no other column or folder fits too.
    if path_column is None:  # not the column of labels, where 1 may name 1.png by chance
        columns = [at for at in range(width) if not LABEL_NAME.fullmatch(plain(table.name_of(at)))]
    else:
        columns = [table.position_of(path_column, "path_column")]
    rivals = [one for one in readings if one.separator == fullest.separator]
    rivals = [one for one in rivals if one.column in columns]
    if not rivals:
        raise DataError(f"{path}: give path_column= as {table.names([fullest.column])}.")
    return _choose_reading(table, rivals, root_groups), header


def _rows_of(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    if separator != SPACES:
        for line, cells in read_rows(path, lines, separator):
            yield Row(line, [cell.strip() for cell in cells])
        return
    for line, text in enumerate(map(str.strip, lines), 1):
        if text and (match := _PATH_AND_LABEL.fullmatch(text)):
            cells = [cell.strip() for cell in match.groups() if cell]
            yield Row(line, [re.sub(r'^"(.*)"$', r"\1", cell) for cell in cells])


def _readings(first_rows: dict[str, list[Row]], root: ImageRoot) -> Iterator[Reading]:
    """Try each separator and each column, and yield those that name a file in this folder."""

    @cache
    def file_of(cell: str) -> str:
        """Return a file that the cell names, or "". If several fit, step 2 refuses the row."""
        is_column_name = _PATH_NAME.fullmatch(cell.lower())  # even if there is an image.png
        return "" if is_column_name else min(root.find(cell), default="")

    for separator, rows in first_rows.items():
        # Turn the rows into columns: ("file", "a.png", ...) and ("label", "cat", ...).
        columns = zip_longest(*(row.cells for row in rows), fillvalue="")
        for column, cells in enumerate(columns):
            files = tuple(file_of(cell) for cell in cells)
            cells_with_a_file = [cell for cell in cells if file_of(cell)]
            if cells_with_a_file:
                has_extensions = any(has_image_suffix(cell) for cell in cells_with_a_file)
                yield Reading(separator, column, root, files, has_extensions)


def _header(path: Path, rows: list[Row], reading: Reading, given_names: set[str]) -> Row | None:
    """Of the rows above the first file, return the last with a usual column name, or the last."""
    first_file = next(at for at, file in enumerate(reading.files) if file)
    # A row with a name like a.png is no header, but an image that is missing.
    above = [row for row in rows[:first_file] if not any(map(has_image_suffix, row.cells))]
    for row in reversed(above):
        for name in map(plain, row.cells):
            if name in given_names or LABEL_NAME.fullmatch(name) or _PATH_NAME.fullmatch(name):
                return row
    if not above:
        return None
    line, cells = above[-1]
    names = first_few([quoted(cell) for cell in cells])
    warn(f"{path}, line {line} ({names}) names no file, and is taken for the header.")
    return above[-1]


def _verify_title(path: Path, rows: list[Row], root: ImageRoot) -> None:
    """The rows above the header are skipped, so none of them may name an image."""
    for line, cells in rows:
        files = [file for cell in cells for file in root.find(cell)]
        if any(has_image_suffix(name) for name in cells + files):
            raise DataError(
                f"{path}, line {line} names an image, and lies above a header. Keep one header, "
                "above all such lines, and one order of the columns."
            )


def _choose_reading(
    table: Table, readings: list[Reading], root_groups: list[list[ImageRoot]]
) -> Reading:
    """Set aside the readings that are clearly worse, and refuse if more than one is left."""
    best = max(readings, key=Reading.score)
    # Clearly worse: it has no extensions where the best has, or finds under half as many files.
    good = [
        one
        for one in readings
        if one.has_extensions == best.has_extensions and one.file_count >= best.file_count / 2
    ]
    # The nearest folders win even if they lack some files, which step 2 then reports. A farther
    # one that has every name may hold the masks.
    nearest = next(group for group in root_groups if any(one.root in group for one in good))
    by_files = {one.files: one for one in good if one.root in nearest}
    fits = list(by_files.values())  # two ways to name the same files count as one

    columns = sorted({one.column for one in fits})
    if len(columns) > 1:
        raise DataError(
            f"{table.path}: the columns {table.names(columns)} each name files. Give one of them "
            "as path_column=."
        )
    if len(fits) > 1:
        folders = first_few([one.root.path for one in fits])
        raise DataError(
            f"{table.path}: its files could be those in {folders}. Give the folder that holds them "
            "as image_dir=."
        )
    return fits[0]


# Step 2: the rows.


def _by_column(path: Path, header: list[str], rows: Iterable[Row]) -> tuple[Table, list[int]]:
    """Return the columns that have a name or a value, and each row's line."""
    columns: list[list[str]] = [[] for _ in header]
    line_numbers: list[int] = []
    for line, cells in rows:
        if header and any(cells[len(header) :]):
            raise DataError(
                f"{path}, line {line} has more cells than the header. Put quotes around a cell "
                "that holds the separator."
            )
        while len(columns) < len(cells):
            columns.append([""] * len(line_numbers))
        for at, column in enumerate(columns):
            column.append(cells[at] if at < len(cells) else "")
        line_numbers.append(line)
    named = [at for at, name in enumerate(header) if name]
    in_use: dict[int, Sequence[str]] = {
        at: column for at, column in enumerate(columns) if at in named or any(column)
    }
    return Table(path, header, in_use, max(in_use) + 1), line_numbers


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
    """Look in the other columns for an unclosed quote, the numbers of a box, or row numbers."""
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


# From a cell to the file that it names, for both steps.


class ImageRoot:
    """A folder that a table's paths may start from.

    With ``recursive``, a name that is not found there is also sought anywhere below it.
    """

    def __init__(self, path: Path, recursive: bool = False) -> None:
        self.path = path
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._below = _by_name(walk(path).files) if recursive else {}

    def find(self, cell: str) -> list[str]:
        """Return every file that fits: for ``a.png``, ``.\\a.png`` or ``a``, the root's a.png."""
        before, slash, name = cell.replace("\\", "/").rpartition("/")
        subfolder, name = before + slash, unicodedata.normalize("NFC", name)
        if subfolder not in self._listings:  # list it once, and not for each of a million rows
            self._listings[subfolder] = _by_name(_files_in(self.path_of(subfolder)))
        if found := self._listings[subfolder].get(name):
            return found
        if os.path.isfile(self.path_of(cell)):  # on Windows and macOS, in another case
            return [self.path_of(cell)]
        return self._moved(subfolder, name)

    def path_of(self, cell: str) -> str:
        return os.path.normpath(os.path.join(self.path, cell.replace("\\", "/")))

    def _moved(self, subfolder: str, name: str) -> list[str]:
        """Of the files with that name, return those whose folders agree most with the cell's."""
        listed = Path(subfolder).parts[::-1]
        by_agreement = defaultdict(list)
        for path in self._below.get(name, []):
            folder = Path(path).parent
            agreement = len(os.path.commonprefix([listed, folder.parts[::-1]]))
            # The root itself may have a new name, but val/1.png is never test/1.png.
            if (
                agreement
                or not listed
                or (folder == self.path and not _are_two_splits(listed[0], folder.name))
            ):
                by_agreement[agreement].append(path)
        return by_agreement[max(by_agreement, default=0)]


def _are_two_splits(first: str, second: str) -> bool:
    return len({split_name(first), split_name(second)} - {None}) == 2


def _files_in(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder) if entry.is_file()]
    except (OSError, ValueError):  # a cell can hold anything
        return []


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """Index files by their names, and images also by their names without the extension."""
    index = defaultdict(list)
    for path in paths:
        name = unicodedata.normalize("NFC", os.path.basename(path))
        index[name].append(path)
        if has_image_suffix(name):
            index[name.rpartition(".")[0]].append(path)
    return index
