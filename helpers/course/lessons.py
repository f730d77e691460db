"""The reader's own copies of the lessons, and JupyterLab to open them in."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ..data import BUNDLED
from ..files import write_whole

LESSONS = BUNDLED / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"
PAGES = ["glossary.md", "cheatsheet.md"]  # the docs that lessons link to
RECORD = ".course.json"  # which edition of each lesson was copied; the copies themselves get edited


def course_lessons() -> list[Path]:
    return sorted(LESSONS.glob("[0-9][0-9]_*.ipynb"))


def copies_of(lesson: Path, folder: Path) -> list[Path]:
    """A lesson is known by the name after its number, to whose end a reader may have added."""
    return sorted(folder.glob(f"[0-9][0-9]{lesson.stem[2:]}*.ipynb"))


class Copied(NamedTuple):
    new: list[str]
    older: list[str]  # copies of lessons that have been corrected since
    moved: list[str]  # copies of lessons that have just come under another number


def copy_lessons(folder: Path) -> Copied:
    """Copy the lessons that ``folder`` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    editions = read_record(folder)
    result = Copied([], [], [])
    for lesson in course_lessons():
        copy, edition = folder / lesson.name, edition_of(lesson)
        if write_new(copy, _fresh_copy(lesson)):
            result.new.append(lesson.name)
            for other in copies_of(lesson, folder):
                if other.name[:2] != lesson.name[:2]:
                    result.moved.append(f"{other.name} is now {lesson.name}")
        if edition_of(copy) == edition:
            editions[lesson.name] = edition
        elif editions.get(lesson.name) != edition:
            result.older.append(lesson.name)
    for name in PAGES:
        page = (BUNDLED / "docs" / name).read_bytes()
        _refresh(folder / name, page, editions)
    record = json.dumps({"format": 1, "editions": editions}, indent=1)
    write_whole(folder / RECORD, record.encode())
    return result


def _refresh(copy: Path, page: bytes, editions: dict[str, str | None]) -> None:
    """Bring a page up to date. A copy that may hold the reader's notes is kept beside it."""
    edition = hashlib.sha256(page).hexdigest()
    if copy.is_file() and editions.get(copy.name) != edition:
        found = hashlib.sha256(copy.read_bytes()).hexdigest()
        if found not in (edition, editions.get(copy.name)):
            write_new(copy.with_stem(f"{copy.stem}-old-{found[:6]}"), copy.read_bytes())
        write_whole(copy, page)
    write_new(copy, page)
    editions[copy.name] = edition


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
