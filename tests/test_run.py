"""run.py's decisions. Its real installation is what .ci/run starts with."""

import shutil
import sys
from types import SimpleNamespace

import pytest

import run


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A bare machine on which commands are recorded, and succeed unless told otherwise."""
    shutil.copy(run.ROOT / "pyproject.toml", tmp_path)
    state = SimpleNamespace(commands=[], installed=set(), failing=[], venv=tmp_path / ".venv")

    def call(command, **_):
        state.commands.append(" ".join(command[1:]))
        if state.failing and state.failing[0] in state.commands[-1]:
            return bool(state.failing.pop(0))
        if "venv" in command:
            state.venv.mkdir()
        if "install" in command:
            state.installed.add(command[0])
        return 0

    def succeeds(python, *arguments):
        return python in state.installed if "-c" in arguments else state.venv.exists()

    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "VENV", state.venv)
    monkeypatch.setattr(run, "VENV_PYTHON", "venv-python")
    monkeypatch.setattr(run, "succeeds", succeeds)
    monkeypatch.setattr(run.subprocess, "call", call)
    monkeypatch.setattr(run.platform, "machine", lambda: "arm64")
    state.installs = lambda: [c for c in state.commands if c.startswith("-m pip install")]
    return state


def test_installs_once_and_says_what_it_will_download(machine, capsys):
    assert run.prepare(["test"]) == run.prepare(["test"]) == "venv-python"
    assert machine.installs() == ["-m pip install -e .[test]"]
    assert "will download PyTorch" in capsys.readouterr().out


def test_all_means_every_extra(machine):
    for wanted in (["test"], None, None, []):
        run.prepare(wanted)
    assert len(machine.installs()) == 2
    every = "test,dev,teach,docs,tensorflow,mindspore,samples"
    assert machine.installs()[1] == f"-m pip install -e .[{every}]"


def test_an_active_environment_that_has_the_project_is_used(machine):
    machine.installed.add(sys.executable)
    assert run.prepare([]) == sys.executable and not machine.commands


def test_an_interrupted_install_is_taken_up_again(machine):
    machine.failing = ["pip install"]
    with pytest.raises(SystemExit, match="Run this again"):
        run.prepare([])
    machine.installed.add("venv-python")  # pip got far enough to look finished
    machine.failing = ["import torch"]
    run.prepare([])
    assert machine.installs()[1:] == [
        "-m pip install -e .",
        "-m pip install --force-reinstall -e .",
    ]


def test_changed_dependencies_are_installed(machine):
    run.prepare([])
    with (run.ROOT / "pyproject.toml").open("a") as file:
        file.write("\n")
    run.prepare([])
    assert len(machine.installs()) == 2


def test_an_old_python_is_explained(monkeypatch):
    monkeypatch.setattr(run, "sys", SimpleNamespace(version_info=(3, 10), exit=sys.exit))
    with pytest.raises(SystemExit, match="needs Python 3.11"):
        run.main([])


def test_an_intel_mac_is_explained(machine, monkeypatch):
    monkeypatch.setattr(run.sys, "platform", "darwin")
    monkeypatch.setattr(run.platform, "machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="Intel Macs"):
        run.prepare([])
