"""The command on folders as public sets and students lay them out."""

import json
import os
import re

import numpy as np
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from helpers import audit
from helpers.__main__ import main

from ..making import audited, write


def images(names, **more):
    return {**dict.fromkeys(names.split()), **more}


def classes_in(*folders):
    return {f"{folder}/{name}/1.png": None for folder in folders for name in ("cat", "dog")}


def table(header, *rows):
    return "\n".join([header, *rows]) + "\n"


def coco(*names):
    return json.dumps({"images": [{"file_name": name} for name in names], "annotations": []})


BOX, VOC = "0 0.5 0.5 0.2 0.2\n", "<annotation></annotation>"
PIXELS = ",".join(f"pixel{number}" for number in range(12))
TWO = [("train", 2, 2), ("val", 2, 2)]
UNLABELLED = [("train", 1, 0), ("val", 1, 0)]

# Each has its files, the splits as (name, images, classes), and the findings.
LAYOUTS = {
    "other names": (classes_in("Testing", "Training"), [("Training", 2, 2), ("Testing", 2, 2)], {}),
    "nested twice": (
        classes_in("set/seg_train/seg_train", "set/seg_test/seg_test"),
        [("seg_train", 2, 2), ("seg_test", 2, 2)],
        {},
    ),
    "beside docs": (classes_in("train", "val") | {"docs/about.md": "Hello"}, TWO, {}),
    "beside pictures": (classes_in("train", "val") | images("docs/a.png"), TWO, {"skipped": 1}),
    "a class called train": (images("train/train/1.png train/car/1.png"), [("train", 2, 2)], {}),
    "a class called meta": (images("meta/1.png cat/1.png"), [("data", 2, 2)], {}),
    "classes that sound like masks": (
        images("with_mask/1.png without_mask/1.png"),
        [("data", 2, 2)],
        {},
    ),
    "lists of names": (
        classes_in("images") | {"meta/train.txt": "cat/1\ndog/1", "meta/val.txt": "dog/1\ndog/2"},
        TWO,
        {"missing": 1, "leak": 1},
    ),
    "a table that is in a folder of its own, alone": (
        images("images/1.png") | {"tables/train.csv": "1.png,cat"},
        [("data", 1, 0)],
        {"skipped": 1},
    ),
    "two domains": (
        {"trainA/1.png": 1, "trainB/1.png": 2, "testA/1.png": 1, "testB/1.png": 3},
        [("trainA", 1, 0), ("trainB", 1, 0), ("testA", 1, 0), ("testB", 1, 0)],
        {"leak": 1},
    ),
    "classes beside splits": (classes_in(".", "train", "val"), TWO, {"skipped": 2}),
    "VOC with previews": (
        images("JPEGImages/1.png") | {"Annotations/1.xml": VOC, "AnnotationsPreview/1.png": 9},
        [("data", 1, 0)],
        {},
    ),
    "masks with a legend": (
        {"train/a.png": 1, "train/a_mask.png": 5, "val/b.png": 1, "val/b_mask.png": 5}
        | {"train/_classes.csv": table("Pixel Value, Class", "0, background", "1, leaf")},
        UNLABELLED,
        {"leak": 1},
    ),
    "rows of boxes, which are no duplicates": (
        images("1.png 2.png") | {"all.csv": table("file,label", "1.png,a", "1.png,b", "2.png,b")},
        [("all", 2, 2)],
        {"bad-label": 1},
    ),
    "every suffix": (images("a/1.jfif a/2.AVIF b/3.jpe b/4.tga"), [("data", 4, 2)], {}),
    "tables beside images": (
        images("images/1.png images/2.png")
        | {"train.csv": "1.png,cat\n2.png,dog\n3.png,cat", "val_labels.csv": "2.png,dog"},
        [("train", 3, 2), ("val_labels", 1, 2)],
        {"missing": 1, "leak": 1},
    ),
    "tables in a folder of their own": (
        images("images/1.png images/2.png") | {"t/train.txt": "1.png 0", "t/val.txt": "2.png 0"},
        [("train", 1, 1), ("val", 1, 1)],
        {},
    ),
    "one table beside splits": (
        images("train/1.png train/2.png test/9.png")
        | {
            "labels.csv": table("id,label", "1,pug", "2,lab", "3,pug"),
            "sample_submission.csv": "id",
        },
        [("train", 3, 2), ("test", 1, 0)],
        {"missing": 1},
    ),
    "one table for both splits": (
        images("train/1.png val/1.png")
        | {"all.csv": table("file,label", "val/1.png,a", "train/1.png,b", "val/2.png,")},
        [("train", 1, 2), ("val", 2, 2)],
        {"missing": 1, "bad-label": 1},
    ),
    "a table in each split": (
        images("train/1.png valid/1.png")
        | {
            "train/_classes.csv": table("filename,a,b", "1.png,1,0", "2.png,0,1"),
            "valid/_classes.csv": table("filename,b,a", "1.png,1,0"),
        },
        [("train", 2, 2), ("valid", 1, 2)],
        {"missing": 1},
    ),
    "a competition": (
        images("train_images/1.png train_images/2.png test_images/1.png")
        | {
            "train.csv": table("id,site,target", "1,arm,0", "2,leg,1"),
            "test.csv": table("id,site", "1,arm"),
        },
        [("train", 2, 2), ("test", 1, 2)],
        {},
    ),
    "colour pixels": (
        {
            "train.csv": table(f"{PIXELS},label", "1," * 12 + "0", "2," * 12 + "1"),
            "test.csv": table(PIXELS, "2," * 11 + "2"),
        },
        [("train", 2, 2), ("test", 1, 2)],
        {"leak": 1},
    ),
    "images that no row lists": (
        images("1.png 2.png 3.png") | {"labels.csv": "1.png,cat"},
        [("labels", 1, 1)],
        {"skipped": 2},
    ),
    "a table that gives no classes": (
        classes_in(".") | {"sizes.csv": table("file,bytes", "cat/1.png,9", "dog/1.png,9")},
        [("data", 2, 2)],
        {"skipped": 1},
    ),
    "a table of under half the images": (
        classes_in(".") | images("cat/2.png") | {"labels.csv": "cat/1.png,sick"},
        [("data", 3, 2)],
        {"skipped": 1},
    ),
    "a workbook": (
        images("images/1.png") | {"labels.xlsx": b"PK"},
        [("data", 1, 0)],
        {"skipped": 1},
    ),
    "labels for MATLAB": (
        images("jpg/1.png") | {"labels.mat": b"x"},
        [("data", 1, 0)],
        {"skipped": 1},
    ),
    "scans": (images("a/logo.png") | {"b/1.dcm": b"x"}, [("data", 1, 0)], {"skipped": 1}),
    "two spellings": (
        {"sea lion/1.png": 1, "sealion/1.png": 2},
        [("data", 2, 2)],
        {"odd-labels": 2},
    ),
    "a folder for each image": (
        {f"{number}/1.png": number for number in range(20)},
        [("data", 20, 20)],
        {"odd-labels": 20},
    ),
}


