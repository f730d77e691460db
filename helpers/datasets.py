"""Thin Dataset classes over the readers in ``formats``."""

import io
import warnings
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch.utils.data import Dataset

from .errors import DataError, counted, first_few, printable
from .formats import annotations, cifar10, cifar100, label_table, mnist, pixel_table, tiny_imagenet
from .formats.common.files import PathLike, absolute
from .formats.common.images import nearly_black_warning, open_image
from .formats.common.odd_labels import odd_names, too_many_classes
from .formats.common.options import Column, Options
from .formats.common.published import Layout
from .samples import FAULTS, NO_LABEL, Problem, Samples
from .store.locating import locate, without_samples_folder

Transform = Callable[[Any], Any] | None

# What a message tells the user of a dataset to type.
_SPELLING = {
    "path_column": "path_column=",
    "label_column": "label_column=",
    "no_labels": "label_column=[]",
    "image_dir": "image_dir=",
    "classes": "classes=",
    "encoding": "encoding=",
}
_ANNOTATIONS_SPELLING = {
    "path_column": "CsvImages and its path_column=",
    "label_column": "CsvImages and its label_column=",
    "image_dir": "image_dir=",
    "classes": "classes=",
    "encoding": "encoding=",
}


class ImageDataset(Dataset[tuple[Any, ...]]):
    """What every dataset here shares: an item is ``(PIL image, int)``, then transformed."""

    def __init__(
        self, samples: Samples, split: str | None, transform: Transform, target_transform: Transform
    ) -> None:
        _raise_or_warn(samples.problems)
        self.classes: list[str] = samples.classes
        self.targets: list[int] = samples.targets
        self.transform = transform
        self.target_transform = target_transform
        self._split = split
        self._description = without_samples_folder(samples.description)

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
            labels = tuple(self.target_transform(label) for label in labels)
        return image, *labels

    def __repr__(self) -> str:
        facts = [counted(len(self), "image"), counted(len(self.classes), "class")]
        if self._split:
            facts.insert(0, self._split)
        return printable(f"{type(self).__name__}({', '.join(facts)}, from {self._description})")


class InMemory(ImageDataset):
    def __init__(
        self, samples: Samples, split: str | None, transform: Transform, target_transform: Transform
    ) -> None:
        super().__init__(samples, split, transform, target_transform)
        self._pixels: NDArray[np.uint8] = samples.images

    def _image(self, index: int) -> Image.Image:
        return Image.fromarray(self._pixels[index])


class OnDisk(ImageDataset):
    def __init__(
        self,
        samples: Samples,
        split: str | None,
        transform: Transform,
        target_transform: Transform,
        mode: str = "RGB",
    ) -> None:
        super().__init__(samples, split, transform, target_transform)
        self.paths: list[str] = samples.images
        self._mode = mode
        self._has_warned = False

    def _image(self, index: int) -> Image.Image:
        return self._open(index).copy()  # a plain image, which remembers no file

    def _images(self, indices: Sequence[int]) -> list[Image.Image]:
        """Do each stage for all the files in turn: with small ones, that saves a quarter."""
        contents = []
        for index in indices:
            with open(self.paths[index], "rb", buffering=0) as file:
                contents.append(file.read())
        headers = [Image.open(io.BytesIO(stored)) for stored in contents]
        return list(map(self._open, indices, headers))

    def _open(self, index: int, header: Image.Image | None = None) -> Image.Image:
        opened = open_image(self.paths[index], self._mode, header)
        if not self._has_warned and opened.is_nearly_black:
            self._has_warned = True
            warnings.warn(printable(nearly_black_warning(self.paths[index])), stacklevel=4)
        return opened.image


def _raise_or_warn(problems: list[Problem]) -> None:
    """Raise the first fault. What was only passed over, or is only doubtful, gives a warning."""
    remarks = [problem.message for problem in problems if problem.kind in ("remark", "skipped")]
    for problem in problems:
        if problem.kind in FAULTS:
            # A remark, such as one on the encoding, may explain the fault.
            raise DataError("\n".join([problem.message, *remarks[:2]]))
    for remark in remarks:
        warnings.warn(printable(remark), stacklevel=5)  # at the line that makes the dataset


def _note_odd_labels(samples: Samples, options: Options) -> None:
    if options.classes is not None:  # the user has said which classes they mean
        return
    names = [samples.classes[target] for target in sorted(set(samples.targets) - {None, NO_LABEL})]
    oddities = odd_names(names) + too_many_classes(names, len(samples))
    if oddities:
        message = (
            f"{samples.files[0]}: {first_few([oddity.text for oddity in oddities])}. Each is read "
            "as a class of its own. Correct the labels, or list them in classes= if that is right."
        )
        samples.problems.append(Problem("remark", message))


