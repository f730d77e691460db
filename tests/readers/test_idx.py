import gzip
import struct

import pytest

from helpers import DataError, Mnist

IMAGES, LABELS = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: name,  # unzipped by a browser that kept the name
        lambda name: name.removesuffix(".gz"),
        lambda name: name.removesuffix(".gz").replace("-idx", ".idx"),
        lambda name: f"MNIST/raw/{name}",
    ],
)
def test_other_spellings_give_the_same_digits(rename, copy_sample, tmp_path):
    for path in copy_sample("mnist").iterdir():
        target = tmp_path / "other" / rename(path.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.decompress(path.read_bytes()))
    assert list(Mnist(tmp_path / "other", "test")) == list(Mnist(split="test"))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        (IMAGES, lambda stored: stored[:500]),
        (IMAGES, lambda stored: b""),
        (IMAGES, lambda stored: stored[:-8] + b"\0" * 8),
        (IMAGES, lambda stored: b"<html>Please sign in</html>"),
        (IMAGES, lambda stored: struct.pack(">4I", 2051, 2**31, 28, 28)),
        (LABELS, lambda stored: gzip.decompress(stored) + b"\1"),
        (LABELS, lambda stored: struct.pack(">2IB", 2049, 1, 7)),
        (LABELS, lambda stored: gzip.decompress(stored)[:-1] + b"\x0b"),
    ],
)
def test_damage_is_named(name, damage, copy_sample):
    path = copy_sample("mnist") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=name.removesuffix(".gz")):
        Mnist(path.parent, "test")


def test_a_missing_file_is_named(copy_sample):
    folder = copy_sample("mnist")
    (folder / LABELS).unlink()
    with pytest.raises(DataError, match=f"{LABELS} is missing.*download"):
        Mnist(folder, "test")
