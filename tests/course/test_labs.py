import ast
import copy
import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import nbformat
import pytest
from nbformat import v4

from helpers.__main__ import main
from helpers.course import labs

from ..notebooks.reading import LESSON_NUMBERED, LESSONS, ROOT, cells_of, solution_code, tagged

LESSON = LESSON_NUMBERED[1]
HANDOUT = "lab01_images_as_tensors.ipynb"
PAGE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
STUB = "def double(number):\n    raise NotImplementedError"
DOUBLE = "def double(number):\n    return 2 * number\n"


def nbgrader(folder, *args, status=0):
    command = [sys.executable, "-m", "nbgrader", *args]
    # As in an activated environment: nbgrader looks for alembic on the PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = {**os.environ, "PATH": path}
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert status or "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def follow(folder, heading):
    """Run the nbgrader commands of one section of the teaching page."""
    section = re.split(r"\n##+ ", PAGE.split(f"# {heading}\n")[1])[0]
    commands = re.findall(r"^nbgrader .*", "".join(section.split("```")[1::2]), re.MULTILINE)
    assert commands
    for command in commands:
        nbgrader(folder, *shlex.split(command, comments=True)[1:])


def marks(folder):
    """Read marks.csv: each student's score as it is written, and the highest possible one."""
    with (folder / "marks.csv").open() as file:
        rows = list(csv.DictReader(file))
    (highest,) = {float(row["max_score"]) for row in rows}
    return {row["student_id"]: row["score"].removesuffix(".0") for row in rows}, highest


def answered(folder, answers):
    """Return the one handout, with each of `answers` added to the end of its answer cell."""
    (handout,) = folder.glob("release/*/*.ipynb")
    notebook = nbformat.read(handout, 4)
    cells = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("solution")]
    for cell, answer in zip(cells, answers, strict=False):
        cell.source += f"\n{answer}"
    return notebook


