"""The values of an epoch's images, channel by channel, in a few numbers for each batch."""

from dataclasses import dataclass, field

import numpy as np

_CHANNELS = (1, 3, 4)
_SMALLEST_GREY_SIDE = 16


@dataclass
class ImageStats:
    shape: tuple[int, ...] = ()  # of a batch, as it came
    channels_last: int = 0
    lows: list[np.ndarray] = field(default_factory=list)  # one for each channel of each batch
    highs: list[np.ndarray] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    means: list[np.ndarray] = field(default_factory=list)  # one for each channel of each image
    # Shares: of values that are 0, of values that are 1, and of pixels that are 0 only in part.
    extremes: list[list[float]] = field(default_factory=list)

    def add(self, block: np.ndarray) -> None:
        """Note a batch, if it is one of images."""
        shape = block.shape
        if block.ndim == 3 and min(shape[1:]) >= _SMALLEST_GREY_SIDE:
            block = block[:, None]
        if block.ndim != 4 or block.size == 0:
            return
        if block.shape[1] == 1 and not _is_grey_picture(block):
            return
        self.shape = shape
        if block.shape[3] in _CHANNELS and block.shape[1] not in _CHANNELS:
            self.channels_last += 1
            block = block.transpose(0, 3, 1, 2)
        if np.isfinite(block).all() and (not self.lows or len(self.lows[0]) == block.shape[1]):
            self.lows.append(block.min((0, 2, 3)).astype(float))
            self.highs.append(block.max((0, 2, 3)).astype(float))
            self.spreads.append(float(block.std(dtype=float)))
            self.means.append(block.mean((2, 3), dtype=float))
            is_zero = block == 0
            is_partly_zero = is_zero.any(axis=1) & ~is_zero.all(axis=1)
            self.extremes.append([is_zero.mean(), (block == 1).mean(), is_partly_zero.mean()])

    def channel_ranges(self) -> tuple[np.ndarray, np.ndarray]:
        return np.min(self.lows, axis=0), np.max(self.highs, axis=0)


def _is_grey_picture(block: np.ndarray) -> bool:
    """Tell grey images from spectrograms and sequences of features, which have no usual scale."""
    height, width = block.shape[2:]
    if block.min() < 0:  # normalised, or decibels
        return bool(height == width and block.max() > -block.min() / 4)
    return bool(height == width or block.max() <= 1 or np.array_equal(block, block.round()))
