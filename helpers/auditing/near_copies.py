"""The check for images that show the same picture without having the same pixels."""

from collections.abc import Iterator

import numpy as np

from . import kinds
from .findings import Issue, Item, Split
from .grouping import joined
from .near.finding import near_copies
from .near.windows import SIDE
from .scanning import identical_groups


def near_duplicates(splits: list[Split]) -> Iterator[Issue]:
    groups: list[list[Item]] = []  # an image and its exact copies in a split are searched as one
    facts, ranges, split_numbers = [], [], []
    for number, split in enumerate(splits):
        start = len(groups)
        for items in identical_groups(split).values():
            if split.facts[items[0].position].thumbnail:
                groups.append(items)
                facts.append(split.facts[items[0].position])
                split_numbers.append(number)
        ranges.append(range(start, len(groups)))
    if len(groups) < 2:
        return
    stored = b"".join(one.thumbnail for one in facts)
    thumbnails = np.frombuffer(stored, np.uint8).reshape(-1, SIDE, SIDE)
    pairs = near_copies(thumbnails, np.minimum([one.size for one in facts], SIDE), ranges)

    within = []
    original_of: dict[int, int] = {}
    # A copy in training matters most, and then the closest.
    for pair in sorted(pairs, key=lambda pair: (split_numbers[pair.earlier], -pair.agreement)):
        if split_numbers[pair.later] == split_numbers[pair.earlier]:
            within.append((pair.earlier, pair.later))
        else:
            original_of.setdefault(pair.later, pair.earlier)

    first_with = {one.digest: position for position, one in reversed(list(enumerate(facts)))}
    for later, earlier in sorted(original_of.items()):
        if first_with[facts[later].digest] == later:  # with an exact copy too, it is a plain leak
            original = groups[earlier][0]
            for item in groups[later]:
                yield Issue(kinds.NEAR_LEAK, f"{item} ~ {original}", [item, original])
    for positions in sorted(map(sorted, joined(within))):
        items = [item for position in positions for item in groups[position]]
        yield Issue(kinds.NEAR_COPIES, " ~ ".join(map(str, items)), items)
