"""Finding a data set: the full one if the user has it, else the bundled sample."""

import os
from pathlib import Path

import platformdirs

from ..errors import first_few
from ..formats.common.files import absolute
from ..notices import download_command, notify
from .catalog import look_up

_PACKAGE = Path(__file__).resolve().parents[1]
_IS_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()  # a wheel carries them inside the package
BUNDLED = _PACKAGE.parent if _IS_CHECKOUT else _PACKAGE
SAMPLES = BUNDLED / "data" / "samples"

ONLY_SAMPLES = ("photos", "scenes", "tables", "masks", "boxes", "text", "sounds")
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
            those that exist only as samples: ``photos``, ``scenes``, ``tables``, ``masks``,
            ``boxes``, ``text`` and ``sounds``.

    Returns:
        The full set if the data folder holds it. Else the bundled sample, which is said once.
    """
    if name in ONLY_SAMPLES:
        return SAMPLES / name
    published = look_up(name)
    folder = published.layout.best_below(data_folder())
    lacking = published.layout.lacks(folder)
    if not lacking:
        return folder
    if name not in _announced:
        _announced.add(name)
        notice = f"Using the bundled sample of {name} ({published.sample}). "
        if folder.exists():
            notice += f"Your copy in {folder} lacks {first_few(lacking)}. "
        notify(f"{notice}For the full set: {download_command(name)}")
    return SAMPLES / published.layout.folder


def without_samples_folder(text: str) -> str:
    """Call a bundled sample by its name: where the package is installed tells a reader nothing."""
    return text.replace(os.path.join(SAMPLES, ""), "the bundled sample ")
