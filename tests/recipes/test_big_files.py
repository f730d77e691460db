"""Lesson 33's recipe: a Dataset over one .npy or HDF5 file."""

import importlib
import io
import multiprocessing
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader, Subset
from torchvision.transforms import v2

from ..notebooks.reading import LESSON_NUMBERED, cells_of
from .making import paste, sources

IMAGES = np.arange(240, dtype=np.uint8).reshape(20, 2, 2, 3)
LABELS = np.arange(20, dtype=np.int32)
METHODS = [one for one in ("fork", "spawn") if one in multiprocessing.get_all_start_methods()]


@pytest.fixture
def recipe():
    return SimpleNamespace(**paste(33))


@pytest.fixture
def h5py():
    return pytest.importorskip("h5py")


@pytest.fixture(params=["x.npy", "x.h5"])
def path(request, tmp_path):
    return tmp_path / request.param


def store(recipe, path, array=IMAGES):
    if path.suffix == ".npy":
        np.save(path, array)
        return recipe.NpyArray(path)
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("group/x", data=array, chunks=(5, *array.shape[1:]), compression="gzip")
    return recipe.Hdf5Array(path, "group/x")


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor])
def test_a_batch_has_the_order_that_was_asked_for(recipe, path, kind):
    dataset = recipe.BigFileDataset(store(recipe, path), pd.Series(LABELS, index=LABELS[::-1]))
    order = [17, 2, 17, 0, 19, -1, 3]
    images, labels = next(iter(DataLoader(Subset(dataset, kind(order)), len(order))))
    assert np.array_equal(images, IMAGES[order]) and np.array_equal(labels, LABELS[order])
    assert (images.dtype, labels.dtype) == (torch.uint8, torch.int64)
    assert len(dataset) == len(list(dataset)) == 20


def test_a_transform_in_place_changes_neither_a_repeat_nor_the_file(recipe, path):
    transform = v2.Compose([v2.ToImage(), lambda image: image.add_(1)])
    dataset = recipe.BigFileDataset(store(recipe, path), LABELS, transform)
    for image, _ in [*dataset.__getitems__([1, 1]), dataset[1]]:
        assert np.array_equal(image.permute(1, 2, 0), IMAGES[1] + 1)


