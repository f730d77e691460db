"""Whether a loader prepares its samples as the training loader does."""

import math
from collections.abc import Iterator

import numpy as np

from ..epochs import Epoch, Run
from ..findings import Issue, Kind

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

_FEWEST_SAMPLES = 16  # fewer may all be dark or all be blue by chance
_TOO_LARGE_A_RATIO = 1.6  # of two stds; the two most usual ways to normalise are 2.2 apart
_STANDARD_ERRORS = 5


def check(run: Run) -> Iterator[Issue]:
    if run.like is None or not run.first.moments[0] or not run.like.moments[0]:
        return
    batches = len(run.first.batch_sizes)
    if _scales_differ(run.first, run.like):
        text = f"here {_describe(run.first)}; in training {_describe(run.like)}"
        yield Issue(DIFFERENT_SCALE, text, weight=batches)
    elif _channels_are_swapped(run.first, run.like):
        text = f"the channels' means are {_means(run.first)}, and in training {_means(run.like)}"
        yield Issue(SWAPPED_CHANNELS, text, weight=batches)


def _mean_and_std(epoch: Epoch) -> tuple[float, float]:
    count, total, squares = epoch.moments
    return total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0))


def _describe(epoch: Epoch) -> str:
    mean, std = _mean_and_std(epoch)
    return (
        f"the values run from {epoch.low:.3g} to {epoch.high:.3g} (mean {mean:.2g}, std {std:.2g})"
    )


def _means(epoch: Epoch) -> str:
    return ", ".join(f"{mean:.2f}" for mean in np.concatenate(epoch.images.means).mean(axis=0))


def _scales_differ(here: Epoch, training: Epoch) -> bool:
    if not here.has_images and here.dtypes[0].kind != "f":
        return False  # tokens have no scale
    (mean, std), (training_mean, training_std) = _mean_and_std(here), _mean_and_std(training)
    larger, smaller = max(std, training_std), min(std, training_std)
    slack = 0.1 * (training.high - training.low)
    if max(abs(here.low - training.low), abs(here.high - training.high)) <= slack:
        return False  # black and white are where they are in training: only the pictures differ
    if here.has_images and _only_one_is_centred(here, training):
        return True
    is_within = training.low - slack <= here.low and here.high <= training.high + slack
    if is_within and len(here.digests) < _FEWEST_SAMPLES and larger < 10 * smaller:
        return False
    return larger > _TOO_LARGE_A_RATIO * smaller or abs(mean - training_mean) > 1.5 * larger


def _only_one_is_centred(here: Epoch, training: Epoch) -> bool:
    """Tell 0..1 from -1..1, which the std alone does not if training adds black padding."""
    centred, other = sorted([here, training], key=lambda epoch: epoch.low)
    is_large_enough = len(other.digests) >= _FEWEST_SAMPLES
    return is_large_enough and centred.low < -0.75 and other.low >= 0 and other.high <= 1


def _channels_are_swapped(here: Epoch, training: Epoch) -> bool:
    """Most sets are redder or bluer on average. Say whether this one leans the opposite way."""
    for epoch in (here, training):
        lows = epoch.images.lows
        if not lows or len(lows[0]) != 3 or len(epoch.digests) < _FEWEST_SAMPLES:
            return False
    # As they come, and from each channel's darkest to its lightest, which undoes Normalize.
    for is_rescaled in (False, True):
        ours, theirs = _redness(here, is_rescaled), _redness(training, is_rescaled)
        error = math.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
        gap, gap_if_swapped = abs(ours.mean() - theirs.mean()), abs(ours.mean() + theirs.mean())
        if gap > _STANDARD_ERRORS * error and gap_if_swapped < gap / 2:
            return True
    return False


def _redness(epoch: Epoch, is_rescaled: bool) -> np.ndarray:
    """Return each image's mean red less its mean blue."""
    means = np.concatenate(epoch.images.means)
    if is_rescaled:
        lows, highs = epoch.images.channel_ranges()
        means = (means - lows) / np.maximum(highs - lows, 1e-12)
    redness: np.ndarray = means[:, 0] - means[:, 2]
    return redness
