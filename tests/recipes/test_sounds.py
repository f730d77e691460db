"""Lesson 25's recipe for a folder of sound files."""

import re

import numpy as np
import pytest
import torch

from .making import paste

soundfile = pytest.importorskip("soundfile")
pytest.importorskip("soxr")
pytest.importorskip("tokenizers")  # the lesson's other recipe is pasted too

M4A = b"\x00\x00\x00\x1cftypM4A \x00\x00\x02\x00M4A isomiso2" + bytes(200)


@pytest.fixture(scope="module")
def recipe():
    return paste(25)


@pytest.fixture
def load(recipe):
    return recipe["sound_loaders"]


def tone(rate, seconds=0.25, frequency=440):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(round(rate * seconds)) / rate)


def save(path, wave=None, rate=8000, subtype=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tone(rate) if wave is None else wave, rate, subtype)
    return path


@pytest.fixture
def folder(tmp_path):
    for name in ("cat/0.wav", "cat/1.wav", "dog/0.wav", "dog/1.wav"):
        save(tmp_path / "train" / name)
    return tmp_path / "train"


@pytest.fixture
def read_back(load, folder, tmp_path):
    def read_back(name, *contents, **options):
        save(tmp_path / "val" / "dog" / name, *contents)
        waves, _, labels = next(iter(load(folder, val_folder=tmp_path / "val", **options)[1]))
        assert labels.tolist() == [1] and waves.dtype == torch.float32
        return waves[0].numpy()

    return read_back


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "tolerance"),
    [
        ("a.wav", 8000, "PCM_U8", 0.02),
        ("A.WAV", 16000, "PCM_16", 0.001),
        ("niño 1.wav", 44100, "PCM_24", 0.001),
        ("a.wav", 48000, "PCM_32", 0.001),
        ("a.wav", 22050, "FLOAT", 0.001),
        ("a.wav", 96000, "DOUBLE", 0.001),
        ("a.wav", 8000, "ULAW", 0.03),
        ("a.flac", 32000, "PCM_24", 0.001),
        ("a.ogg", 44100, "VORBIS", 0.05),
        ("a.mp3", 44100, "MPEG_LAYER_III", 0.05),
    ],
)
def test_every_kind_of_file_gives_the_same_wave(read_back, name, rate, subtype, tolerance):
    wave = read_back(name, tone(rate), rate, subtype)
    assert len(wave) == 4000 and abs(wave - tone(16000))[200:-200].max() < tolerance


@pytest.mark.parametrize("channels", [2, 6])
def test_channels_are_averaged(read_back, channels, capsys):
    stored = np.zeros((4000, channels))
    stored[:, -1] = tone(16000)
    assert np.allclose(read_back("a.wav", stored, 16000), tone(16000) / channels, atol=0.001)
    assert f"Files by channels: {{{channels}: 1}}" in capsys.readouterr().out


def test_a_tone_too_high_for_the_rate_is_removed(read_back):
    assert abs(read_back("a.wav", tone(48000, frequency=12000), 48000))[200:-200].max() < 0.001


def test_a_long_file_keeps_its_start_and_is_counted(read_back, capsys):
    wave = read_back("a.wav", np.append(tone(44100, 0.5), np.zeros(44100)), 44100, max_seconds=0.5)
    assert len(wave) == 8000 and abs(wave - tone(16000, 0.5))[200:-200].max() < 0.001
    said = capsys.readouterr().out
    assert "1 sounds at 16000 Hz, 1 cut to 0.5 s" in said and "Files by rate: {44100: 1}" in said
    assert "1.50 to 1.50 s" in said


def test_short_files_are_padded_and_masked(load, folder, tmp_path):
    save(tmp_path / "val/cat/a.wav", tone(8000, 0.1))
    save(tmp_path / "val/dog/a.wav", np.zeros(4000))
    save(tmp_path / "val/dog/b.wav", np.ones(1), 48000)
    waves, mask, labels = next(iter(load(folder, val_folder=tmp_path / "val")[1]))
    assert mask.sum(dim=1).tolist() == [1600, 8000, 0] and labels.tolist() == [0, 1, 1]
    assert not waves[~mask].any()


def test_what_is_left_out_is_named(load, folder, capsys):
    save(folder / "cat/silent.wav", np.zeros(0))
    save(folder / "__MACOSX/cat/0.wav")
    files = {"cat/memo.m4a": M4A, "dog/none.wav": b"", "dog/a.raw": bytes(9), "cat/._0.wav": b"x"}
    for name, contents in {**files, "README": b"Cats and dogs."}.items():
        (folder / name).write_bytes(contents)
    train, val, classes = load(folder)
    said = capsys.readouterr().out
    assert len(train.dataset) == len(val.dataset) == 2 and classes == ["cat", "dog"]
    for name in ("memo.m4a", "none.wav", "a.raw", "README", "1 empty files: ['cat/silent.wav']"):
        assert name in said
    assert "ffmpeg -i" in said and "._0" not in said and "MACOSX" not in said


@pytest.mark.parametrize("stored", [tone(8000) * 32768, np.full(99, np.nan)])
def test_unscaled_floats_are_refused_by_name(read_back, stored):
    with pytest.raises(ValueError, match=r"loud\.wav has NaN or values far beyond 1"):
        read_back("loud.wav", stored, 8000, "FLOAT")


