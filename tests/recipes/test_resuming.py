"""Lesson 27's recipes: batches by step, and checkpoints."""

import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from ..loaders.test_batch_transform import global_states
from .making import paste, sources


@pytest.fixture(scope="module")
def recipe():
    return paste(27)


class Noisy:
    def __len__(self):
        return 11

    def __getitem__(self, index):
        noise = [random.random(), np.random.rand(), torch.rand(()).item()]
        return torch.tensor(noise), index


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_each_item_comes_once_an_epoch_with_new_draws(recipe, ranks):
    before = global_states()
    shares = [recipe["StepBatches"](Noisy(), 4, rank=r, world_size=ranks) for r in range(ranks)]
    (steps,) = {share.steps_in_an_epoch for share in shares}
    epochs = [
        [batch for share in shares for batch in share.loader(first, first + steps)]
        for first in (0, steps)
    ]
    orders = [torch.cat([indices for _, indices in epoch]).tolist() for epoch in epochs]
    assert all(len(order) == len(set(order)) == 11 - 11 % ranks for order in orders)
    assert orders[0] != orders[1]
    draws = torch.cat([noise for epoch in epochs for noise, _ in epoch])
    assert len(draws.unique()) == draws.numel()
    assert global_states() == before


def test_a_custom_batch_arrives_as_it_was_made(recipe):
    batches = recipe["StepBatches"]([np.zeros(2)] * 3, np.int64(3), collate_fn=tuple)
    (batch,) = batches.loader(0, 1)
    assert type(batch) is tuple and type(batch[0]) is np.ndarray


def train(recipe, path, end, seed=0, batch_size=4):
    """The loop that the lesson shows, with something of every kind in it."""
    torch.manual_seed(seed), np.random.seed(seed), random.seed(seed)
    model = nn.Sequential(nn.Linear(3, 8), nn.Dropout(), nn.Linear(8, 1))
    optimizer = torch.optim.Adam(model.parameters())
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
    batches = recipe["StepBatches"](Noisy(), batch_size)
    parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler, "batches": batches}
    steps_done = recipe["load_checkpoint"](path, **parts)
    for inputs, _ in batches.loader(steps_done, end):
        optimizer.zero_grad()
        (model(inputs).mean() * (np.random.normal() + random.random())).backward()
        optimizer.step(), scheduler.step()
        steps_done += 1
        recipe["save_checkpoint"](path, steps_done, **parts)
    return model.state_dict()


def test_a_run_that_stops_after_every_step_ends_with_the_same_weights(recipe, tmp_path, capsys):
    for end in range(1, 8):
        weights = train(recipe, tmp_path / "new" / "run.pt", end, seed=end - 1)
    torch.testing.assert_close(weights, train(recipe, tmp_path / "whole.pt", 7), rtol=0, atol=0)
    said = capsys.readouterr().out
    assert said.count("new run") == 2 and "optimizer, scheduler, batches from" in said


def test_a_checkpoint_that_does_not_fit_is_refused(recipe, tmp_path):
    path = tmp_path / "run.pt"
    train(recipe, path, 1)
    with pytest.raises(ValueError, match="'batch_size': 4.* now has .*'batch_size': 5"):
        train(recipe, path, 2, batch_size=5)
    with pytest.raises(ValueError, match=r"holds \['model', 'optimizer'"):
        recipe["load_checkpoint"](path, model=nn.Linear(1, 1))
    torch.save(nn.Linear(1, 1).state_dict(), path)
    with pytest.raises(ValueError, match="not from save_checkpoint"):
        train(recipe, path, 2)
    path.write_bytes(b"")
    with pytest.raises(OSError, match="run.pt as a checkpoint"):
        train(recipe, path, 2)


def test_common_slips_are_named(recipe, tmp_path):
    with pytest.raises(TypeError, match=r"\['epoch'\] have no state_dict"):
        recipe["save_checkpoint"](tmp_path / "run.pt", 1, model=nn.Linear(1, 1), epoch=3)
    with pytest.raises(TypeError, match=r"Loop over .loader"):
        iter(recipe["StepBatches"](Noisy(), 4))


def test_a_state_that_could_not_be_loaded_never_replaces_a_good_one(recipe, tmp_path):
    path, weights = tmp_path / "run.pt", [torch.zeros(1, requires_grad=True)]
    recipe["save_checkpoint"](path, np.int64(1), optimizer=torch.optim.SGD(weights, 0.1))
    with pytest.raises(TypeError, match="numpy.*float"):
        recipe["save_checkpoint"](path, 2, optimizer=torch.optim.SGD(weights, np.float64(0.1)))
    assert recipe["load_checkpoint"](path, optimizer=torch.optim.SGD(weights)) == 1


@pytest.mark.parametrize(
    ("dataset", "args", "error"),
    [
        ([], {}, ValueError),
        ([1], {"rank": 1}, ValueError),
        ([1], {"world_size": 2}, ValueError),
        (torch.utils.data.DataLoader([1]), {}, TypeError),
    ],
)
def test_what_gives_no_batches_is_refused(recipe, dataset, args, error):
    with pytest.raises(error, match="Expected batch_size|map-style"):
        recipe["StepBatches"](dataset, 2, **args)


@pytest.mark.slow
def test_spawned_workers_are_refused_in_a_cell_and_agree_from_a_file(tmp_path):
    (tmp_path / "steps.py").write_text(sources(27)[0])
    script = f"""{sources(27)[0]}
import pytest, steps
from torchvision.transforms import v2
from helpers import Mnist

torch.multiprocessing.set_start_method("spawn", force=True)
digits = Mnist(transform=v2.Compose([v2.RandomCrop(28, 4), v2.PILToTensor()]))
with pytest.raises(RuntimeError, match=".py file"):
    StepBatches(digits, 8).loader(0, 4, num_workers=1)
alone = list(StepBatches(digits, 8).loader(0, 4))
torch.testing.assert_close(list(steps.StepBatches(digits, 8).loader(2, 4, 1)), alone[2:])
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=600)
