"""Each recipe, pasted alone into a new interpreter."""

import subprocess
import sys
import tarfile
from itertools import chain
from pathlib import Path

import pytest
import torch
from PIL import Image

from helpers import locate

from .reading import LESSONS, cells_of, tagged

# The recipe runs where helpers cannot be imported. The cell after it then uses it, from a
# namespace of its own, so that the recipe's functions cannot lean on that cell's names.
PASTE = """
import sys
sys.modules["helpers"] = None
recipe = {"__name__": "__main__"}
exec(sys.argv[1], recipe)
del sys.modules["helpers"]
exec("from helpers import *\\n" + sys.argv[2], dict(recipe))
"""


@pytest.mark.parametrize("lesson", LESSONS[1:], ids=lambda path: path.stem)
def test_recipe_runs_alone(lesson, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    cells = cells_of(lesson)
    (at,) = tagged(cells, "recipe")
    assert "helpers" not in cells[at].source and cells[at].metadata.task
    command = [sys.executable, "-c", PASTE, cells[at].source, cells[at + 1].source]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def recipe_of(number):
    cells, names = cells_of(LESSONS[number]), {}
    exec(cells[tagged(cells, "recipe")[0]].source, names)
    return names


@pytest.fixture
def photo_loaders():
    return recipe_of(10)["photo_loaders"]


def test_photo_recipe_keeps_groups_together(photo_loaders):
    train, val, _ = photo_loaders(locate("photos") / "labels.csv", "group")
    numbers = [{int(Path(p).stem[4:]) - 1 for p in loader.dataset.paths} for loader in (train, val)]
    assert set(train.dataset.targets) == set(val.dataset.targets) == {0, 1, 2}
    assert numbers[0] | numbers[1] == set(range(48))
    assert {number // 4 for number in numbers[0]}.isdisjoint(n // 4 for n in numbers[1])


def test_photo_recipe_skips_clutter_and_names_a_broken_file(photo_loaders, copy_sample):
    folder = copy_sample("photos")
    (folder / ".ipynb_checkpoints").mkdir()
    Image.new("RGB", (8, 8)).save(folder / ".ipynb_checkpoints" / "a.png")
    (folder / "cat" / "._IMG_0005.jpg").write_bytes(b"resource fork")
    (folder / "cat" / "broken.jpg").write_bytes(b"")
    train, val, classes = photo_loaders(folder, size=16)
    assert classes == ["bird", "cat", "dog"]
    assert len(train.dataset) + len(val.dataset) == 49
    with pytest.raises(OSError, match="broken.jpg"):
        list(chain(train, val))


def test_photo_recipe_refuses_the_wrong_folder_or_column(photo_loaders, copy_sample, tmp_path):
    for split in ("train", "val"):
        folder = copy_sample("photos", tmp_path / split)
    for wrong in (tmp_path, tmp_path / "val", folder / "cat"):
        with pytest.raises(ValueError, match="the folder that holds class folders"):
            photo_loaders(wrong)
    for column in ("scene", "tags"):
        with pytest.raises(ValueError, match=f"Every row needs a '{column}'"):
            photo_loaders(folder / "labels.csv", column)


def test_worker_recipe_keeps_its_order_whatever_the_workers():
    make = recipe_of(14)["worker_loader"]
    loaders = [make(range(9), 4, workers=workers) for workers in (0, 1)]
    alone, helped = ([torch.cat(list(one)).tolist() for epoch in range(3)] for one in loaders)
    assert alone == helped and alone[0] != alone[1]


def test_fast_recipe_can_leave_images_as_they_are_and_refuses_floats():
    make, pixels = recipe_of(15)["FastLoader"], torch.randint(256, (5, 1, 4, 6)).byte()
    images, order = next(iter(make(pixels.numpy(), range(5), 5, [0.5], [2.0], "cpu", 0, False)))
    torch.testing.assert_close(images, (pixels[order] / 255 - 0.5) / 2)
    with pytest.raises(ValueError, match="uint8"):
        make(pixels / 255, range(5), 5, [0.5], [2.0], "cpu")


def test_fast_recipe_refuses_on_mps_a_size_that_it_would_get_wrong(monkeypatch):
    make, pixels = recipe_of(15)["FastLoader"], torch.empty(2**12, 1, 504, 504, device="meta")
    arguments = pixels.byte(), range(len(pixels)), 8, [0.5], [2.0], "meta"
    monkeypatch.setattr(torch.Tensor, "is_mps", True)  # so that no Mac is needed
    assert len(make(*arguments, flip=False)) == len(make(*arguments, pad=3)) == 2**9
    with pytest.raises(ValueError, match="On mps"):
        make(*arguments)


def test_stream_recipe_gives_each_item_to_one_rank(tmp_path, monkeypatch):
    Image.new("L", (4, 4)).save(tmp_path / "grey.JPEG")
    for key in range(12):
        (tmp_path / "label").write_text(str(key))
        with tarfile.open(tmp_path / f"{key % 4}.tar", "a") as tar:
            tar.add(tmp_path / "label", f"part/._{key}.JPEG")
            tar.add(tmp_path / "grey.JPEG", f"part/{key}.JPEG")
            tar.add(tmp_path / "label", f"part/{key}.cls")
    stream = recipe_of(16)["ShardStream"](tmp_path.glob("*.tar"), lambda image: image.mode, 2)
    monkeypatch.setenv("WORLD_SIZE", "2")
    items = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        items += stream
    assert sorted(items) == [("RGB", key) for key in range(12)]
