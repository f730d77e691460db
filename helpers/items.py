"""Getting at the items of anyone's dataset: beneath its wrappers, and beneath its transform."""

import bisect
import copy
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.utils.data import ConcatDataset, Subset

from .seeding import next_draws, seeded

_IMAGE_KEYS = ("image", "images", "img", "pixel_values", "x")
_LABEL_KEYS = ("label", "labels", "target", "targets", "y")

# To find a random transform, some images are read in round after round: the most rounds, or the
# fewest if the time runs out. In 32 rounds, a step that acts once in twenty reads would escape
# twice in a million times.
_IMAGES_TO_REREAD, _SECONDS_TO_REREAD = 8, 2
_USUAL_ROUNDS, _ROUNDS_IF_SUSPECT = (3, 32), (32, 128)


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
    own = getattr(dataset, "classes", None)
    parts = {id(inner): inner for inner, _ in parts_of(dataset)}
    first, *others = [getattr(inner, "classes", None) for inner in parts.values()]
    if first is None or not all(np.array_equal(first, other) for other in others):  # type: ignore[arg-type]
        return own
    return first


def image_and_label(item: Any) -> tuple[Any, Any]:
    """Take apart an item or a batch: a tuple, a dict, a Batch, or a bare image."""
    if hasattr(item, "feature_name"):  # a Batch, whose first feature is the input
        return item[next(iter(item.feature_name))], _first_of(item, _LABEL_KEYS)
    if isinstance(item, Mapping):
        image = _first_of(item, _IMAGE_KEYS)
        if image is None:
            raise TypeError(f"Expected an image under one of {_IMAGE_KEYS}, not {list(item)}.")
        return image, _first_of(item, _LABEL_KEYS)
    if not isinstance(item, tuple | list):
        return item, None
    if len(item) == 1:
        return item[0], None
    return item[0], item[1]


def image_and_target(item: Any) -> tuple[Any, Any]:
    """Take apart a pair or a bare image. Anything more is a ValueError, as it would be lost."""
    if type(item) is tuple and len(item) == 2:
        return item
    is_array = isinstance(item, np.ndarray) and item.dtype != object
    if is_array or isinstance(item, Image.Image | torch.Tensor):
        return item, None
    if isinstance(item, Mapping | str):
        raise TypeError(f"Expected an image or a pair, not a {type(item).__name__}.")
    parts = tuple(item)
    if len(parts) == 1:
        return parts[0], None
    image, target = parts
    return image, target


