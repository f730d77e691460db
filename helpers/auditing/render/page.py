"""A report as one web page that needs no other file, with the images side by side."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jinja2
from tqdm import tqdm

from ...errors import printable
from ...workers import stopping
from ..findings import Finding, Item, Result
from .lines import head
from .thumbnails import thumbnail_address

_SIDE = 160
_EXAMPLES_IN_A_PART = 100  # a browser lays out only the parts that are open
_MOST_PICTURES_OF_AN_EXAMPLE = 12
_MOST_PICTURES_OF_A_KIND = 4_000  # at most about 40 MB


def as_page(result: Result) -> str:
    entries = result.findings + result.notes
    items = list(dict.fromkeys(item for entry in entries for item in _items_to_draw(entry)))
    draw = partial(thumbnail_address, side=_SIDE, file_format="JPEG")
    with stopping(ThreadPoolExecutor(os.cpu_count())) as pool:
        drawn = tqdm(pool.map(draw, items), "Drawing", len(items), unit="image", delay=5)
        pictures = dict(zip(items, drawn, strict=True))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = lambda value: printable(str(value))
    return environment.get_template("page.html").render(
        result=result,
        head=head(result),
        pictures=pictures,
        side=_SIDE,
        part_size=_EXAMPLES_IN_A_PART,
        most_in_example=_MOST_PICTURES_OF_AN_EXAMPLE,
        most_in_kind=_MOST_PICTURES_OF_A_KIND,
    )


def _items_to_draw(finding: Finding) -> list[Item]:
    items: list[Item] = []
    for example in finding._examples:
        items += example.items[:_MOST_PICTURES_OF_AN_EXAMPLE]
    return items[:_MOST_PICTURES_OF_A_KIND]
