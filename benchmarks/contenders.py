"""Each way to get shuffled, augmented, normalised batches of ``(images, labels)`` on a device."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from torchvision import transforms as v1
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import helpers
from helpers import Cifar10, TensorLoader, TinyImageNet

from .by_hand import jitter_and_erase
from .jobs import RATIO, SCALE, Job

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
Batches = Iterable[Any]


@dataclass
class Setting:
    job: Job
    root: Path
    batch_size: int
    device: torch.device
    against: Path | None = None  # another checkout of the course

    def dataset(self, transform: Any = None) -> Any:
        kind = Cifar10 if self.job.is_cifar else TinyImageNet
        return kind(self.root, transform=transform)

    def pixels(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return every image as uint8 ``N x C x H x W``, and the labels."""
        loader = TensorLoader(self.dataset(), 256, device="cpu")
        images, labels = zip(*(((x * 255).round().byte(), y) for x, y in loader), strict=True)
        return torch.cat(images), torch.cat(labels)


def _per_sample(at: Setting, **loader_args: Any) -> Batches:
    convert = [v1.ToTensor()]
    if at.job.jitter:
        convert = [v1.ColorJitter(*at.job.jitter), *convert, v1.RandomErasing()]
    steps = v1.Compose([*at.job.augment(v1), *convert, v1.Normalize(at.job.mean, at.job.std)])
    dataset = at.dataset(steps) if at.job.is_cifar else ImageFolder(at.root / "train", steps)
    return DataLoader(dataset, at.batch_size, shuffle=True, **loader_args)


def _workers(at: Setting) -> Batches:
    pin = at.device.type == "cuda"
    return _per_sample(at, num_workers=min(CORES, 16), persistent_workers=True, pin_memory=pin)


def _plain_v2(at: Setting) -> Batches:
    finish = [v2.PILToTensor(), v2.ToDtype(torch.float32, scale=True)]
    steps = v2.Compose([*at.job.augment(v2), *finish, v2.Normalize(at.job.mean, at.job.std)])
    return DataLoader(at.dataset(steps), at.batch_size, shuffle=True)


def _ours(at: Setting, package: Any = helpers, **args: Any) -> Batches:
    load = package.load_cifar_10 if at.job.is_cifar else package.load_tiny_imagenet
    train: Batches = load(at.batch_size, at.device, root=at.root, **args)[0]
    return train


def _kornia(at: Setting) -> Batches:
    from kornia.augmentation import ColorJitter, RandomErasing

    brightness, contrast, saturation, hue = at.job.jitter
    steps = torch.nn.Sequential(ColorJitter(brightness, contrast, saturation, hue), RandomErasing())
    return _ours(at, fast=True, batch_transform=steps)


def _by_hand(at: Setting) -> Batches:
    return _ours(at, fast=True, batch_transform=partial(jitter_and_erase, amount=at.job.jitter[0]))


def import_other(checkout: Path) -> Callable[[Setting], Batches]:
    """Import another checkout's package as ``other_helpers``, and return its fast contender."""
    spec = importlib.util.spec_from_file_location("other_helpers", checkout / "helpers/__init__.py")
    assert spec is not None and spec.loader is not None
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    assert package.load_cifar_10  # asking for a name imports it
    return partial(_ours, package=package, fast=True)


def _floor(at: Setting) -> Iterator[Any]:
    images, labels = (part.to(at.device) for part in torch.load(at.root / "pixels.pt"))
    at_once = at.batch_size * (1 if images.is_cpu else 32)
    while True:
        for picks in torch.randperm(len(images), device=at.device).split(at_once):
            made = images.index_select(0, picks).float(), labels.index_select(0, picks)
            yield from zip(*(part.split(at.batch_size) for part in made), strict=True)


