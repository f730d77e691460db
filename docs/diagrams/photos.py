"""Diagrams of the lessons on your own photos."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, ORANGE, arrow, box, canvas, label


def backbone_and_head() -> Axes:
    axes = canvas(8.6, 2.0)
    steps = [
        ("photo", "3 × H × W\nnumbers", GREY),
        ("backbone", "11 million weights,\nleft as they are", BLUE),
        ("features", "512 numbers,\ncomputed once", GREY),
        ("head", "one linear layer,\nwhich we train", ORANGE),
        ("scores", "one for\neach class", GREY),
    ]
    for position, (name, note, colour) in enumerate(steps):
        x = 0.9 + 1.7 * position
        box(axes, x, 1.35, (1.2, 0.8), name, colour)
        label(axes, x, 0.55, note, size=10)
        if position > 0:
            arrow(axes, (x - 1.08, 1.35), (x - 0.62, 1.35))
    return axes


def five_folds() -> Axes:
    axes = canvas(8.0, 3.7)
    label(axes, 4.6, 3.45, "All the groups, cut into five folds")
    for fold in range(5):
        y = 3.0 - 0.45 * fold
        label(axes, 0.8, y, f"head {fold + 1}")
        for column in range(5):
            text, colour = ("predicts", ORANGE) if column == fold else ("trains", BLUE)
            box(axes, 2.1 + 1.25 * column, y, (1.15, 0.36), text, colour)
        arrow(axes, (2.1 + 1.25 * fold, 0.98), (2.1 + 1.25 * fold, 0.65))
    box(
        axes,
        4.6,
        0.4,
        (6.15, 0.42),
        "a prediction for every photo, from a head that never saw it",
        ORANGE,
    )
    return axes


def split_by_scene() -> Axes:
    axes = canvas(8.6, 2.9)
    rows = [
        (
            1.95,
            "split by\nphoto",
            {1, 6, 8, 15},
            "every validation photo has a similar one in training",
        ),
        (0.75, "split by\nscene", {8, 9, 10, 11}, "validation has a scene that training never saw"),
    ]
    for scene, name in enumerate("ABCD"):
        label(axes, 2.05 + 1.8 * scene, 2.5, f"scene {name}")
    for y, name, held_out, result in rows:
        label(axes, 0.6, y, name)
        for photo in range(16):
            x = 1.42 + 1.8 * (photo // 4) + 0.42 * (photo % 4)
            text, colour = ("val", ORANGE) if photo in held_out else ("train", BLUE)
            box(axes, x, y, (0.4, 0.5), text, colour, 10)
        label(axes, 4.75, y - 0.47, result, size=10)
    return axes


def three_ways_to_train() -> Axes:
    axes = canvas(7.4, 2.5)
    label(axes, 3.6, 2.25, "backbone")
    label(axes, 6.3, 2.25, "head")
    rows = [
        ("from scratch", "starts random, and is trained", ORANGE),
        ("frozen", "pretrained, and left as it is", BLUE),
        ("fine-tuned", "pretrained, and trained further", GREEN),
    ]
    for position, (name, backbone, colour) in enumerate(rows):
        y = 1.75 - 0.65 * position
        label(axes, 0.9, y, name)
        box(axes, 3.6, y, (3.2, 0.5), backbone, colour)
        arrow(axes, (5.22, y), (5.53, y))
        box(axes, 6.3, y, (1.5, 0.5), "new, and trained", ORANGE)
    return axes
