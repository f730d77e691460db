"""A report with its pictures inside it: a short one for a notebook, or a whole page."""

import base64
import io
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..errors import printable
from ..workers import stopping
from .findings import Finding, Item
from .scanning import picture_of

MOST_PICTURES_OF_A_KIND = 4_000  # at most about 40 MB


def as_html(head: list[str], findings: list[Finding], notes: list[Finding], is_page: bool) -> str:
    import jinja2  # here, so that the command need not wait for it

    side, most_issues, most_items = (160, None, 12) if is_page else (64, 8, 4)
    items: list[Item] = []
    for finding in findings + notes:
        shown = [
            item for issue in finding._issues[:most_issues] for item in issue.items[:most_items]
        ]
        items += shown[:MOST_PICTURES_OF_A_KIND]
    with stopping(ThreadPoolExecutor(os.cpu_count())) as pool:
        pictures = dict(zip(items, pool.map(partial(_thumbnail, side=side), items), strict=True))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = lambda value: printable(str(value))
    return environment.get_template("report.html").render(
        head=head,
        findings=findings,
        notes=notes,
        pictures=pictures,
        is_page=is_page,
        side=side,
        most_issues=most_issues,
        most_items=most_items,
    )


def _thumbnail(item: Item, side: int) -> str | None:
    """Return an address that holds the picture itself, or None if the image cannot be read."""
    picture = picture_of(item)
    if picture is None:
        return None
    picture.thumbnail((side, side))
    picture.info.clear()  # a colour profile can be larger than the picture
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
