"""Labels as people write them, to class numbers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import DataError, first_few
from .rows import is_number, whole_number

MAX_CLASSES = 1_000_000
_GAPS = {"", "na", "n/a", "#n/a", "nan", "none", "null", "?", "-"}


def number_labels(
    path: Path, lines: Sequence[int], labels: Sequence[str], classes: Sequence[str] | None = None
) -> tuple[list[int], list[str]]:
    """Return each row's class number, and the class names.

    Whole numbers stay as they are. Text is numbered in the order of ``classes``, or else sorted.
    """
    names = None if classes is None else [str(name) for name in classes]
    if isinstance(classes, str) or (names and len(set(names)) < len(names)):
        raise ValueError(f"classes must be a list that names each class once, not {classes!r}")
    counts = Counter(labels)

    def refuse(label: str, why: str) -> DataError:
        return DataError(f"{path}, line {lines[labels.index(label)]}: {why}")

    if "" in counts:
        raise refuse("", "the label is empty. Fill it in, or delete the row.")

    whole = {label: number for label in counts if (number := whole_number(label)) is not None}
    others = [label for label in counts if label not in whole]
    if others and not (names and counts.keys() <= set(names)) and _meant_as_numbers(counts):
        raise refuse(
            others[0],
            f"the label {others[0]!r} is not a whole number from 0 up, in a column of numbers. "
            "Correct it, or pass classes= if the labels are names.",
        )

    if others:
        names = sorted(counts) if names is None else names
        number_of = {name: number for number, name in enumerate(names)}
    else:
        limit = MAX_CLASSES if names is None else len(names)
        number_of = {label: number for label, number in whole.items() if number < limit}
    for label in counts:
        if label in number_of:
            continue
        if names is None:
            raise refuse(label, f"the label {label} is too large. Number the classes from 0.")
        raise refuse(
            label,
            f"the label {label!r} is outside the {len(names)} classes ({first_few(names)}). "
            "Correct it, or add its class to classes=.",
        )
    if names is None:
        names = [str(number) for number in range(max(number_of.values()) + 1)]
    return [number_of[label] for label in labels], names


def _meant_as_numbers(counts: Counter[str]) -> bool:
    """Tell numbers with a slip in them from names of which a few happen to be digits."""
    numbers = sum(count for label, count in counts.items() if is_number(label))
    words = sum(count for label, count in counts.items() if label.lower() not in _GAPS) - numbers
    return numbers > 0 and numbers >= words