def test_a_damaged_file_is_named(load, folder):
    path = save(folder / "cat/cut.flac", np.random.default_rng(0).uniform(-1, 1, 20000))
    path.write_bytes(path.read_bytes()[:20000])
    train, val, _ = load(folder)
    with pytest.raises(OSError, match=r"cut\.flac is damaged"):
        list(train) + list(val)


def test_folders_of_splits_are_not_classes(load, folder, tmp_path):
    with pytest.raises(ValueError, match="No label in train/cat/0.wav. Give the folder of class"):
        load(tmp_path)
    for name in ("flat/Train/a.wav", "flat/Test/a.wav"):
        save(tmp_path / name)
    with pytest.raises(ValueError, match=r"Are \['Test', 'Train'\] classes"):
        load(tmp_path / "flat")


def test_folds_are_not_classes(load, tmp_path):
    for fold in (1, 2, 10):
        for label in (3, 6):
            save(tmp_path / f"fold{fold}/70{fold}-{label}-0-0.wav")
    with pytest.raises(ValueError, match=r"Are \['fold1', 'fold10', 'fold2'\] classes"):
        load(tmp_path)
    _, val, classes = load(tmp_path, pattern=r"(?P<group>[^/]+)/\d+-(?P<label>\d+)-")
    assert classes == ["3", "6"] and val.dataset.targets == [0, 1]
    assert len({path.parent for path in val.dataset.paths}) == 1


def test_background_noise_is_a_class_only_when_renamed(load, folder):
    noise = save(folder / "_background_noise_/pink_noise.wav").parent
    with pytest.raises(ValueError, match=r"Are \['_background_noise_'\] classes"):
        load(folder)
    noise.rename(folder / "noise")
    assert load(folder)[2] == ["cat", "dog", "noise"]


def test_other_refusals(load, folder, tmp_path):
    (tmp_path / "val").mkdir()
    with pytest.raises(ValueError, match="holds no sound"):
        load(tmp_path / "val")
    save(tmp_path / "val/Cat/a.wav")
    with pytest.raises(ValueError, match=r"Training has no sound of \['Cat'\]"):
        load(folder, val_folder=tmp_path / "val")
    save(tmp_path / "val/Dog/a.wav")
    with pytest.raises(ValueError, match="No class can spare"):
        load(tmp_path / "val")


def test_the_lessons_other_patterns(load, tmp_path, capsys):
    for name in ("dog_bark_1", "dog_bark_2", "cat_1", "cat_12"):
        save(tmp_path / "flat" / f"{name}.wav")
    assert load(tmp_path / "flat", pattern=r"(?P<label>[^/]+)_")[2] == ["cat", "dog_bark"]
    for name in ("2/a_0", "2/b_0", "10/a_0", "10/a_1", "10/b_0"):
        save(tmp_path / "words" / f"{name}.wav")
    pattern = r"(?P<label>[^/]+)/(?P<group>[^_]+)_"
    _, val, classes = load(tmp_path / "words", pattern=pattern)
    assert classes == ["2", "10"] and len({path.name[0] for path in val.dataset.paths}) == 1
    load(tmp_path / "words", pattern=pattern, val_folder=tmp_path / "words")
    assert "A leak! Groups on both sides: ['a', 'b']" in capsys.readouterr().out


def follow_the_advice_on_flat_folders(load, folder):
    """Load names such as 7_speaker_0.wav, and check the labels and the split by speaker."""
    with pytest.raises(ValueError, match="No label in") as refusal:
        load(folder)
    pattern = re.search(r"pattern=r'(.*)'", str(refusal.value))[1]
    train, val, classes = load(folder, pattern=pattern)
    speakers = []
    for dataset in (train.dataset, val.dataset):
        speakers.append({path.name.split("_")[1] for path in dataset.paths})
        for path, (wave, label) in zip(dataset.paths, dataset, strict=True):
            stored = soundfile.read(path)[0]
            assert classes[label] == path.name[0] and len(wave) == 2 * len(stored)
            assert np.corrcoef(wave[::2], stored)[0, 1] > 0.95
    assert not speakers[0] & speakers[1]
    return train, val, classes


def test_labels_in_file_names(load, tmp_path):
    for digit in range(3):
        for speaker in "abcde":
            save(tmp_path / f"{digit}_{speaker}_0.wav", tone(8000, 0.1 + digit / 10))
    state = torch.get_rng_state()
    runs = [follow_the_advice_on_flat_folders(load, tmp_path) for _ in range(2)]
    assert len(runs[0][1].dataset) == 3
    assert torch.equal(next(iter(runs[0][0]))[0], next(iter(runs[1][0]))[0])
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.slow
def test_real_spoken_digits(load, real_data):
    folder = next(real_data.rglob("0_george_0.wav")).parent
    train, val, classes = follow_the_advice_on_flat_folders(load, folder)
    assert classes == list("0123456789") and (len(train.dataset), len(val.dataset)) == (50, 10)
    assert sum(len(labels) for _, _, labels in train) == 50
