"""Choosing the column of labels, and the columns of pixels, in a table of pixels."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...errors import DataError
from .headings import (
    PATH_NAMES,
    SPLIT_NAMES,
    UNIQUE_NAMES,
    given_label_columns,
    has_digit,
    is_index_name,
    named_like_labels,
    only_column,
    spelled_plainly,
)
from .options import Options


class PixelColumns(NamedTuple):
    pixels: list[int]
    shape: tuple[int, ...]
    label: int | None
    is_label_assumed: bool  # taken for the label only because it comes first
    unused: list[str]


def choose_columns(path: Path, line: int, headings: list[str], options: Options) -> PixelColumns:
    free = []
    for column, heading in enumerate(headings):
        is_known = spelled_plainly(heading) in UNIQUE_NAMES | PATH_NAMES | SPLIT_NAMES | {"x"}
        if not (is_known or is_index_name(heading) or heading in options.unused_columns):
            free.append(column)

    label = _label_column(path, headings, free, options)
    pixels = [column for column in free if column != label]
    if _shape_of(len(pixels), options) is None:  # there are other columns beside pixel0, pixel1
        pixels = [column for column in pixels if has_digit(headings[column])]
    if label is not None and _shape_of(len(pixels), options) is None:
        pixels = _named_alike(headings, pixels)
    is_assumed = False
    if label is None and options.label_column is None and _shape_of(len(pixels), options) is None:
        is_assumed = _shape_of(len(pixels) - 1, options) is not None
    if is_assumed:
        label = pixels.pop(0)

    shape = _shape_of(len(pixels), options)
    if shape is None:
        raise DataError(
            f"{path}, line {line}: {_why_no_shape(len(headings), len(pixels), options)}"
        )
    if pixels == _named_alike(headings, pixels):
        # Sorting columns as text puts pixel10 before pixel2, so the names decide the order.
        pixels.sort(key=lambda column: [int(n) for n in re.findall(r"\d+", headings[column])])
    used = {label, *pixels}
    unused = [heading for column, heading in enumerate(headings) if column not in used]
    return PixelColumns(pixels, shape, label, is_assumed, unused)


def _named_alike(headings: list[str], columns: list[int]) -> list[int]:
    """Return the largest group of columns whose headings differ only in their numbers."""
    groups = defaultdict(list)
    for column in columns:
        groups[re.sub(r"\d+", "", headings[column])].append(column)
    return max(groups.values(), key=len, default=[])


def _label_column(path: Path, headings: list[str], free: list[int], options: Options) -> int | None:
    given = given_label_columns(path, headings, options)
    if given is not None:
        if len(given) > 1:
            raise DataError(f"{path} is a table of pixels, which can have only one label column.")
        return next(iter(given), None)
    candidates = named_like_labels(headings, free)
    if not candidates and _shape_of(len(free), options) is None:
        candidates = [column for column in free if not has_digit(headings[column])]
        if len(candidates) == len(free):  # no heading is numbered, so none stands out
            candidates = []
    if not candidates:
        return None
    return only_column(path, headings, candidates, "label_column", options)


def _shape_of(count: int, options: Options) -> tuple[int, ...] | None:
    """Return the user's shape if it has that many pixels; if they gave none, a square's."""
    if options.shape is None:
        return _square(count)
    if math.prod(options.shape) == count:
        return options.shape
    return None


def _square(count: int) -> tuple[int, ...] | None:
    side = math.isqrt(max(count, 0))
    if side and side * side == count:
        return side, side
    side = math.isqrt(max(count, 0) // 3)
    if side and side * side * 3 == count:
        return side, side, 3
    return None


def _why_no_shape(columns: int, pixels: int, options: Options) -> str:
    if options.shape is None:
        return (
            f"{columns} columns make no square image. Audit it in Python, where you can give its "
            'shape: helpers.audit({"train": helpers.CsvPixels(path, shape=(height, width))}).'
        )
    message = (
        f"{columns} columns, but shape={options.shape} needs {math.prod(options.shape)} pixels "
        "and at most one label. Correct the row, or pass shape= or label_column=."
    )
    square = _square(pixels) or _square(pixels - 1)
    if square and square != options.shape:
        message += f" shape={square} would fit."
    return message
