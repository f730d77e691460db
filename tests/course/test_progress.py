import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from helpers import DataError, progress
from helpers.__main__ import main
from helpers.course.saved_work import last_worked_on

from ..notebooks.reading import LESSONS, cells_of, tagged

NAMES = [lesson.name for lesson in LESSONS]


@pytest.fixture
def mine(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["start", "--copy-only"])
    capsys.readouterr()
    return tmp_path / "my-lessons"


def save_verdicts(path, *verdicts, seconds_later=0):
    notebook = nbformat.read(path, 4)
    checks = tagged(notebook.cells, "check")
    for number, (at, verdict) in enumerate(zip(checks, verdicts, strict=False), 1):
        text = f"Exercise {int(path.name[:2])}.{number}: {verdict}\n"
        notebook.cells[at].outputs = [new_output("stream", text=text)]
    nbformat.write(notebook, path)
    os.utime(path, (time.time() + seconds_later,) * 2)


def as_json(capsys, *arguments):
    assert main(["progress", *map(str, arguments), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    return {row.pop("file"): row for row in result["lessons"]}, result["next"]


def test_a_new_reader_has_nothing_correct(mine, capsys):
    rows, next_lesson = as_json(capsys)
    totals = {lesson.name: len(tagged(cells_of(lesson), "check")) for lesson in LESSONS}
    assert rows == {name: {"correct": 0, "exercises": total} for name, total in totals.items()}
    assert next_lesson == NAMES[0]


def test_only_correct_checks_count_and_nothing_is_run_or_changed(mine, capsys, monkeypatch):
    save_verdicts(mine / NAMES[0], "correct!")
    save_verdicts(mine / NAMES[1], "correct!", "not right yet. It is not correct!", "correct!")
    notebook = nbformat.read(mine / NAMES[1], 4)
    first, second, _ = (notebook.cells[at] for at in tagged(notebook.cells, "check"))
    boast = new_output("stream", text="Exercise 1.2: correct!\n")
    notebook.cells.append(new_code_cell("open('ran', 'w')", outputs=[boast]))
    notebook.cells.append(new_code_cell(first.source, outputs=first.outputs))
    notebook.cells.remove(second)
    nbformat.write(notebook, mine / NAMES[1])
    (mine / "notes.ipynb").write_text("{}")
    before = {path: path.read_bytes() for path in mine.iterdir()}

    rows, next_lesson = as_json(capsys, mine)
    assert rows[NAMES[1]] == {"correct": 2, "exercises": 3} and next_lesson == NAMES[1]
    monkeypatch.chdir(mine)
    shown = repr(progress())
    assert shown.startswith("3 of ") and "1 of 1  done" in shown and "name: notes.ipynb" in shown
    assert {path: path.read_bytes() for path in mine.iterdir()} == before


def test_next_follows_the_numbers(mine):
    order = []
    while (name := progress(mine).next) is not None:
        order.append(int(name[:2]))
        save_verdicts(mine / name, *["correct!"] * 9)
    assert order == [int(name[:2]) for name in NAMES]
    assert "finished every lesson" in repr(progress(mine))


@pytest.mark.parametrize(
    "damage", [b"", b'{"cells": [', b"[]", b"{}", b'{"cells": [3]}', b"\xff\x00\x81", b"null"]
)
def test_a_damaged_notebook_is_named_and_the_advice_works(mine, capsys, damage):
    save_verdicts(mine / NAMES[2], "correct!")
    (mine / NAMES[3]).write_bytes(damage)
    rows, _ = as_json(capsys)
    assert rows[NAMES[3]]["correct"] == 0 and NAMES[3] in rows[NAMES[3]]["error"]
    assert rows[NAMES[2]] == {"correct": 1, "exercises": 3}
    assert last_worked_on(mine) == NAMES[2]
    assert "move the damaged file away" in repr(progress(mine))
    (mine / NAMES[3]).rename(mine.parent / NAMES[3])
    main(["start", "--copy-only"])
    assert "damaged" not in repr(progress(mine)).replace(str(mine), "")


def test_a_folder_without_lessons_is_an_error(tmp_path, capsys):
    assert main(["progress", str(tmp_path / "absent")]) == 2
    assert "no lessons in" in capsys.readouterr().err
    with pytest.raises(DataError, match="my-lessons"):
        progress(tmp_path)


def test_the_lesson_last_worked_on_is_opened(mine, monkeypatch):
    opened = []
    monkeypatch.setattr("helpers.__main__.open_jupyterlab", lambda *args: opened.append(args[1]))
    main(["start"])
    save_verdicts(mine / NAMES[5], "correct!", seconds_later=10)
    save_verdicts(mine / NAMES[3], "not attempted yet.", seconds_later=20)
    os.utime(mine / NAMES[9], (time.time() + 30,) * 2)  # as when an update adds a lesson
    main(["start"])
    (mine / NAMES[4]).write_bytes((mine / NAMES[4]).read_bytes().replace(b"import ", b"import  "))
    os.utime(mine / NAMES[4], (time.time() + 25,) * 2)
    main(["start"])
    assert opened == [NAMES[0], NAMES[3], NAMES[4]]


@pytest.mark.skipif(os.name == "nt", reason="Windows gives another error for a closed pipe")
def test_a_reader_of_the_output_may_stop_early(mine):
    read, write = os.pipe()
    os.close(read)
    command = [sys.executable, "-m", "helpers", "progress"]
    assert subprocess.run(command, stdout=write, stderr=subprocess.PIPE).stderr == b""
    os.close(write)
