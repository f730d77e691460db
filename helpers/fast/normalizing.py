"""From crops with values of 0 to 255 to the images that a model gets."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..items import as_array, mean_and_std
from ..samplers import seeded

BatchTransform = Callable[[Tensor], Tensor]


def scale_and_shift(mean: Any, std: Any, channels: int, white: int) -> Tensor:
    """Fold ``(pixel / white - mean) / std`` into ``pixel * scale + shift``."""
    means, stds = mean_and_std(mean, std, channels)
    if not (means.isfinite().all() and stds.min() > 0):
        raise ValueError(f"mean must be finite and std above 0, but they are {mean} and {std}.")
    return torch.stack(torch.broadcast_tensors(1 / (white * stds), -means / stds)).float()


class Normalize:
    def __init__(self, mean: Any, std: Any, shape: Any, device: torch.device) -> None:
        # As large as an image, because addcmul is slow when two of its inputs are stretched.
        both = scale_and_shift(mean, std, shape[0], white=255).expand(2, *shape)
        self._scale, self._shift = both.contiguous().to(device)

    def __call__(self, crops: Tensor, out: Tensor | None = None) -> Tensor:
        """Return new floats, or write them into ``out``."""
        if crops.dtype == torch.uint8:
            if out is None:
                out = crops.to(torch.float32, memory_format=torch.contiguous_format)
            else:
                out.copy_(crops)
            crops = out
        return torch.addcmul(self._shift, crops, self._scale, out=out)


class TransformThenNormalize:
    """The user's ``batch_transform``, with random numbers of its own, and then normalising."""

    def __init__(
        self, transform: BatchTransform, mean: Any, std: Any, device: torch.device
    ) -> None:
        if not callable(transform):
            raise TypeError(
                f"batch_transform must be callable, not a {type(transform).__name__}. Put several "
                "steps into torch.nn.Sequential or a Compose."
            )
        self._transform = transform
        # The transform may change the number of channels, so that is checked on its result.
        channels = max(as_array(mean).size, as_array(std).size)
        self._scale, self._shift = scale_and_shift(mean, std, channels, white=1).to(device)

    def __call__(self, images: Tensor, seeds: list[int]) -> Tensor:
        images.clamp_(max=1)  # resizing can round to just above 1, which some libraries refuse
        with seeded(seeds, images.device):
            changed = self._transform(images)
        if not isinstance(changed, Tensor) or not changed.is_floating_point():
            raise TypeError(
                "batch_transform must return the images as one float tensor, not "
                f"{getattr(changed, 'dtype', type(changed).__name__)}."
            )
        if changed.ndim != 4 or len(changed) != len(images) or changed.device != images.device:
            raise ValueError(
                f"batch_transform turned {tuple(images.shape)} on {images.device} into "
                f"{tuple(changed.shape)} on {changed.device}. It must return one C x H x W image "
                "for each that it gets, on the same device."
            )
        if len(self._scale) not in (1, changed.shape[1]):
            raise ValueError(
                f"batch_transform returned {changed.shape[1]} channels, but mean and std are for "
                f"{len(self._scale)}. Give them a number for each channel that it returns."
            )
        # Not in place: the transform may have returned a tensor that it keeps.
        scaled: torch.Tensor = changed.float() * self._scale
        return scaled.add_(self._shift).contiguous()
