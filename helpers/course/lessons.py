"""The reader's own copies of the lessons, and JupyterLab to open them in."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from ..data import BUNDLED
from ..files import write_whole

LESSONS = BUNDLED / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"
CORE = [*range(11), 20, 17, 21]  # the lessons to take first, in their order
FURTHER = [11, 12, *range(22, 27), *range(13, 17), 27, 18, 19]
PAGES = ["glossary.md", "cheatsheet.md"]  # the docs that lessons link to
RECORD = ".course.json"  # which edition of each lesson was copied; the copies themselves get edited


def lesson_numbers() -> list[int]:
    return sorted(int(lesson.name[:2]) for lesson in course_lessons())


def course_lessons() -> list[Path]:
    """Return the lessons in the order of the map: the core, and then the rest."""
    lessons = {int(path.name[:2]): path for path in sorted(LESSONS.glob("[0-9][0-9]_*.ipynb"))}
    mapped = [lessons[number] for number in CORE + FURTHER if number in lessons]
    return mapped + [path for path in lessons.values() if path not in mapped]


def copy_lessons(folder: Path) -> tuple[list[str], list[str]]:
    """Copy the lessons that ``folder`` lacks. Return those, and the copies that are out of date."""
    folder.mkdir(parents=True, exist_ok=True)
    editions = read_record(folder)
    copied, older = [], []
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        copy, edition = folder / lesson.name, edition_of(lesson)
        if not copy.exists() and write_new(copy, _fresh_copy(lesson)):
            copied.append(lesson.name)
        if edition_of(copy) == edition:
            editions[lesson.name] = edition
        elif editions.get(lesson.name) != edition:
            older.append(lesson.name)
    for page in PAGES:
        write_new(folder / page, (BUNDLED / "docs" / page).read_bytes())
    record = json.dumps({"format": 1, "editions": editions}, indent=1)
    write_whole(folder / RECORD, record.encode())
    return copied, older


def _fresh_copy(lesson: Path) -> bytes:
    """Return a lesson without its outputs, so that the reader has something to guess."""
    notebook = json.loads(lesson.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"], cell["execution_count"] = [], None
        else:
            cell["source"] = _with_local_links("".join(cell["source"])).splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _with_local_links(text: str) -> str:
    return text.replace("](../docs/", "](")  # JupyterLab opens nothing outside the reader's folder


def write_new(path: Path, contents: bytes) -> bool:
    """Write a file unless it exists, and say whether it was written."""
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, contents)
    return True


def read_record(folder: Path) -> dict[str, str | None]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["editions"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def edition_of(notebook: Path) -> str | None:
    """Fingerprint a notebook's text and code; new outputs do not make a new edition."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return hashlib.sha256(_with_local_links(json.dumps(sources)).encode()).hexdigest()


def open_jupyterlab(folder: Path, lesson: str, jupyter_args: list[str]) -> int:
    """Serve ``folder`` with one lesson open, and return JupyterLab's exit status."""
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.absolute()}",
        f"--LabApp.default_url=/lab/tree/{quote(lesson)}",
    ]
    if not any("app_settings_dir" in arg for arg in jupyter_args):  # ours saves work often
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
