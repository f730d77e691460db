"""Lesson 33's recipe: a Dataset over one .npy or HDF5 file."""

import copy
import importlib
import io
import multiprocessing
import re
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.io
import torch
from torch.utils.data import DataLoader, Subset
from torchvision.transforms import v2

from helpers import Cifar10, Mnist

from .making import paste, sources

IMAGES = np.arange(240, dtype=np.uint8).reshape(20, 3, 4)
LABELS = np.arange(20, dtype=np.int32)
METHODS = [one for one in ("fork", "spawn") if one in multiprocessing.get_all_start_methods()]


@pytest.fixture
def recipe():
    return SimpleNamespace(**paste(33))


@pytest.fixture
def h5py():
    return pytest.importorskip("h5py")


def store(recipe, path, array, **options):
    if path.suffix == ".npy":
        np.save(path, array)
        return recipe.NpyArray(path)
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("group/x", data=array, **options)
    return recipe.Hdf5Array(path, "group/x")


@pytest.fixture(params=["npy", "h5", "chunked.h5"])
def stored(request, recipe, tmp_path):
    """Save an array in each way in turn, and return the recipe's reader of it."""

    def save(array, name="x"):
        options = {}
        if request.param == "chunked.h5":
            options = {"chunks": (min(6, len(array)), *[1] * (array.ndim - 1)), "compression": 4}
        return store(recipe, tmp_path / f"{name}.{request.param}", array, **options)

    return save


def values(dataset):
    return [item.tolist() for item in dataset]


def test_any_indices_give_their_items_and_labels(recipe, stored):
    dataset = recipe.BigFileDataset(stored(IMAGES), stored(LABELS, "y"))
    order = [17, 2, 17, 0, 19, -1, 3, 5, 6]
    for indices in (order, np.array(order), torch.tensor(order)):
        images, labels = next(iter(DataLoader(Subset(dataset, indices), len(order))))
        assert np.array_equal(images, IMAGES[order]) and np.array_equal(labels, LABELS[order])
        assert (images.dtype, labels.dtype) == (torch.uint8, torch.int64)
    assert len(dataset) == len(list(dataset)) == 20 and dataset.__getitems__([]) == []
    for index in (20, -21):
        with pytest.raises(IndexError):
            dataset[index]


def test_a_transform_in_place_changes_neither_a_repeat_nor_the_file(recipe, stored):
    array = stored(IMAGES)
    before = array.path.read_bytes()
    dataset = recipe.BigFileDataset(array, transform=lambda image: image.add_(1))
    assert values(dataset.__getitems__([1, 1])) == (IMAGES[[1, 1]] + 1).tolist()
    assert array.path.read_bytes() == before


@pytest.mark.parametrize("dtype", ["?", "i1", "<u2", ">u2", ">i4", "u8", "f2", ">f4", "f8", "c8"])
def test_values_and_dtypes_are_kept(recipe, stored, dtype):
    largest = np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1 / 3
    array = np.array([[0, largest], [largest, 1]], dtype)
    dataset = recipe.BigFileDataset(stored(array), stored(array, "y"))
    items, labels = next(iter(DataLoader(dataset, 2)))
    assert items.tolist() == labels.tolist() == array.tolist()
    assert items.numpy().dtype.name == array.dtype.name
    if dtype.endswith("u2"):
        assert items.float().max() == 65535


def test_a_npy_file_needs_no_h5py(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "h5py", None)
    recipe = SimpleNamespace(**paste(33))
    dataset = recipe.BigFileDataset(store(recipe, tmp_path / "x.npy", IMAGES))
    assert values(dataset) == IMAGES.tolist()
    assert capsys.readouterr().out == "x.npy: (20, 3, 4) uint8\n"


@pytest.mark.parametrize("shape", [(20, 1), (20, 1, 1, 1)], ids=["MedMNIST", "PCam"])
def test_a_wrapped_class_number_suits_cross_entropy(recipe, stored, shape, capsys):
    inputs = stored(IMAGES)
    capsys.readouterr()
    dataset = recipe.BigFileDataset(inputs, stored(LABELS.astype("u1").reshape(shape), "y"))
    assert "chunks=" not in capsys.readouterr().out
    labels = next(iter(DataLoader(dataset, 20)))[1]
    assert labels.tolist() == LABELS.tolist()
    assert torch.nn.functional.cross_entropy(100 * torch.eye(20), labels) == 0