def _tf_data(at: Setting) -> Batches:
    """Decoded pixels in memory, and one crop_and_resize for each batch."""
    import tensorflow as tf

    pixels, labels = torch.load(at.root / "pixels.pt")
    images, labels = tf.constant(pixels.permute(0, 2, 3, 1).numpy()), tf.constant(labels.numpy())
    side = at.job.side
    mean, std = np.array([at.job.mean, at.job.std], np.float32) * 255

    def make(picks: Any) -> Any:
        count = tf.shape(picks)[0]
        if at.job.is_cifar:
            size, method = tf.ones([count, 2]), "nearest"
            start = tf.floor(tf.random.uniform([count, 2], -4, 5)) / (side - 1)
        else:
            root = tf.sqrt(tf.random.uniform([count, 1], *SCALE))
            stretch = tf.exp(tf.random.uniform([count, 1], *np.log(RATIO)) / 2)
            size = tf.minimum(tf.concat([root / stretch, root * stretch], 1), 1)
            start, method = tf.random.uniform([count, 2]) * (1 - size), "bilinear"
        boxes = tf.concat([start, start + size], 1)
        mirrored = tf.gather(boxes, [0, 3, 2, 1], axis=1)
        boxes = tf.where(tf.random.uniform([count, 1]) < 0.5, mirrored, boxes)
        crops = tf.image.crop_and_resize(images, boxes, picks, (side, side), method)
        return (crops - mean) / std, tf.gather(labels, picks)

    def epoch(_: Any) -> Any:
        order = tf.random.shuffle(tf.range(len(labels)))
        full = order[: len(labels) // at.batch_size * at.batch_size]
        return tf.data.Dataset.from_tensor_slices(tf.reshape(full, [-1, at.batch_size]))

    batches = tf.data.Dataset.range(1).repeat().flat_map(epoch)
    batches = batches.map(make, num_parallel_calls=CORES, deterministic=False)
    return batches.prefetch(2)  # type: ignore[no-any-return]


def _ffcv(at: Setting) -> Batches:
    from ffcv import transforms as steps
    from ffcv.fields import decoders
    from ffcv.loader import Loader, OrderOption

    if at.job.is_cifar:
        crop = [decoders.SimpleRGBImageDecoder(), steps.RandomTranslate(padding=4)]
    else:
        crop = [decoders.RandomResizedCropRGBImageDecoder((64, 64), SCALE, RATIO)]
    mean, std = np.array(at.job.mean) * 255, np.array(at.job.std) * 255
    finish = [steps.NormalizeImage(mean, std, np.float32), steps.ToTensor(), steps.ToTorchImage()]
    pipelines = {
        "image": [*crop, steps.RandomHorizontalFlip(), *finish],
        "label": [decoders.IntDecoder(), steps.ToTensor(), steps.Squeeze()],
    }
    path, order = str(at.root / "raw.beton"), OrderOption.RANDOM
    return Loader(path, at.batch_size, CORES, order=order, pipelines=pipelines)  # type: ignore[no-any-return]


def _airbench(at: Setting) -> Batches:
    from airbench.utils import CifarLoader

    augment = {"flip": True, "translate": 4}
    return CifarLoader(str(at.root), True, at.batch_size, augment, gpu=at.device)  # type: ignore[no-any-return]


CONTENDERS: dict[str, Callable[[Setting], Batches]] = {
    "per-sample": _per_sample,
    "workers": _workers,
    "plain-v2": _plain_v2,
    "ordinary": _ours,
    "fast": lambda at: _ours(at, fast=True),
    "kornia": _kornia,
    "by-hand": _by_hand,
    "tf.data": _tf_data,
    "ffcv": _ffcv,
    "airbench": _airbench,
    "floor": _floor,
}
OTHER = "the other checkout's fast loader"
MODULES = {"tf.data": "tensorflow", "ffcv": "ffcv", "airbench": "airbench", "kornia": "kornia"}


def has_job(name: str, at: Setting) -> bool:
    """Say whether a contender does this job at all."""
    if name == "by-hand":
        return at.job.name == "jitter"
    return name == "per-sample" or (name == "kornia") == bool(at.job.jitter)


def why_not(name: str, at: Setting) -> str | None:
    if name in MODULES and find_spec(MODULES[name]) is None:
        return "not installed"
    if name in ("tf.data", "ffcv") and at.device.type != "cpu":
        return "timed on the CPU only"
    if name == "airbench" and (at.device.type, at.job.name) != ("cuda", "cifar"):
        return "for CIFAR on CUDA only"
    return None


def prepare(names: list[str], at: Setting) -> None:
    """Write the files that some contenders start from. This is not timed."""
    images, labels = at.pixels()
    torch.save((images, labels), at.root / "pixels.pt")
    if "airbench" in names:  # with this file there, it downloads nothing
        contents = {"images": images.permute(0, 2, 3, 1), "labels": labels, "classes": []}
        torch.save(contents, at.root / "train.pt")
    if "ffcv" in names:
        from ffcv.fields import IntField, RGBImageField
        from ffcv.writer import DatasetWriter

        fields = {"image": RGBImageField(write_mode="raw"), "label": IntField()}
        writer = DatasetWriter(str(at.root / "raw.beton"), fields, num_workers=CORES)
        writer.from_indexed_dataset(at.dataset())
