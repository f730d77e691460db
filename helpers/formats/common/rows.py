"""The rows of a delimited table, each with its line number.

This uses ``csv`` and not pandas, which forgets line numbers and guesses at headers and types.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ...errors import DataError
from .images import has_image_suffix
from .options import Options
from .text import TextFile

LOOKAHEAD = 30  # rows in which to look for the separator and the header
TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        if position < len(self.cells):
            return self.cells[position]
        return ""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def whole_number(cell: str) -> int | None:
    """Read 3, 03, 3.0 or 3.000e+00 as 3; anything but a whole number from 0 up gives None."""
    if not is_number(cell):
        return None
    value = float(cell.replace(",", "."))
    if value < 0 or not value.is_integer():
        return None
    return int(value)


def counts_up(cells: Sequence[str], start: int = 0) -> bool:
    """Say whether the cells are 0, 1, 2 and so on, as pandas heads columns that have no names."""
    return len(cells) > 1 and all(cell == str(n) for n, cell in enumerate(cells, start))


def is_table_file(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES)


def table_name(path: Path) -> str:
    """Return ``train`` for ``train.csv`` and for ``train.csv.gz``."""
    return Path(path.name.removesuffix(".gz")).stem


def first_rows(path: Path, options: Options) -> list[Row]:
    """Return the start of a table, to tell what kind it is. A bad file gives what rows it can."""
    rows = []
    with suppress(DataError):
        for row in islice(read_rows(TextFile(path, options)), LOOKAHEAD):
            rows.append(row)
    return rows


def read_rows(file: TextFile) -> Iterator[Row]:
    """Yield the rows that hold anything, with cells stripped and trailing empty ones dropped."""
    lines = file.lines()
    start: list[str] = []
    filled = 0
    for line in lines:
        start.append(line)
        if line.strip(",;|\t \n"):
            filled += 1
        if filled == LOOKAHEAD:
            break
    if not filled:
        raise DataError(f"{file.path} is empty. Save or copy it again.")

    declared = _DECLARED_SEPARATOR.match(start[0])
    if declared:
        separator = declared[1]
        start[0] = "\n"  # blank, not gone, so that the other lines keep their numbers
    else:
        # A tie goes to the mark that is least likely to stand inside a cell.
        separator = max("\t;,|", key=lambda mark: _fit(file.path, start, mark))
    return _split(file.path, chain(start, lines), separator)


def _fit(path: Path, lines: list[str], separator: str) -> tuple[int, int, int]:
    """Score a separator by the rows that it splits: at all, with a file name whole, and alike."""
    widths: Counter[int] = Counter()
    with_file = 0
    with suppress(DataError):
        for row in _split(path, lines, separator):
            widths[len(row.cells)] += 1
            if any(has_image_suffix(cell) for cell in row.cells):
                with_file += 1
    del widths[1]
    return widths.total(), with_file, max(widths.values(), default=0)


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    # Strict, or an unclosed quote would swallow the rows after it; but then a closing quote
    # must touch its separator.
    lines = _without_space_after_quotes(lines, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: {error}. Check the quotes and the separators on that line."
        ) from None


def _without_space_after_quotes(lines: Iterable[str], separator: str) -> Iterator[str]:
    loose_quote = re.compile(rf'" +(?={re.escape(separator)}|\n|\Z)')
    for line in lines:
        if '" ' in line:
            line = loose_quote.sub('"', line)
        yield line
