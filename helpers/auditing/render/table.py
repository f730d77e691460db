"""A report as rows: one for each image that it names."""

import csv
import io
import re
from typing import Any

from ..findings import Result
from ..grouping import joined

COLUMNS = ["kind", "split", "index", "path", "label", "group"]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")  # how a cell starts that a spreadsheet would run
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def rows_of(result: Result) -> list[dict[str, Any]]:
    """List the images of the findings and then of the notes. No two groups share a number."""
    rows = []
    group = 0
    for finding in result.findings + result.notes:
        for items in joined(example.items for example in finding._examples):
            for item in items:
                values = [finding.kind, item.split.name, item.position, item.path, item.label]
                rows.append(dict(zip(COLUMNS, [*values, group], strict=True)))
            group += 1
    return rows


def as_csv(result: Result) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(COLUMNS)
    # All text is quoted, since some spreadsheets would split a name at a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows_of(result):
        writer.writerow(_inert(value) for value in row.values())
    if text.getvalue().isascii():
        return text.getvalue()
    return "\ufeff" + text.getvalue()  # without this mark, Excel does not read the rest as UTF-8


def _inert(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
