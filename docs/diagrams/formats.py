"""Diagrams of the lessons on CIFAR, Tiny-ImageNet, splits and augmentation."""

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .drawing import BLUE, GREEN, GREY, INK, ORANGE, RED, WHITE, arrow, box, canvas, label

CHANNELS = [("R", "red", RED), ("G", "green", GREEN), ("B", "blue", BLUE)]


def _from_left(axes: Axes, x: float, y: float, text: str, family: str = "sans-serif") -> None:
    axes.text(x, y, text, va="center", color=INK, size=11, family=family)


def _line(axes: Axes, xs: list[float], ys: list[float]) -> None:
    axes.plot(xs, ys, color=INK, linewidth=1)


def cifar_row() -> Axes:
    axes = canvas(8.6, 4.7)
    stages = [(3.95, "the row\n(3072,)"), (2.3, "three planes\n(3, 32, 32)")]
    for y, text in [*stages, (0.7, "the picture\n(32, 32, 3)")]:
        box(axes, 0.75, y, (1.3, 0.62), text, GREY)
    for top, bottom, call in [(3.62, 2.63, "reshape"), (1.97, 1.03, "transpose")]:
        arrow(axes, (0.3, top), (0.3, bottom))
        _from_left(axes, 0.4, (top + bottom) / 2, call, "monospace")

    for channel, (letter, name, colour) in enumerate(CHANNELS):
        x = 2.78 + 2.28 * channel
        label(axes, x, 4.4, f"1,024 {name} values")
        for column, text in enumerate([f"{letter}0", f"{letter}1", "…", f"{letter}1023"]):
            box(axes, x + 0.57 * (column - 1.5), 3.95, (0.57, 0.4), text, colour, 10)
        arrow(axes, (x, 3.7), (x, 2.95))
        for row, first in enumerate([0, 32, None, 992]):
            for column, step in enumerate([0, None, 31]):
                text = "…" if first is None or step is None else f"{letter}{first + step}"
                box(axes, x + 0.6 * (column - 1), 2.75 - 0.3 * row, (0.6, 0.3), text, colour, 10)
        arrow(axes, (x + 0.6, 1.69), (6.78 + 0.57 * channel, 0.93))

    for x, pixel in [(2.21, 0), (4.17, 1), (6.78, 1023)]:
        for channel, (letter, _, colour) in enumerate(CHANNELS):
            box(axes, x + 0.57 * channel, 0.7, (0.57, 0.4), f"{letter}{pixel}", colour, 10)
        label(axes, x + 0.57, 0.27, f"pixel {pixel}")
    label(axes, 6.05, 0.7, "…")
    return axes


def tiny_imagenet_folders() -> Axes:
    axes = canvas(8.6, 4.75)
    tree = [
        (0, "train/", WHITE, ""),
        (1, "n01882714/", BLUE, "a class, so ImageFolder gives it a label"),
        (2, "images/", WHITE, ""),
        (3, "n01882714_0.JPEG …", WHITE, "the class is in the path"),
        (1, "n01944390/ …", BLUE, "the next class, with the next label"),
        (0, "val/", WHITE, ""),
        (1, "images/", ORANGE, "not a class, but ImageFolder gives it label 0"),
        (2, "val_0.JPEG …", WHITE, "all the classes, mixed in one folder"),
        (1, "val_annotations.txt", BLUE, "the class of each file; ImageFolder ignores it"),
        (0, "wnids.txt", WHITE, "a list of the classes"),
        (0, "words.txt", WHITE, "their English names"),
    ]
    _from_left(axes, 0.15, 4.5, "tiny-imagenet-200/", "monospace")
    parent_y = {0: 4.5}
    for position, (depth, name, colour, note) in enumerate(tree):
        left, y, width = 0.6 + 0.45 * depth, 4.1 - 0.38 * position, 0.092 * len(name) + 0.2
        _line(axes, [left - 0.25, left - 0.25, left], [parent_y[depth] - 0.16, y, y])
        parent_y[depth + 1] = y
        box(axes, left + width / 2, y, (width, 0.3), "", colour)
        _from_left(axes, left + 0.1, y, name, "monospace")
        if note:
            arrow(axes, (4.5, y), (left + width + 0.08, y))
            _from_left(axes, 4.6, y, note)
    return axes


def _subsets(axes: Axes, y: float, names: tuple[str, str]) -> None:
    for x, name, indices in zip([2.2, 6.4], names, ["4, 1, 7, 5, 3, 0", "6, 2"], strict=True):
        box(axes, x, y, (3.0, 0.7), f"Subset: {name}\n.indices = [{indices}]", BLUE)


