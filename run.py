"""Set the course up if need be, then run it.

python run.py                          open the lessons in JupyterLab
python run.py progress                 count your correct exercises
python run.py test [--all] [ARGS]      run the tests; ARGS go to pytest
python run.py site [DIR]               build the web site
python run.py COMMAND [ARGS]           python -m helpers COMMAND [ARGS]
"""

import ctypes
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PROBE = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"
PROBE_SECONDS = 300
IMPORTS = (
    "import torch, torchvision, pandas, matplotlib.figure, jupyterlab, helpers.__main__, "
    "helpers.auditing.command, helpers.downloading"
)
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
TORCH_PACKAGES = ("torch", "torchvision")
PIP_SOURCE_SETTING = r"\.(index-url|pypi-url|extra-index-url|find-links|no-index)="
LONGEST_WINDOWS_FOLDER = 90  # characters; some installed files have paths of about 160 more
NO_CUDA_ON_WINDOWS = """\
This computer has an NVIDIA driver, but pip's default PyTorch for Windows has no CUDA. The lessons
work without it. To use the GPU, now (press Ctrl-C) or later, do this in the course's folder:
  1. Run: {python} -m pip uninstall torch torchvision
  2. Run the command that https://pytorch.org/get-started/locally/ gives for your CUDA version,
     with "{python} -m pip" in place of "pip3".
  3. Run: python run.py"""


def refuse_unsupported() -> None:
    if sys.version_info < (3, 11, 4):
        sys.exit(
            f"The course needs Python 3.11.4 or later, and this is {platform.python_version()}.\n"
            "Install a newer one from python.org, or use conda: see docs/install.md."
        )
    if sys.maxsize < 2**32:
        sys.exit("PyTorch needs a 64-bit Python, and this one is 32-bit. See docs/install.md.")


def output_of(*command: str) -> "str | None":
    """Return what a short command prints, or None if it fails."""
    try:
        result = subprocess.run(command, capture_output=True, timeout=PROBE_SECONDS)
    except OSError:
        return None
    return result.stdout.decode(errors="replace").strip() if result.returncode == 0 else None


def succeeds(*command: str) -> bool:
    return output_of(*command) is not None


def has(python: str, *distributions: str) -> bool:
    return succeeds(python, "-c", PROBE, "files-to-batches", *distributions)


def pip_install(python: str, *arguments: str) -> bool:
    return subprocess.call([python, "-m", "pip", "install", *arguments], cwd=ROOT) == 0


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        return shutil.which("nvidia-smi") is not None
    return True


def wants_cpu_build(python: str) -> bool:
    """Say whether to spare this machine the 4.5 GB of CUDA in pip's usual PyTorch for Linux."""
    if platform.system() != "Linux" or has_nvidia_driver():
        return False
    # Whoever has told pip where to look, in a file or a variable, may allow no other place.
    settings = output_of(python, "-m", "pip", "config", "list")
    return settings is not None and not re.search(PIP_SOURCE_SETTING, settings)


def prepare_torch(python: str, dependencies: "list[str]") -> None:
    """Say which PyTorch this machine will get. If it is the CPU build, install it."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        sys.exit("pip has no recent PyTorch for Intel Macs. See docs/install.md.")
    if sysconfig.get_platform() == "win-arm64":
        sys.exit(
            "pip has no PyTorch for an ARM64 Python on Windows. Install the 64-bit (x64) Python\n"
            "from python.org, which Windows 11 on Arm can run. Delete .venv, and run this with it."
        )
    if wants_cpu_build(python):
        print(f"There is no NVIDIA driver here, so PyTorch's CPU build comes from {CPU_INDEX}.")
        print("For another build, see docs/install.md.", flush=True)
        needs = [need for need in dependencies if name_of(need) in TORCH_PACKAGES]
        # An old pip fails on the dependencies in that index, so they come the usual way.
        if pip_install(python, "--no-deps", "--retries=1", f"--index-url={CPU_INDEX}", *needs):
            return
        print("The CPU build could not be installed, so pip will install the usual one.")
    size = "about 3 GB, and 6 GB on disk" if platform.system() == "Linux" else "some hundreds of MB"
    print(f"pip will download PyTorch, JupyterLab and their dependencies: {size}.")
    if platform.system() == "Windows" and has_nvidia_driver():
        typed = r".venv\Scripts\python" if python == VENV_PYTHON else "python"
        print(NO_CUDA_ON_WINDOWS.format(python=typed))


def repair(python: str, project: str) -> bool:
    """Install everything again, but never put the usual PyTorch in the place of another build."""
    version = output_of(python, "-c", PROBE, "torch") or ""
    build = version.partition("+")[2]  # such as cpu or cu130; the usual one has none
    sources = []
    if build == "cpu" and wants_cpu_build(python):
        sources = [f"--find-links={CPU_INDEX}/{name}/" for name in TORCH_PACKAGES]
    elif build:
        sys.exit(
            "A package cannot be imported; the reason is above. Installing everything again would\n"
            f"replace your PyTorch {version}, so that was not done. Reinstall the package with\n"
            "pip's --force-reinstall --no-deps, or make a new environment: see docs/install.md."
        )
    print("A package cannot be imported, so everything is installed again.", flush=True)
    return pip_install(python, "--force-reinstall", *sources, "-e", project)


def install(python: str, dependencies: "list[str]", extras: "list[str]") -> None:
    print(f"Installing the course for {python}. No data set is downloaded.")
    if not succeeds(python, "-c", PROBE, "torch"):
        prepare_torch(python, dependencies)
    print(f"Extras: {', '.join(extras) or 'none'}", flush=True)
    project = f".[{','.join(extras)}]" if extras else "."
    is_installed = pip_install(python, "-e", project)
    # A killed pip can leave a package that it counts as installed; only importing it tells.
    if is_installed and not can_import(python):
        is_installed = repair(python, project) and can_import(python)
    if is_installed:
        return
    message = (
        "The installation failed; the reason is above. Run this again to carry on. If pip found\n"
        "no torch, PyTorch has no build for this Python or platform: see docs/install.md."
    )
    if platform.system() == "Windows" and len(str(ROOT)) > LONGEST_WINDOWS_FOLDER:
        message += "\nThis folder's path may be too long for Windows. Move it to, say, C:\\course."
    sys.exit(message)


def can_import(python: str) -> bool:
    return subprocess.call([python, "-c", IMPORTS], timeout=PROBE_SECONDS) == 0


def prepare(wanted: "list[str] | None") -> str:
    """Return a Python that has the project and the wanted extras (None: all of them)."""
    import tomllib

    settings = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(settings)["project"]
    optional = project["optional-dependencies"]
    extras = list(optional) if wanted is None else wanted
    needs = project["dependencies"] + [need for extra in extras for need in optional[extra]]
    names = [name_of(need) for need in needs if ";" not in need]

    if Path(sys.prefix).resolve() != VENV.resolve() and has(sys.executable):
        if wanted is None or not has(sys.executable, *names):
            install(sys.executable, project["dependencies"], extras)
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
        install(VENV_PYTHON, project["dependencies"], extras)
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
    except subprocess.TimeoutExpired as error:
        sys.exit(f"{error}. Run the same command again to carry on.")