def test_masks_and_measurements_keep_their_shape(recipe, stored):
    for labels in (IMAGES[:, None], LABELS[:, None] / 2):
        assert recipe.BigFileDataset(stored(IMAGES), labels)[3][1].tolist() == labels[3].tolist()


def test_a_transform_never_gets_channels_last_unasked(recipe, stored):
    photos = np.random.default_rng(0).integers(256, size=(2, 6, 8, 3), dtype=np.uint8)
    first, flip = np.moveaxis(photos, -1, 1), v2.RandomHorizontalFlip(1)
    with pytest.raises(ValueError, match=r"\(6, 8, 3\).*channels_last=True"):
        recipe.BigFileDataset(stored(photos), transform=flip)
    for array, channels_last, expected in [
        (photos, True, first),
        (photos, False, photos),
        (first.copy(), None, first),
        (IMAGES, True, IMAGES),  # grey images have no channels to move
    ]:
        dataset = recipe.BigFileDataset(stored(array), None, flip, channels_last)
        assert values(dataset) == expected[..., ::-1].tolist()


def test_training_and_validation_get_their_own_transforms(recipe, stored):
    photos = np.random.default_rng(0).integers(256, size=(20, 6, 8, 3), dtype=np.uint8)
    inputs, names = stored(photos), paste(7, 9)
    train, val, mean, std = names["split_and_normalize"](
        lambda transform: recipe.BigFileDataset(inputs, LABELS[:, None], transform, True),
        [v2.RandomHorizontalFlip(1)],
    )
    assert np.allclose(mean, photos[train.indices].mean(axis=(0, 1, 2)) / 255)
    for subset, expected in [(train, photos[:, :, ::-1]), (val, photos)]:
        images, labels = next(iter(DataLoader(subset, 20)))
        assert np.allclose(images.movedim(1, -1), (expected[labels] / 255 - mean) / std, atol=1e-5)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(144, 20))
    assert names["run_epoch"](model, DataLoader(train, 8))[0] > 0


def test_the_number_that_netcdf_puts_in_gaps_is_named(recipe, tmp_path, capsys):
    store(recipe, tmp_path / "x.nc", np.ones((2, 3), "f4"), fillvalue=9.96921e36)
    assert "read as 9.96921e+36" in capsys.readouterr().out


def test_labels_in_memory_go_by_position(recipe, stored):
    column = pd.Series(LABELS, index=LABELS[::-1])
    for labels in (column, LABELS.tolist(), torch.tensor(LABELS)):
        assert recipe.BigFileDataset(stored(IMAGES), labels)[3][1] == 3


def test_no_file_stays_open_and_the_working_folder_may_change(recipe, stored, monkeypatch):
    array = stored(IMAGES)
    monkeypatch.chdir(array.path.parent)
    name = [array.name] if hasattr(array, "name") else []
    dataset = recipe.BigFileDataset(type(array)(array.path.name, *name))
    monkeypatch.chdir("..")
    assert values(copy.deepcopy(dataset)) == values(dataset) == IMAGES.tolist()
    if sys.platform == "linux":
        assert str(array.path) not in [file.path for file in psutil.Process().open_files()]


def test_it_says_what_it_read_and_its_advice_on_chunks_works(recipe, h5py, tmp_path, capsys):
    store(recipe, tmp_path / "x.h5", IMAGES, chunks=(5, 3, 4), compression="gzip")
    said = capsys.readouterr().out
    assert "(20, 3, 4) uint8, chunks (5, 3, 4)" in said and "a read of 5 items" in said
    chunks = eval(re.search(r"chunks=(\(.*\))", said)[1])
    store(recipe, tmp_path / "x.h5", IMAGES, chunks=chunks, compression="gzip")
    assert "Shuffled" not in capsys.readouterr().out
    with h5py.File(tmp_path / "x.h5", "a") as file:
        file["group/x"].attrs["scale_factor"], file["y"] = 0.1, LABELS
    recipe.Hdf5Array(tmp_path / "x.h5", "/group/x")
    said = capsys.readouterr().out
    assert "1 of 2 arrays" in said and "not applied: scale_factor" in said


