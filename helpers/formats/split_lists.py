"""Detection sets whose images share a folder, with a list of the names in each split.

Pascal VOC has ``ImageSets/Main/train.txt``, YOLO may have ``train.txt``, and COCO has a JSON file
for each split. Only the images are read.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

from ..errors import DataError, first_few, quoted
from ..samples import NO_LABEL, Samples, names_below
from .common.file_kinds import annotation_kind
from .common.files import read_bytes
from .common.folders import contents_of, list_images, walk
from .common.options import Options
from .common.split_names import ROLES, role_of_file
from .common.text import TextFile

_LIST_FOLDERS = (".", "annotations", "Annotations", "ImageSets/Main", "ImageSets/Segmentation")
_LIST_NAMES = ("train.txt", "val.txt", "valid.txt", "test.txt")


def recognise(path: Path, options: Options) -> bool:
    return path.is_dir() and bool(_lists_in(path)) and _has_boxes_or_masks(path)


def read(path: Path, options: Options) -> list[Samples]:
    images_called = defaultdict(list)
    for image in list_images(path)[0]:
        name = os.path.basename(image)
        images_called[name].append(image)
        images_called[os.path.splitext(name)[0]].append(image)

    splits = []
    for listing in _lists_in(path):
        paths = [_find(name, images_called, path, listing) for name in _names_in(listing, options)]
        samples = Samples(
            name=listing.stem,
            images=paths,
            targets=[NO_LABEL] * len(paths),
            classes=[],
            origins=names_below(path, paths),
            description=f"the list {listing}, with no labels; images below {path}",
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
            is_coco = (
                name.endswith(".json") and annotation_kind(folder / name) == "COCO annotations"
            )
            if name in _LIST_NAMES or is_coco:
                lists.append(folder / name)
        # Of COCO's instances_val and captions_val, which list the same images, one is enough.
        list_for = {role_of_file(listing): listing for listing in lists}
        found = [list_for[role] for role in ROLES if role in list_for]
        if len(found) > 1:
            return found
    return []


def _has_boxes_or_masks(path: Path) -> bool:
    for contents in walk(path):
        if contents.masks:
            return True
        if any(annotation_kind(Path(contents.path, name)) for name in contents.other_files):
            return True
    return False


def _names_in(listing: Path, options: Options) -> list[str]:
    if listing.suffix == ".txt":
        return [line for _, line in TextFile(listing, options).numbered_lines()]
    try:
        return [str(image["file_name"]) for image in json.loads(read_bytes(listing))["images"]]
    except (ValueError, KeyError, TypeError):
        raise DataError(
            f"{listing} is damaged, or has no file_name for each of its images. Export it again."
        ) from None


def _find(name: str, images_called: dict[str, list[str]], root: Path, listing: Path) -> str:
    """Go by the file's name, and then by as many of its folders as it takes to leave one."""
    *folders, file_name = name.replace("\\", "/").split("/")
    matches = images_called.get(file_name, [])
    for depth, folder in enumerate(reversed(folders)):
        closer = [path for path in matches if Path(path).parts[: -depth - 1][-1:] == (folder,)]
        if len(matches) == 1 or not closer:
            break
        matches = closer
    if len(matches) > 1:
        raise DataError(
            f"{listing}: {quoted(name)} fits {first_few(matches)}. Give each split's folder of "
            "images as a path of its own."
        )
    if matches:
        return matches[0]
    return os.path.join(root, file_name)  # which the audit reports as missing
