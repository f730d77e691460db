import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from torch.utils.data._utils.pin_memory import pin_memory

from helpers import BatchPAD, pad_collate

TRIPS = [([1, 2, 3], 7, "a"), ([4], 8, "b"), ([5, 6], 9, "c")]
TYPES = {"stops": "int", "user": "int", "note": "no_tensor"}


def trips(items=TRIPS, cap=None):
    batch = BatchPAD(TYPES, {"stops": 0}, cap and {"stops": cap})
    for item in items:
        batch.append(item)
    return batch


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    rows=st.lists(
        st.tuples(st.integers(0, 6), st.sampled_from(["list", "tuple", "array", "tensor"])),
        min_size=1,
        max_size=5,
    ).filter(lambda rows: any(length for length, _ in rows)),
    element=st.sampled_from([(), (1,), (2,), (2, 3)]),
    kind=st.sampled_from(["int", "float"]),
    fill=st.integers(-2, 2),
    cap=st.none() | st.integers(1, 7),
)
def test_equals_pad_sequence(rows, element, kind, fill, cap):
    generator = torch.Generator().manual_seed(0)
    tensors = [torch.randint(-3, 4, (length, *element), generator=generator) for length, _ in rows]
    tensors = [tensor / 4 if kind == "float" else tensor for tensor in tensors]
    forms = {
        "list": torch.Tensor.tolist,
        "tuple": lambda tensor: tuple(tensor.tolist()),
        "array": lambda tensor: tensor.numpy().copy(),
        "tensor": torch.clone,
    }
    items = [(forms[form](tensor),) for tensor, (_, form) in zip(tensors, rows, strict=True)]
    before = copy.deepcopy(items)

    batch = pad_collate({"x": kind}, {"x": fill}, cap and {"x": cap})(items)
    batch.padding()

    kept = [tensor[-cap:] if cap else tensor for tensor in tensors]
    torch.testing.assert_close(batch["x"], pad_sequence(kept, True, fill), rtol=0, atol=0)
    assert batch.get_origin_len("x") == [len(tensor) for tensor in kept]
    real = pad_sequence([torch.ones(len(tensor), dtype=torch.bool) for tensor in kept], True)
    torch.testing.assert_close(batch.mask("x"), real)
    batch["x"].fill_(99)
    assert repr(items) == repr(before)


def test_padding_twice_changes_nothing_and_the_last_elements_survive():
    batch = trips(cap=2)
    for _ in range(2):
        assert batch.get_origin_len("stops") == [2, 1, 2]
        batch.padding()
        assert batch["stops"] == [[2, 3], [4, 0], [5, 6]]


def test_appending_after_padding():
    batch = trips()
    batch.padding()
    batch.to_tensor("cpu")
    batch.append(([1, 1, 1, 1], 0, "d"))
    batch.padding()
    batch.to_ndarray()
    assert batch["stops"].tolist() == [[1, 2, 3, 0], [4, 0, 0, 0], [5, 6, 0, 0], [1, 1, 1, 1]]
    assert isinstance(batch.mask("stops"), np.ndarray)
    assert batch.mask("stops").sum(1).tolist() == [3, 1, 2, 4]


def test_writing_a_padded_feature():
    batch = pad_collate(TYPES, {"stops": 0})(TRIPS)
    batch["stops"] = batch["stops"] * 2
    assert batch.get_origin_len("stops") == [3, 1, 2]
    batch["stops"] = [[1], [2, 3], []]
    batch.padding()
    assert batch["stops"] == [[1, 0], [2, 3], [0, 0]] and batch.get_origin_len("stops") == [1, 2, 0]


def test_other_fill_values_and_types():
    types = {"points": "float", "words": "no_tensor", "visits": "array of int", "none": "int"}
    fills = {"points": [8, 9], "words": "<pad>", "visits": 0, "none": 0}
    batch = pad_collate(types, fills)([([[1, 2]], [], [[1, 2]], []), ([], ["hi"], [], [])])
    assert batch["points"].tolist() == [[[1, 2]], [[8, 9]]]
    assert batch["words"] == [["<pad>"], ["hi"]] and batch["visits"][1][0].tolist() == [0]
    assert batch["none"].shape == batch.mask("none").shape == (2, 0)


def test_the_mask_follows_the_device():
    batch = pad_collate(TYPES, {"stops": 0})(TRIPS)
    batch.to_tensor("meta")
    assert batch.mask("stops").is_meta and batch.get_origin_len("stops") == [3, 1, 2]


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_spawned_workers_pinning_and_a_second_epoch():
    args = {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True}
    collate = pad_collate(TYPES, {"stops": 0})
    loader = DataLoader(TRIPS, 2, collate_fn=collate, pin_memory=True, **args)
    for _ in range(2):
        first, second = loader
        assert first["stops"].tolist() == [[1, 2, 3], [4, 0, 0]] and second["note"] == ["c"]
        assert first.get_origin_len("stops") == [3, 1]
        assert first["stops"].is_pinned() == torch.cuda.is_available()


def test_torchs_pinning_reaches_every_tensor(monkeypatch):
    batch = pad_collate({"a": "int", "b": "no_pad_int"}, {"a": 0})([([1], [2]), ([], [3])])
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: -tensor)  # pinning needs a GPU
    pinned = pin_memory(batch)
    assert pinned["a"].tolist() == [[-1], [0]] and pinned["b"][1].tolist() == [-3]
    assert pinned.get_origin_len("a") == [1, 0]


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: pad_collate(TYPES, {"stop": 0}), KeyError, "'stop'"),
        (lambda: pad_collate(TYPES, {}, {"stop": 2}), KeyError, "'stop'"),
        (lambda: pad_collate(TYPES, {}, {"stops": 2}), ValueError, "'stops'.*pad_item"),
        (lambda: pad_collate(TYPES, {"stops": 0}, {"stops": 0}), ValueError, "pad_max_len"),
        (lambda: pad_collate(TYPES)(TRIPS), ValueError, "'stops'.*pad_item"),
        (lambda: pad_collate(TYPES, {"user": 0})(TRIPS), ValueError, "'user'"),
        (lambda: pad_collate(TYPES, {"stops": 0.5})(TRIPS), ValueError, "'stops'"),
        (lambda: trips().to_tensor("cpu"), ValueError, r"'stops'.*padding\(\)"),
        (lambda: trips().mask("user"), KeyError, "'user'.*pad_item"),
        (lambda: trips().get_origin_len("nope"), KeyError, "'nope'"),
        (lambda: pad_collate({"x": "int"}, {"x": 0})([[[[1, 2]]], [[[1]]]]), ValueError, "'x'"),
    ],
)
def test_mistakes_name_the_feature(act, error, message):
    with pytest.raises(error, match=message):
        act()


def test_a_float_fill_does_not_round_large_ids():
    ids = np.array([2**60 + 1])
    batch = pad_collate({"ids": "int"}, {"ids": 0.0})([(ids,), (np.array([1, 2]),)])
    assert batch["ids"].tolist() == [[2**60 + 1, 0], [1, 2]]
