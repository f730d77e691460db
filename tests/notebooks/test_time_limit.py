"""Lesson 16's job cannot hang the notebook, fail in silence, or leave processes behind."""

import ast
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from .reading import LESSONS, cells_of

HANGS = """
import pathlib, subprocess, sys
rank = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("rank.pid").write_text(str(rank.pid))
rank.wait()
"""


@pytest.fixture
def run_with_time_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (cell,) = [cell for cell in cells_of(LESSONS[16]) if "def run_with_time_limit" in cell.source]
    names = {"psutil": psutil, "suppress": suppress, "Path": Path}
    exec(ast.unparse(ast.parse(cell.source).body[0]), names)
    return names["run_with_time_limit"]


def test_a_job_that_fails_shows_its_error(run_with_time_limit):
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        run_with_time_limit([sys.executable, "-c", "1 / 0"], seconds=60)


def test_a_job_that_hangs_is_ended_with_its_ranks(run_with_time_limit, monkeypatch):
    wait, ranks = psutil.Popen.wait, []

    def start_the_clock_once_the_rank_runs(job, timeout):
        while not ranks:
            with suppress(OSError, ValueError):
                ranks.append(psutil.Process(int(Path("rank.pid").read_text())))
            with suppress(psutil.TimeoutExpired):
                wait(job, 0.1)
        return wait(job, timeout)

    monkeypatch.setattr(psutil.Popen, "wait", start_the_clock_once_the_rank_runs)
    with pytest.raises(psutil.TimeoutExpired):
        run_with_time_limit([sys.executable, "-c", HANGS], seconds=0.1)
    _, left = psutil.wait_procs(ranks, timeout=10)
    # In a container, nobody may collect an orphan that has ended.
    assert all(rank.status() == psutil.STATUS_ZOMBIE for rank in left)
