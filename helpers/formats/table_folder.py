"""A folder with label tables in it: one for each split, or one for them all.

It may hold::

    train.csv  val.csv  images/             a split for each table
    train.csv  test.csv  train/  test/      the same, each with its own folder
    train.csv  train/  test/                the folder that no table lists is a split too
    labels.csv  train/  test/               each row goes to the folder that has its file
"""

import os
from dataclasses import replace
from pathlib import Path

from ..errors import DataError, first_few
from ..samples import Problem, Samples
from .common.file_kinds import annotation_kind, is_submission, looks_like_a_label_table
from .common.folders import contents_of, image_folders, list_images, subfolders_of
from .common.headings import LABEL_NAMES, spelled_plainly
from .common.options import Options
from .common.places import folders_in
from .common.rows import first_rows, is_table_file, table_name
from .common.sharing_rows import read_split_folder, share_rows_among
from .common.split_names import ROLES, are_splits, role_of_file, role_of_folder, split_folders

# Beside many text files, such as a caption for each image, opening every one would take long.
_MOST_TEXT_FILES = 50


def recognise(path: Path, options: Options) -> bool:
    return path.is_dir() and bool(_tables_in(path, options))


def read(path: Path, options: Options) -> list[Samples]:
    """Read the tables, unless they fail or say little, and the folders can be read without them."""
    tables = _tables_in(path, options)
    has_class_folders = _has_class_folders(path)
    is_a_long_shot = not looks_like_a_label_table(tables[0], options)
    try:
        splits = _read_tables(path, tables, options)
    except DataError as error:
        if options.names_a_table or not has_class_folders:
            raise
        splits = _read_without(tables, path, options)
        splits[0].problems.append(Problem("remark", str(error)))
        return splits
    if options.names_a_table or not (has_class_folders or is_a_long_shot):
        return splits
    if _gives_classes(splits[0], options) and _cover_most_images(path, splits):
        return splits
    if not has_class_folders and not list_images(path)[0]:
        return splits
    return _read_without(tables, path, options)


def _read_without(tables: list[Path], path: Path, options: Options) -> list[Samples]:
    return options.read_part(path, replace(options, set_aside=[*options.set_aside, *tables]))


def _tables_in(path: Path, options: Options) -> list[Path]:
    """Return the tables in the folder, or else in its subfolders that hold no image."""
    tables = _tables_directly_in(path, options)
    if tables:
        return tables
    with_images = image_folders(path)
    for folder in subfolders_of(path):
        if folder not in with_images and not role_of_folder(folder.name):
            tables += _tables_directly_in(folder, options)
    if tables or len(with_images) > 1:
        return tables
    # With no folders to give labels, any table is worth reading.
    for file in _files_in(path, options):
        if is_table_file(file) and not is_submission(file) and not annotation_kind(file):
            tables.append(file)
    return tables


def _files_in(folder: Path, options: Options) -> list[Path]:
    files = [folder / name for name in contents_of(folder).other_files]
    return [file for file in files if file not in options.set_aside]


def _tables_directly_in(folder: Path, options: Options) -> list[Path]:
    files = _files_in(folder, options)
    if len(files) > _MOST_TEXT_FILES:
        files = [file for file in files if is_table_file(file) or role_of_file(file)]
    return [file for file in files if looks_like_a_label_table(file, options)]


def _has_class_folders(path: Path) -> bool:
    folders = image_folders(path)
    if are_splits(folders):
        return _has_class_folders(split_folders(folders)[0])
    if len(folders) == 1:
        return _has_class_folders(folders[0])
    return len(folders) > 1


def _gives_classes(split: Samples, options: Options) -> bool:
    """Tell a table of labels from one of sizes or credits: by a heading, or by the folders."""
    if not split.classes or split.folder is None:
        return bool(split.classes)
    for row in first_rows(split.files[0], options):
        if any(spelled_plainly(cell) in LABEL_NAMES for cell in row.cells):
            return True
    folders = {os.path.dirname(image) for image in split.images}
    return len(folders) == 1 or len(folders) == len(set(split.targets) - {None})


def _cover_most_images(path: Path, splits: list[Samples]) -> bool:
    found = 0
    for split in splits:
        missing = sum(len(problem.indices) for problem in split.problems_of("missing"))
        if missing > len(split) / 2:
            return False
        found += len(split) - missing
    return found >= len(list_images(path)[0]) / 2


def _read_tables(path: Path, tables: list[Path], options: Options) -> list[Samples]:
    folders = split_folders(image_folders(path))
    if any(role_of_file(table) for table in tables):
        return _read_a_table_for_each_split(path, tables, folders, options)
    table = _only(path, tables)
    if are_splits(folders):
        return share_rows_among(folders, table, options)
    return options.read_part(table, replace(options, nearby=folders_in(options.image_dir or path)))


def _only(path: Path, tables: list[Path]) -> Path:
    if len(tables) > 1:
        names = first_few([table.relative_to(path).as_posix() for table in tables])
        raise DataError(
            f"{path} has several tables that could hold its labels: {names}. Give the ones that "
            "you mean as the paths, the training table first."
        )
    return tables[0]


def _read_a_table_for_each_split(
    path: Path, tables: list[Path], folders: list[Path], options: Options
) -> list[Samples]:
    splits: list[Samples] = []
    for role in ROLES:
        own_tables = [table for table in tables if role_of_file(table) == role]
        own_folders = [folder for folder in folders if role_of_folder(folder.name) == role]
        if own_tables:
            # train.csv is a better sign than train_metadata.csv.
            exact = [table for table in own_tables if role_of_folder(table_name(table))]
            nearby = _folders_for(role, options.image_dir or path)
            table = _only(path, exact or own_tables)
            splits += options.read_part(table, replace(options.after(splits), nearby=nearby))
        else:
            used = [split.folder for split in splits if split.folder]
            for folder in own_folders:
                if not any(other.is_relative_to(folder) for other in used):
                    splits += read_split_folder(folder, options.after(splits))
    return splits


def _folders_for(role: str, root: Path) -> list[Path]:
    """Leave out the other splits' folders if this one has its own: each may have a 1.png."""
    roles = {}
    for folder in folders_in(root):
        top = folder.relative_to(root).parts[:1]
        roles[folder] = role_of_folder(top[0]) if top else None
    if role not in roles.values():
        return list(roles)
    return [folder for folder in roles if roles[folder] in (role, None)]
