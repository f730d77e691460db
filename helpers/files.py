"""Paths, folders, and the reading and writing of whole files."""

import csv
import gzip
import io
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .errors import DataError, quoted, warn

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 2 * 1024**3
SEPARATORS = ",;\t|"
SPLITS = ("train", "val", "test")
_SPLIT_NAME = re.compile(
    r"(?:.*[_ -])?(train|val|test|dev|eval|holdout)(?:ing|id|idation|uation)?"
    r"(?:[_ -]?(?:set|data|split|folder|dir|images?|imgs?|labels?|list|\d+|[ab]))?",
    re.IGNORECASE,
)
_SAME_AS = {"dev": "val", "eval": "val", "holdout": "test"}


def absolute(path: PathLike) -> Path:
    """Expand ``~`` and fix the path, so that a later change of directory cannot move it."""
    path = Path(path).expanduser().absolute()
    return path.resolve() if ".." in path.parts else path


def split_name(name: str) -> str | None:
    """Know ``Training``, ``seg_train``, ``val2017`` and ``test.csv``, but not ``train_station``."""
    match = _SPLIT_NAME.fullmatch(name.partition(".")[0])
    if match is None:
        return None
    return _SAME_AS.get(match[1].lower(), match[1].lower())


class Contents(NamedTuple):
    files: list[str]  # sorted
    clutter: list[str]  # what a system or an editor left behind
    unlisted: list[OSError]


def walk(root: Path) -> Contents:
    """List all that is below a folder. Whatever links there are, each file comes once."""
    found = Contents([], [], [])
    real_root, seen = root.resolve(), set()
    for folder, folders, files in os.walk(root, onerror=found.unlisted.append, followlinks=True):
        real = Path(folder).resolve()
        leads_back = real.is_relative_to(real_root) or real_root.is_relative_to(real)
        if real in seen or (leads_back and folder != str(root) and os.path.islink(folder)):
            folders.clear()
            continue
        seen.add(real)
        for names in (folders, files):
            found.clutter.extend(os.path.join(folder, name) for name in names if _is_clutter(name))
            names[:] = sorted(name for name in names if not _is_clutter(name))
        found.files.extend(os.path.join(folder, name) for name in files)
    return found


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


@contextmanager
def explaining_errors(path: Path, hint: str = "Check the path.") -> Iterator[None]:
    """Turn the system's errors into ours. ``hint`` is what to do if the file is not there."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"{path} is over the limit of 2 GiB. Split it, or see lesson 33.")
        yield
    except FileNotFoundError:
        raise DataError(f"{path} is missing. {hint}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{path} cannot be read ({error}). Check it, or copy it again.") from None


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield a text file's lines one at a time, since a table of pixels can be gigabytes long."""
    # This tells UTF-8 from UTF-16 and Windows-1252. Imported here, since most commands need none.
    from bs4.dammit import UnicodeDammit

    advice = "Name its encoding with encoding=, such as utf-8, cp1251, gbk or shift_jis."
    with explaining_errors(path), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        guess = (
            encoding
            or UnicodeDammit(
                file.read(2**25) + file.readline(), user_encodings=["utf-8", "cp1252", "latin-1"]
            ).original_encoding
            or "utf-8"
        )
        is_in_doubt = encoding is None and not guess.startswith("utf")
        file.seek(0)
        try:
            with io.TextIOWrapper(file, guess) as text:
                for line in text:
                    if is_in_doubt and not line.isascii():
                        is_in_doubt = False
                        warn(f"{path} is not Unicode. As {guess}, it has {quoted(line)}. {advice}")
                    yield line.removeprefix("\ufeff")  # the byte-order mark that Excel writes
        except (UnicodeError, LookupError) as error:
            raise DataError(f"{path} cannot be read as {guess} ({error}). {advice}") from None


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {line} is not a row of a table ({error}).") from None


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step. A kill, a full disk or a second writer cannot leave a part."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(contents)
        return
    target = path.resolve()  # so that a link stays a link
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
