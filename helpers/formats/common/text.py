"""The lines of a text file, however an editor or a spreadsheet saved it.

A file is read a line at a time, since a table of pixels can be gigabytes long.
"""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from ...errors import DataError, quoted
from ...samples import Problem
from .files import GZIP_START, first_bytes, reading, refuse_if_huge
from .options import Options

_BLOCK_BYTES = 256  # small, so that one accent on each long row keeps little of the file in memory
_TO_CSV = '.to_csv("labels.csv", index=False), and give that file. Lesson 04 reads such tables.'

# Files that are given in place of a table: how each starts, what it is, and what to do.
_NOT_TABLES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": (
        "an Excel workbook (.xlsx, .xls) or a zip. Save it as CSV, or see that it is unpacked."
    ),
    rb"PAR1": (
        "a Parquet file. If it holds the images themselves, lesson 26 reads it. If it lists files, "
        f"convert it with pandas.read_parquet(path){_TO_CSV}"
    ),
    rb'(?:\xef\xbb\xbf)?\s*\{"[^\n]*\}\r?\n\{': (
        f"JSON, a record on each line. Convert it with pandas.read_json(path, lines=True){_TO_CSV}"
    ),
    rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[{\["\]])': (
        "JSON. To audit a COCO set, give its folder; lesson 24 reads its boxes. If it is a list of "
        f"records, convert it with pandas.read_json(path){_TO_CSV}"
    ),
    rb"\x93NUMPY": "a NumPy array (.npy). Lesson 26 makes a Dataset of such a file.",
    rb"\x89HDF": "an HDF5 file. Lesson 26 makes a Dataset of such a file.",
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<annotation\b": (
        "Pascal VOC boxes. To audit the images, give the set's folder; lesson 24 reads the boxes."
    ),
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|head|\?xml)": (
        "a web page (HTML), or XML. Download the raw table that it shows."
    ),
    rb"(?s).{257}ustar": "a tar archive. Give its folder, once it is unpacked.",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": (
        "compressed. Give what it holds, once it is unpacked."
    ),
}


class TextFile:
    """A text file, gzipped or not, in the encoding that the user names or else the likeliest."""

    def __init__(self, path: Path, options: Options, hint: str = "Check the path.") -> None:
        self.path = path
        self._options = options
        try:
            with reading(path, hint), self._open() as file:
                self._refuse_other_formats(file.read(4096))
                file.seek(0)
                beyond_ascii = self._blocks_beyond_ascii(file)
        except (EOFError, zlib.error):
            raise DataError(
                f"{path} is a gzip file that is cut off or damaged. Copy it again."
            ) from None
        self.encoding = options.encoding or _likeliest_encoding(beyond_ascii)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise DataError(
                f"{self.encoding!r} is not an encoding. Some are utf-8, cp1251, gbk and shift_jis."
            ) from None

    def lines(self) -> Iterator[str]:
        """Yield every line, with ``\\n`` for whichever line end it has."""
        with reading(self.path), io.TextIOWrapper(self._open(), self.encoding) as file:
            try:
                for line in file:
                    if "\0" in line:
                        raise UnicodeError
                    if "\ufffd" in line:
                        raise DataError(
                            f"{self.path} is damaged: {quoted(line.strip())} has the mark \ufffd, "
                            "where a letter was lost in saving it. Type that letter again."
                        )
                    yield line.removeprefix("\ufeff")  # the byte-order mark that Excel writes
            except UnicodeError:
                raise DataError(
                    f"{self.path} is not text, or is damaged, or is not in {self.encoding}. "
                    f"{self._how_to_set_encoding()}"
                ) from None

    def numbered_lines(self) -> list[tuple[int, str]]:
        """Return the lines that are not blank, stripped, each with its number."""
        numbered = []
        for number, line in enumerate(self.lines(), 1):
            if line.strip():
                numbered.append((number, line.strip()))
        if not numbered:
            raise DataError(f"{self.path} is empty. Save or copy it again.")
        return numbered

    def remarks(self, cells: list[str]) -> list[Problem]:
        """Say so if the encoding is a guess, and show one of the cells that depend on it."""
        if self._options.encoding or codecs.lookup(self.encoding).name.startswith("utf"):
            return []
        example = next((cell for cell in cells if not cell.isascii()), None)
        if example is None:
            example = next((line.strip() for line in self.lines() if not line.isascii()), "")
        message = (
            f"{self.path} is not Unicode, and was read as {self.encoding}, which gives "
            f"{quoted(example)}. Is that right? {self._how_to_set_encoding()}"
        )
        return [Problem("remark", message)]

    def _open(self) -> IO[bytes]:
        if first_bytes(self.path, 2) == GZIP_START:
            return gzip.open(self.path)  # type: ignore[return-value]
        return self.path.open("rb")

    def _refuse_other_formats(self, start: bytes) -> None:
        for pattern, what in _NOT_TABLES.items():
            if re.match(pattern, start):
                raise DataError(f"{self.path} is {what}")

    def _blocks_beyond_ascii(self, file: IO[bytes]) -> bytes:
        """Keep the parts of the file in which encodings differ."""
        kept = bytearray()
        size = 0
        while block := file.read(_BLOCK_BYTES):
            size += len(block)
            refuse_if_huge(self.path, size)  # a gzip file does not say how much it holds
            if not block.isascii():
                kept += block
        return bytes(kept)

    def _how_to_set_encoding(self) -> str:
        return self._options.offer(
            "encoding",
            "Name its encoding with {} (such as cp1252, cp1251, gbk or shift_jis), or save it "
            "again as UTF-8.",
            otherwise="Save it again as UTF-8.",
        )


def _likeliest_encoding(stored: bytes) -> str:
    """Go by a byte-order mark if there is one; else take the first encoding that fits.

    Latin-1 fits any bytes, so the answer never rests on which detectors are installed.
    """
    if not stored:  # all ASCII
        return "utf-8"
    from bs4.dammit import UnicodeDammit  # here, so that most commands need not wait for it

    guess = UnicodeDammit(stored, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return guess.original_encoding or "utf-8"
