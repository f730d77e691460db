"""Lesson 32's shrink_photos, which must never harm a file."""

import numpy as np
import pytest
from PIL import Image

from ..test_writing import full_disk, posix_only
from .making import paste, save, save_16_bit, save_turned, upright


@pytest.fixture
def shrink():
    return paste(32)["shrink_photos"]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "photos"
    save_turned(folder / "a" / "turned.JPG", upright((600, 900)))
    save_turned(folder / "a" / "turned.png", upright((10, 20)))
    save(folder / "b" / "deep" / "wide.webp", size=(400, 100))
    (folder / "labels.csv").write_text("file,label")
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_same_tree_small_and_upright(shrink, source, tmp_path):
    before, small = contents(source), tmp_path / "small"
    assert shrink(str(source), str(small), 50) == {}
    assert contents(source) == before and contents(small).keys() == before.keys()
    sizes = {"a/turned.JPG": (50, 75), "a/turned.png": (10, 20), "b/deep/wide.webp": (200, 50)}
    for name, size in sizes.items():
        with Image.open(small / name) as copy:
            assert copy.size == size and not copy.getexif()
            assert copy.getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=8)
    assert contents(small)["labels.csv"] == before["labels.csv"]


def test_what_was_not_copied_is_listed(shrink, source, tmp_path, capsys):
    (source / "cut.jpg").write_bytes((source / "a" / "turned.JPG").read_bytes()[:2000])
    (source / "film.mov").write_bytes(b"")
    assert sorted(shrink(source, tmp_path / "small")) == ["cut.jpg", "film.mov"]
    assert "cut.jpg" in capsys.readouterr().out and len(contents(tmp_path / "small")) == 4


@pytest.mark.parametrize("destination", [".", "small", "..", "../photos/a/../small", "../other"])
def test_it_writes_only_a_new_folder_outside_its_source(shrink, source, destination):
    save(source.parent / "other" / "a" / "turned.png")
    before = contents(source.parent)
    with pytest.raises(ValueError, match="new folder"):
        shrink(source, source / destination)
    assert contents(source.parent) == before


def test_a_mistyped_folder_is_named(shrink, tmp_path):
    with pytest.raises(FileNotFoundError, match="fotos"):
        shrink(tmp_path / "fotos", tmp_path / "small")


@posix_only
def test_a_full_disk_leaves_nothing_and_the_same_call_then_finishes(shrink, source, tmp_path):
    with pytest.raises(OSError), full_disk(500):  # room for all but the JPEG
        shrink(source, tmp_path / "small")
    assert list(tmp_path.iterdir()) == [source]
    assert shrink(source, tmp_path / "small") == {}


def test_scans_and_transparent_pictures_keep_their_values(shrink, tmp_path):
    save_16_bit(tmp_path / "odd" / "deep.png")
    save(tmp_path / "odd" / "clear.png", (0, 0, 0, 0), mode="RGBA")
    Image.new("1", (100, 100), 1).save(tmp_path / "odd" / "fax.tif", compression="group4")
    assert shrink(tmp_path / "odd", tmp_path / "small", 4) == {}
    for name, value in {"deep.png": 30000, "clear.png": 0, "fax.tif": 255}.items():
        with Image.open(tmp_path / "small" / name) as copy:
            assert copy.height == 4 and (np.array(copy) == value).all()


def test_a_heic_photo(shrink, source, tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (128, 64))).save(source / "a.HEIC")
    assert shrink(source, tmp_path / "small", 32) == {}
    assert pillow_heif.open_heif(tmp_path / "small" / "a.HEIC").size == (64, 32)
