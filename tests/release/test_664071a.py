"""What release 664071a stored, and what its seeds gave. It wrote `stored_664071a.zip` itself."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import helpers
from helpers.__main__ import main

from ..loaders.test_ready_made import as_bytes
from ..recipes.making import paste
from .test_functions import checksum
from .test_stored import contents


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stored_664071a.zip"), tmp_path)
    return tmp_path


def test_a_lab_folder_is_added_to_and_not_changed(stored):
    before = contents(stored / "labs")
    assert main(["labs", str(stored / "labs"), "--lessons", "2", "3"]) == 0
    assert before.items() < contents(stored / "labs").items()
    assert len(list(stored.glob("labs/source/lab02/*"))) == 1


def test_a_loaders_state_carries_on(stored):
    train, _ = helpers.load_cifar_10(8, "cpu", fast=True)
    train.load_state_dict(torch.load(stored / "loader.pt"))
    assert next(iter(train))[1].tolist() == [5, 6, 9, 0, 9, 5, 1, 9]


def test_a_checkpoint_carries_on(stored):
    recipe, model = paste(36), torch.nn.Linear(2, 1)
    optimizer, batches = torch.optim.SGD(model.parameters()), recipe["StepBatches"](range(11), 4)
    parts = {"model": model, "optimizer": optimizer, "batches": batches}
    assert recipe["load_checkpoint"](stored / "run.pt", **parts) == 4
    assert model.weight[0].tolist() == pytest.approx([-0.10529398, 0.27932289])
    assert optimizer.state[model.bias]["momentum_buffer"].tolist() == [1]
    assert (torch.randint(1000, ()), np.random.randint(1000)) == (760, 684)
    rest = [batch.tolist() for batch in batches.loader(4, 7)]
    assert rest == [[10, 1, 5, 3], [2, 6, 7], [4, 2, 8, 1]]


def test_a_model_predicts(stored):
    features = list(np.eye(2, dtype=np.float32))
    photos = pd.DataFrame({"file": ["a", "b"], "features": features, "backbone": "pixels"})
    write = paste(12)["write_predictions"]
    table = write(stored / "model.pt", photos, stored / "answers.csv")
    assert table["prediction"].tolist() == ["dog", "cat"]


@pytest.mark.parametrize(
    ("fast", "expected"), [(False, [3235273466, 2578821825]), (True, [836721939, 479474965])]
)
def test_a_seed_gives_the_released_augmentation(fast, expected):
    train, _ = helpers.load_cifar_10(8, "cpu", fast=fast, seed=3)
    firsts = [as_bytes(next(iter(train))[0], train) for _ in range(2)]
    assert [checksum(images.tolist()) for images in firsts] == expected


def test_a_rank_gets_the_released_share():
    train, _ = helpers.load_cifar_10(8, "cpu", fast=True, rank=1, world_size=3)
    train.set_epoch(2)
    assert next(iter(train))[1].tolist() == [6, 9, 1, 6, 0, 8, 2, 4]


@pytest.mark.parametrize(
    ("fill_last", "expected"),
    [(False, ["3027695841", "5014692873"]), (True, ["748635019274", "694571283069"])],
)
def test_annotated_batches_have_the_released_order(fill_last, expected, tmp_path):
    image = next(helpers.locate("mnist-csv").glob("mnist_test/*.png"))
    for label in range(10):
        shutil.copyfile(image, tmp_path / f"{label}.png")
    (tmp_path / "list.txt").write_text("".join(f"{label}.png {label}\n" for label in range(10)))
    loader = helpers.load_annotated(
        tmp_path / "list.txt", 4, 8, 0, shuffle=True, fill_last=fill_last
    )
    epochs = [torch.cat([batch[1] for batch in loader]).tolist() for _ in range(2)]
    assert ["".join(map(str, labels)) for labels in epochs] == expected


def test_progress_has_the_released_json(tmp_path, capsys):
    main(["start", str(tmp_path), "--copy-only"])
    capsys.readouterr()
    assert main(["progress", str(tmp_path), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["next"] == "00_start_here.ipynb"
    assert said["lessons"][0] == {"file": "00_start_here.ipynb", "correct": 0, "exercises": 1}


def test_a_reports_table_has_the_released_columns():
    digit = helpers.Mnist()[0]
    table = helpers.audit({"train": [digit, digit]}, near=False).table()
    assert list(table) == ["kind", "split", "index", "path", "label", "group"]
    assert table["index"].tolist() == [0, 1] and table["group"].nunique() == 1
