"""From crops with values of 0 to 255 to the images that a model gets."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..items import as_array
from ..pixels import mean_and_std
from ..seeding import seeded

BatchTransform = Callable[[Tensor], Tensor]


def checked_mean_and_std(mean: Any, std: Any, channels: int) -> tuple[Tensor, Tensor]:
    means, stds = mean_and_std(mean, std, channels)
    if not (means.isfinite().all() and (stds > 0).all()):
        raise ValueError(f"mean must be finite and std above 0, but they are {mean} and {std}.")
    return means, stds


class Scaling:
    """``(pixel / 255 - mean) / std``, folded into ``pixel * scale + shift``."""

    def __init__(
        self, means: Tensor, stds: Tensor, shape: Sequence[int], device: torch.device
    ) -> None:
        # As large as an image, because addcmul is slow when two of its inputs are stretched.
        self._scale = (1 / (255 * stds)).float().expand(*shape).contiguous().to(device)
        self._shift = (-means / stds).float().expand(*shape).contiguous().to(device)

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
        means, stds = checked_mean_and_std(mean, std, max(as_array(mean).size, as_array(std).size))
        self._scale = (1 / stds).float().to(device)
        self._shift = (-means / stds).float().to(device)

    def __call__(self, batches: Iterator[Tensor], seeds: list[int], first: int) -> Iterator[Tensor]:
        """Seed each batch by its number, so that a resumed epoch needs none of the earlier ones."""
        for number, images in enumerate(batches, first):
            images.clamp_(max=1)  # resizing can round to just above 1, which some libraries refuse
            with seeded([*seeds, number], images.device):
                changed = self._transform(images)
            self._check(changed, images)
            # Not in place: the transform may have returned a tensor that it keeps.
            yield (changed.float() * self._scale).add_(self._shift).contiguous()

    def _check(self, changed: Any, images: Tensor) -> None:
        if not isinstance(changed, Tensor) or not changed.is_floating_point():
            found = changed.dtype if isinstance(changed, Tensor) else type(changed).__name__
            raise TypeError(
                f"batch_transform must return the images as one float tensor, not {found}."
            )
        if changed.ndim != 4 or len(changed) != len(images) or changed.device != images.device:
            raise ValueError(
                f"batch_transform turned {tuple(images.shape)} on {images.device} into "
                f"{tuple(changed.shape)} on {changed.device}. It must return one C x H x W image "
                "for each that it gets, on the same device."
            )
        channels = max(len(self._scale), len(self._shift))
        if channels not in (1, changed.shape[1]):
            raise ValueError(
                f"batch_transform returned images of the shape {tuple(changed.shape[1:])}, but "
                f"mean and std are for {channels} channels. Give them a number for each "
                "channel that it returns."
            )
