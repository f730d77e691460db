"""Tensors to pictures."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes

from .pixels import AnyImage, mean_and_std, scaled_pixels

PerChannel = float | Sequence[float] | torch.Tensor | None

_COLUMNS = 8
_MOST_PICTURES = 256


def imshow(
    image: AnyImage,
    title: Any = None,
    *,
    mean: PerChannel = None,
    std: PerChannel = None,
    ax: Axes | None = None,
) -> None:
    """Draw one image, clipped to 0..1. In a script, follow it with ``plt.show()``.

    Args:
        image: Grey or colour; a Pillow image, an array, or a tensor on any device.
        title: Text, or a list whose parts are joined with commas.
        mean: The mean that Normalize was given, to undo it.
        std: The standard deviation that Normalize was given, to undo it.
        ax: Where to draw. By default, in a new figure.
    """
    pixels = _undo_normalize(scaled_pixels(image), mean, std).clamp(0, 1)
    channels, height, width = pixels.shape
    if ax is None:
        inches = min(3 * max(width / height, 1), 10)
        _, ax = plt.subplots(figsize=(inches, min(inches * height / width, 6) + 0.4))
    picture = pixels[0] if channels == 1 else pixels.permute(1, 2, 0)
    ax.imshow(picture.numpy(), cmap="gray", vmin=0, vmax=1)
    ax.set_axis_off()
    if title is not None:
        title = _as_python(title)
        text = (
            ", ".join(str(_as_python(part)) for part in title) if isinstance(title, list) else title
        )
        ax.set_title("\n".join(_wrap(str(text), 110)), parse_math=False)  # a $ is just a $


def show_batch(
    images: torch.Tensor | Sequence[AnyImage],
    labels: Any = None,
    classes: Sequence[str] | None = None,
    *,
    mean: PerChannel = None,
    std: PerChannel = None,
) -> None:
    """Draw a batch, eight to a row, with each image under its own label.

    Of more than 256 images it draws the first 256, and says so in the figure.

    Args:
        images: ``N x C x H x W``, or a list of anything that ``imshow`` takes.
        labels: A number or a text for each image.
        classes: The names that the numbers stand for. The label -1 reads "no label".
        mean: As in ``imshow``.
        std: As in ``imshow``.
    """
    if isinstance(images, torch.Tensor) and images.ndim == 3 and len(images) == 3:
        raise ValueError("That looks like one colour image. Use imshow, or pass image[None].")
    if len(images) == 0:
        raise ValueError("The batch is empty, so there is nothing to draw.")
    if labels is not None and len(labels) != len(images):
        raise ValueError(f"There are {len(images)} images but {len(labels)} labels.")
    names = [_name(label, classes) for label in _as_python(labels)] if labels is not None else []
    titles = [_wrap(name, 16) for name in names]
    pictures = [_undo_normalize(scaled_pixels(i), mean, std) for i in images[:_MOST_PICTURES]]

    columns = min(len(pictures), _COLUMNS)
    rows = math.ceil(len(pictures) / columns)
    tile_inches = min(9.6 / columns, 2)
    row_inches = tile_inches + 0.05 + 0.2 * max((len(title) for title in titles), default=0)
    figure = plt.figure(figsize=(tile_inches * columns, row_inches * rows), layout="constrained")
    for position, picture in enumerate(pictures):
        ax = figure.add_subplot(rows, columns, position + 1)
        imshow(picture, ax=ax)
        if titles:
            ax.set_title("\n".join(titles[position]), fontsize=10, parse_math=False)
    if len(pictures) < len(images):
        figure.suptitle(f"The first {len(pictures)} of {len(images):,} images")


def _wrap(text: str, width: int) -> list[str]:
    """Break a title into lines. Matplotlib's own wrapping would read a $ as mathematics."""
    return [part for line in text.splitlines() for part in textwrap.wrap(line, width)]


def _as_python(value: Any) -> Any:
    """Turn tensors, arrays and tuples into Python numbers and lists."""
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _name(label: Any, classes: Sequence[str] | None) -> str:
    label = _as_python(label)
    if classes is None or isinstance(label, str):
        return f"{label:.3g}" if isinstance(label, float) else str(label)
    if label == -1:
        return "no label"
    if label not in range(len(classes)):
        raise ValueError(f"The label {label!r} is not one of the {len(classes)} classes.")
    return str(classes[int(label)])


def _undo_normalize(pixels: torch.Tensor, mean: PerChannel, std: PerChannel) -> torch.Tensor:
    means, stds = mean_and_std(mean, std, channels=len(pixels))
    return pixels * stds + means
