"""Imports inside `helpers` point one way. CONTRIBUTING.md has this table in words."""

import ast
import re
import subprocess
import sys
import types
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest

from helpers import formats
from helpers.auditing import checks, loader_checks, splits

from .making import audited

PACKAGE = Path(__file__).parents[1] / "helpers"
BASE = ["errors", "samples", "notices", "writing"]
FINDINGS = ["errors", "samples", "auditing.findings", "auditing.scanning", "auditing.grouping"]

# The longest name that fits a module gives its row. A name stands for all that is below it.
MAY_IMPORT = {
    "__init__": [],
    "errors": [],
    "samples": [],
    "notices": [],
    "workers": [],
    "writing": [],
    "formats.common": [*BASE, "formats.common"],
    "formats": [*BASE, "formats.common"],
    "formats.__init__": [*BASE, "formats"],
    "store": [*BASE, "formats", "store"],
    "datasets": [*BASE, "formats", "store"],
    "seeding": [],
    "items": ["errors", "seeding"],
    "pixels": ["items"],
    "show": ["pixels"],
    "stats": ["errors", "items", "pixels"],
    "loaders": [
        *BASE,
        "formats.common.files",
        "datasets",
        "items",
        "pixels",
        "workers",
        "seeding",
        "loaders",
    ],
    "auditing.findings": ["errors", "samples"],
    "auditing.scanning": ["errors", "samples", "formats.common", "auditing.near.windows"],
    "auditing.near": ["workers", "auditing.near"],
    "auditing.checks": [*FINDINGS, "formats.common.odd_labels", "auditing.near", "auditing.checks"],
    "auditing.loader_checks": [*FINDINGS, "items", "auditing.epochs", "auditing.loader_checks"],
    "auditing.render": [*FINDINGS, "workers", "auditing.render"],
    "auditing": [*BASE, "formats", "store", "datasets", "items", "pixels", "workers", "auditing"],
    "course": ["errors", "writing", "store", "course"],
    "__main__": ["errors", "store", "auditing", "course"],
}


def is_within(module, place):
    return module == place or module.startswith(f"{place}.")


def forbidden_imports(module, source):
    package = f"helpers.{module}".rpartition(".")[0]
    imported = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            imported += [f"{parent}.{alias.name}" for alias in node.names]
    row = max((place for place in MAY_IMPORT if is_within(module, place)), key=len)
    allowed = [f"helpers.{place}" for place in MAY_IMPORT[row]]
    ours = [name for name in imported if is_within(name, "helpers")]
    return [name for name in ours if not any(is_within(name, place) for place in allowed)]


def test_every_module_keeps_to_the_table():
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        assert forbidden_imports(module, path.read_text(encoding="utf-8")) == [], module


@pytest.mark.parametrize(
    "line",
    [
        "from ..datasets import Mnist",
        "from .. import datasets",
        "from . import label_table",
        "from helpers import Mnist",
        "from helpers.course.checks import check",
        "import helpers.datasets",
        "def late():\n    import helpers",
    ],
)
def test_every_way_to_import_is_seen(line):
    assert len(forbidden_imports("formats.mnist", line)) == 1


@pytest.mark.parametrize(
    ("package", "listed"),
    [(formats, formats.READERS), (checks, checks.CHECKS), (loader_checks, loader_checks.CHECKS)],
)
def test_every_reader_and_check_is_in_its_list(package, listed):
    files = Path(package.__file__).parent.glob("[a-z]*.py")
    assert sorted(files) == sorted(Path(module.__file__) for module in listed)


def test_the_commands_import_no_torch():
    modules = "helpers.__main__, helpers.auditing.command, helpers.auditing.render.json"
    modules += ", helpers.course.labs, helpers.downloading"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_guides_format_and_check_need_one_file_and_one_line(tmp_path, monkeypatch):
    guide = (PACKAGE.parent / "CONTRIBUTING.md").read_text(encoding="utf-8")
    reader, check = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    for package, name, source in [(formats, "READERS", reader), (checks, "CHECKS", check)]:
        module = types.ModuleType("added")
        module.__package__ = package.__name__
        exec(source, vars(module))
        user = splits if package is checks else formats
        monkeypatch.setattr(user, name, [module, *getattr(package, name)])
    images = np.arange(128, dtype=np.uint8).reshape(2, 8, 8)
    np.savez(tmp_path / "pair.npz", images=images, labels=[1, 0])
    result = audited(tmp_path / "pair.npz")
    assert (result.splits, result.findings) == ([("pair", 2, 2)], {"tiny": 2})