def test_a_batch_reads_each_chunk_once_even_with_no_cache(recipe, h5py, tmp_path, monkeypatch):
    array = store(recipe, tmp_path / "x.h5", IMAGES, chunks=(5, 3, 4), compression="gzip")
    with h5py.File(array.path) as file:
        starts = [file["group/x"].id.get_chunk_info(at).byte_offset for at in range(4)]
    positions, open_hdf5 = [], h5py.File

    class Watched(io.BytesIO):
        def readinto(self, buffer):
            positions.append(self.tell())
            return super().readinto(buffer)

    watched = Watched(array.path.read_bytes())
    monkeypatch.setattr(h5py, "File", lambda *_: open_hdf5(watched, "r", rdcc_nbytes=0))
    recipe.BigFileDataset(array).__getitems__([0, 19, 3, 16, 0, 4])
    assert [positions.count(start) for start in starts] == [1, 0, 0, 1]


@pytest.mark.parametrize("name", [None, "", "images", "group"])
def test_the_name_is_never_guessed(recipe, tmp_path, name):
    store(recipe, tmp_path / "x.h5", IMAGES)
    with pytest.raises(ValueError, match=r"Pass name=.*\['group/x'\]"):
        recipe.Hdf5Array(tmp_path / "x.h5", name)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_is_refused_and_works_unzipped(recipe, tmp_path, save):
    save(tmp_path / "all.npz", x=IMAGES)
    path = (tmp_path / "all.npz").rename(tmp_path / "ALL.NPZ")
    with pytest.raises(ValueError, match="Unzip it"):
        recipe.NpyArray(path)
    with zipfile.ZipFile(path) as archive:
        array = recipe.NpyArray(archive.extract("x.npy", tmp_path))
    assert values(recipe.BigFileDataset(array)) == IMAGES.tolist()


def test_fortran_order_is_refused_and_the_advice_works(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="Fortran order") as caught:
        store(recipe, tmp_path / "x.npy", np.asfortranarray(IMAGES))
    exec(str(caught.value).split("Copy it: ")[1], {"np": np, "path": "x.npy"})
    assert values(recipe.BigFileDataset(recipe.NpyArray("new.npy"))) == IMAGES.tolist()


