"""The look that all diagrams share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

INK, GREY, BLUE, ORANGE = "#1f2933", "#e8ebee", "#cfe3f7", "#fbd9a8"
RED, GREEN, WHITE = "#f6c3bd", "#c8e6c4", "#ffffff"


def canvas(width: float, height: float) -> Axes:
    """Return axes measured in inches. Their white ground keeps them readable in a dark theme."""
    axes = Figure(figsize=(width, height), facecolor="white").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes


def label(axes: Axes, x: float, y: float, text: str, size: int = 11) -> None:
    axes.text(x, y, text, ha="center", va="center", color=INK, size=size)


def box(
    axes: Axes,
    x: float,
    y: float,
    size: tuple[float, float],
    text: str,
    colour: str,
    text_size: int = 11,
) -> None:
    """Draw a box whose middle is at x, y."""
    corner = (x - size[0] / 2, y - size[1] / 2)
    style = "round,pad=0,rounding_size=0.06"
    axes.add_patch(FancyBboxPatch(corner, *size, boxstyle=style, facecolor=colour, edgecolor=INK))
    label(axes, x, y, text, text_size)


def arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": INK})
