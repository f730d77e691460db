"""Time `python -m helpers audit` against a plain one-core decode of the same files.

The folder has Tiny-ImageNet's layout and its 110,000 labelled files. They are made from the copy
that `locate` finds, by shifting its pictures about, so that the full set is not needed.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image, ImageChops

from helpers import TinyImageNet

CLASSES, TRAIN_EACH, VAL_EACH, RUNS = 200, 500, 50, 3


def build(root: Path) -> list[Path]:
    source = TinyImageNet()
    chance = random.Random(0)
    pictures = [source[index][0] for index in range(min(len(source), 3000))]
    wnids = [f"n{number:08}" for number in range(CLASSES)]
    paths = [root / f"train/{w}/images/{w}_{n}.JPEG" for w in wnids for n in range(TRAIN_EACH)]
    val = {f"val_{n}.JPEG": wnids[n % CLASSES] for n in range(CLASSES * VAL_EACH)}
    paths += [root / "val" / "images" / name for name in val]
    for path, pick in zip(
        paths, chance.sample(range(len(pictures) * 4096), len(paths)), strict=True
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        ImageChops.offset(pictures[pick // 4096], pick % 64, pick // 64 % 64).save(path)
    (root / "wnids.txt").write_text("\n".join(wnids))
    (root / "val/val_annotations.txt").write_text("\n".join(f"{n}\t{w}" for n, w in val.items()))
    shutil.copy(root / "wnids.txt", root / "words.txt")
    return paths


def decode(paths: list[Path]) -> float:
    start = time.perf_counter()
    for path in paths:
        with Image.open(path) as image:
            image.convert("RGB")
    return time.perf_counter() - start


def audit(root: Path) -> tuple[float, int]:
    """Return the command's seconds, and the peak of its processes' resident bytes, added up."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "helpers", "audit", str(root)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass  # it ended between the two looks
        time.sleep(0.1)
    if process.returncode not in (0, 1):
        sys.exit(f"The audit failed with the status {process.returncode}.")
    return time.perf_counter() - start, peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "tiny-imagenet-200"
        paths = build(root)
        runs = [(decode(paths), *audit(root)) for _ in range(RUNS)]
    ratios = [audited / decoded for decoded, audited, _ in runs]
    print(f"{len(paths):,} files, {os.cpu_count()} cores, median of {RUNS} runs")
    print(f"plain decode {statistics.median(run[0] for run in runs):.1f} s")
    print(f"audit        {statistics.median(run[1] for run in runs):.1f} s")
    print(f"ratio        {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    print(f"peak memory  {max(run[2] for run in runs) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
