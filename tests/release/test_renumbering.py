"""Folders that were made when the lessons had other numbers."""

import shutil
from pathlib import Path

import pytest

from helpers import progress
from helpers.__main__ import main

from ..course.test_progress import save_verdicts
from .test_stored import contents


@pytest.fixture(params=["508a51f", "664071a"])
def stored(request, tmp_path):
    """Each release wrote two of its lessons and `labs --lessons 11`, with the pictures cut out."""
    shutil.unpack_archive(Path(__file__).with_name("renumbered.zip"), tmp_path)
    return tmp_path / request.param


def test_copies_stay_and_count_and_the_move_is_said_once(stored, capsys):
    folder = stored / "lessons"
    save_verdicts(folder / "11_annotation_files.ipynb", "correct!", "correct!")
    save_verdicts(folder / "17_audit_your_data.ipynb", "correct!")
    before = {path: data for path, data in contents(folder).items() if path.suffix == ".ipynb"}
    said = []
    for _ in range(2):
        assert main(["start", str(folder), "--copy-only"]) == 0
        said.append(capsys.readouterr().out)
    assert "17_audit_your_data.ipynb is now 11_audit_your_data.ipynb" in said[0]
    assert "audit_your_data" not in said[1]
    assert before.items() < contents(folder).items()
    done = {lesson.file: lesson.correct for lesson in progress(folder).lessons if lesson.correct}
    assert done == {"11_audit_your_data.ipynb": 1, "20_annotation_files.ipynb": 2}


def test_a_lab_never_gets_a_second_lesson(stored):
    source = stored / "labs" / "source"
    before = contents(source / "lab11")
    for _ in range(2):
        assert main(["labs", str(stored / "labs"), "--lessons", "11"]) == 0
    assert contents(source / "lab11") == before
    assert [path.name for path in source.glob("lab11_*/*")] == ["lab11_audit_your_data.ipynb"]
