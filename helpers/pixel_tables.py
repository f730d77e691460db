"""Tables with one image a row: a cell for each pixel, or all the pixels in one cell."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from .errors import DataError, quoted
from .files import SEPARATORS, Row, read_lines, read_rows
from .labels import (
    ID_NAME,
    Columns,
    Table,
    is_number,
    label_positions,
    labels_in,
    number_labels,
    plain,
)
from .samples import Samples

_SPLIT_COLUMNS = ("usage", "split", "set", "subset", "fold")


def read_pixel_table(
    path: Path,
    shape: Sequence[int] | None,
    label_column: Columns = None,
    classes: list[str] | None = None,
    encoding: str | None = None,
) -> Samples:
    """With no ``shape``, the images must be square."""
    header, first, rows = _start(path, encoding)
    table = Table(path, header, {}, len(first.cells))
    given = None if label_column is None else table.positions_of(label_column)

    packed = [at for at, cell in enumerate(first.cells) if len(_numbers_in(cell)) > 3]
    pixel_columns = packed[:1] or _pixel_columns(table, given, shape)
    count = len(_numbers_in(first.cells[packed[0]])) if packed else len(pixel_columns)
    shape = shape or _square(count)
    if shape is None or math.prod(shape) != count:
        raise DataError(
            f"{path}, line {first.line}: {count:,} pixels are not an image of that shape. Give "
            "CsvPixels the right shape=, and label_column= if that is not counted."
        )

    pixels, lines = bytearray(), []
    others: dict[int, list[str]] = {at: [] for at in range(table.width) if at not in pixel_columns}
    for line, cells in rows:
        if len(cells) != table.width:
            raise DataError(
                f"{path}, line {line} has {len(cells)} cells, not {table.width}. Correct it."
            )
        values = _numbers_in(cells[packed[0]]) if packed else [cells[at] for at in pixel_columns]
        pixels += _as_bytes(f"{path}, line {line}", values, count)
        lines.append(line)
        for at, column in others.items():
            column.append(cells[at].strip())
    table.columns.update({at: cells for at, cells in others.items() if any(cells)})
    images = np.frombuffer(pixels, np.uint8).reshape(len(lines), *shape)

    if given is None:
        last_pixels = images.reshape(len(lines), -1)[:, -1]
        given = _label_positions(table, last_varies=not packed and bool(np.ptp(last_pixels)))
    labels, classes, source = labels_in(table, given, classes)
    description = f"the table {path}: {' x '.join(map(str, shape))} pixels on each row, {source}"
    if images.ndim == 4 and images.shape[3] not in (1, 3):  # plane by plane
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    return number_labels(path, images, lines, labels, classes, description)


def _start(path: Path, encoding: str | None) -> tuple[list[str], Row, Iterator[Row]]:
    """Return the header, the first row of pixels, and all those rows."""
    lines = read_lines(path, encoding)
    start = list(islice(lines, 20))
    separator = max(SEPARATORS, key=re.sub(r'"[^"]*"', "", "".join(start)).count)
    rows = read_rows(path, chain(start, lines), separator)
    header: list[str] = []
    for row in islice(rows, 20):
        cells = [cell.strip() for cell in row.cells]
        numbers = [cell for cell in cells if is_number(cell)]
        # pandas names columns 0, 1, 2, and so on. In a few cells, that could also be an image.
        counts_up = any(numbers == [str(n + one) for n in range(len(numbers))] for one in (0, 1))
        is_header = counts_up and (len(numbers) > 16 or len(numbers) < len(cells))
        is_packed = any(len(_numbers_in(cell)) > 3 for cell in cells)
        if is_packed or (2 * len(numbers) > len(cells) and not is_header):
            return header if len(header) == len(cells) else [], row, chain([row], rows)
        header = cells
    raise DataError(f"{path} has no rows of pixels. For a table of image files, use CsvImages.")


def _numbers_in(cell: str) -> list[str]:
    parts = re.findall(r"[^\s,\[\]]+", cell)
    return parts if all(map(is_number, parts[:4])) else []


def _pixel_columns(
    table: Table, labels: list[int] | None, shape: Sequence[int] | None
) -> list[int]:
    """Return the columns that are named alike but for their numbers, in the order of those."""
    columns = [at for at in range(table.width) if at not in (labels or [])]
    alike = defaultdict(list)
    for at, name in enumerate(table.header):
        if at in columns:
            alike[re.sub(r"\d+", "0", name)].append(at)
    if alike and len(family := max(alike.values(), key=len)) > len(columns) / 3:
        columns = sorted(family, key=lambda at: [*map(int, re.findall(r"\d+", table.header[at]))])
    spare = len(columns) - 1
    has_a_spare = spare == math.prod(shape) if shape else not _square(len(columns))
    return columns[1:] if labels is None and has_a_spare else columns


def _square(count: int) -> tuple[int, ...] | None:
    for channels in (1, 3):
        side = math.isqrt(count // channels)
        if side * side * channels == count:
            return side, side, channels
    return None


def _as_bytes(where: str, values: list[str], count: int) -> bytes:
    if len(values) != count:
        raise DataError(f"{where} has {len(values):,} pixels, not {count:,}. Correct it.")
    try:
        return bytes(map(int, values))
    except ValueError:  # a spelling such as 3.0, or a bad cell
        pass
    for value in map(str.strip, values):
        if not re.fullmatch(r"\d+(\.\d+)?([eE][+-]?\d+)?", value) or float(value) not in range(256):
            raise DataError(
                f"{where}: the pixel {quoted(value)} is not a whole number in 0..255. Correct it, "
                "or give label_column= if it is the label."
            )
    return bytes(int(float(value)) for value in values)


def _label_positions(table: Table, last_varies: bool) -> list[int]:
    """As in other tables; but a first column that is no id may have any name, or none."""
    name_of = {at: plain(table.name_of(at)) for at in table.columns}
    spare = [at for at, name in name_of.items() if name not in _SPLIT_COLUMNS]
    if spare != [0] or ID_NAME.fullmatch(name_of[0]):
        return label_positions(table) if spare else []
    if name_of[0].isdigit() and last_varies and all(map(is_number, table.columns[0])):
        raise DataError(
            f"{table.path}: no header says whether the label is first or last. Give "
            "label_column=0 or label_column=-1."
        )
    return [0]
