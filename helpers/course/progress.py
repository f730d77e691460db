"""How far a reader has got."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import DataError
from .lessons import copies_of, course_lessons
from .saved_work import read_saved


@dataclass
class LessonProgress:
    file: str
    correct: int
    exercises: int
    error: str | None


@dataclass
class Progress:
    folder: Path
    lessons: list[LessonProgress]
    not_counted: list[str]

    @property
    def next(self) -> str | None:
        """The first lesson, in the course's order, with an exercise that is not correct yet."""
        unfinished = [lesson.file for lesson in self.lessons if lesson.correct < lesson.exercises]
        return unfinished[0] if unfinished else None

    def as_json(self) -> str:
        rows = [asdict(lesson) for lesson in self.lessons]
        for row in rows:
            if row["error"] is None:
                del row["error"]
        return json.dumps({"lessons": rows, "next": self.next}, indent=1)

    def __repr__(self) -> str:
        correct = sum(lesson.correct for lesson in self.lessons)
        total = sum(lesson.exercises for lesson in self.lessons)
        lines = [f"{correct} of {total} exercises are correct, as last saved in {self.folder}", ""]
        width = max(len(lesson.file) for lesson in self.lessons)
        for lesson in self.lessons:
            line = f"  {lesson.file:{width}}  {lesson.correct} of {lesson.exercises}"
            if lesson.error:
                line += "  damaged"
            elif lesson.correct == lesson.exercises:
                line += "  done"
            lines.append(line)
        lines.append("")
        if errors := [lesson.error for lesson in self.lessons if lesson.error]:
            lines += errors
            lines.append("For a new copy, move the damaged file away, and start the course again.")
        if self.not_counted:
            lines.append(f"Not counted, as no lesson has that name: {', '.join(self.not_counted)}")
        lines.append(f"Next: {self.next}" if self.next else "You have finished every lesson here.")
        return "\n".join(lines)


def progress(folder: str | os.PathLike[str] = ".") -> Progress:
    """Count the correct exercises in your saved lessons, and say which lesson is next.

    An exercise counts if the saved output of its check says "correct!". No cell is run. A copy
    also counts under an earlier number, or if you added to the end of its name, as in
    ``00_start_here-old.ipynb``.

    Args:
        folder: Your copies of the lessons. In a lesson, the default is that lesson's folder.

    Returns:
        A summary that shows itself as a table. It has ``.lessons`` and ``.next``.
    """
    folder = Path(folder).expanduser().absolute()
    lessons, counted = [], []
    for lesson in course_lessons():
        if copies := copies_of(lesson, folder):
            lessons.append(_count(lesson, copies))
            counted += copies
    if not lessons:
        raise DataError(
            f"There are no lessons in {folder}. Give the folder of your copies, which is usually "
            "my-lessons. If you have none yet, start the course first."
        )
    others = [path.name for path in sorted(folder.glob("[!.]*.ipynb")) if path not in counted]
    return Progress(folder, lessons, others)


def _count(lesson: Path, copies: list[Path]) -> LessonProgress:
    exercises = read_saved(lesson).exercises  # a check that was deleted is still to be done
    correct, errors = set(), []
    for copy in copies:
        try:
            correct |= read_saved(copy).correct & exercises
        except DataError as error:
            errors.append(str(error))
    return LessonProgress(lesson.name, len(correct), len(exercises), " ".join(errors) or None)
