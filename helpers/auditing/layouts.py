"""Finding the splits at the paths that the command is given.

In a folder, tables come first, since their files verify them. Then come split folders, and last
class folders, which ``folders.py`` verifies or refuses.
"""

import os
import re
from collections import defaultdict
from pathlib import Path

from ..data import CATALOG
from ..errors import DataError, first_few, warn
from ..files import split_name
from ..published import read_cifar10, read_cifar100, read_mnist, read_tiny_imagenet
from ..tables import NoFilesError
from . import kinds
from .findings import Issue, Split
from .folders import Folder, split_order
from .listings import TableOptions, part_of, read_listing
from .unread import Inventory, annotation_kind, take_inventory, unread_files

_PUBLISHED = {
    "mnist": (read_mnist, "test"),
    "cifar10": (read_cifar10, "test"),
    "cifar100": (read_cifar100, "test"),
    "tiny-imagenet": (read_tiny_imagenet, "val"),
}
_TABLE_NAME = re.compile(r"(?!.*submission).*\.(csv|tsv|txt|lst|list)(\.gz)?", re.IGNORECASE)


class Layouts:
    """The splits that have been read so far, and what was left."""

    def __init__(self, options: TableOptions) -> None:
        self.options = options
        self.splits: list[Split] = []
        self.issues: list[Issue] = []
        self._tables_read: set[str] = set()
        self._tables_met: set[str] = set()

    def read(self, paths: list[Path]) -> None:
        inventories = {}
        for path in paths:
            if not path.is_dir():
                self.splits.append(read_listing(path, None, self.options, self.splits))
                self._tables_read.add(str(path))
                if kind := annotation_kind(path):
                    self.issues.append(Issue(kinds.NOT_CHECKED, f"{kind}: {path}"))
            elif not self._read_published(path):
                inventory = inventories[path] = take_inventory(path)
                self._read_folder(Folder(path, inventory.images), path.name, inventory)
        if not self._tables_read and any(option is not None for option in self.options):
            raise DataError(
                "No table was found, so the options for one would do nothing. Give the table "
                "itself as a path, or leave them out."
            )
        for path, inventory in inventories.items():
            read = self._images_read() | self._tables_read
            self.issues += unread_files(path, inventory, read, self._tables_met - read)

    def _images_read(self) -> set[str]:
        return set().union(*(one.images for one in self.splits if isinstance(one.images, list)))

    def _read_published(self, path: Path) -> bool:
        found = {}
        for name in _PUBLISHED:
            folder = CATALOG[name].best_below(path, or_itself=True)
            if any(map(Path.is_file, folder.glob(CATALOG[name].contents[0]))):
                found[name] = folder
        if len(found) > 1:
            raise DataError(
                f"{path} holds several sets ({', '.join(found)}). Give the folder of one."
            )
        for name, folder in found.items():
            read, second = _PUBLISHED[name]
            for split in ("train", second):
                self.splits.append(
                    Split(**vars(read(folder, split)), name=split, folder=str(folder))
                )
            if (folder / "test").is_dir():
                text = (
                    f"the test images, which have no labels. To check them, add {folder / 'test'}"
                )
                self.issues.append(Issue(kinds.NOT_CHECKED, text))
        return bool(found)

    def _read_folder(self, folder: Folder, name: str, inventory: Inventory) -> None:
        start, parts = len(self.splits), folder.splits()
        wrapped = None if parts else folder.wrapped(is_annotated=bool(inventory.annotations))
        if listed := self._read_tables(folder, wrapped or folder, name, inventory):
            self.splits += listed
        elif wrapped:
            inner_name = wrapped.path.name
            self._read_folder(wrapped, inner_name if split_name(inner_name) else name, inventory)
        elif not parts:
            self.splits.append(folder.as_split(name))
        for part in parts:
            if self._images_read().isdisjoint(part.images):
                self._read_folder(part, part.path.name, inventory)
        self.splits[start:] = sorted(self.splits[start:], key=lambda one: split_order(one.name))

    def _read_tables(
        self, folder: Folder, images: Folder, name: str, inventory: Inventory
    ) -> list[Split]:
        """Return the splits that this folder's tables list, or none if they do not describe it."""
        may_give_way = (len(folder.inner) > 1 and not folder.splits()) or bool(
            inventory.annotations
        )
        own_folders = {split_name(part.path.name): part for part in folder.splits()}
        found: dict[Path, Split] = {}
        for path in _tables_of(folder, inventory):
            below = own_folders.get(split_name(path.name), images).path
            try:
                found[path] = read_listing(
                    path, below, self.options, [*self.splits, *found.values()]
                )
            except NoFilesError:
                if not split_name(path.name) and "label" not in path.name.lower():
                    continue  # a README, or a list of classes
            except DataError as error:
                if not may_give_way or self.options.label_column is not None:
                    raise
                warn(f"The folders were read in place of a table. {error}")
            self._tables_met.add(str(path))

        # One table for each split, with labels if there is such a one.
        by_labels = sorted(found, key=lambda path: found[path].is_labelled)
        named = {split_name(path.name): path for path in by_labels if split_name(path.name)}
        if named:
            self._tables_read.update(map(str, named.values()))
            splits = [found[path] for path in named.values()]
            return splits if inventory.annotations else _with_classes_from_folders(splits)
        paths = [path for path, split in found.items() if split.is_labelled or not folder.inner]
        if len(paths) > 1:
            names = first_few([path.name for path in paths])
            raise DataError(
                f"{folder.path} has the tables {names}. Give those that you mean as paths."
            )
        if not paths or (may_give_way and 2 * len(found[paths[0]].targets) < len(folder.images)):
            return []
        self._tables_read.add(str(paths[0]))
        if split_name(name):
            found[paths[0]].name = name
        return _divided(found[paths[0]], folder.splits())


