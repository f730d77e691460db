"""What an audit returns, and its forms: text, a table, CSV and JSON."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import counted, printable
from .findings import Finding, Item, Split
from .grouping import joined
from .html import as_html
from .manifest import copy_groups, problems

if TYPE_CHECKING:
    import pandas

COLUMNS = ["kind", "split", "index", "path", "label", "group"]
MANIFEST_COLUMNS = ["split", "index", "file", "label", "group", "problem"]
_MOST_EXAMPLES = 8  # on screen; a message has them all
# What a spreadsheet would run.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r\n])")


@dataclass(frozen=True, repr=False)
class Report:
    """``findings`` are faults to fix. ``notes`` are worth knowing, and are no fault."""

    findings: list[Finding]
    notes: list[Finding]
    _scope: str  # how much was looked at
    _splits: Sequence[Split] = ()
    _remarks: Sequence[str] = ()  # about no split in particular

    def table(self) -> "pandas.DataFrame":
        """Return a row for each image that a finding or a note names.

        The columns are ``kind``, ``split``, ``index`` (in that split's dataset), ``path``
        (absolute, or None), ``label`` and ``group``. Copies of one picture share a group.
        """
        return _data_frame(COLUMNS, table_rows(self))

    def manifest(self) -> "pandas.DataFrame":
        """Return a row for every image, ready for lesson 10's ``split_photos``.

        The columns are ``split``, ``index``, ``file`` (absolute, or None), ``label``, ``group`` and
        ``problem``. Copies and near copies share a group, and every other image has its own.
        ``problem`` is ``""`` for an image to keep, or else why to leave it out.
        """
        return _data_frame(MANIFEST_COLUMNS, manifest_rows(self))

    def __repr__(self) -> str:
        return as_text(self, ".message")

    def _repr_html_(self) -> str:
        return as_html(head(self), self.findings, self.notes, self._splits, is_page=False)


def _data_frame(columns: list[str], rows: list[list[Any]]) -> "pandas.DataFrame":
    import pandas  # here, so that the command need not wait for it

    # As objects, since pandas would turn None into NaN, and whole labels beside it into floats.
    table = pandas.DataFrame(rows, columns=columns, dtype=object)
    return table.astype({"index": "int64", "group": "int64"})


def head(report: Report) -> list[str]:
    """Give the verdict, say what was read, split by split, and then what was remarked on."""
    count = len(report.findings)
    lines = [f"{report._scope}: {counted(count, 'finding') if count else 'no findings'}."]
    for split in report._splits:
        classes = f", {counted(len(split.classes), 'class')}" if split.classes else ""
        images = counted(len(split.targets), "image")
        lines.append(f"{split.name}: {images}{classes}, from {split.description}")
    return [*lines, *(text for split in report._splits for text in split.remarks), *report._remarks]


def as_page(report: Report) -> str:
    return as_html(head(report), report.findings, report.notes, report._splits, is_page=True)


def as_text(report: Report, where_the_rest_is: str) -> str:
    def examples(finding: Finding) -> list[str]:
        texts = [issue.text for issue in finding._issues]
        if (hidden := len(texts) - _MOST_EXAMPLES) > 0:
            texts[_MOST_EXAMPLES:] = [f"and {hidden:,} more; {where_the_rest_is} lists them all"]
        return [f"    {text}" for text in texts]

    verdict, *rest = head(report)
    lines = [verdict, *(f"  {line}" for line in rest)]
    for finding in report.findings:
        lines += ["", f"[{finding.kind}] {finding._headline}", *examples(finding)]
        lines += [
            f"  {line}" for line in textwrap.wrap(finding._advice, 94, break_on_hyphens=False)
        ]
    if report.notes:
        lines += ["", "Notes"]
    for note in report.notes:
        lines += [f"  [{note.kind}] {note._headline}", *examples(note)]
    return "\n".join(map(printable, lines))


def table_rows(report: Report) -> list[list[Any]]:
    """List the images of the findings and then of the notes. No two groups share a number."""
    groups = [
        (finding.kind, items)
        for finding in report.findings + report.notes
        for items in joined(issue.items for issue in finding._issues)
    ]
    return [
        [kind, item.split.name, item.position, item.path, item.label, number]
        for number, (kind, items) in enumerate(groups)
        for item in items
    ]


def manifest_rows(report: Report) -> list[list[Any]]:
    findings = report.findings + report.notes
    problem_of = problems(findings, report._splits)
    first_of = {item: group[0] for group in copy_groups(findings) for item in group}
    numbers: dict[Item, int] = {}
    rows = []
    for split in report._splits:
        for index in range(len(split.targets)):
            item = Item(split, index)
            group = numbers.setdefault(first_of.get(item, item), len(numbers))
            rows.append([split.name, index, item.path, item.label, group, problem_of.get(item, "")])
    return rows


def as_csv(columns: list[str], rows: list[list[Any]]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without this mark, Excel does not read the rest as UTF-8
    csv.writer(text).writerow(columns)
    # All text is quoted, since some spreadsheets would split a name at a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(f"'{cell}" if _FORMULA.match(str(cell)) else cell for cell in row)
    return text.getvalue()


def as_json(report: Report) -> str:
    rows = table_rows(report)

    def entry(finding: Finding) -> dict[str, Any]:
        items = [
            dict(zip(COLUMNS[1:], row, strict=True)) for kind, *row in rows if kind == finding.kind
        ]
        return {
            "kind": finding.kind,
            "count": finding.count,
            "message": finding.message,
            "items": items,
        }

    splits = [
        {
            "name": split.name,
            "layout": "\n".join([split.description, *split.remarks]),
            "images": len(split.targets),
            "classes": len(split.classes),
        }
        for split in report._splits
    ]
    findings, notes = list(map(entry, report.findings)), list(map(entry, report.notes))
    return json.dumps({"splits": splits, "findings": findings, "notes": notes}, indent=1)
