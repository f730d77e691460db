"""Colour jitter and erasing in plain tensor code, with a draw for each image."""

import math

import torch
from torch import Tensor

GREY_WEIGHTS = (0.299, 0.587, 0.114)
# RandomErasing's defaults: its chance, and the hole's share of the area and ratio of sides.
CHANCE, AREA, RATIO = 0.5, (0.02, 0.33), (0.3, 3.3)


def jitter_and_erase(images: Tensor, amount: float) -> Tensor:
    """Change brightness, contrast and saturation, always in that order, and then cut holes."""
    factors = images.new_empty(3, len(images), 1, 1, 1).uniform_(1 - amount, 1 + amount)
    brightness, contrast, saturation = factors
    images = (images * brightness).clamp_(0, 1)
    average = _grey(images.mean(dim=(2, 3), keepdim=True))
    images.mul_(contrast).add_(average * (1 - contrast)).clamp_(0, 1)
    grey = _grey(images)
    images.mul_(saturation).add_(grey * (1 - saturation)).clamp_(0, 1)
    return images.mul_(_outside_holes(images))


def _grey(images: Tensor) -> Tensor:
    red, green, blue = images[:, :1], images[:, 1:2], images[:, 2:]
    grey = red * GREY_WEIGHTS[0]
    return grey.add_(green, alpha=GREY_WEIGHTS[1]).add_(blue, alpha=GREY_WEIGHTS[2])


def _outside_holes(images: Tensor) -> Tensor:
    """Return ``N x 1 x H x W`` ones, with zeros in the holes. One that is too long is cut short."""
    count, _, height, width = images.shape
    area = images.new_empty(count, 1).uniform_(*AREA) * height * width
    area *= torch.rand_like(area) < CHANCE
    ratio = torch.empty_like(area).uniform_(math.log(RATIO[0]), math.log(RATIO[1])).exp()
    rows = _in_span((area * ratio).sqrt(), height)
    columns = _in_span((area / ratio).sqrt(), width)
    return 1 - rows[:, None, :, None] * columns[:, None, None, :]


def _in_span(lengths: Tensor, side: int) -> Tensor:
    lengths = lengths.round().clamp(max=side - 1)
    starts = (torch.rand_like(lengths) * (side - lengths + 1)).floor()
    places = torch.arange(side, device=lengths.device) - starts
    return ((places >= 0) & (places < lengths)).float()
