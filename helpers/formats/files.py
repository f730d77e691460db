"""Finding and reading the files of a published set, with errors that say what to do."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import DataError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 2 * 1024**3
FETCH_AGAIN = "Delete the file, then copy or download the set again."


def absolute(path: PathLike) -> Path:
    """Expand ``~`` and fix the path, so that a later change of directory cannot move it."""
    return Path(path).expanduser().absolute()


def is_clutter(name: str) -> bool:
    """Say whether a system or an editor left this file or folder behind."""
    return name.startswith(".") or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def read_bytes(path: Path, cure: str = "Check the path.") -> bytes:
    """Read a whole file; ``cure`` is what to tell the user if it is not there."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"{path} is over the limit of 2 GiB. Split it into smaller files.")
        return path.read_bytes()
    except FileNotFoundError:
        raise DataError(f"{path} is missing. {cure}") from None
    except OSError as error:
        raise DataError(
            f"{path} cannot be read ({error.strerror}). Check that it is a file you may open."
        ) from None


@dataclass(frozen=True)
class Layout:
    """How a published set lies on disk."""

    name: str
    folder: str
    contents: tuple[str, ...]  # glob patterns; a whole copy matches every one
    other_folders: tuple[str, ...] = ()

    @property
    def cure(self) -> str:
        return f'Point root at a whole copy, or get one with helpers.download("{self.name}").'

    def lacks(self, folder: Path) -> list[str]:
        """List what a whole copy has and this folder has not."""
        return [pattern for pattern in self.contents if not any(folder.glob(pattern))]

    def best_below(self, parent: Path) -> Path:
        """Pick the most complete of the places where the set may lie in ``parent``."""
        places = (self.folder, f"{self.folder}/{self.folder}", *self.other_folders)
        return min((parent / place for place in places), key=lambda p: len(self.lacks(p)))

    def find(self, root: PathLike) -> Path:
        """Return the set's folder, given that folder or its parent."""
        root = absolute(root)
        folder = min(root, self.best_below(root), key=lambda p: len(self.lacks(p)))
        if len(self.lacks(folder)) < len(self.contents):
            return folder
        raise DataError(self._why_not_in(root))

    def _why_not_in(self, root: Path) -> str:
        if not root.exists():
            return f"{root} does not exist. {self.cure}"
        if root.is_file():
            return f"{root} is a file. Unpack it if it is an archive, and point root at the folder."
        stem = self.folder.removesuffix("-batches-py").removesuffix("-python")
        if stem.startswith("cifar") and any([*root.glob("*.bin"), *root.glob(f"{stem}-*bin*")]):
            return f"{root} holds CIFAR's binary edition, not the Python one. {self.cure}"
        for ending in ("tar.gz", "tgz", "tar", "zip"):
            for archive in (*root.glob(f"{stem}.{ending}"), *root.glob(f"{stem}-*.{ending}")):
                return f"{archive} has not been unpacked. Unpack it where it is, and try again."
        return f"{root} holds neither {self.folder} nor its {self.contents[0]}. {self.cure}"
