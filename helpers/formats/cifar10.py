"""CIFAR-10: five batches for training, one for testing, and the names of the classes."""

from pathlib import Path

from ..samples import Samples
from .common import cifar
from .common.options import Options
from .common.published import Layout

_BATCHES = {"train": [f"data_batch_{number}" for number in range(1, 6)], "test": ["test_batch"]}
LAYOUT = Layout(
    "cifar10", "cifar-10-batches-py", ("batches.meta", *_BATCHES["train"], "test_batch")
)


def recognise(path: Path, options: Options) -> bool:
    return LAYOUT.is_at(path)


def read(path: Path, options: Options) -> list[Samples]:
    folder = LAYOUT.find(path)
    return [read_split(folder, "train"), read_split(folder, "test")]


def read_split(folder: Path, split: str) -> Samples:
    batches = cifar.read_batches([folder / name for name in _BATCHES[split]], LAYOUT)
    classes = cifar.class_names(folder / "batches.meta", "label_names", LAYOUT)
    return Samples(
        name=split,
        images=cifar.pixels_of(batches),
        targets=cifar.labels_of(batches, "labels", classes),
        classes=classes,
        description=f"CIFAR-10 pickles in {folder}",
        files=[*batches, folder / "batches.meta"],
    )
