"""Each lesson, run with its exercises untouched, answered wrongly, and solved."""

import re

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from .reading import LESSONS, ROOT, cells_of, printed, solution_code, tagged

pytestmark = pytest.mark.slow  # nbval has already run each lesson once


def answer_code(answer, solution):
    if "code" in answer:
        return answer["code"]
    assert answer["replace"] in solution
    return solution.replace(answer["replace"], answer["with"])


def run_with_answers(lesson, folder, *more_cells):
    """Run the lesson in an empty folder, assert each verdict, and return all that it printed."""
    cells = [*cells_of(lesson), *more_cells]
    if lesson.stem == "13_fine_tuning":  # it trains for minutes, nbval does that, and no check asks
        cells = [cell for cell in cells if not re.search(r"(?<!-)\btuned\b", cell.source)]
    script, verdicts = [], []
    for at, cell in enumerate(cells):
        if cell.cell_type == "code":
            script.append(cell)
        if at in tagged(cells, "check"):
            verdicts.append((cell, r"not (attempted|right) yet\..*"))
            solution = solution_code(cells[at + 1])
            answers = []
            for wrong in cells[at + 1].metadata.wrong_answers:
                hint = rf"not right yet\. .*{re.escape(wrong['hint'])}.*"
                answers.append((answer_code(wrong, solution), hint))
            for right in cells[at + 1].metadata.get("right_answers", []):
                answers.append((answer_code(right, solution), "correct!"))
            for code, verdict in [*answers, (solution, "correct!")]:
                script += [new_code_cell(code), new_code_cell(cell.source)]
                verdicts.append((script[-1], verdict))

    notebook = new_notebook()
    notebook.cells = script
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": folder}}).execute()

    misjudged = [
        f"{script[script.index(cell) - 1].source}\n{printed(cell)}Expected: {verdict}"
        for cell, verdict in verdicts
        if not re.fullmatch(rf"Exercise \d+\.\d: {verdict}\n", printed(cell))
    ]
    assert not misjudged, "\n\n".join(misjudged)
    errors = [o.text for cell in script for o in cell.outputs if o.get("name") == "stderr"]
    assert errors == []
    assert list(folder.iterdir()) == [], "a lesson writes only to a temporary folder"
    return "".join(map(printed, script))


def lessons_named(*names):
    return [ROOT / "notebooks" / f"{name}.ipynb" for name in names]


WITH_WORKERS = lessons_named(
    "09_gpu_iteration",
    "10_your_own_photos",
    "31_workers_and_seeds",
    "32_fast_loading",
    "35_streams_and_many_machines",
    "33_big_files",
    "34_hugging_face_datasets",
    "36_stop_and_resume",
)
# These read a published set's own files, or say something about its figures.
ON_REAL_DATA = lessons_named(
    "04_mnist_from_csv",
    "05_cifar_pickles",
    "06_tiny_imagenet",
    "07_splits_and_statistics",
    "09_gpu_iteration",
    "30_samplers",
)


def each(lessons):
    return pytest.mark.parametrize("lesson", lessons, ids=lambda path: path.stem)


@each([lesson for lesson in LESSONS if lesson not in WITH_WORKERS])
def test_checks_accept_solutions_and_refuse_the_rest(lesson, tmp_path):
    assert "correct!" in run_with_answers(lesson, tmp_path)


@each(WITH_WORKERS)
def test_checks_with_workers_spawned_as_on_windows_and_macos(lesson, tmp_path, monkeypatch):
    # sitecustomize reaches the scripts that a lesson starts, as well as its kernel.
    force = "import multiprocessing; multiprocessing.set_start_method('spawn', force=True)"
    (tmp_path / "sitecustomize.py").write_text(force)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "empty").mkdir()
    ask = new_code_cell("import multiprocessing; print(multiprocessing.get_start_method())")
    assert run_with_answers(lesson, tmp_path / "empty", ask).endswith("spawn\n")


@each(ON_REAL_DATA)
def test_on_real_data(lesson, real_data, tmp_path, monkeypatch):
    fallback = "Using the bundled sample"  # as locate says
    assert any(fallback in printed(cell) for cell in cells_of(lesson) if cell.get("outputs"))
    monkeypatch.setenv("HELPERS_DATA", str(real_data))
    output = run_with_answers(lesson, tmp_path)
    assert fallback not in output
    if lesson.stem == "09_gpu_iteration":
        assert float(re.search(r"test accuracy ([\d.]+)%", output)[1]) > 97
