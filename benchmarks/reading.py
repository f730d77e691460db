"""Time the readers and the audit command at two sizes, ten times apart, and watch their memory.

    python benchmarks/reading.py [--against ANOTHER_CHECKOUT] [--scale 0.1]

Every measurement is a new process. With ``--against``, the two checkouts take turns.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import ImageChops

from helpers import Mnist, TinyImageNet

HERE = Path(__file__).resolve().parents[1]
CLASSES = 200

# The clock starts after the imports, which would hide how the work grows.
DATASET = """
import os, sys, time, psutil, helpers
dataset = helpers.{}
before, start = psutil.Process().memory_info().rss, time.perf_counter()
dataset(sys.argv[1])
print(time.perf_counter() - start, before, flush=True)
os._exit(0)  # closing torch down would touch more memory than a small table does
"""
AUDIT = """
import contextlib, io, sys, time
from helpers.__main__ import main
start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    assert main(["audit", sys.argv[1], "--exact-only"]) in (0, 1)
print(time.perf_counter() - start, 0)
"""


def label_table(folder: Path, rows: int) -> Path:
    """Write a table whose rows go round a tenth as many files, which need not be images."""
    names = [f"{number % CLASSES}/{number}.jpg" for number in range(max(rows // 10, 1))]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    lines = (
        f"{names[row % len(names)]},class {row % len(names) % CLASSES}\n" for row in range(rows)
    )
    (folder / "labels.csv").write_text("file,label\n" + "".join(lines))
    return folder / "labels.csv"


def pixel_table(folder: Path, rows: int) -> Path:
    """Write MNIST as Kaggle has it, going round the digits that `locate` finds."""
    lines = []
    digits = Mnist()
    for index in range(200):
        image, label = digits[index]
        lines.append(",".join(map(str, [label, *np.ravel(image)])) + "\n")
    with (folder / "pixels.csv").open("w") as file:
        file.write(",".join(["label", *(f"pixel{number}" for number in range(784))]) + "\n")
        file.writelines(lines[row % len(lines)] for row in range(rows))
    return folder / "pixels.csv"


def tiny_imagenet(folder: Path, count: int) -> Path:
    """Write Tiny-ImageNet's layout, by shifting about the pictures that `locate` finds."""
    source = TinyImageNet()
    pictures = [source[index][0] for index in range(min(len(source), 3000))]
    wnids = [f"n{number:08}" for number in range(CLASSES)]
    val = {f"val_{number}.JPEG": wnids[number % CLASSES] for number in range(count // 11)}
    paths = [folder / "val" / "images" / name for name in val]
    for number in range(count - len(val)):
        paths.append(folder / "train" / wnids[number % CLASSES] / "images" / f"{number}.JPEG")
    picks = random.Random(0).sample(range(len(pictures) * 64 * 64), count)
    for path, pick in zip(paths, picks, strict=True):
        picture, shift = divmod(pick, 64 * 64)
        path.parent.mkdir(parents=True, exist_ok=True)
        shifted = ImageChops.offset(pictures[picture], *divmod(shift, 64))
        shifted.save(path)
    (folder / "wnids.txt").write_text("\n".join(wnids))
    shutil.copy(folder / "wnids.txt", folder / "words.txt")
    lines = [f"{name}\t{wnid}" for name, wnid in val.items()]
    (folder / "val" / "val_annotations.txt").write_text("\n".join(lines))
    return folder


class Job(NamedTuple):
    name: str
    size: int
    build: Callable[[Path, int], Path]
    code: str


JOBS = [
    Job("label table, rows", 1_000_000, label_table, DATASET.format("CsvImages")),
    Job("pixel table, rows", 420_000, pixel_table, DATASET.format("CsvPixels")),
    Job("audit, JPEGs", 110_000, tiny_imagenet, AUDIT),
]


def measure(code: str, path: Path, checkout: Path) -> tuple[float, int]:
    """Return the seconds, and the most resident bytes that all its processes added together."""
    command = [sys.executable, "-c", code, str(path)]
    process = psutil.Popen(command, cwd=checkout, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):  # it ended between the two looks
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode != 0:
        sys.exit(f"{checkout} failed on {path}, with the status {process.returncode}.")
    seconds, before = process.stdout.read().split()
    return float(seconds), peak - int(before)


def run(job: Job, size: int, checkouts: list[Path], rounds: int) -> float:
    """Print one line, and return this checkout's median seconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = job.build(Path(folder), size)
        file_size = path.stat().st_size if job.build is pixel_table else 0
        results = [[measure(job.code, path, one) for one in checkouts] for _ in range(rounds)]
    seconds, memory = np.array(results).T  # each is checkouts x rounds
    parts = [f"{np.median(seconds[0]):6.2f} s", f"{memory[0].max() / 1e6:5.0f} MB"]
    if file_size:
        parts.append(f"{memory[0].max() / file_size:.2f} x the file")
    if len(checkouts) > 1:
        ratios = seconds[0] / seconds[1]
        spread = f"{statistics.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        parts.append(f"time {spread} x the other's, which took {memory[1].max() / 1e6:.0f} MB")
    print(f"{job.name:18} {size:>9,}  " + ", ".join(parts), flush=True)
    return float(np.median(seconds[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, to compare with")
    parser.add_argument("--scale", type=float, default=1, help="a factor for every size")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    checkouts = [HERE, args.against] if args.against else [HERE]
    print(f"{os.cpu_count()} cores, median of {args.rounds} rounds")
    for job in JOBS:
        size = round(job.size * args.scale)
        small = run(job, size // 10, checkouts, args.rounds)
        large = run(job, size, checkouts, args.rounds)
        print(f"{'':18} ten times the size takes {large / small:.1f} times as long")


if __name__ == "__main__":
    main()
