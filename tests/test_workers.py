"""What happens when the audit or a decode is killed, or one of its workers is."""

import subprocess
import sys
import time

import psutil
import pytest

from .making import write

pytestmark = pytest.mark.slow

# Each worker leaves its id in a file, and then stays busy.
SCRIPT = """
import os, pathlib, sys, time
import helpers.auditing.scanning
from helpers.__main__ import main

def stall(*arguments, **keywords):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(600)

class Slow:
    def __len__(self):
        return 4096

    def __getitem__(self, index):
        if index > 4:
            stall()
        return torch.zeros(1, 4, 4, dtype=torch.uint8), 0

if __name__ == "__main__":
    if sys.argv[1] == "audit":
        helpers.auditing.scanning._file_facts = stall
        sys.exit(main(["audit", "images"]))
    import torch
    helpers.TensorLoader(Slow(), 4, device="cpu", num_workers=2)
"""


@pytest.fixture
def start(tmp_path):
    started = []

    def start(job):
        write(tmp_path, {"script.py": SCRIPT, "images/1.png": 1, "images/2.png": 2})
        command = [sys.executable, "script.py", job]
        process = psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        started.append(process)
        while not any(tmp_path.glob("*.pid")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        started.extend(process.children(recursive=True))
        return process, started[1:], psutil.Process(int(next(tmp_path.glob("*.pid")).stem))

    yield start
    for process in filter(is_running, started):
        process.kill()
    started[0].wait()  # or Python warns of these two, in some later test
    started[0].stderr.close()


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("job", ["audit", "decode"])
def test_no_worker_is_left_behind(job, start):
    parent, children, _ = start(job)
    parent.kill()
    deadline = time.monotonic() + 120  # far short of the workers' sleep
    while any(map(is_running, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_worker_gives_status_2(start):
    parent, _, worker = start("audit")
    worker.kill()
    _, error = parent.communicate()
    assert parent.returncode == 2 and "was killed" in error and "Traceback" not in error
