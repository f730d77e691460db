"""Annotation files: a path and a label on each line."""

import re
from pathlib import Path

from ..errors import DataError, quoted
from ..samples import Samples
from .common.columns import read_columns
from .common.headings import ID_NAMES, LABEL_NAMES, PATH_NAMES, spelled_plainly
from .common.images import SUFFIXES, has_image_suffix
from .common.listing import Listing, listed_samples
from .common.options import Options
from .common.rows import LOOKAHEAD, is_number
from .common.text import TextFile

_ENDINGS = "|".join(re.escape(suffix) for suffix in sorted(SUFFIXES))
_EXTENSION_THEN_SEPARATOR = re.compile(rf'(?:{_ENDINGS})"?\s*[,;|]', re.IGNORECASE)
_SEPARATOR = re.compile("[,;|\t]")
# Both halves may hold spaces, so the best clue to where the path ends comes first.
_AT_EXTENSION = re.compile(rf'(.*(?:{_ENDINGS})"?)\s+(.*)', re.IGNORECASE)
_AT_TAB = re.compile(r"([^\t]*)\t(.*)")
_AT_LAST_SPACE = re.compile(r"(.*)\s(\S+)")
_ENDS_IN_NUMBERS = re.compile(r"(\s+\d+){3}$")  # such as the corners of a box
_ONLY_NUMBERS = re.compile(r"[\d.]+(\s+-?[\d.]+){4,}")  # such as a class and its box


def recognise(path: Path, options: Options) -> bool:
    return not path.is_dir()


def read(path: Path, options: Options) -> list[Samples]:
    if has_image_suffix(path.name):
        raise DataError(f"{path} is an image. Give its folder, or a table that lists it.")
    if path.name.lower().endswith((".tar", ".tar.gz", ".tgz", ".zip")):
        raise DataError(f"{path} is an archive. Give its folder, once it is unpacked.")
    if path.suffix.lower() in (".yaml", ".yml"):
        raise DataError(f"{path} holds settings, not labels. Give the folder of the set.")
    file = TextFile(path, options)
    numbered = file.numbered_lines()
    if _is_table([text for _, text in numbered[:LOOKAHEAD]]):
        return [listed_samples(file, read_columns(file, options), options)]

    if options.path_column is not None or options.label_column is not None:
        raise DataError(f"{path} has no columns to choose from. Put commas between its fields.")

    lines, names, labels = [], [], []
    for line, text in numbered:
        name, label = _name_and_label(f"{path}, line {line}", text)
        lines.append(line)
        names.append(name)
        labels.append(label)
    if _is_header(names[0], labels[0], labels[1:]):
        del lines[0], names[0], labels[0]
    if not lines:
        raise DataError(f"{path} has a header but no rows. Add one line for each image.")
    description = f"the annotation file {path}: a path, then a label"
    return [listed_samples(file, Listing(description, lines, names, labels), options)]


def _is_header(name: str, label: str, other_labels: list[str]) -> bool:
    if spelled_plainly(name) not in PATH_NAMES | ID_NAMES:
        return False
    is_a_value = is_number(label) or label in other_labels
    return spelled_plainly(label) in LABEL_NAMES or not is_a_value


def _name_and_label(where: str, text: str) -> tuple[str, str]:
    if _ONLY_NUMBERS.fullmatch(text):
        raise DataError(
            f"{where}: {quoted(text)} is more than one label, and has no path. If it is a YOLO "
            "box, give the set's folder to audit the images; lesson 24 reads the boxes."
        )
    match = (
        _AT_EXTENSION.fullmatch(text) or _AT_TAB.fullmatch(text) or _AT_LAST_SPACE.fullmatch(text)
    )
    if match is None or has_image_suffix(text.rstrip('"')):
        raise DataError(
            f"{where}: {quoted(text)} has no label, and a file with no labels cannot be read. "
            "Write the path, then the label."
        )
    name, label = _unquoted(match[1]), _unquoted(match[2])
    words = label.split()
    are_numbers = len(words) > 1 and all(is_number(word) for word in words)
    if are_numbers or "\t" in label or _ENDS_IN_NUMBERS.search(text[-100:]):
        extra = label if len(words) > 1 else text
        raise DataError(
            f"{where}: {quoted(extra)} is more than one label. Keep only the path and the label. "
            "Lesson 10 covers several labels for an image, and lesson 24 boxes."
        )
    return name, label


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    return text


def _is_table(start: list[str]) -> bool:
    """Say whether a file has columns, as a spreadsheet saves them, from its first lines."""
    for text in start:
        if _EXTENSION_THEN_SEPARATOR.search(text) or len(re.findall(r"\t+", text)) > 1:
            return True
        if _AT_EXTENSION.fullmatch(text):
            return False
        cells = _SEPARATOR.split(text)
        if len(cells) > 1 and any(spelled_plainly(cell) in LABEL_NAMES for cell in cells):
            return True
    # No extension shows where a path ends, and a tab may stand inside "path label".
    for text in start[-2:]:
        is_label_then_path = "\t" in text and has_image_suffix(text)
        if not re.search("[,;|]", text) and not is_label_then_path:
            return False
    return True
