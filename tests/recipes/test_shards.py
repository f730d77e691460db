"""Lesson 35's recipe. tests/jobs has it under the real launchers."""

import io
import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.transforms import v2

from .making import paste, save, save_16_bit, save_turned, upright


def write_tar(path, files):
    with tarfile.open(path, "w") as tar:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            tar.addfile(member, io.BytesIO(contents))
    return path


@pytest.fixture
def shards(tmp_path):
    """Return a function that writes a shard for each list of keys, labelled by position."""
    picture = save(tmp_path / "grey.JPEG", 9, mode="L").read_bytes()

    def write(*lists, folder=tmp_path):
        labels, paths = iter(range(1000)), []
        for number, keys in enumerate(lists):
            files = {}
            for key in keys:
                files |= {f"{key}.JPEG": picture, f"._{len(files)}.cls": b"from macOS"}
                files[f"{key}.cls"] = f"{next(labels)}\n".encode()
            paths.append(write_tar(folder / f"{number}.tar", files))
        return paths

    return write


@pytest.fixture(scope="module")
def recipe():
    return paste(35)


def loader_of(shards, **args):
    return paste(35)["shard_loader"](shards, v2.PILToTensor(), **args)


def labels_of(loader):
    return [label for _, labels in loader for label in labels.tolist()]


def test_each_item_comes_once_in_a_new_order_that_a_seed_repeats(shards):
    loader = loader_of(shards("abcde", "fg", "hijkl"), batch_size=5)
    runs = []
    for _ in range(2):
        torch.manual_seed(0)
        runs.append([labels_of(loader), labels_of(loader)])
    first, second = runs[0]
    assert runs[0] == runs[1] and first != second
    assert sorted(first) == sorted(second) == list(range(12))
    assert [tuple(images.shape) for images, _ in loader][1:] == [(5, 3, 8, 12), (2, 3, 8, 12)]


@settings(deadline=None)
@given(st.lists(st.integers(2, 40), min_size=1, max_size=8), st.integers(1, 9))
def test_ranks_with_any_shares_take_equally_many_steps_and_lose_nothing(recipe, counts, size):
    meeting, said, this = threading.Barrier(len(counts), timeout=60), {}, threading.local()

    def from_all_ranks(value):
        said[this.rank] = value
        meeting.wait()
        values = [said[rank] for rank in range(len(counts))]
        meeting.wait()
        return values

    def run(rank):
        this.rank = rank
        return list(recipe["in_step"](iter(shares[rank]), size, rank, len(counts)))

    shares = [[(rank, n) for n in range(count)] for rank, count in enumerate(counts)]
    recipe["from_all_ranks"] = from_all_ranks
    with ThreadPoolExecutor(len(counts)) as ranks:
        epochs = list(ranks.map(run, range(len(counts))))
    batches = sum(epochs, [])
    assert len({len(epoch) for epoch in epochs}) == 1
    assert sorted(sum(batches, [])) == sum(shares, [])
    assert all(1 <= len(batch) <= size + 1 for batch in batches)


@pytest.mark.skipif(shutil.which("curl") is None, reason="WebDataset fetches with curl")
def test_shards_come_from_web_addresses(shards, server):
    urls = [f"{server.url}/{path.name}" for path in shards("abc", "de", folder=server.folder)]
    assert sorted(labels_of(loader_of(urls))) == list(range(5))
    with pytest.raises((OSError, tarfile.ReadError), match="missing.tar"):
        labels_of(loader_of([f"{server.url}/missing.tar"]))


def test_items_are_never_merged(shards):
    assert len(labels_of(loader_of(shards([f"scene{n}/frame" for n in range(10)])))) == 10
    with pytest.raises(OSError, match="cat in .*0.tar"):
        labels_of(loader_of(shards([f"cat.{n}" for n in range(10)])))


def test_no_shards_and_a_shard_that_is_cut_off_are_refused(shards):
    (path,) = shards("abc")
    with tarfile.open(path) as tar:
        between_items = tar.getmember("c.JPEG").offset
    for cut in (between_items, 0):
        path.write_bytes(path.read_bytes()[:cut])
        with pytest.raises(OSError, match="0.tar is cut off"):
            loader_of([path])
    with pytest.raises(ValueError, match="0 shards"):
        labels_of(loader_of([]))


def test_a_picture_comes_upright_or_is_named(tmp_path):
    def read(contents):
        shard = write_tar(tmp_path / "t.tar", {"odd.png": contents, "odd.cls": b"0"})
        return next(iter(loader_of([shard])))[0][0]

    path = tmp_path / "odd.png"
    turned = save_turned(path, upright()).read_bytes()
    assert torch.equal(read(turned), v2.functional.pil_to_tensor(upright()))
    clear = save(path, (0, 0, 0, 0), mode="RGBA").read_bytes()
    for contents in (turned[:45], clear, save_16_bit(path).read_bytes()):
        with pytest.raises(OSError, match="odd in .*t.tar"):
            read(contents)
