"""Telling the user something that is no error."""

import sys


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


def notify(message: str) -> None:
    # A script's own output stays clean; a notebook would paint stderr red.
    print(message, file=sys.stdout if in_notebook() else sys.stderr)


def download_command(name: str) -> str:
    """Return what to type, where the user now is, to download a published set."""
    if in_notebook():
        return f'from helpers import download; download("{name}")'
    return f"python -m helpers download {name}"
