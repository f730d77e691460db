"""Lesson 25's recipe for a table of sound files."""

import numpy as np
import pandas as pd
import pytest
import torch

from .making import paste

soundfile = pytest.importorskip("soundfile")
pytest.importorskip("soxr")
pytest.importorskip("tokenizers")  # the lesson's other recipe is pasted too


def tone(rate, seconds=0.25, frequency=440):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(round(rate * seconds)) / rate)


@pytest.fixture(scope="module")
def load():
    sound_loader = paste(25)["sound_loader"]

    def load(files, labels=None, **options):
        table = pd.DataFrame({"file": files, "label": labels or ["cat"] * len(files)})
        table.index = table.index[::-1]  # as after a split
        return sound_loader(table, sorted(set(table["label"])), **options)

    return load


@pytest.fixture
def read_back(load, tmp_path):
    def read_back(name, *contents, **options):
        soundfile.write(tmp_path / name, *contents)
        [(waves, _, _)] = load([tmp_path / name], **options)
        assert waves.dtype == torch.float32
        return waves[0].numpy()

    return read_back


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "tolerance"),
    [
        ("a.wav", 8000, "PCM_U8", 0.02),
        ("niño 1.wav", 44100, "PCM_24", 0.001),
        ("a.wav", 22050, "FLOAT", 0.001),
        ("a.flac", 16000, "PCM_16", 0.001),
        ("a.ogg", 44100, "VORBIS", 0.05),
        ("a.mp3", 44100, "MPEG_LAYER_III", 0.05),
    ],
)
def test_every_kind_of_file_gives_the_same_wave(read_back, name, rate, subtype, tolerance):
    wave = read_back(name, tone(rate), rate, subtype)
    assert len(wave) == 4000 and abs(wave - tone(16000))[200:-200].max() < tolerance


def test_channels_are_averaged(read_back):
    stored = np.column_stack([np.zeros(4000), tone(16000)])
    assert np.allclose(read_back("a.wav", stored, 16000), tone(16000) / 2, atol=0.001)


def test_a_tone_too_high_for_the_rate_is_removed(read_back):
    assert abs(read_back("a.wav", tone(48000, frequency=12000), 48000))[200:-200].max() < 0.001


def test_a_long_file_keeps_its_start_and_is_counted(read_back, capsys):
    wave = read_back("a.wav", np.append(tone(44100, 0.5), np.zeros(44100)), 44100, max_seconds=0.5)
    assert len(wave) == 8000 and abs(wave - tone(16000, 0.5))[200:-200].max() < 0.001
    assert "1 cut" in capsys.readouterr().out


def test_short_files_are_padded_and_masked_and_keep_their_labels(load, tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(8000, 0.1), 8000)
    soundfile.write(tmp_path / "b.wav", np.zeros(4000), 8000)
    [(waves, mask, labels)] = load([tmp_path / "a.wav", tmp_path / "b.wav"], ["dog", "cat"])
    assert mask.sum(dim=1).tolist() == [1600, 8000] and labels.tolist() == [1, 0]
    assert not waves[~mask].any()
    with pytest.raises(ValueError, match="'cat'"):
        load([tmp_path / "a.wav", tmp_path / "b.wav"], ["Cat", "cat"])


@pytest.mark.parametrize(
    "stored",
    [tone(8000) * 32768, np.full(99, np.nan), np.zeros(0), np.outer(tone(8000), [1, -1])],
    ids=["unscaled", "nan", "empty", "opposite phase"],
)
def test_a_wave_that_would_be_wrong_is_named(read_back, stored):
    with pytest.raises(ValueError, match=r"odd\.wav"):
        read_back("odd.wav", stored, 8000, "FLOAT")


@pytest.mark.parametrize("kept", [10, 20000])
def test_a_damaged_file_is_named(load, tmp_path, kept):
    path = tmp_path / "cut.flac"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, 20000), 8000)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises((OSError, soundfile.SoundFileError), match=r"cut\.flac"):
        list(load([path]))


def test_real_spoken_digits(load, real_data):
    files = sorted((real_data / "sounds").glob("*.wav"))
    [batch] = load(files, [file.name[0] for file in files], batch_size=60)
    for file, wave, mask, label in zip(files, *batch, strict=True):
        stored = soundfile.read(file)[0]
        assert label == int(file.name[0]) and np.corrcoef(wave[mask][::2], stored)[0, 1] > 0.95
