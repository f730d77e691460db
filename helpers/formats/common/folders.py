"""Walking a folder: each file once, with clutter and masks set aside."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...samples import Problem
from .files import is_audit_report, is_clutter
from .images import has_image_suffix
from .split_names import ROLES, are_splits

_IMAGES_FOLDER = re.compile(
    r"(jpe?g|png|all|raw|rgb)?[_ -]?(images?|imgs?)|jpe?g|png|leftimg8bit", re.IGNORECASE
)
_MAYBE_IMAGES_FOLDER = ("frames", "photos", "pictures")  # which could also be classes
_MASKS_FOLDER = re.compile(
    r"(?:(train|val|valid|test)[_ -]?|seg[_ -]?)?"
    r"(?:masks?|annots?|annotations?|labels?|gt|gtfine|ground[_ -]?truths?|segmentation\w*)",
    re.IGNORECASE,
)
_MASK_FILE = re.compile(r"(.*)[_-]mask(_\d+)?\.\w+", re.IGNORECASE)


@dataclass
class Contents:
    """What one folder holds, by name."""

    path: str
    images: list[str] = field(default_factory=list)
    masks: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    clutter: list[str] = field(default_factory=list)
    problem: Problem | None = None  # why it was not listed

    def paths_of(self, names: list[str]) -> list[str]:
        start = os.path.join(self.path, "")
        return [start + name for name in names]


def is_images_folder(name: str) -> bool:
    """Say whether a name, such as ``images``, tells of no class."""
    return bool(_IMAGES_FOLDER.fullmatch(name)) or name.lower() in _MAYBE_IMAGES_FOLDER


def contents_of(folder: str | Path) -> Contents:
    contents = Contents(str(folder))
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        message = f"{folder} cannot be listed ({error.strerror}). Check that you may open it."
        contents.problem = Problem("skipped", message)
        return contents
    for entry in entries:
        is_folder = _is_folder(entry)
        if is_clutter(entry.name):
            if is_folder or entry.name.startswith("._"):  # ImageFolder passes over the others
                contents.clutter.append(entry.name)
        elif is_folder:
            contents.folders.append(entry.name)
        elif has_image_suffix(entry.name):
            contents.images.append(entry.name)
        elif not (entry.name.lower().endswith((".csv", ".html")) and is_audit_report(Path(entry))):
            contents.other_files.append(entry.name)
    return contents


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return entry.is_dir()
    if os.path.exists(entry):
        return os.path.isdir(entry)
    return "." not in entry.name  # a link to nothing, such as a disk that is not plugged in


def walk(root: str | Path) -> Iterator[Contents]:
    """Yield the contents of ``root`` and of each folder below it.

    Links are followed last, so that a folder that can be reached in two ways keeps its own name.
    """
    folders = deque([(str(root), False)])  # each with whether it is a folder of masks
    links: deque[tuple[str, bool]] = deque()
    visited: set[str] = set()
    while folders or links:
        folder, is_masks = (folders or links).popleft()
        real = os.path.realpath(folder)
        if real in visited or (visited and leads_back(folder, root)):
            message = f"{folder} is a link back to {real}, and was not followed. Remove the link."
            yield Contents(folder, problem=Problem("skipped", message))
            continue
        visited.add(real)
        contents = contents_of(folder)
        _set_masks_aside(contents, is_masks)
        yield contents
        masks = _mask_folders(contents.folders)
        for name in contents.folders:
            path = os.path.join(folder, name)
            queue = links if os.path.islink(path) else folders
            queue.append((path, is_masks or name in masks))


def leads_back(link: str | Path, folder: str | Path) -> bool:
    """Say whether a link leads to ``folder`` or above it, and so round in a loop."""
    if not os.path.islink(link):
        return False
    return Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(link))


def list_images(root: Path) -> tuple[list[str], list[str], list[Problem]]:
    """Return each image's path, sorted; the subfolder that holds it (or "."); and what was left."""
    paths: list[str] = []
    subfolders: list[str] = []
    problems = []
    for contents in sorted(walk(root), key=lambda contents: contents.path.split(os.sep)):
        subfolder = os.path.relpath(contents.path, root).split(os.sep)[0]
        paths += contents.paths_of(contents.images)
        subfolders += [subfolder] * len(contents.images)
        if contents.problem:
            problems.append(contents.problem)
        for name in contents.clutter:
            shown = Path(contents.path, name).relative_to(root.parent).as_posix()
            problems.append(Problem("clutter", shown))
    return paths, subfolders, problems


def subfolders_of(folder: Path) -> list[Path]:
    """Return the subfolders, without clutter, masks and links that lead back."""
    names = contents_of(folder).folders
    masks = _mask_folders(names)
    subfolders = [folder / name for name in names if name not in masks]
    return [subfolder for subfolder in subfolders if not leads_back(subfolder, folder)]


def image_folders(folder: Path) -> list[Path]:
    """Return the subfolders that have an image somewhere below them, or may have."""
    return [subfolder for subfolder in subfolders_of(folder) if _may_hold_images(subfolder)]


def _may_hold_images(folder: Path) -> bool:
    """Stop at the first image, since this is asked of every class folder."""
    names = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_clutter(entry.name):
                    continue
                if _is_folder(entry):
                    names.append(entry.name)
                elif has_image_suffix(entry.name):
                    return True
    except OSError:
        return True
    masks = _mask_folders(names)
    inner = [folder / name for name in names if name not in masks]
    if any(os.path.islink(path) for path in inner):  # only a walk is safe from loops
        return any(contents.images for contents in walk(folder))
    return any(_may_hold_images(path) for path in inner)


def _mask_folders(names: list[str]) -> set[str]:
    """``masks`` beside ``images`` holds masks. Beside ``no_masks`` it is a class."""
    masks = {name for name in names if _MASKS_FOLDER.fullmatch(name)}
    if not masks:
        return masks
    others = [name for name in names if name not in masks]
    has_images = any(_IMAGES_FOLDER.fullmatch(name) for name in others)
    is_a_pair = len(others) == 1 and is_images_folder(others[0])
    if has_images or is_a_pair or are_splits([Path(name) for name in others]):
        return masks
    return {name for name in masks if name.lower().startswith(ROLES)}  # train_masks


def _set_masks_aside(contents: Contents, is_masks_folder: bool) -> None:
    if is_masks_folder:
        contents.masks = contents.images
        contents.images = []
        return
    suspects = [name for name in contents.images if "mask" in name.lower()]
    if not suspects:
        return
    stems = {os.path.splitext(name)[0] for name in contents.images}
    for name in suspects:
        match = _MASK_FILE.fullmatch(name)
        if match and match[1] in stems:  # 1_mask.png beside 1.png
            contents.masks.append(name)
    masks = set(contents.masks)
    contents.images = [name for name in contents.images if name not in masks]
