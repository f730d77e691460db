"""Which column of a table has the labels, and which class number each label gets."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import DataError, first_few, quoted, warn
from .files import split_name
from .samples import NO_LABEL, Samples

Column = str | int
Columns = Column | Sequence[Column] | None

# Column names, as ``plain`` spells them: label, class, classlabel, target, categoryid and so on.
LABEL_NAME = re.compile(r"(class)?(labels?|class|target|category)(name|id)?")
# Those that hold no labels: no name at all, id, imageid, index, url, filename and so on.
ID_NAME = re.compile(r"|.*id|index|idx|unnamed\d+|no|nr|row|number|.*url|.*name|caption|text")
MAX_CLASSES = 1_000_000
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")
_WHOLE_NUMBER = re.compile(r"\d{1,15}(\.0+)?|\d(\.\d+)?[eE]\+\d\d")  # 3, 03, 3.0, or NumPy's 3e+00
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "none", "null", "?", "-"}
_NO_NAME = re.compile(r"|#N/A|#[A-Z/0]+[!?]|.*\n.*", re.DOTALL)  # empty, Excel's errors, two lines


def plain(name: str) -> str:
    """Reduce a column name to what its spellings share: ``File_Name`` gives ``filename``."""
    return re.sub(r"[\W_]", "", name.casefold())


class Table(NamedTuple):
    path: Path
    header: list[str]  # empty if there is none
    columns: dict[int, Sequence[str]]  # the cells of each column that could hold the labels
    width: int

    def name_of(self, position: int) -> str:
        return self.header[position] if position < len(self.header) else str(position)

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
    if not table.header and len(columns) <= 1:
        return list(columns)
    if table.header:
        name_of = {at: plain(table.header[at]) for at in columns}
        named = [at for at in columns if LABEL_NAME.fullmatch(name_of[at])]
        if one_hot := _one_hot_positions(table, named):
            return one_hot
        if len(named) == 1:  # the usual case
            return named
        if all(ID_NAME.fullmatch(name_of[at]) and _never_repeats(columns[at]) for at in columns):
            return []
    raise DataError(
        f"{table.path}: which column has the labels? Give label_column= one of "
        f"{table.names(columns)}, or several if they are one-hot. For none, give label_column=[]."
    )


def _one_hot_positions(table: Table, named: list[int]) -> list[int]:
    """Return the columns of 0s and 1s, if they have exactly one 1 in every row."""
    binary = [
        at for at, cells in table.columns.items() if all(_bit(one) in (0, 1) for one in set(cells))
    ]
    # A column called label wins over flags such as train and test. It is itself one of the
    # one-hot columns only beside two more, since one could be its opposite by chance.
    could_be = set(named) <= set(binary) and len(binary) >= (3 if named else 2)
    return binary if could_be and all(_one_hot_labels(table, binary)) else []


@lru_cache
def _bit(cell: str) -> int | None:
    return {"true": 1, "false": 0, "": 0}.get(cell.lower(), whole_number(cell))


def _never_repeats(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)


def _one_hot_labels(table: Table, positions: list[int]) -> list[str]:
    """Return the name of each row's one column with a 1, or "" if it has no such column."""
    names = [table.name_of(at) for at in positions]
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
    names = [table.name_of(at) for at in positions]
    if not _never_repeats(names):
        raise DataError(f"{table.path}: two one-hot columns have the same name. Rename one.")
    source = f"labels in the one-hot columns {table.names(positions)}{rest}"
    return Labels(_one_hot_labels(table, positions), classes or names, source)