def _first_of(item: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        if key in item:
            return item[key]
    return None


def as_array(value: Any) -> NDArray[Any]:
    """View any nesting of lists, arrays and tensors as one array."""
    if isinstance(value, torch.Tensor):
        tensor = value.detach().cpu()
        if tensor.dtype == torch.bfloat16:  # which NumPy lacks
            tensor = tensor.float()
        return tensor.numpy()
    if isinstance(value, list | tuple) and any(isinstance(part, torch.Tensor) for part in value):
        value = [as_array(part) for part in value]
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(
            "its values differ in length. List it in a BatchPAD's pad_item and call padding(), "
            "or use a no_pad type."
        ) from None


def without_transform(dataset: Any, read: Callable[[Any], Any] = image_and_label) -> Any:
    """Return a copy whose items are as stored, or the dataset itself if ``read`` fails on those."""
    names = [name for name in ("transform", "transforms") if callable(getattr(dataset, name, None))]
    if not names:
        return dataset
    try:
        stripped = copy.copy(dataset)
        for name in names:
            setattr(stripped, name, _unchanged)
    except (AttributeError, TypeError):
        return dataset
    for index in range(min(len(dataset), 8)):  # the first files may be the broken ones
        try:
            read(stripped[index])
        except Exception:
            continue
        return stripped
    return dataset


def transform_steps(dataset: Any) -> Iterator[Any]:
    """Yield the steps of a dataset's ``transform`` in order, from within any Compose."""
    if hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__") and len(dataset):
        dataset, _ = next(parts_of(dataset, [0]))
    waiting = [getattr(dataset, "transform", None) or getattr(dataset, "transforms", None)]
    while waiting:
        step = waiting.pop(0)
        if "Choice" in type(step).__name__:  # its steps never follow one another
            continue
        inner = step if isinstance(step, torch.nn.Sequential) else getattr(step, "transforms", None)
        if isinstance(inner, Iterable):
            waiting = [*inner, *waiting]
        else:
            yield step


def _unchanged(image: Any, *more: Any) -> Any:
    if more:  # a transform may take the label too
        return image, *more
    return image


def reads_at_random(dataset: Any, read: Callable[[int], Any]) -> bool:
    """Say whether an image may differ when it is read again. The global seeds play no part."""
    first_items: dict[int, tuple[int, list[Any]]] = {}  # for each transform: an index, its steps
    start = 0
    for inner, places in parts_of(dataset):
        transform = getattr(inner, "transform", None) or getattr(inner, "transforms", None)
        if id(transform) not in first_items:
            first_items[id(transform)] = start, _steps_of_chance(transform)
        start += len(places)
    spread = np.linspace(0, len(dataset) - 1, _IMAGES_TO_REREAD, dtype=int).tolist()
    indices = sorted({*spread, *(index for index, _ in first_items.values())})
    steps = [step for _, some in first_items.values() for step in some]

    with seeded([0]), ExitStack() as afterwards:
        for step in steps:  # a flip with p=0.001 would seldom show itself
            with suppress(AttributeError):
                chance, step.p = step.p, 0.5
                afterwards.callback(setattr, step, "p", chance)
        is_suspect = bool(steps) or _uses_global_generators(read)
        first = [_versions([read(index)]) for index in indices]
        deadline = time.monotonic() + _SECONDS_TO_REREAD
        fewest, most = _ROUNDS_IF_SUSPECT if is_suspect else _USUAL_ROUNDS
        for done in range(most):
            if done >= fewest and time.monotonic() > deadline:
                break
            if [_versions([read(index)]) for index in indices] != first:
                return True
    return False


def _uses_global_generators(read: Callable[[int], Any]) -> bool:
    with seeded([1]):
        without_reading = next_draws()
    with seeded([1]):
        read(0)
        return next_draws() != without_reading


def _steps_of_chance(step: Any) -> list[Any]:
    """Return the steps of a transform that act only sometimes, by their ``p``."""
    chance = getattr(step, "p", None)
    found = [step] if isinstance(chance, float) and 0 < chance < 1 else []
    is_list = isinstance(step, torch.nn.Sequential | list | tuple)
    inner = step if is_list else getattr(step, "transforms", None)
    if isinstance(inner, Iterable):
        for part in inner:
            found += _steps_of_chance(part)
    return found


def transform_is_random(dataset: Any) -> bool:
    """Apply a dataset's transform to one stored image, out of reach of any seeding in between."""
    try:
        inner, (index,) = next(parts_of(dataset, [0]))
        stripped = without_transform(inner)
        image, _ = image_and_label(stripped[index])
        versions = _versions(inner.transform(copy.deepcopy(image)) for _ in range(40))
    except Exception:  # no dataset, no transform, or one that takes other arguments
        return False
    # A change that comes more rarely than this could be absent from an audit by mere chance.
    is_often_changed = max(versions.values()) <= 32
    return stripped is not inner and is_often_changed


def _versions(images: Iterable[Any]) -> Counter[tuple[tuple[int, ...], int]]:
    """Count how often each different image comes."""
    versions: Counter[tuple[tuple[int, ...], int]] = Counter()
    for image in images:
        array = as_array(image)
        if array.dtype == object:
            raise TypeError(f"Expected an image, not {type(image).__name__}.")
        versions[array.shape, hash(array.tobytes())] += 1
    return versions
