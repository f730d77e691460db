"""The check for images that show the same picture without having the same pixels."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from . import kinds
from .findings import Issue, Item, Split
from .near.finding import near_copies
from .near.search import View
from .near.second_look import is_one_picture
from .near.windows import SIDE
from .scanning import grey_picture_of, identical_groups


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
    pairs = near_copies(thumbnails, np.array([one.size for one in facts]), ranges)

    within = DisjointSet(range(len(groups)))
    original_of: dict[int, int] = {}
    # A copy in training matters most, and then the closest.
    for pair in sorted(pairs, key=lambda pair: (split_numbers[pair.earlier], -pair.agreement)):
        is_within = split_numbers[pair.later] == split_numbers[pair.earlier]
        if within.connected(pair.later, pair.earlier) if is_within else pair.later in original_of:
            continue  # it would add nothing, and a second look reads both images again
        if pair.doubt and not _passes(groups[pair.later][0], groups[pair.earlier][0], pair.doubt):
            continue
        if is_within:
            within.merge(pair.earlier, pair.later)
        else:
            original_of[pair.later] = pair.earlier

    first_with = {one.digest: position for position, one in reversed(list(enumerate(facts)))}
    for later, earlier in sorted(original_of.items()):
        if first_with[facts[later].digest] == later:  # with an exact copy too, it is a plain leak
            original = groups[earlier][0]
            for item in groups[later]:
                yield Issue(kinds.NEAR_LEAK, f"{item} ~ {original}", [item, original])
    for positions in sorted(sorted(group) for group in within.subsets() if len(group) > 1):
        items = [item for position in positions for item in groups[position]]
        yield Issue(kinds.NEAR_COPIES, " ~ ".join(map(str, items)), items)


def _passes(later: Item, earlier: Item, view: View) -> bool:
    one, other = grey_picture_of(later), grey_picture_of(earlier)
    return one is not None and other is not None and is_one_picture(one, other, view)
