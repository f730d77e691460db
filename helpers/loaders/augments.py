"""Reading torchvision's transforms as settings for whole-batch crops."""

from collections.abc import Sequence
from typing import Any

import torch
from torchvision import transforms
from torchvision.transforms import v2

from .crops import BatchRandomCrop, BatchRandomResizedCrop


def crops_for(
    augment: Any, shape: Sequence[int], device: torch.device
) -> BatchRandomCrop | BatchRandomResizedCrop:
    """Return the whole-batch version of torchvision's transforms, with room for ``shape``."""
    steps = _steps(augment)
    flips = [index for index, step in enumerate(steps) if _is(step, "RandomHorizontalFlip")]
    flip = steps.pop(flips[0]).p if flips else 0.0
    if not steps:
        return BatchRandomCrop(shape, device, shape[2:], 0, flip)
    crop: Any = steps[0] if len(steps) == 1 else None
    if _is(crop, "RandomCrop"):
        pads = set(torch.tensor(crop.padding or 0).flatten().tolist())
        is_plain = (crop.fill, crop.padding_mode, crop.pad_if_needed) == (0, "constant", False)
        if is_plain and len(pads) == 1 and min(pads) >= 0:
            return BatchRandomCrop(shape, device, tuple(crop.size), min(pads), flip)
    elif _is(crop, "RandomResizedCrop"):
        interpolation = getattr(crop.interpolation, "value", crop.interpolation)
        if interpolation == "bilinear" and crop.antialias:
            return BatchRandomResizedCrop(shape, device, crop, flip)
    raise ValueError(
        f"TensorLoader cannot do {augment!r} to whole batches. It takes a RandomHorizontalFlip, "
        "and a RandomCrop (black padding, equal on all sides) or a RandomResizedCrop (bilinear, "
        "antialiased). It converts by itself, and normalises with mean= and std=. Pass any other "
        "augmentation as batch_transform=, in a form that draws for each image, such as Kornia's."
    )


def _is(step: Any, name: str) -> bool:
    return type(step) in (getattr(v2, name), getattr(transforms, name))  # a subclass may differ


def _steps(augment: Any) -> list[Any]:
    if _is(augment, "Compose"):
        return [step for part in augment.transforms for step in _steps(part)]
    return [] if augment is None else [augment]