@pytest.mark.parametrize(("files", "splits", "findings"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(files, splits, findings, tmp_path):
    result = audited(write(tmp_path / "data", files))
    assert (result.splits, result.findings) == (splits, findings)


DETECTION = {
    "YOLO boxes": {"images/train/1.png": 1, "images/val/2.png": 1, "labels/train/1.txt": BOX},
    "YOLO boxes,": {"train/images/1.png": 1, "val/images/2.png": 1, "train/labels/1.txt": BOX},
    "YOLO": {"images/1.png": 1, "images/2.png": 1, "labels/1.txt": BOX}
    | {"train.txt": "./images/1.png", "val.txt": "/content/images/2.png"},
    "COCO annotations": {"train/1.png": 1, "val/2.png": 1, "annotations/all.json": coco("1.png")},
    "COCO": {"images/1.png": 1, "images/2.png": 1}
    | {"annotations/train.json": coco("1.png"), "annotations/val.json": coco("2.png")},
    "VOC": {"JPEGImages/1.png": 1, "JPEGImages/2.png": 1, "SegmentationClass/1.png": 5}
    | {"Annotations/1.xml": VOC, "ImageSets/Main/train.txt": "1", "ImageSets/Main/val.txt": "2"},
    "a table of boxes": {"train/1.png": 1, "val/2.png": 1}
    | {"train/boxes.csv": table("filename,class,xmin", "1.png,cat,3", "1.png,dog,5")},
    "masks": {"train/1.png": 1, "val/2.png": 1, "trainannot/1.png": 5, "valannot/2.png": 5},
    "masks or": {"train/1.png": 1, "val/2.png": 1, "train/1_mask.png": 5, "val/2_mask.png": 5},
}


@pytest.mark.parametrize("left", DETECTION)
def test_the_images_of_a_detection_set_are_audited_by_split(left, tmp_path):
    result = audited(write(tmp_path, DETECTION[left]))
    assert (result.splits, result.findings) == (UNLABELLED, {"leak": 1})
    note = result.messages["not-checked"]
    assert left in note
    assert re.search("[Ll]esson 23" if "masks" in left else "[Ll]esson 24", note)


@pytest.mark.parametrize(
    ("files", "named", "splits"),
    [
        (classes_in("Pictures") | images("Previews/a.png"), ["Pictures"], [("Pictures", 2, 2)]),
        (classes_in("data/train", "data/val") | images("plots/1.png"), ["data"], TWO),
        (classes_in("2023", "2024"), ["2023", "2024"], [("2023", 2, 2), ("2024", 2, 2)]),
        (images("train/1.png car/1.png"), ["train"], [("train", 1, 0)]),
    ],
)
def test_folders_that_may_not_be_classes_are_refused_with_those_to_give(
    files, named, splits, tmp_path
):
    paths = [write(tmp_path, files) / name for name in named]
    assert all(str(path) in audited(tmp_path).error for path in paths)
    assert audited(*paths).splits == splits


def test_a_table_that_fits_two_folders_needs_image_dir(tmp_path):
    write(
        tmp_path, images("train/1.png test/1.png test/2.png") | {"labels.csv": "1.png,a\n2.png,b"}
    )
    assert "--image-dir" in audited(tmp_path).error
    assert audited(tmp_path, "--image-dir", tmp_path / "train").findings == {"missing": 1}


@pytest.mark.parametrize(
    ("name", "content"), [("all.xml", "<annotations></annotations>"), ("1.json", '{"shapes": []}')]
)
def test_boxes_that_no_recipe_reads_are_sent_to_none(name, content, tmp_path):
    note = audited(write(tmp_path, {"images/1.png": 1, name: content})).messages["not-checked"]
    assert name in note and "read_" not in note


def test_what_was_skipped_can_be_given_as_a_path(tmp_path):
    write(tmp_path, classes_in("train", "val", "extra"))
    assert "extra/cat/1.png" in audited(tmp_path).messages["skipped"]
    result = audited(tmp_path, tmp_path / "extra")
    assert (result.splits, result.findings) == ([*TWO, ("extra", 2, 2)], {})


def test_of_several_tables_the_user_names_one(tmp_path):
    write(tmp_path, images("1.png") | {"mine.csv": "1.png,cat", "yours.csv": "1.png,dog"})
    assert "mine.csv, yours.csv" in audited(tmp_path).error
    assert audited(tmp_path / "mine.csv").splits == [("mine", 1, 1)]


def test_a_named_column_may_be_absent_from_the_test_table(tmp_path):
    tables = {"train.csv": table("id,age,kind", "1,3,cat"), "test.csv": table("id,age", "1,5")}
    write(tmp_path, images("train/1.png test/1.png") | tables)
    assert "--label-column" in audited(tmp_path).error
    result = audited(tmp_path, "--label-column", "kind")
    assert result.findings == {} and "no labels" in result.layouts[1]


def test_a_table_that_gave_way_to_class_folders_says_why(tmp_path):
    rows = table("file,kind,age", "cat/1.png,cat,3", "dog/1.png,dog,4")
    write(tmp_path, classes_in(".") | {"pets.csv": rows})
    result = audited(tmp_path)
    assert result.findings == {"skipped": 1} and "--label-column" in result.layouts[0]
    assert audited(tmp_path, "--label-column", "kind").findings == {}


def test_an_option_that_would_do_nothing_is_refused(tmp_path):
    write(tmp_path, classes_in("."))
    assert "leave them out" in audited(tmp_path, "--label-column", "kind").error
    assert audited(tmp_path).status == 0


def test_the_head_says_what_was_read_and_what_was_not(tmp_path, capsys):
    content = "Datei,Klasse,label\n1.png,x,кошка\n".encode("cp1251")
    write(tmp_path, {"pics/1.png": 1, "train.csv": content, "notes.doc": "x"})
    assert main(["audit", str(tmp_path)]) == 0
    head = capsys.readouterr().out.split("\n\n")[0]
    said = ["1 image, 1 class", str(tmp_path / "train.csv"), "column 'Datei'", "column 'label'"]
    said += ["not using 'Klasse'", str(tmp_path / "pics"), "êîøêà", "--encoding", "notes.doc"]
    assert [part for part in said if part not in head] == []
    assert [part for part in said[1:] if part not in audited(tmp_path).layouts[0]] == []
    assert "Unicode" not in audited(tmp_path, "--encoding", "cp1251").layouts[0]


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make symbolic links")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("train/cat/up", ".."),
        ("train/cat/top", "../.."),
        ("train/all", "."),
        ("train/cat/d", "../dog"),
    ],
)
def test_a_loop_of_links_gives_each_file_once(name, target, tmp_path):
    write(tmp_path, classes_in("train", "val"))
    link(tmp_path / name, target)
    result = audited(tmp_path)
    assert (result.splits, result.findings) == (TWO, {})


