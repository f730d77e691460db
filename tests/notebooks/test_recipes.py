"""Each recipe, pasted alone into a new interpreter."""

import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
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
    assert "helpers" not in cells[at].source
    command = [sys.executable, "-c", PASTE, cells[at].source, cells[at + 1].source]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def photo_loaders():
    cells, names = cells_of(LESSONS[10]), {}
    exec(cells[tagged(cells, "recipe")[0]].source, names)
    return names["photo_loaders"]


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
