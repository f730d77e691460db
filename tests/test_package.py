"""The course, installed into a new environment and used outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from .notebooks.reading import LESSON_NUMBERED, LESSONS, ROOT

pytestmark = pytest.mark.slow

RUN = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
notebook.cells.append(nbformat.v4.new_code_cell("import helpers; print(helpers.__file__)"))
print(nbclient.execute(notebook).cells[-1].outputs[0].text)
"""


def output(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree's files, in which a user has also downloaded a set."""
    folder = tmp_path / "source"
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in (name for name in listed.splitlines() if (ROOT / name).exists()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, folder / name)
    for name in ("data/mnist/private", "notebooks/.ipynb_checkpoints/private"):
        (folder / name).parent.mkdir()
        (folder / name).touch()
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        output("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize(("kind", "lesson"), [("wheel", 0), ("sdist", 4), ("git", 10)])
def test_it_carries_the_lessons_and_the_samples(kind, lesson, source, tmp_path):
    target = f"git+{source.as_uri()}"
    if kind != "git":
        output(sys.executable, "-m", "build", "--no-isolation", f"--{kind}", cwd=source)
        (target,) = (source / "dist").iterdir()

    # Tests reach no network, so the new environment borrows the dependencies, and only those.
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=os.name == "posix")
    places = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(places["scripts"], "python")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    output(python, "-m", "pip", "install", "--no-cache-dir", *offline, target, cwd=tmp_path)

    installed = Path(places["purelib"], "helpers")
    assert not list(installed.rglob("private"))
    for folder in ("notebooks", "data/samples", "helpers/course/jupyterlab"):
        ours = {path.name for path in (source / folder).rglob("*.*") if path.is_file()}
        theirs = installed / folder.removeprefix("helpers/")
        assert ours == {path.name for path in theirs.rglob("*.*") if path.is_file()}
    output(python, "-m", "helpers", "start", "--copy-only", cwd=tmp_path)
    assert len(list(tmp_path.glob("my-lessons/*.ipynb"))) == len(LESSONS)
    used = output(python, "-c", RUN, LESSON_NUMBERED[lesson].name, cwd=tmp_path / "my-lessons")
    assert Path(used.strip()).parent == installed
