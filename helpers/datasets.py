"""Thin Dataset classes over the readers in ``formats``."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch.utils.data import Dataset

from .formats import cifar, idx, tiny_imagenet
from .formats.annotations import read_annotations
from .formats.files import Layout, PathLike, absolute
from .formats.images import open_image
from .formats.label_table import read_label_table
from .formats.labels import number_labels
from .formats.listed_files import find_listed
from .formats.pixel_table import read_pixel_table
from .formats.rows import Column
from .store.locating import SAMPLES, locate

Transform = Callable[[Any], Any] | None


class ImageDataset(Dataset[tuple[Any, ...]]):
    """What every dataset here shares: an item is ``(PIL image, int)``, then transformed."""

    classes: list[str]
    targets: list[int]

    def __init__(
        self, source: Path, split: str | None, transform: Transform, target_transform: Transform
    ) -> None:
        self._source = source
        self._split = split
        self.transform = transform
        self.target_transform = target_transform

    def _image(self, index: int) -> Image.Image:
        raise NotImplementedError

    def _labels(self, index: int) -> tuple[int, ...]:
        return (self.targets[index],)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        labels = self._labels(index)
        image = self._image(index)
        if self.transform is not None:
            image = self.transform(image)
        if self.target_transform is not None:
            labels = tuple(map(self.target_transform, labels))
        return image, *labels

    def __repr__(self) -> str:
        split = f"{self._split}, " if self._split else ""
        source = "the bundled sample" if self._source.is_relative_to(SAMPLES) else self._source
        contents = f"{len(self):,} images, {len(self.classes)} classes"
        return f"{type(self).__name__}({split}{contents}, from {source})"


class InMemory(ImageDataset):
    _pixels: NDArray[np.uint8]

    def _image(self, index: int) -> Image.Image:
        return Image.fromarray(self._pixels[index])


class OnDisk(ImageDataset):
    paths: list[str]
    _mode = "RGB"

    def _image(self, index: int) -> Image.Image:
        return open_image(self.paths[index], self._mode)


class _Listed(OnDisk):
    def _take(
        self,
        lines: list[int],
        names: list[str],
        labels: list[str],
        image_dir: PathLike | None,
        classes: Sequence[str] | None,
        mode: str,
    ) -> None:
        _check_choice("mode", mode, Image.MODES)
        self.targets, self.classes = number_labels(self._source, lines, labels, classes)
        self.paths = find_listed(self._source, lines, names, image_dir)
        self._mode = mode


def _check_choice(argument: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {value!r}")


def _folder(layout: Layout, root: PathLike | None) -> Path:
    return locate(layout.name) if root is None else layout.find(root)


class Mnist(InMemory):
    """MNIST's grey 28 x 28 digits, from IDX files.

    Args:
        root: The set's folder or its parent. ``None`` means ``locate("mnist")``.
        split: ``"train"`` or ``"test"``.
    """

    def __init__(
        self,
        root: PathLike | None = None,
        split: str = "train",
        *,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("split", split, ("train", "test"))
        super().__init__(_folder(idx.MNIST, root), split, transform, target_transform)
        self._pixels, self.targets = idx.read_mnist(self._source, split)
        self.classes = [str(digit) for digit in range(10)]


class Cifar10(InMemory):
    """CIFAR-10's 32 x 32 colour images, from its pickles, of which nothing is run.

    Args:
        root: The set's folder or its parent. ``None`` means ``locate("cifar10")``.
        split: ``"train"`` or ``"test"``.
    """

    def __init__(
        self,
        root: PathLike | None = None,
        split: str = "train",
        *,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("split", split, ("train", "test"))
        super().__init__(_folder(cifar.CIFAR10, root), split, transform, target_transform)
        self._pixels, (self.targets, self.classes) = cifar.read_cifar10(self._source, split)


class Cifar100(InMemory):
    """CIFAR-100's 32 x 32 colour images, from its pickles, of which nothing is run.

    Args:
        root: The set's folder or its parent. ``None`` means ``locate("cifar100")``.
        split: ``"train"`` or ``"test"``.
        labels: ``"fine"``, ``"coarse"`` or ``"both"``. With both, an item is
            ``(image, coarse, fine)``, ``target_transform`` is applied to each label, and
            ``classes`` and ``targets`` are the fine ones.
    """

    def __init__(
        self,
        root: PathLike | None = None,
        split: str = "train",
        labels: str = "fine",
        *,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("split", split, ("train", "test"))
        _check_choice("labels", labels, ("fine", "coarse", "both"))
        super().__init__(_folder(cifar.CIFAR100, root), split, transform, target_transform)
        self._pixels, coarse, fine = cifar.read_cifar100(self._source, split)
        self.targets, self.classes = coarse if labels == "coarse" else fine
        self._coarse_targets = coarse.targets if labels == "both" else None

    def _labels(self, index: int) -> tuple[int, ...]:
        if self._coarse_targets is None:
            return (self.targets[index],)
        return self._coarse_targets[index], self.targets[index]


class TinyImageNet(OnDisk):
    """Tiny-ImageNet's 64 x 64 images, all as RGB, with one numbering of classes for every split.

    Args:
        root: The set's folder or its parent. ``None`` means ``locate("tiny-imagenet")``.
        split: ``"train"``, ``"val"`` or ``"test"``. Test images have the label -1.
        wnids: The classes to use, in the order of their labels. By default, ``wnids.txt``.
    """

    def __init__(
        self,
        root: PathLike | None = None,
        split: str = "train",
        wnids: Sequence[str] | None = None,
        *,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("split", split, ("train", "val", "test"))
        if wnids is not None and (isinstance(wnids, str) or not 0 < len(wnids) == len(set(wnids))):
            raise ValueError(f"wnids must be a list that names each class once, not {wnids!r}")
        folder = _folder(tiny_imagenet.TINY_IMAGENET, root)
        super().__init__(folder, split, transform, target_transform)
        self.wnids = tiny_imagenet.read_wnids(folder) if wnids is None else list(wnids)
        self.classes = tiny_imagenet.read_names(folder, self.wnids)
        self.paths, self.targets = tiny_imagenet.list_split(folder, split, self.wnids)


class CsvImages(_Listed):
    """Image files, listed with their labels in a table.

    Args:
        csv_path: The table. Its separator, encoding and header are recognised.
        image_dir: The folder that the names start from. By default the table's folder, the
            folder named like the table, or the working directory: the first that has them all.
        path_column: The column of file names, by name or position, if it is not obvious.
        label_column: The column of labels, likewise.
        classes: The class names, in the order of their numbers. Pass the training set's to
            every other split. By default text labels are sorted, and numbers stay as they are.
        mode: The Pillow mode of every image, such as ``"RGB"``, or ``"L"`` for grey.
    """

    def __init__(
        self,
        csv_path: PathLike,
        image_dir: PathLike | None = None,
        *,
        path_column: Column = None,
        label_column: Column = None,
        classes: Sequence[str] | None = None,
        mode: str = "RGB",
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        super().__init__(absolute(csv_path), None, transform, target_transform)
        rows = read_label_table(self._source, path_column, label_column)
        self._take(*rows, image_dir, classes, mode)


class AnnotatedImages(_Listed):
    """Image files, listed in a text file with one "path label" a line.

    Args:
        path: The file. Spaces or a tab separate the two, and either may hold spaces itself.
        image_dir: As in ``CsvImages``.
        classes: As in ``CsvImages``.
        mode: As in ``CsvImages``.
    """

    def __init__(
        self,
        path: PathLike,
        image_dir: PathLike | None = None,
        *,
        classes: Sequence[str] | None = None,
        mode: str = "RGB",
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        super().__init__(absolute(path), None, transform, target_transform)
        self._take(*read_annotations(self._source), image_dir, classes, mode)


class CsvPixels(InMemory):
    """A table with one image a row and a cell for each pixel, as on Kaggle.

    Args:
        csv_path: The table, with or without a header.
        shape: ``(height, width)`` for grey. For colour, ``(height, width, 3)`` if a row goes
            pixel by pixel, or ``(3, height, width)`` if it goes plane by plane.
        label_column: The column of labels, by name or position. By default the one named like
            a label, else the first if there is one to spare. With none, every label is -1.
    """

    def __init__(
        self,
        csv_path: PathLike,
        shape: Sequence[int] = (28, 28),
        *,
        label_column: Column = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        shape = tuple(shape)
        has_channels = len(shape) == 3 and (shape[0] in (1, 3) or shape[2] in (1, 3))
        if not (len(shape) == 2 or has_channels) or min(shape) < 1:
            raise ValueError(f"shape must be (H, W), (H, W, 3) or (3, H, W), not {shape}")
        super().__init__(absolute(csv_path), None, transform, target_transform)
        pixels, self.targets, self.classes = read_pixel_table(self._source, shape, label_column)
        if has_channels and shape[2] not in (1, 3):
            pixels = pixels.transpose(0, 2, 3, 1)
        self._pixels = pixels[..., 0] if pixels.shape[3:] == (1,) else pixels
