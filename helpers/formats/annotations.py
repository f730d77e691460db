"""Annotation files: a path and a label on each line."""

import re
from pathlib import Path

from ..errors import DataError
from .images import SUFFIXES, has_image_suffix
from .label_table import read_label_table
from .rows import LABEL_NAMES, LOOKAHEAD, PATH_NAMES, is_number, plain
from .text import numbered_lines

_ENDINGS = "|".join(map(re.escape, SUFFIXES))
_AT_SEPARATOR = re.compile(rf'(?:{_ENDINGS})"?\s*[,;|]', re.IGNORECASE)
_SEPARATOR = re.compile("[,;|\t]")
# Both halves may hold spaces, so the best clue to where the path ends comes first.
_SPLITS = (
    re.compile(rf'(.*(?:{_ENDINGS})"?)\s+(.*)', re.IGNORECASE),
    re.compile(r"([^\t]*)\t(.*)"),
    re.compile(r"(.*)\s(\S+)"),
)


def read_annotations(path: Path) -> tuple[list[int], list[str], list[str]]:
    """Return the line number, the file name and the label of each line, as written."""
    numbered = numbered_lines(path)
    if _is_table([text for _, text in numbered[:LOOKAHEAD]]):
        return read_label_table(path)
    lines, names, labels = [], [], []
    for position, (line, text) in enumerate(numbered):
        match = next(filter(None, (split.fullmatch(text) for split in _SPLITS)), None)
        if match is None or has_image_suffix(text.rstrip('"')):
            raise DataError(
                f"{path}, line {line}: {text!r} has no label. Write the path, then the label."
            )
        name, label = (re.sub(r'^"(.*)"$', r"\1", half.strip()) for half in match.groups())
        if position == 0 and plain(name) in PATH_NAMES and plain(label) in LABEL_NAMES:
            continue
        words = label.split()
        if "\t" in label or (len(words) > 1 and all(map(is_number, words))):
            raise DataError(
                f"{path}, line {line}: {label!r} is more than one label. Keep only the path and "
                "the label, or use CsvImages with label_column=."
            )
        lines.append(line)
        names.append(name)
        labels.append(label)
    if not lines:
        raise DataError(f"{path} has a header but no rows. Add one line for each image.")
    return lines, names, labels


def _is_table(start: list[str]) -> bool:
    """Say whether a file has columns, as a spreadsheet saves them, from its first lines."""
    for text in start:
        cells = _SEPARATOR.split(text)
        is_header = len(cells) > 1 and any(plain(cell) in LABEL_NAMES for cell in cells)
        if _AT_SEPARATOR.search(text):
            return True
        if _SPLITS[0].fullmatch(text):
            return False
        if is_header:
            return True
    # No extension shows where a path ends, and a tab may stand inside "path label".
    return all(
        re.search("[,;|]", text) or has_image_suffix(text) and "\t" in text for text in start[-2:]
    )
