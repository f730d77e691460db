"""From findings to decisions: which images belong together, and which to leave out."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress

from . import kinds
from .findings import Finding, Issue, Item, Split
from .folders import split_order
from .grouping import joined

_COPIES = kinds.DUPLICATE, kinds.LEAK, kinds.NEAR_LEAK, kinds.NEAR_COPIES
_BROKEN = kinds.MISSING, kinds.UNREADABLE, kinds.BAD_LABEL, kinds.CLUTTER


def copy_groups(findings: list[Finding]) -> list[list[Item]]:
    return joined(issue.items for issue in _issues(findings) if issue.kind in _COPIES)


def problems(findings: list[Finding], splits: Sequence[Split]) -> dict[Item, str]:
    """Say why to leave each image out. Of several reasons, the one that is set last stands."""
    found: dict[Item, str] = {}
    for issue in _issues(findings):
        if issue.kind in (kinds.DUPLICATE, kinds.NEAR_COPIES):
            found |= _among_copies(issue)

    # The training image goes, so that a test set stays whole.
    in_order = sorted(splits, key=lambda split: split_order(split.name))
    for group in copy_groups(findings):
        last = max((item.split for item in group), key=in_order.index)
        found |= {item: "leak" for item in group if item.split is not last}
    for issue in _issues(findings):
        if issue.kind in _BROKEN:
            found |= dict.fromkeys(issue.items, issue.kind.name)
    return found


def _issues(findings: list[Finding]) -> list[Issue]:
    return [issue for finding in findings for issue in finding._issues]


def _among_copies(issue: Issue) -> dict[Item, str]:
    """Keep the largest. A near copy that is just as large, such as a second shot, stays too."""
    largest = max(
        issue.items, key=lambda item: (item.label is not None, _pixels(item), file_size(item))
    )
    spare = [item for item in issue.items if item != largest]
    if issue.kind == kinds.NEAR_COPIES:
        spare = [item for item in spare if _pixels(item) < _pixels(largest)]
    if len({item.label for item in (largest, *spare)} - {None}) > 1:
        return dict.fromkeys([largest, *spare], kinds.LABEL_CONFLICT.name)
    return dict.fromkeys(spare, kinds.DUPLICATE.name)


def _pixels(item: Item) -> int:
    return math.prod(item.split.facts[item.position].size)


def file_size(item: Item) -> int:
    """Return 0 if there is no file."""
    with suppress(OSError):
        return os.path.getsize(item.path or "")
    return 0
