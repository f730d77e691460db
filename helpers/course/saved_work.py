"""What a reader's saved notebooks say about their work. Nothing here runs a cell."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import DataError
from .lessons import FIRST_LESSON, copies_of, course_lessons, edition_of, read_record


@dataclass
class SavedNotebook:
    exercises: set[str]  # by the number after the lesson's, which may have changed
    correct: set[str]
    has_outputs: bool


def read_saved(path: Path) -> SavedNotebook:
    """Find a notebook's checks, and those whose saved output says "correct!"."""
    saved = SavedNotebook(exercises=set(), correct=set(), has_outputs=False)
    try:
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell["cell_type"] != "code":
                continue
            outputs = cell.get("outputs", [])
            printed = "".join("".join(output.get("text", "")) for output in outputs)
            saved.has_outputs |= bool(outputs)
            source = "".join(cell["source"])
            for lesson, number in re.findall(r'(?m)^with check\("(\d+)\.(\d+)"\)', source):
                saved.exercises.add(number)
                if f"Exercise {lesson}.{number}: correct!" in printed:
                    saved.correct.add(number)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = f"{type(error).__name__}: {error}"
        raise DataError(f"{path.name} cannot be read as a notebook ({reason}).") from error
    return saved


def last_worked_on(folder: Path) -> str:
    """Return the name of the newest copy that was edited or run, or else of the first lesson."""
    copies = [path for lesson in course_lessons() for path in copies_of(lesson, folder)]
    editions = read_record(folder)
    for path in sorted(filter(Path.is_file, copies), key=os.path.getmtime, reverse=True):
        with suppress(DataError):
            if read_saved(path).has_outputs or edition_of(path) != editions.get(path.name):
                return path.name
    return FIRST_LESSON
