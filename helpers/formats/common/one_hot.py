"""Labels written as a column for each class, with a 1 in the right one."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ...errors import first_few, quoted
from ...samples import Problem
from .labels import Labels
from .options import Options
from .rows import Row, whole_number

_WORDS = {"": 0, "false": 0, "true": 1}


@lru_cache(maxsize=64)  # a table repeats a few spellings millions of times
def _bit(cell: str) -> int | None:
    """Return 0 or 1, however it is spelled, or None for anything else."""
    number = _WORDS.get(cell.lower(), whole_number(cell))
    return number if number in (0, 1) else None


def is_binary(rows: Sequence[Row], column: int) -> bool:
    return all(_bit(row.cell(column)) is not None for row in rows)


def share_of_one_hot_rows(rows: Sequence[Row], columns: Sequence[int]) -> float:
    """Return the share of the rows that have a 1 in just one of the columns."""
    single = 0
    for row in rows:
        if sum(_bit(row.cell(column)) == 1 for column in columns) == 1:
            single += 1
    return single / len(rows)


def one_hot_labels(
    path: Path, rows: Sequence[Row], names: dict[int, str], options: Options
) -> Labels:
    """Number the rows by the columns in ``names``, in their order or in that of the classes."""
    classes = list(names.values())
    if options.classes is not None:
        classes = options.classes
    number_of = {name: number for number, name in enumerate(classes)}
    hint = options.offer("label_column", "Correct the row, or choose one column with {}.")

    targets: list[int | None] = []
    problems = []
    for index, row in enumerate(rows):
        marked = [column for column in names if _bit(row.cell(column)) != 0]
        ones = [names[column] for column in marked if _bit(row.cell(column)) == 1]
        if len(ones) < len(marked):
            reason = "a one-hot column holds something other than 0 or 1"
        elif not ones:
            reason = "no one-hot column has a 1"
        elif len(ones) > 1:
            reason = f"several one-hot columns have a 1 ({first_few([quoted(n) for n in ones])})"
        elif ones[0] not in number_of:
            reason = f"the label {quoted(ones[0])} is outside the classes ({first_few(classes)})"
        else:
            targets.append(number_of[ones[0]])
            continue
        targets.append(None)
        message = f"{path}, line {row.line}: {reason}. {hint}"
        problems.append(Problem("bad-label", message, [index], reason))
    return Labels(targets, classes, problems)
