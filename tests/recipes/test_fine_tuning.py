"""Lesson 13's recipe, on lesson 10's loaders."""

import re
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

from helpers import locate

from ..making import audited
from ..notebooks.reading import ROOT
from .making import class_folders, paste

pytestmark = pytest.mark.lesson("13_fine_tuning")
CLASSES = ["cat", "dog"]


@pytest.fixture(scope="module")
def recipe():
    return SimpleNamespace(**paste(10, 13))


@pytest.fixture
def loader(recipe, tmp_path):
    table = recipe.list_photos(class_folders(tmp_path, cat=4, dog=4))
    return lambda rows=table, **options: recipe.photo_loader(rows, CLASSES, size=32, **options)


@pytest.mark.slow
def test_the_readmes_lines_lead_from_a_manifest_to_predictions(model_hub, tmp_path, monkeypatch):
    (lines,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    monkeypatch.chdir(tmp_path)
    files = sorted(locate("waste").glob("[cg]*/*.jpg"))
    for number, file in enumerate(files[::2]):
        folder = Path("photos/test" if number % 4 == 0 else f"photos/train/{file.parent.name}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / file.name).write_bytes(file.read_bytes())
    audited("photos/train", "photos/test", "--manifest", "manifest.csv")
    names = paste(10, 13)
    names["photo_loader"].__defaults__ = (False, 64, 16, 0)  # small, to be quick
    torch.manual_seed(0)
    exec(lines, names)
    written = pd.read_csv("predictions.csv")
    assert list(written["file"]) == list(names["test"]["file"]) and len(written) == 40
    right = [Path(row.file).name.startswith(row.prediction) for row in written.itertuples()]
    assert sum(right) >= 32


def test_the_best_epoch_is_returned(recipe, loader, model_hub, monkeypatch):
    scores, seen = iter([0, 1, 0]), []

    def scripted(model, loader):
        seen.append(model.fc.weight.detach().clone())
        return torch.tensor([[0.4, 0.6]]), torch.tensor([next(scores)])

    monkeypatch.setitem(recipe.fine_tune.__globals__, "class_probabilities", scripted)
    model = recipe.fine_tune(loader(train=True), loader(), CLASSES, epochs=3)
    assert [torch.equal(model.fc.weight, one) for one in seen] == [False, True, False]


def test_predictions_are_in_the_tables_order(recipe, loader, tmp_path):
    model = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    model.append(torch.nn.Linear(3, 2, bias=False))
    model[2].weight.data = torch.tensor([[0.0, -1, 0], [0, 1, 0]])  # the dogs are green
    files = [tmp_path / name for name in ("dog/2.png", "cat/0.png", "dog/0.png")]
    table = pd.DataFrame({"file": files, "label": None}, index=[9, 2, 5])
    predicted = recipe.predict_table(model, loader(table, batch_size=2), CLASSES)
    assert list(predicted["file"]) == files and (predicted["probability"] > 0.5).all()
    assert list(predicted["prediction"]) == ["dog", "cat", "dog"]
    with pytest.raises(ValueError, match="train=True"):
        recipe.predict_table(model, loader(train=True), CLASSES)
    with pytest.raises(ValueError, match="2 classes"):
        recipe.predict_table(model, loader(), [*CLASSES, "fox"])


def test_unshuffled_or_unlabelled_loaders_are_refused(recipe, loader, tmp_path):
    with pytest.raises(ValueError, match="train=True"):
        recipe.fine_tune(loader(), loader(), CLASSES)
    unlabelled = loader(pd.DataFrame({"file": [tmp_path / "cat" / "0.png"]}))
    with pytest.raises(ValueError, match="labelled"):
        recipe.fine_tune(loader(train=True), unlabelled, CLASSES)
