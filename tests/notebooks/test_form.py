"""What every saved lesson must look like."""

import os
import re
import subprocess
import sys

import pytest

from conftest import EXTRAS, MODELS

from .reading import ROOT, cells_of, every_lesson, printed, tagged

# The traceback of "name 'check' is not defined" shows this line, so the advice goes on it.
AFTER_A_RESTART = "# after a restart, first run all the cells above"


@every_lesson
def test_saved_from_one_clean_run_with_nothing_hidden_from_nbval(lesson):
    code = [cell for cell in cells_of(lesson) if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        assert not re.search("nbval|raises.exception", f"{cell.source}{cell.metadata}", re.I)
        assert not re.search(r"/(home|root|tmp|work|Users)/|[A-Z]:\\", printed(cell))
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)


@every_lesson
def test_exercises_come_with_a_check_a_closed_solution_and_a_wrong_answer(lesson):
    cells = cells_of(lesson)
    exercises = tagged(cells, "exercise")
    assert exercises
    assert tagged(cells, "check") == [at + 1 for at in exercises]
    assert tagged(cells, "solution") == [at + 2 for at in exercises]
    for number, at in enumerate(exercises, 1):
        label = f"{int(lesson.name[:2])}.{number}"
        assert f"### Exercise {label}:" in cells[at - 1].source
        assert cells[at + 1].source.startswith(f'with check("{label}"):  {AFTER_A_RESTART}\n')
        assert cells[at + 2].source.startswith("<details>\n<summary>Solution</summary>\n\n")
        assert cells[at + 2].metadata.wrong_answers


@every_lesson
def test_a_cell_that_shows_an_error_insists_on_it(lesson):
    for cell in cells_of(lesson):
        if cell.cell_type == "code" and re.search(r"^try:", cell.source, re.MULTILINE):
            assert 'else:\n    raise AssertionError("expected an error")' in cell.source


@every_lesson
def test_links_to_other_lessons_lead_somewhere(lesson):
    prose = "\n".join(cell.source for cell in cells_of(lesson) if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https://|attachment:)([^)#]*)#?([^)]*)\)", prose)
    assert links
    for name, anchor in links:
        if name.endswith(".md"):
            assert name in ("../docs/glossary.md", "../docs/cheatsheet.md")  # copies get these two
            text = (lesson.parent / name).read_text(encoding="utf-8").replace("-", " ")
        else:
            text = "\n".join(c.source for c in cells_of(lesson.with_name(name or lesson.name)))
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text


@every_lesson
def test_a_diagram_travels_in_its_cell_and_has_alternative_text(lesson):
    for cell in cells_of(lesson):
        shown = re.findall(r"!\[([^]]*)\]\(attachment:([^)]+)\)", cell.source)
        assert {name for _, name in shown} == set(cell.get("attachments", {}))
        assert all(len(text.split()) > 5 for text, _ in shown)


@every_lesson
def test_every_figure_has_a_sentence_of_alternative_text(lesson):
    for cell in cells_of(lesson):
        figures = [one for one in cell.get("outputs", []) if "image/png" in one.get("data", {})]
        sentences = cell.metadata.get("alt", [])
        assert len(sentences) == len(figures), cell.source
        assert all(len(sentence.split()) > 5 for sentence in sentences)


@every_lesson
def test_it_ends_with_three_questions_whose_answers_are_folded(lesson):
    cells = cells_of(lesson)
    assert tagged(cells, "questions") == [len(cells) - 2]
    assert cells[-2].source.startswith("## Questions\n")
    assert cells[-2].source.count("<details>\n<summary>Answer</summary>\n\n") == 3
    assert cells[-1].source.startswith("**Next:**")


@pytest.mark.parametrize(
    ("name", "package"), [(name, package) for name in EXTRAS for package in EXTRAS[name][1]]
)
def test_without_its_extra_a_lesson_starts_by_saying_how_to_get_it(name, package, monkeypatch):
    cells = cells_of(ROOT / "notebooks" / f"{name}.ipynb")
    extra, packages = EXTRAS[name]
    monkeypatch.setitem(sys.modules, package, None)
    command = f"%pip install {' '.join(packages)}"
    assert command in cells[0].source and f"`{extra}`" in cells[0].source
    with pytest.raises(ModuleNotFoundError, match=command):
        exec(cells[1].source, {})


@pytest.mark.parametrize("name", MODELS)
def test_with_no_hub_a_lesson_stops_and_says_how_to_fetch_its_model(name, server, tmp_path):
    code = [
        cell.source for cell in cells_of(ROOT / "notebooks" / f"{name}.ipynb") if "outputs" in cell
    ]
    (asking,) = [source for source in code[:2] if "huggingface_hub" in source]
    settings = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-c", asking]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"hf download {MODELS[name][0]}" in result.stderr.split("ConnectionError: ")[-1]
