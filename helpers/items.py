"""Getting at the pixels of anyone's dataset: beneath its wrappers, its transform and its items."""

import bisect
import copy
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import ConcatDataset, Subset

AnyImage = Tensor | Image.Image | np.ndarray

_IMAGE_KEYS = "image", "images", "img", "pixel_values", "x"
_LABEL_KEYS = "label", "labels", "target", "targets", "y"
_CHANNELS = 1, 3, 4


def parts_of(
    dataset: Any, indices: Sequence[int] | None = None
) -> Iterator[tuple[Any, Sequence[int]]]:
    """Yield the datasets beneath any Subsets and ConcatDatasets, with the items' indices in each.

    Together the parts have the dataset's items, in order.
    """
    if indices is None:
        indices = range(len(dataset))
    get_item = type(dataset).__getitem__  # a subclass that has its own may change the items
    if get_item is Subset.__getitem__:
        yield from parts_of(dataset.dataset, [int(dataset.indices[index]) for index in indices])
    elif get_item is ConcatDataset.__getitem__:
        ends = dataset.cumulative_sizes
        indices = [index % len(dataset) for index in indices]  # a Subset's may be negative
        for part, run in groupby(indices, key=lambda index: bisect.bisect(ends, index)):
            inner = dataset.datasets[part]
            start = ends[part] - len(inner)
            yield from parts_of(inner, [index - start for index in run])
    else:
        yield dataset, indices


def classes_of(dataset: Any) -> Any:
    """Return the ``classes`` that all the parts of a dataset share, or else its own, or None."""
    parts = {id(part): part for part, _ in parts_of(dataset)}
    first, *others = [getattr(part, "classes", None) for part in parts.values()]
    if first is not None and all(np.array_equal(first, other) for other in others):  # type: ignore[arg-type]
        return first
    return getattr(dataset, "classes", None)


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


def without_transform(dataset: Any, read: Callable[[Any], Any] = image_and_label) -> Any:
    """Return a copy whose items are as stored, or the dataset itself if ``read`` fails on those."""
    names = [name for name in ("transform", "transforms") if callable(getattr(dataset, name, None))]
    if not names:
        return dataset
    with suppress(AttributeError, TypeError):  # it may allow no copy, or no change
        stripped = copy.copy(dataset)
        if hasattr(dataset, "__del__"):  # the copy's would close what both use, so keep it alive
            weakref.finalize(dataset, id, stripped)
        for name in names:
            setattr(stripped, name, _unchanged)
        for index in range(min(len(dataset), 8)):  # the first files may be the broken ones
            with suppress(Exception):
                read(stripped[index])
                return stripped
    return dataset


def _unchanged(image: Any, *more: Any) -> Any:
    return (image, *more) if more else image  # a transform may take the label too


def transform_of(dataset: Any) -> Any:
    return getattr(dataset, "transform", None) or getattr(dataset, "transforms", None)


def steps_inside(step: Any) -> list[Any]:
    """Return the steps that a Compose or the like holds, and none for a plain step."""
    if not isinstance(step, torch.nn.Sequential | list):
        step = getattr(step, "transforms", None)
    return list(step) if isinstance(step, Iterable) else []


def transform_steps(dataset: Any) -> Iterator[Any]:
    """Yield the steps of a dataset's ``transform`` in order, from within any Compose."""
    if hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__") and len(dataset):
        dataset, _ = next(parts_of(dataset, [0]))
    waiting = [transform_of(dataset)]
    while waiting:
        step = waiting.pop(0)
        if "Choice" in type(step).__name__:  # its steps never follow one another
            continue
        if inner := steps_inside(step):
            waiting = inner + waiting
        else:
            yield step


def transform_is_random(dataset: Any) -> bool:
    """Apply a dataset's transform to one stored image, out of reach of any seeding in between."""
    try:
        inner, (index,) = next(parts_of(dataset, [0]))
        stripped = without_transform(inner)
        image, _ = image_and_label(stripped[index])
        versions = Counter(_fingerprint(inner.transform(copy.deepcopy(image))) for _ in range(40))
    except Exception:  # no dataset, no transform, or one that takes other arguments
        return False
    # A change that comes more rarely than this could be absent from an audit by mere chance.
    is_often_changed = max(versions.values()) <= 32
    return stripped is not inner and is_often_changed


def _fingerprint(image: Any) -> int:
    array = as_array(image)
    if array.dtype == object:
        raise TypeError(f"Expected an image, not {type(image).__name__}.")
    return hash((array.shape, array.tobytes()))
