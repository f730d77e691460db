"""Files to ``Samples``, with one module for each format or layout. Nothing here imports torch.

A reader has ``recognise(path, options)``, which says whether the path is of its kind, and
``read(path, options)``, which returns a ``Samples`` for each split.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import DataError
from ..samples import Samples
from . import (
    annotations,
    cifar10,
    cifar100,
    class_folders,
    label_table,
    mnist,
    mnist_csv,
    outer_folder,
    pixel_table,
    split_folders,
    split_lists,
    table_folder,
    tiny_imagenet,
)
from .common.options import Options
from .common.passed_over import passed_over

_PUBLISHED = [mnist, mnist_csv, cifar10, cifar100, tiny_imagenet]

# In the order in which they are tried. The last for files, and the last for folders, take any.
READERS = [
    *_PUBLISHED,
    pixel_table,
    label_table,
    annotations,
    table_folder,
    split_folders,
    split_lists,
    outer_folder,
    class_folders,
]


def read_paths(paths: Sequence[Path], options: Options) -> list[Samples]:
    """Read the splits at these paths, in order, and account for every file that was not read."""
    splits: list[Samples] = []
    first_split_at = {}
    for path in paths:
        found = read_path(path, options.after(splits))
        first_split_at[path] = found[0]
        splits += found
    for path, split in first_split_at.items():
        if path.is_dir():
            split.problems += passed_over(path, splits, options)
    return splits


def read_path(path: Path, options: Options) -> list[Samples]:
    """Read a file or a folder, with the first reader that recognises it."""
    sets = [reader.LAYOUT.name for reader in _PUBLISHED if reader.recognise(path, options)]
    if len(sets) > 1:
        raise DataError(f"{path} holds several sets ({', '.join(sets)}). Give the folder of one.")
    options = replace(options, read_part=read_path)
    for reader in READERS:
        if reader.recognise(path, options):
            splits: list[Samples] = reader.read(path, options)
            return splits
    raise DataError(f"{path} is in no format that can be read.")
