"""What an audit returns, and how it looks in a terminal and in a notebook."""

import base64
import html
import io
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image

from .kinds import FAULTS, NOTES

_SHOWN = 8  # examples on screen; a message has them all


@dataclass(frozen=True)
class Example:
    text: str
    pictures: Callable[[], list[Image.Image]] = list  # called only when a notebook draws them


@dataclass(frozen=True)
class Finding:
    """A fault or a note: its ``kind``, a ``count``, and a ``message`` with all the rest."""

    kind: str
    count: int
    _examples: list[Example] = field(default_factory=list, repr=False)

    @property
    def message(self) -> str:
        examples = "; ".join(example.text for example in self._examples)
        return f"{self._headline} ({examples}). {self._cure}".strip()

    @property
    def _headline(self) -> str:
        what = FAULTS[self.kind].what if self.kind in FAULTS else NOTES[self.kind]
        return f"{what}: {self.count:,}"

    @property
    def _cure(self) -> str:
        fault = FAULTS.get(self.kind)
        return f"{fault.cure} See lesson {fault.lesson}." if fault else ""

    @property
    def _shown(self) -> list[Example]:
        hidden = len(self._examples) - _SHOWN
        more = [Example(f"and {hidden:,} more; .message and --json list them all")] * (hidden > 0)
        return self._examples[:_SHOWN] + more


@dataclass(frozen=True, repr=False)
class Report:
    """``findings`` are faults to mend. ``notes`` are worth knowing, and are no fault."""

    _scope: str
    findings: list[Finding]
    notes: list[Finding]

    @property
    def _verdict(self) -> str:
        count = len(self.findings)
        return f"{self._scope}: {count or 'no'} finding{'s' * (count != 1)}."

    def __repr__(self) -> str:
        lines = [self._verdict]
        for finding in self.findings:
            lines += ["", f"[{finding.kind}] {finding._headline}"]
            lines += [f"    {example.text}" for example in finding._shown]
            lines += textwrap.wrap(finding._cure, 96, initial_indent="  ", subsequent_indent="  ")
        lines += ["", "Notes"] * bool(self.notes)
        for note in self.notes:
            lines += [f"  {note._headline}", *(f"    {example.text}" for example in note._shown)]
        return "\n".join(map(_printable, lines))

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{html.escape(self._verdict)}</b></p>"]
        for finding in self.findings:
            parts.append(_box(finding, f"<b>{finding.kind}</b> · {finding._headline}", "#d9534f"))
        if self.notes:
            notes = "".join(_box(note, note._headline, "#999999") for note in self.notes)
            parts.append(f"<details><summary>Notes, which are no fault</summary>{notes}</details>")
        return "\n".join(parts)


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _box(finding: Finding, title: str, colour: str) -> str:
    # Users' names go only inside <code>, where a notebook does not read $ as mathematics.
    rows = "".join(
        f"<div>{''.join(map(_thumbnail, example.pictures()))}"
        f"<code>{html.escape(_printable(example.text))}</code></div>"
        for example in finding._shown
    )
    style = f"border-left: 4px solid {colour}; padding-left: 10px; margin: 10px 0"
    return f'<div style="{style}">{title}{rows}{html.escape(finding._cure)}</div>'


def _thumbnail(picture: Image.Image) -> str:
    picture.thumbnail((96, 96))
    png = io.BytesIO()
    picture.save(png, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    style = "display: inline; vertical-align: middle; margin: 2px 6px 2px 0"
    return f'<img src="{source}" alt="thumbnail" height="40" style="{style}">'
