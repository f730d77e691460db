"""The site's Sphinx extension: figures that describe themselves, and a search for error lines."""

import json
from typing import Any

from sphinx.application import Sphinx
from sphinx.util import logging

logger = logging.getLogger(__name__)


def find(node: Any, kind: str) -> list[Any]:
    return list(node.findall(lambda inner: inner.tagname == kind))


def describe_figures(app: Sphinx, page: Any) -> None:
    """Give each figure its sentence from the cell's metadata `alt`."""
    for cell in find(page, "container"):
        if cell.get("nb_element") != "cell_code":
            continue
        figures, sentences = find(cell, "image"), cell["cell_metadata"].get("alt", [])
        if (
            isinstance(sentences, list)
            and len(sentences) == len(figures)
            and all(isinstance(sentence, str) and sentence.strip() for sentence in sentences)
        ):
            for figure, sentence in zip(figures, sentences, strict=True):
                figure["alt"] = sentence
        else:
            logger.warning(
                f"{app.env.docname}.ipynb, cell {cell['cell_index']} (counting from 0), shows "
                f"{len(figures)} figure(s). Its metadata `alt` must be a list with one sentence "
                f"for each, and is {sentences!r}."
            )


def link_figures(app: Sphinx, page: Any) -> None:
    """Sphinx links a picture to its file if the picture has a scale."""
    for figure in find(page, "image"):
        figure["scale"] = 100


def add_error_lines(app: Sphinx, name: str, *_: Any) -> None:
    """Give the search page every line that the errors page quotes, with its entry."""
    if name == "search":
        lines = [
            {"line": line, "title": block.parent[0].astext(), "anchor": block.parent["ids"][0]}
            for block in find(app.env.get_doctree("docs/errors"), "literal_block")
            if block["language"] == "text"
            for line in block.astext().splitlines()
        ]
        escaped = json.dumps(lines).replace("<", r"\u003c")
        app.add_js_file(None, body=f"const ERROR_LINES = {escaped};")
        app.add_js_file("error_search.js")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", describe_figures)
    app.connect("doctree-read", link_figures)
    app.connect("html-page-context", add_error_lines)
