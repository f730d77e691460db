"""Finding a data set: the full one if the user has it, else the bundled sample."""

import os
from pathlib import Path

import platformdirs

from .catalog import look_up
from .errors import DataError, first_few, in_notebook, notify
from .files import PathLike, absolute

_PACKAGE = Path(__file__).resolve().parent
_IS_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()  # a wheel carries them inside the package
BUNDLED = _PACKAGE.parent if _IS_CHECKOUT else _PACKAGE
SAMPLES = BUNDLED / "data" / "samples"

ONLY_SAMPLES = (
    *("waste", "photos", "scenes", "tables", "masks", "boxes"),
    *("text", "sounds", "chats", "clips", "scans"),
)
_announced: set[str] = set()


def data_folder() -> Path:
    """Return ``$HELPERS_DATA``, else ``data/`` in a checkout, else the user's cache."""
    if chosen := os.environ.get("HELPERS_DATA"):
        return absolute(chosen)
    if _IS_CHECKOUT:
        return BUNDLED / "data"
    return platformdirs.user_cache_path("files-to-batches", appauthor=False)


def locate(name: str) -> Path:
    """Return the folder of a data set. This never downloads.

    Args:
        name: ``mnist``, ``mnist-csv``, ``cifar10``, ``cifar100``, ``tiny-imagenet``, or one of
            those that exist only as samples: ``waste``, ``photos``, ``scenes``, ``tables``,
            ``masks``, ``boxes``, ``text``, ``sounds``, ``chats``, ``clips`` and ``scans``.

    Returns:
        The full set if the data folder holds it. Else the bundled sample, which is said once.
    """
    if name in ONLY_SAMPLES:
        return SAMPLES / name
    published = look_up(name)
    folder = published.best_below(data_folder())
    lacking = published.lacks(folder)
    if not lacking:
        return folder
    if name not in _announced:
        _announced.add(name)
        notice = f"Using the bundled sample of {name} ({published.sample}). "
        if folder.exists():
            notice += f"Your copy in {folder} lacks {first_few(lacking)}. "
        notify(f"{notice}For the full set: {_download_command(name)}")
    return SAMPLES / published.folder


def find_set(name: str, root: PathLike | None) -> Path:
    """Return a published set's folder, given that folder, its parent, or None for ``locate``."""
    if root is None:
        return locate(name)
    root, published = absolute(root), look_up(name)
    folder = published.best_below(root, or_itself=True)
    if len(published.lacks(folder)) < len(published.contents):
        return folder
    archives = [file for file in published.checksums if (root / file).exists()]
    if not root.exists():
        cause = "does not exist"
    elif root.is_file() or archives:
        cause = f"has not been unpacked ({first_few(archives or [root.name])})"
    elif any(root.glob("*[.-]bin")):
        cause = "holds a binary edition, and not the Python one"
    else:
        cause = f"holds neither {published.folder} nor its {published.contents[0]}"
    raise DataError(f"{root} {cause}. To get a whole copy, run: {_download_command(name)}")


def _download_command(name: str) -> str:
    """Return what to type, where the user now is, to download a published set."""
    if in_notebook():
        return f'from helpers import download; download("{name}")'
    return f"python -m helpers download {name}"


def without_samples_folder(text: str) -> str:
    """Call a bundled sample by its name: where the package is installed tells a reader nothing."""
    return text.replace(os.path.join(SAMPLES, ""), "the bundled sample ")
