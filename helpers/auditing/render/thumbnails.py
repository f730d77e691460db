"""Small pictures that travel inside a page."""

import base64
import io

from ..findings import Item
from ..scanning import picture_of


def thumbnail_address(item: Item, side: int, file_format: str) -> str | None:
    """Return an address that holds the picture itself, or None if the image cannot be read."""
    picture = picture_of(item.split, item.position)
    if picture is None:
        return None
    picture.thumbnail((side, side))
    picture.info.clear()  # a colour profile can be larger than the picture
    file = io.BytesIO()
    picture.save(file, file_format, quality=85)
    return f"data:image/{file_format.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
