"""Paths, and the bytes of a file, with errors that say what to do."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import DataError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 2 * 1024**3
GZIP_START = b"\x1f\x8b"
_AUDIT_REPORT_STARTS = (
    b"kind,split,index,path,label,group\r\n",
    b"<!DOCTYPE html><!-- helpers audit -->",
)


def absolute(path: PathLike) -> Path:
    """Expand ``~`` and fix the path, so that a later change of directory cannot move it."""
    path = Path(path).expanduser().absolute()
    if ".." in path.parts:
        return path.resolve()
    return path


def is_clutter(name: str) -> bool:
    """Say whether a system or an editor left this file or folder behind."""
    return name.startswith(".") or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def refuse_if_huge(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DataError(
            f"{path} is over the limit of 2 GiB. Split it into smaller files, or see lesson 26, "
            "which reads big arrays and tables a part at a time."
        )


@contextmanager
def reading(path: Path, hint: str = "Check the path.") -> Iterator[None]:
    """Turn the system's errors into ours. ``hint`` is what to do if the file is not there."""
    try:
        refuse_if_huge(path, path.stat().st_size)
        yield
    except FileNotFoundError:
        raise DataError(f"{path} is missing. {hint}") from None
    except OSError as error:
        raise DataError(
            f"{path} cannot be read ({error.strerror or error}). Check that it is a whole file, "
            "and one that you may open."
        ) from None


def read_bytes(path: Path, hint: str = "Check the path.") -> bytes:
    with reading(path, hint):
        return path.read_bytes()


def first_bytes(path: PathLike, count: int) -> bytes:
    """Return the start of a file, to tell what it is. One that cannot be opened gives nothing."""
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(count)
    except OSError:
        return b""


def is_audit_report(path: Path) -> bool:
    """Know what the audit's ``--csv`` and ``--html`` write, which is not data."""
    start = first_bytes(path, 64).removeprefix(codecs.BOM_UTF8)
    return start.startswith(_AUDIT_REPORT_STARTS)
