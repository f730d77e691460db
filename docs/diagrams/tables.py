"""Diagrams of the lesson on tables and time series."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, ORANGE, RED, WHITE, arrow, box, canvas, label


def row_to_inputs() -> Axes:
    axes = canvas(8.4, 3.3)
    columns = [
        (2.2, "bill_length_mm", "NaN", "median 44,\nmean 43, std 5", ["0.2"]),
        (4.1, "flipper_length_mm", "215", "median 197,\nmean 201, std 14", ["1.0"]),
        (6.7, "island", "Dream", "the known islands are\nBiscoe, Dream, Torgersen", list("010")),
    ]
    for y, text in [(2.65, "any row"), (1.65, "learnt from\ntraining rows"), (0.65, "float32")]:
        label(axes, 0.65, y, text)
    for x, name, cell, learnt, results in columns:
        width = 1.75 if len(results) == 1 else 3.1
        label(axes, x, 3.05, name, 10)
        box(axes, x, 2.65, (width, 0.42), cell, GREY)
        arrow(axes, (x, 2.42), (x, 2.0))
        box(axes, x, 1.65, (width, 0.66), learnt, BLUE)
        arrow(axes, (x, 1.3), (x, 0.88))
        part = width / len(results)
        for position, result in enumerate(results):
            box(axes, x - width / 2 + part * (position + 0.5), 0.65, (part, 0.42), result, ORANGE)
    notes = [(2.2, "(44 − 43) / 5"), (4.1, "(215 − 201) / 14")]
    for x, note in [*notes, (5.67, "Biscoe?"), (6.7, "Dream?"), (7.73, "Torgersen?")]:
        label(axes, x, 0.24, note, 10)
    return axes


def windows_and_breaks() -> Axes:
    axes = canvas(8.4, 3.6)
    rows = list(zip("AAAAAAAABBB", [1, 2, 3, 4, 8, 9, 10, 11, 12, 13, 14], strict=True))
    label(axes, 0.55, 3.25, "series")
    label(axes, 0.55, 2.85, "week")
    for position, (series, week) in enumerate(rows):
        x = 1.45 + 0.64 * position
        box(axes, x, 3.25, (0.64, 0.4), series, WHITE)
        box(axes, x, 2.85, (0.64, 0.4), str(week), GREY)
    windows = [
        (0, "kept", GREEN),
        (1, "kept", GREEN),
        (2, "crosses a gap", RED),
        (4, "kept", GREEN),
        (6, "joins two series", RED),
    ]
    for line, (start, verdict, colour) in enumerate(windows):
        box(axes, 2.09 + 0.64 * start, 2.3 - 0.47 * line, (1.84, 0.36), verdict, colour)
    for position in (4, 8):
        x = 1.13 + 0.64 * position
        axes.plot([x, x], [0.15, 3.5], color="black", linestyle="--", linewidth=1.2, zorder=0)
    label(axes, 0.6, 1.1, "some\nwindows of\nthree rows")
    return axes


def two_splits_of_windows() -> Axes:
    axes = canvas(8.4, 3.5)
    splits = [
        (0.2, "Split the windows at random", [0, 1, 2, 3, 4, 5], {1, 4}),
        (4.4, "Split the weeks, then make windows", [0, 1, 2, 5], {5}),
    ]
    for left, title, starts, held_out in splits:
        label(axes, left + 1.88, 3.25, title)
        for week in range(8):
            box(axes, left + 0.235 + 0.47 * week, 2.8, (0.47, 0.36), str(week + 1), GREY)
        for line, start in enumerate(starts):
            text, colour = ("validation", ORANGE) if start in held_out else ("training", BLUE)
            box(axes, left + 0.705 + 0.47 * start, 2.35 - 0.34 * line, (1.35, 0.28), text, colour)
    axes.plot([6.75, 6.75], [0.55, 3.05], color="black", linestyle="--", linewidth=1.2)
    label(axes, 2.08, 0.22, "every validation week is in training too", 10)
    label(axes, 6.28, 0.22, "validation is later, and shares no week", 10)
    return axes
