"""Random crops and flips for many images at once, each image with a draw of its own.

Both classes hold the pixels, which ``put`` takes as ``N x H x W x C``. ``draw`` plans an epoch, a
row for each image, and ``crop`` turns the rows into images from 0 to 255, ``at_once`` at a time.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor
from torchvision import transforms
from torchvision.transforms import v2

from ..errors import DataError
from .resizing import ResizeWeights, transpose_each, weighted_rows
from .transforms import all_steps

Shape = Sequence[int]

# From this many values on, Apple's GPU can gather zeros in place of pixels, with no error.
MPS_LIMIT = 2**31


def crops_for(augment: Any, shape: Shape, device: torch.device) -> Any:
    """Return the whole-batch version of torchvision's transforms, with room for ``shape``."""
    steps = [step for step in all_steps(augment) if not _is(step, "Compose")]
    flip = 0
    for step in steps:
        if _is(step, "RandomHorizontalFlip"):
            flip = step.p
            steps.remove(step)
            break
    match steps:
        case []:
            return BatchRandomCrop(shape, device, shape[2:], 0, flip)
        case [crop] if _is(crop, "RandomCrop"):
            pads = np.unique(crop.padding or 0)
            is_black = crop.fill == 0 and crop.padding_mode == "constant"
            if is_black and not crop.pad_if_needed and len(pads) == 1 and pads[0] >= 0:
                return BatchRandomCrop(shape, device, crop.size, int(pads[0]), flip)
        case [crop] if _is(crop, "RandomResizedCrop"):
            if crop.interpolation in ("bilinear", v2.InterpolationMode.BILINEAR) and crop.antialias:
                return BatchRandomResizedCrop(shape, device, crop, flip)
    raise ValueError(
        f"TensorLoader cannot do {augment!r} to whole batches. It takes a RandomHorizontalFlip, "
        "and a RandomCrop (black padding, equal on all sides) or a RandomResizedCrop (bilinear, "
        "antialiased). It converts by itself, and normalises with mean= and std=. Pass any other "
        "augmentation as batch_transform=, in a form that draws for each image, such as Kornia's."
    )


def _is(step: Any, name: str) -> bool:
    return type(step) in (getattr(v2, name), getattr(transforms, name))  # a subclass may differ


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
        self, shape: Shape, device: torch.device, size: Shape, pad: int, flip: float
    ) -> None:
        count, channels, height, width = shape
        rows, columns = map(int, size)
        self.shape = channels, rows, columns
        self.values_for_an_image = math.prod(self.shape)
        self.description = f"crop {rows} x {columns}, padding {pad}, flip {flip:g}"
        self._flip, self._count = flip, count
        self._tops = height + 2 * pad - rows + 1  # how many a crop may have
        self._lefts = width + 2 * pad - columns + 1
        if min(self._tops, self._lefts) < 1:
            raise ValueError(f"The crop {size} is larger than the padded {height} x {width} image.")
        # Padding above and on the left is enough: in memory, it also follows the row or plane
        # before. The mirrored images come second, and a blank one ends the buffer.
        slots = count * (2 if flip else 1) + 1
        padded = _zeros((slots, channels, height + pad, width + pad), device)
        self._images = padded[:-1, :, pad:, pad:]
        self._slot, plane, self._row, _ = padded.stride()
        starts = (slots - 2) * self._slot + (self._tops - 1) * self._row + self._lefts
        self._windows = padded.as_strided((starts, *self.shape), (1, plane, self._row, 1))
        # Where rows are short and gaps are few, a CPU is quicker to copy a window's bytes from its
        # first to its last, gaps included, than row by row.
        span = (channels - 1) * plane + (rows - 1) * self._row + columns
        self._spans = padded.as_strided((starts, span), (1, 1))
        self._span_strides = span, plane, self._row, 1
        self._copies_spans = columns <= 64 and span < 1.5 * self.values_for_an_image

    def put(self, start: int, images: Tensor) -> None:
        images = images.permute(0, 3, 1, 2)
        self._images[start:][: len(images)] = images
        if self._flip:
            self._images[self._count + start :][: len(images)] = images.flip(-1)

    def draw(self, order: Tensor, rng: torch.Generator) -> Any:
        """Return the number of each image's window."""
        top, left, coin = _uniform(3, len(order), rng)
        slot = order + self._count * (coin < self._flip)
        top = (top * self._tops).long()
        left = (left * self._lefts).long()
        return slot * self._slot + top * self._row + left

    def crop(self, plan: Tensor, at_once: int) -> Iterator[Tensor]:
        for starts in plan.split(at_once):
            if not plan.is_cpu:  # index_select, much faster on a CPU, might copy the whole view
                yield self._windows[starts]
            elif self._copies_spans:
                spans = self._spans.index_select(0, starts)
                yield spans.as_strided((len(spans), *self.shape), self._span_strides)
            else:
                yield self._windows.index_select(0, starts)


