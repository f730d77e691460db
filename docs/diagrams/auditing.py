"""Diagrams of the lessons on auditing, tf.data and MindSpore."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, ORANGE, arrow, box, canvas, label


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


def two_audits() -> Axes:
    axes = canvas(8.4, 3.0)
    for position, text in enumerate(["files and\nlabels", "transform", "DataLoader", "batches"]):
        x = 1.35 + 1.9 * position
        box(axes, x, 2.5, (1.4, 0.7), text, GREY)
        if position > 0:
            arrow(axes, (x - 1.18, 2.5), (x - 0.72, 2.5))
    audits = [
        (
            2.1,
            1.35,
            BLUE,
            "audit",
            "3. the same class numbers?\n5. every file decodes?\n6. any copies?",
        ),
        (
            6.3,
            7.05,
            ORANGE,
            "audit_loader",
            "1. shape, dtype and range?\n2. classes mixed?\n4. validation repeatable?",
        ),
    ]
    for x, target, colour, name, questions in audits:
        box(axes, x, 0.85, (2.9, 1.4), "", colour)
        label(axes, x, 1.3, name, size=13)
        label(axes, x, 0.65, questions)
        arrow(axes, (target, 1.57), (target, 2.13))
    return axes


def tracing() -> Axes:
    axes = canvas(8.4, 3.0)
    rows = [
        (
            2.3,
            "Once, when\nyou call map",
            "a placeholder,\nwith no value",
            "your Python function",
            "a graph of\nits operations",
        ),
        (
            0.6,
            "For every\nelement",
            "a real path",
            "the graph, without Python:\nread, decode, resize",
            "an image",
        ),
    ]
    for y, when, given, runs, result in rows:
        label(axes, 0.7, y, when)
        box(axes, 2.25, y, (1.5, 0.8), given, GREY)
        box(axes, 4.8, y, (2.5, 0.8), runs, ORANGE if y > 1 else BLUE)
        box(axes, 7.4, y, (1.6, 0.8), result, BLUE if y > 1 else GREY)
        arrow(axes, (3.02, y), (3.53, y))
        arrow(axes, (6.07, y), (6.58, y))
    arrow(axes, (7.2, 1.88), (5.2, 1.02))
    return axes


def named_columns() -> Axes:
    axes = canvas(8.4, 3.3)
    names = ["image", "coarse_labels", "fine_labels"]
    tables = [
        (2.1, "GeneratorDataset: 95 rows", "a row is one item", ["(32, 32, 3)", "()", "()"]),
        (
            0.55,
            "after batch(10): 10 rows",
            "a row is one batch",
            ["(10, 32, 32, 3)", "(10,)", "(10,)"],
        ),
    ]
    label(axes, 5.65, 3.1, "Named columns, and the shape of each value in a row")
    for y, step, meaning, shapes in tables:
        box(axes, 1.45, y + 0.2, (2.6, 0.8), f"{step}\n{meaning}", GREY)
        for column, (name, shape) in enumerate(zip(names, shapes, strict=True)):
            box(axes, 3.95 + 1.7 * column, y + 0.41, (1.65, 0.38), name, ORANGE)
            box(axes, 3.95 + 1.7 * column, y - 0.01, (1.65, 0.38), shape, BLUE)
    arrow(axes, (1.45, 1.88), (1.45, 1.17))
    return axes
