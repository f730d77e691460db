"""What a reader's saved notebooks say about their work. Nothing here runs a cell."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import DataError
from .lessons import FIRST_LESSON, course_lessons, edition_of, read_record

COPYING_SECONDS = 2  # files whose dates are this close were copied together


@dataclass
class SavedNotebook:
    exercises: set[str]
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
            for label in re.findall(r'(?m)^with check\("([\d.]+)"\)', "".join(cell["source"])):
                saved.exercises.add(label)
                if f"Exercise {label}: correct!" in printed:
                    saved.correct.add(label)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = f"{type(error).__name__}: {error}"
        raise DataError(f"{path.name} cannot be read as a notebook ({reason}).") from error
    return saved


def copies_of(lesson: Path, folder: Path) -> list[Path]:
    """Return the reader's copy, and any that they renamed by adding to the end of its name."""
    return sorted(folder.glob(f"{lesson.stem}*.ipynb"))


def last_worked_on(folder: Path) -> str:
    """Return the name of the copy that the reader saved last, or else of the first lesson."""
    copies = [path for lesson in course_lessons() for path in copies_of(lesson, folder)]
    dates = {path: path.stat().st_mtime for path in copies if path.is_file()}
    editions = read_record(folder)
    for path in sorted(dates, key=lambda path: dates[path], reverse=True):
        try:
            saved = read_saved(path)
        except DataError:
            continue
        is_edited = edition_of(path) != editions.get(path.name)
        # Older copies came with outputs, so outputs count only in a file that was saved later.
        was_run = saved.has_outputs and dates[path] > min(dates.values()) + COPYING_SECONDS
        if is_edited or was_run or saved.correct:
            return path.name
    return FIRST_LESSON
