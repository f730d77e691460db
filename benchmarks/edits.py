"""The ways in which a photo usually becomes a near copy."""

import io
from collections.abc import Callable

from PIL import Image, ImageEnhance, ImageOps


def cropped(
    image: Image.Image, left: float, top: float, right: float, bottom: float
) -> Image.Image:
    """Cut these shares off the four sides."""
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def recompressed(image: Image.Image) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=30)
    return Image.open(file)


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "a quarter": lambda image: image.resize((image.width // 4, image.height // 4)),
    "quality 30": recompressed,
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "grey": lambda image: image.convert("L"),
    "mirrored": ImageOps.mirror,
    "trimmed": lambda image: cropped(image, 0.05, 0.05, 0.05, 0.05),
    "trimmed on two sides": lambda image: cropped(image, 0.05, 0, 0, 0.05),
    "cropped": lambda image: cropped(image, 0.125, 0.125, 0.125, 0.125),
}
