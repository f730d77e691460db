"""Lesson 10's shrink_photos, which must never harm a file."""

import os
from pathlib import Path

import pytest
from PIL import Image

from .making import paste, save, save_16_bit, save_turned, upright


@pytest.fixture
def shrink():
    return paste(10)["shrink_photos"]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "photos"
    save_turned(folder / "a" / "turned.JPG", upright((600, 900)))
    save_turned(folder / "a" / "turned.png", upright((10, 20)))
    save(folder / "b" / "deep" / "wide.webp", size=(400, 100))
    save(folder / "b" / "small.jpg")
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
    for name in ("b/small.jpg", "labels.csv"):
        assert contents(small)[name] == before[name]


def test_what_was_not_copied_is_listed(shrink, source, tmp_path, capsys):
    (source / "a" / "cut.jpg").write_bytes((source / "a" / "turned.JPG").read_bytes()[:2000])
    (source / "film.mov").write_bytes(b"")
    save_16_bit(source / "scan.png")
    problems, said = shrink(source, tmp_path / "small"), capsys.readouterr().out
    assert sorted(path.name for path in problems) == ["cut.jpg", "film.mov", "scan.png"]
    assert all(path.name in said for path in problems) and "5 of 8 files" in said
    assert len(contents(tmp_path / "small")) == 5


@pytest.mark.parametrize("destination", [".", "small", "a", "..", "../photos/a/.."])
def test_it_writes_neither_into_its_source_nor_round_it(shrink, source, destination):
    before = contents(source.parent)
    with pytest.raises(ValueError, match="Choose a destination beside"):
        shrink(source, source / destination)
    assert contents(source.parent) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows lets only some users make links")
def test_nor_through_a_link(shrink, source, tmp_path):
    before = contents(source)
    (tmp_path / "small").mkdir()
    (tmp_path / "small" / "a").symlink_to(source / "b")
    assert "back into the source" in shrink(source, tmp_path / "small")[source / "a" / "turned.JPG"]
    assert contents(source) == before


def test_an_interrupted_run_carries_on(shrink, source, tmp_path, monkeypatch):
    shrink(source, tmp_path / "whole", 50)
    write, small = Path.write_bytes, tmp_path / "small"

    def stop_halfway(path, data):
        if "wide" not in path.name:
            return write(path, data)
        write(path, data[:10])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", stop_halfway)
        shrink(source, small, 50)
    assert not (small / "b" / "deep" / "wide.webp").exists()
    done = (small / "a" / "turned.JPG").stat().st_ino
    assert shrink(source, small, 50) == {}
    assert contents(small) == contents(tmp_path / "whole")
    assert (small / "a" / "turned.JPG").stat().st_ino == done


def test_stale_copies_are_named_and_kept_and_the_advice_works(shrink, source, tmp_path):
    small = tmp_path / "small"
    shrink(source, small, 50)
    before = contents(small)
    assert {path.name for path in shrink(source, small, 60)} == {"turned.JPG", "wide.webp"}
    os.utime(save(source / "b" / "small.jpg", "blue"), (0, 2e9))
    (source / "a" / "turned.png").unlink()
    (source / "labels.csv").write_text("file,breed")
    problems = shrink(source, small, 50)
    assert {path.name for path in problems} == {"small.jpg", "turned.png", "labels.csv"}
    assert contents(small) == before
    for name in ("b/small.jpg", "a/turned.png", "labels.csv"):
        (small / name).unlink()
    assert shrink(source, small, 50) == {}


def test_a_black_and_white_scan(shrink, tmp_path):
    (tmp_path / "scans").mkdir()
    Image.new("1", (100, 100), 1).save(tmp_path / "scans" / "a.tif", compression="group4")
    assert shrink(tmp_path / "scans", tmp_path / "small", 50) == {}
    with Image.open(tmp_path / "small" / "a.tif") as copy:
        assert copy.size == (50, 50) and copy.getpixel((0, 0)) == (255, 255, 255)
