import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageOps
from torch.utils.data import Subset
from torchvision.datasets import ImageFolder

import helpers
from benchmarks.edits import EDITS, cropped, recompressed
from helpers import audit, locate
from helpers.auditing.grouping import joined

from ..making import audited, picture


def scene(seed, size=(160, 120)):
    """Make a picture that has detail at every scale, as a photo has."""
    layers = [np.asarray(picture([seed, n], (n, n, 3)).resize(size), float) for n in (3, 7, 15, 31)]
    return Image.fromarray(np.average(layers, axis=0, weights=[3, 2, 2, 1]).astype(np.uint8))


def pairs(report, kind="near-leak"):
    rows = report.table().query("kind == @kind")
    return [list(zip(g["split"], g["index"], strict=True)) for _, g in rows.groupby("group")]


def counts(entries):
    return {entry.kind: entry.count for entry in entries}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_each_edit_is_found_either_way_round_and_nothing_else(edit, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr("helpers.auditing.near.search.MOST_IMAGES_FOR_ALL_VIEWS", 0)
    train = [scene(seed) for seed in range(12)] + [edit(scene(seed)) for seed in (20, 21)]
    val = [edit(scene(3)), scene(30), edit(scene(7)), scene(20), scene(31), scene(21)]
    report = audit({"train": train, "val": val})
    assert counts(report.findings) == {"near-leak": 4}
    expected = [(0, 3), (2, 7), (3, 12), (5, 13)]
    assert pairs(report) == [[("val", later), ("train", earlier)] for later, earlier in expected]
    assert audit({"train": train, "val": val}, near=False).findings == []


def test_a_small_set_is_searched_for_crops_off_the_middle():
    edits = [(0.2, 0.2, 0, 0), (0, 0.2, 0.2, 0), (0.125, 0, 0.125, 0)]
    val = [ImageOps.mirror(cropped(scene(seed), *edit)) for seed, edit in enumerate(edits)]
    report = audit({"train": [scene(seed) for seed in range(9)], "val": val})
    assert pairs(report) == [[("val", index), ("train", index)] for index in range(3)]


def burst(seed, count):
    rng = np.random.default_rng(seed)
    return [cropped(scene(seed, (320, 240)), *rng.uniform(0, 0.04, 4)) for _ in range(count)]


@pytest.mark.parametrize("others", [0, 200])
def test_a_burst_of_50_is_one_group_and_hides_no_leak(others):
    shots = burst(1000, 70)
    train = shots[:50] + [scene(seed, (40, 30)) for seed in range(others)]
    order = np.random.default_rng(0).permutation(len(train))
    report = audit({"train": [train[index] for index in order], "val": shots[50:]})
    assert counts(report.findings) == {"near-leak": 20}
    assert [len(group) for group in pairs(report, "near-copies")] == [50, 20]


def test_a_long_video_is_no_crowd_of_look_alikes():
    frames = burst(5, 200)
    found = counts(audit({"train": frames[:180], "val": frames[180:]}).findings)
    assert found["near-leak"] == 20


@pytest.mark.parametrize(("points", "noise", "side"), [(4, 3, 128), (3, 10, 96), (6, 6, 32)])
def test_noisy_frames_of_one_smooth_scene_are_found_and_other_scenes_are_not(points, noise, side):
    rng = np.random.default_rng(0)

    def frame(seed):
        smooth = np.asarray(picture(seed, (points, points, 3)).resize((side, side)), float)
        return Image.fromarray(rng.normal(smooth, noise).clip(0, 255).astype(np.uint8))

    val = [frame(0) for _ in range(30)] + [frame(seed) for seed in range(1, 11)]
    found = pairs(audit({"train": [frame(0) for _ in range(120)], "val": val}))
    flagged = {index for group in found for split, index in group if split == "val"}
    assert flagged == set(range(30))


def test_one_outline_with_other_creases_is_no_copy():
    def hand(seed):
        outline = np.asarray(scene(0, (192, 192)), float)
        creases = np.asarray(picture([seed, 1], (40, 40, 3)).resize((192, 192)), float) - 128
        return Image.fromarray((outline + 0.15 * creases).clip(0, 255).astype(np.uint8))

    report = audit({"train": [hand(1), hand(2)], "val": [hand(3), recompressed(hand(2))]})
    assert pairs(report) == [[("val", 1), ("train", 1)]]


def test_an_exact_copy_is_a_leak_and_no_near_leak():
    one, grey = scene(1), scene(1).convert("L")
    dim = ImageEnhance.Brightness(one).enhance(0.8)
    report = audit({"train": [one, grey], "val": [one, dim, dim], "test": [dim]})
    assert counts(report.findings) == {"duplicate": 1, "leak": 2, "near-leak": 2}
    assert [member for member in pairs(report)[0] if member[0] != "train"] == [
        ("val", 1),
        ("val", 2),
    ]


def test_the_copy_in_training_is_the_one_named():
    shots = burst(2, 1) + [EDITS["grey"](burst(2, 2)[1]), burst(2, 2)[1]]
    report = audit(
        {name: [shot] for name, shot in zip(["train", "val", "test"], shots, strict=True)}
    )
    assert "test: item 0 ~ train: item 0" in report.findings[0].message


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: (torch.tensor(np.array(image)).permute(2, 0, 1) / 255 - 0.5) * 4,
        lambda image: Image.fromarray(np.array(image.convert("L"), np.uint16) * 16),
        lambda image: np.array(image.convert("L"))[None].repeat(6, axis=0).astype(np.float32),
        lambda image: image.convert("CMYK"),
        lambda image: image.quantize(),
        lambda image: image.resize((3000, 20)),
    ],
)
def test_any_kind_of_image(convert):
    train = [convert(scene(seed)) for seed in range(5)]
    report = audit({"train": train, "val": [convert(recompressed(scene(2))), convert(scene(9))]})
    assert pairs(report) == [[("val", 0), ("train", 2)]]


