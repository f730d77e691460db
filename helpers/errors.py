"""The one error that bad data raises, and ways to put a user's text into a message."""

from collections.abc import Sequence

LONGEST_QUOTE = 200  # characters: room for a path, though not for a whole file on one line


class DataError(Exception):
    """Data is missing or damaged. The message names the file, the row if any, and the fix."""

    def __str__(self) -> str:
        return "\n".join(printable(line) for line in super().__str__().split("\n"))


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    characters = []
    for character in text:
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(ascii(character).strip("'"))
    return "".join(characters)


def shortened(text: str, limit: int = LONGEST_QUOTE) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}...{text[-limit // 2 :]}"


def quoted(text: str) -> str:
    """Quote a cell or a heading, however long it is and whatever it holds."""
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
    if noun.endswith("s"):
        return f"{count:,} {noun}es"
    return f"{count:,} {noun}s"
