"""The reader's own copies of the lessons, and JupyterLab to open them in."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from ..store.locating import BUNDLED

LESSONS = BUNDLED / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"
RECORD = ".course.json"  # which edition of each lesson was copied; the copies themselves get edited


def lesson_numbers() -> list[int]:
    return sorted(int(lesson.name[:2]) for lesson in LESSONS.glob("[0-9][0-9]_*.ipynb"))


def copy_lessons(folder: Path) -> tuple[list[str], list[str]]:
    """Copy the lessons that ``folder`` lacks. Return those, and the copies that are out of date."""
    folder.mkdir(parents=True, exist_ok=True)
    editions = _read_record(folder / RECORD)
    copied, older = [], []
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        copy, edition = folder / lesson.name, _edition(lesson)
        if write_new(copy, lesson.read_bytes()):
            copied.append(lesson.name)
        if _edition(copy) == edition:
            editions[lesson.name] = edition
        elif editions.get(lesson.name) != edition:
            older.append(lesson.name)
    record = json.dumps({"format": 1, "editions": editions}, indent=1)
    (folder / RECORD).write_text(record, encoding="utf-8")
    return copied, older


def write_new(path: Path, contents: bytes) -> bool:
    """Write a file unless it exists, and say whether it was written."""
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")  # half a file would never be replaced
    partial.write_bytes(contents)
    partial.rename(path)
    return True


def _read_record(path: Path) -> dict[str, str | None]:
    try:
        return dict(json.loads(path.read_bytes())["editions"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _edition(notebook: Path) -> str | None:
    """Fingerprint a notebook's text and code; new outputs do not make a new edition."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


def open_jupyterlab(folder: Path, jupyter_args: list[str]) -> int:
    """Serve ``folder`` with the first lesson open, and return JupyterLab's exit status."""
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.absolute()}",
        f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}",
    ]
    if not any("app_settings_dir" in arg for arg in jupyter_args):  # ours has no news pop-up
        command.append(f"--LabApp.app_settings_dir={Path(__file__).with_name('jupyterlab')}")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if is_root and "--allow-root" not in jupyter_args:
        command.append("--allow-root")  # in a container, root is often the only user
    command += jupyter_args
    # Another Python's "python3" kernel, installed for the user, would not have helpers.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    sys.stdout.flush()
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that Ctrl-C reaches JupyterLab alone
    return subprocess.call(command)
