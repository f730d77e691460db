"""A folder that only wraps the real one, as ``seg_train/seg_train`` or ``train/images`` does."""

from pathlib import Path

from ..samples import Samples
from .common.folders import contents_of, image_folders, is_images_folder
from .common.options import Options
from .common.rows import is_table_file
from .common.split_names import role_of_folder


def recognise(path: Path, options: Options) -> bool:
    if not path.is_dir() or contents_of(path).images:
        return False
    inside = image_folders(path)
    if len(inside) != 1:
        return False
    inner = inside[0]
    if inner.name == path.name or is_images_folder(inner.name):
        return True
    # Otherwise it may be the one class of a small split, and only its own structure tells.
    has_table = any(is_table_file(inner / name) for name in contents_of(inner).other_files)
    deeper = image_folders(inner)
    if role_of_folder(inner.name) and deeper:
        return True
    return has_table or len(deeper) > 1 or [folder.name for folder in deeper] == [inner.name]


def read(path: Path, options: Options) -> list[Samples]:
    (inner,) = image_folders(path)
    splits = options.read_part(inner, options)
    if len(splits) == 1 and not role_of_folder(inner.name):
        splits[0].name = path.name
    return splits
