"""What every reader returns. Datasets and the audit both start from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

NO_LABEL = -1


@dataclass(eq=False, repr=False)
class Samples:
    """One split, as it was read.

    Attributes:
        images: A list of paths, or an array of pixels.
        targets: A class number for each image, or ``NO_LABEL``; ``None`` for a bad label.
        classes: The names that the numbers stand for.
        description: What was read, to follow the word "from".
        errors: A dataset raises the first of these. The audit carries on, and counts them.
        lines: For a table, each image's line.
        bad_labels: What is wrong with each bad label, by the image's index.
    """

    images: Any
    targets: list[Any]
    classes: list[str]
    description: str
    errors: list[str] = field(default_factory=list)
    lines: Sequence[int] = ()
    bad_labels: dict[int, str] = field(default_factory=dict)
