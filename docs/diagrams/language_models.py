"""Diagrams of the lesson on language model data."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, ORANGE, RED, WHITE, arrow, box, canvas, label


def next_token() -> Axes:
    axes = canvas(7.0, 2.1)
    tokens = ["It", "is", "5", ".", "end"]
    label(axes, 0.7, 1.7, "input_ids")
    label(axes, 0.7, 0.4, "labels")
    label(axes, 0.7, 1.05, "must predict", size=10)
    for place, token in enumerate(tokens):
        x = 2.0 + 1.1 * place
        box(axes, x, 1.7, (0.9, 0.45), token, BLUE)
        box(axes, x, 0.4, (0.9, 0.45), token, ORANGE if place else GREY)
        if place:
            arrow(axes, (x - 1.0, 1.45), (x - 0.1, 0.65))
    return axes


def padded_and_packed() -> Axes:
    axes = canvas(7.6, 3.3)
    chats = [(3, BLUE), (7, ORANGE), (5, GREEN), (5, RED)]
    layouts = [
        ("padded", 2.95, [[chat] for chat in chats], 7),
        ("packed", 1.0, [chats[:2], chats[2:]], 10),
    ]
    for name, top, rows, width in layouts:
        label(axes, 0.6, top - 0.2 * (len(rows) - 1), name)
        for number, row in enumerate(rows):
            cells = [(str(place), colour) for length, colour in row for place in range(length)]
            cells += [("pad", WHITE)] * (width - len(cells))
            for column, (text, colour) in enumerate(cells):
                box(axes, 1.6 + 0.6 * column, top - 0.42 * number, (0.54, 0.35), text, colour, 10)
    label(axes, 4.3, 0.17, "Each colour is one conversation. The numbers are positions.", size=10)
    return axes
