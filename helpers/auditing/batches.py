"""Taking anyone's batch apart: into its samples, and their labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence, unpack_sequence

from ..items import as_array, image_and_label


class Parts(NamedTuple):
    blocks: list[np.ndarray]  # samples along the first axis; one block, unless their shapes differ
    labels: Any


def take_apart(batch: Any) -> Parts:
    inputs, labels = _inputs_and_labels(batch)
    if isinstance(inputs, PackedSequence):
        inputs = unpack_sequence(inputs)
    elif isinstance(inputs, Mapping):  # from a tokenizer, which puts the tokens first
        inputs = next(iter(inputs.values()))
    elif isinstance(inputs, list | tuple) and _are_views(inputs, labels):
        inputs = inputs[0]
    if isinstance(inputs, list | tuple):
        return Parts([numbers(sample)[None] for sample in inputs], labels)

    block = numbers(inputs)
    if block.ndim in (2, 3) and is_one_each(labels) and len(block) != len(labels) == block.shape[1]:
        block = block.swapaxes(0, 1)  # pad_sequence puts time first
    if _are_lengths(labels, block):
        labels = batch[2] if isinstance(batch, list | tuple) and len(batch) > 2 else None
    return Parts([block], labels)


def numbers(value: Any) -> np.ndarray:
    array = as_array(value)
    if array.dtype.kind not in "buif":
        raise TypeError(f"Expected a batch that starts with numbers, not {type(value).__name__}.")
    return array


def is_one_each(labels: Any) -> bool:
    """Say whether the labels are an array with one value for each sample."""
    is_array = isinstance(labels, torch.Tensor | np.ndarray)
    return is_array and labels.ndim > 0 and labels.shape[1:] in ((), (1,))


def _inputs_and_labels(batch: Any) -> tuple[Any, Any]:
    if isinstance(batch, PackedSequence):  # which is a tuple too
        return batch, None
    try:
        inputs, labels = image_and_label(batch)
    except TypeError:  # a dict with no image in it
        for value in batch.values():
            if isinstance(value, torch.Tensor | np.ndarray) and value.ndim > 1:
                return image_and_label({**batch, "x": value})
        raise
    if isinstance(batch, list | tuple) and is_one_each(batch[-1]) and np.ndim(labels) == 4:
        labels = batch[-1]  # two views of each image, and then the labels
    return inputs, labels


def _are_views(inputs: list[Any] | tuple[Any, ...], labels: Any) -> bool:
    """Tell a few whole batches, such as two augmented views, from a list of single samples."""
    shapes: list[Sequence[int]] = [getattr(part, "shape", ()) for part in inputs]
    if not all(shapes) or len({shape[0] for shape in shapes}) != 1:
        return False
    if is_one_each(labels) and len(labels) != len(inputs):
        return bool(len(labels) == shapes[0][0])
    return len(shapes[0]) == 4


def _are_lengths(labels: Any, block: np.ndarray) -> bool:
    """Know the lengths that come with padded sequences: the longest fills the batch."""
    if block.ndim not in (2, 3) or not is_one_each(labels):
        return False
    values = as_array(labels)
    return values.dtype.kind == "i" and values.min() > 0 and values.max() in block.shape[1:]