class BatchRandomResizedCrop:
    """RandomResizedCrop and a flip, as a weighted sum of columns and then one of rows."""

    # About what a core's cache holds, since these values pass through several stages.
    values_at_once = 3 * 2**16

    def __init__(self, shape: Shape, device: torch.device, crop: Any, flip: float) -> None:
        count, channels, height, width = shape
        rows, columns = map(int, crop.size)
        self.shape = channels, rows, columns
        # Each whole source is made float before it is resized, and it may be the larger of the two.
        self.values_for_an_image = channels * max(height, rows) * max(width, columns)
        self.description = (
            f"resized crop {rows} x {columns}, scale {crop.scale[0]:g} to {crop.scale[1]:g}, "
            f"ratio {crop.ratio[0]:g} to {crop.ratio[1]:g}, flip {flip:g}"
        )
        self._scale, self._ratio, self._flip = crop.scale, crop.ratio, flip
        self._columns = _zeros((count, width, channels, height), device)
        self._down = ResizeWeights(height, rows, device)
        self._across = ResizeWeights(width, columns, device)

    def put(self, start: int, images: Tensor) -> None:
        self._columns[start:][: len(images)] = images.permute(0, 2, 3, 1)

    def draw(self, order: Tensor, rng: torch.Generator) -> Tensor:
        """Return rows of index, top, left, height, width and flip, by torchvision's rules."""
        _, width, _, height = self._columns.shape
        smallest, largest = self._scale
        narrowest, widest = self._ratio
        h: Any = min(height, round(width / narrowest))
        w: Any = min(width, round(height * widest))
        boxes = order.new_tensor([(height - h) // 2, (width - w) // 2, h, w])
        for _ in range(10):  # this centred box stays only where none of the ten fits
            area, shape, top, left = _uniform(4, len(order), rng)
            area = height * width * (smallest + area * (largest - smallest))
            ratio = torch.exp(math.log(narrowest) + shape * math.log(widest / narrowest))
            h = (area / ratio).sqrt().round()
            w = (area * ratio).sqrt().round()
            box = torch.stack([top * (height - h + 1), left * (width - w + 1), h, w], 1).long()
            fits = (h > 0) & (h <= height) & (w > 0) & (w <= width)
            boxes = box.where(fits[:, None], boxes)
        (coin,) = _uniform(1, len(order), rng)
        # Half as many bytes as int64 make the sums over these numbers, and embedding_bag, faster.
        return torch.column_stack([order, boxes, coin < self._flip]).int()

    def crop(self, plan: Tensor, at_once: int) -> Iterator[Tensor]:
        _, width, channels, height = self._columns.shape
        # Working out the sums takes many small calls, so eight pieces share them.
        for some in plan.split(8 * at_once):
            index, top, left, h, w, flip = some.T.contiguous()
            across = self._across.sums(left, w - 1 + flip * width, 1, at_once)
            down = self._down.sums(top, h - 1, channels, at_once)
            for indices in index.split(at_once):
                # One name for every stage, so that each is freed while it is still in the cache.
                lines = self._columns.index_select(0, indices).float()
                lines = weighted_rows(lines.view(-1, channels * height), *next(across))
                lines = transpose_each(lines, self.shape[2])
                lines = weighted_rows(lines, *next(down))
                yield lines.view(-1, *self.shape)


def _uniform(rows: int, count: int, rng: torch.Generator) -> Tensor:
    return torch.rand(rows, count, generator=rng, device=rng.device, dtype=torch.float32)


def _zeros(shape: Shape, device: torch.device) -> Tensor:
    size = math.prod(shape)
    if device.type == "mps" and size >= MPS_LIMIT:
        raise DataError(
            f"These images need {size / 1e9:,.1f} GB in one tensor, and from "
            f"{MPS_LIMIT / 1e9:.1f} GB PyTorch can give wrong pixels on mps without an error. "
            'Pass device="cpu", and move each batch to the GPU in your loop.'
        )
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + cached
    else:
        free = psutil.virtual_memory().available
    if size > free:
        raise DataError(
            f"These images need {size / 1e9:,.1f} GB on {device}, and {free / 1e9:,.1f} GB is "
            "free. Make them smaller, or use a DataLoader, which reads them as it goes."
        )
    if device.type == "cpu":  # NumPy touches no page yet, so forked decoders hold no copy of them
        return torch.from_numpy(np.zeros(shape, np.uint8))
    return torch.zeros(shape, dtype=torch.uint8, device=device)
