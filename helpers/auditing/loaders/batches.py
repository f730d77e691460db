"""Taking anyone's batch apart, and keeping a few numbers about it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence, unpack_sequence

from ...items import as_array, image_and_label

_CHANNELS = (1, 3, 4)
_SMALLEST_GREY_SIDE = 16


class BatchStats:
    """What the checks need to know of one batch."""

    def __init__(self, batch: Any) -> None:
        samples, labels = _samples_and_labels(batch)
        # Samples of different sizes come as a list, and the first stands for them all.
        block = samples[0][None] if isinstance(samples, list) else samples
        if block.dtype.kind not in "buif":
            raise TypeError(f"Expected a batch that starts with numbers, not {block.dtype}.")
        self.dtype = block.dtype
        self.shape = block.shape
        self.images = _image_stats(block)
        self.labels = _one_each(labels)
        self.digests = [hash(sample.tobytes()) for sample in samples]
        self.blanks = [hash(sample.tobytes()) for sample in samples if _is_blank(sample)]

        values = np.concatenate([[], *samples], axis=None, dtype=float)
        self.is_finite = bool(np.isfinite(values).all())
        self.moments = np.array([values.size, values.sum(), np.square(values).sum()])
        self.low = values.min(initial=np.inf)
        self.high = values.max(initial=-np.inf)
        if isinstance(labels, torch.Tensor) and not labels.isfinite().all():
            self.is_finite = False


class ImageStats:
    """The values of a batch of images, channel by channel."""

    def __init__(self, block: np.ndarray) -> None:
        self.is_channels_last = block.shape[3] in _CHANNELS and block.shape[1] not in _CHANNELS
        if self.is_channels_last:
            block = block.transpose(0, 3, 1, 2)
        self.lows = block.min(axis=(0, 2, 3)).astype(float)
        self.highs = block.max(axis=(0, 2, 3)).astype(float)
        self.means = block.mean(axis=(2, 3), dtype=float)  # for each image and channel
        is_zero = block == 0
        is_partly_zero = is_zero.any(axis=1) & ~is_zero.all(axis=1)
        self.extremes = [is_zero.mean(), (block == 1).mean(), is_partly_zero.mean()]


def _image_stats(block: np.ndarray) -> ImageStats | None:
    if block.ndim == 3 and min(block.shape[1:]) >= _SMALLEST_GREY_SIDE:
        block = block[:, None]
    if block.ndim != 4 or block.size == 0:
        return None
    if block.shape[1] == 1 and not _is_grey_picture(block):
        return None
    return ImageStats(block)


def _is_grey_picture(block: np.ndarray) -> bool:
    """Spectrograms and sequences have one channel too, but no usual scale."""
    if block.shape[2] == block.shape[3]:
        return bool(block.max() >= -block.min() / 4)  # decibels are mostly below 0
    return bool(block.min() >= 0 and (block.max() <= 1 or (block == block.round()).all()))


def _samples_and_labels(batch: Any) -> tuple[Any, Any]:
    """Return the inputs as one array, or as a list of arrays if they came as a list."""
    if isinstance(batch, PackedSequence):  # which is a tuple too
        batch = [batch]
    try:
        inputs, labels = image_and_label(batch)
    except TypeError:  # a dict with no image in it, such as a tokenizer's
        inputs, labels = image_and_label({**batch, "x": batch})
    if isinstance(inputs, Mapping):
        inputs = next((part for part in inputs.values() if getattr(part, "ndim", 0) > 1), None)
    if isinstance(inputs, PackedSequence):
        inputs = unpack_sequence(inputs)
    if isinstance(inputs, list | tuple):
        samples = [as_array(sample) for sample in inputs]
        is_batch_of_images = samples[0].ndim == 4  # as each of several views is
        return samples[0] if is_batch_of_images else samples, labels

    block = as_array(inputs)
    column = _one_each(labels)
    if block.ndim in (2, 3) and column.size:
        if len(block) != len(column) == block.shape[1]:
            block = block.swapaxes(0, 1)  # pad_sequence puts time first
        if column.dtype.kind == "i" and column.min() > 0 and column.max() == block.shape[1]:
            labels = None  # they are the lengths that come with padded sequences
    return block, labels


def _one_each(labels: Any) -> np.ndarray:
    """Return the labels if each sample has one number or text, and otherwise an empty array."""
    if isinstance(labels, list | tuple) and all(isinstance(label, str) for label in labels):
        return np.array(labels, dtype=object)
    is_array = isinstance(labels, torch.Tensor | np.ndarray)
    if is_array and labels.ndim > 0 and labels.shape[1:] in ((), (1,)):
        return as_array(labels).copy()
    return np.array([])


def _is_blank(sample: np.ndarray) -> bool:
    if sample.ndim == 3 and len(sample) == 3:  # Normalize gives each channel another value
        return bool((sample == sample[:, :1, :1]).all())
    return sample.size == 0 or bool(sample.min() == sample.max())
