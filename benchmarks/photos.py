"""JPEG photos to augmented batches: photo_loader and shrink_photos beside ImageFolder."""

import contextlib
import importlib
import io
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import nbformat
import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from helpers import locate

from .contenders import CORES
from .timing import spread

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
LESSONS = [NOTEBOOKS / "10_your_own_photos.ipynb", NOTEBOOKS / "32_fast_loading.ipynb"]
PHONE_SIZE = (4032, 3024)
ORDINARY_SIZE = (500, 375)
ORDINARY_TIMES = 8  # as many photos, so that an epoch is long enough to time
NOISE = 19  # levels of each colour; with this much, a phone's file has about 3 MB
BATCH_SIZE = 32

Loaders = dict[tuple[str, int], Iterable[Any]]  # by name and number of workers
Speeds = dict[tuple[str, int], list[float]]


def write_photos(folder: Path, count: int, size: tuple[int, int]) -> float:
    """Enlarge the sample photos, and add a sensor's noise. Return the files' mean size in bytes."""
    samples, rng = sorted(locate("photos").glob("*/*.jpg")), np.random.default_rng(0)
    noise = rng.integers(NOISE, size=(*size[::-1], 3), dtype=np.uint8)
    for index in range(count):
        with Image.open(samples[index % len(samples)]) as sample:
            pixels = np.asarray(sample.convert("RGB").resize(size))
        noisy = np.minimum(pixels, 255 - NOISE) + np.roll(noise, index, axis=0)
        path = folder / f"class{index % 2}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy).save(path, quality=92)
    return sum(path.stat().st_size for path in folder.glob("*/*")) / count


def import_recipes(folder: Path) -> ModuleType:
    """Save the lessons' recipes as a module, as a reader does whose workers are spawned."""
    cells = [cell for lesson in LESSONS for cell in nbformat.read(lesson, 4).cells]
    recipes = [cell.source for cell in cells if "recipe" in cell.metadata.get("tags", [])]
    (folder / "photo_recipes.py").write_text("\n\n".join(recipes), encoding="utf-8")
    sys.path.append(str(folder))
    return importlib.import_module("photo_recipes")


def make_loaders(recipes: ModuleType, original: Path, ours: dict[str, Path]) -> Loaders:
    """Return ImageFolder on `original`, and photo_loader on each folder of `ours`."""
    augment = [v2.RandomResizedCrop(224, scale=(0.5, 1.0)), v2.RandomHorizontalFlip()]
    finish = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(recipes.MEAN, recipes.STD)]
    dataset = ImageFolder(original, v2.Compose([*augment, v2.ToImage(), *finish]))
    loaders: Loaders = {}
    for workers in (0, CORES):
        loaders["ImageFolder", workers] = DataLoader(
            dataset, BATCH_SIZE, shuffle=True, num_workers=workers
        )
        for name, folder in ours.items():
            table = recipes.list_photos(folder)
            loaders[name, workers] = recipes.photo_loader(
                table, dataset.classes, train=True, batch_size=BATCH_SIZE, num_workers=workers
            )
    return loaders


def epoch_speed(loader: Iterable[Any]) -> float:
    start = time.perf_counter()
    count = sum(len(labels) for _, labels in loader)
    return count / (time.perf_counter() - start)


def time_epochs(loaders: Loaders, rounds: int) -> Speeds:
    for loader in loaders.values():
        next(iter(loader))  # the first batch includes things that happen once
    speeds: Speeds = defaultdict(list)
    for _ in range(rounds):
        for key, loader in loaders.items():
            speeds[key].append(epoch_speed(loader))
    return speeds


def shrink_seconds(recipes: ModuleType, root: Path) -> float:
    shutil.rmtree(root / "shrunk", ignore_errors=True)
    start = time.perf_counter()
    if problems := recipes.shrink_photos(root / "originals", root / "shrunk"):
        raise RuntimeError(f"Some photos were not shrunk: {problems}")
    return time.perf_counter() - start


def print_table(title: str, speeds: Speeds) -> None:
    print(f"\n### {title}, batch {BATCH_SIZE}, cpu\n")
    print("| Loader | Workers | Images a second | Times ImageFolder |\n|---|---|---|---|")
    for (name, workers), ours in speeds.items():
        ratios = [a / b for a, b in zip(ours, speeds["ImageFolder", workers], strict=True)]
        print(f"| {name} | {workers} | {spread(ours, ',.1f')} | {spread(ratios, '.2f')} |")


def race_ordinary(recipes: ModuleType, folder: Path, count: int, rounds: int) -> None:
    size = write_photos(folder, count, ORDINARY_SIZE)
    with contextlib.redirect_stdout(io.StringIO()):  # the recipes say what they read
        speeds = time_epochs(make_loaders(recipes, folder, {"photo_loader": folder}), rounds)
    print_table(f"ordinary photos: {count:,} JPEGs of {size / 1e3:.0f} kB", speeds)


def race_phone(recipes: ModuleType, root: Path, count: int, rounds: int) -> None:
    size = write_photos(root / "originals", count, PHONE_SIZE)
    ours = {f"photo_loader, {name}": root / name for name in ("originals", "shrunk")}
    with contextlib.redirect_stdout(io.StringIO()):
        shrinking = [shrink_seconds(recipes, root) for _ in range(rounds)]
        speeds = time_epochs(make_loaders(recipes, root / "originals", ours), rounds)
    print_table(f"phone photos: {count} JPEGs of {size / 1e6:.1f} MB", speeds)
    pairs = zip(shrinking, speeds["ImageFolder", 0], strict=True)
    fractions = [seconds * speed / count for seconds, speed in pairs]
    print(f"\n- shrink_photos / an ImageFolder epoch with no workers: {spread(fractions, '.3f')}")


def race_photos(root: Path, count: int, rounds: int) -> None:
    recipes = import_recipes(root)
    race_ordinary(recipes, root / "ordinary", count * ORDINARY_TIMES, rounds)
    race_phone(recipes, root, count, rounds)
