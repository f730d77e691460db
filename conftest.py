"""Settings for the whole run. This lies at the root so that nbval's notebooks get them too."""

import os
import shutil
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow tests")


def pytest_configure(config):
    scratch = Path(tempfile.mkdtemp(prefix="files-to-batches-"))
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    # The saved outputs come from the samples, whatever the user has downloaded or configured.
    os.environ["HELPERS_DATA"] = str(scratch / "no-downloads")
    os.environ["IPYTHONDIR"] = str(scratch / "ipython")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    for name in ("HELPERS_STRICT", "NBGRADER_EXECUTION", "MPLBACKEND"):
        os.environ.pop(name, None)
    config.option.nbval_sanitize_with = str(ROOT / "tests" / "notebooks" / "sanitize.cfg")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
