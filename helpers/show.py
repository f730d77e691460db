"""Looking at images: as pictures, and as the statistics that Normalize needs."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes
from torch.utils.data import DataLoader, IterableDataset

from .errors import DataError
from .items import AnyImage, image_and_label, mean_and_std, scaled_pixels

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
    pixels = _undo_normalize(image, mean, std).clamp(0, 1)
    channels, height, width = pixels.shape
    if ax is None:
        inches = min(3 * max(width / height, 1), 10)
        _, ax = plt.subplots(figsize=(inches, min(inches * height / width, 6) + 0.4))
    picture = pixels[0] if channels == 1 else pixels.permute(1, 2, 0)
    ax.imshow(picture.numpy(), cmap="gray", vmin=0, vmax=1)
    ax.set_axis_off()
    if title is not None:
        ax.set_title("\n".join(_wrap(_as_text(title), 110)), parse_math=False)  # a $ is just a $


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
    titles = []
    if labels is not None:
        if len(labels) != len(images):
            raise ValueError(f"There are {len(images)} images but {len(labels)} labels.")
        titles = [_wrap(_name(label, classes), 16) for label in labels]
    pictures = [_undo_normalize(image, mean, std) for image in images[:_MOST_PICTURES]]

    columns = min(len(pictures), _COLUMNS)
    rows = math.ceil(len(pictures) / columns)
    tile_inches = min(9.6 / columns, 2)
    row_inches = tile_inches + 0.05 + 0.2 * max(map(len, titles), default=0)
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
    """Turn tensors and arrays into Python numbers and lists."""
    return value.tolist() if hasattr(value, "tolist") else value


def _as_text(title: Any) -> str:
    title = _as_python(title)
    if isinstance(title, list | tuple):
        return ", ".join(map(_as_text, title))
    return str(title)


def _name(label: Any, classes: Sequence[str] | None) -> str:
    label = _as_python(label)
    if classes is None or isinstance(label, str):
        return f"{label:.3g}" if isinstance(label, float) else str(label)
    if label == -1:
        return "no label"
    if label not in range(len(classes)):
        raise ValueError(f"The label {label!r} is not one of the {len(classes)} classes.")
    return str(classes[int(label)])


def _undo_normalize(image: AnyImage, mean: PerChannel, std: PerChannel) -> torch.Tensor:
    pixels = scaled_pixels(image)
    means, stds = mean_and_std(mean, std, channels=len(pixels))
    return pixels * stds + means


def channel_stats(dataset: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the mean and standard deviation of each channel, over all pixels, on a 0..1 scale.

    It takes one pass and constant memory, and the images may differ in size.

    Args:
        dataset: Its items are images, or tuples that start with one: Pillow images, arrays or
            tensors. Floats are taken as they are, so leave Normalize out of its transform.
    """
    if isinstance(dataset, DataLoader):
        raise TypeError("channel_stats takes a dataset, not a loader. Pass loader.dataset.")
    items = dataset
    if hasattr(dataset, "__len__") and not isinstance(dataset, IterableDataset):
        # Looping over a dataset ends only at an IndexError, which it need not ever raise.
        items = (dataset[index] for index in range(len(dataset)))

    count = 0
    sums = squares = torch.zeros(())
    for index, item in enumerate(items):
        image, _ = image_and_label(item)
        pixels = scaled_pixels(image).flatten(1)
        if count and len(pixels) != len(sums):
            raise DataError(
                f"Image {index} has {len(pixels)} channels, and those before it have {len(sums)}. "
                'Convert them all to one mode, such as with .convert("RGB").'
            )
        count += pixels.shape[1]
        sums = sums + pixels.sum(1)
        squares = squares + pixels.square().sum(1)
    if count == 0:
        raise DataError("The dataset is empty, so it has no statistics. Check its folder or table.")
    mean = sums / count
    std = (squares / count - mean**2).clamp(min=0).sqrt()
    return tuple(mean.tolist()), tuple(std.tolist())
