"""Folders of images: which are splits, which only wrap another, and which are classes."""

import os
import re
from collections import defaultdict
from pathlib import Path

from ..errors import DataError, first_few
from ..files import SPLITS, split_name
from ..samples import NO_LABEL
from .findings import Split

_IMAGES_NAME = re.compile(r"(jpe?g|png)?_?(images?|imgs?)|jpe?g|png", re.IGNORECASE)
_NO_CLASS_NAME = re.compile(
    r"images|imgs|jpegimages|masks|annotations|train|val|valid|test", re.IGNORECASE
)


class Folder:
    """A folder, and the images below it."""

    def __init__(self, path: Path, images: list[str]) -> None:
        self.path, self.images = path, images
        start = len(os.path.join(path, ""))
        self.inner: dict[str, list[str]] = defaultdict(list)  # by the name of the subfolder
        self.loose: list[str] = []
        for image in images:
            name, separator, _ = image[start:].partition(os.sep)
            (self.inner[name] if separator else self.loose).append(image)

    def below(self, name: str) -> "Folder":
        return Folder(self.path / name, self.inner[name])

    def splits(self) -> list["Folder"]:
        """One such name is not enough: ``train`` may be a class of vehicles."""
        names = sorted(filter(split_name, self.inner), key=split_order)
        return list(map(self.below, names)) if len(set(map(split_name, names))) > 1 else []

    def wrapped(self, is_annotated: bool) -> "Folder | None":
        """Return the folder that this one only wraps, as in ``train/images`` or ``set/set``."""
        is_alone = len(self.inner) == 1 and not self.loose
        for name in self.inner:
            if _IMAGES_NAME.fullmatch(name) and (is_alone or is_annotated):
                return self.below(name)
            if is_alone:
                inner = self.below(name)
                is_only_class = split_name(self.path.name) and not split_name(name) and inner.loose
                return None if is_only_class else inner
        return None

    def as_split(self, name: str) -> Split:
        """Number the subfolders as ImageFolder would. With none, the images have no labels."""
        if not self.images:
            raise DataError(
                f"{self.path} holds no images. Give class folders, a label table, an annotation "
                "file, or a published set that has been unpacked."
            )
        folder = str(self.path.parent)
        if not self.inner:
            description = f"the folder {self.path}, with no labels"
            return Split(
                self.images,
                [NO_LABEL] * len(self.images),
                [],
                description,
                name=name,
                folder=folder,
            )
        self._verify_classes(is_split=bool(split_name(name)))
        classes = sorted(
            one.name for one in self.path.glob("[!._]*/") if one.is_dir() and not one.is_symlink()
        )
        classes = sorted({*classes, *self.inner})
        images = [image for name in classes for image in self.inner.get(name, [])]
        targets = [number for number, name in enumerate(classes) for _ in self.inner.get(name, [])]
        return Split(
            images, targets, classes, f"class folders in {self.path}", name=name, folder=folder
        )

    def _verify_classes(self, is_split: bool) -> None:
        depth_of = {
            name: min(image.count(os.sep) for image in images)
            for name, images in self.inner.items()
        }
        deeper = [name for name, depth in depth_of.items() if depth > min(depth_of.values())]
        # Within a split, train is a class of vehicles.
        misnamed = [
            name
            for name in self.inner
            if _NO_CLASS_NAME.fullmatch(name) and not (is_split and split_name(name))
        ]
        shared = set.intersection(*(set(self.below(name).inner) for name in self.inner))
        if suspects := deeper or misnamed or (list(self.inner) if len(shared) > 1 else []):
            raise DataError(
                f"The folders in {self.path} are not all classes. Give those that hold the data as "
                f"paths, such as {first_few([self.path / name for name in suspects])}. If they are "
                'classes, use Python: audit({"all": ImageFolder(folder)}).'
            )


def split_order(name: str) -> int:
    return SPLITS.index(split_name(name) or "train")