def submit(folder, student, notebook, name=None):
    (handout,) = folder.glob("release/*/*.ipynb")
    path = folder / "submitted" / student / handout.parent.name / (name or handout.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def solutions(lesson):
    cells = cells_of(lesson)
    return [solution_code(cells[at]) for at in tagged(cells, "solution")]


def code(source, *tags):
    return v4.new_code_cell(source, metadata={"tags": list(tags)})


def prose(source, *tags):
    return v4.new_markdown_cell(source, metadata={"tags": list(tags)})


def exercise(number):
    return [
        code(STUB, "exercise"),
        code(f'with check("{number}"):\n    assert double(given) == 6', "check"),
        prose(f"<details>\n\n```python\n{DOUBLE}```\n\n</details>", "solution"),
    ]


@pytest.fixture
def lab_of(tmp_path, monkeypatch):
    """Make lab 01 from a lesson with these cells. It imports no torch, so it is quick to mark."""

    def make(*cells):
        lessons = tmp_path / "lessons"
        lessons.mkdir()
        notebook = v4.new_notebook(cells=list(cells), metadata=nbformat.read(LESSON, 4).metadata)
        nbformat.write(notebook, lessons / LESSON.name)
        monkeypatch.setattr(labs, "LESSONS", lessons)
        main(["labs", str(tmp_path), "--lessons", "1"])
        return cells_of(tmp_path / "source" / "lab01" / HANDOUT)[1:]

    return make


@pytest.fixture
def small_lab(lab_of):
    """Two exercises, whose checks fail if they are moved past the cell that follows them."""
    start, end = "from helpers import check\ngiven = 3", "given = 4"
    lab_of(code(start), *exercise("1.1"), code(end), code(start), *exercise("1.2"), code(end))


def test_one_assignment_a_lesson_and_nothing_is_overwritten(tmp_path, capsys):
    assert main(["labs", str(tmp_path), "--lessons", "03", "1", "3"]) == 0
    assert sorted(path.name for path in (tmp_path / "source").iterdir()) == ["lab01", "lab03"]
    edited = [tmp_path / "source" / "lab01" / HANDOUT, tmp_path / "nbgrader_config.py"]
    for path in edited:
        path.write_text("the instructor's work")
    main(["labs", str(tmp_path)])
    assert "left as they are: lab01, lab03" in capsys.readouterr().out
    assert [path.read_text() for path in edited] == ["the instructor's work"] * 2
    names = {path.name for path in tmp_path.glob("source/*/*.ipynb")}
    assert len(names) == len(LESSONS) and names.isdisjoint(lesson.name for lesson in LESSONS)


@pytest.mark.parametrize("name", [LESSON.name, "week_one.ipynb"])
def test_a_lab_whose_notebook_has_another_name_gains_no_file(name, tmp_path):
    lab = tmp_path / "source" / "lab01"
    lab.mkdir(parents=True)
    (lab / name).write_text("the instructor's work")
    main(["labs", str(tmp_path), "--lessons", "1"])
    assert [path.name for path in lab.iterdir()] == [name]


def test_an_unknown_lesson_is_refused_before_anything_is_written(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["labs", str(tmp_path / "course"), "--lessons", "1", "99"])
    assert "invalid choice" in capsys.readouterr().err and not (tmp_path / "course").exists()


@pytest.mark.parametrize("ending", ["## The recipe", "## What to take away", "**Next:** lesson 2"])
@pytest.mark.parametrize("tags", [[], ["spoiler"]])
def test_a_handout_stops_where_the_lessons_ending_starts(ending, tags, lab_of):
    last = prose(f"Last.\n\n{ending}\n\n![Answer](attachment:answer.png)", *tags)
    last.attachments = {"answer.png": {"image/png": ""}}
    cells = lab_of(prose("First."), prose("## Questions", "questions"), last, code("answer = 1"))
    assert [cell.source for cell in cells] == (["First."] if tags else ["First.", "Last."])
    assert not any(cell.get("attachments") for cell in cells)


def test_only_links_to_the_courses_files_become_plain_text(lab_of):
    local = "[a](../docs/glossary.md#epoch) [`b[0]`](02_custom_datasets.ipynb) [c](#The-recipe)"
    others = "[d](https://example.org/e.md) ![f](attachment:f.png) `steps[0](image)`"
    (cell,) = lab_of(prose(f"{local} {others}"))
    assert cell.source == f"a `b[0]` c {others}"


@pytest.mark.slow
def test_handouts_keep_the_starting_code_and_give_nothing_away(tmp_path):
    main(["labs", str(tmp_path)])
    nbgrader(tmp_path, "generate_assignment", "lab*")
    for lesson in LESSONS:
        (path,) = tmp_path.glob(f"release/*/lab{lesson.name}")
        handout, cells = cells_of(path), cells_of(lesson)
        assert path.name in handout[0].source
        starts = [cells[at].source for at in tagged(cells, "exercise")]
        assert [handout[at].source for at in tagged(handout, "exercise")] == starts
        points = [cell.metadata.get("nbgrader", {}).get("points", 0) for cell in handout]
        assert sum(points) == len(starts)
        assert not any(cell.get("outputs") for cell in handout)
        text = path.read_text(encoding="utf-8")
        for word in ("wrong_answers", "right_answers", '"alt"', "SOLUTION", '"recipe"'):
            assert word not in text, lesson.name
        for word in ("<details>", "## What to take away", "## Questions", "**Next:**"):
            assert word not in text, lesson.name
        assert not re.findall(r"\]\((?!https:)\S*\.(?:ipynb|md)", text), lesson.name
        for cell in handout:
            shown = re.findall(r"\]\(attachment:(.*?)\)", cell.source)
            assert set(shown) == set(cell.get("attachments", {})), lesson.name
        for at in tagged(handout, "hide-input"):
            assert handout[at].metadata.jupyter.source_hidden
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
    answers = {
        "right": right,
        "warning": [answer.replace("return", noisy) for answer in right],
        "untouched": [],
        "half": [right[0], right[1].replace(".to(torch.uint8)", "")],
        "endless": ["def left_half(image):\n    while True: pass", *right[1:]],
    }
    for student, given in answers.items():
        submit(tmp_path, student, answered(tmp_path, given))
    nbgrader(tmp_path, "autograde", "lab01", "--Execute.timeout=30")
    nbgrader(tmp_path, "export", "--to", "marks.csv")
    expected = {"right": "3", "warning": "3", "untouched": "0", "half": "1", "endless": "2"}
    assert marks(tmp_path) == (expected, 3)

    nbgrader(tmp_path, "generate_feedback", "lab01", "--student", "half")
    (feedback,) = tmp_path.glob("feedback/half/lab01/*.html")
    page = feedback.read_text(encoding="utf-8")
    assert "Convert back to uint8" in page.split("AssertionError")[-1]
    for cell in answered(tmp_path, []).cells:
        for diagram in cell.get("attachments", {}).values():
            assert diagram["image/png"] in page


@pytest.mark.slow
def test_cells_that_were_duplicated_or_deleted_cost_nobody_a_mark(small_lab, tmp_path):
    nbgrader(tmp_path, "generate_assignment", "lab01")
    notebook = answered(tmp_path, [DOUBLE, DOUBLE])
    cells = notebook.cells
    answer, check = cells[2:4]

    def duplicate(cell, **changes):
        role = {**cell.metadata.nbgrader, **changes}
        return v4.new_code_cell(cell.source, metadata={"nbgrader": role})

    as_text = v4.new_markdown_cell(STUB, metadata=copy.deepcopy(answer.metadata))
    foreign = duplicate(check, grade_id="exercise-2-1")
    changed = {
        "answer-twice": [*cells[:3], duplicate(answer), *cells[3:]],
        "answer-as-text": [*cells[:3], as_text, *cells[3:]],
        "check-twice": [*cells[:4], duplicate(check), *cells[4:]],
        "checks-deleted": [cell for cell in cells if "check" not in cell.metadata.get("tags", [])],
        "from-another-lab": [*cells, foreign],
        "old-metadata": [*cells[:2], duplicate(answer, schema_version=1), *cells[3:]],
        "unchanged": cells,
    }
    for student, their_cells in changed.items():
        submit(tmp_path, student, v4.new_notebook(cells=their_cells, metadata=notebook.metadata))
    follow(tmp_path, "Marking")
    assert marks(tmp_path) == (dict.fromkeys(changed, "2"), 2)


@pytest.mark.slow
def test_a_file_that_cannot_be_marked_is_named_and_gets_no_number(small_lab, tmp_path):
    nbgrader(tmp_path, "generate_assignment", "lab01")
    right = answered(tmp_path, [DOUBLE, DOUBLE])
    lesson = nbformat.read(tmp_path / "lessons" / LESSON.name, 4)
    replaced = submit(tmp_path, "damaged-later", right)
    nbgrader(tmp_path, "autograde", "lab01")
    replaced.write_bytes(replaced.read_bytes()[:500])
    submit(tmp_path, "dead-kernel", answered(tmp_path, ["import os; os._exit(1)"]))
    lesson_copy = submit(tmp_path, "lesson", lesson, LESSON.name)
    submit(tmp_path, "lesson-renamed", lesson)
    submit(tmp_path, "no-notebook", right, f"{HANDOUT}.txt")
    unmarked = [path.name for path in (tmp_path / "submitted").iterdir()]
    submit(tmp_path, "with-both", right)
    submit(tmp_path, "with-both", lesson, LESSON.name)

    said = nbgrader(tmp_path, "autograde", "lab01", status=1)
    assert "lesson-renamed is not the handout of lab01" in said
    said = nbgrader(tmp_path, "export", "--to", "marks.csv")
    assert sorted(re.findall(r"(\S+) has no mark for lab01", said)) == sorted(unmarked)
    assert f"has no file named {HANDOUT}" in said
    assert marks(tmp_path) == ({**dict.fromkeys(unmarked, "NaN"), "with-both": "2"}, 2)
    assert "VALIDATION FAILED" in nbgrader(tmp_path, "validate", str(lesson_copy))


def add_the_pages_exercise(source, name):
    answer, tests = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    roles = [
        {"grade_id": name, "solution": True, "grade": False, "locked": False},
        {"grade_id": f"{name}-test", "solution": False, "grade": True, "locked": True, "points": 5},
    ]
    notebook = nbformat.read(source, 4)
    for text, role in zip((answer, tests), roles, strict=True):
        metadata = {"nbgrader": {"schema_version": 3, **role}}
        notebook.cells.append(v4.new_code_cell(text.replace("mirror", name), metadata=metadata))
    nbformat.write(notebook, source)


@pytest.mark.slow
def test_the_teaching_page_works_in_the_order_written(lab_of, tmp_path):
    lab_of(code("import torch\nfrom helpers import check\ngiven = 3"), *exercise("1.1"))
    source = tmp_path / "source" / "lab01" / HANDOUT
    follow(tmp_path, "Labs")
    add_the_pages_exercise(source, "mirror")
    follow(tmp_path, "An exercise for credit")
    note, *_, answer, tests = answered(tmp_path, []).cells
    assert "point" not in note.source and "rand" not in tests.source
    assert "flip" not in answer.source and "    raise NotImplementedError()" in answer.source

    mirror = "def mirror(image): return image.flip(2)"
    fitted = "def mirror(image): return torch.tensor([[[2, 1]]])"
    submit(tmp_path, "early", answered(tmp_path, [DOUBLE, mirror]))
    submit(tmp_path, "late", answered(tmp_path, [DOUBLE, fitted]))
    follow(tmp_path, "Marking")
    assert marks(tmp_path) == ({"early": "6", "late": "1"}, 6)

    add_the_pages_exercise(source, "reverse")
    follow(tmp_path, "Adding an exercise after marking")
    reverse = mirror.replace("mirror", "reverse")
    submit(tmp_path, "late", answered(tmp_path, [DOUBLE, mirror, reverse]))
    follow(tmp_path, "Marking")
    assert marks(tmp_path) == ({"early": "6", "late": "11"}, 11)


@pytest.mark.slow
def test_a_replaced_submission_gets_the_new_mark_and_feedback(small_lab, tmp_path):
    follow(tmp_path, "Labs")
    feedback = tmp_path / "feedback" / "ada" / "lab01" / HANDOUT.replace(".ipynb", ".html")
    for answers, score in [([], "0"), ([DOUBLE, DOUBLE], "2")]:
        submit(tmp_path, "ada", answered(tmp_path, answers))
        follow(tmp_path, "Marking")
        assert marks(tmp_path) == ({"ada": score}, 2)
        assert f"(Score: {score}.0 / 2.0)" in feedback.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_folder_from_an_earlier_version_takes_the_new_settings(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "release" / "stored.zip", tmp_path)
    folder = tmp_path / "labs"
    (source,) = folder.glob("source/lab02/*")
    nbgrader(folder, "generate_assignment", "lab02")
    text = "".join(cell.source for cell in cells_of(source))
    right = re.findall(r"BEGIN SOLUTION\n(.*?)###", text, re.DOTALL)
    notebook = answered(folder, right)
    at = tagged(notebook.cells, "exercise")[0]
    notebook.cells.insert(at, code(notebook.cells[at].source))
    notebook.cells[at].metadata = notebook.cells[at + 1].metadata
    submit(folder, "duplicated", notebook)
    submit(folder, "lesson", nbformat.read(LESSON_NUMBERED[2], 4))

    (folder / "nbgrader_config.py").rename(folder / "nbgrader_config.old")
    main(["labs", str(folder), "--lessons", "2"])
    assert list(source.parent.iterdir()) == [source]
    nbgrader(folder, "autograde", "lab02", status=1)
    nbgrader(folder, "export", "--to", "marks.csv")
    assert marks(folder) == ({"duplicated": str(len(right)), "lesson": "NaN"}, len(right))
