"""The lessons as an nbgrader course. Releasing, marking and feedback are nbgrader's own."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from .lessons import LESSONS, write_new

CONFIG = """c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "files-to-batches"
# An answer cell holds the starting code and then the solution, so nothing takes its place.
c.ClearSolutions.code_stub = {"python": ""}
# Seconds that one cell may run while it is marked.
c.Execute.timeout = 180
"""
NOTE = (
    "*This lab is the lesson without its solutions and its recipe. Each exercise is worth one "
    "point, which you get if its check says so. Before you hand it in, choose Kernel → "
    "Restart Kernel and Run All Cells, and keep the file's name.*"
)


def write_labs(folder: Path, numbers: Collection[int]) -> tuple[list[str], list[str]]:
    """Write an assignment for each lesson. Return the new ones, and those that were there."""
    written: list[str] = []
    kept: list[str] = []
    write_new(folder / "nbgrader_config.py", CONFIG.encode())
    for number in sorted(set(numbers)):
        (lesson,) = LESSONS.glob(f"{number:02}_*.ipynb")
        name, text = f"lab{number:02}", nbformat.writes(_as_lab(nbformat.read(lesson, 4)))
        is_new = write_new(folder / "source" / name / lesson.name, text.encode())
        (written if is_new else kept).append(name)
    return written, kept


def _as_lab(notebook: Any) -> Any:
    cells, lab = notebook.cells, []
    for index, cell in enumerate(cells):
        tags = cell.metadata.get("tags", [])
        if "recipe" in tags:  # it and the summary after it often hold the answers
            break
        if "solution" in tags or "spoiler" in tags:
            continue
        if cell.cell_type == "markdown":
            prose = cell.source.split("## The recipe")[0].rstrip()
            # A handout stands alone, so links to other lessons would be dead.
            cell.source = re.sub(r"\[([^]]*)\]\((?!https://|attachment:)[^)]*\)", r"\1", prose)
        else:
            cell.outputs, cell.execution_count = [], None
        if "exercise" in tags:
            (solution,) = re.findall(r"```python\n(.*?)```", cells[index + 2].source, re.DOTALL)
            cell.source += f"\n### BEGIN SOLUTION\n{solution}### END SOLUTION"
            cell.metadata.nbgrader = _role("answer", cells[index + 1], solution=True)
        elif "check" in tags:
            cell.metadata.nbgrader = _role("exercise", cell, grade=True, locked=True, points=1)
        lab.append(cell)
    lab.insert(0, v4.new_markdown_cell(NOTE, id="lab-note"))
    notebook.cells = [cell for cell in lab if cell.source]
    return notebook


def _role(kind: str, check: Any, **settings: object) -> dict[str, object]:
    name = "-".join([kind, *re.findall(r'check\("(\d+)\.(\d+)"\)', check.source)[0]])
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return {**defaults, "grade_id": name, **settings}
