"""Reading a dataset without its transform, and finding out what that transform does."""

import copy
import weakref
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..fast.wrappers import parts_of, steps_inside, transform_of
from ..items import as_array, image_and_label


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


def transform_steps(dataset: Any) -> list[Any]:
    """Return the steps of a dataset's ``transform`` in order, from within any Compose."""
    if hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__") and len(dataset):
        dataset, _ = next(parts_of(dataset, [0]))
    return _plain_steps(transform_of(dataset))


def _plain_steps(step: Any) -> list[Any]:
    if "Choice" in type(step).__name__:  # its steps never follow one another
        return []
    if inside := steps_inside(step):
        return [plain for inner in inside for plain in _plain_steps(inner)]
    return [step]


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
