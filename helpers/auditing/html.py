"""A report with its pictures inside it: a short one for a notebook, or a whole page."""

import base64
import io
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..errors import printable
from ..fast.workers import stopping
from .findings import Finding, Item, Split
from .manifest import file_size, problems
from .scanning import picture_of

MOST_PICTURES_OF_A_KIND = 4_000  # at most about 40 MB
_MOST_LARGE_PICTURES = 500  # likewise


def as_html(
    head: list[str],
    findings: list[Finding],
    notes: list[Finding],
    splits: Sequence[Split],
    is_page: bool,
) -> str:
    import jinja2  # here, so that the command need not wait for it

    most_issues, most_items = (None, 12) if is_page else (8, 4)
    items: list[Item] = []
    for finding in findings + notes:
        shown = [
            item for issue in finding._issues[:most_issues] for item in issue.items[:most_items]
        ]
        items += shown[:MOST_PICTURES_OF_A_KIND]
    side = 96
    if is_page:
        side = 640 if len(items) <= _MOST_LARGE_PICTURES else 160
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
        problems=problems(findings + notes, splits),
        file_size=file_size,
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
