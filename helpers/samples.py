"""The record that every reader returns, and that datasets and the audit both start from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NO_LABEL = -1

# A dataset raises these. It warns of the other kinds, and the audit reports them all.
FAULTS = ("missing", "bad-label", "empty-classes")


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with some samples, or that a reader passed over or doubts.

    Attributes:
        kind: One of ``FAULTS``; ``skipped``, ``not-checked`` or ``clutter`` for what was passed
            over; or ``remark`` for anything else that the user should hear.
        message: The file, the line, the cause and the fix.
        indices: The samples that it is about, if any.
        reason: A few words for a report, which names the samples itself.
    """

    kind: str
    message: str
    indices: Sequence[int] = ()
    reason: str = ""


@dataclass(eq=False, repr=False)
class Samples:
    """One split, as it was read.

    Attributes:
        name: The split's name.
        images: Paths, or an array of pixels, or functions that each give ``(image, label)``.
        targets: A class number for each image, or ``NO_LABEL``. It is ``None`` where the label is
            bad, or comes only with the image.
        classes: The names that the numbers stand for.
        origins: A line number or a file name for each image. Without them, images are numbered.
        problems: What is wrong, and what was passed over.
        description: The layout, the columns and the folder, to follow the word "from".
        folder: The folder that the paths start from.
        files: What else on the disk this split accounts for, such as its table.
        unused_columns: The headings of a table that gave neither file names nor labels.
    """

    name: str
    images: Any
    targets: list[Any]
    classes: list[str]
    origins: Sequence[int | str] = ()
    problems: list[Problem] = field(default_factory=list)
    description: str = ""
    folder: Path | None = None
    files: list[Path] = field(default_factory=list)
    unused_columns: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.targets)

    def problems_of(self, kind: str) -> list[Problem]:
        return [problem for problem in self.problems if problem.kind == kind]

    def where(self, index: int) -> str:
        """Name a sample so that a person can find it."""
        if not self.origins:
            return f"{self.name}: item {index}"
        origin = self.origins[index]
        if isinstance(origin, str):
            if origin.startswith(f"{self.name}/"):
                return origin
            return f"{self.name}: {origin}"
        if self.folder is None:
            return f"{self.name}: line {origin}"
        file_name = self.images[index].removeprefix(os.path.join(self.folder, ""))
        return f"{self.name}: {file_name.replace(os.sep, '/')}, line {origin}"


def names_below(folder: str | Path, paths: Sequence[str]) -> list[str]:
    """Name each file by its path from a folder, that folder included: ``train/cat/1.jpg``."""
    start = len(os.path.join(os.path.dirname(folder), ""))
    return [path[start:].replace(os.sep, "/") for path in paths]
