import pickle
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import ConcatDataset, DataLoader, Subset
from torchvision.transforms import v2

from helpers import Cifar10, Cifar100, CsvImages, DataError, Mnist, TinyImageNet, locate

PUBLISHED = {
    Mnist: "mnist",
    Cifar10: "cifar-10-batches-py",
    Cifar100: "cifar-100-python",
    TinyImageNet: "tiny-imagenet-200",
}


def digits_table(**args):
    return CsvImages(locate("mnist-csv") / "mnist_train.csv", **args)


@pytest.mark.parametrize("make", [*PUBLISHED, digits_table])
def test_follows_torchvisions_habits(make):
    dataset = make()
    image, label = dataset[3]
    assert isinstance(image, Image.Image) and type(label) is int
    assert label == dataset.targets[3] and len(dataset) == len(dataset.targets)
    assert sorted(set(dataset.targets)) == list(range(len(dataset.classes)))
    assert f"{len(dataset):,} images" in repr(dataset) and "bundled sample" in repr(dataset)
    assert pickle.loads(pickle.dumps(dataset))[3] == (image, label)
    assert dataset[torch.tensor(3)] == dataset[np.int64(3)] == (image, label)
    with pytest.raises(IndexError):
        dataset[len(dataset)]
    changed = make(transform=lambda image: image.size, target_transform=str)
    assert changed[3] == (image.size, str(label))


def test_datasets_work_in_a_spawned_worker():
    firsts = [Subset(make(transform=v2.PILToTensor()), [0]) for make in (*PUBLISHED, digits_table)]
    dataset = ConcatDataset(firsts)
    loader = DataLoader(dataset, None, num_workers=1, multiprocessing_context="spawn")
    for (image, label), expected in zip(loader, dataset, strict=True):
        assert torch.equal(image, expected[0]) and label == expected[1]


def test_drawing_on_an_item_leaves_the_dataset_alone():
    digits = Mnist()
    digits[0][0].paste(255, (0, 0, 28, 28))
    assert np.array(digits[0][0]).min() == 0


@pytest.mark.parametrize("make", PUBLISHED)
def test_root_is_the_folder_its_parent_or_doubly_nested(make, copy_sample, tmp_path, monkeypatch):
    name = PUBLISHED[make]
    folder = copy_sample(name, tmp_path / "outer" / name)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for root in (folder, str(folder.parent), tmp_path / "outer", "~/outer"):
        dataset = make(root)
        assert dataset.targets == make().targets and str(folder) in repr(dataset)


@pytest.mark.parametrize("make", PUBLISHED)
def test_a_given_root_never_falls_back(make, tmp_path):
    with pytest.raises(DataError, match="does not exist.*download"):
        make(tmp_path / "nowhere")
    with pytest.raises(DataError, match=f"neither {PUBLISHED[make]}.*download"):
        make(tmp_path)


def test_an_archive_or_the_binary_edition_is_named(tmp_path):
    (tmp_path / "cifar-100-python.tar.gz").touch()
    with pytest.raises(DataError, match="unpacked.*cifar-100-python.tar.gz"):
        Cifar100(tmp_path)
    with pytest.raises(DataError, match="unpacked"):
        Cifar100(tmp_path / "cifar-100-python.tar.gz")
    with pytest.raises(DataError, match="neither"):
        Cifar10(tmp_path)
    (tmp_path / "cifar-10-batches-bin").mkdir()
    with pytest.raises(DataError, match="binary edition"):
        Cifar10(tmp_path)


def test_a_relative_path_survives_a_change_of_directory(copy_sample, tmp_path, monkeypatch):
    shutil.move(copy_sample("photos"), tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    dataset = CsvImages("mine/labels.csv")
    monkeypatch.chdir(tmp_path / "mine")
    assert dataset[0][0].size == (232, 172)


def test_cifar_100_labels():
    fine, coarse, both = (Cifar100(labels=kind) for kind in ("fine", "coarse", "both"))
    assert both[0] == (fine[0][0], coarse[0][1], fine[0][1])
    assert (both.classes, both.targets) == (fine.classes, fine.targets)
    family = {fine.classes[f]: coarse.classes[c] for _, c, f in both}
    assert (family["bee"], family["bus"]) == ("insects", "vehicles_1")


@pytest.mark.parametrize(
    ("make", "args", "message"),
    [
        (Mnist, {"split": "val"}, "split must be one of train, test"),
        (Cifar100, {"labels": "all"}, "labels must be one of fine, coarse, both"),
        (TinyImageNet, {"wnids": "n07749582"}, "wnids must be a list"),
        (digits_table, {"mode": "grey"}, "mode must be one of"),
        (digits_table, {"classes": ["a", "a"]}, "each class once"),
    ],
)
def test_a_wrong_argument_is_named(make, args, message):
    with pytest.raises(ValueError, match=message):
        make(**args)


@pytest.mark.parametrize("make", PUBLISHED)
def test_an_unknown_split_is_refused(make):
    with pytest.raises(ValueError, match="split.*'training'"):
        make(split="training")
