"""The one error that bad data raises."""

from collections.abc import Sequence


class DataError(Exception):
    """Data is missing or damaged. The message names the file, the row if any, and the cure."""


def first_few(items: Sequence[object], limit: int = 5) -> str:
    """List some of the items for a message, and say how many more there are."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
