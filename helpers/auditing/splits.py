"""Splits to a report: scan each one, and run every check."""

from collections.abc import Sequence
from concurrent.futures import Executor

from tqdm import tqdm

from ..errors import counted
from ..formats.common.images import nearly_black_warning
from ..samples import Problem, Samples
from ..workers import stopping
from .checks import CHECKS
from .findings import Issue, collect
from .report import Report
from .scanning import Scanned, scan

# The search for near copies compares every image with every other.
MOST_IMAGES_FOR_NEAR_COPIES = 250_000


def audit_splits(
    splits: Sequence[Samples],
    pool: Executor,
    *,
    near: bool,
    quiet_seconds: float,
    where_the_rest_is: str,
) -> Report:
    """Read every image once, and close the pool. The bar appears after ``quiet_seconds``."""
    total = sum(len(samples) for samples in splits)
    if near and total > MOST_IMAGES_FOR_NEAR_COPIES:
        near = False
        message = (
            f"near copies: the search is left out above {MOST_IMAGES_FOR_NEAR_COPIES:,} images. "
            "Audit a part of the training split at a time, with the other splits"
        )
        splits[0].problems.append(Problem("not-checked", message))
    scanned = []
    with (
        stopping(pool),
        tqdm(total=total, desc="Auditing", unit="image", delay=quiet_seconds) as bar,
    ):
        for samples in splits:
            split = Scanned(samples, facts=[], labels=[])
            for facts, label in scan(samples, pool, near):
                split.facts.append(facts)
                split.labels.append(label)
                bar.update()
            samples.targets = split.labels  # some labels come only with their images
            _remark_on_dim_images(split)
            if near:
                _remark_on_small_images(split)
            scanned.append(split)

    examples: list[Issue] = []
    for module in CHECKS:
        examples += module.check(scanned)
    findings, notes = collect(examples, [kind for module in CHECKS for kind in module.KINDS])
    scope = f"{counted(total, 'image')} in {counted(len(splits), 'split')}"
    return Report(findings, notes, scope, splits, where_the_rest_is)


def _remark_on_dim_images(split: Scanned) -> None:
    dim = [index for index, facts in enumerate(split.facts) if facts.is_nearly_black]
    if dim:
        what = f"{split.samples.where(dim[0])} (one of {len(dim):,})"
        split.samples.problems.append(Problem("remark", nearly_black_warning(what), dim))


def _remark_on_small_images(split: Scanned) -> None:
    small = sum(not (facts.thumbnail or facts.fault or facts.is_blank) for facts in split.facts)
    if small:
        message = f"Too small to search for near copies: {small:,} in {split.samples.name}."
        split.samples.problems.append(Problem("remark", message))
