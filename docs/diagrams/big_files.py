"""Diagrams of the lesson on big files."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, ORANGE, RED, WHITE, arrow, box, canvas, label


def jump_to_a_row() -> Axes:
    axes = canvas(8.4, 2.5)
    label(axes, 0.6, 1.45, "the file,\non disk")
    box(axes, 1.65, 1.45, (0.9, 0.6), "header\n128 bytes", GREY, 10)
    for row, name in enumerate(["digit 0", "digit 1", "digit 2", "digit 3", "..."]):
        text = name if name == "..." else f"{name}\n784 bytes"
        box(axes, 2.7 + 1.2 * row, 1.45, (1.2, 0.6), text, ORANGE if row == 3 else WHITE, 10)
    arrow(axes, (1.2, 1.95), (5.7, 1.95))
    label(axes, 3.45, 2.2, "jump over 128 + 3 × 784 bytes, and read none of them")
    label(axes, 0.6, 0.4, "memory")
    arrow(axes, (6.3, 1.13), (6.3, 0.65))
    label(axes, 7.15, 0.9, "read 784 bytes", 10)
    box(axes, 6.3, 0.4, (1.2, 0.46), "digit 3", ORANGE, 10)
    return axes


def one_position_for_two_workers() -> Axes:
    axes = canvas(8.4, 2.9)
    steps = [
        (2.4, "1. jumps to\n7.png", "at 7.png", BLUE),
        (0.5, "2. jumps into\n9.png", "in 9.png", ORANGE),
        (2.4, "3. reads, and gets\nbytes of 9.png", "in 9.png", RED),
    ]
    for y, name in [
        (2.4, "worker 0"),
        (1.45, "the position in\nthe shared file"),
        (0.5, "worker 1"),
    ]:
        label(axes, 0.9, y, name)
    for step, (y, action, position, colour) in enumerate(steps):
        x = 2.8 + 2.2 * step
        box(axes, x, y, (1.8, 0.62), action, colour)
        box(axes, x, 1.45, (1.3, 0.4), position, GREY)
        if step > 0:
            arrow(axes, (x - 1.5, 1.45), (x - 0.7, 1.45))
    arrow(axes, (2.8, 2.07), (2.8, 1.67))
    arrow(axes, (5.0, 0.83), (5.0, 1.23))
    arrow(axes, (7.2, 1.67), (7.2, 2.07))
    return axes


def chunks_and_orders() -> Axes:
    axes = canvas(8.4, 4.0)
    cases = [
        (3.3, "in order,\nchunks of 4", 4, [0, 1, 2, 3]),
        (2.05, "shuffled,\nchunks of 4", 4, [9, 2, 15, 4]),
        (0.8, "shuffled,\nchunks of 1", 1, [9, 2, 15, 4]),
    ]
    for y, name, rows, wanted in cases:
        label(axes, 0.7, y, name)
        unpacked = {index // rows for index in wanted}
        for chunk in range(16 // rows):
            x = 1.5 + 0.42 * rows * (chunk + 0.5)
            colour = BLUE if chunk in unpacked else WHITE
            box(axes, x, y, (0.42 * rows - 0.05, 0.56), "", colour)
        for index in range(16):
            x = 1.71 + 0.42 * index
            if index in wanted:
                box(axes, x, y, (0.28, 0.34), "", ORANGE)
                arrow(axes, (x, y + 0.55), (x, y + 0.19))
            label(axes, x, y, str(index), 10)
        label(axes, 4.85, y - 0.48, f"4 items wanted, {len(unpacked) * rows} decompressed", 10)
    return axes


def map_and_transform() -> Axes:
    axes = canvas(8.4, 2.5)
    label(axes, 0.75, 1.9, "map")
    box(axes, 2.1, 1.9, (0.9, 0.5), "rows", GREY)
    box(axes, 3.7, 1.9, (1.5, 0.5), "crop, once", ORANGE)
    box(axes, 5.4, 1.9, (1.1, 0.5), "cache", GREY)
    box(axes, 7.3, 1.9, (1.9, 0.7), "every epoch:\nthe same crop", RED)
    for start, end in [(2.57, 2.93), (4.47, 4.83), (5.97, 6.33)]:
        arrow(axes, (start, 1.9), (end, 1.9))
    label(axes, 0.75, 0.7, "with_transform")
    box(axes, 2.1, 0.7, (0.9, 0.5), "rows", GREY)
    box(axes, 4.45, 0.7, (3.0, 0.5), "crop, at every read", ORANGE)
    box(axes, 7.3, 0.7, (1.9, 0.7), "every epoch:\na new crop", GREEN)
    for start, end in [(2.57, 2.93), (5.97, 6.33)]:
        arrow(axes, (start, 0.7), (end, 0.7))
    return axes
