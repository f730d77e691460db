"""MNIST written out as a PNG for each digit and a table for each split."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from .files import Layout

Digits = tuple[NDArray[np.uint8], Sequence[int]]

MNIST_CSV = Layout(
    "mnist-csv",
    "mnist-csv",
    tuple(f"mnist_{split}{end}" for split in ("train", "valid", "test") for end in (".csv", "")),
)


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
