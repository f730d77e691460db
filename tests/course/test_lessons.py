import io
import json
import re
import shutil
import socket
import sys
import time
from contextlib import suppress
from urllib.error import URLError
from urllib.request import urlopen

import nbformat
import numpy as np
import psutil
import pytest
from PIL import Image

from helpers import progress
from helpers.__main__ import main
from helpers.course import lessons

from ..making import write
from ..notebooks.reading import LESSONS, cells_of

FIRST = "00_start_here.ipynb"


def edit(notebook):
    notebook.write_bytes(notebook.read_bytes().replace(b"Start here", b"Start here!"))


def test_copies_go_to_my_lessons_and_are_never_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["start", "--copy-only"]) == 0
    mine = tmp_path / "my-lessons"
    assert len(list(mine.glob("*.ipynb"))) == len(LESSONS)
    for lesson in LESSONS:
        nbformat.validate(nbformat.read(mine / lesson.name, 4))
        for original, copy in zip(cells_of(lesson), cells_of(mine / lesson.name), strict=True):
            assert copy.source == original.source.replace("](../docs/", "](")
            assert copy.get("attachments") == original.get("attachments")
            assert not copy.get("outputs") and not copy.get("execution_count")
            for name in re.findall(r"\]\((?!https://|attachment:)([^)#]+)", copy.source):
                assert copy.cell_type == "code" or (mine / name).is_file()

    (mine / FIRST).write_text("my work")
    (mine / "01_images_as_tensors.ipynb").unlink()
    capsys.readouterr()
    main(["start", "--copy-only"])
    said = capsys.readouterr().out
    assert (mine / FIRST).read_text() == "my work"
    assert "1 newly copied" in said and "older" not in said


def test_it_says_which_copies_are_older(tmp_path, monkeypatch, capsys):
    course = shutil.copytree(lessons.LESSONS, tmp_path / "course")
    monkeypatch.setattr(lessons, "LESSONS", course)

    def older():
        main(["start", str(tmp_path / "mine"), "--copy-only"])
        return [word for word in capsys.readouterr().out.split() if word.endswith("e.ipynb")]

    assert older() == []
    edit(course / FIRST)
    assert older() == older() == [FIRST]
    (tmp_path / "mine" / FIRST).rename(tmp_path / "mine" / "old.ipynb")
    assert older() == []


def test_a_jupyter_option_is_not_taken_for_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["start", "--port", "8899", "--copy-only"])
    assert [path.name for path in tmp_path.iterdir()] == ["my-lessons"]


@pytest.fixture
def lab_address(tmp_path, monkeypatch):
    """Start JupyterLab as a user does, and give the address at which it lands."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--no-browser", "--ip=127.0.0.1", "--port", str(port), "--IdentityProvider.token=t"]
    options.append("--LabApp.extension_manager=readonly")  # the default one asks a registry
    command = [sys.executable, "-m", "helpers", "start", tmp_path / "mine", *options]
    with psutil.Popen(command) as lab:
        try:
            for _ in range(240):
                assert lab.poll() is None
                with suppress(URLError):
                    landing = urlopen(f"http://127.0.0.1:{port}/?token=t").url
                    break
                time.sleep(0.25)
            yield landing
        finally:
            # On Windows JupyterLab is a child of the command, and would outlive it.
            family = [lab, *lab.children(recursive=True)] if lab.is_running() else []
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_jupyterlab_serves_the_copies_with_lesson_00_first(lab_address):
    server, page = lab_address.split("/lab/")
    assert page.startswith(f"tree/{FIRST}")
    listing = json.load(urlopen(f"{server}/api/contents?token=t"))
    assert FIRST in [entry["name"] for entry in listing["content"]]


@pytest.mark.slow
def test_a_newcomer_runs_lesson_00_and_solves_its_exercise(browser_page, lab_address, tmp_path):
    page = browser_page
    page.set_viewport_size({"width": 1300, "height": 8000})  # Lab draws only the cells in view

    def choose(menu, item):
        page.get_by_role("menuitem", name=menu, exact=True).click()
        page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    page.goto(lab_address)
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
    picture = page.locator(".jp-OutputArea img")
    diagram = page.locator(".jp-RenderedMarkdown img")
    assert diagram.evaluate("image => image.naturalWidth") > 500 and not picture.count()
    choose("Run", "Run All Cells")
    page.get_by_text("Exercise 0.1: not attempted yet.").wait_for()
    pixels = np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("RGB")).astype(int)
    assert (np.ptp(pixels, axis=2) > 40).mean() > 0.1, "the picture should be in colour"

    page.locator(".jp-CodeCell .cm-content", has_text="def count_images").click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text("def count_images(batch):\n    return len(batch)")
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    page.get_by_text("Exercise 0.1: correct!").wait_for()
    assert not page.locator("details code.language-python").is_visible()
    assert not page.get_by_text("official Jupyter news").count()

    for _ in range(60):  # nobody chose Save; JupyterLab's own interval is two minutes
        if progress(tmp_path / "mine").next != FIRST:
            break
        time.sleep(0.5)
    assert progress(tmp_path / "mine").lessons[0].correct == 1

    page.get_by_role("link", name="batches", exact=True).first.click()
    page.locator(".jp-MarkdownViewer h2", has_text="overfitting").wait_for(state="attached")


def test_pages_are_refreshed_and_a_readers_notes_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "BUNDLED", tmp_path)
    mine = tmp_path / "mine"

    def start(text):
        write(tmp_path / "docs", dict.fromkeys(lessons.PAGES, text))
        main(["start", str(mine), "--copy-only"])
        return sorted(path.read_text() for path in mine.glob("glossary*"))

    assert start("first") == ["first"] and start("second") == ["second"]
    (mine / "glossary.md").write_text("notes")
    assert start("second") == ["notes"] and start("third") == ["notes", "third"]
    assert (mine / "glossary.md").read_text() == "third"
