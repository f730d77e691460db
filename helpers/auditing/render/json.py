"""A report for another program."""

import json

from ...samples import Samples
from ..findings import Finding, Result
from .lines import remarks_on


def as_json(result: Result) -> str:
    report = {
        "splits": [_split(split) for split in result._splits],
        "findings": [_entry(finding) for finding in result.findings],
        "notes": [_entry(note) for note in result.notes],
    }
    return json.dumps(report, indent=1)


def _split(split: Samples) -> dict[str, object]:
    return {
        "name": split.name,
        "layout": "\n".join([split.description, *remarks_on(split)]),
        "images": len(split),
        "classes": len(split.classes),
    }


def _entry(finding: Finding) -> dict[str, object]:
    return {"kind": finding.kind, "count": finding.count, "message": finding.message}
