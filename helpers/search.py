"""The search for the way to read a table of image files.

Nothing is guessed from how a table looks. Its separator, its column of paths and its images'
folder are the ones under which its cells name files that exist.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from .columns import LABEL_NAME, SEPARATORS, Column, Row, Table, plain, read_rows
from .errors import DataError, first_few, quoted, warn
from .image_roots import ImageRoot
from .images import SUFFIXES, has_image_suffix

ROWS_TO_SEARCH = 200
SPACES = " "  # the separator of an annotation file
_PATH_NAME = re.compile(r"(?=.)(file|image|img|photo|picture)?(file|name|path|id)?s?")
_EXTENSION = "|".join(map(re.escape, SUFFIXES))
# A path and a label may both hold spaces. The path ends at its extension, a tab or the last space.
_PATH_AND_LABEL = re.compile(
    rf'(.*(?:{_EXTENSION})"?)(?:\s+(.*))?|(.*?)\t(.*)|(.*)\s(\S+)|(.*)', re.IGNORECASE
)


class NoFilesError(DataError):
    """No cell names a file: this is no table of images, or they are somewhere else."""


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
        rows_with_a_file = sum(map(bool, self.files))
        return self.has_extensions, self.file_count, rows_with_a_file


def rows_of(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    if separator != SPACES:
        for line, cells in read_rows(path, lines, separator):
            yield Row(line, [cell.strip() for cell in cells])
        return
    for line, text in enumerate(map(str.strip, lines), 1):
        if text and (match := _PATH_AND_LABEL.fullmatch(text)):
            cells = [cell.strip() for cell in match.groups() if cell]
            yield Row(line, [re.sub(r'^"(.*)"$', r"\1", cell) for cell in cells])


def search(
    path: Path,
    lines: list[str],
    roots: list[list[ImageRoot]],
    path_column: Column | None,
    given_names: set[str],
) -> tuple[Reading, Row | None]:
    """Return the one reading that fits, and the header. Or else refuse."""
    starts = {
        separator: list(islice(rows_of(path, lines, separator), ROWS_TO_SEARCH))
        for separator in SEPARATORS + SPACES
    }
    readings: list[Reading] = []
    for group in roots:  # the nearest folders come first
        readings += [reading for root in group for reading in _readings(starts, root)]
        if any(one.has_extensions and all(one.files[1:]) for one in readings):
            break  # every row has its file, but for row 0, which may be the header
    if not readings:
        raise NoFilesError(
            f"{path} is not a table of images: no cell names a file in or near {roots[0][0].path}. "
            "If the images are elsewhere, give their folder as image_dir=. Unpack an archive, and "
            "save a workbook, JSON or a web page's table as CSV. For rows of pixels, use CsvPixels."
        )

    best = max(readings, key=Reading.score)
    rows = starts[best.separator]
    header = _header(path, rows, best, given_names)
    table = Table(path, header.cells if header else [], {}, max(len(row.cells) for row in rows))
    readings = [one for one in readings if one.separator == best.separator]
    if path_column is not None:
        column = table.position_of(path_column, "path_column")
        readings = [one for one in readings if one.column == column]
    else:
        labels = [at for at, name in enumerate(table.header) if LABEL_NAME.fullmatch(plain(name))]
        readings = [one for one in readings if one.column not in labels]
    if not readings:
        raise DataError(f"{path}: give path_column= as {table.names([best.column])}.")
    return _the_one(table, readings, roots), header


def _readings(starts: dict[str, list[Row]], root: ImageRoot) -> Iterator[Reading]:
    """Try each separator and each column, and yield those that name a file in this folder."""

    @cache
    def file_of(cell: str) -> str:
        is_column_name = _PATH_NAME.fullmatch(cell.lower())  # even if there is an image.png
        return "" if is_column_name else min(root.find(cell), default="")

    for separator, rows in starts.items():
        for column, cells in enumerate(zip_longest(*(row.cells for row in rows), fillvalue="")):
            files = tuple(map(file_of, cells))
            if any(files):
                has_extensions = any(map(has_image_suffix, filter(file_of, cells)))
                yield Reading(separator, column, root, files, has_extensions)


def _header(path: Path, rows: list[Row], reading: Reading, given_names: set[str]) -> Row | None:
    """The header is the row before the first file, leaving aside rows whose files are missing."""
    first_file = next(at for at, file in enumerate(reading.files) if file)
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


def _the_one(table: Table, readings: Sequence[Reading], roots: list[list[ImageRoot]]) -> Reading:
    """A reading fits if it finds half as many files as the best one does."""
    best = max(readings, key=Reading.score)
    fits = [one for one in readings if one.has_extensions == best.has_extensions]
    fits = [one for one in fits if one.file_count >= best.file_count / 2]
    nearest = next(group for group in roots if any(one.root in group for one in fits))
    # Two ways to name the same files are no conflict.
    fits = list({one.files: one for one in fits if one.root in nearest}.values())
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
