"""What a dataset's own code allows: may it be read just once, and on several cores?"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
import torch
from torch.utils.data import TensorDataset
from torchvision import datasets

from ..datasets import ImageDataset
from ..samplers import seeded
from .wrappers import parts_of, steps_inside, transform_of

_SAFE_DATASETS: Any = [
    ImageDataset,
    TensorDataset,
    datasets.DatasetFolder,
    datasets.MNIST,
    datasets.CIFAR10,
    datasets.SVHN,
    datasets.STL10,
]


def all_steps(transform: Any) -> Iterator[Any]:
    """Yield a transform, and everything inside it."""
    if transform is not None:
        yield transform
    for step in steps_inside(transform):
        yield from all_steps(step)


def is_safe_in_parallel(dataset: Any) -> bool:
    """Say whether all the code that makes an item is known. Other code may share an open file."""
    default_loader = datasets.folder.default_loader
    safe_methods = [kind.__getitem__ for kind in _SAFE_DATASETS]
    for part in {id(part): part for part, _ in parts_of(dataset)}.values():
        if type(part).__getitem__ not in safe_methods:
            return False
        if getattr(part, "loader", default_loader) is not default_loader:
            return False
        for name in "transform", "target_transform":
            for kind in map(type, all_steps(getattr(part, name, None))):
                if not kind.__module__.startswith("torchvision.") or kind.__name__ == "Lambda":
                    return False
    return True


def is_random(dataset: Any, read: Callable[[int], Any]) -> bool:
    """Say whether an image may differ when it is read again. The global seeds play no part."""
    # Eight images from all over the dataset, and the first that each transform gets.
    indices = set(np.linspace(0, len(dataset) - 1, 8, dtype=int).tolist())
    transforms = {}
    start = 0
    for part, places in parts_of(dataset):
        transform = transform_of(part)
        if id(transform) not in transforms:
            transforms[id(transform)] = transform
            indices.add(start)
        start += len(places)

    with seeded([0]):
        undisturbed = _next_draws()
    with seeded([0]), ExitStack() as afterwards:
        for step in all_steps(list(transforms.values())):
            with suppress(AttributeError):
                p = step.p
                if isinstance(p, float) and 0 < p < 1:
                    step.p = 0.5  # a flip with p=0.001 would seldom show itself
                    afterwards.callback(setattr, step, "p", p)
        first = list(map(read, indices))
        # In 32 rounds, a step that acts once in twenty reads escapes twice in a million times.
        has_drawn = _next_draws() != undisturbed
        fewest, most = (32, 128) if has_drawn else (3, 32)
        deadline = time.monotonic() + 2
        for done in range(most):
            if done >= fewest and time.monotonic() > deadline:
                break
            if list(map(read, indices)) != first:
                return True
    return False


def _next_draws() -> Any:
    """Draw from each global generator. Two equal results mean that it was in the same state."""
    return random.random(), np.random.random(), torch.rand(2).tolist()
