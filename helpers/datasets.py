"""The Dataset classes. Each calls one reader, and keeps the ``Samples`` that it returns.

MNIST, CIFAR and Tiny-ImageNet are read in ``published.py``, tables of files in ``tables.py``, and
tables of pixels in ``pixel_tables.py``.
"""

import io
from collections.abc import Callable, Collection, Sequence
from typing import Any

from PIL import Image
from torch.utils.data import Dataset

from .data import find_set, without_samples_folder
from .errors import DataError, counted, first_few, printable, warn
from .files import PathLike, absolute
from .images import nearly_black_warning, open_image
from .labels import Column, Columns, odd_classes
from .pixel_tables import read_pixel_table
from .published import read_cifar10, read_cifar100, read_mnist, read_tiny_imagenet, read_wnid_names
from .samples import NO_LABEL, Samples
from .tables import read_label_table

Transform = Callable[[Any], Any] | None


class ImageDataset(Dataset[tuple[Any, ...]]):
    """What every dataset here shares: an item is ``(PIL image, int)``, then transformed."""

    def __init__(
        self, samples: Samples, split: str | None, transform: Transform, target_transform: Transform
    ) -> None:
        if samples.errors:
            raise DataError(samples.errors[0])
        self.classes: list[str] = samples.classes
        self.targets: list[int] = samples.targets
        self.transform = transform
        self.target_transform = target_transform
        self._split = split
        self._description = without_samples_folder(samples.description)

    def _image(self, index: int) -> Image.Image:
        raise NotImplementedError

    def _labels(self, index: int) -> tuple[int, ...]:
        return (self.targets[index],)  # only Cifar100(labels="both") has two

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        labels = self._labels(index)
        image = self._image(index)
        if self.transform is not None:
            image = self.transform(image)
        if self.target_transform is not None:
            labels = tuple(self.target_transform(label) for label in labels)
        return image, *labels  # usually (image, label)

    def __repr__(self) -> str:
        facts = [counted(len(self), "image"), counted(len(self.classes), "class")]
        if self._split:
            facts.insert(0, self._split)
        return printable(f"{type(self).__name__}({', '.join(facts)}, from {self._description})")


class InMemory(ImageDataset):
    """A dataset whose pixels are all in one array."""

    def __init__(
        self, samples: Samples, split: str | None, transform: Transform, target_transform: Transform
    ) -> None:
        super().__init__(samples, split, transform, target_transform)
        self._pixels = samples.images

    def _image(self, index: int) -> Image.Image:
        return Image.fromarray(self._pixels[index])


class OnDisk(ImageDataset):
    """A dataset that opens an image's file when that item is asked for."""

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

    def _open(self, index: int, unloaded: Image.Image | None = None) -> Image.Image:
        opened = open_image(self.paths[index], self._mode, unloaded)
        if not self._has_warned and opened.is_nearly_black:
            self._has_warned = True
            warn(nearly_black_warning(self.paths[index]))
        return opened.image

    def _images(self, indices: Sequence[int]) -> list[Image.Image]:
        """For TensorLoader. Do each stage for all the files in turn, which is faster."""
        contents = []
        for index in indices:
            with open(self.paths[index], "rb", buffering=0) as file:
                contents.append(file.read())
        unloaded = [Image.open(io.BytesIO(stored)) for stored in contents]
        return list(map(self._open, indices, unloaded))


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
        samples = read_mnist(find_set("mnist", root), split)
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
        samples = read_cifar10(find_set("cifar10", root), split)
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
        folder = find_set("cifar100", root)
        self._coarse_targets = None
        if labels == "both":
            self._coarse_targets = read_cifar100(folder, split, "coarse").targets
            labels = "fine"
        super().__init__(read_cifar100(folder, split, labels), split, transform, target_transform)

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
        folder = find_set("tiny-imagenet", root)
        samples = read_tiny_imagenet(folder, split, _names("wnids", wnids))
        self.wnids = samples.classes
        samples.classes = read_wnid_names(folder, self.wnids)
        super().__init__(samples, split, transform, target_transform)


