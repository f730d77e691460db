"""Set the course up if need be, then run it.

python run.py                          open the lessons in JupyterLab
python run.py test [--all] [ARGS]      run the tests; ARGS go to pytest
python run.py site [DIR]               build the web site
python run.py COMMAND [ARGS]           python -m helpers COMMAND [ARGS]
"""

import hashlib
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PROBE = "import sys, importlib.metadata as m; [m.version(name) for name in sys.argv[1:]]"
IMPORTS = (
    "import torch, torchvision, pandas, matplotlib.figure, jupyterlab, helpers.__main__, "
    "helpers.auditing.paths, helpers.store.downloading"
)
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]


def refuse_unsupported() -> None:
    if sys.version_info < (3, 11):
        sys.exit(
            f"The course needs Python 3.11 or later, and this is {platform.python_version()}.\n"
            "Install a newer one from python.org, or use conda: see docs/install.md."
        )
    if sys.maxsize < 2**32:
        sys.exit("PyTorch needs a 64-bit Python, and this one is 32-bit. See docs/install.md.")


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def has(python: str, *distributions: str) -> bool:
    return succeeds(python, "-c", PROBE, "files-to-batches", *distributions)


def install(python: str, extras: "list[str]") -> None:
    print(f"Installing the course for {python}")
    if not succeeds(python, "-c", PROBE, "torch"):
        if sys.platform == "darwin" and platform.machine() == "x86_64":
            sys.exit("pip has no recent PyTorch for Intel Macs. See docs/install.md.")
        size = "about 3 GB, and 6 GB on disk" if sys.platform == "linux" else "some hundreds of MB"
        print(f"pip will download PyTorch, JupyterLab and their dependencies: {size}.")
        print("No data set is downloaded. For a smaller PyTorch, see docs/install.md.")
    print(f"Extras: {', '.join(extras) or 'none'}", flush=True)
    project = f".[{','.join(extras)}]" if extras else "."
    # A killed pip can leave a package that it counts as installed; only importing it tells.
    for repair in ([], ["--force-reinstall"]):
        if subprocess.call([python, "-m", "pip", "install", *repair, "-e", project], cwd=ROOT):
            break
        if subprocess.call([python, "-c", IMPORTS]) == 0:
            return
    sys.exit(
        "The installation failed; the reason is above. Run this again to carry on. If pip found\n"
        "no torch, PyTorch has no build for this Python or platform: see docs/install.md."
    )


def prepare(wanted: "list[str] | None") -> str:
    """Return a Python that has the project and the wanted extras (None: all of them)."""
    import tomllib

    settings = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(settings)["project"]
    optional = project["optional-dependencies"]
    extras = list(optional) if wanted is None else wanted
    needs = project["dependencies"] + [need for extra in extras for need in optional[extra]]
    names = [re.split(r"[^\w.-]", need)[0] for need in needs if ";" not in need]

    if Path(sys.prefix).resolve() != VENV.resolve() and has(sys.executable):
        if wanted is None or not has(sys.executable, *names):
            install(sys.executable, extras)
        return sys.executable

    # Written last, so that an interrupted install, a moved folder or an update installs again.
    stamp = VENV / "installed.txt"
    marks = [hashlib.sha256(f"{ROOT}{settings}".encode()).hexdigest(), *extras]
    done = stamp.read_text().split() if stamp.exists() else []
    if not (set(marks) <= set(done) and has(VENV_PYTHON, *names)):
        stamp.unlink(missing_ok=True)
        if not succeeds(VENV_PYTHON, "-m", "pip", "--version"):
            print(f"Making a Python environment in {VENV}", flush=True)
            clear = [] if succeeds(VENV_PYTHON, "--version") else ["--clear"]
            if subprocess.call([sys.executable, "-m", "venv", *clear, str(VENV)]):
                sys.exit("That failed. On Debian or Ubuntu, first install python3-venv.")
        install(VENV_PYTHON, extras)
        stamp.write_text(" ".join(marks))
    return VENV_PYTHON


def main(args: "list[str]") -> int:
    if args[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    refuse_unsupported()
    if not args or args[0].startswith("-"):
        args = ["start", *args]
    if args[0] == "test":
        python = prepare(None if "--all" in args else ["test"])
        command = [python, "-m", "pytest", *IN_PARALLEL, *args[1:]]
        os.chdir(ROOT)
    elif args[0] == "site":
        command = [prepare(["docs"]), str(ROOT / "docs" / "build_site.py"), *args[1:]]
    else:
        command = [prepare(["teach"] if args[0] == "labs" else []), "-m", "helpers", *args]
    if os.name == "posix":
        os.execv(command[0], command)  # so that Ctrl-C reaches the command alone
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run the same command again to carry on.")
