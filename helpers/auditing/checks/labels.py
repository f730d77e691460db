"""Labels that a model for the training classes could not be given."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...errors import shortened
from ..findings import Issue, Item, Kind
from ..scanning import Scanned, training_split
from .class_mapping import differences

BAD_LABEL = Kind(
    "bad-label",
    "Labels that are not one of the classes",
    advice="Correct them. With C classes, the labels run from 0 to C - 1.",
    lesson="04",
)
KINDS = [BAD_LABEL]

_MOST_UNEVEN_CLASSES = 20  # more whole numbers than this, some far rarer, may well be ages
_MOST_MARKS = 2  # for "no label", like -1; more negative numbers are amounts, like temperatures


def check(splits: list[Scanned]) -> Iterator[Issue]:
    training = training_split(splits)
    for split in splits:
        for index, reason in sorted(bad_labels(split, training).items()):
            item = Item(split.samples, index)
            yield Issue(BAD_LABEL, f"{item} ({reason})", [item])


def bad_labels(split: Scanned, training: Scanned) -> dict[int, str]:
    """Return the position of each bad label, and what is wrong with it."""
    if not split.is_labelled:
        return {}
    classes = set(split.samples.classes or training.samples.classes)
    outputs = _model_outputs(split, training)
    bad = {label for label in set(split.labels) if _is_bad(label, outputs, classes)}
    negative = {label for label in training.labels if isinstance(label, int) and label < 0}
    if not classes and len(negative) > _MOST_MARKS:
        bad = {label for label in bad if not isinstance(label, int)}
    reasons = {}
    if bad:
        for index, label in split.labels_read():
            if label in bad:
                reasons[index] = f"the label {shortened(repr(label))}"
    for problem in split.samples.problems_of("bad-label"):
        for index in problem.indices:
            reasons[index] = problem.reason
    return reasons


def _model_outputs(split: Scanned, training: Scanned) -> int:
    """Return how many classes the labels must fit, or 0 if that is not known."""
    if differences(split, training):  # which is a finding of its own
        return len(split.samples.classes)
    if training.samples.classes:
        return len(training.samples.classes)
    seen = set(training.labels) - {None}
    if seen and seen == set(range(len(seen))) and not _may_be_amounts(training.labels):
        return len(seen)
    return len(split.samples.classes)


def _may_be_amounts(labels: list[Any]) -> bool:
    """Tell whole numbers to predict, such as ages, from the numbers of classes."""
    counts = Counter(label for label in labels if label is not None).values()
    return len(counts) > _MOST_UNEVEN_CLASSES and min(counts) < max(counts) / 3


def _is_bad(label: Any, outputs: int, classes: set[str]) -> bool:
    if isinstance(label, int):
        return label < 0 or 0 < outputs <= label
    if isinstance(label, str):
        return bool(classes) and label not in classes
    return label is None or label != label  # only NaN differs from itself
