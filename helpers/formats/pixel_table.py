"""Tables with one image a row, a cell for each pixel."""

import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from .labels import number_labels
from .rows import (
    LABEL_NAMES,
    LOOKAHEAD,
    Column,
    Row,
    chosen_column,
    is_index_name,
    is_number,
    only_column,
    plain,
    read_rows,
    whole_number,
)


def read_pixel_table(
    path: Path, shape: tuple[int, ...], label_column: Column = None
) -> tuple[NDArray[np.uint8], list[int], list[str]]:
    """Return the pixels (``N x shape``), the labels (-1 if there are none) and the class names."""
    size = math.prod(shape)
    header, rows = _split_header(read_rows(path), size)
    first = next(rows, None)
    if first is None:
        raise DataError(f"{path} has a header but no rows. Add one row for each image.")
    names = header or [f"column {at}" for at in range(len(first.cells))]
    label_at, pixels_at = _columns(path, names, size, label_column)
    if len(pixels_at) != size:
        raise DataError(
            f"{path}, line {first.line}: {len(names)} columns, but shape={shape} needs {size} "
            "pixels and at most one label. Correct the row, or pass shape= or label_column=."
        )

    pixels, lines, labels = bytearray(), [], []
    for row in chain([first], rows):
        if len(row.cells) != len(names):
            raise DataError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has "
                f"{len(names)} columns. Correct or delete the row."
            )
        cells = [row.cells[at] for at in pixels_at]
        try:
            pixels += bytes(map(int, cells))
        except ValueError:
            pixels += bytes(_pixel(path, row.line, cell) for cell in cells)
        lines.append(row.line)
        labels.append("" if label_at is None else row.cells[label_at])
    images = np.frombuffer(pixels, np.uint8).reshape(-1, *shape)
    if label_at is None:
        return images, [-1] * len(images), []
    return images, *number_labels(path, lines, labels)


def _split_header(rows: Iterator[Row], size: int) -> tuple[list[str] | None, Iterator[Row]]:
    start = list(islice(rows, LOOKAHEAD))
    for at, row in enumerate(start):
        numbers = [cell for cell in row.cells if is_number(cell)]
        # pandas heads unnamed columns 0, 1, 2, ...; only past 255 is that surely no image.
        counts_up = len(numbers) >= size and numbers == [str(n) for n in range(len(numbers))]
        is_named = any(plain(cell) in LABEL_NAMES | {""} for cell in row.cells)
        if counts_up and (is_named or len(numbers) > 256):
            return row.cells, chain(start[at + 1 :], rows)
        if 2 * len(numbers) >= len(row.cells):
            break
        if len(row.cells) >= size:
            return row.cells, chain(start[at + 1 :], rows)
    return None, chain(start, rows)


def _columns(
    path: Path, names: list[str], size: int, label_column: Column
) -> tuple[int | None, list[int]]:
    """Return the position of the label, if any, and those of the pixels."""
    free = [at for at, name in enumerate(names) if not is_index_name(name) and plain(name) != "id"]
    label_at = None
    if label_column is not None:
        label_at = chosen_column(path, names, label_column, "label_column")
    elif named := [at for at in free if plain(names[at]) in LABEL_NAMES]:
        label_at = only_column(path, names, named, "label_column")
    elif len(free) == size + 1:
        unnumbered = [at for at in free if not re.search(r"\d", names[at])]
        label_at = unnumbered[0] if len(unnumbered) == 1 else free[0]
    pixels_at = [at for at in free if at != label_at]
    if len(pixels_at) > size:  # other columns, beside pixel0, pixel1, ...
        pixels_at = [at for at in pixels_at if re.search(r"\d", names[at])]
    if len({re.sub(r"\d+", "", names[at]) for at in pixels_at}) == 1:
        # Sorting columns as text puts pixel10 before pixel2, so the names decide the order.
        pixels_at.sort(key=lambda at: [int(part) for part in re.findall(r"\d+", names[at])])
    return label_at, pixels_at


def _pixel(path: Path, line: int, cell: str) -> int:
    value = whole_number(cell)
    if value is None or value > 255:
        raise DataError(
            f"{path}, line {line}: the pixel {cell!r} is not a whole number in 0..255. Correct "
            "it, or pass label_column= if it is the label."
        )
    return value
