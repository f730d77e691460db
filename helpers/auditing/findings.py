"""What a check gives, and what an audit makes of it."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..samples import NO_LABEL, Samples

COURSE = "From Files to Batches"


@dataclass(eq=False, repr=False)
class Split(Samples):
    """Samples under audit. An image may also be a function that gives ``(image, label)``."""

    name: str = ""
    folder: str = ""  # what is left out of a path, to name it
    remarks: list[str] = field(default_factory=list)
    facts: list[Any] = field(default_factory=list)  # the Facts of each image, once it is scanned

    def name_of(self, label: Any) -> Any:
        """Return the name of a label's class, or else the label itself."""
        if isinstance(label, int) and 0 <= label < len(self.classes):
            return self.classes[label]
        return label

    @property
    def is_labelled(self) -> bool:
        return bool(self.bad_labels) or any(label not in (None, NO_LABEL) for label in self.targets)


class Kind(NamedTuple):
    """A kind of finding. One with no advice is a note: worth knowing, and no fault."""

    name: str
    title: str  # what its count counts
    advice: str = ""
    lesson: str = ""


class Item(NamedTuple):
    """One sample of one split."""

    split: Split
    position: int

    def __str__(self) -> str:
        """Name the sample so that a person can find it."""
        split, parts = self.split, []
        if self.path:
            parts.append(self.path.removeprefix(split.folder + os.sep).replace(os.sep, "/"))
        if split.lines:
            parts.append(f"line {split.lines[self.position]}")
        where = ", ".join(parts) or f"item {self.position}"
        return where if where.startswith(f"{split.name}/") else f"{split.name}: {where}"

    @property
    def path(self) -> str | None:
        source = self.split.images[self.position]
        return source if isinstance(source, str) else None

    @property
    def label(self) -> Any:
        """The name of its class, or else its number or text. A mask and the like give None."""
        label = self.split.name_of(self.split.targets[self.position])
        if isinstance(label, float):
            return label if math.isfinite(label) else None
        return None if label == NO_LABEL or isinstance(label, tuple) else label


class Issue(NamedTuple):
    """One case of a kind, in words, and the samples that it is about."""

    kind: Kind
    text: str
    items: Sequence[Item] = ()
    weight: int = 1  # what it adds to the kind's count


@dataclass(frozen=True)
class Finding:
    """A fault or a note: its ``kind``, a ``count``, and a ``message`` with all the rest."""

    kind: str
    count: int
    _headline: str = field(repr=False)
    _advice: str = field(repr=False)
    _issues: list[Issue] = field(repr=False)

    @property
    def message(self) -> str:
        examples = "; ".join(issue.text for issue in self._issues)
        return f"{self._headline} ({examples}). {self._advice}".strip()


def collect(issues: Iterable[Issue], kinds: Sequence[Kind]) -> tuple[list[Finding], list[Finding]]:
    """Group the issues by kind, in the order of ``kinds``. Return the faults and the notes."""
    issues_of: dict[Kind, list[Issue]] = {kind: [] for kind in kinds}
    for issue in issues:
        issues_of[issue.kind].append(issue)
    faults: list[Finding] = []
    notes: list[Finding] = []
    for kind, found in issues_of.items():
        if count := sum(issue.weight for issue in found):
            advice = kind.advice and f"{kind.advice} See lesson {kind.lesson} of {COURSE}."
            finding = Finding(kind.name, count, f"{kind.title}: {count:,}", advice, found)
            (faults if advice else notes).append(finding)
    return faults, notes