class CsvImages(OnDisk):
    """Image files, listed with their labels in a table. Its ``repr`` says what was read.

    Args:
        csv_path: The table. Its separator and header are those under which it names files.
        image_dir: A folder that holds the images, at any depth. Without it, the paths must lead
            to them from the table's folder, or else the folder named like the table, or else one
            other folder beside it, or the working directory.
        path_column: The column of file names, by name or position, if several name files.
        label_column: The column of labels, likewise, if it is not named like ``label``, ``class``
            or ``target``; or a list of one-hot columns, whose names are the classes; or ``[]``
            for no labels. With none, every label is -1.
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
        label_column: Columns = None,
        classes: Sequence[str] | None = None,
        mode: str = "RGB",
        encoding: str | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        _check_choice("mode", mode, Image.MODES)
        folder = None if image_dir is None else absolute(image_dir)
        classes = _names("classes", classes)
        samples = read_label_table(
            absolute(csv_path), folder, path_column, label_column, classes, encoding
        )
        if classes is None:
            _warn_of_odd_classes(samples)
        super().__init__(samples, None, transform, target_transform, mode)


class AnnotatedImages(CsvImages):
    """Image files, listed in a text file with one "path label" a line.

    Args:
        path: The file. Spaces or a tab separate the two, and either may hold spaces itself.
        image_dir: As in ``CsvImages``.
        classes: As in ``CsvImages``.
        mode: As in ``CsvImages``.
        encoding: As in ``CsvImages``.
    """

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
        try:
            super().__init__(
                path,
                image_dir,
                classes=classes,
                mode=mode,
                encoding=encoding,
                transform=transform,
                target_transform=target_transform,
            )
        except DataError as error:
            if "_column=" not in str(error):
                raise
            raise DataError(f"{error} To choose a column, use CsvImages.") from None
        if NO_LABEL in self.targets and absolute(path).suffix not in (".csv", ".tsv"):
            raise DataError(f"{path} has no labels. Write a path and then a label on each line.")


class CsvPixels(InMemory):
    """A table with one image a row, as on Kaggle: a cell for each pixel, or one for them all.

    Args:
        csv_path: The table, with or without a header.
        shape: ``(height, width)`` for grey. For colour, ``(height, width, 3)`` if a row goes
            pixel by pixel, or ``(3, height, width)`` if it goes plane by plane.
        label_column: As in ``CsvImages``. By default the one named like a label, else the first
            if there is one to spare. With no header, the last must then never vary, as in MNIST.
        classes: As in ``CsvImages``.
        encoding: As in ``CsvImages``.
    """

    def __init__(
        self,
        csv_path: PathLike,
        shape: Sequence[int] = (28, 28),
        *,
        label_column: Columns = None,
        classes: Sequence[str] | None = None,
        encoding: str | None = None,
        transform: Transform = None,
        target_transform: Transform = None,
    ) -> None:
        shape = tuple(shape)
        has_channels = len(shape) == 3 and (shape[0] in (1, 3) or shape[2] in (1, 3))
        if not (len(shape) == 2 or has_channels) or min(shape) < 1:
            raise ValueError(f"shape must be (H, W), (H, W, 3) or (3, H, W), not {shape}")
        classes = _names("classes", classes)
        samples = read_pixel_table(absolute(csv_path), shape, label_column, classes, encoding)
        if classes is None:
            _warn_of_odd_classes(samples)
        super().__init__(samples, None, transform, target_transform)


def _check_choice(argument: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {value!r}")


def _names(argument: str, given: Sequence[str] | None) -> list[str] | None:
    if given is None:
        return None
    names = [str(name) for name in given]
    if isinstance(given, str) or len(set(names)) < len(names):
        raise ValueError(f"{argument} must be a list that names each class once, not {given!r}")
    return names


def _warn_of_odd_classes(samples: Samples) -> None:
    in_use = [samples.classes[target] for target in set(samples.targets) - {None, NO_LABEL}]
    if odd := odd_classes(sorted(in_use), len(samples.targets)):
        warn(
            f"In {samples.description}: {first_few(list(odd))}. Each is read as a class of its "
            "own. Correct the labels, or list them in classes= if that is right."
        )
