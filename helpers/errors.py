"""The one error that bad data raises, and ways to put a user's text into a message."""

import sys
import traceback
import warnings
from collections.abc import Sequence
from itertools import takewhile

LONGEST_QUOTE = 200  # characters: room for a path, though not for a whole file on one line


class DataError(Exception):
    """Data is missing or damaged. The message names the file, the row if any, and the fix."""

    def __str__(self) -> str:
        return "\n".join(printable(line) for line in super().__str__().split("\n"))


def warn(message: str) -> None:
    """Warn at the line of the user's code that called us."""
    frames = traceback.walk_stack(sys._getframe())
    names = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    ours = takewhile(lambda name: name.startswith("helpers."), names)
    warnings.warn(printable(message), stacklevel=len(list(ours)) + 1)


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


def notify(message: str) -> None:
    # A script's own output stays clean; a notebook would paint stderr red.
    print(message, file=sys.stdout if in_notebook() else sys.stderr)


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def shortened(text: str, limit: int = LONGEST_QUOTE) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}...{text[-limit // 2 :]}"


def quoted(text: str) -> str:
    """Quote a cell or a column name, however long it is and whatever it holds."""
    return repr(shortened(text, 80))


def first_few(items: Sequence[object], limit: int = 5) -> str:
    """List some of the items for a message, and say how many more there are."""
    shown = ", ".join(shortened(str(item)) for item in items[:limit])
    if len(items) <= limit:
        return shown
    return f"{shown} and {len(items) - limit:,} more"


def counted(count: int, noun: str) -> str:
    """Write ``1 class`` or ``1,200 images``."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('s') else 's'}"
