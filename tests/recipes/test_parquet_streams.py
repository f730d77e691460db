"""Lesson 34's recipe: each row once, among workers and ranks, from files and addresses."""

import importlib
import re
import sys
from types import SimpleNamespace

import pytest

from .making import save, sources

datasets = pytest.importorskip("datasets")


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """The recipe as a module, which is how workers need it."""
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "SLEEP_TIME_ON_THREADS_SHUTDOWN", 0, raising=False)
    (tmp_path / "parquet_streams.py").write_text(sources(34)[0], encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("parquet_streams")
    del sys.modules["parquet_streams"]


def shards(folder, *sizes):
    for number, size in enumerate(sizes):
        ids = range(sum(sizes[:number]), sum(sizes[:number]) + size)
        rows = datasets.Dataset.from_dict({"id": ids})
        rows.to_parquet(folder / f"{number}.parquet", batch_size=4)  # the size of a row group
    return sorted(folder.glob("*.parquet"))


def ids_of(recipe, stream, epoch=0, **options):
    return [
        batch["id"].tolist() for batch in recipe.stream_batches(stream, epoch, dict, 4, **options)
    ]


def be_rank(recipe, rank, ranks):
    recipe.distributed = SimpleNamespace(
        is_initialized=lambda: True, get_rank=lambda: rank, get_world_size=lambda: ranks
    )


@pytest.mark.parametrize(("ranks", "workers"), [(1, 0), (2, 0), (3, 0), (2, 2)])
def test_each_row_comes_once_and_the_ranks_take_equally_many_steps(
    recipe, tmp_path, ranks, workers
):
    files, shares = shards(tmp_path, 30, 3, 16), []
    for rank in range(ranks):
        be_rank(recipe, rank, ranks)
        stream = recipe.open_stream(files[:: (-1) ** rank], buffer_size=8)
        shares.append(ids_of(recipe, stream, epoch=2, num_workers=workers))
    assert sorted(sum(sum(shares, []), [])) == list(range(49))
    assert len({len(batches) for batches in shares}) == 1 and all(sum(shares, []))


@pytest.mark.parametrize("workers", [0, 1])
def test_each_epoch_has_its_own_order_and_resumes_exactly(recipe, tmp_path, workers):
    files = shards(tmp_path, 15, 15)
    stream = recipe.open_stream(files, buffer_size=8)
    first, second = (ids_of(recipe, stream, epoch, num_workers=workers) for epoch in range(2))
    restarted = recipe.open_stream(files, buffer_size=8)
    assert first != second
    assert ids_of(recipe, restarted, 1, done=3, num_workers=workers) == second[3:]


def test_parquet_is_streamed_by_address(recipe, server):
    def send_a_range(handler):
        whole = (server.folder / handler.path[1:]).read_bytes()
        first, last = re.findall(r"=(\d+)-(\d*)", handler.headers.get("Range", "=0-"))[0]
        part = whole[int(first) : int(last or len(whole)) + 1]
        handler.send_response(206 if "Range" in handler.headers else 200)
        handler.send_header("Content-Length", len(part))
        handler.end_headers()
        handler.wfile.write(part)

    names = [f"/{file.name}" for file in shards(server.folder, 5, 6)]
    server.faults |= dict.fromkeys(names, send_a_range)
    stream = recipe.open_stream([server.url + name for name in names])
    assert sorted(sum(ids_of(recipe, stream), [])) == list(range(11))
    with pytest.raises(OSError, match="gone.parquet"):
        recipe.open_stream([f"{server.url}/gone.parquet"])


def test_empty_row_groups_lose_no_row(recipe, tmp_path):
    table = recipe.pq.read_table(shards(tmp_path, 9)[0])
    with recipe.pq.ParquetWriter(tmp_path / "gaps.parquet", table.schema) as writer:
        for group in (table[:0], table[:5], table[:0], table[5:]):
            writer.write_table(group)
    stream = recipe.open_stream([tmp_path / "gaps.parquet"])
    assert sorted(sum(ids_of(recipe, stream), [])) == list(range(9))


def test_a_damaged_or_empty_file_is_named(recipe, tmp_path):
    good, cut, empty = shards(tmp_path, 5, 5, 5)
    cut.write_bytes(cut.read_bytes()[:-20])
    recipe.pq.write_table(recipe.pq.read_table(good)[:0], empty)
    for file in (cut, empty):
        with pytest.raises((OSError, ValueError), match=file.name):
            recipe.open_stream([good, file])
    with pytest.raises(ValueError, match="no files"):
        recipe.open_stream([])


def test_images_are_decoded_and_a_damaged_one_is_named(recipe, tmp_path):
    whole = save(tmp_path / "a.png").read_bytes()
    for name, contents in {"good": whole, "bad": whole[:30]}.items():
        rows = datasets.Dataset.from_dict({"image": [{"bytes": contents, "path": f"{name}.png"}]})
        rows.cast_column("image", datasets.Image()).to_parquet(tmp_path / f"{name}.parquet")

    def widths(name):
        stream = recipe.open_stream([tmp_path / name])
        return list(recipe.stream_batches(stream, 0, lambda row: row["image"].width))

    assert widths("good.parquet") == [12]
    with pytest.raises(ValueError, match="bad.png"):
        widths("bad.parquet")
