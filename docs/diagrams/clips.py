"""The diagram of the lesson on clips and volumes."""

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, ORANGE, arrow, box, canvas, label


def seek_to_a_keyframe() -> Axes:
    axes = canvas(8.4, 2.1)
    places = [0.5 + 0.82 * frame for frame in range(10)]
    for frame, x in enumerate(places):
        if frame % 4 == 0:
            box(axes, x, 1.0, (0.72, 0.6), "key-\nframe", BLUE, 10)
        else:
            box(axes, x, 1.0, (0.72, 0.4), "change", ORANGE if frame == 7 else GREY, 10)
        label(axes, x, 0.45, f"{frame / 2:g} s", size=10)
    label(axes, places[4] - 0.5, 1.85, "the seek lands here")
    arrow(axes, (places[4], 1.7), (places[4], 1.33))
    label(axes, places[7] + 0.5, 1.85, "the frame that we want")
    arrow(axes, (places[7], 1.7), (places[7], 1.23))
    arrow(axes, (places[4], 0.2), (places[7], 0.2))
    label(axes, places[4] - 0.8, 0.2, "decode these", size=10)
    return axes
