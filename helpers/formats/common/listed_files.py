"""Finding the files that a table lists. One folder must serve the whole table."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...errors import DataError, first_few, quoted
from ...samples import Problem
from .options import Options
from .places import Lookup, Place, folders_in
from .rows import LOOKAHEAD, table_name
from .split_names import role_of_file, role_of_folder

COLUMNS_TO_LOOK_UP = 8  # to find the one that names the files; each look-up goes to the disk

_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|\.\./|~/")  # how a path of another machine starts
_MOST_FOLDERS_TO_TRY = 2_000  # a table may lie in someone's home folder
_MOST = 0.75  # of a table's files. One folder that has fewer may be one of several.


class Finder:
    """Chooses the place of one table's files."""

    def __init__(self, table: Path, options: Options) -> None:
        self.table = table
        self.options = options
        # Several splits may each have a 1.jpg. A table with no such name is for training.
        self._lookup = Lookup(role_of_file(table) or "train")
        self._nearby: Sequence[Path] | None = options.nearby

    def find_all(
        self, lines: Sequence[int], names: Sequence[str]
    ) -> tuple[Place, list[str], list[Problem]]:
        """Return the place with most of the files, a path for each name, and what is missing."""
        sample = names[:: len(names) // LOOKAHEAD + 1]
        places, suggestions = self._places_to_try(sample)
        attempts = {}
        for place in places:
            attempts[place] = self._lookup.files(place, names)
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
                paths.append(place.path_of(names[index] or "(no name)"))
        if not missing:
            return place, paths, []

        if len(missing) == len(names) and not suggestions:
            suggestions = self._best_places(folders_in(self.table.parent.parent), sample)
        count = (
            f"{len(missing):,} of the {len(names):,} listed files are missing from {place.folder}"
        )
        hint = self._hint(names[missing[0]], suggestions, any_found=len(missing) < len(names))
        rows = [f"{quoted(names[index])} (line {lines[index]})" for index in missing]
        message = f"{self.table}: {count}: {first_few(rows)}. {hint}"
        reason = ""
        if len(missing) > len(names) / 2:  # then a report should doubt the folder too
            reason = f"{count}. {hint}"
        return place, paths, [Problem("missing", message, missing, reason)]

    def has(self, name: str) -> bool:
        """Say whether a name is that of a file, in any place where the table's files may be."""
        places = [Place(folder) for folder in (*self._usual_folders(), *self._folders_nearby())]
        if any(self._lookup.count(place, [name]) for place in places):
            return True
        return bool(self._lookup.count(Place(self._folders_nearby()[0], is_tree=True), [name]))

    def _usual_folders(self) -> list[Path]:
        if self.options.image_dir is not None:
            return [self.options.image_dir]
        folders = [self.table.parent, self.table.parent / table_name(self.table), Path.cwd()]
        return list(dict.fromkeys(folders))

    def _folders_nearby(self) -> Sequence[Path]:
        """Return a folder, and then folders that are inside it."""
        if self._nearby is None:
            self._nearby = folders_in(self.options.image_dir or self.table.parent)
        return self._nearby[:_MOST_FOLDERS_TO_TRY]

    def _places_to_try(self, sample: Sequence[str]) -> tuple[list[Place], list[Place]]:
        """Return the places that may be taken, and those that may only be suggested."""
        usual = [Place(folder) for folder in self._usual_folders()]
        promising = [place for place in usual if self._lookup.count(place, sample)]
        if not promising and self.options.image_dir is not None:
            promising = self._best_places([self.options.image_dir], sample)
        if promising:
            return promising, []

        found = self._best_places(self._folders_nearby(), sample)
        most = max((self._lookup.count(place, sample) for place in found), default=0)
        tree = Place(self._folders_nearby()[0], is_tree=True)
        if most < _MOST * len(sample) and self._lookup.count(tree, sample) > most:
            if tree.folder == self.options.image_dir:
                return [tree], []
            found = [tree]
        if self.options.searches_nearby and len(found) == 1:
            return found, []
        return usual, found

    def _best_places(self, folders: Sequence[Path], sample: Sequence[str]) -> list[Place]:
        """Return the places that have the most of the sample, and cut the least from its names."""
        names = [name.replace("\\", "/") for name in sample]
        # For /old/pets/cat/1.jpg and /old/pets/dog/2.jpg: nothing, /, /old/ and /old/pets/.
        prefixes = [""]
        for slash in re.finditer("/", min(names, key=len, default="")):
            prefix = slash.string[: slash.end()]
            if not all(name.startswith(prefix) for name in names):
                break
            prefixes.append(prefix)
        for prefix in prefixes:
            counts = {}
            for folder in folders[:_MOST_FOLDERS_TO_TRY]:
                if _may_stand_for(folder, prefix):
                    place = Place(folder, prefix)
                    counts[place] = self._lookup.count(place, sample)
            most = max(counts.values(), default=0)
            if most:
                return [place for place, count in counts.items() if count == most]
        return []

    def _hint(self, name: str, suggestions: list[Place], any_found: bool) -> str:
        if "://" in name:
            return "Those are web addresses. Download the images, and list their file names."
        hint = self.options.offer("image_dir", "Give their folder as {}")
        if suggestions:
            return f"{hint}; some are in {first_few([place.folder for place in suggestions])}."
        if not any_found:
            hint += self.options.offer("path_column", ", or the column that names them as {}")
        return f"{hint}, or correct the rows."


def _may_stand_for(folder: Path, prefix: str) -> bool:
    """Say whether a folder here may be the one at the start of a table's paths."""
    old_name = prefix.rstrip("/").rpartition("/")[2]
    if not prefix or old_name == folder.name:
        return True
    roles = {role_of_folder(old_name), role_of_folder(folder.name)} - {None}
    return _FROM_ELSEWHERE.match(prefix) is not None and len(roles) < 2
