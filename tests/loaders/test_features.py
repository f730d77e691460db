import numpy as np
import pytest
import torch

from helpers import Batch

TYPES = {
    "user": "int",
    "place": "float",
    "stops": "no_pad_int",
    "speeds": "no_pad_float",
    "history": "array of int",
    "note": "no_tensor",
}
ITEMS = [
    (2**60 + 1, (0.5, 1), [1, 2], np.array([1.5]), [[1], [2, 3]], "a"),
    (np.int32(7), torch.tensor([2.0, 3.0]), torch.tensor([3]), [], [(4,)], None),
]


def batch_of(types, items):
    batch = Batch(types)
    for item in items:
        batch.append(item)
    return batch


@pytest.mark.parametrize("steps", ["t", "a", "ta", "at", "tt"])
def test_each_type_converts_in_place(steps):
    batch = batch_of(TYPES, ITEMS)
    for step in steps:
        batch.to_tensor("cpu") if step == "t" else batch.to_ndarray()
    whole, real = (torch.int64, torch.float32) if step == "t" else (np.int64, np.float32)
    assert (batch["user"].tolist(), batch["user"].dtype) == ([2**60 + 1, 7], whole)
    assert (batch["place"].tolist(), batch["place"].dtype) == ([[0.5, 1], [2, 3]], real)
    assert [(x.tolist(), x.dtype) for x in batch["stops"]] == [([1, 2], whole), ([3], whole)]
    assert [(x.tolist(), x.dtype) for x in batch["speeds"]] == [([1.5], real), ([], real)]
    assert [[x.tolist() for x in row] for row in batch["history"]] == [[[1], [2, 3]], [[4]]]
    assert batch["note"] == ["a", None] and len(batch) == 2


def test_every_tensor_goes_to_the_device():
    batch = batch_of(TYPES, ITEMS)
    batch.to_tensor("meta")
    assert batch["user"].is_meta and batch["stops"][1].is_meta and batch["history"][0][1].is_meta


@pytest.mark.parametrize("make", [torch.tensor, np.array])
def test_changing_the_batch_leaves_the_items_alone(make):
    stops = make([1, 2])
    batch = batch_of({"a": "int", "b": "no_pad_int"}, [(stops, stops)])
    batch.to_tensor("cpu")
    batch["a"].zero_()
    batch["b"][0].zero_()
    assert stops.tolist() == [1, 2]


def test_writing_a_feature_and_appending_by_name():
    batch, mine = batch_of({"a": "int", "b": "int"}, [(1, 2)]), [5]
    batch["a"] = mine
    batch.append({"b": 4, "a": 3})
    assert (batch["a"], batch["b"], mine) == ([5, 3], [2, 4], [5])
    assert "a" in batch and "c" not in batch


def test_wrong_names_lengths_and_types():
    batch = Batch({"a": "int", "b": "int"})
    with pytest.raises(KeyError, match="'c'.*a, b"):
        batch["c"]
    with pytest.raises(KeyError, match="'c'"):
        batch["c"] = []
    with pytest.raises(ValueError, match="3.*2"):
        batch.append((1, 2, 3))
    with pytest.raises(ValueError, match="'a'.*'long'"):
        Batch({"a": "long"})
    assert batch["a"] == []


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("int", [[1, 2], [3]]),
        ("float", [torch.ones(2), torch.ones(3)]),
        ("int", [1, 2.5]),
        ("int", [float("nan")]),
        ("float", ["1.5"]),
        ("float", [None]),
        ("array of int", [3]),
    ],
)
def test_what_cannot_be_converted_is_named_and_nothing_changes(kind, values):
    batch = batch_of({"fine": "int", "odd": kind}, [(1, value) for value in values])
    with pytest.raises(ValueError, match="'odd'"):
        batch.to_tensor("cpu")
    assert batch["fine"] == [1] * len(values)


def test_to_moves_tensors_at_any_depth_and_keeps_a_cast():
    batch = Batch({"x": "float", "rows": "array of int", "note": "no_tensor"})
    batch.append([0.5, [[1], [2, 3]], torch.ones(1)])
    batch.to_tensor("cpu")
    batch["x"] = batch["x"].half()
    assert batch.to("meta", non_blocking=True) is batch
    assert batch["x"].is_meta and batch["x"].dtype == torch.float16
    assert batch["rows"][0][1].is_meta and batch["note"][0].is_cpu
