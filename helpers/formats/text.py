"""Bytes to text, however an editor or a spreadsheet saved them."""

import codecs
import re
from pathlib import Path

from ..errors import DataError
from .files import read_bytes

_WEB_PAGE = re.compile(r"\s*<(!doctype|html|head|\?xml)", re.IGNORECASE)


def read_text(path: Path, cure: str = "Check the path.") -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, and end every line with ``\\n``."""
    stored = read_bytes(path, cure)
    if stored.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise DataError(f"{path} is an Excel workbook (.xlsx, .xls) or a zip. Save it as CSV.")
    is_wide = stored.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = stored.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = stored.decode("cp1252", errors="replace")
    if "\0" in text or "\ufffd" in text:
        raise DataError(f"{path} is not text, or is damaged. Save it again as UTF-8 text.")
    if _WEB_PAGE.match(text):
        raise DataError(f"{path} is a web page (HTML). Download the raw file that it shows.")
    if not text.strip():
        raise DataError(f"{path} is empty. Save or copy it again.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(path: Path, cure: str = "Check the path.") -> list[tuple[int, str]]:
    """Return the lines that are not blank, stripped, each with its number."""
    lines = enumerate(read_text(path, cure).split("\n"), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()]
