"""Splits of images to findings."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

from PIL import Image
from tqdm import tqdm

from ..errors import first_few
from .kinds import FAULTS, NOTES
from .report import Example, Finding, Report
from .scanning import Facts, Sample, Split, picture_of, scan


class _Tally:
    """Examples by kind. Each counts as one, unless it is given a count."""

    def __init__(self) -> None:
        self.examples: dict[str, list[Example]] = defaultdict(list)
        self.counts: Counter[str] = Counter()

    def add(self, kind: str, text: str, shown: Sequence[Sample] = (), count: int = 1) -> None:
        self.examples[kind].append(Example(text, partial(_pictures, shown)))
        self.counts[kind] += count

    def of(self, kinds: Sequence[str]) -> list[Finding]:
        return [Finding(k, self.counts[k], self.examples[k]) for k in kinds if k in self.counts]


def _pictures(samples: Sequence[Sample]) -> list[Image.Image]:
    return [picture_of(sample) for sample in samples[:4]]


def audit_splits(splits: Sequence[Split], pool: Executor, quiet_seconds: float) -> Report:
    """Read every image once, and close the pool. The bar appears after ``quiet_seconds``."""
    total = sum(len(split.samples) for split in splits)
    try:
        with tqdm(total=total, desc="Auditing", unit="image", delay=quiet_seconds) as progress:
            tally = _examine(splits, pool, progress)
    finally:
        pool.shutdown(cancel_futures=True)
    scope = f"{total:,} images in {len(splits)} split{'s' * (len(splits) != 1)}"
    return Report(scope, tally.of(list(FAULTS)), tally.of(list(NOTES)))


def _examine(splits: Sequence[Split], pool: Executor, progress: Any) -> _Tally:
    tally, labelled = _Tally(), []
    earlier: dict[bytes, tuple[Split, Sample]] = {}
    kinds: dict[str, Counter[str]] = {"modes": Counter(), "sizes": Counter()}
    for split in splits:
        facts, labels = [], []
        for sample, (found, label) in zip(split.samples, scan(split, pool), strict=True):
            facts.append(found)
            labels.append(label)
            progress.update()
            where = split.where(sample)
            if found.fault:
                tally.add(found.fault, f"{where} ({found.reason})" if found.reason else where)
                continue
            kinds["modes"][found.mode] += 1
            kinds["sizes"][" x ".join(map(str, found.size))] += 1
            if found.is_blank:
                tally.add("blank", where, [sample])
        _check_copies(split, facts, labels, earlier, tally)
        for name in split.clutter:
            tally.add("clutter", name)
        labelled.append((split, facts, labels))
    training = next((split for split in splits if split.name == "train"), splits[0])
    # With no class names, labels that count up from 0 in training say how many classes there are.
    seen = next(set(labels) - {None} for split, _, labels in labelled if split is training)
    known = len(training.classes or (seen if seen == set(range(len(seen))) else ()))
    for split, facts, labels in labelled:
        _check_labels(split, training, known, facts, labels, tally)
    for kind, counts in kinds.items():
        for value, count in counts.most_common() if len(counts) > 1 else []:
            tally.add(kind, f"{value}: {count:,}")
    return tally


def _check_copies(
    split: Split,
    facts: list[Facts],
    labels: list[Any],
    earlier: dict[bytes, tuple[Split, Sample]],
    tally: _Tally,
) -> None:
    groups = defaultdict(list)
    for at, found in enumerate(facts):
        if not found.fault:
            groups[found.digest].append(at)
    for digest, positions in groups.items():
        samples = [split.samples[at] for at in positions]
        if len(samples) > 1:
            tally.add("duplicate", " = ".join(map(split.where, samples)), samples)
            usable = [at for at in positions if at not in split.bad_labels]
            if len({labels[at] for at in usable}) > 1:
                told = (
                    f"{split.where(split.samples[at])} is {_name(split, labels[at])}"
                    for at in usable
                )
                tally.add("label-conflict", ", ".join(told), samples)
        if digest in earlier:
            other_split, twin = earlier[digest]
            for sample in samples:
                text = f"{split.where(sample)} = {other_split.where(twin)}"
                tally.add("leak", text, [sample, twin])
        else:
            earlier[digest] = (split, samples[0])


def _name(split: Split, label: Any) -> str:
    is_class = split.classes and isinstance(label, int) and 0 <= label < len(split.classes)
    return repr(split.classes[label] if split.classes and is_class else label)


def _check_labels(
    split: Split, training: Split, known: int, facts: list[Facts], labels: list[Any], tally: _Tally
) -> None:
    read = [at for at, label in enumerate(labels) if label is not None or not facts[at].fault]
    if not split.bad_labels and all(labels[at] in (None, -1) for at in read):
        if read:
            tally.add("unlabelled", split.name, count=len(read))
        return

    classes = split.classes or training.classes
    differences = list(_mapping_differences(split, training))
    for difference in differences:
        tally.add("class-mapping", f"{split.name}: {difference}")
    # A model has one output for each class of the training split.
    limit = len(classes or ()) if differences or not known else known

    counts: Counter[Any] = Counter()
    for at in read:
        label, sample = labels[at], split.samples[at]
        if isinstance(label, int):
            is_bad = label < 0 or 0 < limit <= label
        else:
            is_unknown = isinstance(label, str) and bool(classes) and label not in (classes or ())
            is_bad = label is None or label != label or is_unknown
        if is_bad or at in split.bad_labels:
            reason = split.bad_labels.get(at, f"the label {label!r}")
            shown = [] if facts[at].fault else [sample]
            tally.add("bad-label", f"{split.where(sample)} ({reason})", shown)
        elif isinstance(label, int | str):
            counts[_name(split, label)] += 1
    if counts:
        _note_balance(split, counts, tally)


def _mapping_differences(split: Split, training: Split) -> Iterator[str]:
    if not split.classes or not training.classes:
        return
    number_in_training = {name: number for number, name in enumerate(training.classes)}
    for number, name in enumerate(split.classes):
        if training.classes[number : number + 1] == [name]:
            continue
        if name in number_in_training:
            yield f"{name!r} is {number}, but {number_in_training[name]} in {training.name}"
        elif name != str(number):  # a table of plain numbers has no mapping of its own
            yield f"{name!r} is {number}, but is no class of {training.name}"


def _note_balance(split: Split, counts: Counter[Any], tally: _Tally) -> None:
    text = first_few([f"{name} has {count:,}" for name, count in counts.most_common()], 10)
    if len(counts) > 10 or len(set(counts.values())) == 1:
        extremes = sorted({min(counts.values()), max(counts.values())})
        text = f"{len(counts):,} class{'es' * (len(counts) > 1)} of "
        text += " to ".join(f"{count:,}" for count in extremes)
    tally.add("class-counts", f"{split.name}: {text}", count=counts.total())
    for name in split.classes or ():
        if repr(name) not in counts:
            tally.add("empty-classes", f"{split.name}: {name!r}")
    usual = statistics.median_high(counts.values())
    for name, count in counts.items():
        if count < usual / 10:
            tally.add("rare-classes", f"{split.name}: {name} has {count:,}")
