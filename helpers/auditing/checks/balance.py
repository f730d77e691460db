"""How many images each class has."""

import statistics
from collections import Counter
from collections.abc import Iterator

from ...errors import counted, first_few, quoted, shortened
from ..findings import Issue, Kind
from ..scanning import Scanned, training_split
from .labels import bad_labels

CLASS_COUNTS = Kind("class-counts", "Labelled images")
EMPTY_CLASSES = Kind("empty-classes", "Classes with no image in a split")
RARE_CLASSES = Kind("rare-classes", "Classes with under a tenth of the usual number of images")
UNLABELLED = Kind("unlabelled", "Images with no label")
KINDS = [CLASS_COUNTS, EMPTY_CLASSES, RARE_CLASSES, UNLABELLED]

_MOST_CLASSES_TO_LIST = 10


def check(splits: list[Scanned]) -> Iterator[Issue]:
    training = training_split(splits)
    for split in splits:
        name = split.samples.name
        if not split.is_labelled:
            read = sum(1 for _ in split.labels_read())
            if read:
                yield Issue(UNLABELLED, name, weight=read)
            continue
        counts = _count_classes(split, training)
        if not counts:  # labels that are no classes, such as numbers to predict
            continue
        yield Issue(CLASS_COUNTS, f"{name}: {_summary(counts)}", weight=counts.total())
        for class_name in split.samples.classes:
            if class_name not in counts:
                yield Issue(EMPTY_CLASSES, f"{name}: {quoted(class_name)}")
        usual = statistics.median_high(counts.values())
        for label, count in counts.items():
            if count < usual / 10:
                yield Issue(RARE_CLASSES, f"{name}: {shortened(repr(label))} has {count:,}")


def _count_classes(split: Scanned, training: Scanned) -> Counter[int | str]:
    bad = bad_labels(split, training)
    counts: Counter[int | str] = Counter()
    good = Counter(label for index, label in enumerate(split.labels) if index not in bad)
    for label, count in good.items():
        if isinstance(label, int | str):
            counts[split.name_of(label)] += count
    return counts


def _summary(counts: Counter[int | str]) -> str:
    fewest, most = min(counts.values()), max(counts.values())
    if fewest == most:
        return f"{counted(len(counts), 'class')} of {most:,}"
    if len(counts) > _MOST_CLASSES_TO_LIST:
        return f"{counted(len(counts), 'class')} of {fewest:,} to {most:,}"
    parts = [f"{label!r} has {count:,}" for label, count in counts.most_common()]
    return first_few(parts, _MOST_CLASSES_TO_LIST)
