"""Lesson 12's recipes, from folders to a CSV."""

import csv
import shutil
import sys

import pytest
from PIL import Image

from helpers import locate

from ..test_writing import files_of, full_disk, posix_only
from .making import class_folders, paste, save, table


@pytest.fixture(scope="module")
def recipes():
    names = paste(10, 12)
    return [names[name] for name in ("photo_features", "train_classifier", "write_predictions")]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_new_photo_gets_a_row_and_names_stay_text(recipes, tmp_path, capsys):
    features, train, write = recipes
    for index in range(6):
        save(tmp_path / "old" / "=1+1" / f"{index}.png", (250, 10 * index, 0))
        save(tmp_path / "old" / "blå" / f"{index}.png", (0, 10 * index, 250))
    for folder in ("old/blå", "new"):
        save(tmp_path / folder / "a cut.jpg").write_bytes(b"")
    save(tmp_path / "new" / "=SUM(A1).png", "blue")
    save(tmp_path / "new" / "trip" / "röd, 1.JPG", "red")
    (tmp_path / "new" / "notes.txt").write_text("")

    answers = train(features(tmp_path / "old"), tmp_path / "model.pt")
    assert len(answers) == 12 and (answers["prediction"] == answers["label"]).all()
    write(tmp_path / "model.pt", features(tmp_path / "new", labelled=False), tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [(row["file"], row["prediction"], bool(row["problem"])) for row in rows] == [
        ("./=SUM(A1).png", "blå", False),
        ("a cut.jpg", "", True),
        ("trip/röd, 1.JPG", "'=1+1", False),
    ]
    said = capsys.readouterr().out
    for words in ("Read 12 of 13", "notes.txt", "answers for 2 of 3", "untrained", "No groups"):
        assert words in said


def test_groups_lower_the_score_and_a_wrong_label_comes_first(recipes, tmp_path):
    features, train, _ = recipes
    photos = features(locate("scenes") / "labelled")
    grouped = photos.assign(group=photos["file"].str[:-6])
    scores = []
    for name, given in {"photos": photos, "grouped": grouped}.items():
        answers = train(given, tmp_path / name)
        scores.append((answers["prediction"] == answers["label"]).mean())
    assert 0.55 < scores[1] < scores[0] - 0.05
    easiest = answers.index[-1]
    grouped.loc[easiest, "label"] = "car" if grouped.loc[easiest, "label"] != "car" else "fish"
    assert easiest in train(grouped, tmp_path / "noisy").index[:5]


def test_lesson_10s_table_fits_and_a_class_of_one_is_named(recipes, tmp_path, capsys):
    features, train, _ = recipes
    path = table(tmp_path, "aaaabbbbc", "112233445")
    with pytest.raises(ValueError, match="list_photos"):
        features(path)
    answers = train(features(paste(10)["list_photos"](path, group_column="group")), tmp_path / "m")
    assert len(answers) == 9 and "only one group" in capsys.readouterr().out


def test_refusals(recipes, tmp_path, monkeypatch):
    features, train, write = recipes
    photos, model = features(class_folders(tmp_path / "Train", a=3, b=3)), tmp_path / "model.pt"
    class_folders(tmp_path / "Test", a=1, b=1)
    with pytest.raises(ValueError, match="look like splits"):
        features(tmp_path)
    with pytest.raises(ValueError, match="labelled=False"):
        features(tmp_path / "Test" / "a")
    with pytest.raises(ValueError, match="Every row needs a label"):
        train(features(tmp_path / "Test", labelled=False), model)
    with pytest.raises(ValueError, match="at least five"):
        train(photos[1:5], model)

    train(photos, model)
    with pytest.raises(ValueError, match="the same download="):
        write(model, photos.assign(backbone="resnet50"), tmp_path / "out.csv")
    before = model.read_bytes()
    for call in (lambda: train(photos, model), lambda: write(model, photos, model)):
        with pytest.raises(FileExistsError, match="overwrite=True"):
            call()
    assert model.read_bytes() == before
    train(photos[1:], model, overwrite=True)
    assert model.read_bytes() != before

    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(ModuleNotFoundError, match="pip install timm"):
        features(tmp_path / "Train", download=True)


def test_real_photos_with_the_pretrained_net(recipes, real_data, model_hub, tmp_path):
    features, train, write = recipes
    root = real_data / "tiny-imagenet-200"
    wnids = sorted(path.name for path in (root / "train").iterdir())[::20]
    for wnid in wnids:
        shutil.copytree(root / "train" / wnid, tmp_path / "old" / wnid)
    lines = (root / "val" / "val_annotations.txt").read_text().splitlines()
    truth = {name: wnid for name, wnid, *_ in map(str.split, lines) if wnid in wnids}
    (tmp_path / "new").mkdir()
    for name in truth:
        shutil.copy(root / "val" / "images" / name, tmp_path / "new")

    train(features(tmp_path / "old", download=True), tmp_path / "model.pt")
    new = features(tmp_path / "new", labelled=False, download=True)
    write(tmp_path / "model.pt", new, tmp_path / "out.csv")
    answers = {row["file"]: row["prediction"] for row in rows_of(tmp_path / "out.csv")}
    assert answers.keys() == truth.keys()
    assert sum(answers[name] == truth[name] for name in truth) > 0.7 * len(truth)


@posix_only
def test_a_full_disk_leaves_the_earlier_model_and_predictions(recipes, tmp_path, capsys):
    features, train, write = recipes  # capsys keeps what they print off the disk
    photos = features(class_folders(tmp_path / "photos", a=3, b=3))
    model, answers = tmp_path / "model.pt", tmp_path / "answers.csv"
    train(photos, model), write(model, photos, answers)
    before = files_of(tmp_path)
    with pytest.raises(OSError, match="model.pt"), full_disk(100):
        train(photos, model, overwrite=True)
    with pytest.raises(OSError, match="answers.csv"), full_disk(100):
        write(model, photos, answers, overwrite=True)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("lesson", [10, 12])
def test_a_heic_photo_is_read_in_a_process_that_has_registered_nothing(
    lesson, tmp_path, monkeypatch
):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (64, 32))).save(tmp_path / "a.HEIC")
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    monkeypatch.setattr(Image, "ID", [name for name in Image.ID if name != "HEIF"])
    assert paste(lesson)["read_photo"](tmp_path / "a.HEIC", 8).size == (64, 32)
