"""Looking up the names in a table in one folder, with or without their extensions."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .folders import Contents, contents_of, subfolders_of, walk
from .split_names import role_of_folder

_MOST_FOLDERS_IN_A_TREE = 25_000  # more than ImageNet-21k has classes
_FEWEST_NAMES_TO_LIST_FOR = 1_000

Index = dict[str, list[str]]


@dataclass(frozen=True)
class Place:
    """Where a table's files may be.

    Attributes:
        prefix: The start that must be cut from each name.
        is_tree: Whether a bare name may lie in any folder below this one.
    """

    folder: Path
    prefix: str = ""
    is_tree: bool = False

    def __str__(self) -> str:
        if self.prefix:
            return f"{self.folder}, in place of {self.prefix}"
        if self.is_tree:
            return f"the folders below {self.folder}"
        return str(self.folder)

    def path_of(self, name: str) -> str:
        name = name.replace("\\", "/").removeprefix(self.prefix)
        if name.startswith("~"):
            name = os.path.expanduser(name)
        return os.path.normpath(os.path.join(self.folder, name))


class Lookup:
    """Finds files by name, and lists each folder only once."""

    def __init__(self, role: str) -> None:
        self._role = role
        self._folders: dict[str, Index] = {}
        self._trees: dict[Path, Index] = {}

    def count(self, place: Place, names: Sequence[str]) -> int:
        return sum(1 for matches in self.files(place, names) if matches)

    def files(self, place: Place, names: Sequence[str]) -> list[list[str]]:
        """Return the files that fit each name."""
        if place.is_tree:
            index = self._tree(place.folder)
            return [index.get(_composed(name), []) for name in names]
        if len(names) < _FEWEST_NAMES_TO_LIST_FOR:
            return [self._matches(place, name) for name in names]
        # Listing a folder once is far quicker than asking the disk about each name.
        listings: dict[str, dict[str, str]] = {}
        found = []
        for name in names:
            parent, slash, file_name = name.rpartition("/")
            parent += slash
            if parent not in listings:
                listings[parent] = _files_by_name(place.path_of(parent))
            path = listings[parent].get(file_name)
            if path is None:
                found.append(self._matches(place, name))
            else:
                found.append([path])
        return found

    def _matches(self, place: Place, name: str) -> list[str]:
        path = place.path_of(name)
        if os.path.isfile(path):
            return [path]
        if not name:
            return []
        parent, file_name = os.path.split(path)
        return self._folder(parent).get(_composed(file_name), [])

    def _folder(self, folder: str) -> Index:
        if folder not in self._folders:
            self._folders[folder] = {}
            if os.path.isdir(folder):
                self._folders[folder] = _index([contents_of(folder)])
        return self._folders[folder]

    def _tree(self, root: Path) -> Index:
        """Index all that is below a folder, but for the folders of other splits."""
        if root not in self._trees:
            own = []
            for contents in islice(walk(root), _MOST_FOLDERS_IN_A_TREE):
                names = Path(contents.path).relative_to(root).parts
                if {role_of_folder(name) for name in names} <= {None, self._role}:
                    own.append(contents)
            self._trees[root] = _index(own)
        return self._trees[root]


def folders_in(folder: Path) -> list[Path]:
    """Return a folder and its subfolders; an archive often unpacks to ``train/train``."""
    folders = [folder]
    for subfolder in subfolders_of(folder):
        folders.append(subfolder)
        for name in dict.fromkeys([subfolder.name, "images"]):
            if os.path.isdir(subfolder / name):
                folders.append(subfolder / name)
    return folders


def _files_by_name(folder: str) -> dict[str, str]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.path for entry in entries if entry.is_file()}
    except OSError:
        return {}


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores é as e and an accent


def _index(folders: Iterable[Contents]) -> Index:
    index = defaultdict(list)
    for contents in folders:
        for name in contents.images:
            path = os.path.join(contents.path, name)
            index[_composed(name)].append(path)
            index[_composed(os.path.splitext(name)[0])].append(path)
    return index
