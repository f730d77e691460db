"""A report for a terminal."""

import textwrap

from ...errors import printable
from ..findings import Result
from .lines import examples_to_show, head


def as_text(result: Result) -> str:
    lines = [result._verdict]
    lines += [f"  {line}" for line in head(result)]
    for finding in result.findings:
        lines += ["", f"[{finding.kind}] {finding._headline}"]
        lines += [f"    {example.text}" for example in examples_to_show(finding, result)]
        lines += textwrap.wrap(
            finding._advice, 96, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
    if result.notes:
        lines += ["", "Notes"]
    for note in result.notes:
        lines.append(f"  [{note.kind}] {note._headline}")
        lines += [f"    {example.text}" for example in examples_to_show(note, result)]
    return "\n".join(printable(line) for line in lines)
