"""Images that were normalised, and then cut back to 0..1."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...items import as_array, transform_steps
from ..epochs import Run
from ..findings import Issue, Kind

CLIPPED = Kind(
    "clipped",
    "Batches that look normalised and then clipped to 0..1",
    advice="Put Normalize last. Transforms like ColorJitter clip all values outside 0..1.",
    lesson="07",
)
KINDS = [CLIPPED]

_CLIPPING_TRANSFORMS = (
    *("ColorJitter", "RandomPhotometricDistort", "RandomAdjustSharpness", "RandomAutocontrast"),
    *("RandAugment", "TrivialAugmentWide", "AutoAugment", "AugMix"),
)

# Clipping leaves a fifth to a half of a photo's values at 0. So does black padding, but that is 0
# in every channel at once, and a drawing has few values between 0 and 1.
_FEWEST_ZEROS, _FEWEST_PARTLY_ZERO, _MOST_EXTREMES = 0.18, 0.08, 0.85


def check(run: Run) -> Iterator[Issue]:
    images = run.first.images
    if not images.lows:
        return
    steps = list(transform_steps(getattr(run.loader, "dataset", None)))
    if name := _clipping_after_normalize(steps):
        yield Issue(CLIPPED, f"{name} comes after Normalize", weight=len(images.lows))
        return
    if steps and all(_is_understood(step) for step in steps):
        return
    lows, highs = images.channel_ranges()
    zeros, ones, partly_zero = np.mean(images.extremes, axis=0)
    has_colour_cut = partly_zero > _FEWEST_PARTLY_ZERO and zeros + ones < _MOST_EXTREMES
    if (lows == 0).all() and (highs == 1).all() and zeros > _FEWEST_ZEROS and has_colour_cut:
        text = f"{zeros + ones:.0%} of the values are exactly 0 or 1"
        yield Issue(CLIPPED, text, weight=len(images.lows))


def _clipping_after_normalize(steps: list[Any]) -> str | None:
    is_normalised = False
    for step in steps:
        name = type(step).__name__
        if is_normalised and name in _CLIPPING_TRANSFORMS:
            return name
        if name == "Normalize" and np.any(as_array(getattr(step, "mean", 0))):
            is_normalised = True
    return None


def _is_understood(step: Any) -> bool:
    """Say whether a step is one of torchvision's that leaves values between 0 and 1."""
    is_torchvisions = type(step).__module__.startswith("torchvision.")
    return is_torchvisions and type(step).__name__ not in ("Lambda", "Normalize")
