"""Diagrams of the lesson on boxes."""

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .drawing import BLUE, GREEN, GREY, INK, ORANGE, RED, WHITE, arrow, box, canvas, label


def rectangle(
    axes: Axes, corners: tuple[float, float, float, float], colour: str, line: str = "-"
) -> None:
    left, bottom, right, top = corners
    size = (right - left, top - bottom)
    axes.add_patch(Rectangle((left, bottom), *size, facecolor=colour, edgecolor=INK, ls=line))


def measure(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "<|-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style)


def three_box_conventions() -> Axes:
    axes = canvas(8.5, 3.5)
    panels = [
        ("VOC and torchvision", "two corners, in pixels", "20, 15, 70, 55"),
        ("COCO", "a corner and the size, in pixels", "20, 15, 50, 40"),
        ("YOLO", "the centre and the size, as fractions", "0.45, 0.5, 0.5, 0.571"),
    ]
    scale, image_top = 0.025, 2.75  # inches for a pixel
    for position, (name, meaning, numbers) in enumerate(panels):
        edge = 0.2 + 2.8 * position
        left, right = edge + 20 * scale, edge + 70 * scale
        top, bottom = image_top - 15 * scale, image_top - 55 * scale
        x, y = (left + right) / 2, (top + bottom) / 2
        label(axes, edge + 1.25, 3.25, name, 12)
        label(axes, edge + 1.25, 2.97, meaning, 10)
        rectangle(axes, (edge, image_top - 70 * scale, edge + 100 * scale, image_top), GREY)
        rectangle(axes, (left, bottom, right, top), BLUE)
        box(axes, edge + 1.25, 0.68, (2.1, 0.36), numbers, ORANGE)
        if name == "YOLO":
            axes.plot(x, y, "o", color=INK)
            label(axes, x, y + 0.22, "45/100, 35/70", 10)
        else:
            axes.plot(left, top, "o", color=INK)
            label(axes, left, top + 0.18, "20, 15", 10)
        if position == 0:
            axes.plot(right, bottom, "o", color=INK)
            label(axes, right, bottom - 0.19, "70, 55", 10)
        else:
            measure(axes, (left, bottom - 0.09), (right, bottom - 0.09))
            measure(axes, (right + 0.1, bottom), (right + 0.1, top))
            label(axes, x, bottom - 0.25, "50/100" if name == "YOLO" else "50", 10)
            label(axes, right + 0.42, y, "40/70" if name == "YOLO" else "40", 10)
    note = (
        "The image is 100 wide and 70 high. x runs to the right and y runs down, from the top left."
    )
    label(axes, 4.25, 0.22, note, 10)
    return axes


def crop_removes_a_box() -> Axes:
    axes = canvas(8.5, 2.9)
    label(axes, 1.7, 2.65, "a crop, dashed")
    rectangle(axes, (0.15, 0.35, 3.25, 2.35), GREY)
    axes.add_patch(Rectangle((1.05, 0.42), 1.4, 1.86, facecolor=WHITE))
    box(axes, 0.6, 0.8, (0.65, 0.5), "car", RED)
    box(axes, 1.6, 1.2, (0.8, 0.75), "dog", GREEN)
    box(axes, 2.7, 1.85, (0.85, 0.55), "   bird", ORANGE)
    rectangle(axes, (1.05, 0.42, 2.45, 2.28), "none", "--")

    rows = [("no area", "car", RED), ("whole", "dog", GREEN), ("cut", "bird", ORANGE)]
    for x, title, shown in [(4.3, "after the crop", rows), (7.05, "after sanitising", rows[1:])]:
        label(axes, x + 0.4, 2.65, title)
        label(axes, x, 2.2, "boxes", 10)
        label(axes, x + 0.9, 2.2, "labels", 10)
        for row, (state, name, colour) in enumerate(shown):
            box(axes, x, 1.8 - 0.5 * row, (0.95, 0.4), state, colour)
            box(axes, x + 0.9, 1.8 - 0.5 * row, (0.7, 0.4), name, colour)
    arrow(axes, (3.3, 1.3), (3.78, 1.3))
    arrow(axes, (5.62, 1.3), (6.5, 1.8))
    arrow(axes, (5.62, 0.8), (6.5, 1.3))
    label(axes, 6.1, 0.25, "A box and its label are linked only by their row.", 10)
    return axes


def detection_batch() -> Axes:
    axes = canvas(8.5, 2.9)
    label(axes, 0.65, 1.95, "list of\nimages")
    label(axes, 0.65, 0.65, "list of\ntargets")
    items = [((1.5, 0.94), "(3, 200, 320)", 1), ((1.5, 0.94), "(3, 200, 320)", 3)]
    items.append(((1.15, 1.45), "(3, 280, 200)", 0))
    for position, (size, shape, count) in enumerate(items):
        x = 2.05 + 1.65 * position
        box(axes, x, 1.95, size, shape, BLUE, 10)
        box(axes, x, 0.65, (1.5, 0.7), f"boxes ({count}, 4)\nlabels ({count},)", ORANGE, 10)
    arrow(axes, (6.05, 1.95), (6.7, 1.65))
    arrow(axes, (6.15, 0.65), (6.7, 0.95))
    box(axes, 7.55, 1.3, (1.6, 1.5), "The detector\nresizes, pads\nand stacks\nthe images.", GREY)
    return axes
