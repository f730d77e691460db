"""Loaders for the published sets, with their usual augmentation and statistics."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.data import Subset
from torchvision.transforms import v2

from ..datasets import Cifar10, Cifar100, ImageDataset, TinyImageNet
from ..errors import DataError
from ..files import PathLike
from .arguments import refuse_generator, whole_number
from .device import Device
from .device_loader import DeviceLoader
from .in_memory import TensorLoader
from .per_image import AugmentAndNormalize

# Evaluation sees every image once and in order, whatever was asked for training.
_TRAINING_ONLY = ("shuffle", "sampler", "drop_last", "batch_transform")
_FAST_ARGS = ("shuffle", "drop_last", "batch_transform", "rank", "world_size")


class Split(Subset[Any]):
    """Part of a dataset, with the ``classes`` and ``targets`` that a plain Subset hides."""

    def __init__(self, dataset: ImageDataset, indices: list[int]) -> None:
        super().__init__(dataset, indices)
        self.classes = dataset.classes
        self.targets = [dataset.targets[index] for index in indices]

    def __repr__(self) -> str:
        return f"Split({len(self):,} images of {self.dataset!r})"


class ImageLoader(DeviceLoader):
    """Yields float32 ``N x C x H x W`` images and int64 labels on the device."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        *,
        classes: Sequence[str] = (),
        mean: Sequence[float] = (),
        std: Sequence[float] = (),
        device: Device = None,
        seed: int = 0,
        **args: Any,
    ) -> None:
        super().__init__(dataset, batch_size, device, seed, **args)
        self.classes, self.mean, self.std = classes, mean, std


Loaders = tuple[ImageLoader | TensorLoader, ...]


@dataclass(frozen=True)
class _Recipe:
    mean: tuple[float, ...]
    std: tuple[float, ...]
    crop: v2.Transform

    def augment(self) -> v2.Compose:
        return v2.Compose([self.crop, v2.RandomHorizontalFlip()])

    def transform(self, training: bool) -> v2.Compose:
        augment = self.augment().transforms if training else []
        return AugmentAndNormalize(augment, self.mean, self.std)


_CIFAR10 = _Recipe((0.491, 0.482, 0.447), (0.247, 0.243, 0.262), v2.RandomCrop(32, padding=4))
_CIFAR100 = _Recipe((0.507, 0.487, 0.441), (0.267, 0.256, 0.276), v2.RandomCrop(32, padding=4))
_TINY_IMAGENET = _Recipe(
    (0.480, 0.448, 0.397),
    (0.276, 0.269, 0.282),
    v2.RandomResizedCrop(64, scale=(0.1, 1.0), ratio=(0.8, 1.25)),
)


def load_cifar_10(
    batch_size: int,
    device: Device = None,
    val: bool = False,
    *,
    root: PathLike | None = None,
    seed: int = 0,
    fast: bool = False,
    **loader_args: Any,
) -> Loaders:
    """Return CIFAR-10 loaders: ``(train, test)``, or ``(train, val, test)``.

    Training images are shuffled, padded with 4 black pixels, cropped to 32 at random, flipped at
    random and normalised. The others are only normalised, and come in order.

    Args:
        batch_size: Images in a batch.
        device: Where the batches arrive. ``None`` means ``pick_device()``.
        val: Whether to hold out 10% of the training set for validation.
        root: The set's folder or its parent. ``None`` means ``locate``.
        seed: Fixes the split, the order and the augmentation, for a given number of workers.
        fast: Whether to return ``TensorLoader`` objects, which keep the pixels on the device.
        loader_args: Passed to each DataLoader; ``shuffle``, ``sampler`` and ``drop_last`` go to
            the training loader alone. With ``fast=True`` they may only be ``shuffle``,
            ``drop_last`` and ``batch_transform``, for training alone, and ``rank`` and
            ``world_size``.
    """
    train, test = Cifar10(root, "train"), Cifar10(root, "test")
    return _loaders(_CIFAR10, train, test, val, batch_size, device, seed, fast, loader_args)


def load_cifar_100(
    batch_size: int,
    device: Device = None,
    val: bool = False,
    *,
    root: PathLike | None = None,
    seed: int = 0,
    fast: bool = False,
    **loader_args: Any,
) -> Loaders:
    """Return CIFAR-100 loaders with the fine labels. All else is as in ``load_cifar_10``."""
    train, test = Cifar100(root, "train"), Cifar100(root, "test")
    return _loaders(_CIFAR100, train, test, val, batch_size, device, seed, fast, loader_args)


