"""Diagrams of the final project."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, ORANGE, arrow, box, canvas, label


def files_to_score() -> Axes:
    axes = canvas(8.4, 5.5)
    stages = [
        (["train/ folder", "test/ folder"], GREY),
        (["images and labels, by sheet"] * 2, BLUE),
        (["all images, all labels"] * 2, BLUE),
        (["training", "validation", "test"], BLUE),
        (["batches"] * 3, BLUE),
        (["a model, and its test accuracy"], ORANGE),
    ]
    functions = ["read_sheet", "clean", "make_splits", "make_loaders", "train_and_test"]
    # The middle and width of each box, for rows of one, two and three boxes.
    places = {
        1: [(5.15, 6.1)],
        2: [(3.85, 3.5), (7.0, 2.4)],
        3: [(2.925, 1.65), (4.775, 1.65), (7.0, 2.4)],
    }
    for row, (texts, colour) in enumerate(stages):
        y = 5.1 - 0.94 * row
        for text, (x, width) in zip(texts, places[len(texts)], strict=True):
            box(axes, x, y, (width, 0.46), text, colour)
        if row > 0:
            label(axes, 1.05, y + 0.47, f"14.{row}  {functions[row - 1]}")
            for x, _ in places[max(len(texts), len(stages[row - 1][0]))]:
                arrow(axes, (x, y + 0.71), (x, y + 0.23))
    return axes
