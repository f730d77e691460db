"""Taking anyone's item apart, and turning its image into a tensor."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

AnyImage = Tensor | Image.Image | np.ndarray

_IMAGE_KEYS = "image", "images", "img", "pixel_values", "x"
_LABEL_KEYS = "label", "labels", "target", "targets", "y"
_CHANNELS = 1, 3, 4


def image_and_label(item: Any) -> tuple[Any, Any]:
    """Take apart an item or a batch: a tuple, a dict, a Batch, or a bare image."""
    if hasattr(item, "feature_name"):  # a Batch, whose first feature is the input
        return _first_of(item, item.feature_name), _first_of(item, _LABEL_KEYS)
    if isinstance(item, Mapping):
        image = _first_of(item, _IMAGE_KEYS)
        if image is None:
            raise TypeError(f"Expected an image under one of {_IMAGE_KEYS}, not {list(item)}.")
        return image, _first_of(item, _LABEL_KEYS)
    if isinstance(item, tuple | list):
        return item[0], item[1] if len(item) > 1 else None
    return item, None


def _first_of(item: Any, keys: Iterable[str]) -> Any:
    return next((item[key] for key in keys if key in item), None)


def as_array(value: Any) -> np.ndarray:
    """View any nesting of lists, arrays and tensors as one array."""
    if isinstance(value, Tensor):
        if value.dtype == torch.bfloat16:  # which NumPy lacks
            value = value.float()
        value = value.numpy(force=True)
    elif isinstance(value, list | tuple) and any(map(torch.is_tensor, value)):
        value = list(map(as_array, value))
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(
            "its values differ in length. List it in a BatchPAD's pad_item and call padding(), "
            "or use a no_pad type."
        ) from None


def channels_first(image: AnyImage) -> Tensor:
    """Return ``C x H x W`` on the CPU, with the values as they are."""
    if isinstance(image, Image.Image):
        if image.mode not in ("L", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image = np.asarray(image)
    if isinstance(image, np.ndarray):
        tensor = torch.from_numpy(image.astype(image.dtype.newbyteorder("=")))
    elif isinstance(image, Tensor):
        tensor = image.detach().cpu().as_subclass(Tensor)
    else:
        raise TypeError(
            f"Expected a tensor, an array or a Pillow image, not {type(image).__name__}"
        )

    if tensor.ndim == 2:
        return tensor[None]
    if tensor.ndim == 3:
        could_be_first = len(tensor) in _CHANNELS
        # If both ends could be the channels, arrays have them last and tensors first.
        if tensor.shape[2] in _CHANNELS and not (could_be_first and isinstance(image, Tensor)):
            return tensor.permute(2, 0, 1)
        if could_be_first:
            return tensor
    raise ValueError(
        f"Expected one image, with 1, 3 or 4 channels, but the shape is {tuple(tensor.shape)}. "
        "Take one out of a batch with images[0], or draw them all with show_batch."
    )


def scaled_pixels(image: AnyImage) -> Tensor:
    """Return float64 ``C x H x W`` on the CPU. Integers are scaled to 0..1; floats are kept."""
    tensor = channels_first(image)
    if tensor.is_floating_point() or tensor.dtype == torch.bool:
        return tensor.double()
    return tensor.double() / (65535 if tensor.dtype == torch.uint16 else 255)


def mean_and_std(mean: Any, std: Any, channels: int) -> tuple[Tensor, Tensor]:
    """Check Normalize's two arguments, and shape them to fit an image. With neither: 0 and 1."""
    if mean is None and std is None:
        mean, std = 0, 1
    return _per_channel("mean", mean, channels), _per_channel("std", std, channels)


def _per_channel(name: str, numbers: Any, channels: int) -> Tensor:
    if numbers is None:
        raise ValueError("Give both mean and std, or neither.")
    column = as_array(numbers).astype(float).reshape(-1, 1, 1)
    if len(column) not in (1, channels):
        raise ValueError(
            f"{name} needs a number for each of the {channels} channels, but has {len(column)}."
        )
    return torch.from_numpy(column)
