"""Lesson 10's recipes: a table of photos, its split, and its batches."""

import multiprocessing
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from PIL import Image
from torchvision.models import ResNet18_Weights

from helpers import locate

from ..notebooks.reading import LESSON_NUMBERED, cells_of, tagged
from .making import class_folders, paste, save, save_16_bit, save_turned, sources, upright


@pytest.fixture(scope="module")
def recipe():
    return SimpleNamespace(**paste(10))


def rows(labels, **columns):
    files = [f"{index}.png" for index in range(len(labels))]
    return pd.DataFrame({"file": files, "label": list(labels), **columns})


def only(path):
    return pd.DataFrame({"file": [path]})


def test_photos_are_listed_and_the_rest_is_counted(recipe, tmp_path, capsys):
    photos = ["valley/a.JPG", "valley/b.webp", "with_mask/c.png"]
    for name in [*photos, "loose.png", ".git/a/c.png", "__MACOSX/valley/c.png", "valley/._a.jpg"]:
        save(tmp_path / name)
    (tmp_path / "valley" / "raw.CR2").touch()
    table = recipe.list_photos(str(tmp_path))
    assert list(table["file"]) == [str(tmp_path / name) for name in photos]
    assert list(table["label"]) == ["valley", "valley", "with_mask"]
    assert re.search(r"\b2\b.*loose.png", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("folders", "named"),
    [
        ("box sled train valid test", "valid"),
        ("Pictures/box Pictures/sled Previews", "box"),
        ("trainA testA", "trainA"),
        ("seg_train seg_test", "seg_train"),
        ("images masks", "masks"),
        ("JPEGImages Visualization", "JPEGImages"),
        ("cat/2023 cat/2024 dog/2023", "2023"),
        ("lynx", "lynx"),
    ],
)
def test_folders_that_are_no_classes_are_refused(recipe, tmp_path, folders, named):
    for folder in folders.split():
        save(tmp_path / "all" / folder / "a.png")
    with pytest.raises(ValueError, match=named):
        recipe.list_photos(tmp_path / "all")


def test_a_mistyped_folder_is_named(recipe, tmp_path):
    with pytest.raises(FileNotFoundError, match="fotos"):
        recipe.list_photos(tmp_path / "fotos")


