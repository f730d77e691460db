"""Lesson 10's photo_loaders, on folders and tables as people have them."""

import multiprocessing
import os
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
import torch
from PIL import features

from helpers import locate

from .making import class_folders, paste, save, save_16_bit, save_turned, sources, table, upright


@pytest.fixture(scope="module")
def photo_loaders():
    return paste(10)["photo_loaders"]


def targets_by_name(*loaders):
    pairs = chain(*(zip(one.dataset.paths, one.dataset.targets, strict=True) for one in loaders))
    return {Path(path).name: target for path, target in pairs}


def test_groups_stay_together_and_one_line_says_what_was_read(photo_loaders, capsys):
    train, val, _ = photo_loaders(locate("photos") / "labels.csv", "group")
    numbers = [{int(Path(p).stem[4:]) - 1 for p in loader.dataset.paths} for loader in (train, val)]
    assert set(train.dataset.targets) == set(val.dataset.targets) == {0, 1, 2}
    assert numbers[0] | numbers[1] == set(range(48))
    assert {number // 4 for number in numbers[0]}.isdisjoint(n // 4 for n in numbers[1])
    assert capsys.readouterr().out == (
        "Found 48 photos: 36 for training, 12 for validation; 3 classes: ['bird', 'cat', 'dog']\n"
    )


def test_a_rare_class_within_groups_is_on_both_sides_for_every_seed(photo_loaders, tmp_path):
    path = table(tmp_path, ["common"] * 20 + ["rare"] * 4, [*range(20), 3, 7, 11, 19])
    splits = set()
    for seed in range(100):
        train, val, _ = photo_loaders(path, "group", seed=seed)
        assert set(train.dataset.targets) == set(val.dataset.targets) == {0, 1}
        assert val.dataset.targets.count(0) == 4
        splits.add(tuple(val.dataset.paths))
    assert len(splits) > 50
    assert photo_loaders(path, "group", seed=99)[1].dataset.paths == val.dataset.paths


def test_a_class_of_one_goes_to_training_and_is_named(photo_loaders, tmp_path, capsys):
    train, val, _ = photo_loaders(class_folders(tmp_path, cat=5, dog=5, lynx=1))
    assert 2 in train.dataset.targets and sorted(val.dataset.targets) == [0, 1]
    assert "cannot judge them: ['lynx']" in capsys.readouterr().out


def test_validation_is_empty_only_when_that_was_asked_for(photo_loaders, tmp_path):
    path = table(tmp_path, "aabb", "xxyy")
    with pytest.raises(ValueError, match="val_fraction=0"):
        photo_loaders(path, "group")
    for group_column in ("group", None):
        train, val, _ = photo_loaders(path, group_column, val_fraction=0)
        assert len(train.dataset) == 4 and list(val) == []
    with pytest.raises(ValueError, match="below 1, not 20"):
        photo_loaders(path, val_fraction=20)


@pytest.mark.parametrize(("count", "sizes"), [(41, [32]), (42, [32, 2])])
def test_no_training_batch_has_one_photo(photo_loaders, tmp_path, count, sizes):
    train = photo_loaders(class_folders(tmp_path, a=20, b=count - 20), size=8)[0]
    assert [len(labels) for _, labels in train] == sizes


@pytest.mark.parametrize(
    "splits",
    [
        ("Train", "Test"),
        ("training_set", "test_set"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("2023", "2024"),
    ],
)
def test_splits_are_refused_and_the_advice_works(photo_loaders, tmp_path, splits):
    first = class_folders(tmp_path / splits[0], ant=3, bee=3, cow=3)
    second = class_folders(tmp_path / splits[1], bee=1, cow=1)
    save(tmp_path / "docs" / "logo.png")
    with pytest.raises(ValueError, match="val_source="):
        photo_loaders(tmp_path)
    train, val, classes = photo_loaders(first, val_source=second)
    assert (len(train.dataset), val.dataset.targets) == (9, [1, 2])
    with pytest.raises(ValueError, match=r"Training has no photo of \['ant'\]"):
        photo_loaders(second, val_source=first)


def test_flat_splits_are_refused_but_a_class_may_be_called_train(photo_loaders, tmp_path):
    with pytest.raises(ValueError, match="look like splits"):
        photo_loaders(class_folders(tmp_path / "flat", Training=3, Testing=3))
    class_folders(class_folders(tmp_path / "contest", predict=3) / "TrainImages", a=2, b=2)
    with pytest.raises(ValueError, match="look like splits"):
        photo_loaders(tmp_path / "contest")
    for names in (["train", "valley"], ["negative_test", "positive_test"]):
        assert (
            photo_loaders(class_folders(tmp_path / names[0], **dict.fromkeys(names, 3)))[2] == names
        )
    assert len(photo_loaders(locate("tiny-imagenet") / "train")[2]) == 10


def test_the_wrong_folder_or_column_is_refused(photo_loaders, copy_sample, tmp_path):
    folder = copy_sample("photos")
    for wrong in (tmp_path, folder / "cat"):
        with pytest.raises(ValueError, match="the folder that holds class folders"):
            photo_loaders(wrong)
    for column in ("scene", "tags"):
        with pytest.raises(ValueError, match=f"Every row needs a '{column}'"):
            photo_loaders(folder / "labels.csv", column)
    with pytest.raises(ValueError, match="To name groups, give a CSV"):
        photo_loaders(folder, "group")
    with pytest.raises(ValueError, match="0.19 is no class"):
        photo_loaders(folder / "labels.csv", label_column="area")


@pytest.mark.parametrize(
    ("labels", "targets"),
    [
        (range(12), range(12)),
        ([1, 2, 5], [1, 2, 5]),
        (["3.0", "01", "10"], [3, 1, 10]),
        ([*range(11), "n/a"], range(12)),
        (["NA", 1, 3], [4, 1, 3]),
        ([-1, 0, 1], [2, 0, 1]),
        ([2024, 2023], [1, 0]),
        (["NA", "None"], [0, 1]),
    ],
)
def test_numbers_stay_and_other_labels_are_names(photo_loaders, tmp_path, labels, targets):
    train, _, classes = photo_loaders(table(tmp_path, labels), val_fraction=0)
    assert train.dataset.targets == list(targets) and len(classes) == max(targets) + 1


def test_two_tables_with_their_own_folders_and_a_leak(photo_loaders, tmp_path, capsys):
    root = locate("mnist-csv")
    train, val, classes = photo_loaders(
        root / "mnist_train.csv",
        val_source=root / "mnist_valid.csv",
        image_dir=(root / "mnist_train", root / "mnist_valid"),
        file_column="File Name",
        label_column="Class Label",
    )
    assert (len(train.dataset), len(val.dataset), val.dataset.targets[0]) == (300, 60, 8)
    assert "leak" not in capsys.readouterr().out
    first, second = table(tmp_path / "a", "ab", "xy"), table(tmp_path / "b", "ab", "yz")
    photo_loaders(first, "group", val_source=second)
    assert "A leak! Files or groups on both sides: 1, such as y" in capsys.readouterr().out
    photo_loaders(
        first, "group", val_source=table(tmp_path / "c", "ab", "vw"), image_dir=first.parent
    )
    assert "on both sides: 2" in capsys.readouterr().out


def test_every_kind_of_picture_is_read_and_the_rest_is_counted(photo_loaders, tmp_path, capsys):
    endings = [".jpg", ".JPEG", ".jfif", ".ppm", ".webp", ".tif"]
    if "avif" in features.get_supported_modules():
        endings.append(".avif")
    for ending in endings:
        save(tmp_path / "a" / f"photo{ending}")
    for name in ("b/deep/er.png", "loose.png", ".ipynb_checkpoints/c.png", "__MACOSX/a/c.png"):
        save(tmp_path / name)
    (tmp_path / "a" / "._photo.jpg").write_bytes(b"resource fork")
    (tmp_path / "a" / "raw.CR2").write_bytes(b"not for Pillow")
    train, _, classes = photo_loaders(tmp_path, size=8, val_fraction=0)
    assert classes == ["a", "b"] and len(next(iter(train))[0]) == len(endings) + 1
    assert (
        "2 files that are not photos in a class folder: ['raw.CR2', 'loose.png']"
        in capsys.readouterr().out
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows lets only some users make links")
def test_links_are_followed_but_not_round_a_loop(photo_loaders, tmp_path):
    folder = class_folders(tmp_path / "photos", a=2)
    (folder / "b").symlink_to(class_folders(tmp_path / "elsewhere", b=3) / "b")
    (folder / "a" / "up").symlink_to(folder)
    assert photo_loaders(folder, val_fraction=0)[0].dataset.targets == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "cause"), [("cut.jpg", "cut.jpg"), ("a.HEIC", "pillow-heif"), ("deep.png", "16 or 32")]
)
def test_a_photo_that_cannot_be_read_is_named(photo_loaders, tmp_path, name, cause):
    path = class_folders(tmp_path, a=2, b=2) / "a" / name
    if name == "deep.png":
        save_16_bit(path)
    else:
        path.write_bytes(b"\xff\xd8\xff")
    with pytest.raises(OSError, match=cause) as error:
        list(photo_loaders(tmp_path, size=8, val_fraction=0)[0])
    assert name in str(error.value)


@pytest.mark.parametrize("size", [(4032, 3024), (2900, 2900), (1440, 1440), (3000, 700)])
def test_a_jpeg_is_decoded_small_but_no_crop_is_enlarged(photo_loaders, tmp_path, size):
    save_turned(tmp_path / "a" / "a.jpg", upright(size))
    save(tmp_path / "b" / "b.jpg")
    dataset = photo_loaders(tmp_path, val_fraction=0)[0].dataset
    crop, dataset.transform = dataset.transform.transforms[0], lambda picture: picture
    picture = dataset[0][0]
    assert picture.width / picture.height == pytest.approx(size[0] / size[1], rel=0.01)
    assert picture.getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=5)
    assert min(picture.size) < 2 * 368
    boxes = [crop.make_params([picture]) for _ in range(300)]
    assert min(min(box["height"], box["width"]) for box in boxes) >= 224


