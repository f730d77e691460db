import subprocess
import sys
from itertools import islice

import pytest
import torch
from torch.utils.data import Subset, TensorDataset
from torchvision.transforms import v2

from helpers import Cifar10, TensorLoader, audit_loader

from ..conftest import ROOT
from .test_batch_transform import draw_from_all
from .test_in_memory import SHIFT, ZOOM, make_at_once, noise
from .test_ready_made import epoch


def make(dataset=None, batch_size=4, **changes):
    args = {"device": "cpu", "shuffle": True, "augment": SHIFT, "batch_transform": draw_from_all}
    return TensorLoader(dataset or noise(17), batch_size, **{**args, **changes})


def same(first, second):
    torch.testing.assert_close(list(first), list(second), rtol=0, atol=0)


def run(loader, sets_epochs):
    """Yield the batches that are left of three epochs."""
    for number in range(loader.state_dict()["epoch"], 3):
        if sets_epochs:
            loader.set_epoch(number)
        yield from loader


def test_set_epoch_gives_the_epochs_that_would_have_come_and_holds():
    counting, told = make(), make()
    epochs = [list(counting) for _ in range(3)]
    for number in (2, 0, 1):
        told.set_epoch(number)
        next(iter(told))
        same(told, epochs[number])
        same(told, epochs[number])


def test_a_peek_does_not_put_ranks_out_of_step():
    loaders = [make(rank=rank, world_size=2) for rank in range(2)]
    for number in range(2):
        for loader in loaders:
            loader.set_epoch(number)
        next(iter(loaders[0]))
        assert sorted(torch.cat([epoch(one)[1] for one in loaders]).tolist()) == list(range(17))


@pytest.mark.parametrize("sets_epochs", [False, True])
@pytest.mark.parametrize("values_at_once", [200, 10**6])
@pytest.mark.parametrize(
    "args",
    [
        {},
        {"augment": ZOOM, "drop_last": True},
        {"rank": 0, "world_size": 2},
        {"rank": 1, "world_size": 2, "augment": ZOOM},  # which halves its last batch
    ],
)
def test_a_run_can_stop_after_any_batch(args, values_at_once, sets_epochs, monkeypatch):
    make_at_once(values_at_once, monkeypatch)
    loader = make(**args)
    states, batches = [loader.state_dict()], []
    for batch in run(loader, sets_epochs):
        batches.append(batch)
        states.append(loader.state_dict())
    resumed = make(**args)
    for done, state in enumerate(states):
        resumed.load_state_dict(state)
        assert resumed.state_dict() == state
        same(run(resumed, sets_epochs), batches[done:])


