"""What a check gives, and what an audit makes of it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import counted
from ..samples import NO_LABEL, Samples


class Kind(NamedTuple):
    """A kind of finding. One with no advice is a note: worth knowing, and no fault."""

    name: str
    title: str  # what its count counts
    advice: str = ""
    lesson: str = ""


class Item(NamedTuple):
    """One sample of one split."""

    split: Samples
    position: int

    def __str__(self) -> str:
        return self.split.where(self.position)

    @property
    def path(self) -> str | None:
        source = self.split.images[self.position]
        return source if isinstance(source, str) else None

    @property
    def label(self) -> Any:
        """The name of its class, or else its number or text. A mask and the like give None."""
        label = self.split.targets[self.position]
        if isinstance(label, int) and 0 <= label < len(self.split.classes):
            return self.split.classes[label]
        if isinstance(label, tuple) or (isinstance(label, float) and not math.isfinite(label)):
            return None
        if label == NO_LABEL and isinstance(label, int):
            return None
        return label


class Issue(NamedTuple):
    """One case of a kind, in words, and the samples that it is about."""

    kind: Kind
    text: str
    items: Sequence[Item] = ()
    weight: int = 1  # what it adds to the kind's count

    @property
    def is_only_names(self) -> bool:
        """Say whether the text adds nothing to the names of the items."""
        names = [str(item) for item in self.items]
        return self.text in (" = ".join(names), " ~ ".join(names))


@dataclass(frozen=True)
class Finding:
    """A fault or a note: its ``kind``, a ``count``, and a ``message`` with all the rest."""

    kind: str
    count: int
    _about: Kind = field(repr=False)
    _examples: list[Issue] = field(repr=False)

    @property
    def message(self) -> str:
        examples = "; ".join(example.text for example in self._examples)
        return f"{self._headline} ({examples}). {self._advice}".strip()

    @property
    def _headline(self) -> str:
        return f"{self._about.title}: {self.count:,}"

    @property
    def _advice(self) -> str:
        if not self._about.advice:
            return ""
        return f"{self._about.advice} See lesson {self._about.lesson}."


@dataclass(frozen=True, repr=False)
class Result:
    """All that an audit has found. The modules of ``render`` show it."""

    findings: list[Finding]
    notes: list[Finding]
    _scope: str  # how much was looked at
    _splits: Sequence[Samples] = ()
    _where_the_rest_is: str = ".message"
    _remarks: Sequence[str] = ()  # about no split in particular

    @property
    def _verdict(self) -> str:
        if not self.findings:
            return f"{self._scope}: no findings."
        return f"{self._scope}: {counted(len(self.findings), 'finding')}."


def collect(
    examples: Iterable[Issue], kinds: Sequence[Kind]
) -> tuple[list[Finding], list[Finding]]:
    """Group the examples by kind, in the order of ``kinds``. Return the faults and the notes."""
    examples_of: dict[Kind, list[Issue]] = {kind: [] for kind in kinds}
    for example in examples:
        examples_of[example.kind].append(example)
    faults, notes = [], []
    for kind, found in examples_of.items():
        count = sum(example.weight for example in found)
        if count == 0:
            continue
        finding = Finding(kind.name, count, kind, found)
        if kind.advice:
            faults.append(finding)
        else:
            notes.append(finding)
    return faults, notes
