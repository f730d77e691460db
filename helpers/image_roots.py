"""Finding the file that a cell of a table names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from .files import split_name, walk
from .images import has_image_suffix


class ImageRoot:
    """A folder that a table's paths may start from.

    With ``is_deep``, a name that is not found there is also sought anywhere below it.
    """

    def __init__(self, path: Path, is_deep: bool = False) -> None:
        self.path = path
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._below = _by_name(walk(path).files) if is_deep else {}

    def find(self, cell: str) -> list[str]:
        """Return every file that fits. The cell may have either slash, and no extension."""
        start, slash, name = cell.replace("\\", "/").rpartition("/")
        start, name = start + slash, unicodedata.normalize("NFC", name)
        if start not in self._listings:
            self._listings[start] = _by_name(_files_in(self.path_of(start)))
        if found := self._listings[start].get(name):
            return found
        if os.path.isfile(self.path_of(cell)):  # on Windows and macOS, in another case
            return [self.path_of(cell)]
        return self._moved(start, name)

    def path_of(self, cell: str) -> str:
        return os.path.normpath(os.path.join(self.path, cell.replace("\\", "/")))

    def _moved(self, start: str, name: str) -> list[str]:
        """Of the files with that name, return those whose folders agree most with the cell's."""
        listed = Path(start).parts[::-1]
        by_agreement = defaultdict(list)
        for path in self._below.get(name, []):
            folder = Path(path).parent
            agreement = len(os.path.commonprefix([listed, folder.parts[::-1]]))
            # The root itself may have a new name, but val/1.png is never test/1.png.
            if (
                agreement
                or not listed
                or (folder == self.path and not _are_two_splits(listed[0], folder.name))
            ):
                by_agreement[agreement].append(path)
        return by_agreement[max(by_agreement, default=0)]


def roots_near(table: Path) -> list[list[ImageRoot]]:
    """Return the folders to try, in groups. Among those that fit as well, the first group wins."""
    name = table.name.partition(".")[0]
    others = [
        folder
        for folder in sorted(table.parent.glob("[!.]*"))
        if folder.is_dir() and not _are_two_splits(name, folder.name)
    ]
    groups = [[table.parent], [table.parent / name], [*others, Path.cwd()]]
    return [[ImageRoot(folder) for folder in group] for group in groups]


def _are_two_splits(first: str, second: str) -> bool:
    return len({split_name(first), split_name(second)} - {None}) == 2


def _files_in(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder) if entry.is_file()]
    except (OSError, ValueError):  # a cell can hold anything
        return []


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """Index files by their names, and images also by their names without the extension."""
    index = defaultdict(list)
    for path in paths:
        name = unicodedata.normalize("NFC", os.path.basename(path))
        index[name].append(path)
        if has_image_suffix(name):
            index[name.rpartition(".")[0]].append(path)
    return index
