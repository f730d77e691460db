"""Diagrams for lesson 36."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, ORANGE, RED, arrow, box, canvas, label


def place_in_the_epochs() -> Axes:
    axes = canvas(8.7, 2.5)
    for epoch in range(3):
        left = 0.45 + 2.8 * epoch
        box(axes, left + 1.1, 2.05, (2.6, 0.45), f"the order of epoch {epoch}", ORANGE)
        arrow(axes, (left + 1.1, 1.82), (left + 1.1, 1.5))
        for batch in range(6):
            step = 6 * epoch + batch
            colour = GREY if step < 8 else BLUE
            box(axes, left + 0.44 * batch, 1.25, (0.4, 0.45), str(step), colour)
    label(axes, 1.55, 0.75, "grey: steps that are done", 10)
    label(axes, 7.15, 0.75, "blue: steps still to do", 10)
    arrow(axes, (4.13, 0.5), (4.13, 1.0))
    label(axes, 4.13, 0.3, "divmod(8, 6) is (1, 2): take epoch 1, and skip 2 batches")
    return axes


def four_parts_of_a_checkpoint() -> Axes:
    axes = canvas(8.7, 2.5)
    parts = [
        ("the place\nin the data", "which digits\ncome next", ORANGE),
        ("the random\ngenerator", "how they are shifted,\nand what dropout drops", GREEN),
        ("the model", "the loss and\nthe gradients", BLUE),
        ("the optimizer", "how far each\nweight moves", RED),
    ]
    label(axes, 4.35, 2.3, "What decides the next step")
    for position, (part, effect, colour) in enumerate(parts):
        x = 1.15 + 2.14 * position
        box(axes, x, 1.65, (1.6, 0.65), part, colour)
        arrow(axes, (x, 1.32), (x, 0.9))
        box(axes, x, 0.55, (1.85, 0.65), effect, GREY, 10)
        if position > 0:
            arrow(axes, (x - 1.22, 0.55), (x - 0.92, 0.55))
    return axes
