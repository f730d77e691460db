"""Finding the files that a table lists. One folder must serve the whole table."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError, first_few, quoted
from ...samples import Problem
from .folders import contents_of, subfolders_of
from .options import Options
from .rows import LOOKAHEAD, table_name

_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|\.\./")  # how a path of another machine starts
_MOST_FOLDERS_TO_TRY = 2_000  # a table may lie in someone's home folder


@dataclass(frozen=True)
class Place:
    """A folder, and the start that must be cut from each name to find its file there."""

    folder: Path
    prefix: str = ""

    def __str__(self) -> str:
        if self.prefix:
            return f"{self.folder}, in place of {self.prefix}"
        return str(self.folder)


class Finder:
    """Looks up the names of one table, with or without their extensions."""

    def __init__(self, table: Path, options: Options) -> None:
        self.table = table
        self.options = options
        self._indexes: dict[str, dict[str, list[str]]] = {}

    def find_all(
        self, lines: Sequence[int], names: Sequence[str]
    ) -> tuple[Place, list[str], list[Problem]]:
        """Return the place with most of the files, a path for each name, and what is missing."""
        sample = names[:: len(names) // LOOKAHEAD + 1]
        places = self._usual_places(sample)
        promising = [place for place in places if self._count(place, sample)]
        alternatives = []
        if not promising:
            alternatives = self._best_places(self._folders_nearby(), sample)
            if self.options.searches_nearby and len(alternatives) == 1:
                promising, alternatives = alternatives, []

        attempts = {}
        for place in promising or places:
            attempts[place] = self._look_up(place, names)
            if all(attempts[place]):
                break
        place = min(attempts, key=lambda place: attempts[place].count([]))

        paths = []
        missing = []
        for index, matches in enumerate(attempts[place]):
            if len(matches) > 1:
                raise DataError(
                    f"{self.table}, line {lines[index]}: {quoted(names[index])} fits "
                    f"{first_few(matches)}. Give the whole name."
                )
            if matches:
                paths.append(matches[0])
            else:
                missing.append(index)
                paths.append(
                    _full_path(str(place.folder), place.prefix, names[index] or "(no name)")
                )
        if not missing:
            return place, paths, []
        if len(missing) == len(names) and not alternatives:
            alternatives = self._best_places(folders_in(self.table.parent.parent), sample)
        rows = [f"{quoted(names[index])} (line {lines[index]})" for index in missing]
        count = (
            f"{len(missing):,} of the {len(names):,} listed files are missing from {place.folder}"
        )
        cure = self._cure(names[missing[0]], alternatives)
        message = f"{self.table}: {count}: {first_few(rows)}. {cure}"
        # Where a few are missing, the folder is right, and a report need say no more of it.
        reason = f"{count}. {cure}" if len(missing) > len(names) / 2 else ""
        return place, paths, [Problem("missing", message, missing, reason)]

    def has(self, name: str) -> bool:
        """Say whether a name is that of a file, in any place where the table's files may be."""
        folders = [*self._usual_folders(), *self._folders_nearby()]
        return any(self._count(Place(folder), [name]) for folder in folders)

    def _usual_folders(self) -> list[Path]:
        if self.options.image_dir is not None:
            return [self.options.image_dir]
        folders = [self.table.parent, self.table.with_name(table_name(self.table)), Path.cwd()]
        return list(dict.fromkeys(folders))

    def _usual_places(self, sample: Sequence[str]) -> list[Place]:
        places = [Place(folder) for folder in self._usual_folders()]
        if self.options.image_dir is None or self._count(places[0], sample):
            return places
        return self._best_places([self.options.image_dir], sample) or places

    def _folders_nearby(self) -> list[Path]:
        if self.options.nearby is not None:
            return list(self.options.nearby)
        return folders_in(self.options.image_dir or self.table.parent)

    def _best_places(self, folders: Sequence[Path], sample: Sequence[str]) -> list[Place]:
        """Return the places that have the most of the sample, and cut the least from its names."""
        for prefix in _prefixes(sample):
            counts = {}
            for folder in folders[:_MOST_FOLDERS_TO_TRY]:
                place = Place(folder, prefix)
                counts[place] = self._count(place, sample)
            most = max(counts.values(), default=0)
            if most:
                return [place for place, count in counts.items() if count == most]
        return []

    def _cure(self, name: str, alternatives: list[Place]) -> str:
        if "://" in name:
            return "Those are web addresses. Download the images, and list their file names."
        if alternatives:
            folders = first_few([place.folder for place in alternatives])
            return self.options.offer(
                "image_dir", f"Give their folder as {{}}; some are in {folders}."
            )
        return self.options.offer("image_dir", "Give their folder as {}, or correct the rows.")

    def _count(self, place: Place, names: Sequence[str]) -> int:
        return sum(1 for matches in self._look_up(place, names) if matches)

    def _look_up(self, place: Place, names: Sequence[str]) -> list[list[str]]:
        """Return the files that fit each name."""
        folder = str(place.folder)
        found = []
        for name in names:
            path = _full_path(folder, place.prefix, name)
            if os.path.isfile(path):
                found.append([path])
            elif name:
                parent, file_name = os.path.split(path)
                if parent not in self._indexes:
                    self._indexes[parent] = _index(parent)
                found.append(self._indexes[parent].get(_composed(file_name), []))
            else:
                found.append([])
        return found


def folders_in(folder: Path) -> list[Path]:
    """Return a folder and its subfolders; an archive often unpacks to ``train/train``."""
    folders = [folder]
    for subfolder in subfolders_of(folder):
        folders.append(subfolder)
        for inner in (subfolder / subfolder.name, subfolder / "images"):
            if inner.is_dir() and inner not in folders:
                folders.append(inner)
    return folders


def _full_path(folder: str, prefix: str, name: str) -> str:
    name = name.replace("\\", "/").removeprefix(prefix)
    if name.startswith("~"):
        name = os.path.expanduser(name)
    return os.path.normpath(os.path.join(folder, name))


def _prefixes(names: Sequence[str]) -> list[str]:
    """For ``/old/pets/cat/1.jpg`` and ``/old/pets/dog/2.jpg``: "", /, /old/ and /old/pets/."""
    shared = os.path.commonprefix([name.replace("\\", "/") for name in names])
    prefixes = [""]
    if _FROM_ELSEWHERE.match(shared):
        prefixes += [shared[: slash.end()] for slash in re.finditer("/", shared)]
    return prefixes


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores é as e and an accent


def _index(folder: str) -> dict[str, list[str]]:
    """List a folder's images under their names, with and without the extension."""
    index = defaultdict(list)
    if os.path.isdir(folder):
        for name in contents_of(folder).images:
            path = os.path.join(folder, name)
            index[_composed(name)].append(path)
            index[_composed(os.path.splitext(name)[0])].append(path)
    return index