def test_the_lessons_lines_for_other_layouts_give_batches(tmp_path, monkeypatch):
    cells = cells_of(LESSON_NUMBERED[10])
    usual, others = re.findall(
        r"```python\n(.*?)```", cells[tagged(cells, "recipe")[0] - 1].source, re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    for folder in ("path/to/photos", "data/train"):
        class_folders(tmp_path / folder, cat=5, dog=5)
    for name in (
        "images/007.jpg",
        "pets/dog/2024/a.jpg",
        "data/val/cat/a.jpg",
        "data/val/dog/a.jpg",
    ):
        save(tmp_path / name)
    Path("labels.csv").write_text("id,image,breed\n007,007.jpg,dog")
    names = paste(10)
    exec(usual, names)
    assert next(iter(names["val_loader"]))[1].tolist() == [0, 1]
    for lines in others.split("\n\n"):
        exec(lines, names)
        assert next(iter(names["photo_loader"](names["table"], ["cat", "dog"])))[1].tolist() == [1]
    assert (len(names["train"]), len(names["val"])) == (10, 2)


@pytest.mark.parametrize(
    ("table", "named"),
    [
        (rows("aabb", file=["x.png", "y.png", "y.png", "z.png"]), "y.png"),
        (rows(["cat", "Cat", "dog"]), "Cat"),
        (rows(["cat", "cat ", "dog"]), "'cat '"),
        (rows(["1", "#N/A", "2"]), "1.png"),
        (rows([1, 2, None]), "2.png"),
        (rows("aab", group=["x", "", "y"]), "1.png"),
        (rows(["ball", "ball flower", "flower"]), "ball flower"),
    ],
)
def test_a_faulty_table_is_refused(recipe, table, named):
    with pytest.raises(ValueError, match=named):
        recipe.split_photos(table)


def test_a_split_is_stratified_and_follows_its_seed(recipe):
    table = pd.concat([rows(["hot dog"] * 50), rows(["dog"] * 10, file=list("abcdefghij"))])
    train, val = recipe.split_photos(table, 0.3)
    assert val["label"].value_counts().to_dict() == {"hot dog": 15, "dog": 3}
    assert sorted([*train["file"], *val["file"]]) == sorted(table["file"])
    assert val.equals(recipe.split_photos(table, 0.3)[1])
    assert not val.equals(recipe.split_photos(table, 0.3, seed=1)[1])


def test_groups_stay_whole_and_a_rare_class_within_them_is_on_both_sides(recipe):
    table = rows(["common"] * 40 + ["rare"] * 4, group=[*range(20), *range(20), 3, 7, 11, 19])
    for seed in range(20):
        train, val = recipe.split_photos(table, seed=seed)
        assert set(train["group"]).isdisjoint(val["group"]) and val["group"].nunique() == 4
        assert set(train["label"]) == set(val["label"]) == {"common", "rare"}


def test_a_class_of_one_is_trained_on_and_named(recipe, capsys):
    table = rows(["cat"] * 5 + ["lynx"])
    assert "lynx" in set(recipe.split_photos(table)[0]["label"])
    assert "lynx" in capsys.readouterr().out
    with pytest.raises(ValueError, match="lynx"):
        recipe.split_photos(table, 0.7)
    with pytest.raises(ValueError, match="val_fraction"):
        recipe.split_photos(rows("aabb", group=list("xxyy")))


@pytest.mark.parametrize("no_problem", ["", None])
def test_a_manifests_problems_and_test_rows_are_left_out(recipe, no_problem, capsys):
    table = rows("ab" * 7, split="train", problem=no_problem, group=range(14))
    table.loc[0, ["label", "problem"]] = None, "bad-label"
    table.loc[1, "problem"] = "leak"
    table.loc[12:, ["split", "label"]] = "test", None
    assert sorted(pd.concat(recipe.split_photos(table)).index) == list(range(2, 12))
    assert re.search(r"\b4\b", capsys.readouterr().out)


def test_evaluation_is_in_order_and_prepared_as_torchvision_does(recipe):
    table = recipe.list_photos(locate("photos"))[::-6]
    classes = ["dog", "bird", "cat"]
    images, targets = next(iter(recipe.photo_loader(table, classes)))
    preprocess = ResNet18_Weights.DEFAULT.transforms()
    theirs = torch.stack([preprocess(recipe.read_photo(file)) for file in table["file"]])
    torch.testing.assert_close(images, theirs, atol=0.04, rtol=0)  # two levels of 255
    assert [classes[target] for target in targets] == list(table["label"])
    assert next(iter(recipe.photo_loader(table[["file"]], classes)))[1].tolist() == [-1] * 8


def test_training_is_shuffled_and_augmented_and_has_no_batch_of_one(recipe):
    table, classes = recipe.list_photos(locate("photos")), ["bird", "cat", "dog"]
    torch.manual_seed(0)
    loader = recipe.photo_loader(table[:33], classes, train=True, size=16)
    ((_, targets),) = loader
    assert targets.tolist() != sorted(targets.tolist())
    assert not torch.equal(loader.dataset[0][0], loader.dataset[0][0])
    assert len(recipe.photo_loader(table[:34], classes, train=True)) == 2
    assert len(recipe.photo_loader(table[:33], classes)) == 2


def test_the_loader_refuses_missing_and_repeated_files_and_unknown_labels(recipe, tmp_path):
    table = recipe.list_photos(class_folders(tmp_path, cat=1, lynx=1))
    with pytest.raises(ValueError, match="lynx"):
        recipe.photo_loader(table, ["cat"])
    with pytest.raises(ValueError, match="check_photos"):
        recipe.photo_loader(pd.concat([table, table]), ["cat", "lynx"])
    with pytest.raises(FileNotFoundError, match="gone.jpg"):
        recipe.photo_loader(only("gone.jpg"), [])


def test_a_photo_that_cannot_be_read_is_named(recipe, tmp_path):
    cut = save_turned(tmp_path / "cut.jpg", upright((600, 900)))
    cut.write_bytes(cut.read_bytes()[:2000])
    for path, error in [(cut, OSError), (save_16_bit(tmp_path / "deep.png"), ValueError)]:
        with pytest.raises(error, match=path.name):
            list(recipe.photo_loader(only(path), []))


@pytest.mark.parametrize("size", [(4032, 3024), (1440, 1440), (3000, 700)])
def test_a_jpeg_is_upright_and_decoded_small_but_no_crop_is_enlarged(recipe, tmp_path, size):
    path = save_turned(tmp_path / "a.jpg", upright(size))
    dataset = recipe.photo_loader(only(path), [], train=True).dataset
    crop, dataset.transform = dataset.transform.transforms[1], lambda picture: picture
    picture = dataset[0][0]
    assert picture.getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=5)
    assert min(picture.size) < 2 * 370
    boxes = [crop.make_params([picture]) for _ in range(300)]
    assert min(min(box["height"], box["width"]) for box in boxes) >= 224


