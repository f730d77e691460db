"""The jobs, and their data in the publishers' formats at any size."""

import pickle
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from helpers import Cifar10, TinyImageNet


class Job(NamedTuple):
    name: str
    images: int
    side: int
    cpu_batch: int
    gpu_batch: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    jitter: tuple[float, ...] = ()  # brightness, contrast, saturation and hue; erasing comes too

    @property
    def is_cifar(self) -> bool:
        return self.side == 32

    def augment(self, transforms: Any) -> list[Any]:
        """Return the job's random steps, from torchvision's v1 or v2 module."""
        if self.is_cifar:
            crop = transforms.RandomCrop(32, padding=4)
        else:
            crop = transforms.RandomResizedCrop(64, scale=SCALE, ratio=RATIO)
        return [crop, transforms.RandomHorizontalFlip()]


SCALE, RATIO = (0.1, 1.0), (0.8, 1.25)
JOBS = {
    "cifar": Job("cifar", 50_000, 32, 128, 512, (0.491, 0.482, 0.447), (0.247, 0.243, 0.262)),
    # A tenth of the real set, so that ten times the data is the whole of it.
    "tiny": Job("tiny", 10_000, 64, 256, 256, (0.480, 0.448, 0.397), (0.276, 0.269, 0.282)),
}
JOBS["jitter"] = JOBS["cifar"]._replace(name="jitter", jitter=(0.4, 0.4, 0.4, 0.0))
JOBS["hue"] = JOBS["cifar"]._replace(name="hue", jitter=(0.4, 0.4, 0.4, 0.1))


def write_data(job: Job, count: int, root: Path) -> None:
    """Write ``count`` training images, by repeating those that ``locate`` finds."""
    (_write_cifar if job.is_cifar else _write_tiny)(count, root)


def _write_cifar(count: int, root: Path) -> None:
    source = Cifar10()
    rows = np.stack([np.asarray(source[i][0]).transpose(2, 0, 1) for i in range(len(source))])
    picks = np.array_split(np.arange(count) % len(source), 5)
    files: dict[str, Any] = {"batches.meta": {"label_names": source.classes}}
    names = [f"data_batch_{number}" for number in range(1, 6)]
    for name, part in zip([*names, "test_batch"], [*picks, picks[0][:10]], strict=True):
        labels = [source.targets[index] for index in part]
        files[name] = {"data": rows[part].reshape(len(part), -1), "labels": labels}
    for name, contents in files.items():
        (root / name).write_bytes(pickle.dumps(contents, protocol=4))


def _write_tiny(count: int, root: Path) -> None:
    source = TinyImageNet()
    for number in range(count):
        index = number * 7919 % len(source)  # a stride, so that a small count has every class
        folder = root / "train" / source.wnids[source.targets[index]] / "images"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.paths[index], folder / f"{number}.JPEG")
    wnids = sorted(folder.name for folder in (root / "train").iterdir())
    (root / "val" / "images").mkdir(parents=True)
    shutil.copyfile(source.paths[0], root / "val" / "images" / "val_0.JPEG")
    (root / "val" / "val_annotations.txt").write_text(f"val_0.JPEG\t{wnids[0]}\n")
    (root / "wnids.txt").write_text("\n".join(wnids))
    (root / "words.txt").write_text("\n".join(f"{wnid}\t{wnid}" for wnid in wnids))
