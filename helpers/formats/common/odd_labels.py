"""Labels that can be read, and are probably not the classes that the user means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ...errors import quoted

# With ten images or fewer, one for each class is an ordinary little test.
_FEWEST_IMAGES_TO_JUDGE = 11
_NEARLY_ALL = 0.9


class Oddity(NamedTuple):
    text: str
    classes: list[str]


def odd_names(names: Collection[str]) -> list[Oddity]:
    """Find the classes that are spellings of one name, and those that join several."""
    spellings = defaultdict(list)
    for name in names:
        spellings[_without_spelling(name)].append(name)
    oddities = []
    for alike in spellings.values():
        if len(alike) == 1:
            continue
        shown = [quoted(name) for name in alike]
        if len({unicodedata.normalize("NFC", name) for name in alike}) < len(alike):
            shown = [f"{name} ({ascii(name)[1:-1]})" for name in shown]  # they look the same
        text = f"{' and '.join(shown)} differ only in case, spaces or Unicode form"
        oddities.append(Oddity(text, alike))
    known = set(names)
    words = {word for name in names for word in name.split()}
    if len(words) < sum(" " in name for name in names):  # many mixtures of a few words
        known |= words
    for name in names:
        if _joins_labels(name, known):
            oddities.append(Oddity(f"{quoted(name)} joins several labels", [name]))
    return oddities


def too_many_classes(names: Collection[str], images: int) -> list[Oddity]:
    """Notice a column of ids, row numbers or captions that was taken for the labels."""
    if images < _FEWEST_IMAGES_TO_JUDGE or len(names) < _NEARLY_ALL * images:
        return []
    text = f"{images:,} images have {len(names):,} different labels, which may be ids"
    return [Oddity(text, list(names))]


def _without_spelling(name: str) -> str:
    letters = "".join(unicodedata.normalize("NFC", name).split())
    if len(letters) == 1:  # in a set of handwriting, a and A are two classes
        return letters
    return letters.casefold()


def _joins_labels(name: str, known: set[str]) -> bool:
    if re.search(r"\w\s*[|;]\s*\w", name) or re.fullmatch(r"\[.*,.*\]", name):
        return True
    # A comma or a space may be part of one name, as in "sea lion".
    for separator in (",", "+", None):
        parts = [part.strip() for part in name.split(separator)]
        if len(parts) > 1 and all(part in known or part.isdigit() for part in parts):
            return True
    return False