def test_transparent_parts_are_white(recipe, tmp_path):
    path = save(tmp_path / "clear.png", (0, 0, 0, 0), mode="RGBA")
    assert recipe.read_photo(path).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers can see a pasted cell")
def test_workers_use_a_transform_that_is_set_later(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: "fork")
    loader = recipe.photo_loader(only(save(tmp_path / "a.png")), [], size=8, num_workers=1)
    loader.multiprocessing_context = "fork"
    list(loader)
    loader.dataset.transform = lambda picture: picture.width
    assert next(iter(loader))[0].tolist() == [12]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_in_a_cell_spawned_workers_are_refused_at_once(recipe, monkeypatch, method):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: method)
    with pytest.raises(RuntimeError, match="photos.py"):
        recipe.photo_loader(only(__file__), [], num_workers=1)


FROM_A_FILE = """
import multiprocessing, pandas, torch
from photos import photo_loader
multiprocessing.set_start_method("spawn")
loader = photo_loader(pandas.DataFrame({"file": ["a.HEIC"]}), [], size=8, num_workers=1)
torch.save(next(iter(loader))[0], "batch.pt")
"""


def test_in_a_file_spawned_workers_read_a_heic_photo(recipe, tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), "red")).save(tmp_path / "a.HEIC")
    (tmp_path / "photos.py").write_text(sources(10)[1], encoding="utf-8")
    subprocess.run([sys.executable, "-c", FROM_A_FILE], cwd=tmp_path, check=True)
    red = next(iter(recipe.photo_loader(only(save(tmp_path / "a.png")), [], size=8)))[0]
    torch.testing.assert_close(torch.load(tmp_path / "batch.pt"), red, atol=0.1, rtol=0)


def test_real_photos_in_nested_folders(recipe, real_data):
    root = real_data / "tiny-imagenet-200" / "train"
    with pytest.raises(ValueError, match="images"):
        recipe.list_photos(root)
    files = sorted(root.glob("*/*/*.JPEG"))
    table = pd.DataFrame({"file": files, "label": [file.parent.parent.name for file in files]})
    val, classes = recipe.split_photos(table)[1], sorted(set(table["label"]))
    targets = torch.cat([targets for _, targets in recipe.photo_loader(val, classes, size=32)])
    assert [classes[target] for target in targets] == [file.name[:9] for file in val["file"]]
    assert targets.bincount().tolist() == [3] * 200
