"""A folder for each split, such as ``train``, ``val`` and ``test``. Each has its own layout."""

from pathlib import Path

from ..samples import Samples
from .common.folders import image_folders, subfolders_of
from .common.options import Options
from .common.sharing_rows import read_split_folder
from .common.split_names import are_splits, split_folders


def recognise(path: Path, options: Options) -> bool:
    return path.is_dir() and are_splits(_candidates(path))


def read(path: Path, options: Options) -> list[Samples]:
    splits: list[Samples] = []
    for folder in split_folders(_candidates(path)):
        splits += read_split_folder(folder, options.after(splits))
    return splits


def _candidates(path: Path) -> list[Path]:
    """Return the split folders that hold images. If all folders are splits, an empty one counts."""
    folders = subfolders_of(path)
    named = split_folders(folders)
    if len(named) == len(folders) or not named:
        return named
    return split_folders(image_folders(path))
