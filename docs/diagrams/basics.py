"""Diagrams of the first lessons: images, datasets, loaders and tables."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .drawing import BLUE, GREEN, GREY, INK, ORANGE, RED, WHITE, arrow, box, canvas, label

CHANNEL_COLOURS = {"R": RED, "G": GREEN, "B": BLUE}
# An image of 2 rows and 4 columns. "G5" is the green value of pixel 5.
CHANNELS_LAST = [f"{channel}{pixel}" for pixel in range(8) for channel in "RGB"]
CHANNELS_FIRST = [f"{channel}{pixel}" for channel in "RGB" for pixel in range(8)]
CELL = 0.34


def _code(axes: Axes, x: float, y: float, text: str, size: int = 11) -> None:
    axes.text(x, y, text, ha="center", va="center", color=INK, size=size, family="monospace")


def _cell(
    axes: Axes, x: float, y: float, size: tuple[float, float], text: str, colour: str
) -> None:
    """Draw a square-cornered cell whose middle is at x, y."""
    corner = (x - size[0] / 2, y - size[1] / 2)
    axes.add_patch(Rectangle(corner, *size, facecolor=colour, edgecolor=INK, linewidth=0.7))
    label(axes, x, y, text, size=10)


def _values(axes: Axes, left: float, top: float, values: Sequence[str], columns: int) -> None:
    """Draw an image's values in rows, inside one frame."""
    for position, value in enumerate(values):
        row, column = divmod(position, columns)
        x, y = left + CELL * (column + 0.5), top - CELL * (row + 0.5)
        _cell(axes, x, y, (CELL, CELL), value, CHANNEL_COLOURS[value[0]])
    height = CELL * len(values) / columns
    axes.add_patch(Rectangle((left, top), CELL * columns, -height, fill=False, color=INK, lw=1.8))


def _three_channels(axes: Axes, left: float, top: float, values: Sequence[str], name: str) -> None:
    for channel in range(3):
        x = left + 1.56 * channel
        _values(axes, x, top, values[8 * channel : 8 * channel + 8], columns=4)
        _code(axes, x + 2 * CELL, top - 0.87, f"{name}[{channel}]", size=10)


def channels_last_and_first() -> Axes:
    axes = canvas(8.4, 4.3)
    label(axes, 1.35, 3.45, "Channels last: HWC", size=12)
    _code(axes, 1.35, 3.1, "shape (2, 4, 3)")
    label(axes, 1.35, 2.7, "a grid of pixels,\neach with three values", size=10)
    for pixel in range(8):
        row, column = divmod(pixel, 4)
        values = CHANNELS_LAST[3 * pixel : 3 * pixel + 3]
        _values(axes, 3.65 + 1.14 * column, 3.5 - 0.44 * row, values, columns=3)
    label(axes, 5.87, 3.95, "axis 1: width", size=10)
    arrow(axes, (3.65, 3.75), (8.1, 3.75))
    label(axes, 3.05, 3.1, "axis 0:\nheight", size=10)
    arrow(axes, (3.45, 3.5), (3.45, 2.7))
    arrow(axes, (3.65, 2.57), (4.7, 2.57))
    label(axes, 5.35, 2.57, "axis 2: channel", size=10)

    axes.plot([0.2, 8.2], [2.25, 2.25], color=GREY, linewidth=2)

    label(axes, 1.35, 1.5, "Channels first: CHW", size=12)
    _code(axes, 1.35, 1.15, "shape (3, 2, 4)")
    label(axes, 1.35, 0.75, "three grids,\none for each channel", size=10)
    for channel in range(3):
        values = CHANNELS_FIRST[8 * channel : 8 * channel + 8]
        _values(axes, 3.65 + 1.54 * channel, 1.45, values, columns=4)
    label(axes, 5.87, 1.9, "axis 0: channel", size=10)
    arrow(axes, (3.65, 1.7), (8.1, 1.7))
    label(axes, 3.05, 1.1, "axis 1:\nheight", size=10)
    arrow(axes, (3.45, 1.45), (3.45, 0.75))
    arrow(axes, (3.65, 0.6), (5.03, 0.6))
    label(axes, 5.6, 0.6, "axis 2: width", size=10)
    label(axes, 4.2, 0.2, "G5 stands for the green value of pixel 5.", size=10)
    return axes


