"""Images with identical pixels, within a split and between splits."""

from collections.abc import Iterator

from ..findings import Issue, Item, Kind
from ..scanning import Scanned

DUPLICATE = Kind(
    "duplicate",
    "Groups of identical images within a split",
    advice="Keep one image of each group.",
    lesson="17",
)
LABEL_CONFLICT = Kind(
    "label-conflict",
    "Groups of identical images whose labels differ",
    advice="Look at each, and keep the one with the right label.",
    lesson="17",
)
LEAK = Kind(
    "leak",
    "Images that are also in an earlier split",
    advice="Keep each in one split only, or the score will be too high.",
    lesson="07",
)
KINDS = [DUPLICATE, LABEL_CONFLICT, LEAK]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    first_seen: dict[bytes, Item] = {}
    for split in splits:
        refused = split.indices_with("bad-label")
        for digest, indices in split.identical_groups().items():
            items = [Item(split.samples, index) for index in indices]
            if len(items) > 1:
                yield Issue(DUPLICATE, " = ".join(str(item) for item in items), items)
                yield from _conflict(
                    split, [item for item in items if item.position not in refused]
                )
            if digest not in first_seen:
                first_seen[digest] = items[0]
                continue
            for item in items:
                yield Issue(LEAK, f"{item} = {first_seen[digest]}", [item, first_seen[digest]])


def _conflict(split: Scanned, items: list[Item]) -> Iterator[Issue]:
    labels = [split.labels[item.position] for item in items]
    if len(set(labels)) > 1:
        parts = []
        for item, label in zip(items, labels, strict=True):
            parts.append(f"{item} is {split.quote(label)}")
        yield Issue(LABEL_CONFLICT, ", ".join(parts), items)
