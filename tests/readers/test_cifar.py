import os
import pickle

import numpy as np
import pytest

from helpers import Cifar10, DataError


@pytest.fixture
def batch_path(copy_sample):
    return copy_sample("cifar-10-batches-py") / "test_batch"


def load(path, encoding="latin1"):
    return pickle.loads(path.read_bytes(), encoding=encoding)


def test_a_row_is_three_colour_planes(batch_path):
    row = np.zeros((1, 3072), np.uint8)
    row[0, [32 * 2 + 5, 1024 + 32 * 2 + 5, 2048 + 32 * 2 + 5]] = 10, 20, 30
    batch_path.write_bytes(pickle.dumps({"data": row, "labels": [4]}))
    image, label = Cifar10(batch_path.parent, "test")[0]
    assert image.getpixel((5, 2)) == (10, 20, 30) and label == 4


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("encoding", ["latin1", "bytes"])
@pytest.mark.parametrize("as_labels", [list, np.array, lambda labels: list(np.array(labels))])
def test_saved_again_by_python_3(protocol, encoding, as_labels, batch_path):
    batch, key = load(batch_path, encoding), "labels" if encoding == "latin1" else b"labels"
    batch[key] = as_labels(batch[key])
    batch_path.write_bytes(pickle.dumps(batch, protocol))
    meta = batch_path.with_name("batches.meta")
    meta.write_bytes(pickle.dumps(load(meta, encoding), protocol))
    again, original = Cifar10(batch_path.parent, "test"), Cifar10(split="test")
    assert list(again) == list(original) and again.classes == original.classes


def test_nothing_in_a_pickle_runs(batch_path, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    batch_path.write_bytes(pickle.dumps({**load(batch_path), "extra": MakesAFolder()}))
    with pytest.raises(DataError, match=r"test_batch names \w+\.mkdir.*refused"):
        Cifar10(batch_path.parent, "test")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"data": np.zeros((200, 3072), object)},
        {"data": np.zeros((200, 3072))},
        {"data": np.zeros((200, 1024), np.uint8)},
        {"labels": [0]},
        {"labels": [0] * 199 + [10]},
    ],
)
def test_wrong_contents_are_refused(change, batch_path):
    batch_path.write_bytes(pickle.dumps(load(batch_path) | change))
    with pytest.raises(DataError, match="test_batch"):
        Cifar10(batch_path.parent, "test")


def test_cut_off_and_missing_are_told_apart(batch_path):
    batch_path.write_bytes(batch_path.read_bytes()[:5000])
    with pytest.raises(DataError, match="test_batch.*cut off"):
        Cifar10(batch_path.parent, "test")
    batch_path.with_name("data_batch_4").unlink()
    with pytest.raises(DataError, match="data_batch_4.*missing"):
        Cifar10(batch_path.parent)
