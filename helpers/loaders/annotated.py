"""Batches for an attack or an evaluation, from an annotation file."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from numbers import Integral
from typing import Any

import torch
from PIL import Image
from torch.utils.data import Dataset, Sampler
from torchvision.transforms.v2.functional import pil_to_tensor

from ..datasets import AnnotatedImages
from ..errors import DataError
from ..files import PathLike
from ..samples import NO_LABEL
from ..seeding import epoch_seeds
from .arguments import refuse_generator, whole_number
from .device_loader import DeviceLoader
from .samplers import ShuffledSampler
from .shares import job


class _Annotations(AnnotatedImages):
    _spelling = {"image_dir": "image_dir=", "classes": "classes="}  # all that load_annotated has


class _AttackItems(Dataset[tuple[torch.Tensor, int, int, str]]):
    def __init__(self, images: AnnotatedImages, size: int, aims: list[int]) -> None:
        self.images, self.size, self.aims = images, size, aims
        self.classes, self.targets, self.paths = images.classes, images.targets, images.paths

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int, int, str]:
        image, label = self.images[index]
        pixels = pil_to_tensor(image.resize((self.size, self.size), Image.Resampling.BILINEAR))
        return pixels.float() / 255 - 0.5, label, self.aims[index], self.paths[index]


class FillLastSampler(Sampler[int]):
    """Every index, and then the first ones again until the last batch is full."""

    def __init__(self, count: int, batch_size: int) -> None:
        self.count, self.batch_size = count, batch_size

    def __len__(self) -> int:
        return math.ceil(self.count / self.batch_size) * self.batch_size

    def __iter__(self) -> Iterator[int]:
        return islice(cycle(range(self.count)), len(self))


class ShuffledFillLastSampler(ShuffledSampler):
    """The same in a shuffled order, until the last batch of every rank is full."""

    def __len__(self) -> int:
        step = self.batch_size * job().world_size
        return math.ceil(self.total_size / step) * step

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(epoch_seeds(self.seed, self.epoch, 2)[1])
        order = torch.randperm(self.total_size, generator=generator).tolist()
        return islice(cycle(order), len(self))


def load_annotated(
    path: PathLike,
    batch_size: int,
    image_size: int,
    target: int,
    *,
    targeted: bool = True,
    fill_last: bool = False,
    shuffle: bool = False,
    classes: Sequence[str] | None = None,
    image_dir: PathLike | None = None,
    seed: int = 0,
    **loader_args: Any,
) -> DeviceLoader:
    """Return a loader of ``(images, labels, targets, paths)`` batches, on the CPU.

    Images are RGB float32 in -0.5..0.5, labels and targets are int64, and paths are strings.

    Args:
        path: A file with one "path label" a line.
        batch_size: Images in a batch.
        image_size: Every image is resized, bilinearly, to a square of this side.
        target: The number of the class that an attack aims at.
        targeted: Whether an image that already is of that class aims at another, chosen at
            random and the same in every epoch.
        fill_last: Whether to fill up the last batch from the start of the epoch. Those images
            then come twice, so do not score a model on such batches as they are.
        shuffle: Whether each epoch has a new order.
        classes: As in ``AnnotatedImages``. Give it if the file may lack some classes.
        image_dir: As in ``AnnotatedImages``.
        seed: Fixes the other targets and the order.
        loader_args: Passed to the DataLoader.
    """
    if not isinstance(image_size, Integral) or image_size < 1:
        raise ValueError(f"image_size must be one whole number from 1 up, not {image_size!r}")
    refuse_generator(loader_args)
    seed = whole_number("seed", seed)
    images = _Annotations(path, image_dir, classes=classes)
    if NO_LABEL in images.targets:
        raise DataError(f"{path} has no labels. Write a path and then a label on each line.")
    count = len(images.classes)
    if not isinstance(target, Integral) or not 0 <= target < count:
        raise ValueError(
            f"target={target!r} is outside the classes of {path}, which are numbered 0 to "
            f"{count - 1}. Choose one of those, or list all the model's classes in classes=."
        )
    aims = torch.full((len(images),), int(target))
    if targeted:
        if count == 1:
            raise ValueError(
                f"{path} has only one class, so there is no other to aim at. List all the "
                "model's classes in classes=, or pass targeted=False."
            )
        steps = torch.randint(1, count, aims.shape, generator=torch.Generator().manual_seed(seed))
        aims = torch.where(torch.tensor(images.targets) == aims, (aims + steps) % count, aims)

    if fill_last and "sampler" in loader_args:
        raise ValueError("fill_last=True sets the order itself, so it cannot take a sampler.")
    if fill_last and shuffle:
        loader_args["sampler"] = ShuffledFillLastSampler(len(images), batch_size, seed)
    elif fill_last:
        loader_args["sampler"] = FillLastSampler(len(images), batch_size)
    items = _AttackItems(images, int(image_size), aims.tolist())
    shuffle = shuffle and not fill_last
    return DeviceLoader(items, batch_size, "cpu", seed, shuffle=shuffle, **loader_args)
