"""Tables with one image a row: a cell for each pixel, or all the pixels in one cell."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, quoted
from ..samples import NO_LABEL, Problem, Samples
from .common.headings import (
    LABEL_NAMES,
    given_label_columns,
    holds_pixels,
    is_whole_image,
    numbered_headings,
    pixel_list,
    spelled_plainly,
)
from .common.labels import Labels, number_labels
from .common.options import Options
from .common.pixel_columns import PixelColumns, choose_columns
from .common.rows import (
    LOOKAHEAD,
    Row,
    counts_up,
    first_rows,
    is_number,
    read_rows,
    table_name,
    whole_number,
)
from .common.text import TextFile

_LEVELS = 256
_MOST_LIKELY_CLASSES = 200  # a column with larger values is more likely a pixel than a label
_FEWEST_TO_COUNT_BY_DESIGN = 16  # fewer pixels might run 0, 1, 2 by chance


def recognise(path: Path, options: Options) -> bool:
    return not path.is_dir() and holds_pixels(first_rows(path, options))


def read(path: Path, options: Options) -> list[Samples]:
    """Return the images as ``N x H x W``, or as ``N x H x W x 3``."""
    file = TextFile(path, options)
    header, rows = _split_header(read_rows(file), options)
    first = next(rows, None)
    if first is None:
        raise DataError(f"{path} has a header but no rows. Add one row for each image.")
    headings = header or numbered_headings(len(first.cells))
    rows = chain([first], rows)
    packed = [column for column, cell in enumerate(first.cells) if _is_image(cell, options)]
    if packed:
        given = given_label_columns(path, headings, options)
        if given:  # by name, since the positions are about to change
            options = replace(options, label_column=[headings[column] for column in given])
        count = len(pixel_list(first.cells[packed[0]]))
        headings = _spread(headings, packed[0], [f"pixel{number}" for number in range(count)])
        rows = _spread_rows(rows, packed[0])
    columns = choose_columns(path, first.line, headings, options)

    pixels = bytearray()
    lines, written = [], []
    for row in rows:
        if len(row.cells) != len(headings):
            raise DataError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has "
                f"{len(headings)} columns. Correct or delete the row."
            )
        pixels += _pixels_of(path, row, columns, options)
        lines.append(row.line)
        if columns.label is not None:
            written.append(row.cells[columns.label])
    images = np.frombuffer(pixels, np.uint8).reshape(len(lines), -1)

    if columns.label is None:
        labels = Labels([NO_LABEL] * len(lines), list(options.classes or ()), [])
        source = "no labels"
    else:
        labels = number_labels(path, lines, written, options)
        source = f"labels in column {quoted(headings[columns.label]) if header else columns.label}"
    if columns.is_label_assumed and _label_seems_last(written, images[:, -1]):
        raise DataError(
            f"{path}: no heading says where the labels are, and the last column looks more like "
            f"them than the first. {options.offer('label_column', 'Give {} as -1 or as 0.')}"
        )
    problems = file.remarks(labels.classes) + labels.problems
    if header is None and len(first.cells) >= _FEWEST_TO_COUNT_BY_DESIGN and counts_up(first.cells):
        message = (
            f"{path}, line {first.line} was read as an image, but it counts 0, 1, 2 as the header "
            "that pandas writes does. If it is that, delete it."
        )
        problems.append(Problem("remark", message))
    size = " x ".join(str(length) for length in columns.shape)
    samples = Samples(
        name=table_name(path),
        images=_channels_last(images.reshape(-1, *columns.shape)),
        targets=labels.targets,
        classes=labels.classes,
        origins=lines,
        problems=problems,
        description=f"the table {path}: {size} pixels on each row, {source}",
        files=[path],
        unused_columns=columns.unused,
    )
    return [samples]


def _is_image(cell: str, options: Options) -> bool:
    if options.shape is not None and len(pixel_list(cell)) == math.prod(options.shape):
        return True
    return is_whole_image(cell)


def _spread(cells: list[str], column: int, parts: list[str]) -> list[str]:
    return cells[:column] + parts + cells[column + 1 :]


def _spread_rows(rows: Iterator[Row], column: int) -> Iterator[Row]:
    """Give a cell of its own to each pixel in one column."""
    for row in rows:
        yield Row(row.line, _spread(row.cells, column, pixel_list(row.cell(column))))


def _split_header(rows: Iterator[Row], options: Options) -> tuple[list[str] | None, Iterator[Row]]:
    """Return the headings, which may stand below a title, and the rows after them."""
    start = list(islice(rows, LOOKAHEAD))
    width = max((len(row.cells) for row in start), default=0)
    for position, row in enumerate(start):
        rest = chain(start[position + 1 :], rows)
        numbers = [cell for cell in row.cells if is_number(cell)]
        # pandas heads unnamed columns 0, 1, 2, ...; only past 255 is that surely no image.
        is_named = any(spelled_plainly(cell) in LABEL_NAMES | {""} for cell in row.cells)
        has_a_word = len(numbers) < len(row.cells) and len(numbers) >= _FEWEST_TO_COUNT_BY_DESIGN
        is_numbering = counts_up(numbers) or counts_up(numbers, start=1)
        if is_numbering and (is_named or has_a_word or len(numbers) > _LEVELS):
            return row.cells, rest
        if len(numbers) >= len(row.cells) / 2 or any(
            _is_image(cell, options) for cell in row.cells
        ):
            break
        if len(row.cells) > width / 2:
            return row.cells, rest
    return None, chain(start, rows)


def _pixels_of(path: Path, row: Row, columns: PixelColumns, options: Options) -> bytes:
    cells = [row.cells[column] for column in columns.pixels]
    try:
        return bytes(map(int, cells))
    except ValueError:  # a spelling such as 3.0, or a bad cell
        pass
    values = []
    for cell in cells:
        value = whole_number(cell)
        if value is None or value >= _LEVELS:
            advice = options.offer("label_column", "Correct it, or pass {} if it is the label.")
            raise DataError(
                f"{path}, line {row.line}: the pixel {quoted(cell)} is not a whole number in "
                f"0..255. {advice}"
            )
        values.append(value)
    return bytes(values)


def _label_seems_last(first_cells: list[str], last: NDArray[np.uint8]) -> bool:
    """Labels are a few values that repeat. A corner pixel is mostly blank, or takes any value."""
    numbers = [whole_number(cell) for cell in first_cells]
    if None in numbers or len(last) < 2 or not last.any():
        return False
    first = np.array(numbers, float)
    is_first_blanker = np.mean(first == 0) > max(np.mean(last == 0), 0.5)
    if _are_few_and_small(last):
        return bool(is_first_blanker) or not _are_few_and_small(first)
    # Labels with gaps between them, such as character codes, though not a white background.
    repeats = len(np.unique(last)) <= len(last) / 4 and last.max() < _MOST_LIKELY_CLASSES
    return bool(is_first_blanker and repeats and last.all())


def _are_few_and_small(values: NDArray[np.uint8] | NDArray[np.float64]) -> bool:
    # A short table lacks some classes, so the largest label can be well above their count.
    room = 2 * len(np.unique(values)) + 10
    return bool(values.max() < min(room, _MOST_LIKELY_CLASSES))


def _channels_last(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if images.ndim == 4 and images.shape[3] not in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    return images
