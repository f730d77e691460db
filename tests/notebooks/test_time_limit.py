"""Lesson 35's job cannot hang the notebook, fail in silence, or leave processes behind."""

import ast
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from .reading import LESSON_NUMBERED, cells_of

HANGS = """
import pathlib, subprocess, sys
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("worker.pid").write_text(str(worker.pid))
worker.wait()
"""


@pytest.fixture
def run_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (cell,) = [cell for cell in cells_of(LESSON_NUMBERED[35]) if "def run_job" in cell.source]
    names = {"psutil": psutil, "suppress": suppress, "Path": Path}
    exec("import os, sys, tempfile\n" + ast.unparse(ast.parse(cell.source).body[0]), names)
    return names["run_job"]


def test_a_job_that_fails_shows_its_error(run_job):
    Path("job.py").write_text("1 / 0")
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        run_job("job.py", 2, seconds=60)


def test_a_job_that_hangs_is_ended_with_its_workers(run_job, monkeypatch):
    wait, jobs, workers = psutil.Popen.wait, [], []

    def start_the_clock_once_the_worker_runs(job, timeout):
        jobs.append(job)
        while not workers:
            with suppress(OSError, ValueError):
                workers.append(psutil.Process(int(Path("worker.pid").read_text())))
            with suppress(psutil.TimeoutExpired):
                wait(job, 0.1)
        return wait(job, timeout)

    monkeypatch.setattr(psutil.Popen, "wait", start_the_clock_once_the_worker_runs)
    Path("job.py").write_text(HANGS)
    with pytest.raises(psutil.TimeoutExpired):
        run_job("job.py", 1, seconds=0.1)
    wait(jobs[0], 10)  # it has ended too
    _, left = psutil.wait_procs(workers, timeout=10)
    # In a container, nobody may collect an orphan that has ended.
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
