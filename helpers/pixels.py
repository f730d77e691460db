"""Any kind of image as one kind of tensor, and the mean and std that go with it."""

from typing import Any

import numpy as np
import torch
from PIL import Image

from .items import as_array

AnyImage = torch.Tensor | Image.Image | np.ndarray

_CHANNELS = (1, 3, 4)


def scaled_pixels(image: AnyImage) -> torch.Tensor:
    """Return float64 ``C x H x W`` on the CPU. Integers are scaled to 0..1; floats are kept."""
    tensor = channels_first(image)
    if tensor.is_floating_point() or tensor.dtype == torch.bool:
        return tensor.double()
    return tensor.double() / (65535 if tensor.dtype == torch.uint16 else 255)


def channels_first(image: AnyImage) -> torch.Tensor:
    """Return ``C x H x W`` on the CPU, with the values as they are."""
    if isinstance(image, Image.Image):
        if image.mode not in ("L", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image = np.asarray(image)
    if isinstance(image, np.ndarray):
        tensor = torch.from_numpy(image.astype(image.dtype.newbyteorder("=")))
    elif isinstance(image, torch.Tensor):
        tensor = image.detach().cpu().as_subclass(torch.Tensor)
    else:
        raise TypeError(
            f"Expected a tensor, an array or a Pillow image, not {type(image).__name__}"
        )

    if tensor.ndim == 2:
        tensor = tensor[None]
    elif tensor.ndim != 3 or not (tensor.shape[0] in _CHANNELS or tensor.shape[2] in _CHANNELS):
        raise ValueError(
            f"Expected one image, with 1, 3 or 4 channels, but the shape is {tuple(tensor.shape)}. "
            "Take one out of a batch with images[0], or draw them all with show_batch."
        )
    # If both ends could be the channels, arrays have them last and tensors first.
    elif tensor.shape[2] in _CHANNELS and (
        isinstance(image, np.ndarray) or tensor.shape[0] not in _CHANNELS
    ):
        tensor = tensor.permute(2, 0, 1)
    return tensor


def mean_and_std(mean: Any, std: Any, channels: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Check Normalize's two arguments, and shape them to fit an image. With neither: 0 and 1."""
    if (mean is None) != (std is None):
        raise ValueError("Give both mean and std, or neither.")
    if mean is None:
        mean, std = 0, 1
    means = torch.from_numpy(as_array(mean).astype(np.float64)).reshape(-1, 1, 1)
    stds = torch.from_numpy(as_array(std).astype(np.float64)).reshape(-1, 1, 1)
    if len(means) not in (1, channels) or len(stds) not in (1, channels):
        raise ValueError(
            f"mean and std need a number for each of the {channels} channels, but mean has "
            f"{len(means)} and std has {len(stds)}."
        )
    return means, stds