def load_tiny_imagenet(
    batch_size: int,
    device: Device = None,
    *,
    root: PathLike | None = None,
    seed: int = 0,
    fast: bool = False,
    **loader_args: Any,
) -> Loaders:
    """Return Tiny-ImageNet loaders, ``(train, val)``. The arguments are as in ``load_cifar_10``.

    Training images get a random crop of 10% to 100% of their area, resized to 64, and a random
    flip.
    """
    train, val = TinyImageNet(root, "train"), TinyImageNet(root, "val")
    return _loaders(_TINY_IMAGENET, train, val, False, batch_size, device, seed, fast, loader_args)


def load_prune_data(size: Sequence[int], batch_size: int, device: Device = None) -> DeviceLoader:
    """Return a loader of bare batches of zeros, to trace or prune a model.

    Args:
        size: The number of samples, then the shape of one. Only a batch is ever allocated.
        batch_size: Samples in a batch; the last batch may have fewer.
        device: Where the batches arrive. ``None`` means ``pick_device()``.
    """
    if len(size) == 0 or min(size) < 1:
        raise ValueError(f"size must be (samples, *shape), all 1 or more, not {tuple(size)}")
    zeros = torch.zeros((), dtype=torch.float32).expand(*size)  # a view of one number
    return DeviceLoader(zeros, batch_size, device, seed=0)


def _loaders(
    recipe: _Recipe,
    train: ImageDataset,
    test: ImageDataset,
    val: bool,
    batch_size: int,
    device: Device,
    seed: int,
    fast: bool,
    loader_args: dict[str, Any],
) -> Loaders:
    if fast and (ignored := [name for name in loader_args if name not in _FAST_ARGS]):
        raise TypeError(
            f"fast=True would ignore {', '.join(ignored)}: it has no workers, sampler or collate "
            f"function. It takes {', '.join(_FAST_ARGS)}."
        )
    if not fast and {"rank", "world_size"} & set(loader_args):
        raise TypeError("rank and world_size need fast=True. This loader asks torch.distributed.")
    if not fast and loader_args.pop("batch_transform", None) is not None:
        raise TypeError("batch_transform needs fast=True.")
    refuse_generator(loader_args)
    seed = whole_number("seed", seed)
    training_args = {"shuffle": loader_args.get("sampler") is None, **loader_args}
    settings: dict[str, Any] = {
        "device": device,
        "seed": seed,
        "mean": recipe.mean,
        "std": recipe.std,
    }
    other_args = {key: value for key, value in loader_args.items() if key not in _TRAINING_ONLY}

    def make(
        whole: ImageDataset, indices: list[int] | None, training: bool
    ) -> ImageLoader | TensorLoader:
        args = training_args if training else other_args
        dataset = _part(whole, indices, recipe.transform(training))
        if not fast:
            return ImageLoader(dataset, batch_size, classes=train.classes, **settings, **args)
        augment = recipe.augment() if training else None
        stored = _part(whole, indices, transform=None)
        fast_loader = TensorLoader(stored, batch_size, augment=augment, **settings, **args)
        fast_loader.dataset = dataset  # so that its items look like its batches
        return fast_loader

    if not val:
        return make(train, None, training=True), make(test, None, training=False)
    kept, held_out = _hold_out(len(train), seed)
    return (
        make(train, kept, training=True),
        make(train, held_out, training=False),
        make(test, None, training=False),
    )


def _part(whole: ImageDataset, indices: list[int] | None, transform: Any) -> ImageDataset | Split:
    dataset = copy.copy(whole)  # the same pixels, with a transform of its own
    dataset.transform = transform
    return dataset if indices is None else Split(dataset, indices)


def _hold_out(length: int, seed: int) -> tuple[list[int], list[int]]:
    """Return 90% and 10% of the indices, each in the order of the files."""
    if length < 10:
        raise DataError(f"{length} training images are too few to hold out 10%. Use val=False.")
    order = torch.randperm(length, generator=torch.Generator().manual_seed(seed)).tolist()
    cut = length - length // 10
    return sorted(order[:cut]), sorted(order[cut:])