def _check_choice(argument: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {value!r}")


def _class_names(classes: Sequence[str] | None) -> list[str] | None:
    if classes is None:
        return None
    names = [str(name) for name in classes]
    if isinstance(classes, str) or len(set(names)) < len(names):
        raise ValueError(f"classes must be a list that names each class once, not {classes!r}")
    return names


def _folder(layout: Layout, root: PathLike | None) -> Path:
    if root is None:
        return locate(layout.name)
    return layout.find(root)


def _absolute_or_none(path: PathLike | None) -> Path | None:
    if path is None:
        return None
    return absolute(path)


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
        samples = mnist.read_split(_folder(mnist.LAYOUT, root), split)
        super().__init__(samples, split, transform, target_transform)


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
        samples = cifar10.read_split(_folder(cifar10.LAYOUT, root), split)
        super().__init__(samples, split, transform, target_transform)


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
        labelled = cifar100.read_split(_folder(cifar100.LAYOUT, root), split)
        self._coarse_targets = None
        if labels == "both":
            self._coarse_targets = labelled["coarse"].targets
            labels = "fine"
        super().__init__(labelled[labels], split, transform, target_transform)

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
        folder = _folder(tiny_imagenet.LAYOUT, root)
        if wnids is None:
            wnids = tiny_imagenet.read_wnids(folder)
        names = tiny_imagenet.read_names(folder, wnids)
        samples = tiny_imagenet.read_split(folder, split, wnids)
        super().__init__(samples, split, transform, target_transform)
        self.wnids = list(wnids)
        self.classes = names


class CsvImages(OnDisk):
    """Image files, listed with their labels in a table. Its ``repr`` says what was read.

    Args:
        csv_path: The table. Its separator and its header are recognised.
        image_dir: The folder that the names start from. By default the table's folder, the
            folder named like the table, or the working directory: the first that has them all.
            Absolute paths from another machine are looked for below it.
        path_column: The column of file names, by name or position, if it is not obvious.
        label_column: The column of labels, likewise; or a list of one-hot columns, whose
            headings are the classes; or ``[]`` for no labels. With none, every label is -1.
        classes: The class names, in the order of their numbers. Pass the training set's to
            every other split. By default text labels are sorted, and numbers stay as they are.
        mode: The Pillow mode of every image, such as ``"RGB"``, or ``"L"`` for grey.
        encoding: The table's encoding, such as ``"cp1251"``, if it is not Unicode.
    """

    def __init__(
        self,
        csv_path: PathLike,
        image_dir: PathLike | None = None,
        *,
        path_column: Column | None = None,
        label_column: Column | Sequence[Column] | None = None,
        classes: Sequence[str] | None = None,
        mode: str = "RGB",
        encoding: str | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("mode", mode, Image.MODES)
        options = Options(
            path_column=path_column,
            label_column=label_column,
            image_dir=_absolute_or_none(image_dir),
            classes=_class_names(classes),
            encoding=encoding,
            spelling=_SPELLING,
        )
        (samples,) = label_table.read(absolute(csv_path), options)
        _note_odd_labels(samples, options)
        super().__init__(samples, None, transform, target_transform, mode)


class AnnotatedImages(OnDisk):
    """Image files, listed in a text file with one "path label" a line.

    Args:
        path: The file. Spaces or a tab separate the two, and either may hold spaces itself.
        image_dir: As in ``CsvImages``.
        classes: As in ``CsvImages``.
        mode: As in ``CsvImages``.
        encoding: As in ``CsvImages``.
    """

    _spelling = _ANNOTATIONS_SPELLING

    def __init__(
        self,
        path: PathLike,
        image_dir: PathLike | None = None,
        *,
        classes: Sequence[str] | None = None,
        mode: str = "RGB",
        encoding: str | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("mode", mode, Image.MODES)
        options = Options(
            image_dir=_absolute_or_none(image_dir),
            classes=_class_names(classes),
            encoding=encoding,
            spelling=self._spelling,
        )
        (samples,) = annotations.read(absolute(path), options)
        _note_odd_labels(samples, options)
        super().__init__(samples, None, transform, target_transform, mode)


class CsvPixels(InMemory):
    """A table with one image a row, as on Kaggle: a cell for each pixel, or one for them all.

    Args:
        csv_path: The table, with or without a header.
        shape: ``(height, width)`` for grey. For colour, ``(height, width, 3)`` if a row goes
            pixel by pixel, or ``(3, height, width)`` if it goes plane by plane.
        label_column: The column of labels, by name or position, or ``[]`` for none. By default
            the one named like a label, else the first if there is one to spare. With none, every
            label is -1.
        classes: As in ``CsvImages``.
        encoding: As in ``CsvImages``.
    """

    def __init__(
        self,
        csv_path: PathLike,
        shape: Sequence[int] = (28, 28),
        *,
        label_column: Column | Sequence[Column] | None = None,
        classes: Sequence[str] | None = None,
        encoding: str | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        shape = tuple(shape)
        has_channels = len(shape) == 3 and (shape[0] in (1, 3) or shape[2] in (1, 3))
        if not (len(shape) == 2 or has_channels) or min(shape) < 1:
            raise ValueError(f"shape must be (H, W), (H, W, 3) or (3, H, W), not {shape}")
        options = Options(
            label_column=label_column,
            classes=_class_names(classes),
            encoding=encoding,
            shape=shape,
            spelling=_SPELLING,
        )
        (samples,) = pixel_table.read(absolute(csv_path), options)
        _note_odd_labels(samples, options)
        super().__init__(samples, None, transform, target_transform)
