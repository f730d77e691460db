import ast
import csv
import os
import re
import subprocess
import sys
import sysconfig

import nbformat
import pytest

from helpers.__main__ import main

from ..notebooks.reading import LESSONS, ROOT, cells_of, solution_code, tagged

LESSON = LESSONS[1]


def nbgrader(folder, *args):
    command = [sys.executable, "-m", "nbgrader", *args]
    # As in an activated environment: nbgrader looks for alembic on the PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = {**os.environ, "PATH": path}
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def marks(folder):
    nbgrader(folder, "export", "--to", "marks.csv")
    with (folder / "marks.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in rows}


def submit(folder, student, answers):
    """Hand in lab 01, with each of `answers` added to the end of its answer cell."""
    notebook = nbformat.read(folder / "release" / "lab01" / LESSON.name, 4)
    cells = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("solution")]
    for cell, answer in zip(cells, answers, strict=False):
        cell.source += f"\n{answer}"
    (folder / "submitted" / student / "lab01").mkdir(parents=True)
    nbformat.write(notebook, folder / "submitted" / student / "lab01" / LESSON.name)


def solutions(lesson):
    cells = cells_of(lesson)
    return [solution_code(cells[at]) for at in tagged(cells, "solution")]


def test_one_assignment_a_lesson_and_nothing_is_overwritten(tmp_path, capsys):
    assert main(["labs", str(tmp_path), "--lessons", "03", "1", "3"]) == 0
    assert sorted(path.name for path in (tmp_path / "source").iterdir()) == ["lab01", "lab03"]
    edited = [tmp_path / "source" / "lab01" / LESSON.name, tmp_path / "nbgrader_config.py"]
    for path in edited:
        path.write_text("the instructor's work")
    main(["labs", str(tmp_path)])
    assert "left as they are: lab01, lab03" in capsys.readouterr().out
    assert [path.read_text() for path in edited] == ["the instructor's work"] * 2
    assert len(list(tmp_path.glob("source/*/*.ipynb"))) == len(LESSONS)


def test_a_lab_keeps_its_diagrams(tmp_path):
    main(["labs", str(tmp_path), "--lessons", "20"])
    cells = [cell for cell in cells_of(next(tmp_path.rglob("*.ipynb"))) if "attachments" in cell]
    assert len(cells) == 2
    assert all(f"](attachment:{name})" in one.source for one in cells for name in one.attachments)


def test_an_unknown_lesson_is_refused_before_anything_is_written(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["labs", str(tmp_path / "course"), "--lessons", "1", "99"])
    assert "invalid choice" in capsys.readouterr().err and not (tmp_path / "course").exists()


@pytest.mark.slow
def test_handouts_keep_the_starting_code_and_give_nothing_away(tmp_path):
    main(["labs", str(tmp_path)])
    nbgrader(tmp_path, "generate_assignment", "lab*")
    for lesson in LESSONS:
        (path,) = tmp_path.glob(f"release/*/{lesson.name}")
        handout, cells = cells_of(path), cells_of(lesson)
        starts = [cells[at].source for at in tagged(cells, "exercise")]
        assert [handout[at].source.strip() for at in tagged(handout, "exercise")] == starts
        points = [cell.metadata.get("nbgrader", {}).get("points", 0) for cell in handout]
        assert sum(points) == len(starts)
        assert not any(cell.get("outputs") for cell in handout)
        for word in ("wrong_answers", "<details>", "SOLUTION", '"recipe"', ".ipynb)"):
            assert word not in path.read_text(encoding="utf-8")
        for at, answer in zip(tagged(handout, "exercise"), solutions(lesson), strict=True):
            later = "\n".join(cell.source for cell in handout[at + 2 :])
            lines = [line.strip() for line in ast.unparse(ast.parse(answer)).splitlines()]
            earlier = "\n".join(cell.source for cell in handout[: at + 2]).replace('"', "'")
            telling = [line for line in lines if len(line) > 25 and line not in earlier]
            assert not [line for line in telling if line in later.replace('"', "'")], lesson.name


@pytest.mark.slow
def test_five_submissions_get_their_marks(tmp_path):
    main(["labs", str(tmp_path), "--lessons", "1"])
    nbgrader(tmp_path, "generate_assignment", "lab01")
    right = solutions(LESSON)
    noisy = "import sys, warnings; warnings.warn('Careful'); print('Look', file=sys.stderr); return"
    submit(tmp_path, "right", right)
    submit(tmp_path, "warning", [answer.replace("return", noisy) for answer in right])
    submit(tmp_path, "untouched", [])
    submit(tmp_path, "half", [right[0], right[1].replace(".to(torch.uint8)", "")])
    submit(tmp_path, "endless", ["def left_half(image):\n    while True: pass", *right[1:]])
    nbgrader(tmp_path, "autograde", "lab01", "--Execute.timeout=30")
    expected = {"right": 3, "warning": 3, "untouched": 0, "half": 1, "endless": 2}
    assert marks(tmp_path) == {student: (score, 3) for student, score in expected.items()}
    nbgrader(tmp_path, "generate_feedback", "lab01")
    (feedback,) = tmp_path.glob("feedback/half/lab01/*.html")
    last_error = feedback.read_text(encoding="utf-8").split("AssertionError")[-1]
    assert "Convert back to uint8" in last_error


@pytest.mark.slow
def test_the_teaching_pages_exercise_with_hidden_tests(tmp_path):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    answer, tests = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    main(["labs", str(tmp_path), "--lessons", "1"])
    source = tmp_path / "source" / "lab01" / LESSON.name
    notebook = nbformat.read(source, 4)
    roles = [
        {"grade_id": "mirror", "solution": True, "grade": False, "locked": False},
        {"grade_id": "mirror-tests", "solution": False, "grade": True, "locked": True, "points": 5},
    ]
    for code, role in zip((answer, tests), roles, strict=True):
        metadata = {"nbgrader": {"schema_version": 3, **role}}
        notebook.cells.append(nbformat.v4.new_code_cell(code, metadata=metadata))
    nbformat.write(notebook, source)
    nbgrader(tmp_path, "generate_assignment", "lab01")
    handout = (tmp_path / "release" / "lab01" / LESSON.name).read_text(encoding="utf-8")
    assert "def mirror" in handout and "flip" not in handout and "rand(3, 4, 5)" not in handout

    submit(tmp_path, "right", ["", "", "", "def mirror(image): return image.flip(2)"])
    submit(tmp_path, "fitted", ["", "", "", "def mirror(image): return torch.tensor([[[2, 1]]])"])
    nbgrader(tmp_path, "autograde", "lab01")
    assert marks(tmp_path) == {"right": (5, 8), "fitted": (0, 8)}
