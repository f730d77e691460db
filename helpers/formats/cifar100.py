"""CIFAR-100: one batch for each split, with a fine and a coarse label for each image."""

from pathlib import Path

from ..samples import Samples
from .common import cifar
from .common.options import Options
from .common.published import Layout

LAYOUT = Layout("cifar100", "cifar-100-python", ("meta", "train", "test"))


def recognise(path: Path, options: Options) -> bool:
    # Its three names are common ones, so they must be files.
    folder = LAYOUT.best_at(path)
    has_a_batch = (folder / "train").is_file() or (folder / "test").is_file()
    return has_a_batch and LAYOUT.is_at(path)


def read(path: Path, options: Options) -> list[Samples]:
    folder = LAYOUT.find(path)
    return [read_split(folder, "train")["fine"], read_split(folder, "test")["fine"]]


def read_split(folder: Path, split: str) -> dict[str, Samples]:
    """Return the same pixels twice: under ``coarse`` and under ``fine``, with those labels."""
    batches = cifar.read_batches([folder / split], LAYOUT)
    pixels = cifar.pixels_of(batches)
    labelled = {}
    for kind in ("coarse", "fine"):
        classes = cifar.class_names(folder / "meta", f"{kind}_label_names", LAYOUT)
        labelled[kind] = Samples(
            name=split,
            images=pixels,
            targets=cifar.labels_of(batches, f"{kind}_labels", classes),
            classes=classes,
            description=f"CIFAR-100 pickles, with {kind} labels, in {folder}",
            files=[folder / split, folder / "meta"],
        )
    return labelled
