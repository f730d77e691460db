"""Draw the lessons' diagrams, and store each in the cell that shows it: python docs/diagrams.py.

A Markdown cell asks for one with ``![what it shows](attachment:NAME.png)``.
"""

import base64
import io
import re
from collections.abc import Callable
from pathlib import Path

import nbformat
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
INK, GREY, BLUE, ORANGE = "#1f2933", "#e8ebee", "#cfe3f7", "#fbd9a8"


def canvas(width: float, height: float) -> Axes:
    """Return axes measured in inches. Their white ground keeps them readable in a dark theme."""
    axes = Figure(figsize=(width, height), facecolor="white").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes


def label(axes: Axes, x: float, y: float, text: str, size: int = 11) -> None:
    axes.text(x, y, text, ha="center", va="center", color=INK, size=size)


def box(axes: Axes, x: float, y: float, size: tuple[float, float], text: str, colour: str) -> None:
    """Draw a box whose middle is at x, y."""
    corner = (x - size[0] / 2, y - size[1] / 2)
    style = "round,pad=0,rounding_size=0.06"
    axes.add_patch(FancyBboxPatch(corner, *size, boxstyle=style, facecolor=colour, edgecolor=INK))
    label(axes, x, y, text)


def arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": INK})


def backbone_and_head() -> Axes:
    axes = canvas(8.6, 2.0)
    steps = [
        ("photo", "3 × 224 × 224\nnumbers", GREY),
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
    label(axes, 4.6, 3.45, "All the scenes, cut into five folds")
    for fold in range(5):
        y = 3.0 - 0.45 * fold
        label(axes, 0.8, y, f"head {fold + 1}")
        for column in range(5):
            text, colour = ("answers", ORANGE) if column == fold else ("trains", BLUE)
            box(axes, 2.1 + 1.25 * column, y, (1.15, 0.36), text, colour)
        arrow(axes, (2.1 + 1.25 * fold, 0.98), (2.1 + 1.25 * fold, 0.65))
    box(
        axes,
        4.6,
        0.4,
        (6.15, 0.42),
        "an answer for every photo, from a head that never saw it",
        ORANGE,
    )
    return axes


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


DIAGRAMS: dict[str, Callable[[], Axes]] = {
    "backbone-and-head.png": backbone_and_head,
    "five-folds.png": five_folds,
    "hash-and-thumbnail.png": hash_and_thumbnail,
}


def as_attachment(name: str) -> dict[str, str]:
    figure, file = DIAGRAMS[name]().figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="png", dpi=100, metadata={"Software": None})
    return {"image/png": base64.b64encode(file.getvalue()).decode()}


def main() -> None:
    for lesson in sorted(NOTEBOOKS.glob("*.ipynb")):
        notebook, has_diagrams = nbformat.read(lesson, 4), False
        for cell in notebook.cells:
            if names := re.findall(r"\]\(attachment:([^)]+)\)", cell.source):
                cell.attachments = {name: as_attachment(name) for name in names}
                has_diagrams = True
        if has_diagrams:
            nbformat.write(notebook, lesson)
            print(f"Drew the diagrams of {lesson.name}")


if __name__ == "__main__":
    main()
