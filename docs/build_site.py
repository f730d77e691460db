"""Build the course as static pages: python run.py site [DIR]."""

import argparse
import base64
import inspect
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

import helpers

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    "notebooks/*.ipynb",
    "docs/*.md",
    "docs/*.png",
    "data/README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
]
SETTINGS = {
    "project": "From Files to Batches",
    "html_title": "From Files to Batches",
    "html_theme": "furo",
    "html_show_copyright": False,
    "html_copy_source": False,
    "html_css_files": ["site.css"],
    "html_js_files": ["figures.js"],
    "html_static_path": ["static"],
    "extensions": [
        *("myst_nb", "sphinx_copybutton", "sphinx.ext.autodoc", "sphinx.ext.napoleon"),
        "site_hooks",  # beside this file
    ],
    "nb_execution_mode": "off",
    "myst_heading_anchors": 3,
    "copybutton_selector": "div:not(.output) > div.highlight pre",
    "autodoc_typehints": "none",
    "autodoc_member_order": "bysource",
    "autodoc_inherit_docstrings": False,
    "add_module_names": False,
}
CONTENTS = {
    "Look something up": [
        "recipes",
        "docs/cheatsheet",
        "docs/errors",
        "docs/glossary",
        "reference",
    ],
    "The core": ["notebooks/[01]*"],
    "Other kinds of data": ["notebooks/2*"],
    "Real training runs": ["notebooks/3*"],
    "Other frameworks": ["notebooks/4*"],
    "Manual": [
        *("docs/install", "docs/data", "docs/helpers", "docs/audit", "docs/performance"),
        *("docs/teaching", "data/README", "CHANGELOG", "CONTRIBUTING"),
    ],
}


def recipe_sheet() -> str:
    """Return every recipe under its task, with its introduction and the cell that uses it."""
    index, sections = [], []
    for lesson in sorted((ROOT / "notebooks").glob("*.ipynb")):
        cells = json.loads(lesson.read_bytes())["cells"]
        places = [
            at for at, cell in enumerate(cells) if "recipe" in cell["metadata"].get("tags", [])
        ]
        for count, at in enumerate(places, 1):
            task, number = cells[at]["metadata"]["task"], lesson.name[:2]
            anchor = f"recipe-{number}" if count == 1 else f"recipe-{number}-{count}"
            about, code, use = ("".join(one["source"]) for one in cells[at - 1 : at + 2])
            about = re.split(r"(?m)^#+ .*recipe.*$", about)[1]
            about = re.sub(r"\]\((?=\d\d_)", "](notebooks/", about).replace("](../", "](")
            about = about.replace("](attachment:", f"](notebooks/{number}-")
            link = f"[lesson {number}](notebooks/{lesson.name})"
            index.append(f"| [{task}](#{anchor}) | {link} |")
            sections.append(
                f"({anchor})=\n## {task}\n\nFrom {link}. {about.strip()}\n\n"
                f"```python\n{code}\n```\n\n<details>\n<summary>In use, on the course's samples"
                f"</summary>\n\n```python\n{use}\n```\n\n</details>"
            )
    head = "# Recipes\n\nEach is one cell that runs by itself, without the course's `helpers`."
    table = "\n".join(["| Your task | Explained in |", "|---|---|", *index])
    return "\n\n".join([head, table, *sections])


def reference() -> str:
    entries = [
        f".. autoclass:: helpers.{name}\n   :members:"
        if inspect.isclass(getattr(helpers, name))
        else f".. autofunction:: helpers.{name}"
        for name in dir(helpers)
    ]
    head = "Reference\n=========\n\nEvery name in ``helpers``. For a tour, see :doc:`docs/helpers`."
    return "\n\n".join([head, *entries])


def unpack_diagrams(lesson: Path) -> None:
    """Write a notebook's attached pictures beside it, because Sphinx reads only files."""
    text, number = lesson.read_text(encoding="utf-8"), lesson.name[:2]
    for cell in json.loads(text)["cells"]:
        for name, picture in cell.get("attachments", {}).items():
            contents = base64.b64decode("".join(picture["image/png"]))
            lesson.with_name(f"{number}-{name}").write_bytes(contents)
    lesson.write_text(text.replace("](attachment:", f"]({number}-"), encoding="utf-8")


def gather(source: Path) -> None:
    """Lay the pages out as they are in the repository, so that their links hold."""
    for path in (path for pattern in PAGES for path in ROOT.glob(pattern)):
        (source / path.relative_to(ROOT)).parent.mkdir(exist_ok=True)
        shutil.copyfile(path, source / path.relative_to(ROOT))
    for lesson in source.glob("notebooks/*.ipynb"):
        unpack_diagrams(lesson)
    shutil.copytree(ROOT / "docs" / "static", source / "static")
    trees = [
        "\n".join(["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"])
        for caption, pages in CONTENTS.items()
    ]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    made = {
        "index.md": "\n\n".join([readme, *trees]),
        "recipes.md": recipe_sheet(),
        "reference.rst": reference(),
        "conf.py": "\n".join(f"{name} = {value!r}" for name, value in SETTINGS.items()),
    }
    for name, text in made.items():
        (source / name).write_text(text, encoding="utf-8")
    for page in [*source.rglob("*.md"), *source.rglob("*.ipynb")]:
        # Jupyter's anchors keep their capitals, and Sphinx's do not.
        text = page.read_text(encoding="utf-8")
        text = re.sub(r"(\.ipynb|\]\()#[\w-]+\)", lambda link: link[0].lower(), text)
        page.write_text(text, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser("python run.py site", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "site", metavar="DIR")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        source.mkdir()
        gather(source)
        if status := build_main(["-W", "-q", "-d", f"{scratch}/trees", str(source), str(built)]):
            return status
        shutil.copytree(built, folder, dirs_exist_ok=True)
    print(f"Open {folder.absolute() / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
