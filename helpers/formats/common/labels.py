"""Labels as people write them, to class numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import first_few, quoted, shortened
from ...samples import Problem
from .options import Options
from .rows import is_number, whole_number

MAX_CLASSES = 1_000_000
_GAPS = {"", "na", "n/a", "#n/a", "nan", "none", "null", "?", "-"}


class Labels(NamedTuple):
    targets: list[int | None]
    classes: list[str]
    problems: list[Problem]


def number_labels(
    path: Path, lines: Sequence[int], labels: Sequence[str], options: Options
) -> Labels:
    """Give each row its class number, or ``None`` and a problem.

    Labels that are all names in ``options.classes`` are matched by name. Otherwise whole numbers
    stay as they are, and text is numbered in sorted order.
    """
    classes = options.classes
    counts = Counter(labels)
    written = [label for label in counts if label]
    numbers = {}
    for label in written:
        number = whole_number(label)
        if number is not None:
            numbers[label] = number
    is_text = len(numbers) < len(written) and not _meant_as_numbers(counts)

    problems = []
    if classes is None and is_text:
        classes = sorted(written)
        number_of = {name: number for number, name in enumerate(classes)}
    elif classes is None:
        number_of = {label: number for label, number in numbers.items() if number < MAX_CLASSES}
        classes = [str(number) for number in range(max(number_of.values(), default=-1) + 1)]
    else:
        by_name = _match_names(written, numbers, classes)
        by_position = {label: number for label, number in numbers.items() if number < len(classes)}
        if is_text or len(by_name) == len(written) or len(by_name) > len(by_position):
            number_of = by_name
            is_text = True
        else:
            number_of = by_position
            problems += _names_taken_as_positions(path, by_name, by_position, classes)

    targets = [number_of.get(label) for label in labels]
    if len(number_of) < len(counts):
        rows_with: dict[str, list[int]] = defaultdict(list)
        for index, label in enumerate(labels):
            if label not in number_of:
                rows_with[label].append(index)
        for label, indices in rows_with.items():
            reason, hint = _why_refused(label, is_text, classes, options)
            message = f"{path}, line {lines[indices[0]]}: {reason}. {hint}"
            problems.append(Problem("bad-label", message, indices, reason))
    return Labels(targets, classes, problems)


def _meant_as_numbers(counts: Counter[str]) -> bool:
    """Tell numbers with a slip in them from names of which a few happen to be digits."""
    numbers = words = 0
    for label, count in counts.items():
        if is_number(label):
            numbers += count
        elif label.lower() not in _GAPS:
            words += count
    return numbers > 0 and numbers >= words


def _match_names(written: list[str], numbers: dict[str, int], classes: list[str]) -> dict[str, int]:
    """Number each label that names a class. ``2.0`` and ``2`` both name the class ``02``."""
    position_of_name = {name: position for position, name in enumerate(classes)}
    positions_of_number = defaultdict(list)
    for position, name in enumerate(classes):
        positions_of_number[whole_number(name)].append(position)
    matched = {}
    for label in written:
        if label in position_of_name:
            matched[label] = position_of_name[label]
        elif label in numbers and len(positions_of_number[numbers[label]]) == 1:
            matched[label] = positions_of_number[numbers[label]][0]
    return matched


def _names_taken_as_positions(
    path: Path, by_name: dict[str, int], by_position: dict[str, int], classes: list[str]
) -> list[Problem]:
    """With the classes 1, 2, J and K, the labels 1, 2 and 3 could be names with a slip."""
    for label, position in by_position.items():
        if by_name.get(label, position) != position:
            message = (
                f"{path}: not every label is the name of a class, so all were taken as positions "
                f"in the list of classes, and {label} means {quoted(classes[position])}. If they "
                "are names, correct those that name no class."
            )
            return [Problem("remark", message)]
    return []


def _why_refused(
    label: str, is_text: bool, classes: list[str], options: Options
) -> tuple[str, str]:
    """Return what is wrong with a label, and the fix."""
    if not label:
        return "the label is empty", "Fill it in, or delete the row."
    if not is_text and whole_number(label) is None:
        reason = (
            f"the label {quoted(label)} is not a whole number from 0 up, in a column of numbers"
        )
        advice = "Correct it, or list them all in {} if the labels are names."
        return reason, options.offer("classes", advice, "Correct it.")
    if options.classes is None:
        reason = f"the label {shortened(label, 80)} is too large"
        advice = "Number the classes from 0, or list them all in {} if the labels are names."
        return reason, options.offer("classes", advice, "Number the classes from 0.")
    reason = (
        f"the label {quoted(label)} is outside the {len(classes)} classes ({first_few(classes)})"
    )
    return reason, options.offer("classes", "Correct it, or add its class to {}.", "Correct it.")