@pytest.mark.filterwarnings("error")
def test_plain_and_tiny_images_are_no_near_copies_and_the_tiny_are_mentioned():
    def odd_ones(n):
        ramp = Image.linear_gradient("L").point(lambda value: value // (n + 1))
        speck = Image.new("L", (500, 500), n)
        speck.putpixel((200 + n, 200), 255 - n)
        missing = np.full((20, 20), n, np.float32)
        missing[n] = np.nan
        tiny = [picture(n, (1, 1, 3)), picture(n, (4, 4)), picture(n, (1, 5000))]
        return [Image.new("RGB", (64, 64), (n, 0, 0)), ramp, speck, missing, *tiny]

    report = audit({"train": odd_ones(1), "val": odd_ones(2)})
    assert report.findings == [] and "near-copies" not in counts(report.notes)
    assert "2 in val" in str(report)


def test_above_the_limit_the_report_says_that_the_search_was_left_out(monkeypatch):
    monkeypatch.setattr("helpers.auditing.splits.MOST_IMAGES_FOR_NEAR_COPIES", 2)
    splits = {"train": [scene(1), scene(2)], "val": [recompressed(scene(1))]}
    report = audit(splits)
    assert report.findings == [] and "not-checked" in counts(report.notes)
    assert "not-checked" not in counts(audit(splits, near=False).notes)
    part = splits | {"train": Subset(splits["train"], [0])}
    assert counts(audit(part).findings) == {"near-leak": 1}


def test_the_practice_photos_fall_into_their_scenes():
    groups = pairs(audit({"all": ImageFolder(locate("photos"))}), "near-copies")
    assert [[index for _, index in group] for group in groups] == np.r_[:48].reshape(12, 4).tolist()


def test_the_command_and_its_advice(tmp_path):
    for name, image in {"train/1": scene(1), "val/2": scene(2), "val/3": scene(1)}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image.save(tmp_path / f"{name}.jpg", quality=30 if name == "val/3" else 90)
    result = audited(tmp_path)
    assert (result.status, result.findings) == (1, {"near-leak": 1})
    assert "val/3.jpg ~ train/1.jpg" in result.messages["near-leak"]
    assert audited(tmp_path, "--exact-only").status == 0
    (tmp_path / "val/3.jpg").unlink()
    assert audited(tmp_path).status == 0


def test_digits_are_no_near_copies_even_in_small_sets():
    digits = helpers.Mnist()
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(len(digits))[: 20 + 30 * seed]
        assert (
            audit({"a": Subset(digits, order[8:]), "b": Subset(digits, order[:8])}).findings == []
        )


def test_links_are_joined_into_groups():
    assert joined([[1, 2], [3, 4], [5], [], [4, 6, 2]]) == [[1, 2, 3, 4, 6], [5]]


@pytest.mark.slow
def test_real_pairs_from_one_shot(real_files, real_data):
    later, earlier = np.load(real_files / "cifar-10-twins.npz")["pairs"].swapaxes(0, 1)
    others = [image for image, _ in helpers.Cifar10(real_data)]
    found = pairs(audit({"train": [*earlier, *others], "test": list(later)}))
    assert sum(split == "test" for group in found for split, _ in group) >= 0.85 * len(later)


@pytest.mark.slow
def test_real_photos_after_each_edit(real_data):
    photos = [image for image, _ in Subset(helpers.TinyImageNet(real_data), range(0, 3000, 15))]
    for name, edit in EDITS.items():
        found = pairs(audit({"train": photos, "val": [edit(photo) for photo in photos]}))
        assert all(len({index for _, index in group}) == 1 for group in found), name
        assert len(found) >= (0.9 if name == "cropped" else 0.95) * len(photos), name


@pytest.mark.slow
def test_real_hands_of_other_people(real_data):
    report = audit({name: ImageFolder(real_data / name) for name in ("train", "val")})
    assert counts(report.findings).get("near-leak", 0) <= 0.02 * 205


@pytest.mark.slow
def test_real_digits(real_data):
    assert audited(real_data / "mnist").findings.get("near-leak", 0) <= 5
