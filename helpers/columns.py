"""The rows of a table, and the rules that say which column has the labels."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .errors import DataError, first_few, quoted
from .labels import whole_number

Column = str | int
Columns = Column | Sequence[Column] | None

SEPARATORS = ",;\t|"
LABEL_NAME = re.compile(r"(class)?(labels?|class|target|category)(name|id)?")
ID_NAME = re.compile(r"|.*id|index|idx|unnamed\d+|no|nr|row|number|.*url|.*name|caption|text")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {line} is not a row of a table ({error}).") from None


def plain(name: str) -> str:
    """Reduce a column name to what its spellings share: ``File_Name`` gives ``filename``."""
    return re.sub(r"[\W_]", "", name.casefold())


class Table(NamedTuple):
    path: Path
    header: list[str]  # empty if there is none
    columns: dict[int, Sequence[str]]  # the cells of each column that could hold the labels
    width: int

    def names(self, positions: Iterable[int]) -> str:
        return first_few([quoted(self.header[at]) if self.header else at for at in positions], 12)

    def position_of(self, column: Column, argument: str) -> int:
        """Find a column by its name, or by its position, which the command line gives as text."""
        if isinstance(column, str) and self.header:
            for spelled in (str, plain):
                found = [
                    at for at, name in enumerate(self.header) if spelled(name) == spelled(column)
                ]
                if len(found) == 1 and not column.startswith("-"):
                    return found[0]
        if re.fullmatch(r"-?\d+", str(column)) and -self.width <= int(column) < self.width:
            return int(column) % self.width
        raise DataError(
            f"{self.path} has no one column {column!r}. "
            f"Give {argument}= one of {self.names(range(self.width))}."
        )

    def positions_of(self, label_column: Column | Sequence[Column]) -> list[int]:
        is_one = isinstance(label_column, str) or not isinstance(label_column, Iterable)
        given = [label_column] if is_one else label_column
        return [self.position_of(column, "label_column") for column in given]  # type: ignore[arg-type, union-attr]


def label_positions(table: Table) -> list[int]:
    """Return the column of the labels, or the one-hot columns, or none. Or else refuse."""
    columns = table.columns
    if not table.header:
        if len(columns) <= 1:
            return list(columns)
    else:
        name_of = {at: plain(table.header[at]) for at in columns}
        named = [at for at in columns if LABEL_NAME.fullmatch(name_of[at])]
        binary = [at for at in columns if all(_bit(cell) in (0, 1) for cell in set(columns[at]))]
        # A column called label wins over flags such as train and test. It is itself one of the
        # one-hot columns only beside two more, since one could be its opposite by chance.
        could_be_one_hot = set(named) <= set(binary) and len(binary) >= (3 if named else 2)
        if could_be_one_hot and all(_one_hot_labels(table, binary)):
            return binary
        if len(named) == 1:
            return named
        if all(ID_NAME.fullmatch(name_of[at]) and _never_repeats(columns[at]) for at in columns):
            return []
    raise DataError(
        f"{table.path}: which column has the labels? Give label_column= one of "
        f"{table.names(columns)}, or several if they are one-hot. For none, give label_column=[]."
    )


@lru_cache
def _bit(cell: str) -> int | None:
    return {"true": 1, "false": 0, "": 0}.get(cell.lower(), whole_number(cell))


def _never_repeats(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)


def _one_hot_labels(table: Table, positions: list[int]) -> list[str]:
    """Return the name of each row's one column with a 1, or "" if it has no such column."""
    names = [table.header[at] if table.header else str(at) for at in positions]
    labels = []
    for cells in zip(*(table.columns[at] for at in positions), strict=True):
        bits = [_bit(cell) for cell in cells]
        is_one_hot = bits.count(1) == 1 and bits.count(0) == len(bits) - 1
        labels.append(names[bits.index(1)] if is_one_hot else "")
    return labels


class Labels(NamedTuple):
    labels: Sequence[str] | None
    classes: list[str] | None
    description: str


def labels_in(table: Table, positions: list[int], classes: list[str] | None) -> Labels:
    if set(positions) - table.columns.keys():
        raise DataError(f"{table.path}: give label_column= one of {table.names(table.columns)}.")
    unused = [at for at in table.columns if at not in positions]
    rest = f", not using {table.names(unused)}" if unused else ""
    if not positions:
        return Labels(None, classes, f"no labels{rest}")
    if len(positions) == 1:
        source = f"labels in column {table.names(positions)}{rest}"
        return Labels(table.columns[positions[0]], classes, source)
    names = [table.header[at] if table.header else str(at) for at in positions]
    if not _never_repeats(names):
        raise DataError(f"{table.path}: two one-hot columns have the same name. Rename one.")
    source = f"labels in the one-hot columns {table.names(positions)}{rest}"
    return Labels(_one_hot_labels(table, positions), classes or names, source)
