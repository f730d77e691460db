"""Imports inside `helpers` point one way. CONTRIBUTING.md has the map in words."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "helpers"
PARTS = {"fast", "auditing", "course"}  # the rest is the core, which every part may import
MAY_IMPORT = {
    "loaders": {"fast"},
    "fast": {"fast"},
    "auditing": {"fast", "auditing"},
    "course": PARTS,
    "__main__": PARTS,
}


def parts_imported_by(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{parent}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("helpers.")} & PARTS


def test_every_module_keeps_to_the_map():
    assert parts_imported_by(PACKAGE / "loaders.py") == {"fast"}
    for path in PACKAGE.rglob("*.py"):
        place = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert parts_imported_by(path) <= MAY_IMPORT.get(place, set()), path


def test_the_commands_import_no_torch():
    modules = "helpers.__main__, helpers.auditing.command, helpers.course.labs, helpers.downloading"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
