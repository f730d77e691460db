"""run.py's decisions, with no command run. test_run_with_pip.py has those that rest on pip."""

import shutil
import sys
from types import SimpleNamespace

import pytest

import run


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A bare Linux machine with a GPU, on which commands are recorded, and succeed by default."""
    shutil.copy(run.ROOT / "pyproject.toml", tmp_path)
    state = SimpleNamespace(commands=[], installed=set(), failing=[], venv=tmp_path / ".venv")
    state.system, state.build, state.has_driver = "Linux", "linux-x86_64", True
    state.pip_settings, state.torch = "", None

    def call(command, **_):
        state.commands.append(" ".join(command[1:]))
        print("RAN", state.commands[-1])
        if state.failing and state.failing[0] in state.commands[-1]:
            return bool(state.failing.pop(0))
        if "venv" in command:
            state.venv.mkdir()
        if "install" in command:
            state.installed.add(command[0])
        return 0

    def output_of(python, *arguments):
        if "config" in arguments:
            return state.pip_settings
        if "-c" not in arguments:
            return "" if state.venv.exists() else None
        if arguments[2:] == ("torch",) and state.torch:
            return state.torch
        return "2.10.0" if python in state.installed else None

    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "VENV", state.venv)
    monkeypatch.setattr(run, "VENV_PYTHON", "venv-python")
    monkeypatch.setattr(run, "output_of", output_of)
    monkeypatch.setattr(run, "has_nvidia_driver", lambda: state.has_driver)
    monkeypatch.setattr(run.platform, "system", lambda: state.system)
    monkeypatch.setattr(run.sysconfig, "get_platform", lambda: state.build)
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
    every = "test,dev,teach,docs,language-models,clips-volumes,hf-datasets,training,text-sound,"
    every += "big-files,tensorflow,mindspore,samples"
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


def test_an_arm_python_on_windows_is_explained(machine):
    machine.system, machine.build = "Windows", "win-arm64"
    with pytest.raises(SystemExit, match="x64"):
        run.prepare([])
    assert machine.installs() == []


@pytest.mark.parametrize("system", ["Linux", "Windows", "Darwin"])
@pytest.mark.parametrize("has_driver", [False, True])
@pytest.mark.parametrize("torch", [None, "2.10.0"])
def test_which_machines_get_the_cpu_build_or_advice(system, has_driver, torch, machine, capsys):
    machine.system, machine.has_driver, machine.torch = system, has_driver, torch
    run.prepare([])
    case = system, has_driver, torch
    assert (run.CPU_INDEX in machine.installs()[0]) == (case == ("Linux", False, None))
    before_installing = capsys.readouterr().out.split("RAN -m pip install")[0]
    for words in ("has no CUDA", r".venv\Scripts\python -m pip uninstall", "get-started"):
        assert (words in before_installing) == (case == ("Windows", True, None))


@pytest.mark.parametrize(
    ("library", "program", "expected"),
    [(True, None, True), (False, "found", True), (False, None, False)],
)
def test_a_driver_is_known_by_its_library_or_its_program(library, program, expected, monkeypatch):
    def load(name):
        if not library:
            raise OSError(name)

    monkeypatch.setattr(run.ctypes, "CDLL", load)
    monkeypatch.setattr(run.shutil, "which", {"nvidia-smi": program}.get)
    assert run.has_nvidia_driver() == expected


@pytest.mark.parametrize("torch", ["2.10.0+cu130", "2.10.0+cpu"])
def test_a_repair_never_replaces_a_build_that_the_user_chose(torch, machine):
    machine.torch, machine.failing = torch, ["import torch"]
    with pytest.raises(SystemExit, match="would\nreplace your PyTorch 2.10.0"):
        run.prepare([])
    assert machine.installs() == ["-m pip install -e ."]


def test_a_failure_in_a_deep_folder_on_windows_names_the_path(machine, monkeypatch):
    machine.system = "Windows"
    for spare, is_named in [(0, False), (-1, True)]:
        monkeypatch.setattr(run, "LONGEST_WINDOWS_FOLDER", len(str(run.ROOT)) + spare)
        machine.failing = ["pip install"]
        with pytest.raises(SystemExit) as stopped:
            run.prepare([])
        assert ("too long for Windows" in str(stopped.value)) == is_named
