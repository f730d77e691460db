"""Folders as the release wrote them. `stored.zip` holds two of its lessons and one lab."""

import json
import shutil
from pathlib import Path

import nbclient
import nbformat
import pytest

from helpers import locate
from helpers.__main__ import main

from ..course.test_labs import nbgrader


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stored.zip"), tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


def test_a_lessons_folder_keeps_its_copies_and_its_record(stored):
    folder = stored / "lessons"
    before = contents(folder)
    record = json.loads(before.pop(folder / ".course.json"))
    assert main(["start", str(folder), "--copy-only"]) == 0
    assert before.items() <= contents(folder).items()
    editions = json.loads((folder / ".course.json").read_bytes())["editions"]
    assert all(editions[path.name] == record["editions"][path.name] for path in before)
    assert (folder / "00_start_here.ipynb").exists()


def test_a_lab_folder_is_added_to_and_not_changed(stored):
    before = contents(stored / "labs")
    assert main(["labs", str(stored / "labs"), "--lessons", "2", "3"]) == 0
    assert before.items() < contents(stored / "labs").items()


def test_a_data_folder_is_found(copy_sample, home):
    sets = {
        "mnist": "mnist",
        "mnist-csv": "mnist-csv",
        "cifar10": "cifar-10-batches-py",
        "cifar100": "cifar-100-python",
        "tiny-imagenet": "tiny-imagenet-200",
    }
    for name, folder in sets.items():
        assert copy_sample(folder, home) == locate(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["11_annotation_files", "17_audit_your_data"])
def test_a_released_lesson_runs(name, stored):
    notebook = nbformat.read(stored / "lessons" / f"{name}.ipynb", 4)
    cells = nbclient.execute(notebook, cwd=stored).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert outputs and not [output for output in outputs if output.get("name") == "stderr"]


@pytest.mark.slow
def test_a_released_lab_gives_a_handout(stored):
    nbgrader(stored / "labs", "generate_assignment", "lab02")
    assert (stored / "labs/release/lab02/02_custom_datasets.ipynb").exists()
