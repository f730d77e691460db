"""Blank images, as when a dataset hides its errors behind zeros."""

from collections import Counter
from collections.abc import Iterator

import torch

from ..epochs import Run
from ..findings import Issue, Kind

BLANK_BATCHES = Kind(
    "blank-batches",
    "Batches with blank images",
    advice="Look for an except that returns zeros, a cast of values in 0..1 to integers, or a "
    "crop that misses the picture.",
    lesson="17",
)
KINDS = [BLANK_BATCHES]

# A set may truly have a few blank images, such as tiles of empty sky.
_TOO_LARGE_A_SHARE = 0.1
_FEWEST_BLANKS = 4


def check(run: Run) -> Iterator[Issue]:
    epoch = run.first
    counts = Counter(digest for digest in epoch.digests if digest in epoch.flat)
    if not epoch.has_images or not counts or _is_placeholder(run):
        return
    blank, count = counts.most_common(1)[0]
    is_common = count >= max(len(epoch.digests) * _TOO_LARGE_A_SHARE, _FEWEST_BLANKS)
    batches = 0
    for digests in epoch.digests_by_batch():
        is_all_blank = digests.count(blank) == len(digests) >= _FEWEST_BLANKS
        batches += is_all_blank or (is_common and blank in digests)
    text = f"{count:,} of {len(epoch.digests):,} images are one and the same colour"
    yield Issue(BLANK_BATCHES, text, weight=batches)


def _is_placeholder(run: Run) -> bool:
    """Know ``load_prune_data``, whose whole dataset is one number, and is meant to be."""
    dataset = getattr(run.loader, "dataset", None)
    return isinstance(dataset, torch.Tensor) and not any(dataset.stride())
