"""Ready-made loaders, and the DataLoader that they are built on."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset, DistributedSampler, Subset
from torchvision.transforms import v2

from . import samplers
from .datasets import AnnotatedImages, Cifar10, Cifar100, ImageDataset, TinyImageNet
from .devices import Device, resolve_device
from .errors import DataError
from .fast.loader import TensorLoader
from .files import PathLike
from .samplers import ShuffledSampler, epoch_seeds, torch_rng, whole_number
from .samples import NO_LABEL


class DeviceLoader(DataLoader[Any]):
    """A DataLoader with random numbers of its own, which moves whole batches to a device.

    Lightning makes copies with another sampler. It passes each argument that has an attribute of
    the same name, or else leaves it out and sets the attribute afterwards.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None,
        device: Device = None,
        seed: int = 0,
        classes: Any = None,
        mean: Any = None,
        std: Any = None,
        **args: Any,
    ) -> None:
        self.device = resolve_device(device)
        self.seed = whole_number("seed", seed)
        self.classes, self.mean, self.std = classes, mean, std
        sampler = args.get("sampler")
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, least=1)
            if args.get("shuffle") and sampler is None:
                args["sampler"] = ShuffledSampler(len(dataset), batch_size, self.seed)
                args["shuffle"] = False
        if _is_lightnings_and_repeats(sampler, dataset):
            args["sampler"] = None
        # Seeded now, because Accelerate keeps the generator and never calls our __iter__.
        args["generator"] = torch_rng(epoch_seeds(self.seed, 0, 1)[0])
        super().__init__(dataset, batch_size, **args)
        self._epochs = samplers.EpochCounter()
        if isinstance(self.sampler, ShuffledSampler):
            self._epochs = self.sampler.epochs
            # Given as batch_sampler=, it would hide the loader's sampler and batch_size.
            vars(self)["batch_sampler"] = samplers.BatchesOfAllRanks(self.sampler, self.drop_last)

    @property
    def _index_sampler(self) -> Any:
        """What a DataLoader reads its batches' indices from."""
        if isinstance(self.batch_sampler, samplers.BatchesOfAllRanks):
            return samplers.BatchesOfThisRank(self.batch_sampler)
        return super()._index_sampler

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0."""
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)
        self._epochs.set_epoch(epoch, hold=True)

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        if isinstance(self.sampler, ShuffledSampler):
            rank, world_size = samplers.rank_and_world_size()
            epoch = self.sampler.epoch = self._epochs.begin(is_shared=world_size > 1)
            yield from self._epochs.count(epoch, self._batches(epoch, rank), len(self))
        else:
            yield from self._batches(self._epochs.begin(is_shared=False), rank=0)

    def _batches(self, epoch: int, rank: int) -> Iterator[Any]:
        *_, workers_seed, transform_seed = epoch_seeds(self.seed, epoch, 2 * rank + 2)
        self.generator.manual_seed(workers_seed)
        state = torch_rng(transform_seed).get_state()
        batches = None
        while True:
            # Transforms draw from torch's global generator, so lend it our state for one batch.
            with torch.random.fork_rng(devices=[]):
                torch.set_rng_state(state)
                if batches is None:
                    batches = super().__iter__()
                batch = next(batches, None)
                state = torch.get_rng_state()
            if batch is None:
                return
            yield self._move(batch)

    def _move(self, batch: Any) -> Any:
        if torch.is_tensor(batch):
            is_async = self.pin_memory and self.device.type == "cuda"
            return batch.to(self.device, non_blocking=is_async)
        if isinstance(batch, dict):
            return {name: self._move(part) for name, part in batch.items()}
        if isinstance(batch, list | tuple):
            return list(map(self._move, batch))
        return batch


def _is_lightnings_and_repeats(sampler: Any, dataset: Any) -> bool:
    """Say whether Lightning is about to score some samples twice. Every rank then gets all."""
    if type(sampler) is not DistributedSampler or sampler.dataset is not dataset:
        return False  # users cannot have made a sampler of a dataset that we make
    return not sampler.shuffle and sampler.total_size > len(dataset)  # type: ignore[arg-type]


def _refuse_own_args(loader_args: dict[str, Any]) -> None:
    for name in "generator", "mean", "std":
        if name in loader_args:
            raise TypeError(f"This loader sets its own {name}. For other draws, pass seed=.")


Loaders = tuple[DeviceLoader | TensorLoader, ...]

# Each published set's mean, standard deviation and training crop.
_CIFAR10 = (0.491, 0.482, 0.447), (0.247, 0.243, 0.262), v2.RandomCrop(32, padding=4)
_CIFAR100 = (0.507, 0.487, 0.441), (0.267, 0.256, 0.276), v2.RandomCrop(32, padding=4)
_TINY = (
    (0.480, 0.448, 0.397),
    (0.276, 0.269, 0.282),
    v2.RandomResizedCrop(64, scale=(0.1, 1.0), ratio=(0.8, 1.25)),
)

# Evaluation sees every image once and in order, whatever was asked for training.
_TRAINING_ARGS = "shuffle", "sampler", "drop_last", "batch_transform"
_FAST_ONLY_ARGS = "batch_transform", "rank", "world_size"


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
    return _loaders(_TINY, train, val, False, batch_size, device, seed, fast, loader_args)


def _loaders(
    recipe: Any,
    train: ImageDataset,
    test: ImageDataset,
    val: bool,
    batch_size: int,
    device: Device,
    seed: int,
    fast: bool,
    loader_args: dict[str, Any],
) -> Loaders:
    _refuse_own_args(loader_args)
    for name in list(loader_args):
        if fast and name not in ("shuffle", "drop_last", *_FAST_ONLY_ARGS):
            raise TypeError(
                f"fast=True would ignore {name}: it has no workers, sampler or collate function. "
                "It takes shuffle, drop_last, batch_transform, rank and world_size."
            )
        if not fast and name in _FAST_ONLY_ARGS and loader_args.pop(name) is not None:
            raise TypeError(f"{name} needs fast=True.")

    mean, std, crop = recipe
    loader_args = dict(loader_args, device=device, seed=seed, mean=mean, std=std)
    loader_args.setdefault("shuffle", loader_args.get("sampler") is None)
    evaluation_args = {key: loader_args[key] for key in loader_args if key not in _TRAINING_ARGS}

    def make(whole: ImageDataset, indices: Any, steps: list[Any], args: Any) -> Any:
        dataset = _part(whole, indices, v2.Compose([*steps, ToNormalizedTensor(mean, std)]))
        if not fast:
            return DeviceLoader(dataset, batch_size, classes=whole.classes, **args)
        stored = _part(whole, indices, transform=None)
        augment = v2.Compose(steps) if steps else None
        loader = TensorLoader(stored, batch_size, augment=augment, **args)
        loader.dataset = dataset  # so that its items look like its batches
        return loader

    kept, held_out = _hold_out(len(train), seed) if val else (None, None)
    loaders = [make(train, kept, [crop, v2.RandomHorizontalFlip()], loader_args)]
    if val:
        loaders.append(make(train, held_out, [], evaluation_args))
    return *loaders, make(test, None, [], evaluation_args)


def _hold_out(count: int, seed: int) -> tuple[list[int], list[int]]:
    """Return 90% and 10% of the indices, each in the order of the files."""
    if count < 10:
        raise DataError(f"{count} training images are too few to hold out 10%. Use val=False.")
    order = torch.randperm(count, generator=torch_rng(whole_number("seed", seed))).tolist()
    end = count - count // 10
    return sorted(order[:end]), sorted(order[end:])


def _part(whole: ImageDataset, indices: list[int] | None, transform: Any) -> Any:
    dataset = copy.copy(whole)  # the same pixels, with a transform of its own
    dataset.transform = transform
    if indices is None:
        return dataset
    part: Any = Subset(dataset, indices)
    part.classes = whole.classes  # a Subset hides these two
    part.targets = [whole.targets[index] for index in indices]
    return part


class ToNormalizedTensor(v2.Normalize):  # type: ignore[misc]
    """PILToTensor, ToDtype and Normalize in one step, with the same numbers.

    For a small image, those three steps' own calls take many times as long as their arithmetic.
    """

    def forward(self, image: Image.Image) -> torch.Tensor:
        if not isinstance(image, Image.Image):
            raise TypeError(f"Expected a Pillow image, not {type(image).__name__}.")
        # Channels first before the arithmetic, because NumPy is slow on rows of three values.
        pixels = np.asarray(image.convert("RGB")).transpose(2, 0, 1).astype(np.float32, order="C")
        mean, std = np.array([self.mean, self.std], np.float32).reshape(2, -1, 1, 1)
        return torch.from_numpy((pixels * np.float32(1 / 255) - mean) / std)


def load_prune_data(size: Sequence[int], batch_size: int, device: Device = None) -> DeviceLoader:
    """Return a loader of bare batches of zeros, to trace or prune a model.

    Args:
        size: The number of samples, then the shape of one. Only a batch is ever allocated.
        batch_size: Samples in a batch; the last batch may have fewer.
        device: Where the batches arrive. ``None`` means ``pick_device()``.
    """
    if min(size, default=0) < 1:
        raise ValueError(f"size must be (samples, *shape), all 1 or more, not {tuple(size)}")
    zeros = torch.zeros((), dtype=torch.float32).expand(*size)  # a view of one number
    return DeviceLoader(zeros, batch_size, device)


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
    _refuse_own_args(loader_args)
    batch_size = whole_number("batch_size", batch_size, least=1)
    image_size = whole_number("image_size", image_size, least=1)
    seed = whole_number("seed", seed)
    images = AnnotatedImages(path, image_dir, classes=classes)
    if NO_LABEL in images.targets:
        raise DataError(f"{path} has no labels. Write a path and then a label on each line.")
    count, class_count = len(images), len(images.classes)
    if target not in range(class_count):
        raise ValueError(
            f"target={target!r} is outside the classes of {path}, which are numbered 0 to "
            f"{class_count - 1}. Choose one of those, or list all the model's classes in classes=."
        )

    aims = torch.full([count], int(target))
    if targeted:
        if class_count == 1:
            raise ValueError(
                f"{path} has only one class, so there is no other to aim at. List all the "
                "model's classes in classes=, or pass targeted=False."
            )
        steps = torch.randint(1, class_count, [count], generator=torch_rng(seed))
        is_target = torch.tensor(images.targets) == aims
        aims = (aims + steps * is_target) % class_count

    if fill_last:
        if "sampler" in loader_args:
            raise ValueError("fill_last=True sets the order itself, so it cannot take a sampler.")
        if shuffle:
            loader_args["sampler"] = samplers.FillLastSampler(count, batch_size, seed)
        else:
            missing = -count % batch_size
            loader_args["sampler"] = [index % count for index in range(count + missing)]
        shuffle = False
    items = AttackItems(images, image_size, aims.tolist())
    return DeviceLoader(items, batch_size, "cpu", seed, shuffle=shuffle, **loader_args)


class AttackItems(Dataset[Any]):
    """Items of an image, its label, the class to aim at, and its path."""

    def __init__(self, images: AnnotatedImages, size: int, aims: list[int]) -> None:
        self.images, self.size, self.aims = images, size, aims
        self.classes, self.targets, self.paths = images.classes, images.targets, images.paths

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int, int, str]:
        image, label = self.images[index]
        image = image.resize((self.size, self.size), Image.Resampling.BILINEAR)
        pixels = v2.functional.pil_to_tensor(image).float() / 255 - 0.5
        return pixels, label, self.aims[index], self.paths[index]
