"""Our loaders under real Lightning and Accelerate, in one process and in two."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

COUNT = 24
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("frameworks")]


def write_data(folder):
    """Write a CIFAR and an annotation file in which each image has a class of its own."""
    rows = np.random.default_rng(0).integers(0, 256, (COUNT, 3072), np.uint8)
    files = {"batches.meta": {"label_names": [str(number) for number in range(COUNT)]}}
    parts = {f"data_batch_{n + 1}": part for n, part in enumerate(np.array_split(range(COUNT), 5))}
    for name, part in {**parts, "test_batch": np.arange(COUNT)}.items():
        files[name] = {"data": rows[part], "labels": part.tolist()}
    for name, contents in files.items():
        (folder / name).write_bytes(pickle.dumps(contents, protocol=4))
    for number, row in enumerate(rows):
        Image.fromarray(row.reshape(32, 32, 3)).save(folder / f"{number}.png")
    (folder / "list.txt").write_text("".join(f"{n}.png {n}\n" for n in range(COUNT)))


@pytest.fixture(scope="module", params=[1, 2], ids=["one process", "two processes"])
def records(request, tmp_path_factory):
    """What each rank saw."""
    folder, ranks = tmp_path_factory.mktemp("frameworks"), range(request.param)
    write_data(folder)
    loopback = {"GLOO_SOCKET_IFNAME": {"linux": "lo", "darwin": "lo0"}.get(sys.platform, "")}
    script = Path(__file__).with_name("in_frameworks.py")
    with (folder / "log").open("w") as log:
        args = {"cwd": folder, "env": os.environ | loopback, "stdout": log, "stderr": log}
        jobs = [
            subprocess.Popen([sys.executable, script, folder, str(rank), str(len(ranks))], **args)
            for rank in ranks
        ]
    try:
        for job in jobs:
            assert job.wait(timeout=300) == 0, (folder / "log").read_text()[-5000:]
    finally:
        for job in jobs:
            job.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in ranks]


def numbers(samples):
    return [number for number, _ in samples]


@pytest.mark.parametrize("loader", ["ordinary", "fast", "padded", "annotated"])
@pytest.mark.parametrize("framework", ["lightning", "accelerate"])
def test_each_sample_comes_once_the_seed_holds_and_epochs_differ(records, framework, loader):
    runs = [record[framework, loader] for record in records]
    for name in [0, 1, "validate", *(["predict"] if framework == "lightning" else [])]:
        assert sorted(n for first, _, _ in runs for n in numbers(first[name])) == [*range(COUNT)]
    for first, again, other_seed in runs:
        assert first == again
        assert numbers(first[0]) != numbers(first[1])
        assert numbers(first[0]) != numbers(other_seed[0])
        assert first["validate"] == other_seed["validate"] == sorted(first["validate"])


def test_a_loader_made_in_a_lightning_hook_keeps_its_seed(records):
    for record in records:
        assert record["in a hook"] == [record["lightning", "ordinary"][2]] * 2


def test_lightning_resumes_the_fast_loader_exactly(records):
    for record in records:
        for runs in record["resumed"]:
            assert len(runs) == 4
            for step, rest in runs.items():
                assert rest == runs[0][4 * step :]
        plain, whole, resumed = record["between epochs"]
        assert plain == whole == resumed


def test_accelerate_resumes_the_fast_loader_exactly(records):
    for record in records:
        carried_on, resumed = record["registered"]
        assert carried_on == resumed and len(resumed) == COUNT // 4 // len(records) - 1


def test_under_accelerate_the_order_follows_the_loaders_seed(records):
    for record in records:
        first, other_global_seed, other_seed = record["orders"]
        assert first == other_global_seed != other_seed


def test_both_frameworks_move_a_padded_batch(records):
    assert records[0]["devices"] == ["meta"] * 4
