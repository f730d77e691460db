"""Whatever we write is whole: also with a full disk, a kill or a second writer."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import torch

from helpers.__main__ import main
from helpers.files import write_whole

from .making import audited, write
from .recipes.making import paste

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and limits")

# The system kills a process that writes more than its limit, unless it ignores that as Python does.
KILLED_AS_IT_WRITES = """
import resource, signal, sys
from helpers.__main__ import main
import helpers.course.labs
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
main(sys.argv[1:])
"""


@contextmanager
def full_disk(room):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@posix_only
@pytest.mark.parametrize("option", ["--html", "--csv"])
def test_a_full_disk_leaves_the_earlier_report_and_is_named(option, tmp_path):
    folder = write(tmp_path / "set", {"a/1.png": 1, "a/2.png": 1, "b/3.png": 2})
    assert audited(folder, option, tmp_path / "report").status == 1
    before = files_of(tmp_path)
    with full_disk(40):
        result = audited(folder, option, tmp_path / "report")
    assert result.status == 2 and str(tmp_path / "report") in result.error
    assert files_of(tmp_path) == before


@posix_only
@pytest.mark.parametrize("command", [["labs", "--lessons", "1"], ["start", "--copy-only"]])
def test_after_a_kill_the_same_command_finishes(command, tmp_path):
    def arguments(name):
        return [command[0], str(tmp_path / name), *command[1:]]

    def visible(name):
        files = files_of(tmp_path / name).items()
        return {path.name: contents for path, contents in files if path.suffix != ".partial"}

    killed = subprocess.run([sys.executable, "-c", KILLED_AS_IT_WRITES, *arguments("killed")])
    assert killed.returncode == -signal.SIGXFSZ
    assert main(arguments("killed")) == main(arguments("whole")) == 0
    assert visible("killed") == visible("whole")


@posix_only
def test_a_full_disk_leaves_the_earlier_checkpoint_and_is_named(tmp_path):
    save, model = paste(36)["save_checkpoint"], torch.nn.Linear(200, 200)
    save(tmp_path / "run.pt", 1, model=model)
    before = files_of(tmp_path)
    with pytest.raises(OSError, match="run.pt"), full_disk(50_000):
        save(tmp_path / "run.pt", 2, model=model)
    assert files_of(tmp_path) == before


@posix_only
def test_several_writers_leave_one_of_their_files(tmp_path):
    path, versions = tmp_path / "report", [bytes([number]) * 10**5 for number in range(4)]

    def write_and_read(contents):
        write_whole(path, contents)
        return path.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, versions * 10)) <= set(versions)
    assert list(tmp_path.iterdir()) == [path]


def test_a_second_writer_of_a_checkpoint_does_not_touch_the_firsts_file(tmp_path):
    replacing, path = paste(36)["replacing"], tmp_path / "run.pt"
    with replacing(path) as first:
        first.write(b"first " * 10**4)
        with replacing(path) as second:
            second.write(b"second")
        assert path.read_bytes() == b"second"
    assert files_of(tmp_path) == {path: b"first " * 10**4}


@posix_only
def test_a_link_a_private_file_and_a_pipe_stay_what_they_are(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    write_whole(link, b"new")
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"new", 0o600)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, b"sent")
    assert os.read(reader, 9) == b"sent"
    os.close(reader)
