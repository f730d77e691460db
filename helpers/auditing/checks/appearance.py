"""Images of different modes or sizes, and blank ones."""

from collections import Counter
from collections.abc import Iterator

from ..findings import Issue, Item, Kind
from ..scanning import Scanned

MODES = Kind("modes", "Different modes")
SIZES = Kind("sizes", "Different sizes")
BLANK = Kind("blank", "Images of a single colour")
KINDS = [MODES, SIZES, BLANK]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    modes: Counter[str] = Counter()
    sizes: Counter[tuple[int, ...]] = Counter()
    for split in splits:
        for index, facts in enumerate(split.facts):
            if facts.fault:
                continue
            modes[facts.mode] += 1
            sizes[facts.size] += 1
            if facts.is_blank:
                item = Item(split.samples, index)
                yield Issue(BLANK, str(item), [item])
    if len(modes) > 1:
        for mode, count in modes.most_common():
            yield Issue(MODES, f"{mode}: {count:,}")
    if len(sizes) > 1:
        for (width, height), count in sizes.most_common():
            yield Issue(SIZES, f"{width} x {height}: {count:,}")
