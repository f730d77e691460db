"""Classes that are probably not the ones that the user means."""

from collections import defaultdict
from collections.abc import Iterator

from ...formats.common.odd_labels import odd_names, too_many_classes
from ..findings import Example, Item, Kind
from ..scanning import Scanned, training_split

ODD_LABELS = Kind(
    "odd-labels",
    "Classes that look like slips, joined labels or ids",
    advice="Spell each class in one way, and give each image one. Check above that the labels "
    "come from the right column or folders.",
    lesson="10",
)
KINDS = [ODD_LABELS]


def check(splits: list[Scanned]) -> Iterator[Example]:
    items_of: dict[str, list[Item]] = defaultdict(list)
    training = training_split(splits)
    training_names = set()
    for split in splits:
        if not split.samples.classes and too_many_classes(set(split.labels), len(split.labels)):
            continue  # a dataset that names no classes may have captions, or numbers to predict
        for index, label in enumerate(split.labels):
            name = split.name_of(label)
            if isinstance(name, str):
                items_of[name].append(Item(split.samples, index))
                if split is training:
                    training_names.add(name)

    oddities = odd_names(items_of) + too_many_classes(training_names, len(training.labels))
    for oddity in oddities:
        items = [item for name in sorted(oddity.classes) for item in items_of[name]]
        yield Example(ODD_LABELS, oddity.text, items, weight=len(oddity.classes))
