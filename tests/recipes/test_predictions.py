"""Lesson 12's recipes, from lesson 10's table to a CSV."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import locate

from ..test_writing import files_of, full_disk, posix_only
from .making import paste

needs_the_model = pytest.mark.lesson("12_photos_to_predictions")


@pytest.fixture(scope="module")
def recipe():
    return SimpleNamespace(**paste(10, 12))


@pytest.fixture(scope="module")
def scenes(recipe):
    """The practice photos, with their coarse pixels as features."""
    table = recipe.list_photos(locate("scenes") / "labelled")
    pixels = [np.ravel(recipe.read_photo(file).resize((6, 6))) / 255 for file in table["file"]]
    return table.assign(features=pixels, backbone="pixels")


def made_up(labels, **columns):
    """Return a table whose features tell its labels apart."""
    features = list(np.eye(len(labels))[np.unique(labels, return_inverse=True)[1]])
    files = [f"{index}.png" for index in range(len(labels))]
    table = {"file": files, "label": labels, "features": features, "backbone": "toy"}
    return pd.DataFrame(table | columns)


@needs_the_model
def test_a_photos_features_are_the_same_on_another_day_and_in_another_batch(recipe, model_hub):
    table = recipe.list_photos(locate("waste"))[::40]
    first, again = (recipe.photo_features(rows, recipe.read_photo) for rows in (table, table[::-9]))
    assert np.allclose(np.stack(again["features"]), np.stack(first["features"])[::-9], atol=1e-4)


def test_groups_lower_the_score(recipe, scenes):
    grouped = scenes.assign(group=scenes["file"].str[:-6])
    leaked, honest = recipe.score_folds(scenes), recipe.score_folds(grouped)
    scores = [(one["prediction"] == one["label"]).mean() for one in (leaked, honest)]
    assert scores[1] < scores[0] - 0.05


def test_a_wrong_label_comes_first(recipe):
    photos = made_up(["cat", "dog"] * 20)
    photos.loc[7, "label"] = "cat"
    assert recipe.score_folds(photos).index[0] == 7


def test_a_class_with_one_group_is_refused(recipe):
    with pytest.raises(ValueError, match="lynx"):
        recipe.score_folds(made_up(["cat"] * 5 + ["lynx"] * 2, group=list("abcdeff")))


@pytest.mark.parametrize("count", [120, 240], ids=["two classes", "four classes"])
def test_a_saved_model_answers_as_scikit_learn_does(recipe, scenes, tmp_path, count):
    known, new = scenes[:count:2], scenes[::-7]
    recipe.train_classifier(known, tmp_path / "model.pt")
    recipe.write_predictions(tmp_path / "model.pt", new, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.05, max_iter=1000))
    theirs.fit(np.stack(known["features"]), known["label"])
    probabilities = theirs.predict_proba(np.stack(new["features"]))
    assert list(written["file"]) == list(new["file"])
    assert list(written["prediction"]) == list(theirs.classes_[probabilities.argmax(axis=1)])
    assert np.allclose(written["probability"], probabilities.max(axis=1), atol=0.02)


def test_a_spreadsheet_runs_no_name_as_a_formula(recipe, tmp_path):
    photos = made_up(["=1+1", "blå", "-1"], file=["a;=1+1;.png", "=SUM(A1).png", "b, c.png"])
    recipe.train_classifier(photos, tmp_path / "model.pt")
    recipe.write_predictions(tmp_path / "model.pt", photos, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert [line.rsplit(",", 1)[0] for line in lines] == [
        '"a;=1+1;.png","\'=1+1"',
        '"\'=SUM(A1).png","blå"',
        '"b, c.png","-1"',
    ]


def test_other_features_and_an_existing_file_are_refused(recipe, tmp_path):
    photos, model = made_up(["cat", "dog", "fox"]), tmp_path / "model.pt"
    recipe.train_classifier(photos, model)
    before = files_of(tmp_path)
    with pytest.raises(ValueError, match="resnet50"):
        recipe.write_predictions(model, photos.assign(backbone="resnet50"), tmp_path / "out.csv")
    with pytest.raises(FileExistsError, match="model.pt"):
        recipe.train_classifier(photos[1:], model)
    assert files_of(tmp_path) == before
    recipe.train_classifier(photos[1:], model, overwrite=True)
    assert files_of(tmp_path) != before


@posix_only
def test_a_full_disk_leaves_the_earlier_model_and_predictions(recipe, tmp_path, capsys):
    photos = made_up(["cat", "dog"])  # capsys keeps what the recipes print off the disk
    model, answers = tmp_path / "model.pt", tmp_path / "answers.csv"
    recipe.train_classifier(photos, model)
    recipe.write_predictions(model, photos, answers)
    before = files_of(tmp_path)
    with pytest.raises(OSError, match="model.pt"), full_disk(20):
        recipe.train_classifier(photos, model, overwrite=True)
    with pytest.raises(OSError, match="answers.csv"), full_disk(20):
        recipe.write_predictions(model, photos, answers, overwrite=True)
    assert files_of(tmp_path) == before


@needs_the_model
def test_real_photos_with_the_pretrained_net(recipe, real_data, model_hub, tmp_path):
    root = real_data / "tiny-imagenet-200"
    folders = sorted((root / "train").iterdir())[::20]
    files = [file for folder in folders for file in sorted(folder.glob("images/*"))]
    known = pd.DataFrame({"file": files, "label": [file.name[:9] for file in files]})
    rows = pd.read_csv(root / "val" / "val_annotations.txt", sep="\t", header=None)
    rows = rows[rows[1].isin(known["label"])]
    new = pd.DataFrame({"file": [root / "val" / "images" / name for name in rows[0]]})
    known, new = (recipe.photo_features(table, recipe.read_photo) for table in (known, new))
    recipe.train_classifier(known, tmp_path / "model.pt")
    answers = recipe.write_predictions(tmp_path / "model.pt", new, tmp_path / "out.csv")
    assert (answers["prediction"] == list(rows[1])).mean() > 0.7