def _tables_of(folder: Folder, inventory: Inventory) -> list[Path]:
    """Return the folder's own tables, and any set of lists for its splits, as VOC and COCO have."""
    own, lists_in = [], defaultdict(dict)  # type: ignore[var-annotated]
    prefix, has_splits = os.path.join(folder.path, ""), bool(folder.splits())
    files = [*inventory.others, *(() if has_splits else inventory.annotations)]
    for file in sorted(files, key=len, reverse=True):  # so that train.txt wins over cat_train.txt
        path, is_table = (
            Path(file),
            file not in inventory.annotations and _TABLE_NAME.fullmatch(os.path.basename(file)),
        )
        if is_table and path.parent == folder.path:
            own.append(path)
        elif (
            (is_table or (file in inventory.annotations and file.endswith((".json", ".csv"))))
            and file.startswith(prefix)
            and split_name(path.name)
        ):
            lists_in[path.parent][split_name(path.name)] = path
    sets = [list(lists.values()) for lists in lists_in.values() if len(lists) > 1]
    if sets and not has_splits and not any(split_name(path.name) for path in own):
        own += max(sets, key=lambda paths: sum(path.stat().st_size for path in paths))
    return sorted(own, key=lambda path: (split_order(path.name), path))


def _divided(split: Split, parts: list[Folder]) -> list[Split]:
    """Share out one table's rows among the split folders that they lie in."""
    shares = []
    for part in parts if isinstance(split.images, list) else []:
        prefix = os.path.join(part.path, "")
        if rows := [row for row, image in enumerate(split.images) if image.startswith(prefix)]:
            shares.append(part_of(split, rows))
            shares[-1].name = part.path.name
    return shares if sum(len(one.targets) for one in shares) == len(split.targets) else [split]


def _with_classes_from_folders(splits: list[Split]) -> list[Split]:
    """Lists of bare names, as Food-101 has, leave the labels to the images' folders."""
    if any(split.classes or not isinstance(split.images, list) for split in splits):
        return splits
    names = [[Path(image).parent.name for image in split.images] for split in splits]
    classes = sorted(set().union(*names))
    if len(classes) > 1 and not any(map(split_name, classes)):
        number_of = {name: number for number, name in enumerate(classes)}
        for split, labels in zip(splits, names, strict=True):
            split.classes, split.targets = classes, [number_of[label] for label in labels]
            split.description += "; a class for each folder"
    return splits
