"""Sets whose splits share their folders, with a list of the images in each split.

Pascal VOC has ``ImageSets/Main/train.txt``, Food-101 ``meta/train.txt``, and COCO a JSON file for
each split. The images' folders are their classes, unless the set has boxes or masks.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

from ..errors import DataError, first_few, quoted
from ..samples import NO_LABEL, Samples, names_below
from .common.file_kinds import COCO, annotation_kind
from .common.files import read_bytes
from .common.folders import contents_of, list_images, walk
from .common.images import has_image_suffix
from .common.options import Options
from .common.split_names import ROLES, role_of_file
from .common.text import TextFile

_LIST_FOLDERS = (
    *(".", "annotations", "Annotations", "meta", "lists", "splits"),
    *("ImageSets/Main", "ImageSets/Segmentation", "ImageSets"),
)

Index = dict[str, list[str]]


def recognise(path: Path, options: Options) -> bool:
    lists = _lists_in(path)
    if not lists:
        return False
    try:
        names = _names_in(lists[0], options)
    except DataError:
        return False
    index = _index(path)
    return any(_file_name(name) in index for name in names)


def read(path: Path, options: Options) -> list[Samples]:
    index = _index(path)
    found = {}
    for listing in _lists_in(path):
        found[listing] = [_find(name, index, listing) for name in _names_in(listing, options)]
    classes = sorted({_folder_name(image) for images in index.values() for image in images})
    source = "a class for each folder"
    if len(classes) == 1 or _has_boxes_or_masks(path):
        classes, source = [], "no labels"
    number_of = {name: number for number, name in enumerate(classes)}

    splits = []
    for listing, images in found.items():
        paths = [os.path.normpath(os.path.join(path, image)) for image in images]
        samples = Samples(
            name=listing.stem,
            images=paths,
            targets=[
                number_of.get(_folder_name(image)) if classes else NO_LABEL for image in paths
            ],
            classes=classes,
            origins=names_below(path, paths),
            description=f"the list {listing}: images below {path}, {source}",
        )
        if listing.suffix == ".txt":  # the boxes in a JSON file are still unread
            samples.files.append(listing)
        splits.append(samples)
    return splits


def _lists_in(path: Path) -> list[Path]:
    """Return the lists of the first folder that has them for two splits or more."""
    for folder in (path / name for name in _LIST_FOLDERS):
        lists = []
        for name in contents_of(folder).other_files:
            file = folder / name
            if role_of_file(file) and (file.suffix == ".txt" or annotation_kind(file) == COCO):
                lists.append(file)
        # The last wins: train.txt over cat_train.txt, and instances_val over captions_val.
        lists.sort(key=lambda file: file.stem.lower().startswith(("instances", *ROLES)))
        list_for = {role_of_file(file): file for file in lists}
        found = [list_for[role] for role in ROLES if role in list_for]
        if len(found) > 1:
            return found
    return []


def _index(root: Path) -> Index:
    index = defaultdict(list)
    for image in list_images(root)[0]:
        name = os.path.basename(image)
        index[name].append(image)
        index[os.path.splitext(name)[0]].append(image)
    return index


def _has_boxes_or_masks(path: Path) -> bool:
    for contents in walk(path):
        if contents.masks:
            return True
        if any(annotation_kind(Path(contents.path, name)) for name in contents.other_files):
            return True
    return False


def _names_in(listing: Path, options: Options) -> list[str]:
    if listing.suffix == ".txt":
        names = []
        for _, line in TextFile(listing, options).numbered_lines():
            first = line.split()[0]
            names.append(first if has_image_suffix(first) else line)  # its mask may follow it
        return names
    try:
        return [str(image["file_name"]) for image in json.loads(read_bytes(listing))["images"]]
    except (ValueError, KeyError, TypeError):
        raise DataError(
            f"{listing} is damaged, or has no file_name for each of its images. Export it again."
        ) from None


def _file_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def _folder_name(image: str) -> str:
    return os.path.basename(os.path.dirname(image))


def _find(name: str, index: Index, listing: Path) -> str:
    """Go by the file's name, and then by as many of its folders as it takes to leave one."""
    folders = name.replace("\\", "/").split("/")[:-1]
    matches = index.get(_file_name(name), [])
    for depth in range(1, len(folders) + 1):
        closer = [
            path for path in matches if list(Path(path).parent.parts[-depth:]) == folders[-depth:]
        ]
        if depth == 1 and not closer and len(matches) > 1:
            matches = []  # they are namesakes, in other folders
        if not closer:
            break
        matches = closer
    if len(matches) > 1:
        raise DataError(
            f"{listing}: {quoted(name)} fits {first_few(matches)}. Give each split's folder of "
            "images as a path of its own."
        )
    if matches:
        return matches[0]
    return os.path.join(*folders[-1:], _file_name(name))  # which the audit reports as missing
