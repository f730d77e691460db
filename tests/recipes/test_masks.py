"""Lesson 23's recipes, on masks as people save them."""

import importlib
import multiprocessing
import re

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import v2

from helpers import locate

from .making import paste, save, save_16_bit, save_turned, sources

CLASSES = np.array([[0, 1], [2, 0], [1, 1]], np.uint8).repeat(8, axis=0).repeat(8, axis=1)
COLOURS = [(0, 0, 0), (128, 0, 0), (128, 128, 0)]


@pytest.fixture(scope="module")
def names():
    return paste(23)


def pair_with(folder, mask, name="a.png"):
    mask.save(folder / name)
    return save(folder / f"photo_{name}.png", size=mask.size), folder / name


def with_palette(values, colours):
    mask = Image.fromarray(values)
    mask.putpalette(np.ravel(colours).tolist())
    return mask


def val_batch(names, pairs, *values, size=CLASSES.shape):
    return next(iter(names["mask_loaders"](pairs, pairs, *values, size=size)[1]))


def test_pairs_are_made_by_name_also_in_one_folder(names, tmp_path):
    stems = ["1", "10", "a.1", "a.2"]
    pairs = [(save(tmp_path / f"{n}_sat.jpg"), save(tmp_path / f"{n}_mask.png")) for n in stems]
    found = names["pair_masks"](tmp_path.glob("*.jpg"), tmp_path.glob("*.png"), "_sat", "_mask")
    assert found == sorted(pairs)


@pytest.mark.parametrize("extra", ["images/b.jpg", "masks/a_1.png", "images/a.png"])
def test_a_file_with_no_partner_of_its_own_is_named(names, tmp_path, extra):
    for name in ["images/a.jpg", "masks/a.png", extra]:
        save(tmp_path / name)
    with pytest.raises(ValueError, match=extra.split("/")[1]):
        names["pair_masks"](tmp_path.glob("images/*"), tmp_path.glob("masks/*"))


@pytest.mark.parametrize(("pattern", "offender"), [("*.png", "a.png"), ("*.jpg", "0 photos")])
def test_patterns_that_find_the_same_files_or_none_are_refused(names, tmp_path, pattern, offender):
    save(tmp_path / "a.png")
    with pytest.raises(ValueError, match=offender):
        names["pair_masks"](tmp_path.glob(pattern), tmp_path.glob(pattern))


