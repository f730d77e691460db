"""Finding the files that a table lists."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import DataError, first_few
from .files import PathLike, absolute, is_clutter
from .images import has_image_suffix


def find_listed(
    table: Path, lines: Sequence[int], names: Sequence[str], image_dir: PathLike | None
) -> list[str]:
    """Return the full path of each listed file. One base folder must serve the whole table."""
    base, matches = match_listed(table, names, image_dir)
    if all(len(paths) == 1 for paths in matches):
        return [paths[0] for paths in matches]
    rows = list(zip(lines, names, matches, strict=True))
    if missing := [f"{name!r} (line {line})" for line, name, paths in rows if not paths]:
        raise DataError(
            f"{table}: {len(missing):,} of the {len(names):,} listed files are missing from "
            f"{base}: {first_few(missing)}. Pass their folder as image_dir=, or correct the rows."
        )
    line, name, paths = next(row for row in rows if len(row[2]) > 1)
    raise DataError(f"{table}, line {line}: {name!r} fits {first_few(paths)}. Give the whole name.")


def match_listed(
    table: Path, names: Sequence[str], image_dir: PathLike | None
) -> tuple[Path, list[list[str]]]:
    """Return the base folder that has the most of the files, and the files that fit each name."""
    bases = [table.parent, table.with_suffix(""), Path.cwd()]
    finder, attempts = _Finder(), {}
    for base in dict.fromkeys(bases if image_dir is None else [absolute(image_dir)]):
        attempts[base] = [finder.matches(str(base), name) for name in names]
        if all(attempts[base]):
            break
    return min(attempts.items(), key=lambda attempt: attempt[1].count([]))


class _Finder:
    """Looks up names that lack an extension, listing each folder only once."""

    def __init__(self) -> None:
        self.folders: dict[str, dict[str, list[str]]] = {}

    def matches(self, base: str, name: str) -> list[str]:
        path = os.path.normpath(os.path.join(base, os.path.expanduser(name.replace("\\", "/"))))
        if os.path.isfile(path):
            return [path]
        if not name:
            return []
        folder, file_name = os.path.split(path)
        if folder not in self.folders:
            self.folders[folder] = _index(folder)
        return self.folders[folder].get(unicodedata.normalize("NFC", file_name), [])


def _index(folder: str) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
        if has_image_suffix(name) and not is_clutter(name):
            composed = unicodedata.normalize("NFC", name)  # macOS stores é as e and an accent
            for key in (composed, os.path.splitext(composed)[0]):
                index[key].append(os.path.join(folder, name))
    return index
