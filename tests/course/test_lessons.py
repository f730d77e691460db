import json
import shutil
import socket
import subprocess
import sys
import time
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from helpers.__main__ import main
from helpers.course import lessons

FIRST = "00_start_here.ipynb"


def edit(notebook):
    notebook.write_bytes(notebook.read_bytes().replace(b"Start here", b"Start here!"))


def test_copies_go_to_my_lessons_and_are_never_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["start", "--copy-only"]) == 0
    mine = tmp_path / "my-lessons"
    originals = {path.name: path.read_bytes() for path in lessons.LESSONS.glob("*.ipynb")}
    assert {path.name: path.read_bytes() for path in mine.glob("*.ipynb")} == originals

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
        return [word for word in capsys.readouterr().out.split() if word.endswith(".ipynb")]

    assert older() == []
    edit(course / FIRST)
    assert older() == older() == [FIRST]
    (tmp_path / "mine" / FIRST).rename(tmp_path / "mine" / "old.ipynb")
    assert older() == []


def test_a_jupyter_option_is_not_taken_for_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["start", "--port", "8899", "--copy-only"])
    assert [path.name for path in tmp_path.iterdir()] == ["my-lessons"]


@pytest.mark.skipif(sys.platform == "win32", reason="JupyterLab would outlive its parent")
def test_jupyterlab_serves_the_copies_with_lesson_00_first(tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--no-browser", "--ip=127.0.0.1", "--port", str(port), "--IdentityProvider.token=t"]
    options.append("--LabApp.extension_manager=readonly")  # the default one asks a registry
    command = [sys.executable, "-m", "helpers", "start", tmp_path / "mine", *options]
    with subprocess.Popen(command) as lab:
        try:
            for _ in range(240):
                assert lab.poll() is None
                try:
                    landing = urlopen(f"http://127.0.0.1:{port}/?token=t").url
                    break
                except URLError:
                    time.sleep(0.25)
            listing = json.load(urlopen(f"http://127.0.0.1:{port}/api/contents?token=t"))
        finally:
            lab.terminate()
    assert f"/lab/tree/{FIRST}" in landing
    assert FIRST in [entry["name"] for entry in listing["content"]]