def reshape_and_permute() -> Axes:
    axes = canvas(8.5, 4.2)
    label(axes, 4.25, 3.95, "The HWC image in memory: one line of 24 numbers", size=12)
    _values(axes, 0.17, 3.7, CHANNELS_LAST, columns=24)
    ways = [
        ("reshape(3, 2, 4)", "cuts the line into three parts,\nso the colours are mixed", 2.8),
        ("permute(2, 0, 1)", "takes every third number,\nso each part is one colour", 1.25),
    ]
    for call, note, top in ways:
        _code(axes, 1.6, top - 0.1, call, size=12)
        label(axes, 1.6, top - 0.55, note, size=10)
        arrow(axes, (2.9, top - CELL), (3.65, top - CELL))
    _three_channels(axes, 3.8, 2.8, CHANNELS_LAST, "reshaped")
    _three_channels(axes, 3.8, 1.25, CHANNELS_FIRST, "permuted")
    for y in (3.08, 1.58):
        axes.plot([0.2, 8.3], [y, y], color=GREY, linewidth=2)
    return axes


def getting_one_item() -> Axes:
    axes = canvas(8.5, 3.8)
    label(axes, 1.75, 3.55, "__init__ runs once", size=12)
    label(axes, 1.75, 3.25, "It keeps the list, and opens no file.", size=10)
    label(axes, 6.0, 3.55, "__getitem__ runs at every request", size=12)
    label(axes, 6.0, 3.25, "It reads one file, and keeps nothing.", size=10)
    axes.plot([3.55, 3.55], [0.15, 3.7], color=GREY, linewidth=2)

    rows = [
        ("index", "path", "label"),
        ("0", "bird/IMG_0001.jpg", "0"),
        ("...", "...", "..."),
        ("20", "cat/IMG_0017.jpg", "1"),
        ("...", "...", "..."),
    ]
    for row, (index, path, number) in enumerate(rows):
        y, colour = 2.75 - 0.36 * row, {0: GREY, 3: ORANGE}.get(row, WHITE)
        _cell(axes, 0.55, y, (0.6, 0.36), index, colour)
        _cell(axes, 1.7, y, (1.7, 0.36), path, colour)
        _cell(axes, 2.85, y, (0.6, 0.36), number, colour)
    _code(axes, 1.7, 0.9, "self.samples", size=10)

    _code(axes, 4.5, 2.75, "dataset[20]", size=12)
    arrow(axes, (4.5, 2.55), (4.5, 2.07))
    arrow(axes, (3.17, 1.67), (3.88, 1.67))
    for x, text in [
        (4.5, "1. look up\nentry 20"),
        (6.1, "2. open\nthe file"),
        (7.7, "3. apply the\ntransform"),
    ]:
        box(axes, x, 1.67, (1.2, 0.76), text, BLUE)
    arrow(axes, (5.12, 1.67), (5.48, 1.67))
    arrow(axes, (6.72, 1.67), (7.08, 1.67))
    box(axes, 6.1, 0.5, (1.9, 0.62), "the item:\n(image, label)", ORANGE)
    for x, end, text, text_x in [(4.5, 5.13, "label 1", 4.12), (7.7, 7.07, "image", 8.05)]:
        axes.plot([x, x], [1.28, 0.5], color=INK, linewidth=1)
        arrow(axes, (x + (0.03 if end < x else -0.03), 0.5), (end, 0.5))
        label(axes, text_x, 0.9, text, size=10)
    return axes