def test_text_labels_are_refused_and_the_advice_works(recipe, stored):
    text = np.array([b"dog", b"cat"] * 10)
    with pytest.raises(ValueError, match="holds text"):
        stored(text, "y")
    for labels in (text, text.astype(str).tolist(), pd.Series(text.astype(str))):
        with pytest.raises(ValueError, match="holds text") as caught:
            recipe.BigFileDataset(stored(IMAGES), labels)
        numbers = eval(str(caught.value).split("labels=")[1][:-1], {"np": np, "text": labels})
        dataset = recipe.BigFileDataset(stored(IMAGES), numbers)
        assert [label for _, label in dataset] == [1, 0] * 10


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("x.npy", np.array([[1], [2, 3]], object), "Python objects in dtype"),
        ("x.h5", np.array([b"a", b"bc"], object), "holds text"),
        ("x.npy", np.zeros(3, "i4,f4"), "records"),
        ("x.h5", np.zeros(3, "i4,f4"), "records"),
        ("x.npy", np.array(5), "no items"),
        ("x.h5", np.zeros((0, 3)), "no items"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(recipe, tmp_path, name, array, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        store(recipe, tmp_path / name, array)


def test_unequal_lengths_and_bare_paths_are_refused(recipe, stored):
    with pytest.raises(ValueError, match=r"\(20, 3, 4\), and the labels \(19,\)"):
        recipe.BigFileDataset(stored(IMAGES), stored(LABELS[1:], "y"))
    for arguments in [("x.npy",), (stored(IMAGES), "y.npy")]:
        with pytest.raises(TypeError, match=r"NpyArray\(path\)"):
            recipe.BigFileDataset(*arguments)


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_cut_off_file_is_named(recipe, stored, kept):
    array = stored(IMAGES)
    array.path.write_bytes(array.path.read_bytes()[:kept])
    with pytest.raises((ValueError, OSError), match=f"{array.path.name}.*cut off"):
        type(array)(array.path)


def test_arrays_saved_one_after_another_are_not_passed_over(recipe, tmp_path):
    with open(tmp_path / "x.npy", "wb") as file:
        np.save(file, IMAGES)
        np.save(file, IMAGES)
    with pytest.raises(ValueError, match="more data after its first array"):
        recipe.NpyArray(tmp_path / "x.npy")


def test_a_compression_that_h5py_lacks_is_named_at_the_start(recipe, h5py, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        unknown = {"compression": 511, "allow_unknown_filter": True}  # a number kept for tests
        array = file.create_dataset("x", (4,), "u1", chunks=(4,), **unknown)
        array.id.write_direct_chunk((0,), b"abcd")
    with pytest.raises(OSError, match="x.h5.*install hdf5plugin.*at the top"):
        recipe.Hdf5Array(tmp_path / "x.h5", "x")


def test_a_file_from_matlab(recipe, h5py, capsys):
    path = Path(scipy.io.__file__).parent / "matlab/tests/data/testhdf5_7.4_GLNX86.mat"
    if not path.exists():
        pytest.skip("this SciPy came without its test files")
    dataset = recipe.BigFileDataset(recipe.Hdf5Array(path, "testdouble"))
    assert np.allclose(np.ravel(values(dataset)), np.arange(9) * np.pi / 4)
    assert "reversed: MATLAB's (1, 9)" in capsys.readouterr().out


def test_in_a_cell_it_refuses_spawned_workers_and_does_not_hang(recipe, tmp_path, monkeypatch):
    dataset = recipe.BigFileDataset(store(recipe, tmp_path / "x.npy", np.zeros(100_000)))
    for name in ("BigFileDataset", "NpyArray"):  # where a notebook has them
        monkeypatch.setattr(sys.modules["__main__"], name, getattr(recipe, name), raising=False)
    large = Subset(dataset, list(range(100_000)))  # more than the pipe to a worker holds
    with pytest.raises(RuntimeError, match="Save it as big_file.py"):
        list(DataLoader(large, num_workers=1, multiprocessing_context="spawn", timeout=120))


@pytest.mark.parametrize(
    "method", [pytest.param(one, marks=[pytest.mark.slow] * (one == "spawn")) for one in METHODS]
)
def test_workers_after_the_main_process_has_read(method, tmp_path, monkeypatch):
    (tmp_path / "big_file.py").write_text(sources(33)[0], encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "big_file", raising=False)
    recipe = importlib.import_module("big_file")
    array = np.arange(40_000, dtype=">u2").reshape(2000, 20)
    inputs = store(recipe, tmp_path / "x.npy", array)
    name = "y.h5" if find_spec("h5py") else "y.npy"
    labels = store(recipe, tmp_path / name, array, chunks=(7, 20), compression="gzip")
    dataset = recipe.BigFileDataset(inputs, labels)
    dataset[0]
    order = np.random.default_rng(0).integers(2000, size=2000).tolist()
    workers = {"num_workers": 2, "multiprocessing_context": method, "timeout": 300}
    for batches in zip(*DataLoader(dataset, 50, sampler=order, **workers), strict=True):
        assert np.array_equal(np.concatenate(batches), array[order])


@pytest.mark.parametrize("dataset_class", [Mnist, Cifar10])
def test_real_images_as_people_save_them(dataset_class, real_data, recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("HELPERS_DATA", str(real_data))
    real = dataset_class()
    images = np.stack([image for image, _ in real])
    labels = np.array(real.targets, np.uint8)[:, None]  # as Keras gives CIFAR's
    order = np.random.default_rng(0).integers(len(real), size=64).tolist()
    for name, array, options in [
        ("x.npy", images, {}),
        ("turned.npy", np.moveaxis(images, -1, 1) / np.float32(255), {}),
        ("x.h5", images, {"compression": "gzip"}),
        ("grown.h5", images, {"compression": "lzf", "maxshape": (None, *images.shape[1:])}),
    ]:
        if name.endswith(".h5") and not find_spec("h5py"):
            continue
        inputs = store(recipe, tmp_path / name, array, **options)
        dataset = recipe.BigFileDataset(inputs, store(recipe, tmp_path / f"y{name}", labels))
        batch, targets = next(iter(DataLoader(dataset, 64, sampler=order)))
        assert np.array_equal(batch, array[order]) and np.array_equal(targets, labels[order, 0])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
@pytest.mark.parametrize(("suffix", "method"), [("npy", "spawn"), ("h5", "fork")])
def test_memory_stays_flat_when_the_file_grows_tenfold(suffix, method, tmp_path):
    pytest.importorskip("h5py")  # the benchmark imports it
    from benchmarks.big_files import peak_megabytes, write_file

    small = write_file(tmp_path / f"small.{suffix}", 1500)
    large = write_file(tmp_path / f"large.{suffix}", 15_000)  # 166 MB more
    growth = {}
    for way in ("recipe", "loaded"):
        before, after = (peak_megabytes(path, way, method, workers=1) for path in (small, large))
        growth[way] = np.subtract(after, before)
    large.unlink()
    assert growth["recipe"].max() < 25 and growth["loaded"].min() > 125, growth
