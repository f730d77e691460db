"""Files that are not there, or cannot be decoded."""

from collections.abc import Iterator

from ..findings import Issue, Item, Kind
from ..scanning import Scanned

MISSING = Kind(
    "missing",
    "Files that are missing",
    advice="Put them back, or take them off the list.",
    lesson="04",
)
UNREADABLE = Kind(
    "unreadable",
    "Images that cannot be read",
    advice="Copy them again, or take them out of the set.",
    lesson="10",
)
KINDS = [MISSING, UNREADABLE]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    for split in splits:
        for problem in split.samples.problems_of("missing"):
            if problem.reason:  # the reader suspects the folder
                yield Issue(MISSING, f"{split.samples.name}: {problem.reason}", weight=0)
        for index, facts in enumerate(split.facts):
            if not facts.fault:
                continue
            item = Item(split.samples, index)
            text = f"{item} ({facts.reason})" if facts.reason else str(item)
            yield Issue(MISSING if facts.fault == "missing" else UNREADABLE, text, [item])
