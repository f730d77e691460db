"""Phone photos to augmented batches: lesson 10's recipes beside ImageFolder."""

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
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from helpers import locate

from .contenders import CORES
from .timing import spread

LESSON = Path(__file__).parents[1] / "notebooks" / "10_your_own_photos.ipynb"
PHONE_SIZE = (4032, 3024)
NOISE = 19  # levels of each colour; with this much, a file has about 3 MB
BATCH_SIZE = 32


def write_photos(folder: Path, count: int) -> float:
    """Enlarge the sample photos, and add a sensor's noise. Return the files' mean size in MB."""
    samples, chance = sorted(locate("photos").glob("*/*.jpg")), np.random.default_rng(0)
    noise = chance.integers(NOISE, size=(*PHONE_SIZE[::-1], 3), dtype=np.uint8)
    for index in range(count):
        with Image.open(samples[index % len(samples)]) as sample:
            pixels = np.asarray(sample.convert("RGB").resize(PHONE_SIZE))
        noisy = np.minimum(pixels, 255 - NOISE) + np.roll(noise, index, axis=0)
        path = folder / f"class{index % 2}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy).save(path, quality=92)
    return sum(path.stat().st_size for path in folder.glob("*/*")) / count / 1e6


def import_recipes(folder: Path) -> ModuleType:
    """Save the lesson's recipes as a module, as a reader does whose workers are spawned."""
    cells = nbformat.read(LESSON, 4).cells
    recipes = [cell.source for cell in cells if "recipe" in cell.metadata.get("tags", [])]
    (folder / "photo_recipes.py").write_text("\n\n".join(recipes), encoding="utf-8")
    sys.path.append(str(folder))
    return importlib.import_module("photo_recipes")


def make_loaders(recipes: ModuleType, root: Path, workers: int) -> dict[str, Iterable[Any]]:
    loaders = {}
    for name in ("originals", "shrunk"):
        loaders[f"photo_loaders, {name}"] = recipes.photo_loaders(
            root / name, batch_size=BATCH_SIZE, val_fraction=0, num_workers=workers
        )[0]
    dataset = ImageFolder(root / "originals", loaders["photo_loaders, shrunk"].dataset.transform)
    theirs = DataLoader(
        dataset, BATCH_SIZE, shuffle=True, num_workers=workers, persistent_workers=workers > 0
    )
    return {"ImageFolder": theirs, **loaders}


def epoch_speed(loader: Iterable[Any]) -> float:
    start = time.perf_counter()
    count = sum(len(labels) for _, labels in loader)
    return count / (time.perf_counter() - start)


def shrink_seconds(recipes: ModuleType, root: Path) -> float:
    shutil.rmtree(root / "shrunk", ignore_errors=True)
    start = time.perf_counter()
    if problems := recipes.shrink_photos(root / "originals", root / "shrunk"):
        raise RuntimeError(f"Some photos were not shrunk: {problems}")
    return time.perf_counter() - start


def race_photos(root: Path, count: int, rounds: int) -> None:
    megabytes, recipes = write_photos(root / "originals", count), import_recipes(root)
    speeds: dict[tuple[str, int], list[float]] = defaultdict(list)
    shrinking = []
    with contextlib.redirect_stdout(io.StringIO()):  # the recipes say what they read
        shrink_seconds(recipes, root)
        loaders = {
            (name, workers): loader
            for workers in (0, CORES)
            for name, loader in make_loaders(recipes, root, workers).items()
        }
        for loader in loaders.values():
            epoch_speed(loader)  # this starts the workers
        for _ in range(rounds):
            shrinking.append(shrink_seconds(recipes, root))
            for key, loader in loaders.items():
                speeds[key].append(epoch_speed(loader))

    print(f"\n### photos: {count} JPEGs of {megabytes:.1f} MB, batch {BATCH_SIZE}, cpu\n")
    print("| Loader | Workers | Images a second | Times ImageFolder |\n|---|---|---|---|")
    for (name, workers), ours in speeds.items():
        ratios = [a / b for a, b in zip(ours, speeds["ImageFolder", workers], strict=True)]
        print(f"| {name} | {workers} | {spread(ours, ',.1f')} | {spread(ratios, '.1f')} |")
    pairs = zip(shrinking, speeds["ImageFolder", 0], strict=True)
    shares = [seconds * speed / count for seconds, speed in pairs]
    print(f"\n- shrink_photos / an ImageFolder epoch with no workers: {spread(shares, '.3f')}")
