"""The lessons as an nbgrader course. Releasing, marking and feedback are nbgrader's own."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from .lessons import LESSONS, course_lessons, write_new

CONFIG = Path(__file__).with_name("lab_config.py")
# An instructor may add exercises, points and hidden tests, and the note must still be true.
NOTE = (
    "**This is the handout for lab {number:02}.** It is a shorter form of lesson {number:02}. "
    "Write your answers in this file, and hand it in under the name `{file_name}`. Your own copy "
    "of the lesson cannot be marked.\n\n"
    "Before you hand it in, choose *Kernel → Restart Kernel and Run All Cells*, read what each "
    "check prints, and save. Marking runs the whole notebook again, and may add hidden tests."
)
# The recipe and the summary often hold the answers, so a handout ends where the first one starts.
ENDING = re.compile(r"^(## The recipe|## What to take away|\*\*Next:\*\*)", re.MULTILINE)
LEFT_OUT = {"solution", "spoiler", "questions"}
LOCAL_LINK = re.compile(
    r"""
    \[ (?P<text> (?: [^][] | \[[^][]*\] )* ) \]             # [text], or [`dataset[0]`]
    \( (?: [\w./-]+\.(?:ipynb|md) | (?=\#) ) [^)]* \)       # (lesson.ipynb), (page.md#a) or (#a)
    """,
    re.VERBOSE,
)


def write_labs(folder: Path, numbers: Collection[int]) -> tuple[list[str], list[str]]:
    """Write an assignment for each lesson. Return the new ones, and those that were there."""
    written: list[str] = []
    kept: list[str] = []
    write_new(folder / "nbgrader_config.py", CONFIG.read_bytes())
    for number in sorted(set(numbers)):
        (lesson,) = LESSONS.glob(f"{number:02}_*.ipynb")
        assignment = _assignment_for(lesson, folder / "source")
        # Its notebook may have any name, and nbgrader would mark a second one as well.
        # A run that was stopped leaves the folder empty, or with a hidden, partial file.
        if any(assignment.glob("[!.]*")):
            kept.append(assignment.name)
            continue
        file_name = f"lab{lesson.name}"  # students also have the lesson, under its own name
        notebook = nbformat.read(lesson, 4)
        note = v4.new_markdown_cell(NOTE.format(number=number, file_name=file_name), id="lab-note")
        _make_exercises_gradable(notebook.cells)
        notebook.cells = [note, *_handout_cells(notebook.cells)]
        write_new(assignment / file_name, nbformat.writes(notebook).encode())
        written.append(assignment.name)
    return written, kept


def _assignment_for(lesson: Path, source: Path) -> Path:
    """Return ``labNN``, unless an earlier numbering gave that name to another lesson."""
    assignment = source / f"lab{lesson.name[:2]}"
    for other in course_lessons():
        if other != lesson and any(assignment.glob(f"*[0-9][0-9]{other.stem[2:]}*.ipynb")):
            return source / f"lab{lesson.stem}"
    return assignment


def _make_exercises_gradable(cells: list[Any]) -> None:
    """Add its solution to each answer cell, and tell nbgrader which cells are which."""
    answers, checks, solutions = (_tagged(cells, tag) for tag in ("exercise", "check", "solution"))
    for answer, check, solution in zip(answers, checks, solutions, strict=True):
        (code,) = re.findall(r"```python\n(.*?)```", solution.source, re.DOTALL)
        number = "-".join(re.findall(r'check\("(\d+)\.(\d+)"\)', check.source)[0])
        answer.source += f"\n### BEGIN SOLUTION\n{code}### END SOLUTION"
        answer.metadata.nbgrader = _role(f"answer-{number}", solution=True)
        check.metadata.nbgrader = _role(f"exercise-{number}", grade=True, locked=True, points=1)


def _role(name: str, **settings: object) -> dict[str, object]:
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return {**defaults, "grade_id": name, **settings}


def _handout_cells(cells: list[Any]) -> list[Any]:
    """Return the cells that students get, with no outputs and no links to other files."""
    kept = []
    for cell in _before_the_ending(cells):
        if LEFT_OUT & _tags(cell) or not cell.source:
            continue
        if cell.cell_type == "markdown":
            cell.source = LOCAL_LINK.sub(r"\g<text>", cell.source)
        else:
            cell.outputs, cell.execution_count = [], None
            cell.metadata.pop("alt", None)  # it describes the outputs
        kept.append(cell)
    return kept


def _before_the_ending(cells: list[Any]) -> list[Any]:
    for index, cell in enumerate(cells):
        if "recipe" in _tags(cell):
            return cells[:index]
        if cell.cell_type == "markdown" and (ending := ENDING.search(cell.source)):
            cell.source = cell.source[: ending.start()].rstrip()
            for name in list(cell.get("attachments", {})):
                if f"attachment:{name}" not in cell.source:
                    del cell.attachments[name]
            return cells[: index + 1]
    return cells


def _tagged(cells: list[Any], tag: str) -> list[Any]:
    return [cell for cell in cells if tag in _tags(cell)]


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))
