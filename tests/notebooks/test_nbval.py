"""nbval, as this project sets it up, really compares outputs."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from nbval.plugin import get_sanitize_patterns

from .reading import LESSONS, ROOT, cells_of

RULES = Path(__file__).with_name("sanitize.cfg").read_text()


@pytest.fixture
def verdicts_of(tmp_path, monkeypatch):
    """Run nbval on cells, each a pair of its code and its saved output, as a user's run would."""
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # a -k there would deselect the cells
    for name in ("HELPERS_DEVICE", "PYTHONWARNINGS"):
        monkeypatch.delenv(name)

    def verdicts_of(pairs):
        cells = [
            new_code_cell(code, execution_count=1, outputs=[new_output("stream", text=f"{text}\n")])
            for code, text in pairs
        ]
        nbformat.write(new_notebook(cells=cells), tmp_path / "cells.ipynb")
        settings = ["-c", "pyproject.toml", "-p", "conftest", "-p", "no:cacheprovider"]
        command = [sys.executable, "-m", "pytest", *settings, "--color=no", "-v"]
        result = subprocess.run(
            [*command, tmp_path / "cells.ipynb"], cwd=ROOT, capture_output=True, text=True
        )
        print(result.stdout, result.stderr)
        return re.findall(r"Cell \d.* (PASSED|FAILED)", result.stdout)

    return verdicts_of


def test_a_changed_output_fails_and_only_what_is_sanitised_passes(verdicts_of):
    saved_and_new = [
        ("test accuracy 91.0%, took 2.2 s", "test accuracy 88.5%, took 13.0 s"),
        ("device: cuda", "device: cpu"),
        ("epoch 1: test accuracy 91.0%", "epoch 2: test accuracy 91.0%"),
        ("the perfect model scores 100.0%", "the perfect model scores 10.0%"),
        ("torch.Size([4, 3])", "torch.Size([3, 4])"),
        ("batch is on cpu", "batch is on cuda"),
    ]
    verdicts = verdicts_of((f"print({new!r})", saved) for saved, new in saved_and_new)
    assert verdicts == ["PASSED"] * 2 + ["FAILED"] * 4


def test_a_progress_bar_is_not_an_output(verdicts_of):
    assert verdicts_of([("from tqdm import tqdm; print(sum(tqdm(range(3))))", "3")]) == ["PASSED"]


# Python runs this as it starts, so that the tests and their kernels all have the old driver.
OLD_DRIVER = """
import warnings, torch
def is_available():
    warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old")
    return False
torch.cuda.is_available = is_available
"""


def test_a_drivers_warning_passes_and_another_warning_fails(verdicts_of, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(OLD_DRIVER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    old_card = r"warnings.warn_explicit('\n Found GPU0', UserWarning, 'file', 1, 'torch.cuda')"
    cells = [
        ("import helpers; print('device:', helpers.pick_device())", "device: cpu"),
        ("import torch; print(torch.cuda.is_available())", "False"),
        (f"import warnings; {old_card}; print('done')", "done"),
        ("warnings.warn('The lesson has a fault'); print('done')", "done"),
    ]
    assert verdicts_of(cells) == ["PASSED"] * 3 + ["FAILED"]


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
