"""A report for another program."""

import json
from collections import defaultdict

from ...samples import Samples
from ..findings import Finding, Result
from .lines import remarks_on
from .table import rows_of


def as_json(result: Result) -> str:
    items_of = defaultdict(list)
    for row in rows_of(result):
        items_of[row.pop("kind")].append(row)
    report = {
        "splits": [_split(split) for split in result._splits],
        "findings": [_entry(finding, items_of[finding.kind]) for finding in result.findings],
        "notes": [_entry(note, items_of[note.kind]) for note in result.notes],
    }
    return json.dumps(report, indent=1)


def _split(split: Samples) -> dict[str, object]:
    return {
        "name": split.name,
        "layout": "\n".join([split.description, *remarks_on(split)]),
        "images": len(split),
        "classes": len(split.classes),
    }


def _entry(finding: Finding, items: list[dict[str, object]]) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "count": finding.count,
        "message": finding.message,
        "items": items,
    }
