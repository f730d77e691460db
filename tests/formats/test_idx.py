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
    ("name", "damage", "message"),
    [
        (IMAGES, lambda stored: stored[:500], "damaged or cut off"),
        (IMAGES, lambda stored: b"", "damaged or cut off"),
        (IMAGES, lambda stored: stored[:-8] + b"\0" * 8, "CRC"),
        (IMAGES, lambda stored: b"<html>Please sign in</html>", "not an IDX file"),
        (IMAGES, lambda stored: struct.pack(">4I", 2051, 2**31, 28, 28), "promises"),
        (LABELS, lambda stored: gzip.decompress(stored) + b"\1", "promises"),
        (LABELS, lambda stored: struct.pack(">2IB", 2049, 1, 7), "1,000 images.*1 labels"),
        (LABELS, lambda stored: gzip.decompress(stored)[:-1] + b"\x0b", "label 11"),
    ],
)
def test_damage_is_named(name, damage, message, copy_sample):
    path = copy_sample("mnist") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=message) as caught:
        Mnist(path.parent, "test")
    assert name in str(caught.value) and "download" in str(caught.value)


def test_a_missing_file_is_named(copy_sample):
    folder = copy_sample("mnist")
    (folder / LABELS).unlink()
    with pytest.raises(DataError, match=f"{LABELS} is missing.*download"):
        Mnist(folder, "test")
