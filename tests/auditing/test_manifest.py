"""What to keep and what to leave out: the manifest, and the page that shows the same."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image, ImageEnhance
from torchvision.datasets import ImageFolder

from helpers import audit, locate

from ..making import audited, picture, write

EXPECTED = {  # each file's problem, and a name for its group
    "train/a/alone.jpg": ("", "alone"),
    "train/a/cut.jpg": ("unreadable", "cut"),
    "train/a/exact.bmp": ("", "exact"),
    "train/a/exact.png": ("duplicate", "exact"),
    "train/a/large.jpg": ("", "large"),
    "train/a/a  small one.jpg": ("duplicate", "large"),
    "train/a/shot1.jpg": ("", "shot"),
    "train/a/shot2.jpg": ("", "shot"),
    "train/a/both.jpg": ("label-conflict", "both"),
    "train/b/both.jpg": ("label-conflict", "both"),
    "train/b/leak.jpg": ("leak", "leak"),
    "train/b/leak2.jpg": ("leak", "leak"),
    "val/a/other.jpg": ("", "other"),
    "val/b/leak.jpg": ("", "leak"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("set"), dict.fromkeys(EXPECTED, b"x"))
    photos = sorted(locate("waste").glob("paper/*"))[::20]
    groups = sorted({group for _, group in EXPECTED.values()})
    for name, (_, group) in EXPECTED.items():
        if group != "cut":
            Image.open(photos[groups.index(group)]).save(folder / name)
    for name in ("train/a/a  small one.jpg", "val/b/leak.jpg"):
        Image.open(folder / name).reduce(2).save(folder / name)
    shot = folder / "train/a/shot2.jpg"
    ImageEnhance.Brightness(Image.open(shot)).enhance(0.9).save(shot)
    return folder


def decisions(table, folder):
    names = [Path(file).relative_to(folder).as_posix() for file in table["file"]]
    groups = {
        (number, EXPECTED[name][1]) for number, name in zip(table["group"], names, strict=True)
    }
    assert len(groups) == table["group"].nunique() == len({name for _, name in groups})
    return dict(zip(names, table["problem"], strict=True))


@pytest.mark.parametrize("order", [("train", "val"), ("val", "train")])
def test_every_image_has_a_row_and_what_is_kept_is_clean(order, folder, tmp_path):
    splits = {name: ImageFolder(folder / name) for name in order}
    table = audit(splits).manifest()
    assert list(table) == ["split", "index", "file", "label", "group", "problem"]
    assert decisions(table, folder) == {name: problem for name, (problem, _) in EXPECTED.items()}
    for split, index, file, label in table.iloc[:, :4].values:
        assert splits[split].samples[index] == (file, "ab".index(label))

    shutil.copytree(folder, tmp_path / "kept")
    for file in table.loc[table["problem"] != "", "file"]:
        (tmp_path / "kept" / Path(file).relative_to(folder)).unlink()
    assert audited(tmp_path / "kept").findings == {}


def test_the_command_writes_the_same_table(folder, tmp_path):
    assert audited(folder, "--manifest", tmp_path / "all.csv").status == 1
    table = audit({name: ImageFolder(folder / name) for name in ("train", "val")}).manifest()
    written = pd.read_csv(tmp_path / "all.csv", keep_default_na=False)
    assert written.values.tolist() == table.values.tolist()


def test_a_bad_label_is_left_out_and_never_the_copy_that_is_kept(tmp_path):
    write(tmp_path, {"1.png": 1, "2.png": 1, "t.csv": "1.png,\n2.png,cat\ngone.png,cat"})
    audited(tmp_path / "t.csv", "--manifest", tmp_path / "all.csv")
    problems = pd.read_csv(tmp_path / "all.csv", keep_default_na=False)["problem"]
    assert problems.tolist() == ["bad-label", "", "missing"]


def test_images_with_no_files_have_rows_too():
    table = audit({"all": [picture(1), picture(2), picture(1)]}).manifest()
    assert table[["file", "group"]].values.tolist() == [[None, 0], [None, 1], [None, 0]]


def test_the_real_sample_holds_one_picture_under_two_labels():
    table = audit({"all": ImageFolder(locate("waste"))}).manifest()
    conflicts = table.loc[table["problem"] == "label-conflict", "file"]
    assert {"glass389", "plastic332"} <= {Path(file).stem for file in conflicts}


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_in_a_browser_a_pair_can_be_told_apart_and_enlarged(width, folder, browser_page, server):
    audited(folder, "--html", server.folder / "a.html")
    page = browser_page
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(f"{server.url}/a.html")
    page.get_by_text("Notes, which are not faults").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for name, (problem, group) in EXPECTED.items():
        for caption in page.locator("figcaption").all_inner_texts():
            if str(folder / name) in caption:
                assert caption.startswith("leave out" if problem else "keep")
                break
        else:
            assert group in ("alone", "other")

    small, large = page.locator("#near-leak figure").all()
    assert "72 × 96" in small.inner_text() or "96 × 72" in small.inner_text()
    assert "kB" in large.inner_text() and "192" in large.inner_text()
    assert small.bounding_box()["y"] == large.bounding_box()["y"]
    image = large.locator("img")
    before = image.bounding_box()
    image.click()
    assert image.bounding_box()["height"] == 700 and image.bounding_box()["width"] > 0.9 * width
    image.click()
    assert image.bounding_box()["height"] == before["height"]
