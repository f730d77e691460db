"""Telling from its name whether a folder or a table is for training, validation or testing."""

import re
from pathlib import Path

from .rows import table_name

ROLES = ("train", "val", "test")

_WORD = r"(train|val|test|dev|eval|holdout)(?:ing|id|idation|uation)?"
_ENDING = r"(?:[_ -]?(?:set|data|split|folder|dir|images?|imgs?|\d+))?"
_FOLDER_NAME = re.compile(rf"(?:.*[_ -])?{_WORD}{_ENDING}", re.IGNORECASE)
_SAME_AS = {"dev": "val", "eval": "val", "holdout": "test"}


def role_of_folder(name: str) -> str | None:
    """Know ``Training``, ``seg_train`` and ``val2017``, but not the class ``train_station``."""
    match = _FOLDER_NAME.fullmatch(name)
    if match is None:
        return None
    word = match[1].lower()
    return _SAME_AS.get(word, word)


def role_of_file(path: Path) -> str | None:
    """Know ``train.csv``, ``val_labels.txt`` and ``trainLabels.csv``, but not ``train_val.csv``."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", table_name(path))
    roles = {role_of_folder(word) for word in words} - {None}
    if len(roles) != 1:
        return None
    return roles.pop()


def split_folders(folders: list[Path]) -> list[Path]:
    """Return the folders that are named like splits, the training one first."""
    found = []
    for role in ROLES:
        found += [folder for folder in folders if role_of_folder(folder.name) == role]
    return found


def are_splits(folders: list[Path]) -> bool:
    """One such name is no evidence: ``train`` may be a class of vehicles."""
    roles = {role_of_folder(folder.name) for folder in folders} - {None}
    return len(roles) > 1