def test_splits_may_be_links(tmp_path):
    write(tmp_path, classes_in("store/a", "store/b"))
    (tmp_path / "set").mkdir()
    link(tmp_path / "set/train", tmp_path / "store/a")
    link(tmp_path / "set/val", tmp_path / "store/b")
    assert (audited(tmp_path / "set").splits, audited(tmp_path / "set").findings) == (TWO, {})


def test_a_folder_that_cannot_be_listed_is_a_finding(tmp_path, monkeypatch):
    write(tmp_path, "cat/1.png dog/1.png fox/1.png")
    scandir = os.scandir

    def refusing(path):  # permissions would not stop an administrator
        if os.path.basename(path) == "dog":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = audited(tmp_path)
    assert result.findings == {"skipped": 1} and "dog" in result.messages["skipped"]


def test_dim_images_are_compared_as_they_are_stored(tmp_path):
    for name, value in [("1.png", 10), ("2.png", 20), ("3.tif", 20)]:
        dtype = np.int32 if name.endswith("tif") else np.uint16
        Image.fromarray(np.array([[0, value]], dtype)).save(tmp_path / name)
    result = audited(tmp_path)
    assert result.findings == {"duplicate": 1} and "1.png" not in result.messages["duplicate"]
    assert "(one of 3) comes out nearly black" in result.layouts[0]


def test_checkpoint_copies_are_clutter_and_no_duplicates(tmp_path):
    write(tmp_path, {"a/1.png": 1, "a/.ipynb_checkpoints/1-checkpoint.png": 1, "b/2.png": 2})
    report = audit({"train": ImageFolder(tmp_path)})
    assert report.findings == []
    assert "1-checkpoint.png" in {note.kind: note.message for note in report.notes}["clutter"]
    assert ".ipynb_checkpoints" in audited(tmp_path).messages["clutter"]


def test_two_paths_of_one_name_stay_apart(tmp_path):
    write(tmp_path, {"old/photos/1.png": 1, "new/photos/1.png": 1})
    result = audited(tmp_path / "old/photos", tmp_path / "new/photos")
    assert len({name for name, *_ in result.splits}) == 2 and result.findings == {"leak": 1}


def test_a_folder_of_several_published_sets_is_refused(copy_sample, tmp_path):
    mnist, _ = copy_sample("mnist"), copy_sample("cifar-100-python")
    assert "mnist, cifar100" in audited(tmp_path).error
    assert [name for name, *_ in audited(mnist, "--exact-only").splits] == ["train", "test"]
