"""Each recipe pasted alone into a new interpreter, and several pasted together."""

import ast
import subprocess
import sys

import numpy as np
import pytest
import torch

from helpers import locate

from ..notebooks.reading import LESSON_NUMBERED, LESSONS, cells_of, tagged
from .making import paste, sources

# The recipe runs where helpers cannot be imported. The cell after it then uses it, from a
# namespace of its own, so that the recipe's functions cannot lean on that cell's names.
PASTE = """
import sys
sys.modules["helpers"] = None
recipe = {"__name__": "__main__"}
exec(sys.argv[1], recipe)
del sys.modules["helpers"]
exec(sys.argv[2], dict(recipe))
"""
RECIPES = [
    pytest.param(lesson, at, id=f"{lesson.stem}-{count}")
    for lesson in LESSONS
    for count, at in enumerate(tagged(cells_of(lesson), "recipe"), 1)
]


def test_every_lesson_but_the_first_and_the_project_has_a_recipe():
    assert {recipe.values[0] for recipe in RECIPES} == set(LESSONS) - {
        LESSON_NUMBERED[0],
        LESSON_NUMBERED[14],
    }


@pytest.mark.parametrize(("lesson", "at"), RECIPES)
def test_recipe_runs_alone(lesson, at, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    cells = cells_of(lesson)
    assert "helpers" not in cells[at].source and cells[at].metadata.task
    command = [sys.executable, "-c", PASTE, cells[at].source, cells[at + 1].source]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_no_recipe_changes_the_meaning_of_anothers_name():
    meanings = {}
    for number in LESSON_NUMBERED:
        for node in ast.parse("\n".join(sources(number))).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                name = getattr(node, "name", None) or ast.unparse(node.targets[0])
                code = ast.unparse(node)
                assert meanings.setdefault(name, code) == code, f"{name} in lesson {number}"


@pytest.mark.parametrize("as_arrays", [False, True])
def test_cifar_arrays_go_through_the_later_recipes(as_arrays):
    names = paste(5, 7, 8, 9, 30)
    images, labels, _ = names["read_cifar"](locate("cifar10"), train=False)

    class Arrays(names["ArrayDataset"]):  # as a reader might write it, with no Pillow
        def __getitem__(self, index):
            return self.transform(self.images[index]), self.labels[index]

    def make(transform):
        return (Arrays if as_arrays else names["ArrayDataset"])(images, labels, transform)

    training, evaluation = names["make_transforms"](32, [0.5] * 3, [0.5] * 3)
    with pytest.raises(ValueError, match="Normalize"):
        names["split_and_normalize"](make, [training])
    train_set, val_set, mean, std = names["split_and_normalize"](make, training.transforms[:-1])
    assert np.allclose(mean, images[train_set.indices].mean(axis=(0, 1, 2)) / 255)
    assert len({train_set[0][0].sum().item() for _ in range(20)}) > 1
    assert torch.equal(val_set[0][0], val_set[0][0])
    assert torch.stack([image for image, _ in train_set]).std() < 1.5  # normalised only once

    flipping = names["split_and_normalize"](make, [names["v2"].RandomHorizontalFlip(1)])[0]
    plain = names["split_and_normalize"](make)[0]
    assert torch.equal(flipping[0][0], plain[0][0].flip(-1))

    loaders = names["balanced_loaders"](make(training), make(evaluation), labels)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3072, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    losses = [names["run_epoch"](model, loaders[0], optimizer)[0] for _ in range(5)]
    assert losses[-1] < losses[0]


def test_shrunk_photos_go_through_the_loaders_into_the_loop(tmp_path):
    names = paste(9, 10, 32)
    assert names["shrink_photos"](locate("photos"), tmp_path / "small", 48) == {}
    tables = names["split_photos"](names["list_photos"](tmp_path / "small"))
    assert len(tables[0]) % 2 == 1  # so that a last batch of one would reach BatchNorm
    train, val = (
        names["photo_loader"](table, ["bird", "cat", "dog"], is_train, size=16, batch_size=2)
        for table, is_train in zip(tables, [True, False], strict=True)
    )
    layers = [torch.nn.Flatten(), torch.nn.Linear(768, 3), torch.nn.BatchNorm1d(3)]
    model = torch.nn.Sequential(*layers)
    names["run_epoch"](model, train, torch.optim.SGD(model.parameters(), lr=0.01))
    assert 0 <= names["run_epoch"](model, val)[1] <= 1
