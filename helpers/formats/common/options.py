"""What the user has told the readers, and how that user would tell them more."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...samples import Samples

Column = str | int


def _no_reader(path: Path, options: "Options") -> list[Samples]:
    raise TypeError("A layout with parts must be read through formats.read_path.")


@dataclass(frozen=True)
class Options:
    """The arguments of a dataset, or the options of the audit command.

    Attributes:
        spelling: How this user types each option that they have, such as ``--image-dir`` or
            ``image_dir=``. A message offers no other.
        searches_nearby: Whether a table's files may be taken from a folder near it, if they are
            in no usual one. Otherwise that folder is only suggested.
        nearby: Those folders, where a layout knows better than the ones beside the table.
        set_aside: Tables that a layout has found to be of no use.
        unused_columns: Headings that the training table has, and that are not its labels.
        is_later_split: Whether another split came first. A later one may be unlabelled.
        read_part: Reads a table or a folder inside a layout, whatever its format.
    """

    path_column: Column | None = None
    label_column: Column | Sequence[Column] | None = None
    image_dir: Path | None = None
    classes: list[str] | None = None
    encoding: str | None = None
    shape: tuple[int, ...] | None = None
    spelling: Mapping[str, str] = field(default_factory=dict)
    searches_nearby: bool = False
    nearby: Sequence[Path] | None = None
    set_aside: Sequence[Path] = ()
    unused_columns: Sequence[str] = ()
    is_later_split: bool = False
    read_part: Callable[[Path, "Options"], list[Samples]] = _no_reader

    def offer(self, option: str, advice: str, otherwise: str = "") -> str:
        """Return the advice, with the option in place of ``{}``, if this user has that option."""
        if option not in self.spelling:
            return otherwise
        return advice.replace("{}", self.spelling[option], 1)

    def after(self, earlier: Sequence[Samples]) -> "Options":
        """Return the options for the next split, which must be numbered as the first one is."""
        if not earlier or self.is_later_split:
            return self
        first = earlier[0]
        return replace(
            self,
            classes=first.classes or None,
            unused_columns=first.unused_columns,
            is_later_split=True,
        )

    @property
    def label_columns(self) -> list[Column] | None:
        """Return ``label_column`` as a list, or ``None`` if the reader is to find it."""
        if self.label_column is None:
            return None
        if isinstance(self.label_column, str) or not isinstance(self.label_column, Iterable):
            return [self.label_column]
        return list(self.label_column)

    @property
    def names_a_table(self) -> bool:
        """Say whether the user has given an option that only a table can use."""
        given = (self.path_column, self.label_column, self.image_dir, self.encoding)
        return any(value is not None for value in given)