def test_values_are_counted_over_all_masks(names, tmp_path, capsys):
    masks = [Image.new("L", (3, 1), 7), Image.new("RGB", (1, 1), (1, 2, 3))]
    names["count_mask_values"]([pair_with(tmp_path, one, f"{one.mode}.png") for one in masks])
    assert capsys.readouterr().out.splitlines()[1:] == [" 75.0% 7", " 25.0% (1, 2, 3)"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_damaged_file_is_named(names, tmp_path, side):
    pair = pair_with(tmp_path, Image.fromarray(CLASSES))
    pair[side].write_bytes(pair[side].read_bytes()[:50])
    with pytest.raises(ValueError, match=re.escape(str(pair[side]))):
        names["count_mask_values"]([pair])


@pytest.mark.parametrize(
    ("mask", "values"),
    [
        (Image.fromarray(CLASSES), range(3)),
        (Image.fromarray(255 - CLASSES * 100), [255, 155, 55]),
        (with_palette(CLASSES, COLOURS), range(3)),
        (with_palette(CLASSES, COLOURS).convert("RGB"), COLOURS),
    ],
)
def test_each_kind_of_mask_gives_the_same_classes(names, tmp_path, mask, values):
    _, targets = val_batch(names, [pair_with(tmp_path, mask)], values)
    assert targets.dtype == torch.int64 and np.array_equal(targets[0].numpy(), CLASSES)


def test_255_means_what_the_caller_says(names):
    folder = locate("masks")
    pairs = [(folder / "images/scene_1.jpg", folder / "bird_masks/scene_1_mask.png")]
    assert val_batch(names, pairs, [0, 255])[1].unique().tolist() == [0, 1]
    assert val_batch(names, pairs, [0], [255])[1].unique().tolist() == [-100, 0]
    with pytest.raises(ValueError, match="scene_1_mask.png.* 255"):
        val_batch(names, pairs, [0, 1])
    with pytest.raises(ValueError, match="255, 255"):
        val_batch(names, pairs, [0, 255], [255])


def test_splits_with_different_palettes_are_refused_and_the_advice_works(names, tmp_path):
    train = pair_with(tmp_path, with_palette(CLASSES, COLOURS), "train.png")
    val = pair_with(tmp_path, with_palette(2 - CLASSES, COLOURS[::-1]), "val.png")
    with pytest.raises(ValueError, match="val.png"):
        names["mask_loaders"]([train], [val], range(3))
    for _, path in (train, val):
        Image.open(path).convert("RGB").save(path)
    assert np.array_equal(val_batch(names, [train, val], COLOURS)[1].numpy(), [CLASSES] * 2)


def test_files_that_would_be_misread_are_named(names, tmp_path):
    photo, mask = pair_with(tmp_path, Image.new("L", (8, 8)))
    faulty = {
        "turned.jpg": (save_turned(tmp_path / "turned.jpg", Image.open(photo)), mask),
        "scan.png": (save_16_bit(tmp_path / "scan.png"), mask),
        "lossy.jpg": (photo, save(tmp_path / "lossy.jpg", 0, (8, 8), "L")),
        "one_bit.png": (photo, save(tmp_path / "one_bit.png", 1, (8, 8), "1")),
        "wide.png": (photo, save(tmp_path / "wide.png", 0, (9, 8), "L")),
    }
    for name, pair in faulty.items():
        with pytest.raises(ValueError, match=name):
            val_batch(names, [pair], [0, 255])


def test_transparent_parts_are_white(names, tmp_path):
    _, mask = pair_with(tmp_path, Image.new("L", (12, 8)))
    clear = save(tmp_path / "clear.png", (255, 0, 0, 0), mode="RGBA")
    white = save(tmp_path / "white.png", "white")
    images, _ = val_batch(names, [(clear, mask), (white, mask)], [0])
    assert torch.equal(images[0], images[1])


def test_a_resized_mask_keeps_the_middle_of_each_block(names, tmp_path):
    values = np.arange(81, dtype=np.uint8).reshape(9, 9)
    _, targets = val_batch(names, [pair_with(tmp_path, Image.fromarray(values))], range(81), size=3)
    assert np.array_equal(targets[0].numpy(), values[1::3, 1::3])


def test_training_alone_is_flipped_and_both_move_together(names, tmp_path):
    photo, mask = pair_with(tmp_path, Image.fromarray(CLASSES))
    Image.fromarray(CLASSES * 100).save(photo)
    pairs = [(photo, mask)] * 32
    loaders = names["mask_loaders"](pairs, pairs, range(3), size=CLASSES.shape, batch_size=32)
    for ((images, targets),), versions in zip(loaders, [2, 1], strict=True):
        assert torch.equal(((images[:, 0] * 0.229 + 0.485) * 2.55).round().long(), targets)
        assert len(targets.unique(dim=0)) == versions


@pytest.mark.slow
def test_spawned_workers_run_from_a_module_and_see_a_later_transform(tmp_path, monkeypatch):
    (tmp_path / "mask_recipe.py").write_text(sources(23)[1], encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    mask_loaders = importlib.import_module("mask_recipe").mask_loaders
    pairs = [pair_with(tmp_path, Image.fromarray(CLASSES))]
    loader, _ = mask_loaders(pairs, [], range(3), size=(6, 4), num_workers=1)
    assert [targets.shape for _, targets in loader] == [(1, 6, 4)]
    loader.multiprocessing_context = multiprocessing.get_context("spawn")
    loader.dataset.transform = v2.Compose([v2.ToImage(), v2.CenterCrop(2)])
    assert [targets.shape for _, targets in loader] == [(1, 2, 2)]


def test_real_street_scenes(names, real_data):
    pairs = names["pair_masks"](real_data.glob("masks/images/*"), real_data.glob("masks/masks/*"))
    assert len(pairs) == 6
    with pytest.raises(ValueError, match=r"\.png.* 11\b"):  # CamVid's unlabelled pixels
        val_batch(names, pairs, range(11), [255])
    stored = np.stack([np.array(Image.open(mask)) for _, mask in pairs]).astype(np.int64)
    _, targets = val_batch(names, pairs, range(11), [11], size=(360, 480))
    assert np.array_equal(targets.numpy(), np.where(stored == 11, -100, stored))
