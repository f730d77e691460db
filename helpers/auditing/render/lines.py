"""The lines that every form of a report shares."""

from ...errors import counted
from ...samples import Samples
from ..findings import Finding, Issue, Result

_MOST_EXAMPLES = 8  # on screen; a message has them all


def head(result: Result) -> list[str]:
    """Say what was read, split by split, and then what the readers remarked on."""
    lines = []
    for split in result._splits:
        facts = [counted(len(split), "image")]
        if split.classes:
            facts.append(counted(len(split.classes), "class"))
        lines.append(f"{split.name}: {', '.join(facts)}, from {split.description}")
    for split in result._splits:
        lines += [remark for remark in remarks_on(split) if remark not in lines]
    return [*lines, *result._remarks]


def remarks_on(split: Samples) -> list[str]:
    return [problem.message for problem in split.problems_of("remark")]


def examples_to_show(finding: Finding, result: Result) -> list[Issue]:
    shown = finding._examples[:_MOST_EXAMPLES]
    hidden = len(finding._examples) - len(shown)
    if hidden:
        text = f"and {hidden:,} more; {result._where_the_rest_is} lists them all"
        shown.append(Issue(finding._about, text))
    return shown
