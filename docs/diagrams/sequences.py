"""Diagrams of the lesson on text and sound."""

import numpy as np
from matplotlib.axes import Axes

from .drawing import BLUE, GREY, INK, ORANGE, arrow, box, canvas, label

LINE_BLUE, LINE_GREY = "#1f6fb5", "#8a949e"


def text_to_vectors() -> Axes:
    axes = canvas(8.4, 3.3)
    for x, heading in [(0.85, "text"), (2.6, "tokens"), (4.3, "ids"), (6.85, "embedding")]:
        label(axes, x, 3.05, heading, size=12)
    box(axes, 0.85, 1.55, (1.4, 0.7), "The cat\nphoned.", GREY)
    arrow(axes, (1.6, 1.55), (2.05, 1.55))
    rows = ["[PAD]", "[UNK]", ".", "cat", "the"]
    vectors = ["0.0    0.0    0.0", "0.3    0.9    0.1", "0.8    0.2    0.5"]
    vectors += ["0.6    0.1    0.7", "0.2    0.4    0.9"]
    for number, (token, vector) in enumerate(zip(rows, vectors, strict=True)):
        y = 0.65 + 0.47 * number
        colour = {"[PAD]": GREY, "[UNK]": ORANGE}.get(token, BLUE)
        box(axes, 6.7, y, (2.1, 0.38), f"row {number}:   {vector}", colour, 10)
        label(axes, 8.07, y, token, size=10)
    for position, token in enumerate(["the", "cat", "phoned", "."]):
        y = 2.4 - 0.55 * position
        number = rows.index(token if token in rows else "[UNK]")
        colour = BLUE if token in rows else ORANGE
        box(axes, 2.6, y, (0.95, 0.4), token, colour)
        arrow(axes, (3.12, y), (3.97, y))
        box(axes, 4.3, y, (0.55, 0.4), str(number), colour)
        arrow(axes, (4.62, y), (5.62, 0.65 + 0.47 * number))
    label(axes, 3.55, 1.43, "unknown", size=10)
    for x, step in [(1.8, "split"), (3.55, "look up in the vocabulary"), (6.0, "pick a row")]:
        label(axes, x, 0.2, step, size=10)
    return axes


def wave_to_spectrogram() -> Axes:
    axes = canvas(8.4, 3.3)
    time = np.linspace(0, 1, 1500)
    wave = np.sin(2 * np.pi * (4 * time + 14 * time**2))
    label(axes, 2.3, 3.05, "a wave that gets faster", size=12)
    axes.plot(0.3 + 4 * time, 2.35 + 0.35 * wave, color=LINE_BLUE)
    label(axes, 6.9, 3.05, "its spectrogram", size=12)
    for frame in range(4):
        box(axes, 1.1 + 0.8 * frame, 1.65 - 0.32 * frame, (1.6, 0.27), f"frame {frame}", GREY, 10)
        x = 6.0 + 0.62 * frame
        label(axes, x, 0.6, str(frame), size=10)
        for band in range(4):
            text, colour = ("strong", ORANGE) if band == frame else ("weak", GREY)
            box(axes, x, 1.02 + 0.5 * band, (0.6, 0.48), text, colour, 10)
    label(axes, 2.3, 0.25, "cut into short frames that overlap", size=10)
    label(axes, 6.9, 0.25, "one column for each frame", size=10)
    arrow(axes, (4.3, 1.3), (5.2, 1.3))
    label(axes, 4.7, 1.6, "Fourier\ntransform", size=10)
    axes.text(5.5, 1.77, "frequency, low to high", rotation=90, ha="center", va="center", color=INK)
    return axes


def too_few_samples() -> Axes:
    axes = canvas(8.4, 3.4)
    time = np.linspace(0, 1, 1500)
    cycles, count = 15, 60  # four samples in each cycle, as for 12,000 Hz at a rate of 48,000
    rows = [
        (2.4, 1, "48,000 samples a second: the dots follow a tone of 12,000 Hz"),
        (0.7, 3, "every third sample: the same dots also fit a tone of 4,000 Hz (thick line)"),
    ]
    for y, step, heading in rows:
        label(axes, 4.2, y + 0.75, heading)
        tone = np.cos(2 * np.pi * cycles * time)
        axes.plot(0.3 + 7.8 * time, y + 0.48 * tone, color=LINE_GREY, linewidth=1)
        kept = np.arange(0, count + 1, step) / count
        values = np.cos(2 * np.pi * cycles * kept)
        axes.plot(0.3 + 7.8 * kept, y + 0.48 * values, "o", color=INK, markersize=5, zorder=3)
    alias = np.cos(2 * np.pi * (count / 3 - cycles) * time)
    axes.plot(0.3 + 7.8 * time, 0.7 + 0.48 * alias, color=LINE_BLUE, linewidth=3)
    return axes
