"""nbval, as this project sets it up, really compares outputs."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output
from nbval.plugin import get_sanitize_patterns

from .reading import LESSONS, ROOT, cells_of

RULES = Path(__file__).with_name("sanitize.cfg").read_text()


def test_a_changed_output_fails_and_only_what_is_sanitised_passes(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # a -k there would deselect the cells
    saved_and_new = [
        ("test accuracy 91.0%, took 2.2 s", "test accuracy 88.5%, took 13.0 s"),
        ("device: cuda", "device: cpu"),
        ("epoch 1: test accuracy 91.0%", "epoch 2: test accuracy 91.0%"),
        ("the perfect model scores 100.0%", "the perfect model scores 10.0%"),
        ("torch.Size([4, 3])", "torch.Size([3, 4])"),
        ("batch is on cpu", "batch is on cuda"),
    ]
    cells = [
        new_code_cell(
            f"print({new!r})", execution_count=1, outputs=[new_output("stream", text=f"{saved}\n")]
        )
        for saved, new in saved_and_new
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "changed.ipynb")
    settings = ["-c", "pyproject.toml", "-p", "conftest", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *settings, "-v", str(tmp_path / "changed.ipynb")]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    verdicts = re.findall(r"Cell \d.* (PASSED|FAILED)", result.stdout)
    assert verdicts == ["PASSED"] * 2 + ["FAILED"] * 4, result.stdout + result.stderr


def test_every_rule_is_read_and_needed():
    rules = get_sanitize_patterns(RULES)  # which skips a malformed rule without a word
    assert len(rules) == len(re.findall(r"^\[", RULES, re.MULTILINE))
    saved = [
        output.get("text") or output.get("data", {}).get("text/html", "")
        for lesson in LESSONS
        for cell in cells_of(lesson)
        for output in cell.get("outputs", [])
    ]
    for pattern, _ in rules:
        assert any(re.search(pattern, text) for text in saved), pattern
