"""Diagrams of the lessons on workers, fast loading and streams."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREEN, GREY, INK, ORANGE, RED, WHITE, arrow, box, canvas, label


def _heading(axes: Axes, x: float, y: float, text: str) -> None:
    axes.text(x, y, text, ha="center", va="center", color=INK, size=11, weight="bold")


def workers_and_queues() -> Axes:
    axes = canvas(8.5, 4.2)
    box(axes, 4.25, 3.5, (8.3, 1.15), "", GREY)
    _heading(axes, 3.0, 3.5, "main process")
    box(axes, 0.95, 3.5, (1.4, 0.8), "the sampler\nchooses indices", WHITE, 10)
    box(axes, 7.5, 3.5, (1.5, 0.8), "the loader puts\nbatches in order", WHITE, 10)
    box(axes, 5.35, 3.5, (1.5, 0.8), "your\ntraining loop", BLUE, 10)
    arrow(axes, (6.75, 3.5), (6.1, 3.5))

    axes.plot([0.5, 0.5], [3.1, 0.7], color=INK, linewidth=1)
    for worker, y in enumerate([2.05, 0.7]):
        arrow(axes, (0.5, y), (1.0, y))
        label(axes, 1.8, y + 0.45, "queue of indices", size=10)
        box(axes, 1.8, y, (1.6, 0.56), "", GREY)
        box(axes, 1.42, y, (0.7, 0.4), "", GREY)
        box(axes, 2.18, y, (0.7, 0.4), f"{4 + 2 * worker}, {5 + 2 * worker}", WHITE, 10)
        arrow(axes, (2.6, y), (3.15, y))
        box(axes, 4.3, y, (2.3, 1.1), "", ORANGE)
        _heading(axes, 4.3, y + 0.32, f"worker {worker}")
        label(axes, 4.3, y - 0.15, "fetches from its own copy\nof the dataset, and collates", 10)
        arrow(axes, (5.45, y), (6.2, 1.5 - 0.25 * worker))

    box(axes, 7.28, 1.38, (2.16, 0.8), "", GREY)
    box(axes, 6.76, 1.38, (0.96, 0.62), "batch of\nitems 2, 3", WHITE, 10)
    box(axes, 7.8, 1.38, (0.96, 0.62), "batch of\nitems 0, 1", WHITE, 10)
    label(axes, 7.28, 0.68, "one queue of\nfinished batches", size=10)
    arrow(axes, (7.8, 1.78), (7.8, 3.1))
    return axes


def fork_and_spawn() -> Axes:
    axes = canvas(8.5, 2.5)
    things = ["classes from .py files", "classes from cells", "the dataset's data"]
    spawned = ["imported again", "missing", "sent as a pickle"]
    columns = [
        (1.1, "forked worker", ["copied"] * 3, [GREEN] * 3),
        (4.25, "main process", things, [WHITE] * 3),
        (7.4, "spawned worker", spawned, [GREEN, RED, GREEN]),
    ]
    for x, name, texts, colours in columns:
        box(axes, x, 1.25, (2.0, 2.3), "", GREY)
        _heading(axes, x, 2.12, name)
        for row, (text, colour) in enumerate(zip(texts, colours, strict=True)):
            box(axes, x, 1.6 - 0.55 * row, (1.8, 0.42), text, colour, 10)
    for y in (1.6, 1.05, 0.5):
        arrow(axes, (3.35, y), (2.0, y))
    arrow(axes, (5.15, 0.5), (6.5, 0.5))
    label(axes, 2.68, 2.05, "a copy of\neverything", size=10)
    label(axes, 5.82, 2.05, "a new, empty\nPython", size=10)
    return axes


def calls_for_images_or_batches() -> Axes:
    axes = canvas(8.5, 4.3)
    stages = {2.5: "crop", 4.1: "flip", 5.7: "normalise"}
    _heading(axes, 4.25, 4.05, "One image at a time: 3 × 128 = 384 calls")
    for name, y in [("image 0", 3.55), ("image 1", 3.05), ("image 127", 2.3)]:
        box(axes, 0.8, y, (1.2, 0.38), name, GREY, 10)
        for x, stage in stages.items():
            box(axes, x, y, (1.1, 0.38), stage, ORANGE, 10)
            arrow(axes, (1.4 if stage == "crop" else x - 1.05, y), (x - 0.55, y))
        arrow(axes, (6.25, y), (7.1, y))
    for x in [0.8, *stages]:
        label(axes, x, 2.68, "⋮")
    box(axes, 7.7, 2.925, (1.2, 1.63), "stacked\ninto a batch", GREY, 10)

    _heading(axes, 4.25, 1.55, "A whole batch at a time: 3 calls")
    box(axes, 0.8, 0.7, (1.2, 1.1), "128 images\nin one tensor", GREY, 10)
    for x, stage in stages.items():
        box(axes, x, 0.7, (1.1, 1.1), f"{stage}\nall 128", ORANGE, 10)
        arrow(axes, (1.4 if stage == "crop" else x - 1.05, 0.7), (x - 0.55, 0.7))
    arrow(axes, (6.25, 0.7), (7.1, 0.7))
    box(axes, 7.7, 0.7, (1.2, 1.1), "a batch", GREY, 10)
    return axes


def unfolded_windows() -> Axes:
    axes = canvas(6.2, 2.5)
    label(axes, 0.9, 2.1, "in memory")
    for number in range(6):
        box(axes, 2.2 + 0.68 * number, 2.1, (0.62, 0.44), str(number), GREY)
    for window in range(3):
        y = 1.4 - 0.52 * window
        label(axes, 0.9, y, f"window {window}")
        box(axes, 2.2 + 0.68 * (window + 1.5), y, (2.66, 0.42), "", BLUE)
        for number in range(window, window + 4):
            label(axes, 2.2 + 0.68 * number, y, str(number))
    return axes


def shuffle_buffer() -> Axes:
    axes = canvas(8.5, 1.8)
    groups = [
        (0.45, [9, 8, 7], "still to come,\nin the stored order"),
        (3.05, [1, 3, 5, 6], "a buffer of 4 items"),
        (6.4, [4, 0, 2], "already given out"),
    ]
    box(axes, 3.92, 1.15, (2.5, 0.8), "", BLUE)
    for left, items, note in groups:
        for place, item in enumerate(items):
            box(axes, left + 0.58 * place, 1.15, (0.5, 0.5), str(item), WHITE)
        label(axes, left + 0.29 * (len(items) - 1), 0.42, note, size=10)
    arrow(axes, (1.9, 1.15), (2.65, 1.15))
    label(axes, 2.26, 1.42, "the next", size=10)
    arrow(axes, (5.2, 1.15), (6.12, 1.15))
    label(axes, 5.66, 1.48, "one, at\nrandom", size=10)
    axes.set_xlim(-0.3, 8.2)
    return axes


def shards_across_ranks() -> Axes:
    axes = canvas(8.5, 4.2)
    for rank in range(2):
        middle = 2.2 + 4.1 * rank
        box(axes, middle, 1.3, (3.9, 2.4), "", GREY)
        box(axes, middle, 0.9, (3.5, 0.5), "one loader, and one copy of the model", BLUE, 10)
        _heading(axes, middle, 0.36, f"rank {rank}")
        for worker in range(2):
            reader, x = 2 * rank + worker, middle - 0.92 + 1.84 * worker
            box(axes, x, 1.92, (1.66, 0.76), f"worker {worker}\nis reader {reader}", ORANGE)
            arrow(axes, (x, 1.54), (x, 1.15))
            for turn, y in enumerate([3.75, 3.25]):
                box(axes, x, y, (1.3, 0.42), f"shard {reader + 4 * turn}", WHITE)
            arrow(axes, (x, 3.04), (x, 2.3))
            label(axes, x + 0.5, 2.76, f"[{reader}::4]", size=10)
    return axes


def unequal_shares() -> Axes:
    axes = canvas(8.5, 2.2)
    before, after = ["a b c d e f g h", "A B"], ["a c e g A", "b d f h B"]
    for rank, y in enumerate([1.3, 0.4]):
        _heading(axes, 0.5, y, f"rank {rank}")
        box(axes, 1.9, y, (1.6, 0.5), before[rank], [BLUE, ORANGE][rank])
        arrow(axes, (2.7, y), (3.5, 1.0 - 0.3 * rank))
        arrow(axes, (5.6, 1.0 - 0.3 * rank), (6.7, y))
        label(axes, 6.1, 1.4 - 1.1 * rank, f"[{rank}::2]", size=10)
        box(axes, 7.5, y, (1.6, 0.5), after[rank], [BLUE, ORANGE][rank])
    box(axes, 4.55, 0.85, (2.1, 0.6), "a b c d e f g h A B", GREY)
    for x, text in [(1.9, "waiting"), (4.55, "from all ranks"), (7.5, "waiting afterwards")]:
        label(axes, x, 1.9, text)
    return axes
