"""The checks on data. Each takes the scanned splits, and yields an Issue for each case."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ..errors import counted, first_few, quoted, shortened
from ..labels import odd_classes
from . import kinds
from .findings import Issue, Item, Split
from .scanning import identical_groups

_MOST_CLASSES_TO_LIST = 10


def files(splits: list[Split]) -> Iterator[Issue]:
    for split in splits:
        for index, facts in enumerate(split.facts):
            item = Item(split, index)
            if facts.fault == "missing":
                yield Issue(kinds.MISSING, str(item), [item])
            elif facts.fault:
                yield Issue(kinds.UNREADABLE, f"{item} ({facts.fault})", [item])
            elif facts.is_clutter:
                yield Issue(kinds.CLUTTER, f"{item}, which this dataset loads: delete it", [item])
            elif facts.is_blank:
                yield Issue(kinds.BLANK, str(item), [item])


def appearance(splits: list[Split]) -> Iterator[Issue]:
    readable = [facts for split in splits for facts in split.facts if not facts.fault]
    modes = Counter(facts.mode for facts in readable)
    sizes = Counter(f"{facts.size[0]} x {facts.size[1]}" for facts in readable)
    for kind, counts in ((kinds.MODES, modes), (kinds.SIZES, sizes)):
        if len(counts) > 1:
            for name, count in counts.most_common():
                yield Issue(kind, f"{name}: {count:,}")


def labels(splits: list[Split]) -> Iterator[Issue]:
    training = _training_split(splits)
    for split in splits:
        # An item that raised gave no label.
        read = [
            (index, label)
            for index, label in enumerate(split.targets)
            if label is not None or not split.facts[index].fault
        ]
        if not split.is_labelled:
            if read:
                yield Issue(kinds.UNLABELLED, split.name, weight=len(read))
            continue
        differences = _mapping_differences(split, training)
        for text in differences:
            yield Issue(kinds.CLASS_MAPPING, f"{split.name}: {text}")

        outputs = len(split.classes) if differences else _model_outputs(split, training)
        classes = set(split.classes or training.classes)
        bad = {
            index: f"the label {shortened(repr(label))}"
            for index, label in read
            if _is_bad(label, outputs, classes)
        }
        bad |= split.bad_labels
        for index, reason in sorted(bad.items()):
            yield Issue(kinds.BAD_LABEL, f"{Item(split, index)} ({reason})", [Item(split, index)])
        good = [label for index, label in read if index not in bad and isinstance(label, int | str)]
        if good:
            yield from _balance(split, Counter(map(split.name_of, good)))


def _training_split(splits: list[Split]) -> Split:
    return next((split for split in splits if split.name == "train"), splits[0])


def _mapping_differences(split: Split, training: Split) -> list[str]:
    number_in_training = {name: number for number, name in enumerate(training.classes)}
    found = []
    for number, name in enumerate(split.classes if training.classes else []):
        if training.name_of(number) == name:
            continue
        here = f"{quoted(name)} is {number}"
        if name in number_in_training:
            found.append(f"{here}, but {number_in_training[name]} in {training.name}")
        elif name != str(number):  # a table of plain numbers has no mapping of its own
            found.append(f"{here}, but is not a class of {training.name}")
    return found


def _model_outputs(split: Split, training: Split) -> int:
    """Return how many classes the labels must fit, or 0 if that is not known."""
    seen = {label for label in training.targets if isinstance(label, int)}
    counted_up = len(seen) if seen == set(range(len(seen))) else 0
    return len(training.classes) or counted_up or len(split.classes)


def _is_bad(label: Any, outputs: int, classes: set[str]) -> bool:
    if isinstance(label, int):
        return label < 0 or 0 < outputs <= label
    if isinstance(label, str):
        return bool(classes) and label not in classes
    return label is None or label != label  # only NaN differs from itself


def _balance(split: Split, counts: Counter[Any]) -> Iterator[Issue]:
    fewest, most = min(counts.values()), max(counts.values())
    if fewest == most:
        summary = f"{counted(len(counts), 'class')} of {most:,}"
    elif len(counts) > _MOST_CLASSES_TO_LIST:
        summary = f"{counted(len(counts), 'class')} of {fewest:,} to {most:,}"
    else:
        parts = [f"{label!r} has {count:,}" for label, count in counts.most_common()]
        summary = first_few(parts, _MOST_CLASSES_TO_LIST)
    yield Issue(kinds.CLASS_COUNTS, f"{split.name}: {summary}", weight=counts.total())
    for name in split.classes:
        if name not in counts:
            yield Issue(kinds.EMPTY_CLASSES, f"{split.name}: {quoted(name)}")
    usual = statistics.median_high(counts.values())
    for label, count in counts.items():
        if count < usual / 10:
            yield Issue(kinds.RARE_CLASSES, f"{split.name}: {shortened(repr(label))} has {count:,}")


def odd_labels(splits: list[Split]) -> Iterator[Issue]:
    """A dataset that names no classes may have captions, so only named classes are looked at."""
    items_of = defaultdict(list)
    for split in splits:
        for index, label in enumerate(split.targets):
            if split.classes and isinstance(name := split.name_of(label), str):
                items_of[name].append(Item(split, index))
    for text, names in odd_classes(sorted(items_of), sum(map(len, items_of.values()))).items():
        items = [item for name in names for item in items_of[name]]
        yield Issue(kinds.ODD_LABELS, text, items, weight=len(names))


def copies(splits: list[Split]) -> Iterator[Issue]:
    first_seen: dict[bytes, Item] = {}
    for split in splits:
        for digest, items in identical_groups(split).items():
            if len(items) > 1:
                yield Issue(kinds.DUPLICATE, " = ".join(map(str, items)), items)
                yield from _conflict([one for one in items if one.position not in split.bad_labels])
            first = first_seen.setdefault(digest, items[0])
            if first.split is not split:
                for item in items:
                    yield Issue(kinds.LEAK, f"{item} = {first}", [item, first])


def _conflict(items: list[Item]) -> Iterator[Issue]:
    names = [item.split.name_of(item.split.targets[item.position]) for item in items]
    if len(set(names)) > 1:
        parts = [
            f"{item} is {shortened(repr(name))}" for item, name in zip(items, names, strict=True)
        ]
        yield Issue(kinds.LABEL_CONFLICT, ", ".join(parts), items)
