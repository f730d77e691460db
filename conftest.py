"""Settings for the whole run. This lies at the root so that nbval's notebooks get them too."""

import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent
EXTRAS = {"18_tf_data": "tensorflow", "19_mindspore": "mindspore"}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests, and skip no extra")


def pytest_configure(config):
    scratch = Path(tempfile.mkdtemp(prefix="files-to-batches-"))
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    # The saved outputs come from the samples, whatever the user has downloaded or configured.
    os.environ["HELPERS_DATA"] = str(scratch / "no-downloads")
    os.environ["IPYTHONDIR"] = str(scratch / "ipython")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    if config.getoption("numprocesses", None):
        os.environ["OMP_NUM_THREADS"] = "1"  # or the tests would fight over the cores
    for name in ("HELPERS_STRICT", "NBGRADER_EXECUTION", "MPLBACKEND"):
        os.environ.pop(name, None)
    config.option.nbval_sanitize_with = str(ROOT / "tests" / "notebooks" / "sanitize.cfg")


def is_slow(item):
    return item.get_closest_marker("slow") or "real_files" in getattr(item, "fixturenames", ())


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if item.path.suffix == ".ipynb":  # a lesson's cells need one kernel
                item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if config.getoption("--all"):
        return
    config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
    items[:] = [item for item in items if not is_slow(item)]
    for lesson, extra in EXTRAS.items():
        if find_spec(extra) is None:
            how = f"the lesson needs the extra {extra}: run %pip install {extra}, or test --all"
            for item in items:
                if lesson in item.nodeid and "test_form.py" not in item.nodeid:
                    item.add_marker(pytest.mark.skip(reason=how))