def from_sampler_to_batch() -> Axes:
    axes = canvas(8.5, 3.9)
    steps = [
        (1.15, "1. sampler", "chooses the order\nof the indices"),
        (3.75, "2. dataset", "returns one item\nfor each index"),
        (6.95, "3. collate", "stacks the items\ninto one batch"),
    ]
    for x, name, note in steps:
        box(axes, x, 3.55, (1.6, 0.44), name, GREY, text_size=12)
        label(axes, x, 3.05, note, size=10)

    indices = [7, 2, 9, 4]
    for row, index in enumerate(indices):
        y = 2.45 - 0.42 * row
        _cell(axes, 1.15, y, (0.5, 0.42), str(index), WHITE)
        arrow(axes, (1.45, y), (2.7, y))
        _code(axes, 2.05, y + 0.13, f"dataset[{index}]", size=10)
        _cell(axes, 3.3, y, (1.1, 0.32), f"image {index}", BLUE)
        _cell(axes, 4.3, y, (0.9, 0.32), f"label of {index}", ORANGE)
        _cell(axes, 6.3, y, (1.1, 0.42), f"image {index}", BLUE)
        _cell(axes, 7.65, y, (0.9, 0.42), f"label of {index}", ORANGE)
    arrow(axes, (4.9, 1.82), (5.6, 1.82))
    for x, width in [(6.3, 1.1), (7.65, 0.9)]:
        axes.add_patch(Rectangle((x - width / 2, 0.98), width, 1.68, fill=False, color=INK, lw=2))
    _cell(axes, 1.15, 0.62, (0.5, 0.42), "0 ...", GREY)
    label(axes, 1.15, 0.22, "the next batch's indices", size=10)
    label(axes, 3.75, 0.68, "four pairs; each image\nhas the shape (3, 32, 32)", size=10)
    _code(axes, 6.3, 0.68, "images\n(4, 3, 32, 32)", size=10)
    _code(axes, 7.65, 0.68, "labels\n(4,)", size=10)
    label(axes, 6.95, 0.22, "one batch: two tensors", size=10)
    return axes


def row_to_sample() -> Axes:
    axes = canvas(8.5, 3.3)
    label(axes, 1.35, 3.0, "the table", size=12)
    rows = [("Class Label", "File Name"), ("4", "0.png"), ("0", "1.png"), ("9", "2.png")]
    for row, cells in enumerate(rows):
        colour = {0: GREY, 3: ORANGE}.get(row, WHITE)
        for column, text in enumerate(cells):
            _cell(axes, 0.8 + 1.1 * column, 2.58 - 0.36 * row, (1.1, 0.36), text, colour)

    label(axes, 3.85, 3.0, "the image file", size=12)
    box(axes, 3.85, 1.5, (1.8, 0.56), "mnist_train/2.png", GREY)
    label(axes, 3.85, 2.15, "the folder, joined\nto the file name", size=10)
    box(axes, 5.7, 1.5, (1.1, 0.56), "open and\ntransform", GREY)
    arrow(axes, (2.47, 1.5), (2.93, 1.5))
    arrow(axes, (4.77, 1.5), (5.13, 1.5))
    arrow(axes, (6.27, 1.5), (6.88, 1.5))

    label(axes, 7.55, 3.0, "the item", size=12)
    _code(axes, 7.55, 2.15, "dataset[2]")
    box(axes, 7.55, 1.5, (1.3, 0.56), "image of\n28 × 28 pixels", BLUE, text_size=10)
    box(axes, 7.55, 0.6, (1.3, 0.56), "label 9", ORANGE)
    axes.plot([0.8, 0.8], [1.32, 0.6], color=INK, linewidth=1)
    arrow(axes, (0.77, 0.6), (6.88, 0.6))
    label(axes, 3.85, 0.38, "The label comes from the same row, and is not changed.", size=10)
    return axes


def names_and_positions() -> Axes:
    axes = canvas(8.0, 2.5)
    for x, text in [(2.85, "position"), (3.75, "row name"), (4.8, "File Name")]:
        label(axes, x, 2.25, text, size=10)
    for position, name in enumerate([2, 3, 0, 1]):
        y = 1.85 - 0.42 * position
        label(axes, 2.85, y, str(position), size=10)
        _cell(axes, 3.75, y, (0.9, 0.42), str(name), GREY)
        _cell(axes, 4.8, y, (1.2, 0.42), f"{name}.png", {0: BLUE, 2: ORANGE}.get(position, WHITE))
    box(axes, 1.1, 1.85, (1.7, 0.42), "column.iloc[0]", BLUE)
    label(axes, 1.1, 1.35, "the row at position 0:\n2.png", size=10)
    arrow(axes, (1.97, 1.85), (2.7, 1.85))
    box(axes, 6.95, 1.01, (1.7, 0.42), "column[0]", ORANGE)
    label(axes, 6.95, 0.51, "the row named 0:\n0.png", size=10)
    arrow(axes, (6.08, 1.01), (5.42, 1.01))
    return axes
