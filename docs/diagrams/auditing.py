"""Diagrams of the lesson on auditing."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, ORANGE, arrow, box, canvas


def hash_and_thumbnail() -> Axes:
    axes = canvas(8.6, 2.9)
    box(axes, 0.85, 1.45, (1.4, 1.0), "two shots\nof one scene", GREY)
    rows = [
        (2.25, BLUE, ["hash every\npixel", "two unrelated\nfingerprints", "equal?\nno"]),
        (0.65, ORANGE, ["shrink, and\nmake grey", "two similar\nlists of numbers", "close?\nyes"]),
    ]
    for y, colour, steps in rows:
        arrow(axes, (1.57, (1.45 + y) / 2), (2.23, y))
        for position, text in enumerate(steps):
            x = 3.1 + 2.25 * position
            box(axes, x, y, (1.7, 0.8), text, colour)
            if position > 0:
                arrow(axes, (x - 1.38, y), (x - 0.87, y))
    return axes
