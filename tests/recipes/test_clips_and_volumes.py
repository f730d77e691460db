"""Lesson 27's recipes: clips by time, and scans by millimetres."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from helpers import locate

from .making import paste

av, nibabel = pytest.importorskip("av"), pytest.importorskip("nibabel")


@pytest.fixture(scope="module")
def recipe():
    return SimpleNamespace(**paste(27))


def clock(path, times, codec="h264", start=0, rotation=0):
    """Write a video whose red is 40 times the time, with a green top left corner."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            codec, 100, {"g": "25"} | ({"qmax": "2"} if codec == "mpeg4" else {})
        )
        stream.width, stream.height, stream.pix_fmt = 48, 32, "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for time in times:
            pixels = np.full((32, 48, 3), (round(40 * time), 0, 0), np.uint8)
            pixels[:8, :8, 1] = 255
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = round(100 * (start + time))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def seconds_shown(clip):
    return (clip[:, 0, 20, 20] / 40).tolist()


def dataset(recipe, file, transform=torch.clone, **options):
    return recipe.ClipDataset(
        pd.DataFrame({"file": [file], "label": "a"}), ["a"], transform, **options
    )


@pytest.mark.parametrize(
    ("name", "times", "options"),
    [
        ("slow.mp4", np.arange(60) / 10, {}),
        ("fast.mov", np.arange(300) / 50, {}),
        ("varying.mp4", np.r_[0:3:0.02, 3:6:0.1], {}),
        ("late.mp4", np.arange(150) / 25, {"start": 7}),
        ("a.webm", np.arange(150) / 25, {"codec": "libvpx"}),
        ("a.avi", np.arange(150) / 25, {"codec": "mpeg4"}),
    ],
)
def test_frames_are_chosen_by_time(recipe, tmp_path, name, times, options):
    file = clock(tmp_path / name, times, **options)
    with av.open(str(file)) as container:
        seconds = container.duration / av.time_base  # about 6: each format rounds in its own way
    for place in (0, 0.33, 1):
        expected = (seconds - 2) * place + np.arange(8) / 4
        assert seconds_shown(recipe.read_clip(file, 8, 4, place)) == pytest.approx(
            expected, abs=0.2
        )


def test_a_slow_video_gives_its_last_frame_twice(recipe):
    clip = recipe.read_clip(min(locate("clips").rglob("*.mp4")), 8, 200, 1)
    assert len(clip) == 8 and torch.equal(clip[-1], clip[-2])


def test_a_turned_video_is_upright(recipe, tmp_path):
    clip = recipe.read_clip(clock(tmp_path / "a.mp4", np.arange(30) / 10, rotation=-90), 2, 4, 0)
    assert clip.shape == (2, 3, 48, 32) and clip[0, 1, 2, -2] > 200  # clockwise: now top right


def test_training_draws_a_place_and_one_transform_for_the_clip(recipe, tmp_path):
    file = clock(tmp_path / "a.mp4", np.arange(60) / 10)
    for train, least, most in [(True, 4, 9), (False, 1, 1)]:
        clips = dataset(recipe, file, lambda clip: seconds_shown(clip)[0], train=train)
        assert least <= len({clips[0][0] for _ in range(9)}) <= most


def test_a_damaged_or_short_video_is_named(recipe, tmp_path):
    whole = clock(tmp_path / "whole.mkv", np.arange(150) / 25).read_bytes()
    clock(tmp_path / "short.mp4", np.arange(10) / 10)
    for name, contents in {"empty.mp4": b"", "cut.mkv": whole[: len(whole) // 3]}.items():
        (tmp_path / name).write_bytes(contents)
    sound = next(locate("sounds").rglob("*.wav"))
    for name in ("short.mp4", "empty.mp4", "cut.mkv", "missing.mp4", sound):
        with pytest.raises(OSError, match=(tmp_path / name).name):
            dataset(recipe, tmp_path / name)[0]


def test_one_body_is_the_same_from_any_scanner(recipe, tmp_path):
    first, second = (locate("scans") / f"patient3_{visit}.nii.gz" for visit in "ab")
    nibabel.load(second).as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename(tmp_path / "c.nii")
    a, b, c = (recipe.load_scan(file, 4) for file in (first, second, tmp_path / "c.nii"))
    assert a.shape == (1, 80, 60, 60) and (a.min(), a.max()) == (0, 1)
    assert torch.allclose(b, c) and (a - b).abs().mean() < (a - b.flip(1)).abs().mean() / 2
    assert a[0, 45:, 30, 20].median() == pytest.approx((55 + 160) / 400, abs=0.1)


def test_a_damaged_scan_is_named(recipe, tmp_path):
    volume = np.zeros((4, 4, 4), np.float32)
    scans = {
        "series.nii": nibabel.Nifti1Image(np.zeros((4, 4, 4, 2)), np.eye(4)),
        "unoriented.nii": nibabel.Nifti1Image(volume, None),
        "nan.nii": nibabel.Nifti1Image(volume + np.nan, np.eye(4)),
        "metres.nii": nibabel.Nifti1Image(volume, np.eye(4)),
    }
    scans["metres.nii"].header.set_xyzt_units("meter")
    for name, scan in scans.items():
        scan.to_filename(tmp_path / name)
    (tmp_path / "empty.nii").touch()
    (tmp_path / "cut.nii.gz").write_bytes(
        (locate("scans") / "patient1_a.nii.gz").read_bytes()[:9000]
    )
    for name in [*scans, "empty.nii", "cut.nii.gz", "missing.nii"]:
        with pytest.raises(OSError, match=name):
            recipe.load_scan(tmp_path / name)


def test_a_patch_can_lie_anywhere_but_must_fit(recipe):
    volume = torch.arange(36).reshape(1, 3, 3, 4)
    assert len({recipe.random_patch(volume, 2).min().item() for _ in range(500)}) == 12
    with pytest.raises(ValueError, match="fit"):
        recipe.random_patch(volume, 4)
