"""Splits to a report: scan each one, and run every check."""

from collections.abc import Iterable
from concurrent.futures import Executor

from tqdm import tqdm

from ..errors import counted
from ..fast.workers import stopping
from ..images import nearly_black_warning
from . import checks, kinds
from .findings import Issue, Item, Split, collect
from .near_copies import near_duplicates
from .report import Report
from .scanning import scan

CHECKS = [
    checks.files,
    checks.appearance,
    checks.labels,
    checks.odd_labels,
    checks.copies,
    near_duplicates,
]
# The search for near copies compares every image with every other.
MOST_IMAGES_FOR_NEAR_COPIES = 250_000


def audit_splits(
    splits: list[Split],
    pool: Executor,
    near: bool,
    quiet_seconds: float,
    found_so_far: Iterable[Issue] = (),
) -> Report:
    """Read every image once, and close the pool. The bar appears after ``quiet_seconds``."""
    issues = list(found_so_far)
    total = sum(len(split.targets) for split in splits)
    if near and total > MOST_IMAGES_FOR_NEAR_COPIES:
        near = False
        text = (
            f"near copies: the search is left out above {MOST_IMAGES_FOR_NEAR_COPIES:,} images. "
            "Audit a part of the training split at a time, with the other splits"
        )
        issues.append(Issue(kinds.NOT_CHECKED, text))
    with stopping(pool), tqdm(None, "Auditing", total, unit="image", delay=quiet_seconds) as bar:
        for split in splits:
            for facts in scan(split, pool, near):
                split.facts.append(facts)
                bar.update()
            _add_remarks(split, near)
    for check in CHECKS:
        issues += check(splits)
    scope = f"{counted(total, 'image')} in {counted(len(splits), 'split')}"
    return Report(*collect(issues, kinds.KINDS), scope, splits)


def _add_remarks(split: Split, near: bool) -> None:
    if dim := [index for index, facts in enumerate(split.facts) if facts.is_nearly_black]:
        split.remarks.append(nearly_black_warning(f"{Item(split, dim[0])} (one of {len(dim):,})"))
    small = sum(not (facts.thumbnail or facts.fault or facts.is_blank) for facts in split.facts)
    if near and small:
        split.remarks.append(f"Too small to search for near copies: {small:,} in {split.name}.")
