"""Labels as people write them, to class numbers."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from .errors import first_few, quoted, warn
from .files import split_name
from .samples import NO_LABEL, Samples

MAX_CLASSES = 1_000_000
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")
_WHOLE_NUMBER = re.compile(r"\d{1,15}(\.0+)?|\d(\.\d+)?[eE]\+\d\d")  # 3, 03, 3.0, or NumPy's 3e+00
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "none", "null", "?", "-"}
_NO_NAME = re.compile(r"|#N/A|#[A-Z/0]+[!?]|.*\n.*", re.DOTALL)  # empty, Excel's errors, two lines


def whole_number(text: str) -> int | None:
    if _WHOLE_NUMBER.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def labelled(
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
