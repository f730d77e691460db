"""Store each diagram in the cell that shows it: python -m docs.diagrams [NOTEBOOK ...].

A Markdown cell asks for one with ``![what it shows](attachment:five-folds.png)``. The function
``five_folds``, in any module of this folder, draws it.
"""

import base64
import importlib
import io
import re
import sys
from pathlib import Path

import nbformat

HERE = Path(__file__).resolve().parent
NOTEBOOKS = HERE.parents[1] / "notebooks"
README_MAP = HERE.parent / "course_map.png"


def draw(name: str) -> bytes:
    function = name.removesuffix(".png").replace("-", "_")
    for path in sorted(HERE.glob("[a-z]*.py")):
        if f"def {function}(" in path.read_text(encoding="utf-8"):
            axes = getattr(importlib.import_module(f".{path.stem}", __package__), function)()
            file = io.BytesIO()
            axes.figure.savefig(file, format="png", dpi=100, metadata={"Software": None})
            return file.getvalue()
    raise SystemExit(f"No module in {HERE} has a function {function}, to draw {name}.")


def store_diagrams(lesson: Path) -> None:
    notebook, count = nbformat.read(lesson, 4), 0
    for cell in notebook.cells:
        if names := re.findall(r"\]\(attachment:([^)]+)\)", cell.source):
            pictures = {name: base64.b64encode(draw(name)).decode() for name in names}
            cell.attachments = {name: {"image/png": text} for name, text in pictures.items()}
            count += len(names)
    if count:
        nbformat.write(notebook, lesson)
    print(f"{lesson.name}: {count} drawn")


if __name__ == "__main__":
    named = [Path(name) for name in sys.argv[1:]]
    for lesson in named or sorted(NOTEBOOKS.glob("*.ipynb")):
        store_diagrams(lesson)
    README_MAP.write_bytes(draw("course-map.png"))
