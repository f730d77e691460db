"""The rows of a delimited table, each with its line number.

This uses ``csv`` and not pandas, which forgets line numbers and guesses at headers and types.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError, first_few
from .images import has_image_suffix
from .text import read_text

Column = str | int | None

PATH_NAMES = {
    *("file", "filename", "filepath", "fname", "path", "image", "img", "photo", "picture"),
    *("imagefile", "imagename", "imagepath", "imgname", "imgpath"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "target", "category", "y"),
    *("classlabel", "classname", "classid", "labelname", "labelid"),
}
LOOKAHEAD = 30  # rows in which to look for the separator and the header


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


def plain(name: str) -> str:
    """Reduce a column name to what its spellings share: ``File_Name`` gives ``filename``."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?", cell) is not None


def whole_number(cell: str) -> int | None:
    """Read 3, 03, 3.0 or 3.000e+00 as 3; anything but a whole number from 0 up gives None."""
    value = float(cell.replace(",", ".")) if is_number(cell) else -1.0
    return int(value) if value >= 0 and value.is_integer() else None


def is_index_name(name: str) -> bool:
    """Say whether this is the heading of the row numbers that pandas writes."""
    return re.fullmatch(r"|unnamed\d+|index", plain(name)) is not None


def read_rows(path: Path) -> Iterator[Row]:
    """Yield the rows that hold anything, with cells stripped and trailing empty ones dropped."""
    text = read_text(path)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        return _split(path, text[declared.end() - 1 :], declared[1])
    start = text[:1_000_000]
    # A tie goes to the mark that is least likely to stand inside a cell.
    return _split(path, text, max("\t;,|", key=lambda mark: _fit(path, start, mark)))


def _fit(path: Path, text: str, separator: str) -> tuple[int, int, int]:
    """Score a separator by the rows that it splits: at all, with a file name whole, and alike."""
    widths: Counter[int] = Counter()
    with_file = 0
    with suppress(DataError):
        for row in islice(_split(path, text, separator), LOOKAHEAD):
            widths[len(row.cells)] += 1
            with_file += any(map(has_image_suffix, row.cells))
    del widths[1]
    return widths.total(), with_file, max(widths.values(), default=0)


def _split(path: Path, text: str, separator: str) -> Iterator[Row]:
    # Strict, or an unclosed quote would swallow the rows after it; but then a closing quote
    # must touch its separator.
    text = re.sub(rf'" +(?={re.escape(separator)}|\n|\Z)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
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
        raise DataError(f"{path}, line {line}: {error}. Check the quotes on that line.") from None


def chosen_column(path: Path, names: Sequence[str], column: str | int, argument: str) -> int:
    """Return the position of the column that the user gave by name or by position."""
    if isinstance(column, str):
        matches = [at for at, name in enumerate(names) if name == column]
        matches = matches or [at for at, name in enumerate(names) if plain(name) == plain(column)]
    else:
        matches = [column % len(names)] if -len(names) <= column < len(names) else []
    if len(matches) != 1:
        raise DataError(
            f"{path} has {len(matches) or 'no'} columns that match {argument}={column!r}. "
            f"Its columns are {first_few(names, 20)}. Give one name, or a position from 0."
        )
    return matches[0]


def only_column(path: Path, names: Sequence[str], candidates: Sequence[int], argument: str) -> int:
    """Return the one candidate, or ask the user to choose."""
    if len(candidates) == 1:
        return candidates[0]
    what = argument.removesuffix("_column")
    problem = "no column is clearly"
    if candidates:
        problem = f"{first_few([repr(names[at]) for at in candidates])} could each be"
    raise DataError(
        f"{path}: {problem} the {what}. Its columns are {first_few(names, 20)}. "
        f"Choose with {argument}=, by name or by position from 0."
    )