def test_a_npy_file_needs_no_h5py(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    recipe = SimpleNamespace(**paste(33))
    assert recipe.BigFileDataset(store(recipe, tmp_path / "x.npy"), LABELS)[3][1] == 3


def test_a_batch_reads_each_chunk_once(recipe, h5py, tmp_path, monkeypatch):
    array = store(recipe, tmp_path / "x.h5", np.zeros((10, 2_000_000), np.uint8))  # chunks of 10 MB
    with h5py.File(array.path) as file:
        starts = [file["group/x"].id.get_chunk_info(at).byte_offset for at in range(2)]
    positions, open_hdf5 = [], h5py.File

    class Watched(io.BytesIO):
        def readinto(self, buffer):
            positions.append(self.tell())
            return super().readinto(buffer)

    watched = Watched(array.path.read_bytes())
    monkeypatch.setattr(h5py, "File", lambda *_, **options: open_hdf5(watched, "r", **options))
    array.read([0, 9, 3, 6, 0])
    assert [positions.count(start) for start in starts] == [1, 1]


@pytest.mark.parametrize("labels", [LABELS[1:], LABELS[:, None], ["cat", "dog"] * 10, "y.npy"])
def test_labels_must_be_one_number_for_each_item(recipe, path, labels):
    with pytest.raises(ValueError, match=path.name):
        recipe.BigFileDataset(store(recipe, path), labels)


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_cut_off_file_is_named(recipe, path, kept):
    store(recipe, path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises((ValueError, OSError), match=path.name):
        recipe.NpyArray(path) if path.suffix == ".npy" else recipe.Hdf5Array(path, "group/x")


def test_an_npz_is_refused(recipe, tmp_path):
    np.savez(tmp_path / "all.npz", x=IMAGES)
    with pytest.raises(ValueError, match=r"all\.npz"):
        recipe.NpyArray(tmp_path / "all.npz")


def test_fortran_order_is_refused_and_the_advice_works(recipe, tmp_path):
    with pytest.raises(ValueError, match=r"x\.npy.*open_memmap"):
        store(recipe, tmp_path / "x.npy", np.asfortranarray(IMAGES))
    old = np.load(tmp_path / "x.npy", mmap_mode="r")
    np.lib.format.open_memmap(tmp_path / "new.npy", "w+", old.dtype, old.shape)[:] = old
    assert np.array_equal(list(recipe.NpyArray(tmp_path / "new.npy").read([7])), IMAGES[[7]])


@pytest.mark.parametrize("name", ["images", "group"])
def test_a_wrong_name_lists_what_the_file_holds(recipe, tmp_path, name):
    store(recipe, tmp_path / "x.h5")
    with pytest.raises(ValueError, match=r"x\.h5.*\['group'\]"):
        recipe.Hdf5Array(tmp_path / "x.h5", name)


def test_the_lessons_line_finds_unwritten_items_and_a_lost_source(recipe, h5py, tmp_path):
    lines = "\n".join(cell.source for cell in cells_of(LESSON_NUMBERED[33])).splitlines()
    [line] = [line.strip() for line in lines if line.strip().startswith("blank = ")]

    def blank(array):
        names = {"array": array}
        exec(line, names)
        return names["blank"]

    store(recipe, tmp_path / "source.h5")
    layout = h5py.VirtualLayout((40, 2, 2, 3), "uint8")
    layout[:20] = h5py.VirtualSource(str(tmp_path / "source.h5"), "group/x", IMAGES.shape)
    layout[20:] = h5py.VirtualSource(str(tmp_path / "gone.h5"), "group/x", IMAGES.shape)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("stopped", IMAGES.shape, "uint8", chunks=True)[:18] = IMAGES[:18]
    with h5py.File(tmp_path / "x.h5") as file:
        assert blank(file["virtual"]) == list(range(20, 40)) and blank(file["stopped"]) == [18, 19]


@pytest.mark.parametrize(
    "method", [pytest.param(one, marks=[pytest.mark.slow] * (one == "spawn")) for one in METHODS]
)
def test_workers_after_the_main_process_has_read(method, path, monkeypatch):
    path.with_name("big_file.py").write_text(sources(33)[0], encoding="utf-8")
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.delitem(sys.modules, "big_file", raising=False)
    recipe = importlib.import_module("big_file")
    array = np.arange(40_000).reshape(2000, 20)
    dataset = recipe.BigFileDataset(store(recipe, path, array), array[:, 0])
    dataset[0]
    order = np.random.default_rng(0).integers(2000, size=2000).tolist()
    count = 2 if method == "fork" else 1  # only forked workers could share a position
    workers = {"num_workers": count, "multiprocessing_context": method, "timeout": 300}
    items, labels = map(
        torch.cat, zip(*DataLoader(dataset, 50, sampler=order, **workers), strict=True)
    )
    assert np.array_equal(items, array[order]) and np.array_equal(labels, array[order, 0])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
@pytest.mark.parametrize(("suffix", "way"), [("npy", "recipe"), ("h5", "recipe"), ("h5", "loaded")])
def test_only_loading_needs_more_memory_when_the_file_grows_tenfold(suffix, way, tmp_path):
    pytest.importorskip("h5py")  # the benchmark imports it
    from benchmarks.big_files import peak_megabytes, write_file

    small = write_file(tmp_path / f"small.{suffix}", 1500)
    large = write_file(tmp_path / f"large.{suffix}", 15_000)  # 166 MB more
    before, after = (peak_megabytes(path, way, "fork", workers=1) for path in (small, large))
    large.unlink()
    growth = np.subtract(after, before)
    assert growth.max() < 25 if way == "recipe" else growth.min() > 125, growth
