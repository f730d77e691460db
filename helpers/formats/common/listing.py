"""File names and labels, as a table or an annotation file lists them, to Samples."""

from dataclasses import dataclass, field

from ...samples import NO_LABEL, Problem, Samples
from .labels import Labels, number_labels
from .listed_files import Finder
from .options import Options
from .rows import table_name
from .text import TextFile


@dataclass
class Listing:
    """The cells of a file that matter, as they are written."""

    description: str
    lines: list[int]
    names: list[str]
    labels: list[str] | Labels | None  # Labels if they are numbered already; None if there are none
    problems: list[Problem] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)


def listed_samples(file: TextFile, listing: Listing, options: Options) -> Samples:
    """Number the labels, and find the files."""
    if listing.labels is None:
        labels = Labels([NO_LABEL] * len(listing.names), list(options.classes or ()), [])
    elif isinstance(listing.labels, Labels):
        labels = listing.labels
    else:
        labels = number_labels(file.path, listing.lines, listing.labels, options)
    remarks = file.remarks(labels.classes + listing.names)
    place, paths, missing = Finder(file.path, options).find_all(listing.lines, listing.names)
    return Samples(
        name=table_name(file.path),
        images=paths,
        targets=labels.targets,
        classes=labels.classes,
        origins=listing.lines,
        problems=remarks + listing.problems + labels.problems + missing,
        description=f"{listing.description}; images in {place}",
        folder=place.folder,
        files=[file.path],
        unused_columns=listing.unused_columns,
    )
