"""Random crops and flips for many images at once, each image with a draw of its own.

Both classes hold the pixels. ``draw`` plans an epoch, a row for each image, and ``cut`` turns the
rows into images from 0 to 255, ``at_once`` at a time.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor

from ..errors import DataError
from .stretching import Stretches, transpose_each, weighted_rows

# From this many values on, Apple's GPU can gather zeros in place of pixels, with no error.
MPS_LIMIT = 2**31
# Working out a resize's weights takes many small calls, so several pieces share them.
_PIECES_PLANNED_AT_ONCE = 8


class BatchRandomCrop:
    """RandomCrop and a flip. Every crop is a view of one buffer, so one gather does it all.

    The buffer is one long row of bytes. Window ``k`` starts at byte ``k``, and has an image's
    strides, so each crop of each image is one of the windows::

        buffer    . . . . . a b c . d e f . g h i . . . . .      a 3 x 3 image, padded by 1
        window 0  . . .   . a b   . d e                          shifted down and to the right
        window 5            a b c   d e f   g h i                the image itself
    """

    # Values for each CPU thread to make in one go. The work is light, so calls must be few.
    values_at_once = 2**21

    def __init__(
        self, shape: Sequence[int], device: torch.device, size: Sequence[int], pad: int, flip: float
    ) -> None:
        count, channels, height, width = shape
        size, pad = (int(size[0]), int(size[1])), int(pad)  # they may be NumPy's
        self.size, self._flip, self._count = size, flip, count
        self.values_for_an_image = channels * math.prod(size)
        self.description = f"crop {size[0]} x {size[1]}, padding {pad}, flip {flip:g}"
        self._spare = (height + 2 * pad - size[0], width + 2 * pad - size[1])
        if min(self._spare) < 0:
            raise ValueError(f"The crop {size} is larger than the padded {height} x {width} image.")
        # Padding above and on the left is enough: in memory, it also follows the row or plane
        # before. The mirrored images come second, and a blank one ends the buffer.
        slots = count * (2 if flip else 1) + 1
        padded = _zeros((slots, channels, height + pad, width + pad), device)
        self._images = padded[:-1, :, pad:, pad:]
        self._slot, plane, self._row, _ = padded.stride()
        starts = (slots - 2) * self._slot + self._spare[0] * self._row + self._spare[1] + 1
        self._windows = padded.as_strided((starts, channels, *size), (1, plane, self._row, 1))
        # Where rows are short and gaps are few, it is quicker to copy a window's bytes from its
        # first to its last, gaps included, than row by row.
        span = (channels - 1) * plane + (size[0] - 1) * self._row + size[1]
        self._spans = padded.as_strided((starts, span), (1, 1))
        self._copies_spans = size[1] <= 64 and span < 1.5 * channels * math.prod(size)

    def put(self, start: int, images: Tensor) -> None:
        self._images[start:][: len(images)] = images
        if self._flip:
            self._images[self._count + start :][: len(images)] = images.flip(-1)

    def draw(self, order: Tensor, generator: torch.Generator) -> Tensor:
        top, left, coin = _uniform((3, len(order)), generator)
        slot = order + self._count * (coin < self._flip)
        top, left = (top * (self._spare[0] + 1)).long(), (left * (self._spare[1] + 1)).long()
        starts: Tensor = slot * self._slot + top * self._row + left
        return starts

    def cut(self, plan: Tensor, at_once: int) -> Iterator[Tensor]:
        shape = self._windows.shape[1:]
        strides = (self._spans.shape[1], *self._windows.stride()[1:])
        for starts in plan.split(at_once):
            if not plan.is_cpu:  # index_select, much faster on a CPU, might copy the whole view
                yield self._windows[starts]
            elif self._copies_spans:
                spans = self._spans.index_select(0, starts)
                yield spans.as_strided((spans.shape[0], *shape), strides)
            else:
                yield self._windows.index_select(0, starts)


class BatchRandomResizedCrop:
    """RandomResizedCrop and a flip, as a weighted sum of columns and then one of rows."""

    # About what a core's cache holds, since these values pass through several stages.
    values_at_once = 3 * 2**16

    def __init__(self, shape: Sequence[int], device: torch.device, crop: Any, flip: float) -> None:
        count, channels, self._height, self._width = shape
        self.size = (int(crop.size[0]), int(crop.size[1]))
        self._scale, self._ratio, self._flip = crop.scale, crop.ratio, flip
        # Each whole source is made float before it is resized, and it may be the larger of the two.
        largest = max(self._height, self.size[0]) * max(self._width, self.size[1])
        self.values_for_an_image = channels * largest
        self.description = (
            f"resized crop {self.size[0]} x {self.size[1]}, scale {self._scale[0]:g} to "
            f"{self._scale[1]:g}, ratio {self._ratio[0]:g} to {self._ratio[1]:g}, flip {flip:g}"
        )
        self._columns = _zeros((count, self._width, channels, self._height), device)
        self._down = Stretches(self._height, self.size[0], device)
        self._across = Stretches(self._width, self.size[1], device)

    def put(self, start: int, images: Tensor) -> None:
        self._columns[start:][: len(images)] = images.permute(0, 3, 1, 2)

    def draw(self, order: Tensor, generator: torch.Generator) -> Tensor:
        """Return rows of index, top, left, height, width and flip, by torchvision's rules."""
        height, width, (narrowest, widest) = self._height, self._width, self._ratio
        whole = min(height, round(width / narrowest)), min(width, round(height * widest))
        centred = [(height - whole[0]) // 2, (width - whole[1]) // 2, *whole]
        boxes = order.new_tensor(centred).expand(len(order), 4)
        for _ in range(10):  # the centred box stays only where none of the ten fits
            area, shape, top, left = _uniform((4, len(order)), generator)
            area = height * width * (self._scale[0] + area * (self._scale[1] - self._scale[0]))
            ratio = torch.exp(math.log(narrowest) + shape * math.log(widest / narrowest))
            h, w = (area / ratio).sqrt().round(), (area * ratio).sqrt().round()
            box = torch.stack([top * (height - h + 1), left * (width - w + 1), h, w], 1).long()
            fits = (h > 0) & (h <= height) & (w > 0) & (w <= width)
            boxes = torch.where(fits[:, None], box, boxes)
        flips = _uniform((len(order),), generator) < self._flip
        # Half as many bytes as int64 make the sums over these numbers, and embedding_bag, faster.
        return torch.column_stack([order, boxes, flips]).int()

    def cut(self, plan: Tensor, at_once: int) -> Iterator[Tensor]:
        channels = self._columns.shape[2]
        for some in plan.split(at_once * _PIECES_PLANNED_AT_ONCE):
            index, top, left, height, width, flip = some.T.contiguous()
            across = self._across.sums(left, width - 1 + flip * self._width, 1, at_once)
            down = self._down.sums(top, height - 1, channels, at_once)
            for indices, columns, rows in zip(index.split(at_once), across, down, strict=True):
                # One name for every stage, so that each is freed while it is still in the cache.
                lines = self._columns.index_select(0, indices).float()
                lines = weighted_rows(lines.view(-1, channels * self._height), columns)
                lines = transpose_each(lines, self.size[1])
                lines = weighted_rows(lines, rows)
                yield lines.view(-1, channels, *self.size)


def _uniform(shape: Sequence[int], generator: torch.Generator) -> Tensor:
    return torch.rand(shape, generator=generator, device=generator.device, dtype=torch.float32)


def _zeros(shape: Sequence[int], device: torch.device) -> Tensor:
    if device.type == "mps" and math.prod(shape) >= MPS_LIMIT:
        raise DataError(
            f"These images need {math.prod(shape) / 1e9:,.1f} GB in one tensor, and from "
            f"{MPS_LIMIT / 1e9:.1f} GB PyTorch can give wrong pixels on mps without an error. "
            'Pass device="cpu", and move each batch to the GPU in your loop.'
        )
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + cached
    else:
        free = psutil.virtual_memory().available
    if math.prod(shape) > free:
        raise DataError(
            f"These images need {math.prod(shape) / 1e9:,.1f} GB on {device}, and {free / 1e9:,.1f}"
            " GB is free. Make them smaller, or use a DataLoader, which reads them as it goes."
        )
    if device.type == "cpu":  # NumPy touches no page yet, so forked decoders hold no copy of them
        return torch.from_numpy(np.zeros(shape, np.uint8))
    return torch.zeros(shape, dtype=torch.uint8, device=device)
