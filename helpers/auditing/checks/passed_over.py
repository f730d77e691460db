"""What the readers did not read."""

from collections.abc import Iterator

from ..findings import Issue, Item, Kind
from ..scanning import Scanned

SKIPPED = Kind(
    "skipped",
    "Images, label tables and folders that were not read",
    advice="If they are data, give their folder or table as a path of its own, or list the images "
    "in a table; save other formats as PNG or CSV first. If not, move them out of the folder.",
    lesson="10",
)
CLUTTER = Kind("clutter", "Hidden files and folders that ImageFolder would take for data")
NOT_CHECKED = Kind("not-checked", "Things that the audit recognised and does not check")
KINDS = [SKIPPED, CLUTTER, NOT_CHECKED]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    for kind in KINDS:
        for split in splits:
            for problem in split.samples.problems_of(kind.name):
                items = [Item(split.samples, index) for index in problem.indices]
                yield Issue(kind, problem.message, items)
