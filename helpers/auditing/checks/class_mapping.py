"""Splits that number the same classes differently."""

from collections.abc import Iterator

from ...errors import quoted
from ..findings import Issue, Kind
from ..scanning import Scanned, training_split

CLASS_MAPPING = Kind(
    "class-mapping",
    "Classes that are not numbered as in training",
    advice="Make one mapping from class to number, and use it for every split.",
    lesson="06",
)
KINDS = [CLASS_MAPPING]


def check(splits: list[Scanned]) -> Iterator[Issue]:
    training = training_split(splits)
    for split in splits:
        if split.is_labelled:
            for difference in differences(split, training):
                yield Issue(CLASS_MAPPING, f"{split.samples.name}: {difference}")


def differences(split: Scanned, training: Scanned) -> list[str]:
    if not training.samples.classes:
        return []
    number_in_training = {name: number for number, name in enumerate(training.samples.classes)}
    found = []
    for number, name in enumerate(split.samples.classes):
        if training.name_of(number) == name:
            continue
        here = f"{quoted(name)} is {number}"
        if name in number_in_training:
            found.append(f"{here}, but {number_in_training[name]} in {training.samples.name}")
        elif name != str(number):  # a table of plain numbers has no mapping of its own
            found.append(f"{here}, but is not a class of {training.samples.name}")
    return found