def whole_number(text: str) -> int | None:
    if _WHOLE_NUMBER.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def number_labels(
    path: Path,
    images: Any,
    lines: Sequence[int],
    labels: Sequence[str] | None,
    classes: list[str] | None,
    description: str,
) -> Samples:
    """Give each row of a table its class number, and note the rows that get none."""
    if labels is None:
        return Samples(images, [NO_LABEL] * len(lines), classes or [], description, lines=lines)
    counts, errors = Counter(labels), []
    if classes is not None:
        number_of = _match_classes(path, counts, classes)
        fault = f"is outside the {len(classes)} classes ({first_few(classes)})"
    elif _are_mostly_numbers(counts):
        number_of = _as_numbers(counts)
        classes = [str(number) for number in range(max(number_of.values(), default=-1) + 1)]
        fault = f"is not a whole number below {MAX_CLASSES:,} with one spelling"
    else:
        classes = sorted(label for label in counts if not _NO_NAME.fullmatch(label))
        number_of = {name: number for number, name in enumerate(classes)}
        fault = "is no name of a class"
        if split_name(path.name) in ("val", "test"):
            errors.append(
                f"{path} has names as labels, and may lack some, which would shift their numbers. "
                "Give it the training set's: classes=train.classes."
            )

    targets = [number_of.get(label) for label in labels]
    bad = {
        index: f"the label {quoted(label)} {fault}" if label else "the label is empty"
        for index, label in enumerate(labels)
        if label not in number_of
    }
    if bad:
        index = min(bad)
        advice = "Correct it, or list every label in classes=."
        errors.insert(0, f"{path}, line {lines[index]}: {bad[index]}. {advice}")
    return Samples(images, targets, classes, description, errors, lines, bad)


def _are_mostly_numbers(counts: Counter[str]) -> bool:
    """Tell numbers with a slip in them from names of which a few happen to be digits."""
    values = [label for label in counts if label.lower() not in _MISSING_VALUES]
    numbers = sum(counts[label] for label in values if is_number(label))
    return numbers > 0 and 2 * numbers >= sum(counts[label] for label in values)


def _as_numbers(labels: Collection[str], limit: int = MAX_CLASSES) -> dict[str, int]:
    numbers = {label: whole_number(label) for label in labels}
    # 7 and 07 may be one number, but 07 beside 007 shows that they are codes.
    padded = Counter(numbers[label] for label in labels if re.match(r"0\d", label))
    return {
        label: number
        for label, number in numbers.items()
        if number is not None and number < limit and padded[number] < 2
    }


def _match_classes(path: Path, labels: Collection[str], classes: list[str]) -> dict[str, int]:
    """Match labels to the classes by name, or else take them as positions: whichever fits more."""
    position_of = {name: position for position, name in enumerate(classes)}
    name_of = {number: name for name, number in _as_numbers(classes).items()}
    by_name = {}
    for label in labels:
        name = label if label in position_of else name_of.get(whole_number(label))  # type: ignore[arg-type]
        if name is not None:
            by_name[label] = position_of[name]
    by_position = _as_numbers(labels, limit=len(classes))
    if len(by_name) >= len(by_position):
        return by_name
    if by_name.items() - by_position.items():
        warn(f"{path}: not every label names a class, so all are taken as positions in classes=.")
    return by_position


def odd_classes(names: Collection[str], images: int) -> dict[str, list[str]]:
    """Describe the classes that are spellings of one name, join several, or look like ids."""
    spellings = defaultdict(list)
    for name in names:
        letters = "".join(unicodedata.normalize("NFC", name).split())
        if len(letters) > 1:  # in a set of handwriting, a and A are two classes
            letters = unicodedata.normalize("NFKC", letters).casefold().rstrip(".\0")
        spellings[letters].append(name)
    odd = {}
    for alike in spellings.values():
        if len(alike) > 1:
            odd[f"{first_few([ascii(name) for name in alike])} differ only in spelling"] = alike
    known = set(names)
    for name in names:
        parts = re.split(r"[,+ ]+", name)  # which may also be in one name, as in "sea lion"
        are_known = len(parts) > 1 and all(part in known or part.isdigit() for part in parts)
        if are_known or re.search(r"\w\s*[|;]\s*\w|^\[.*,.*\]$", name):
            odd[f"{quoted(name)} joins several labels"] = [name]
    if images > 10 and len(names) >= 0.9 * images:
        odd[f"{images:,} images have {len(names):,} different labels, as ids do"] = list(names)
    return odd
