"""Measure the memory of lesson 34's recipe, as the Parquet data grows tenfold. Linux only.

    python -m benchmarks.streams [--files 8] [--rows 1000] [--workers 2]

Every measurement is a new process that reads one shuffled epoch. The figure is peak resident
memory (VmHWM), imports included, of the process that reads: the main one, or the largest worker.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd

LESSON = Path(__file__).resolve().parents[1] / "notebooks" / "34_hugging_face_datasets.ipynb"
ROW_BYTES = 12_000
EPOCH = """
import json, re, sys
from pathlib import Path

import datasets
import pandas as pd

from parquet_streams import open_stream, stream_batches


def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def measure(row):
    return {"id": row["id"], "peak": peak()}


if __name__ == "__main__":
    folder, way, workers = sys.argv[1:]
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    datasets.config.HF_DATASETS_CACHE = Path(folder).with_name("cache")
    if way == "loaded":
        ids, highest = list(pd.read_parquet(folder)["id"]), peak()
    else:
        stream, ids, highest = open_stream(Path(folder).glob("*.parquet")), [], 0
        for batch in stream_batches(stream, 0, measure, 64, int(workers)):
            ids += batch["id"].tolist()
            highest = max(highest, batch["peak"].max().item())
    assert sorted(ids) == list(range(len(ids)))
    print(json.dumps([len(ids), highest / 1e6]))
"""


def write_files(folder: Path, files: int, rows: int) -> Path:
    """Write noise, which cannot be compressed, in row groups of 100."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(files):
        ids = range(number * rows, (number + 1) * rows)
        table = pd.DataFrame({"id": ids, "noise": [rng.bytes(ROW_BYTES) for _ in ids]})
        table.to_parquet(folder / f"{number}.parquet", row_group_size=100)
    return folder


def read_epoch(folder: Path, way: str, workers: int) -> tuple[int, float]:
    """Return the number of rows that came, and the peak in MB."""
    cells = nbformat.read(LESSON, 4).cells
    (recipe,) = [cell.source for cell in cells if "recipe" in cell.metadata.get("tags", [])]
    folder.with_name("parquet_streams.py").write_text(recipe, encoding="utf-8")
    script = folder.with_name("epoch.py")
    script.write_text(EPOCH, encoding="utf-8")
    command = [sys.executable, str(script), str(folder), way, str(workers)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=900, check=True)
    rows, peak = json.loads(result.stdout.splitlines()[-1])
    return rows, peak


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the memory of lesson 34's recipe.")
    parser.add_argument("--files", type=int, default=8, help="in the smallest set")
    parser.add_argument("--rows", type=int, default=1000, help="in each file, of 12 kB")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    files, rows = options.files, options.rows
    print(f"| Files | Rows in each | The recipe | With {options.workers} workers | Loaded whole |")
    print("|---|---|---|---|---|")
    for size in [(files, rows), (10 * files, rows), (files, 10 * rows)]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = write_files(Path(scratch, "set"), *size)
            ways = [("recipe", 0), ("recipe", options.workers), ("loaded", 0)]
            peaks = [f"{read_epoch(folder, *way)[1]:,.0f} MB" for way in ways]
        print(f"| {size[0]} | {size[1]:,} | {' | '.join(peaks)} |", flush=True)


if __name__ == "__main__":
    main()
