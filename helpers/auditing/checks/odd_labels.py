"""Classes that are probably not the ones that the user means."""

from collections import defaultdict
from collections.abc import Iterator

from ...formats.common.odd_labels import odd_names, too_many_classes
from ..findings import Issue, Item, Kind
from ..scanning import Scanned, training_split

ODD_LABELS = Kind(
    "odd-labels",
    "Classes that look like typos, joined labels or ids",
    advice="Spell each class in one way, and give each image one. Check above that the labels "
    "come from the right column or folders.",
    lesson="10",
)
KINDS = [ODD_LABELS]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    names = {name for split in splits for name in _names_in_use(split)}
    training = training_split(splits)
    oddities = odd_names(sorted(names))
    oddities += too_many_classes(_names_in_use(training), len(training.labels))
    if not oddities:
        return
    items_of = defaultdict(list)
    for split in splits:
        for index, label in enumerate(split.labels):
            items_of[split.name_of(label)].append(Item(split.samples, index))
    for oddity in oddities:
        items = [item for name in oddity.classes for item in items_of[name]]
        yield Issue(ODD_LABELS, oddity.text, items, weight=len(oddity.classes))


def _names_in_use(split: Scanned) -> list[str]:
    names = [split.name_of(label) for label in set(split.labels)]
    names = sorted(name for name in names if isinstance(name, str))
    if not split.samples.classes and too_many_classes(names, len(split.labels)):
        return []  # a dataset that names no classes may have captions
    return names
