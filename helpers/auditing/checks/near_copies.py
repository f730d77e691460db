"""Images that show the same picture without having the same pixels."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..findings import Issue, Item, Kind
from ..grouping import joined
from ..near.finding import near_copies
from ..near.judging import NearDuplicate
from ..near.windows import SIDE
from ..scanning import Facts, Scanned

NEAR_LEAK = Kind(
    "near-leak",
    "Images with a near copy in an earlier split",
    advice="Look at the pairs. Take the later image of each true pair out of its split, or split "
    "again so that each scene lies in one split only.",
    lesson="17",
)
NEAR_COPIES = Kind("near-copies", "Groups of near copies within a split")
KINDS = [NEAR_LEAK, NEAR_COPIES]


class Picture(NamedTuple):
    """An image of a split, and its exact copies there, which are searched as one."""

    split_number: int
    facts: Facts
    items: list[Item]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    pictures: list[Picture] = []
    ranges = []
    for number, split in enumerate(splits):
        start = len(pictures)
        pictures += _pictures(split, number)
        ranges.append(range(start, len(pictures)))
    if len(pictures) < 2:
        return
    stored = b"".join(picture.facts.thumbnail for picture in pictures)
    thumbnails = np.frombuffer(stored, np.uint8).reshape(-1, SIDE, SIDE)
    sizes = np.minimum([picture.facts.size for picture in pictures], SIDE)

    within, between = [], []
    for twins in near_copies(thumbnails, sizes, ranges):
        if pictures[twins.later].split_number == pictures[twins.earlier].split_number:
            within.append((twins.earlier, twins.later))
        else:
            between.append(twins)
    yield from _leaks(between, pictures)
    for group in sorted(sorted(group) for group in joined(within)):
        items = [item for position in group for item in pictures[position].items]
        yield Issue(NEAR_COPIES, " ~ ".join(str(item) for item in items), items)


def _pictures(split: Scanned, number: int) -> Iterator[Picture]:
    for indices in split.identical_groups().values():
        facts = split.facts[indices[0]]
        if facts.thumbnail:
            yield Picture(number, facts, [Item(split.samples, index) for index in indices])


def _leaks(between: list[NearDuplicate], pictures: list[Picture]) -> Iterator[Issue]:
    first_split_of: dict[bytes, int] = {}
    for picture in pictures:
        first_split_of.setdefault(picture.facts.digest, picture.split_number)
    twins_of = defaultdict(list)
    for twins in between:
        twins_of[twins.later].append(twins)

    for position, found in sorted(twins_of.items()):
        picture = pictures[position]
        if first_split_of[picture.facts.digest] < picture.split_number:
            continue  # it has an exact copy too, and so is a plain leak
        # A twin in training matters most, and then the closest.
        best = min(found, key=lambda one: (pictures[one.earlier].split_number, -one.agreement))
        twin = pictures[best.earlier].items[0]
        for item in picture.items:
            yield Issue(NEAR_LEAK, f"{item} ~ {twin}", [item, twin])
