"""run.py's choice of a PyTorch build, with the real pip and tiny packages on a loopback server."""

import os
import subprocess
import sys
import zipfile

import pytest

import run

PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "files-to-batches"
version = "1"
dependencies = ["torch>=2.10", "torchvision>=0.25"]
optional-dependencies = {}
"""
BACKEND = """
import shutil

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "files_to_batches-1-py3-none-any.whl"
    shutil.copy(name, folder)
    return name

build_wheel = build_editable
"""


def write_wheel(folder, name, version, *needs):
    folder.mkdir(parents=True, exist_ok=True)
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {need}" for need in needs]
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{info}/METADATA", "\n".join(metadata))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def laptop(tmp_path, server, monkeypatch):
    """Linux with no driver and no pip settings. /usual stands for PyPI, and /cpu for PyTorch's."""
    for index, build, needs in [("usual", "", ["cuda"]), ("cpu", "+cpu", [])]:
        folder = server.folder / index
        write_wheel(folder / "torch", "torch", f"2.10.0{build}", "sympy", *needs)
        write_wheel(folder / "torchvision", "torchvision", f"0.25.0{build}", "torch==2.10.0")
    for name in ("sympy", "cuda"):
        write_wheel(server.folder / "usual" / name, name, "1")
    root = tmp_path / "course"
    write_wheel(root, "files_to_batches", "1", "torch>=2.10", "torchvision>=0.25")
    (root / "pyproject.toml").write_text(PROJECT)
    (root / "backend.py").write_text(BACKEND)

    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # pip then reads no file at all
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    call = subprocess.call

    def call_with_our_default_index(command, **arguments):
        # Only here, so that `pip config list` does not take it for a user's setting.
        env = os.environ | {"PIP_INDEX_URL": f"{server.url}/usual"}
        return call(command, env=env, **arguments)

    monkeypatch.setattr(run.subprocess, "call", call_with_our_default_index)
    monkeypatch.setattr(run, "VENV_PYTHON", run.VENV_PYTHON.replace(str(run.ROOT), str(root)))
    monkeypatch.setattr(run, "VENV", root / ".venv")
    monkeypatch.setattr(run, "ROOT", root)
    monkeypatch.setattr(run, "IMPORTS", "import torch, torchvision, sympy")
    monkeypatch.setattr(run, "CPU_INDEX", f"{server.url}/cpu")
    monkeypatch.setattr(run, "has_nvidia_driver", lambda: False)
    monkeypatch.setattr(run.platform, "system", lambda: "Linux")


def install():
    if not run.VENV.exists():
        subprocess.run([sys.executable, "-m", "venv", run.VENV], check=True)
    run.install(run.VENV_PYTHON, ["torch>=2.10", "torchvision>=0.25", "sympy"], [])
    pins = run.output_of(run.VENV_PYTHON, "-m", "pip", "freeze", "--exclude-editable")
    return set(pins.split())


LIGHT = {"torch==2.10.0+cpu", "torchvision==0.25.0+cpu", "sympy==1"}
USUAL = {"torch==2.10.0", "torchvision==0.25.0", "sympy==1", "cuda==1"}


def test_the_cpu_build_is_taken_and_survives_a_repair(laptop, server, capsys):
    assert install() == LIGHT
    assert "no NVIDIA driver" in capsys.readouterr().out
    asked_there = {path.split("/")[2] for path in server.requests if path.startswith("/cpu/")}
    assert asked_there == {"torch", "torchvision"}

    (half_installed,) = run.VENV.glob("**/site-packages/sympy.py")
    half_installed.unlink()
    assert install() == LIGHT and half_installed.exists()


def test_if_that_source_fails_it_says_so_and_installs_the_usual_way(laptop, server, capsys):
    server.faults["/cpu/torchvision/"] = lambda handler: handler.send_error(403)
    assert install() == USUAL
    assert "CPU build could not be installed" in capsys.readouterr().out


SOURCES = ["INDEX_URL", "EXTRA_INDEX_URL", "FIND_LINKS", "NO_INDEX"]


@pytest.mark.parametrize("setting", [*SOURCES, "RETRIES"])
def test_a_source_in_a_variable_is_left_alone(setting, laptop, monkeypatch):
    monkeypatch.setenv(f"PIP_{setting}", "1")
    assert run.wants_cpu_build(sys.executable) == (setting not in SOURCES)


def test_a_source_in_a_file_is_left_alone(laptop, server, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {server.url}/usual\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    listed = run.output_of(sys.executable, "-m", "pip", "config", "list").splitlines()
    # pip now reads this machine's files too, and they must not decide the test.
    (ours,) = [line for line in listed if server.url in line]
    monkeypatch.setattr(run, "output_of", lambda *command: ours)
    assert not run.wants_cpu_build(sys.executable)
