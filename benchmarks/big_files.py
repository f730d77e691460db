"""Measure the memory of lesson 33's recipe, on a file and on one ten times as large. Linux only.

    python -m benchmarks.big_files [--items 4000] [--workers 2]

Every measurement is a new process that reads one shuffled epoch. The figure is peak resident
memory (VmHWM), imports included, of the main process and of its largest worker. It counts the
pages of a memory map that a process has touched, although the system can drop those. It does not
count the system's file cache.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import h5py
import nbformat
import numpy as np

LESSON = Path(__file__).resolve().parents[1] / "notebooks" / "33_big_files.ipynb"
ITEM_SHAPE = (3, 64, 64)
WAYS = {
    "npy": ["recipe", "loaded", "mapped"],
    "h5": ["recipe", "loaded"],
}
# Not getrusage: a new program inherits its parent's peak there.
EPOCH = """
import json, re, sys
from pathlib import Path

import h5py, numpy as np
from torch.utils.data import DataLoader, StackDataset, default_collate

from big_file import BigFileDataset, Hdf5Array, NpyArray


def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def collate(items):
    return default_collate(items)[0], peak()


def make_dataset(path, way):
    is_npy = path.endswith(".npy")
    if way == "recipe":
        inputs = NpyArray(path) if is_npy else Hdf5Array(path, "images")
        return BigFileDataset(inputs, np.zeros(inputs.shape[0], np.uint8))
    if is_npy:
        return StackDataset(np.load(path, mmap_mode="c" if way == "mapped" else None))
    with h5py.File(path) as file:
        return StackDataset(file["images"][:])


if __name__ == "__main__":
    path, way, method, workers = sys.argv[1:]
    dataset = make_dataset(path, way)
    dataset[0]
    loader = DataLoader(
        dataset, 64, shuffle=True, collate_fn=collate, timeout=300,
        num_workers=int(workers), multiprocessing_context=method,
    )
    count = worker_peak = 0
    for batch, so_far in loader:
        count, worker_peak = count + len(batch), max(worker_peak, so_far)
    assert count == len(dataset)
    print(json.dumps([peak() / 1e6, worker_peak / 1e6]))
"""


def write_file(path: Path, items: int) -> Path:
    """Write noise as a .npy file, or as an HDF5 file with one item in each chunk."""
    images = np.random.default_rng(0).integers(256, size=(items, *ITEM_SHAPE), dtype=np.uint8)
    if path.suffix == ".npy":
        np.save(path, images)
    else:
        with h5py.File(path, "w") as file:
            file.create_dataset("images", data=images, chunks=(1, *ITEM_SHAPE), compression="lzf")
    return path


def peak_megabytes(path: Path, way: str, method: str, workers: int) -> tuple[float, float]:
    """Return the peaks of the main process and of its largest worker, over one epoch."""
    cells = nbformat.read(LESSON, 4).cells
    (recipe,) = [cell.source for cell in cells if "recipe" in cell.metadata.get("tags", [])]
    path.with_name("big_file.py").write_text(recipe, encoding="utf-8")
    script = path.with_name("epoch.py")
    script.write_text(EPOCH, encoding="utf-8")
    command = [sys.executable, str(script), str(path), way, method, str(workers)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600, check=True)
    main_peak, worker_peak = json.loads(result.stdout.splitlines()[-1])
    return main_peak, worker_peak


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the memory of lesson 33's recipe.")
    parser.add_argument("--items", type=int, default=4000, help="in the smaller file, of 12 kB")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    print("| File | Way | Workers | Main process, MB | Largest worker, MB |\n|---|---|---|---|---|")
    for suffix, ways in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            small = write_file(Path(folder, f"small.{suffix}"), options.items)
            large = write_file(Path(folder, f"large.{suffix}"), 10 * options.items)
            sizes = f"{small.stat().st_size / 1e6:.0f} to {large.stat().st_size / 1e6:.0f} MB"
            for way, method in product(ways, ["fork", "spawn"]):
                before = peak_megabytes(small, way, method, options.workers)
                after = peak_megabytes(large, way, method, options.workers)
                peaks = [f"{a:,.0f} to {b:,.0f}" for a, b in zip(before, after, strict=True)]
                row = [f".{suffix}, {sizes}", way, method, *peaks]
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
