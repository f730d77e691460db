"""Tables with a file name, and most often a label, on each row."""

from pathlib import Path

from ..errors import DataError
from ..samples import Samples
from .common.columns import read_columns
from .common.images import has_image_suffix
from .common.listing import listed_samples
from .common.options import Options
from .common.rows import Row, first_rows, is_table_file
from .common.text import TextFile


def recognise(path: Path, options: Options) -> bool:
    if path.is_dir():
        return False
    if options.path_column is not None or options.label_column is not None:
        start = first_rows(path, options)
        return is_table_file(path) or any(len(row.cells) > 1 for row in start)
    return is_table_file(path) and not _has_labels_after_spaces(first_rows(path, options))


def read(path: Path, options: Options) -> list[Samples]:
    if _has_labels_after_spaces(first_rows(path, options)):
        raise DataError(
            f"{path}: a row needs a file name and a label, separated by a comma, a semicolon or a "
            "tab. For a space between them, use AnnotatedImages."
        )
    file = TextFile(path, options)
    return [listed_samples(file, read_columns(file, options), options)]


def _has_labels_after_spaces(start: list[Row]) -> bool:
    """Tell lines such as ``a.png cat`` from a table whose one column is the file names."""
    if not start or any(len(row.cells) > 1 for row in start):
        return False
    *words, last = start[-1].cells[0].split()
    if not words or has_image_suffix(last):
        return False
    return last.isdigit() or any(has_image_suffix(word.strip('"')) for word in words)
