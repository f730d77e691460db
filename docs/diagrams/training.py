"""Diagrams of the lessons on devices, iterators, padding and samplers."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .drawing import BLUE, GREEN, GREY, INK, ORANGE, WHITE, arrow, box, canvas, label

CELL = 0.36


def _cells(
    axes: Axes,
    left: float,
    y: float,
    texts: Sequence[object],
    colours: Sequence[str],
    width: float = CELL,
) -> None:
    """Draw a row of cells that starts at left. White ones have a dashed edge."""
    for position, (text, colour) in enumerate(zip(texts, colours, strict=True)):
        corner = (left + width * position, y - CELL / 2)
        edge = (0, (2, 2)) if colour == WHITE else "solid"
        axes.add_patch(
            Rectangle(corner, width, CELL, facecolor=colour, edgecolor=INK, ls=edge, lw=0.8)
        )
        label(axes, corner[0] + width / 2, y, str(text), size=10)


def _note(axes: Axes, left: float, y: float, text: str, bold: bool = False) -> None:
    weight = "bold" if bold else "normal"
    axes.text(left, y, text, va="center", color=INK, size=11 if bold else 10, weight=weight)


def host_and_device() -> Axes:
    axes = canvas(8.5, 4.1)
    for x, width, title in [(2.2, 4.2, "Host (CPU memory)"), (7.3, 2.2, "Device (GPU memory)")]:
        box(axes, x, 2.05, (width, 3.9), "", GREY)
        label(axes, x, 3.7, title, size=12)

    box(axes, 3.55, 3.0, (1.2, 0.6), "new model", ORANGE)
    box(axes, 7.3, 3.0, (1.8, 0.6), "the model's weights", ORANGE)
    box(axes, 0.7, 1.85, (0.9, 0.6), "dataset", WHITE)
    box(axes, 2.05, 1.85, (1.1, 0.6), "DataLoader", WHITE)
    box(axes, 3.55, 1.85, (1.2, 0.6), "batch", BLUE)
    box(axes, 7.3, 1.85, (1.8, 0.6), "copy of the batch", BLUE)
    box(axes, 3.1, 0.7, (2.1, 0.6), "numbers to print or plot", GREEN)
    box(axes, 7.3, 0.7, (1.8, 0.6), "scores and loss", GREEN)
    arrow(axes, (1.15, 1.85), (1.5, 1.85))
    arrow(axes, (2.6, 1.85), (2.95, 1.85))
    arrow(axes, (7.3, 1.55), (7.3, 1.0))
    label(axes, 7.3, 2.42, "+", size=16)

    for y, start, end, code, when in [
        (3.0, 4.15, 6.4, "model.to(device)", "once"),
        (1.85, 4.15, 6.4, "images.to(device)", "for each batch"),
        (0.7, 6.4, 4.15, ".item() or .cpu()", "when you need them"),
    ]:
        arrow(axes, (start, y), (end, y))
        label(axes, 5.25, y + 0.2, code)
        label(axes, 5.25, y - 0.2, when, size=10)
    return axes


def steps_of_training() -> Axes:
    axes = canvas(8.5, 2.5)
    steps = [
        ("1. Move\nthe batch", "images.to(device)\nlabels.to(device)", BLUE),
        ("2. Compute\nthe scores", "model(images)", GREY),
        ("3. Measure\nthe loss", "cross_entropy(\nscores, labels)", GREY),
        ("4. Compute\nthe gradients", "zero_grad()\nbackward()", GREY),
        ("5. Change\nthe weights", "step()", GREY),
    ]
    for position, (name, code, colour) in enumerate(steps):
        x = 0.85 + 1.7 * position
        box(axes, x, 1.25, (1.3, 0.8), name, colour)
        label(axes, x, 0.5, code, size=10)
        if position > 0:
            arrow(axes, (x - 1.05, 1.25), (x - 0.65, 1.25))
    axes.plot([7.65, 7.65, 0.85], [1.65, 2.05, 2.05], color=INK, linewidth=1)
    arrow(axes, (0.85, 2.08), (0.85, 1.65))
    label(axes, 4.25, 2.25, "Take the loader's next batch. When it has no more, the epoch is over.")
    return axes


def wrapped_last_batch() -> Axes:
    axes = canvas(8.2, 3.1)
    endings: list[tuple[str, list[int], str]] = [
        ("Wrap around", [8, 9, 0, 1], "0 and 1 come twice"),
        ("Drop it", [], "8 and 9 never come"),
        ("Leave it short", [8, 9], "each comes once"),
    ]
    for column, title in enumerate(["batch 1", "batch 2", "last batch"]):
        label(axes, 2.32 + 1.65 * column, 2.45, title, size=10)
    label(axes, 4.1, 2.85, "Ten images, numbered 0 to 9, in batches of four", size=12)
    for row, (name, last, result) in enumerate(endings):
        y = 2.05 - 0.8 * row
        _note(axes, 0.15, y, name, bold=True)
        for column, batch in enumerate([[0, 1, 2, 3], [4, 5, 6, 7], last]):
            colours = [ORANGE if row == 0 and index < 2 else BLUE for index in batch]
            _cells(axes, 1.6 + 1.65 * column, y, batch, colours)
        _note(axes, 6.55, y, result)
    return axes


def shared_and_own_cursors() -> Axes:
    axes = canvas(8.4, 2.9)
    batches = ["0–9", "10–19", "20–29", "30–39", "40–49"]
    for left, title in [(0.45, "__iter__ returns self"), (4.75, "__iter__ uses yield")]:
        label(axes, left + 1.6, 2.65, title, size=12)
        colours = [ORANGE if left < 1 else BLUE] + [BLUE] * 4
        _cells(axes, left, 2.1, batches, colours, width=0.64)
    axes.plot([4.2, 4.2], [0.1, 2.8], color=INK, linewidth=0.6)

    label(axes, 0.72, 1.75, "missed", size=10)
    box(axes, 2.05, 1.25, (1.9, 0.4), "one shared cursor: 10", GREY, 10)
    arrow(axes, (1.41, 1.45), (1.41, 1.92))
    for x, name in [(1.4, "first loop"), (2.7, "second loop")]:
        box(axes, x, 0.4, (1.15, 0.4), name, WHITE, 10)
        arrow(axes, (x, 0.6), (x, 1.05))

    for x, at, name, cursor in [(4.98, 4.98, "second loop", 0), (6.38, 5.87, "first loop", 10)]:
        box(axes, x, 1.25, (1.3, 0.4), f"own cursor: {cursor}", GREY, 10)
        arrow(axes, (at, 1.45), (at, 1.92))
        box(axes, x, 0.4, (1.15, 0.4), name, WHITE, 10)
        arrow(axes, (x, 0.6), (x, 1.05))
    return axes


def padding_and_its_mask() -> Axes:
    axes = canvas(8.5, 2.9)
    trips = [[4, 9, 2], [7, 3], [5, 1, 8, 6, 2, 9], [3]]
    for x, title in [(1.23, "four lists"), (3.98, "one padded tensor"), (7.28, "its mask")]:
        label(axes, x, 2.65, title, size=12)
    label(axes, 5.63, 2.65, "lengths", size=12)
    for position in range(6):
        label(axes, 6.38 + CELL * position, 2.3, str(position), size=10)
    for row, stops in enumerate(trips):
        y, missing = 1.95 - 0.42 * row, 6 - len(stops)
        colours = [BLUE] * len(stops) + [WHITE] * missing
        _cells(axes, 0.15, y, stops, [BLUE] * len(stops))
        _cells(axes, 2.9, y, stops + [0] * missing, colours)
        _cells(axes, 5.45, y, [len(stops)], [ORANGE])
        _cells(axes, 6.2, y, ["T"] * len(stops) + ["F"] * missing, colours)
        arrow(axes, (5.83, y), (6.18, y))
    arrow(axes, (2.38, 1.32), (2.83, 1.32))
    label(axes, 3.98, 0.25, "dashed cells are padding", size=10)
    label(axes, 7.1, 0.25, "T (True) where position < length", size=10)
    return axes


def weights_to_indices() -> Axes:
    axes = canvas(8.4, 3.8)
    labels, left, width = [0, 0, 1, 0, 0], 2.0, 0.8
    colours = [ORANGE if one else BLUE for one in labels]
    _note(axes, 0.15, 3.5, "index", bold=True)
    for index in range(5):
        label(axes, left + width * (index + 0.5), 3.5, str(index), size=10)
    _note(axes, 0.15, 3.1, "class", bold=True)
    _cells(axes, left, 3.1, ["nine" if one else "four" for one in labels], colours, width)
    _note(axes, 0.15, 2.3, "weight", bold=True)
    _cells(axes, left, 2.3, ["1" if one else "1/4" for one in labels], colours, width)
    _note(axes, 6.2, 2.3, "1 / the size of its class")

    _note(axes, 0.15, 1.4, "chance in one draw", bold=True)
    start = left
    for index, (one, colour) in enumerate(zip(labels, colours, strict=True)):
        share, x = 2.0 if one else 0.5, left + width * (index + 0.5)
        _cells(axes, start, 1.4, ["1/2" if one else "1/8"], [colour], share)
        arrow(axes, (x, 2.92), (x, 2.48))
        arrow(axes, (x, 2.12), (start + share / 2, 1.58))
        start += share
    _note(axes, 6.2, 1.4, "weight / the sum of weights")

    drawn = [2, 0, 2, 4, 3, 2, 2, 0]
    _note(axes, 0.15, 0.45, "indices drawn", bold=True)
    arrow(axes, (4.0, 1.22), (4.0, 0.63))
    _note(axes, 4.1, 0.93, "eight draws")
    _cells(axes, left, 0.45, drawn, [colours[index] for index in drawn], 0.5)
    _note(axes, 6.2, 0.45, "item 2 came four times,\nand item 1 did not come")
    return axes


def sorting_within_pools() -> Axes:
    axes = canvas(8.4, 3.1)
    pools = [[9, 2, 3, 8, 5, 5], [1, 7, 4, 2, 8, 4]]
    shuffled = [length for pool in pools for length in pool]
    in_order = [length for pool in pools for length in sorted(pool)]
    batches = [in_order[start : start + 2] for start in range(0, 12, 2)]
    pool_colours = [BLUE, ORANGE]
    label(axes, 5.55, 2.9, "Each number is the length of one sequence", size=10)
    for row, step in enumerate(
        ["1. Shuffle", "2. Sort within each pool", "3. Cut into batches", "4. Shuffle the batches"]
    ):
        _note(axes, 0.15, 2.45 - 0.7 * row, step, bold=True)
    _cells(axes, 3.39, 2.45, shuffled, [GREY] * 12)
    for number, pool in enumerate(pools):
        _cells(axes, 3.07 + 2.8 * number, 1.75, sorted(pool), [pool_colours[number]] * 6)
    for y, order in [(1.05, range(6)), (0.35, [4, 2, 0, 5, 1, 3])]:
        for place, number in enumerate(order):
            _cells(axes, 2.85 + 0.935 * place, y, batches[number], [pool_colours[number // 3]] * 2)
    return axes