def test_transparent_parts_are_white(tmp_path):
    path = save(tmp_path / "clear.png", (0, 0, 0, 0), mode="RGBA")
    assert paste(10)["read_photo"](path, 8).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_in_a_cell_spawned_workers_are_refused_at_once(photo_loaders, monkeypatch, method):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: method)
    with pytest.raises(RuntimeError, match="photos.py"):
        photo_loaders(locate("photos"), num_workers=1)


FROM_A_FILE = """
import multiprocessing, sys, torch
from photos import photo_loaders
multiprocessing.set_start_method("spawn")
val = photo_loaders(sys.argv[1], size=8, num_workers=1)[1]
assert val.num_workers == 1
torch.save(next(iter(val)), "batch.pt")
"""


def test_in_a_file_spawned_workers_give_the_same_batch(photo_loaders, tmp_path):
    (tmp_path / "photos.py").write_text(sources(10)[0], encoding="utf-8")
    subprocess.run([sys.executable, "-c", FROM_A_FILE, locate("photos")], cwd=tmp_path, check=True)
    alone = next(iter(photo_loaders(locate("photos"), size=8)[1]))
    torch.testing.assert_close(torch.load(tmp_path / "batch.pt"), alone)


def test_real_photos_and_a_real_table(photo_loaders, real_data):
    root = real_data / "tiny-imagenet-200"
    with pytest.raises(ValueError, match="val_source="):
        photo_loaders(root)
    train, val, classes = photo_loaders(root / "train", size=32)
    assert (len(classes), len(train.dataset), len(val.dataset)) == (200, 2400, 600)
    for path, target in zip(val.dataset.paths, val.dataset.targets, strict=True):
        assert Path(path).name.startswith(classes[target])
    assert sum(len(labels) for _, labels in val) == 600

    (path,) = real_data.rglob("mnist_train.csv")
    columns = {"file_column": "File Name", "label_column": "Class Label"}
    loaders = photo_loaders(path, image_dir=path.with_suffix(""), **columns)[:2]
    rows = [line.split(",") for line in path.read_text().split()[3:]]
    assert targets_by_name(*loaders) == {name: int(label) for label, name in rows}


def test_list_photos_keeps_a_tables_other_columns():
    listed = paste(10)["list_photos"](locate("photos") / "labels.csv")
    assert list(listed) == ["file", "label", "group", "area", "tags"]
    assert listed["group"][4] == "scene_02" and Path(listed["file"][4]).is_file()
