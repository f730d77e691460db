"""The values and the shape of the batches."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...items import as_array
from ..findings import Issue, Kind
from ..transforms import transform_steps
from .epochs import Epoch, Run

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
CLIPPED = Kind(
    "clipped",
    "Batches that look normalised and then clipped to 0..1",
    advice="Put Normalize last. Transforms like ColorJitter clip all values outside 0..1.",
    lesson="07",
)
BLANK_BATCHES = Kind(
    "blank-batches",
    "Batches with blank images",
    advice="Look for an except that returns zeros, a cast of values in 0..1 to integers, or a "
    "crop that misses the picture.",
    lesson="11",
)
KINDS = [NOT_FINITE, CHANNELS_LAST, UNSCALED, SCALED_TWICE, CLIPPED, BLANK_BATCHES]

# Scaled and normalised images have a std near 1 at most, stay within a few units of 0, and span
# far more than the 1 / 255 that a second division leaves.
_LARGEST_STD = 2.5
_LARGEST_VALUE = 30
_SMALLEST_SPAN = 0.05

_CLIPPING_TRANSFORMS = [
    "ColorJitter",
    "RandomPhotometricDistort",
    "RandomAdjustSharpness",
    "RandomAutocontrast",
    "RandAugment",
    "TrivialAugmentWide",
    "AutoAugment",
    "AugMix",
]

_FEWEST_BLANKS = 4  # a set may truly have a few blank images, such as tiles of empty sky


def check(run: Run) -> Iterator[Issue]:
    epoch = run.first
    not_finite = sum(not batch.is_finite for batch in epoch.batches)
    yield Issue(NOT_FINITE, f"of {len(epoch.batches):,}", weight=not_finite)
    if not epoch.images:
        return
    channels_last = sum(images.is_channels_last for images in epoch.images)
    text = f"a batch has the shape {epoch.batches[0].shape}"
    yield Issue(CHANNELS_LAST, text, weight=channels_last)
    yield from _scale(epoch)
    yield from _clipping(run)
    if epoch.blanks:
        yield _blanks(epoch)


def _scale(epoch: Epoch) -> Iterator[Issue]:
    lows, highs = epoch.channel_ranges()
    is_too_wide = epoch.std > _LARGEST_STD
    is_too_narrow = (highs - lows).max() < _SMALLEST_SPAN and epoch.blanks != epoch.digests
    text = f"the values run from {epoch.low:.3g} to {epoch.high:.3g}"
    if is_too_wide and epoch.high > _LARGEST_VALUE:
        yield Issue(UNSCALED, text, weight=len(epoch.images))
    elif is_too_wide or is_too_narrow:
        yield Issue(SCALED_TWICE, text, weight=len(epoch.images))


def _clipping(run: Run) -> Iterator[Issue]:
    epoch = run.first
    steps = transform_steps(run.dataset)
    is_normalised = False
    is_known = bool(steps)  # torchvision's own steps may make many zeros, and rightly so
    for step in steps:
        name = type(step).__name__
        if is_normalised and name in _CLIPPING_TRANSFORMS:
            yield Issue(CLIPPED, f"{name} comes after Normalize", weight=len(epoch.images))
            return
        if name == "Normalize" and as_array(getattr(step, "mean", 0)).any():
            is_normalised = True
        if name in ("Lambda", "Normalize") or not type(step).__module__.startswith("torchvision."):
            is_known = False

    # Clipping leaves a fifth to a half of a photo's values at 0. So does black padding, but that is
    # 0 in every channel at once, and a drawing has few values between 0 and 1.
    zeros, ones, partly_zero = np.mean([images.extremes for images in epoch.images], axis=0)
    looks_clipped = zeros > 0.18 and partly_zero > 0.08 and zeros + ones < 0.85
    if looks_clipped and epoch.low == 0 and epoch.high == 1 and not is_known:
        text = f"{zeros + ones:.0%} of the values are exactly 0 or 1"
        yield Issue(CLIPPED, text, weight=len(epoch.images))


def _blanks(epoch: Epoch) -> Issue:
    blank, count = Counter(epoch.blanks).most_common(1)[0]
    is_common = count >= max(len(epoch.digests) / 10, _FEWEST_BLANKS)
    batches = 0
    for batch in epoch.batches:
        is_all_blank = batch.blanks.count(blank) == len(batch.digests) >= _FEWEST_BLANKS
        batches += is_all_blank or (is_common and blank in batch.blanks)
    text = f"{count:,} of {len(epoch.digests):,} images are one and the same colour"
    return Issue(BLANK_BATCHES, text, weight=batches)
