"""The readers, against figures taken from the real sets and against torchvision."""

import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torchvision
from PIL import Image

from helpers import Cifar10, Cifar100, CsvImages, Mnist, TinyImageNet, channel_stats, download

READERS = {
    "mnist": Mnist,
    "mnist-csv": lambda root, split: CsvImages(root / f"mnist-csv/mnist_{split}.csv", mode="L"),
    "cifar10": Cifar10,
    "cifar100": Cifar100,
    "tiny-imagenet": TinyImageNet,
}


@pytest.mark.parametrize("name", READERS)
def test_matches_the_expected_figures(name, real_files, real_data):
    figures = json.loads((real_files / "expected.json").read_text())
    splits = {key.split("/")[1]: figures[key] for key in figures if key.split("/")[0] == name}
    assert splits
    for split, expected in splits.items():
        dataset = READERS[name](real_data, split)
        images, labels = zip(*((np.atleast_3d(i), label) for i, label in dataset), strict=True)
        pixels = np.stack(images).transpose(0, 3, 1, 2)
        mean, std = channel_stats(dataset)
        found = {
            "shape": list(pixels.shape),
            "first_labels": list(labels[:8]),
            "label_sum": sum(labels),
            "mean": pytest.approx(list(mean), abs=2e-5),
            "std": pytest.approx(list(std), abs=2e-5),
            "pixels_sha256": hashlib.sha256(pixels.tobytes()).hexdigest(),
        }
        if name == "cifar100":
            found["coarse_label_sum"] = sum(Cifar100(real_data, split, "coarse").targets)
        if name == "tiny-imagenet":
            found["greyscale_files"] = sum(Image.open(p).mode == "L" for p in dataset.paths)
        assert expected == {key: found[key] for key in expected}


def assert_same_items(ours, theirs):
    assert len(ours) == len(theirs)
    for (our_image, our_label), (their_image, their_label) in zip(ours, theirs, strict=True):
        assert our_image.mode == their_image.mode and our_image.size == their_image.size
        assert our_image.tobytes() == their_image.tobytes() and our_label == their_label


@pytest.mark.parametrize("split", ["train", "test"])
def test_mnist_matches_torchvision(split, real_data, tmp_path):
    raw = shutil.copytree(real_data / "mnist", tmp_path / "MNIST" / "raw")
    for archive in list(raw.iterdir()):
        torchvision.datasets.utils.extract_archive(archive)
    assert_same_items(
        Mnist(real_data, split), torchvision.datasets.MNIST(tmp_path, split == "train")
    )


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("reader", [Cifar10, Cifar100])
def test_cifar_matches_torchvision(reader, split, real_data):
    published = getattr(torchvision.datasets, reader.__name__.upper())

    class WithoutChecksums(published):
        train_list = [(name, None) for name, _ in published.train_list]
        test_list = [(name, None) for name, _ in published.test_list]
        meta = {**published.meta, "md5": None}

    ours, theirs = reader(real_data, split), WithoutChecksums(real_data, split == "train")
    assert_same_items(ours, theirs)
    assert ours.classes == theirs.classes


def test_download_command_takes_mnist_from_a_folder(real_files, home):
    command = [sys.executable, "-m", "helpers", "download", "mnist", "--from", real_files / "mnist"]
    subprocess.run(command, check=True)
    assert len(Mnist()) == 60_000


def test_the_whole_of_mnist_csv(real_files, home):
    folder = download("mnist-csv", source=real_files / "mnist")
    train, valid, test = (
        CsvImages(folder / f"mnist_{split}.csv", mode="L") for split in ("train", "valid", "test")
    )
    assert (len(train), len(valid)) == (50_000, 10_000)
    assert train.targets + valid.targets == Mnist().targets
    assert_same_items(test, Mnist(split="test"))
