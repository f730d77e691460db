"""Annotation files: a path and a label on each line."""

import re
from pathlib import Path

from ..errors import DataError
from .images import SUFFIXES, has_image_suffix
from .rows import LABEL_NAMES, PATH_NAMES, is_number, plain
from .text import numbered_lines

_ENDINGS = "|".join(map(re.escape, SUFFIXES))
# Both halves may hold spaces, so the best clue to where the path ends comes first.
_SPLITS = (
    re.compile(rf'(.*(?:{_ENDINGS})"?)\s+(.*)', re.IGNORECASE),
    re.compile(r"([^\t]*)\t(.*)"),
    re.compile(r"(.*)\s(\S+)"),
)


def read_annotations(path: Path) -> tuple[list[int], list[str], list[str]]:
    """Return the line number, the file name and the label of each line, as written."""
    lines, names, labels = [], [], []
    for position, (line, text) in enumerate(numbered_lines(path)):
        match = next(filter(None, (split.fullmatch(text) for split in _SPLITS)), None)
        if match is None or has_image_suffix(text.rstrip('"')):
            raise DataError(
                f"{path}, line {line}: {text!r} has no label. Write the path, a space and the "
                "label; for a table with commas, use CsvImages."
            )
        name, label = (half.strip().strip('"') for half in match.groups())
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
