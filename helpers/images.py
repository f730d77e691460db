"""Which files are images, and the one way in which they are opened."""

import os
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from .errors import DataError
from .files import PathLike

# Pillow knows these by name, but cannot decode them by itself.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "PALM", "PDF", "WMF"}
_HEIF_SUFFIXES = (".heic", ".heif")
_NEARLY_BLACK = 2**12  # out of 2**16


def _image_suffixes() -> frozenset[str]:
    Image.preinit()  # the usual formats first: Image.open tries them in this order
    suffixes = {".avif", *_HEIF_SUFFIXES}  # named as unreadable where Pillow lacks them
    for suffix, file_format in Image.registered_extensions().items():
        if file_format not in _NOT_PICTURES:
            suffixes.add(suffix)
    return frozenset(suffixes)


SUFFIXES = _image_suffixes()


class Opened(NamedTuple):
    image: Image.Image  # as a person sees it
    stored: Image.Image  # upright, and otherwise as the file has it

    @property
    def is_nearly_black(self) -> bool:
        """Say whether a deep file uses so little of its range that 8 bits show almost nothing."""
        return is_high_bit_depth(self.stored) and 0 < np.asarray(self.stored).max() < _NEARLY_BLACK


def has_image_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def is_high_bit_depth(image: Image.Image) -> bool:
    """Say whether a pixel has 16 or 32 bits."""
    return image.mode.startswith(("I", "F"))


def open_image(path: PathLike, mode: str = "RGB", unloaded: Image.Image | None = None) -> Opened:
    """Decode a file as a person sees it: upright, 8 bits deep, on white, and in ``mode``.

    The picture is the result's ``.image``. ``unloaded`` is for those who called ``Image.open``.
    """
    is_heif = os.fspath(path).lower().endswith(_HEIF_SUFFIXES)
    if is_heif:
        with suppress(ImportError):
            import pillow_heif

            pillow_heif.register_heif_opener()
    try:
        stored = unloaded or Image.open(path)  # which reads only the header
        with stored:
            limit = Image.MAX_IMAGE_PIXELS
            if limit and stored.width * stored.height > limit:
                raise Image.DecompressionBombError
            stored.load()  # this decodes the pixels, which stay when the file is closed
            ImageOps.exif_transpose(stored, in_place=True)
        image: Image.Image = stored
        if is_high_bit_depth(image):
            image = _to_8_bits(image)
        if not mode.endswith("A"):
            image = on_white(image)
    except FileNotFoundError:
        raise DataError(f"{path} is missing. Put it back, or take it out of the set.") from None
    except Image.DecompressionBombError:
        raise DataError(
            f"{path} is over Pillow's limit of {Image.MAX_IMAGE_PIXELS:,} pixels. Shrink it."
        ) from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        if is_heif and "HEIF" not in Image.OPEN:
            raise DataError(
                f"{path} is a HEIC photo, which Pillow reads only with a plug-in. Install "
                "pillow-heif with pip, or save the photo as a JPEG."
            ) from None
        raise DataError(
            f"{path} cannot be read as an image ({error}). Replace it, or take it out of the set."
        ) from error
    if image.mode != mode:
        image = image.convert(mode)
    return Opened(image, stored)


def on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def nearly_black_warning(what: str) -> str:
    return (
        f"{what} comes out nearly black: its values are below {_NEARLY_BLACK:,}, and a file of "
        "16 or 32 bits is scaled as if they ran to 65,535. Save such images again with their "
        "values spread over the whole range (12-bit values times 16, 8-bit ones times 257)."
    )


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale 16-bit grey down; Pillow's own conversion would clip it at 255."""
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        raise ValueError("its 32-bit values have no fixed range; save it with 8 or 16 bits")
    return Image.fromarray(np.rint(values / 257).astype(np.uint8))
