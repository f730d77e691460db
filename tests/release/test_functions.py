"""The public names, their arguments, and what a seed gives."""

import inspect
import zlib
from operator import attrgetter
from pathlib import Path

import pytest

import helpers

SIGNATURES = Path(__file__).with_name("signatures.txt").read_text().splitlines()


def checksum(value):
    return zlib.crc32(str(value).encode())


@pytest.mark.parametrize("line", SIGNATURES)
def test_every_released_call_still_fits(line):
    name, arguments = line.removesuffix(")").split("(", 1)
    released = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    current = inspect.signature(attrgetter(name)(helpers)).parameters
    kept = [(p.name, p.kind, p.default) for p in current.values() if p.name in released]
    assert kept == [(p.name, p.kind, p.default) for p in released.values()]
    for added in (p for p in current.values() if p.name not in released):
        assert added.kind is added.KEYWORD_ONLY and added.default is not added.empty


def test_bad_data_raises_the_released_error(tmp_path):
    with pytest.raises(helpers.DataError):
        helpers.CsvImages(tmp_path / "nothing.csv")


@pytest.mark.parametrize(
    ("seed", "fast", "held_out", "first_batches"),
    [
        (0, False, 2026710569, [[2, 1, 9, 7, 3, 3, 3, 4], [2, 7, 9, 2, 7, 7, 5, 0]]),
        (7, False, 248758981, [[8, 3, 7, 5, 5, 3, 8, 9], [6, 7, 2, 4, 0, 4, 6, 4]]),
        (0, True, 2026710569, [[0, 9, 6, 3, 4, 3, 1, 2], [3, 1, 3, 1, 1, 2, 1, 7]]),
        (7, True, 248758981, [[7, 0, 8, 3, 7, 3, 5, 1], [9, 0, 5, 3, 3, 1, 5, 4]]),
    ],
)
def test_a_seed_gives_the_released_split_and_order(seed, fast, held_out, first_batches):
    train, val, _ = helpers.load_cifar_10(8, "cpu", val=True, seed=seed, fast=fast)
    assert checksum(val.dataset.indices) == held_out
    assert [next(iter(train))[1].tolist() for _ in range(2)] == first_batches


def test_cifar_100_has_the_released_split():
    _, val, _ = helpers.load_cifar_100(8, "cpu", val=True)
    assert val.dataset.indices[:6] == [4, 21, 23, 31, 34, 65]


@pytest.mark.parametrize(
    ("split", "files", "labels"),
    [
        ("train", 116577826, 4063978440),
        ("val", 2953407136, 3468525797),
        ("test", 3579756519, 921290198),
    ],
)
def test_tiny_imagenet_has_the_released_order(split, files, labels):
    dataset = helpers.TinyImageNet(split=split)
    assert checksum(" ".join(Path(path).name for path in dataset.paths)) == files
    assert checksum(dataset.targets) == labels


def test_a_report_has_the_released_attributes():
    digit = helpers.Mnist()[0]
    report = helpers.audit({"train": [digit, digit]})
    assert [(entry.kind, entry.count) for entry in report.findings] == [("duplicate", 1)]
    assert [(entry.kind, entry.count) for entry in report.notes] == [("class-counts", 2)]
    assert "item 0" in report.findings[0].message
