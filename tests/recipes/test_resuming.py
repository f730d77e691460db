"""Lesson 36's recipes: batches by step, and checkpoints."""

import random
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from helpers.__main__ import main

from ..loaders.test_batch_transform import global_states
from ..notebooks.reading import cells_of
from .making import paste, sources


@pytest.fixture(scope="module")
def recipe():
    return paste(36)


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
    steps = {1: 3, 2: 2, 3: 1}[ranks]
    epochs = [
        [batch for share in shares for batch in share.loader(first, first + steps)]
        for first in (0, steps)
    ]
    orders = [torch.cat([indices for _, indices in epoch]).tolist() for epoch in epochs]
    assert all(sorted(order) == list(range(11)) for order in orders)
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
    with pytest.raises(ValueError, match="'batch_size': 4"):
        train(recipe, path, 2, batch_size=5)
    with pytest.raises(ValueError, match="'model', 'optimizer'"):
        recipe["load_checkpoint"](path, model=nn.Linear(1, 1))
    torch.save(nn.Linear(1, 1).state_dict(), path)
    with pytest.raises(ValueError, match="run.pt"):
        train(recipe, path, 2)


def test_the_state_of_another_split_is_refused(recipe):
    def batches(seed):
        split = torch.utils.data.random_split(Noisy(), [8, 3], torch.Generator().manual_seed(seed))
        return recipe["StepBatches"](split[0], 4)

    batches(0).load_state_dict(batches(0).state_dict())
    with pytest.raises(ValueError, match="split"):
        batches(1).load_state_dict(batches(0).state_dict())


def test_finished_steps_are_not_given_again(recipe):
    loader = recipe["StepBatches"](Noisy(), 4).loader(2, 5)
    assert len(loader) == len(list(loader)) == 3
    with pytest.raises(RuntimeError, match="max_steps"):
        list(loader)
    assert list(loader.loader(5, 5)) == []


def test_the_generator_of_the_models_own_gpu_is_saved(recipe, tmp_path, monkeypatch):
    gpu, states, model = torch.device("cuda:1"), {}, nn.Identity()
    monkeypatch.setattr(model, "parameters", lambda: [SimpleNamespace(is_cpu=False, device=gpu)])
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: torch.tensor(device.index))
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, on: states.update({on: state}))
    recipe["save_checkpoint"](tmp_path / "run.pt", 1, model=model)
    recipe["load_checkpoint"](tmp_path / "run.pt", model=model)
    assert states == {gpu: 1}


def test_a_state_that_could_not_be_loaded_never_replaces_a_good_one(recipe, tmp_path):
    path, weights = tmp_path / "run.pt", [torch.zeros(1, requires_grad=True)]
    recipe["save_checkpoint"](path, np.int64(1), optimizer=torch.optim.SGD(weights, 0.1))
    with pytest.raises(TypeError, match="numpy.*float"):
        recipe["save_checkpoint"](path, 2, optimizer=torch.optim.SGD(weights, np.float64(0.1)))
    assert recipe["load_checkpoint"](path, optimizer=torch.optim.SGD(weights)) == 1


def test_the_handout_names_no_recipe_and_keeps_both_frameworks_on_the_cpu(tmp_path):
    main(["labs", str(tmp_path), "--lessons", "36"])
    (handout,) = tmp_path.glob("source/*/*.ipynb")
    text = "\n".join(cell.source for cell in cells_of(handout))
    assert "recipe" not in text.lower()  # a handout ends before them
    calls = re.findall(r"\b(?:Trainer|Accelerator)\([^)]*", text)
    assert calls and all("cpu" in call for call in calls)  # or they would choose a GPU


@pytest.mark.slow
def test_spawned_workers_give_the_same_batches(tmp_path):
    (tmp_path / "steps.py").write_text(sources(36)[0])
    script = """
import torch
from steps import StepBatches
from torchvision.transforms import v2
from helpers import Mnist

torch.multiprocessing.set_start_method("spawn", force=True)
digits = Mnist(transform=v2.Compose([v2.RandomCrop(28, 4), v2.PILToTensor()]))
alone = list(StepBatches(digits, 8).loader(0, 4))
torch.testing.assert_close(list(StepBatches(digits, 8).loader(2, 4, 1)), alone[2:])
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=600)