def _items(axes: Axes, y: float) -> None:
    for index in range(8):
        box(axes, 4.3 + 0.75 * (index - 3.5), y, (0.68, 0.34), f"item {index}", WHITE, 10)


def two_subsets_one_dataset() -> Axes:
    axes = canvas(8.6, 2.9)
    _subsets(axes, 2.4, ("train_part", "val_part"))
    box(axes, 4.3, 0.75, (6.4, 1.2), "", GREY)
    label(axes, 2.3, 1.05, "one dataset")
    box(axes, 4.3, 1.05, (2.5, 0.36), ".transform = upside_down", ORANGE)
    _items(axes, 0.47)
    for start, end, text_x in [(2.2, 3.4, 2.05), (6.4, 5.2, 6.55)]:
        arrow(axes, (start, 2.03), (end, 1.37))
        label(axes, text_x, 1.65, ".dataset")
    return axes


def two_subsets_two_datasets() -> Axes:
    axes = canvas(8.6, 3.8)
    _subsets(axes, 3.3, ("train_set", "val_set"))
    for x, transform, colour in [(2.2, "upside_down", ORANGE), (6.4, "None", WHITE)]:
        arrow(axes, (x, 2.93), (x, 2.42))
        label(axes, x + 0.45, 2.68, ".dataset")
        box(axes, x, 1.95, (3.0, 0.9), "", GREY)
        label(axes, x, 2.2, "its own dataset")
        box(axes, x, 1.8, (2.5, 0.36), f".transform = {transform}", colour)
        arrow(axes, (x, 1.48), (x, 1.07))
    box(axes, 4.3, 0.6, (6.4, 0.9), "", GREY)
    label(axes, 4.3, 0.85, "the same files")
    _items(axes, 0.42)
    return axes


def padded_crop() -> Axes:
    axes = canvas(8.6, 2.9)
    pixel, bottom = 0.05, 0.3

    def square(x: float, top: int, left: int, side: int, colour: str) -> None:
        corner = (x + left * pixel, bottom + (40 - top - side) * pixel)
        axes.add_patch(Rectangle(corner, side * pixel, side * pixel, facecolor=colour))

    titles = ["pad to 40 × 40", "choose a window:\ntop = 1, left = 8", "cut out 32 × 32"]
    for position, title in enumerate(titles):
        x = 0.35 + 2.95 * position
        label(axes, x + 1, 2.6, title)
        if position > 0:
            arrow(axes, (x - 0.8, bottom + 1), (x - 0.15, bottom + 1))
        if position == 2:
            x -= 4 * pixel  # puts the window under its title
        square(x, 0, 0, 40, INK)
        square(x, 4, 4, 32, BLUE)
        box(axes, x + 1, bottom + 1, (0.8, 0.6), "horse", WHITE)
        window = ((x + 8 * pixel, bottom + 7 * pixel), 32 * pixel, 32 * pixel)
        if position == 1:
            axes.add_patch(Rectangle(*window, fill=False, color="#e07b00", lw=2.5, ls="--"))
        if position == 2:
            for patch in axes.patches[-3:]:
                patch.set_clip_path(Rectangle(*window, transform=axes.transData))
    return axes


def two_pipelines() -> Axes:
    axes = canvas(8.6, 3.1)
    steps = [
        ("RandomCrop", "Pillow image"),
        ("Random\nHorizontalFlip", "Pillow image"),
        ("ToImage", "uint8 tensor,\n0 to 255"),
        ("ToDtype", "float32,\n0 to 1"),
        ("Normalize", "float32,\naround 0"),
    ]
    xs = [2.0 + 1.47 * position for position in range(len(steps))]
    for first, last, text in [(0, 1, "augment: random"), (2, 4, "finish: the same in both")]:
        left, right = xs[first] - 0.58, xs[last] + 0.58
        _line(axes, [left, left, right, right], [2.55, 2.65, 2.65, 2.55])
        label(axes, (left + right) / 2, 2.85, text)
    for y, name, first in [(2.1, "training\nimage", 0), (1.2, "evaluation\nimage", 2)]:
        box(axes, 0.6, y, (1.0, 0.62), name, GREY, 10)
        start = 1.1
        for position in range(first, len(steps)):
            colour = ORANGE if position < 2 else BLUE
            arrow(axes, (start, y), (xs[position] - 0.58, y))
            box(axes, xs[position], y, (1.16, 0.62), steps[position][0], colour, 10)
            start = xs[position] + 0.58
    label(axes, 0.6, 0.45, "the step\nreturns:", 10)
    for x, (_, result) in zip(xs, steps, strict=True):
        label(axes, x, 0.45, result, 10)
    return axes
