"""Whether a loader prepares its samples as the training loader does."""

import math
from collections.abc import Iterator

import numpy as np

from ..findings import Issue, Kind
from .epochs import Epoch, Run

DIFFERENT_SCALE = Kind(
    "different-scale",
    "Batches on another scale than the training loader's",
    advice="Scale and normalise every split in the same way, with the training set's mean and std.",
    lesson="07",
)
SWAPPED_CHANNELS = Kind(
    "swapped-channels",
    "Batches whose red and blue look swapped, compared with the training loader's",
    advice="Decode every split with the same code. OpenCV gives BGR, and Pillow gives RGB.",
    lesson="01",
)
KINDS = [DIFFERENT_SCALE, SWAPPED_CHANNELS]

_FEWEST_SAMPLES = 16  # fewer may all be dark or all be blue by luck
_TOO_LARGE_A_RATIO = 1.6  # of two stds; the two most usual ways to normalise are 2.2 apart
_STANDARD_ERRORS = 5


def check(run: Run) -> Iterator[Issue]:
    here, training = run.first, run.like
    if training is None:
        return
    has_scale = here.images or here.batches[0].dtype.kind == "f"  # which tokens have not
    if has_scale and _scales_differ(here, training):
        text = f"here {_describe(here)}; in training {_describe(training)}"
        yield Issue(DIFFERENT_SCALE, text, weight=len(here.batches))
    elif _is_colour(here) and _is_colour(training):
        ours, theirs = _redness(here), _redness(training)
        error = math.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
        distance = abs(ours.mean() - theirs.mean())
        distance_if_swapped = abs(ours.mean() + theirs.mean())
        if distance > _STANDARD_ERRORS * error and distance_if_swapped < distance / 2:
            text = f"red less blue is {ours.mean():.2f} here, and {theirs.mean():.2f} in training"
            yield Issue(SWAPPED_CHANNELS, text, weight=len(here.batches))


def _describe(epoch: Epoch) -> str:
    return (
        f"the values run from {epoch.low:.3g} to {epoch.high:.3g} "
        f"(mean {epoch.mean:.2g}, std {epoch.std:.2g})"
    )


def _scales_differ(here: Epoch, training: Epoch) -> bool:
    slack = 0.1 * (training.high - training.low)
    if max(abs(here.low - training.low), abs(here.high - training.high)) <= slack:
        return False  # black and white are where they are in training: only the pictures differ
    smaller, larger = sorted([here.std, training.std])
    if len(here.digests) < _FEWEST_SAMPLES:
        return larger > 10 * smaller
    # The std alone does not tell -1..1 from 0..1, if training adds black padding.
    centred, other = sorted([here, training], key=lambda epoch: epoch.low)
    if here.images and centred.low < -0.75 and other.low >= 0 and other.high <= 1:
        return True
    return larger > _TOO_LARGE_A_RATIO * smaller or abs(here.mean - training.mean) > 1.5 * larger


def _is_colour(epoch: Epoch) -> bool:
    return (
        bool(epoch.images)
        and len(epoch.images[0].lows) == 3
        and len(epoch.digests) >= _FEWEST_SAMPLES
    )


def _redness(epoch: Epoch) -> np.ndarray:
    """Return each image's mean red less its mean blue. Most sets lean one way or the other."""
    means = np.concatenate([images.means for images in epoch.images])
    lows, highs = epoch.channel_ranges()
    means = (means - lows) / np.maximum(highs - lows, 1e-12)  # which undoes Normalize
    redness: np.ndarray = means[:, 0] - means[:, 2]
    return redness
