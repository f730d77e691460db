"""MNIST written out as a PNG for each digit and a table for each split."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from ..samples import Samples
from .common.options import Options
from .common.published import Layout

Digits = tuple[NDArray[np.uint8], Sequence[int]]

_TABLES = ("mnist_train.csv", "mnist_valid.csv", "mnist_test.csv")
_FOLDERS = ("mnist_train", "mnist_valid", "mnist_test")
LAYOUT = Layout("mnist-csv", "mnist-csv", (*_TABLES, *_FOLDERS))


def recognise(path: Path, options: Options) -> bool:
    # Kaggle's table of pixels has the same name, and no folder beside it.
    return LAYOUT.is_at(path) and (LAYOUT.best_at(path) / _FOLDERS[0]).is_dir()


def read(path: Path, options: Options) -> list[Samples]:
    folder = LAYOUT.find(path)
    splits: list[Samples] = []
    for table in _TABLES:
        splits += options.read_part(folder / table, options.after(splits))
    return splits


def write_mnist_csv(folder: Path, train: Digits, test: Digits) -> None:
    """Write the three splits. The last sixth of the training digits become ``valid``."""
    images, labels = train
    cut = len(labels) * 5 // 6
    splits = {
        "train": (images[:cut], labels[:cut]),
        "valid": (images[cut:], labels[cut:]),
        "test": test,
    }
    file_numbers = count()
    for split, (images, labels) in splits.items():
        (folder / f"mnist_{split}").mkdir(parents=True)
        lines = ["Class Label,File Name\n"]
        for image, label in zip(images, tqdm(labels, desc=f"mnist_{split}"), strict=True):
            name = f"{next(file_numbers)}.png"
            Image.fromarray(image).save(folder / f"mnist_{split}" / name)
            lines.append(f"{label},{name}\n")
        (folder / f"mnist_{split}.csv").write_bytes("".join(lines).encode())
