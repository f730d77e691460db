"""The map of the course."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, INK, ORANGE, arrow, box, canvas

FIRST_ROWS = {
    "The basics": ["00 Start here", "01 Tensors", "02 Datasets", "03 Batches"],
    "Real files": ["04 A CSV", "05 CIFAR", "06 Tiny-ImageNet"],
    "Ready to train": ["07 Splits", "08 Augmentation", "09 The GPU"],
    "Your own data": ["10 Photos", "11 Audit", "12 Predictions", "13 Fine-tuning"],
    "On your own": ["14 Project"],
}
TRACKS = {
    "Other kinds of data": [
        *("20 Annotation files", "21 Padding", "22 Tables, series", "23 Masks"),
        *("24 Boxes", "25 Text, sound", "26 Chats", "27 Clips, scans"),
    ],
    "Real training runs": [
        *("30 Samplers", "31 Workers", "32 Fast loading", "33 Big files"),
        *("34 Hub datasets", "35 Streams", "36 Stop, resume"),
    ],
    "Other frameworks": ["40 TensorFlow", "41 MindSpore"],
}
LESSON_BOX = (1.5, 0.4)
PER_ROW = 4


def lesson_row(axes: Axes, y: float, name: str, lessons: list[str], in_order: bool) -> None:
    axes.text(0.3, y, name, va="center", color=INK, size=10)
    for position, lesson in enumerate(lessons):
        x = 2.6 + 1.72 * position
        colour = BLUE if in_order else GREY
        box(axes, x, y, LESSON_BOX, lesson, ORANGE if "Project" in lesson else colour, 10)
        if in_order and position > 0:
            arrow(axes, (x - 0.99, y), (x - 0.73, y))


def course_map() -> Axes:
    axes = canvas(8.7, 7.09)
    axes.set_ylim(-1.19, 5.9)
    heading = {"color": INK, "size": 12, "weight": "bold"}
    axes.text(0.15, 5.6, "The core: take these in order", fontdict=heading)
    for row, (name, lessons) in enumerate(FIRST_ROWS.items()):
        y = 5.2 - 0.72 * row
        lesson_row(axes, y, name, lessons, in_order=True)
        if row < len(FIRST_ROWS) - 1:  # from the end of this row to the start of the next
            end = 2.6 + 1.72 * (len(lessons) - 1)
            axes.plot([end, end, 2.6], [y - 0.2, y - 0.32, y - 0.32], color=INK, linewidth=1)
            arrow(axes, (2.6, y - 0.29), (2.6, y - 0.54))
    axes.text(0.15, 1.63, "Then choose what you need", fontdict=heading)
    y = 1.23
    for name, lessons in TRACKS.items():
        for first in range(0, len(lessons), PER_ROW):
            title = name if first == 0 else ""
            lesson_row(axes, y, title, lessons[first : first + PER_ROW], in_order=False)
            y -= 0.47
        y -= 0.11
    return axes
