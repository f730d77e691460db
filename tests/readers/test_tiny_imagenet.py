import shutil
from pathlib import Path

import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from helpers import DataError, TinyImageNet, locate

LEMON, KOALA = "n07749582", "n01882714"


@pytest.fixture
def root(copy_sample):
    return copy_sample("tiny-imagenet-200")


def annotations(root):
    lines = (root / "val" / "val_annotations.txt").read_text().splitlines()
    return [tuple(line.split("\t")[:2]) for line in lines]


def named_items(dataset):
    pairs = zip(dataset.paths, dataset.targets, strict=True)
    return [(Path(path).name, dataset.wnids[label]) for path, label in pairs]


def test_labels_follow_the_unsorted_wnids_file(root):
    train, val, test = (TinyImageNet(root, split) for split in ("train", "val", "test"))
    assert train.wnids == (root / "wnids.txt").read_text().split() != sorted(train.wnids)
    assert train.classes[:3] == ["lemon", "basketball", "pizza"]
    assert all(name.startswith(wnid) for name, wnid in named_items(train))
    assert named_items(val) == annotations(root)
    assert test.targets == [-1] * 20 and test.paths[10].endswith("test_10.JPEG")


def test_sorted_wnids_give_image_folders_items_grey_files_included():
    theirs = ImageFolder(locate("tiny-imagenet") / "train")
    ours = TinyImageNet(wnids=theirs.classes)
    assert any(Image.open(path).mode == "L" for path in ours.paths)
    assert [(i.tobytes(), n) for i, n in ours] == [(i.tobytes(), n) for i, n in theirs]


def test_wnids_choose_and_order_the_classes(root):
    val = TinyImageNet(root, "val", wnids=[KOALA, LEMON])
    assert val.classes == ["koala", "lemon"]
    assert named_items(val) == [pair for pair in annotations(root) if pair[1] in (KOALA, LEMON)]


@pytest.mark.parametrize("keep_annotations", [True, False])
@pytest.mark.parametrize("inner", ["", "images"])
def test_val_sorted_into_class_folders(inner, keep_annotations, root):
    expected = annotations(root)
    for name, wnid in expected:
        (root / "val" / wnid / inner).mkdir(parents=True, exist_ok=True)
        (root / "val" / "images" / name).rename(root / "val" / wnid / inner / name)
    if not keep_annotations:
        (root / "val" / "val_annotations.txt").unlink()
    assert named_items(TinyImageNet(root, "val")) == expected


def test_line_ends_and_clutter_change_nothing(root):
    for path in (root / "wnids.txt", root / "words.txt", root / "val" / "val_annotations.txt"):
        path.write_bytes(path.read_bytes().strip().replace(b"\n", b"\r\n"))
    for folder in (root / "train", root / "train" / LEMON / "images", root / "val" / "images"):
        for name in (".DS_Store", "._a.JPEG", "Thumbs.db", "__MACOSX/a.JPEG", ".ipynb_x/a.JPEG"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).touch()
    for split in ("train", "val"):
        assert named_items(TinyImageNet(root, split)) == named_items(TinyImageNet(split=split))


def test_a_class_taken_out_of_wnids_is_left_out_aloud(root):
    (root / "wnids.txt").write_text((root / "wnids.txt").read_text().replace(LEMON, ""))
    with pytest.warns(UserWarning, match=LEMON):
        val = TinyImageNet(root, "val")
    assert (len(val), len(val.classes)) == (72, 9)


@pytest.mark.parametrize(
    ("gone", "split", "message"),
    [
        (f"train/{LEMON}", "train", LEMON),
        ("val/images/val_7.JPEG", "val", "val_7.JPEG"),
        ("val/val_annotations.txt", "val", "val_annotations.txt"),
        ("words.txt", "val", "words.txt"),
        ("test", "test", "200.test"),
    ],
)
def test_what_is_missing_is_named(gone, split, message, root):
    shutil.move(root / gone, root.parent / "gone")
    with pytest.raises(DataError, match=message):
        TinyImageNet(root, split)


def test_an_unlisted_or_misplaced_val_image_is_named(root):
    images = root / "val" / "images"
    shutil.copy(images / "val_0.JPEG", images / "extra.JPEG")
    with pytest.raises(DataError, match="extra.JPEG"):
        TinyImageNet(root, "val")
    (root / "val" / LEMON).mkdir()
    (images / "extra.JPEG").rename(root / "val" / LEMON / "val_0.JPEG")
    with pytest.raises(DataError, match="val_0.JPEG.*n04465501"):
        TinyImageNet(root, "val")
    (root / "val" / LEMON).rename(root / "val" / "n04465501")
    assert TinyImageNet(root, "val").targets == TinyImageNet(split="val").targets


def test_an_added_class_counts(root):
    shutil.copytree(root / "train" / LEMON, root / "train" / "n07753592")
    with (root / "wnids.txt").open("a") as file:
        file.write("n07753592")
    train = TinyImageNet(root)
    assert train.classes[10:] == ["banana"] and train.targets.count(10) == 20


@pytest.mark.parametrize(("wnid", "file"), [(LEMON, "wnids.txt"), ("n00000000", "words.txt")])
def test_an_id_that_is_repeated_or_has_no_name_is_refused(wnid, file, root):
    with (root / "wnids.txt").open("a") as wnids:
        wnids.write(wnid)
    with pytest.raises(DataError, match=f"{file}.*{wnid}"):
        TinyImageNet(root, "val")
