"""The loaders that the jobs run, on data in which each image has a class of its own."""

import pickle
from pathlib import Path

import numpy as np
import torch
import webdataset
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import helpers

from ..recipes.making import sources

COUNT, SIZE = 19, 4  # two ranks' last batches have 2 and 1
SHARDS = {"equal": [4, 4, 4, 4], "unequal": [13, 2, 4], "one-more": [9, 8], "tiny": [2, 17]}
TRIPS = [([1] * (1 + number % 3), number) for number in range(24)]


def write_data(folder):
    rows = np.random.default_rng(0).integers(0, 256, (COUNT, 3072), np.uint8)
    files = {"batches.meta": {"label_names": [str(number) for number in range(COUNT)]}}
    parts = {f"data_batch_{n + 1}": part for n, part in enumerate(np.array_split(range(COUNT), 5))}
    for name, part in {**parts, "test_batch": np.arange(COUNT)}.items():
        files[name] = {"data": rows[part], "labels": part.tolist()}
    for name, contents in files.items():
        (folder / name).write_bytes(pickle.dumps(contents, protocol=4))

    pictures = [Image.fromarray(row.reshape(32, 32, 3)) for row in rows]
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.png")
    (folder / "list.txt").write_text("".join(f"{n}.png {n}\n" for n in range(COUNT)))

    for name, sizes in SHARDS.items():
        for shard, keys in enumerate(np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])):
            with (
                open(folder / f"{name}-{shard}.tar", "wb") as file,
                webdataset.TarWriter(file) as tar,
            ):
                for key in keys.tolist():
                    tar.write({"__key__": str(key), "png": pictures[key], "cls": key})
    (folder / "recipes.py").write_text("\n".join(sources(35) + sources(36)))


def ordinary(part=0, **args):
    return helpers.load_cifar_10(SIZE, "cpu", root=".", **args)[part]


def fast(part=0, **args):
    return ordinary(part, fast=True, **args)


def annotated(**args):
    return helpers.load_annotated("list.txt", SIZE, 8, 0, shuffle=True, **args)


def steps(end):
    from recipes import StepBatches

    return StepBatches(ordinary().dataset, SIZE).loader(0, end)


def shards(name, **args):
    from recipes import shard_loader

    return shard_loader(Path().glob(f"{name}-*.tar"), v2.PILToTensor(), SIZE, **args)


def padded():
    collate = helpers.pad_collate({"stops": "int", "label": "int"}, {"stops": 0})
    return DataLoader(TRIPS, SIZE, collate_fn=collate)


def shuffled_loaders():
    return {
        "ordinary": ordinary(),
        "persistent": ordinary(num_workers=1, persistent_workers=True),
        "fast": fast(),
        "annotated": annotated(),
        "filled": annotated(fill_last=True),
        **{name: shards(name) for name in SHARDS},
        "shard workers": shards("unequal", num_workers=1),
    }


def noted(batch):
    """Return each sample's number, which is its label, with the sum of its input."""
    is_padded = isinstance(batch, helpers.Batch)
    inputs, labels = (batch["stops"], batch["label"]) if is_padded else batch[:2]
    return list(zip(labels.tolist(), inputs.flatten(1).sum(1).tolist(), strict=True))


def one_loop(loader):
    """Return the batches, after waiting for the other ranks at each, as training does."""
    batches = []
    for batch in loader:
        if torch.distributed.is_initialized():
            torch.distributed.all_reduce(torch.zeros(1))
        batches.append(noted(batch))
    return batches


def join(rank, world_size):
    """Meet in a file, so that no port is opened to the network."""
    place = Path("meeting").absolute().as_uri()
    torch.distributed.init_process_group("gloo", place, rank=rank, world_size=world_size)
