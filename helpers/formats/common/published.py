"""Finding the folder of a published set."""

from dataclasses import dataclass
from pathlib import Path

from ...errors import DataError
from ...notices import download_command
from .files import PathLike, absolute

FETCH_AGAIN = "Delete the file, then copy or download the set again."


@dataclass(frozen=True)
class Layout:
    """How a published set lies on disk."""

    name: str
    folder: str
    contents: tuple[str, ...]  # glob patterns; a whole copy matches every one
    other_folders: tuple[str, ...] = ()

    @property
    def hint(self) -> str:
        return f"Give the folder of a whole copy. To get one, run: {download_command(self.name)}"

    def lacks(self, folder: Path) -> list[str]:
        """List what a whole copy has and this folder has not."""
        return [pattern for pattern in self.contents if not any(folder.glob(pattern))]

    def best_below(self, parent: Path) -> Path:
        """Pick the most complete of the places where the set may lie in ``parent``."""
        places = (self.folder, f"{self.folder}/{self.folder}", *self.other_folders)
        return min((parent / place for place in places), key=lambda p: len(self.lacks(p)))

    def best_at(self, root: Path) -> Path:
        """Pick the more complete of ``root`` itself and the best place below it."""
        return min(root, self.best_below(root), key=lambda place: len(self.lacks(place)))

    def is_at(self, root: Path) -> bool:
        """Say whether the set's first file is there. A folder of that name could be a class."""
        return any(path.is_file() for path in self.best_at(root).glob(self.contents[0]))

    def find(self, root: PathLike) -> Path:
        """Return the set's folder, given that folder or its parent."""
        root = absolute(root)
        folder = self.best_at(root)
        if len(self.lacks(folder)) < len(self.contents):
            return folder
        raise DataError(self._why_not_in(root))

    def _why_not_in(self, root: Path) -> str:
        if not root.exists():
            return f"{root} does not exist. {self.hint}"
        if root.is_file():
            return f"{root} is a file. Unpack it if it is an archive, and give the folder."
        stem = self.folder.removesuffix("-batches-py").removesuffix("-python")
        if stem.startswith("cifar") and any([*root.glob("*.bin"), *root.glob(f"{stem}-*bin*")]):
            return f"{root} holds CIFAR's binary edition, not the Python one. {self.hint}"
        for ending in ("tar.gz", "tgz", "tar", "zip"):
            archives = [*root.glob(f"{stem}.{ending}"), *root.glob(f"{stem}-*.{ending}")]
            if archives:
                return f"{archives[0]} has not been unpacked. Unpack it where it is, and try again."
        return f"{root} holds neither {self.folder} nor its {self.contents[0]}. {self.hint}"
