"""Diagrams of the lesson on segmentation masks."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .drawing import BLUE, GREY, INK, ORANGE, WHITE, arrow, box, canvas, label

CLASS_NAMES = ["background", "bird", "car", "fish"]
PALETTE = ["#000000", "#f0e442", "#d55e00", "#0072b2"]  # as in the sample's masks
BRIGHTNESS = [0, 213, 119, 87]
SIDE = 0.42


def _pixel(axes: Axes, x: float, y: float, text: str, colour: str, side: float = SIDE) -> None:
    corner = (x - side / 2, y - side / 2)
    axes.add_patch(Rectangle(corner, side, side, facecolor=colour, edgecolor="#7b8794"))
    is_dark = colour in (PALETTE[0], PALETTE[2], PALETTE[3])
    axes.text(x, y, text, ha="center", va="center", size=11, color=WHITE if is_dark else INK)


def _pixels(
    axes: Axes, x: float, y: float, texts: Sequence[object], colours: Sequence[str]
) -> None:
    """Draw a 3 x 3 mask whose middle is at x, y. Each class has a text and a colour."""
    for row, values in enumerate([[1, 1, 0], [0, 0, 3], [0, 3, 3]]):
        for column, value in enumerate(values):
            place = (x + SIDE * (column - 1), y - SIDE * (row - 1))
            _pixel(axes, *place, str(texts[value]), colours[value])


def mask_and_palette() -> Axes:
    axes = canvas(8.4, 2.9)
    label(axes, 2.1, 2.65, "What the file stores")
    axes.add_patch(Rectangle((0.15, 0.15), 3.9, 2.25, facecolor=GREY, edgecolor=INK))
    _pixels(axes, 1.05, 1.5, range(4), [WHITE] * 4)
    label(axes, 1.05, 0.5, "class numbers:\nwe want these", size=10)
    for value, colour in enumerate(["black", "yellow", "orange", "blue"]):
        y = 1.98 - 0.32 * value
        label(axes, 2.35, y, str(value))
        _pixel(axes, 2.7, y, "", PALETTE[value], side=0.26)
        axes.text(2.95, y, colour, va="center", color=INK, size=10)
    label(axes, 2.9, 0.5, "the palette:\na colour for each", size=10)

    arrow(axes, (4.12, 1.5), (4.62, 1.5))
    label(axes, 5.3, 2.65, "What a viewer shows")
    _pixels(axes, 5.3, 1.5, [""] * 4, PALETTE)
    label(axes, 5.3, 0.5, "the colour of\neach number", size=10)

    arrow(axes, (6.05, 1.5), (6.75, 1.5))
    label(axes, 7.5, 2.65, 'convert("L")')
    _pixels(axes, 7.5, 1.5, BRIGHTNESS, [WHITE] * 4)
    label(axes, 7.5, 0.5, "the brightness of\neach colour", size=10)
    return axes


def blending_or_copying() -> Axes:
    axes = canvas(8.4, 3.0)
    ways = [
        (2.1, "Bilinear: average the nearby pixels", [0, 1, 2, 3]),
        (6.3, "Nearest neighbour: copy one pixel", [0, 0, 3, 3]),
    ]
    for middle, title, results in ways:
        label(axes, middle, 2.75, title)
        sources = {0: middle - 0.95, 3: middle + 0.95}
        for value, x in sources.items():
            box(
                axes,
                x,
                2.15,
                (1.8, 0.45),
                f"{value}: {CLASS_NAMES[value]}",
                BLUE if value else GREY,
            )
        for position, value in enumerate(results):
            x = middle + 0.95 * (position - 1.5)
            is_invented = value not in sources
            colour = ORANGE if is_invented else BLUE if value else GREY
            box(axes, x, 0.85, (0.92, 0.6), f"{value}\n{CLASS_NAMES[value]}", colour, 10)
            for source, start in sources.items():
                if is_invented or source == value:
                    arrow(axes, (start, 1.92), (x + 0.12 * (start - x), 1.16))
    label(axes, 2.1, 0.28, "0.75 and 2.25 are rounded: two invented classes", size=10)
    label(axes, 6.3, 0.28, "only classes that were there before", size=10)
    return axes


def scores_and_target() -> Axes:
    axes = canvas(8.4, 3.3)
    label(axes, 1.9, 2.95, "The model's scores\nN × C × H × W, float32")
    scores = ["0.1", "0.4", "-1.2", "2.5"]
    for number, (name, score) in enumerate(zip(CLASS_NAMES, scores, strict=True)):
        left, top = 0.3 + 0.3 * number, 2.5 - 0.42 * number
        axes.add_patch(Rectangle((left, top - 1.0), 2.1, 1.0, facecolor=BLUE, edgecolor=INK))
        axes.add_patch(Rectangle((left, top - 0.36), 0.5, 0.36, facecolor=WHITE, edgecolor=INK))
        label(axes, left + 0.25, top - 0.18, score, size=10)
        axes.text(left + 0.6, top - 0.18, f"{number}: {name}", va="center", color=INK, size=10)

    label(axes, 7.1, 2.95, "The target\nN × H × W, int64")
    axes.add_patch(Rectangle((6.1, 0.9), 2.1, 1.0, facecolor=ORANGE, edgecolor=INK))
    axes.add_patch(Rectangle((6.1, 1.54), 0.5, 0.36, facecolor=WHITE, edgecolor=INK))
    label(axes, 6.35, 1.72, "3", size=10)
    axes.text(6.7, 1.72, "one pixel", va="center", color=INK, size=10)
    label(axes, 7.15, 0.6, "no axis for the classes", size=10)

    text = "For each pixel,\ncross_entropy compares\nC scores with\none class number"
    box(axes, 4.7, 1.55, (1.95, 1.1), text, GREY, 10)
    arrow(axes, (3.1, 1.55), (3.7, 1.55))
    arrow(axes, (6.07, 1.72), (5.7, 1.72))
    return axes
