"""Which datasets TensorLoader reads on several cores."""

import numpy as np
import pytest
import torch
from torch.utils.data import ConcatDataset, Subset
from torchvision import transforms
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from helpers import Mnist, TensorLoader, TinyImageNet, locate
from helpers.fast import reading

from .test_in_memory import noise
from .test_ready_made import epoch

SHRINK = v2.Compose([v2.Resize((8, 8)), transforms.PILToTensor()])


class Records:
    def __init__(self, file):
        self.file = file

    def __len__(self):
        return 20_000

    def __getitem__(self, index):
        self.file.seek(64 * index)
        return np.frombuffer(self.file.read(64), np.uint8).reshape(8, 8), index


class OwnItems(ImageFolder):
    def __getitem__(self, index):
        return super().__getitem__(index)


def test_records_in_one_open_file_come_as_they_are_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    pixels = noise(20_000, (1, 8, 8)).tensors[0]
    (tmp_path / "records").write_bytes(pixels.numpy().tobytes())
    with open(tmp_path / "records", "rb", buffering=0) as file:
        images, _ = epoch(TensorLoader(Records(file), 1000, device="cpu"))
    torch.testing.assert_close(images, pixels / 255)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # forking a threaded process
def test_blocks_from_several_workers_stay_whole_and_in_order():
    dataset = noise(5000)
    images, _ = epoch(TensorLoader(dataset, 1000, device="cpu", num_workers=2))
    torch.testing.assert_close(images, dataset.tensors[0] / 255)


def folder(kind=ImageFolder, **args):
    return kind(locate("tiny-imagenet") / "train", **args)


@pytest.mark.parametrize(
    ("make", "num_workers", "expected"),
    [
        (TinyImageNet, None, 4),
        (lambda: Subset(Mnist(transform=SHRINK), [1, 2]), None, 4),
        (lambda: ConcatDataset([folder(transform=SHRINK), noise(3)]), None, 4),
        (lambda: ConcatDataset([noise(3), list(noise(3))]), None, 0),
        (lambda: folder(OwnItems), None, 0),
        (lambda: folder(loader=lambda path: np.zeros((8, 8), np.uint8)), None, 0),
        (lambda: folder(transform=v2.Compose([SHRINK, v2.Lambda(abs)])), None, 0),
        (lambda: Mnist(target_transform=abs), None, 0),
        (lambda: folder(OwnItems), 3, 3),
        (TinyImageNet, 0, 0),
    ],
)
def test_only_known_code_runs_in_parallel_unasked(make, num_workers, expected, monkeypatch):
    asked, in_parallel = [], reading.in_parallel

    def watched(read, parts, workers, most_bytes):
        asked.append(workers)
        return in_parallel(read, parts, 0, most_bytes)

    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    monkeypatch.setattr(reading, "in_parallel", watched)
    TensorLoader(make(), 8, num_workers=num_workers)
    assert asked == [expected]