def test_a_resumed_run_can_stop_again():
    expected, state, batches = list(run(make(), True)), make().state_dict(), []
    for _ in range(len(expected) // 2 + 1):
        loader = make()
        loader.load_state_dict(state)
        batches += islice(run(loader, True), 2)
        state = loader.state_dict()
    same(batches, expected)


def test_a_resumed_epoch_survives_a_peek_and_is_whole_the_next_time():
    loader, resumed = make(), make()
    loader.set_epoch(1)
    batches = list(loader)
    list(islice(loader, 2))
    resumed.load_state_dict(loader.state_dict())
    next(iter(resumed))
    same(resumed, batches[2:])
    same(resumed, batches)


@pytest.mark.parametrize("sets_epochs", [False, True])
def test_a_state_from_after_the_loop_begins_the_next_epoch(sets_epochs):
    loader, resumed = make(), make()
    if sets_epochs:
        loader.set_epoch(0)
    list(loader)
    state = loader.state_dict()
    assert (state["epoch"], state["batch"]) == (1, 0)
    resumed.load_state_dict(state)
    assert resumed.state_dict() == state
    same(resumed, loader)  # which is epoch 0 again, if that was set


def test_the_place_is_kept_through_epochs_that_are_set_and_skipped():
    loader, resumed = make(), make()
    loader.set_epoch(2)
    rest = iter(loader)
    next(rest)
    resumed.load_state_dict(loader.state_dict())
    for number in range(3):
        resumed.set_epoch(number)
    same(resumed, rest)


def test_set_epoch_reaches_a_loop_until_it_gives_a_batch():
    counting, told = make(), make()
    epochs = [list(counting) for _ in range(3)]
    batches = iter(told)
    told.set_epoch(2)
    first = next(batches)
    told.set_epoch(1)
    same([first, *batches], epochs[2])


def test_among_ranks_one_look_is_free_and_more_are_refused():
    looking, other = make(rank=0, world_size=2), make(rank=0, world_size=2)
    for _ in range(2):
        next(iter(looking))
        same(islice(looking, len(looking)), other)
    next(iter(looking)), next(iter(looking))
    with pytest.raises(RuntimeError, match="set_epoch"):
        next(iter(looking))
    looking.set_epoch(2)
    same(looking, other)


def test_rank_0s_state_resumes_both_ranks_in_a_new_process(tmp_path):
    loaders = [make(rank=rank, world_size=2) for rank in range(2)]
    runs = [run(loader, True) for loader in loaders]
    for _ in islice(zip(*runs, strict=True), 4):
        torch.save(loaders[0].state_dict(), tmp_path / "state.pt")
    assert (tmp_path / "state.pt").stat().st_size < 4000
    script = """
import sys, torch
from tests.loaders.test_resuming import make, run
for rank in range(2):
    loader = make(rank=rank, world_size=2)
    loader.load_state_dict(torch.load(f"{sys.argv[1]}/state.pt", weights_only=True))
    torch.save(list(run(loader, True)), f"{sys.argv[1]}/{rank}.pt")
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, check=True, timeout=600)
    for rank, rest in enumerate(runs):
        same(torch.load(tmp_path / f"{rank}.pt"), rest)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"dataset": noise(18)}, "shape"),
        ({"dataset": Subset(noise(17), range(16, -1, -1))}, "targets"),
        ({"dataset": TensorDataset(~noise(17).tensors[0], torch.arange(17))}, "pixels"),
        ({"mean": [0.5], "std": [1]}, "mean.*std"),
        ({"batch_size": 5}, "batch_size.*4.*5"),
        ({"shuffle": False}, "shuffle"),
        ({"drop_last": True}, "drop_last"),
        ({"augment": v2.RandomCrop(8, padding=2)}, "augment"),
        ({"seed": 1}, "seed"),
        ({"world_size": 2}, "world_size"),
    ],
)
def test_a_loader_that_the_state_does_not_fit_refuses_it_and_is_unchanged(changes, named):
    loader, other = make(), make(**changes)
    next(iter(loader))
    with pytest.raises(ValueError, match=named):
        other.load_state_dict(loader.state_dict())
    same(other, make(**changes))


def test_what_is_no_state_or_no_epoch_is_refused():
    loader = make()
    state = loader.state_dict()
    changes = [{"format": 3}, {"batch": 6}, {"epoch": -1}]
    for wrong in [{"loader": state}, None, *(state | change for change in changes)]:
        with pytest.raises(ValueError):
            loader.load_state_dict(wrong)
    for wrong in (-1, 1.5, None):
        with pytest.raises(ValueError, match="epoch"):
            loader.set_epoch(wrong)


def test_a_state_of_format_1_gives_the_same_batches_for_ever():
    settings = {
        "the shape of the data": "(17, 3, 8, 8)",
        "the targets' checksum": 343630035,
        "batch_size": 4,
        "shuffle": True,
        "drop_last": False,
        "augment": "crop 8 x 8, padding 2, flip 0.5",
        "seed": 0,
        "world_size": 1,
        "the device that draws": "cpu",
    }
    loader = make()
    state = {"format": 1, "epoch": 1, "batch": 3, "held_epoch": None, "settings": settings}
    loader.load_state_dict(state)
    assert [labels.tolist() for _, labels in loader] == [[15, 16, 13, 11], [5]]


def test_an_audit_leaves_the_place_as_it_was():
    loader, resumed = make(), make()
    rest = iter(loader)
    next(rest)
    resumed.load_state_dict(loader.state_dict())
    audit_loader(resumed)
    assert resumed.state_dict() == loader.state_dict()
    same(resumed, rest)


def test_a_state_fits_the_same_pixels_and_statistics_however_they_are_given():
    stored = Cifar10(split="test")
    first = TensorLoader(stored, 8, mean=(0.4, 0.5, 0.6), std=(0.2,))
    second = TensorLoader(list(stored), 8, mean=torch.tensor([0.4, 0.5, 0.6]), std=[0.2])
    assert first.state_dict() == second.state_dict()
    assert first.state_dict()["format"] == 2
