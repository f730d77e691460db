"""Taking the lessons apart by their tags."""

import re
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
LESSONS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LESSON_NUMBERED = {int(lesson.name[:2]): lesson for lesson in LESSONS}

every_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


def cells_of(lesson):
    return nbformat.read(lesson, as_version=4).cells


def tagged(cells, tag):
    return [at for at, cell in enumerate(cells) if tag in cell.metadata.get("tags", [])]


def solution_code(cell):
    (code,) = re.findall(r"```python\n(.*?)```", cell.source, re.DOTALL)
    return code


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)
