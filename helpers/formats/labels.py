"""Labels as people write them, to class numbers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError, first_few
from .rows import is_number, whole_number

MAX_CLASSES = 1_000_000
_GAPS = {"", "na", "n/a", "#n/a", "nan", "none", "null", "?", "-"}


class Refusal(NamedTuple):
    what: str
    cure: str


def number_labels(
    path: Path, lines: Sequence[int], labels: Sequence[str], classes: Sequence[str] | None = None
) -> tuple[list[int], list[str]]:
    """Return each row's class number, and the class names. Raise at the first bad label."""
    number_of, names, refusals = judge_labels(labels, classes)
    for label, refusal in refusals.items():
        raise DataError(
            f"{path}, line {lines[labels.index(label)]}: {refusal.what}. {refusal.cure}"
        )
    return [number_of[label] for label in labels], names


def judge_labels(
    labels: Sequence[str], classes: Sequence[str] | None
) -> tuple[dict[str, int], list[str], dict[str, Refusal]]:
    """Return the number of each good label, the class names, and what is wrong with the rest.

    Whole numbers stay as they are. Text is numbered in the order of ``classes``, or else sorted.
    """
    names = None if classes is None else [str(name) for name in classes]
    if isinstance(classes, str) or (names and len(set(names)) < len(names)):
        raise ValueError(f"classes must be a list that names each class once, not {classes!r}")
    counts = Counter(labels)
    written = counts.keys() - {""}
    whole = {label: number for label in written if (number := whole_number(label)) is not None}
    are_listed = names is not None and written <= set(names)
    is_text = len(whole) < len(written) and (are_listed or not _meant_as_numbers(counts))

    if is_text:
        names = sorted(written) if names is None else names
        number_of = {name: number for number, name in enumerate(names)}
    else:
        limit = MAX_CLASSES if names is None else len(names)
        number_of = {label: number for label, number in whole.items() if number < limit}

    def refusal(label: str) -> Refusal:
        if not label:
            return Refusal("the label is empty", "Fill it in, or delete the row.")
        if not is_text and label not in whole:
            what = f"the label {label!r} is not a whole number from 0 up, in a column of numbers"
            return Refusal(what, "Correct it, or pass classes= if the labels are names.")
        if names is None:
            return Refusal(f"the label {label} is too large", "Number the classes from 0.")
        what = f"the label {label!r} is outside the {len(names)} classes ({first_few(names)})"
        return Refusal(what, "Correct it, or add its class to classes=.")

    refusals = {label: refusal(label) for label in counts if not label or label not in number_of}
    if names is None:
        names = [str(number) for number in range(max(number_of.values(), default=-1) + 1)]
    return number_of, names, refusals


def _meant_as_numbers(counts: Counter[str]) -> bool:
    """Tell numbers with a slip in them from names of which a few happen to be digits."""
    numbers = sum(count for label, count in counts.items() if is_number(label))
    words = sum(count for label, count in counts.items() if label.lower() not in _GAPS) - numbers
    return numbers > 0 and numbers >= words
