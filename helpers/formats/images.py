"""Finding image files, and the one way in which they are opened."""

import os

import numpy as np
from PIL import Image, ImageOps

from ..errors import DataError
from .files import PathLike, is_clutter

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def list_images(folder: PathLike) -> list[tuple[str, str]]:
    """List every image below a folder, sorted, with the subfolder that holds it (or ".")."""
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        subfolder = os.path.relpath(parent, folder).split(os.sep)[0]
        for name in sorted(names):
            if has_image_suffix(name) and not is_clutter(name):
                files.append((os.path.join(parent, name), subfolder))
    return files


def open_image(path: PathLike, mode: str = "RGB") -> Image.Image:
    """Decode a file as a person sees it: upright, 8 bits deep, on white, and in ``mode``."""
    return open_with_stored_mode(path, mode)[0]


def open_with_stored_mode(path: PathLike, mode: str) -> tuple[Image.Image, str]:
    """Return what ``open_image`` does, and the mode that the file itself has."""
    try:
        with Image.open(path) as stored:
            limit = Image.MAX_IMAGE_PIXELS
            if limit and stored.width * stored.height > limit:
                raise Image.DecompressionBombError
            stored.load()
            image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):
            image = _to_8_bits(image)
        if image.has_transparency_data and not mode.endswith("A"):
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
    except FileNotFoundError:
        raise DataError(f"{path} is missing. Put it back, or take it out of the set.") from None
    except Image.DecompressionBombError:
        raise DataError(
            f"{path} is over Pillow's limit of {Image.MAX_IMAGE_PIXELS:,} pixels. Shrink it."
        ) from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise DataError(
            f"{path} cannot be read as an image ({error}). Replace it, or take it out of the set."
        ) from error
    return image if image.mode == mode else image.convert(mode), stored.mode


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale 16-bit grey down; Pillow's own conversion would clip it at 255."""
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        raise ValueError("its 32-bit values have no fixed range; save it with 8 or 16 bits")
    return Image.fromarray(np.rint(values / 257).astype(np.uint8))
