"""A folder that only wraps the real one, as ``seg_train/seg_train`` or ``train/images`` does."""

from pathlib import Path

from ..samples import Samples
from .common.folders import contents_of, image_folders, is_images_folder, subfolders_of
from .common.options import Options
from .common.rows import is_table_file
from .common.split_names import are_splits, role_of_folder


def recognise(path: Path, options: Options) -> bool:
    return path.is_dir() and _inner_folder(path, options) is not None


def read(path: Path, options: Options) -> list[Samples]:
    inner = _inner_folder(path, options)
    assert inner is not None
    splits = options.read_part(inner, options)
    if len(splits) == 1 and not role_of_folder(inner.name):
        splits[0].name = path.name
    return splits


def _inner_folder(path: Path, options: Options) -> Path | None:
    folders = image_folders(path)
    # A project's data/train and data/val, beside its plots.
    with_splits = [folder for folder in folders if are_splits(subfolders_of(folder))]
    if len(with_splits) == 1:
        return with_splits[0]
    if len(folders) != 1 or contents_of(path).images:
        return None

    (inner,) = folders
    if inner.name in (options.classes or ()):  # the one class of a small split
        return None
    if inner.name == path.name or is_images_folder(inner.name) or role_of_folder(inner.name):
        return inner
    contents = contents_of(inner)
    has_a_table = any(is_table_file(inner / name) for name in contents.other_files)
    if has_a_table or not contents.images:
        return inner
    return None
