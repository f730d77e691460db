"""The values and the shape of the batches."""

from collections.abc import Iterator

import numpy as np

from ..epochs import Run
from ..findings import Issue, Kind

NOT_FINITE = Kind(
    "not-finite",
    "Batches with NaN or infinite values",
    advice="Look for a std of 0, a division by 0, or an empty cell in a table.",
    lesson="07",
)
CHANNELS_LAST = Kind(
    "channels-last",
    "Batches with the channels last",
    advice="Move them with permute, or use v2.ToImage.",
    lesson="01",
)
UNSCALED = Kind(
    "unscaled",
    "Batches whose values look unscaled",
    advice="Convert to uint8, and then to floats in 0..1, before Normalize.",
    lesson="01",
)
SCALED_TWICE = Kind(
    "scaled-twice",
    "Batches whose values look scaled twice",
    advice="Divide by 255 once and normalise once. Make int64 pixels uint8 before scaling them.",
    lesson="01",
)
KINDS = [NOT_FINITE, CHANNELS_LAST, UNSCALED, SCALED_TWICE]

# Scaled and normalised images have a std near 1 at most, stay within a few units of 0, and span
# far more than the 1 / 255 that a second division leaves.
_LARGEST_STD = 2.5
_LARGEST_VALUE = 30
_SMALLEST_SPAN = 0.05


def check(run: Run) -> Iterator[Issue]:
    epoch, images = run.first, run.first.images
    yield Issue(NOT_FINITE, f"of {len(epoch.batch_sizes):,}", weight=epoch.not_finite)
    yield Issue(CHANNELS_LAST, f"a batch has the shape {images.shape}", weight=images.channels_last)
    if not images.lows:
        return
    lows, highs = images.channel_ranges()
    text = f"the values run from {lows.min():.3g} to {highs.max():.3g}"
    is_too_wide = np.median(images.spreads) > _LARGEST_STD
    is_blank = set(epoch.digests) <= epoch.flat  # which has a check of its own
    is_too_narrow = (highs - lows).max() < _SMALLEST_SPAN and not is_blank
    if is_too_wide and highs.max() > _LARGEST_VALUE:
        yield Issue(UNSCALED, text, weight=len(images.lows))
    elif is_too_wide or is_too_narrow:
        yield Issue(SCALED_TWICE, text, weight=len(images.lows))
