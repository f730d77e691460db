"""Downloads, from a loopback server that publishes the samples as if they were the full sets."""

import dataclasses
import errno
import gzip
import hashlib
import os
import pickle
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import CsvImages, DataError, Mnist, download, downloading, locate
from helpers.__main__ import main
from helpers.data import CATALOG, SAMPLES

CIFAR = "cifar-100-python.tar.gz"


@pytest.fixture
def publish(server, home, monkeypatch):
    """Serve a set at /good, with /first, which has nothing, as the mirror to be tried first."""
    monkeypatch.setattr(downloading, "PAUSE_SECONDS", 0)

    def publish(name):
        published, folder = CATALOG[name], server.folder / "good"
        folder.mkdir(exist_ok=True)
        for file in published.checksums:
            if (folder / file).exists():
                continue
            if name == "mnist":
                shutil.copy(SAMPLES / "mnist" / file, folder)
            else:
                kind = "zip" if file.endswith(".zip") else "gztar"
                shutil.make_archive(folder / file.split(".")[0], kind, SAMPLES, published.folder)
        sums = {
            f: hashlib.sha256((folder / f).read_bytes()).hexdigest() for f in published.checksums
        }
        mirrors = (f"{server.url}/first/{{}}", f"{server.url}/good/{{}}")
        changed = dataclasses.replace(published, checksums=sums, mirrors=mirrors)
        monkeypatch.setitem(CATALOG, name, changed)
        return folder

    return publish


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def leftovers(home):
    return [path.name for path in home.iterdir() if path.suffix != ".lock"]


@pytest.mark.parametrize("name", ["mnist", "cifar10", "cifar100", "tiny-imagenet"])
def test_a_set_arrives_whole_and_only_once(name, publish, server, home):
    publish(name)
    folder = download(name)
    assert locate(name) == folder and leftovers(home) == [folder.name]
    assert contents(folder) == contents(SAMPLES / folder.name)
    server.requests.clear()
    assert download(name) == folder and not server.requests


def test_mnist_csv_is_mnist_written_out(publish):
    publish("mnist")
    folder = download("mnist-csv")
    train, valid, test = (
        CsvImages(folder / f"mnist_{split}.csv", mode="L") for split in ("train", "valid", "test")
    )
    assert locate("mnist-csv") == folder and len(valid) == 667
    assert [*train, *valid] == list(Mnist()) and list(test) == list(Mnist(split="test"))


def answer(body, length=None, encoding=None):
    def fault(handler):
        handler.send_response(200)
        if encoding:
            handler.send_header("Content-Encoding", encoding)
        handler.send_header("Content-Length", str(length or len(body)))
        handler.end_headers()
        handler.wfile.write(body)

    return fault


def reset(handler):
    at_once = struct.pack("HH" if os.name == "nt" else "ii", 1, 0)
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
    socket.close(handler.connection.detach())


def stall_halfway(handler):
    answer(b"\x1f\x8b", length=10_000)(handler)
    handler.server.closing.wait(30)


DROPS = {
    "reset": reset,
    "cut off": answer(b"\x1f\x8b", length=10_000),
    "dropped": lambda handler: handler.connection.shutdown(socket.SHUT_RDWR),
}
# Each with the cause that the error must give, and how often one address is asked.
FAULTS = {
    **{name: (drop, "the connection dropped", 3) for name, drop in DROPS.items()},
    "wrong bytes": (answer(b"\x1f\x8b" + bytes(5000)), "wrong checksum", 1),
    "404": (lambda handler: handler.send_error(404), "404 Not Found", 1),
    "web page": (answer(b"<html>Sign in to the campus network</html>"), "wrong checksum", 1),
    "compressed page": (answer(gzip.compress(b"<html>"), encoding="gzip"), "wrong checksum", 2),
    "falsely compressed": (answer(b"<html>", encoding="gzip"), "failed to decode", 2),
    "stalled": (lambda handler: handler.server.closing.wait(30), "nothing came for", 1),
    "stalled halfway": (stall_halfway, "nothing came for", 1),
}


@pytest.mark.parametrize(("fault", "cause", "attempts"), FAULTS.values(), ids=FAULTS)
def test_a_fault_tries_the_next_mirror_and_then_explains(
    fault, cause, attempts, publish, server, home, monkeypatch
):
    monkeypatch.setattr(downloading, "STALL_SECONDS", 1.5)
    publish("cifar100")
    first, second = f"/first/{CIFAR}", f"/good/{CIFAR}"
    server.faults = {first: fault, second: fault}
    with pytest.raises(DataError, match=f"{first}: .*{cause}.*\n.*{second}: .*\n.*put it in"):
        download("cifar100")
    assert server.requests == [first] * attempts + [second] * attempts
    assert leftovers(home) == []
    del server.faults[second]
    assert contents(download("cifar100")) == contents(SAMPLES / "cifar-100-python")


@pytest.mark.parametrize("drop", DROPS.values(), ids=DROPS)
def test_a_dropped_connection_is_tried_again(drop, publish, server):
    answers = iter([drop, drop, answer((publish("cifar100") / CIFAR).read_bytes())])
    server.faults[f"/good/{CIFAR}"] = lambda handler: next(answers)(handler)
    folder = download("cifar100", source=f"{server.url}/good")
    assert contents(folder) == contents(SAMPLES / "cifar-100-python")


@pytest.mark.parametrize("name", ["mnist", "cifar100", "tiny-imagenet"])
@pytest.mark.parametrize("encode", [bytes, gzip.compress], ids=["only labelled", "compressed"])
def test_a_file_served_with_gzip_encoding_passes_its_checksum(name, encode, publish, server):
    for file in publish(name).iterdir():
        server.faults[f"/good/{file.name}"] = answer(encode(file.read_bytes()), encoding="gzip")
    folder = download(name, source=f"{server.url}/good")
    assert contents(folder) == contents(SAMPLES / folder.name)


def test_the_request_names_the_course(publish, server):
    agents, send = [], answer((publish("cifar100") / CIFAR).read_bytes())

    def note_the_agent(handler):
        agents.append(handler.headers["User-Agent"])
        send(handler)

    server.faults[f"/first/{CIFAR}"] = note_the_agent
    download("cifar100")
    assert agents == ["files-to-batches (the PyTorch course From Files to Batches)"]


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_full_disk_is_not_blamed_on_the_mirror(from_folder, publish, server, home, monkeypatch):
    folder, open_file = publish("cifar100"), Path.open
    server.faults[f"/first/{CIFAR}"] = answer((folder / CIFAR).read_bytes())

    def no_space(chunk):
        raise OSError(errno.ENOSPC, "No space left on device")

    def open_on_a_full_disk(path, mode="r", *args, **kwargs):
        file = open_file(path, mode, *args, **kwargs)
        if "w" in mode:
            file.write = no_space
        return file

    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    with pytest.raises(DataError, match="could not be stored.*No space left.*Free some space"):
        download("cifar100", source=folder if from_folder else None)
    assert f"/good/{CIFAR}" not in server.requests and leftovers(home) == []


def test_a_refused_connection_is_explained(home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(DataError, match="Could not get.*\n.*127.0.0.1.*Failed to establish"):
            download("cifar100", source=f"http://127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.parametrize("kind", ["address", "folder", "file", "file address"])
def test_a_source_is_the_only_place_tried(kind, publish, server):
    folder = publish("cifar100")
    sources = {
        "address": f"{server.url}/good/",
        "folder": folder,
        "file": folder / CIFAR,
        "file address": folder.as_uri(),
    }
    with pytest.raises(DataError, match="nowhere"):
        download("cifar100", source=folder / "nowhere")
    assert (download("cifar100", source=sources[kind]) / "meta").is_file()
    assert server.requests == [f"/good/{CIFAR}"] * (kind == "address")
    assert (folder / CIFAR).is_file()


def test_a_file_placed_by_hand_is_used(publish, server, home):
    home.mkdir()
    shutil.copy(publish("cifar100") / CIFAR, home)
    assert (download("cifar100") / "meta").is_file() and not server.requests


def test_a_damaged_file_placed_by_hand_gives_way_to_a_mirror(publish, home):
    publish("cifar100")
    home.mkdir()
    (home / CIFAR).write_bytes(b"cut off")
    assert contents(download("cifar100")) == contents(SAMPLES / "cifar-100-python")


def test_a_partial_copy_is_completed_and_not_harmed(publish, home):
    publish("cifar100")
    (home / "cifar-100-python").mkdir(parents=True)
    (home / "cifar-100-python" / "meta").write_text("mine")
    folder = download("cifar100")
    assert locate("cifar100") == folder and (folder / "meta").read_text() == "mine"


def test_two_at_once_download_once(publish, server):
    publish("cifar100")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(download, ["cifar100"] * 2)
    assert first == second and server.requests.count(f"/good/{CIFAR}") == 1


# Downloads with the test's catalog; with "unpacking", it stops dead after the first file.
CHILD = """
import os, pickle, sys, tarfile
from helpers import download
from helpers.data import CATALOG
CATALOG["cifar100"] = pickle.loads(bytes.fromhex(sys.argv[1]))
if sys.argv[2] == "unpacking":
    write = tarfile.TarFile.makefile
    tarfile.TarFile.makefile = lambda *args: (write(*args), os._exit(9))
download("cifar100")
"""


@pytest.mark.parametrize("moment", ["fetching", "unpacking"])
def test_a_killed_process_leaves_nothing_that_passes_for_whole(moment, publish, server, home):
    half_sent = threading.Event()

    def send_half(handler):
        answer(bytes(200_000), length=400_000)(handler)
        half_sent.set()
        handler.server.closing.wait(60)

    publish("cifar100")
    if moment == "fetching":
        server.faults[f"/first/{CIFAR}"] = send_half
    catalog = pickle.dumps(CATALOG["cifar100"]).hex()
    with subprocess.Popen([sys.executable, "-c", CHILD, catalog, moment]) as child:
        if moment == "fetching":
            arrived = half_sent.wait(60)
            child.kill()
            assert arrived
    assert child.returncode != 0 and leftovers(home) == [".cifar100.partial"]
    assert locate("cifar100").parent == SAMPLES

    server.faults.clear()
    assert contents(download("cifar100")) == contents(SAMPLES / "cifar-100-python")
    assert leftovers(home) == ["cifar-100-python"]


def test_a_zip_cannot_leave_its_folder(publish, server, home):
    (server.folder / "good").mkdir()
    archive = server.folder / "good" / "tiny-imagenet-200"
    shutil.make_archive(archive, "zip", SAMPLES, "tiny-imagenet-200")
    with zipfile.ZipFile(f"{archive}.zip", "a") as zipped:
        zipped.writestr("../outside", "x")
    publish("tiny-imagenet")
    download("tiny-imagenet")
    assert leftovers(home) == ["tiny-imagenet-200"]


def test_an_archive_cannot_leave_its_folder(publish, server, home):
    (server.folder / "good").mkdir()
    with tarfile.open(server.folder / "good" / CIFAR, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("../outside"))
    publish("cifar100")
    with pytest.raises(DataError, match="outside"):
        download("cifar100")
    assert leftovers(home) == []


def test_a_data_folder_that_cannot_be_written_is_named(home, tmp_path):
    home.touch()
    with pytest.raises(DataError, match="could not be stored.*HELPERS_DATA"):
        download("mnist", source=tmp_path)


def test_a_data_folder_that_cannot_be_searched_is_named(home, tmp_path, monkeypatch):
    def refusing(*args):  # permissions would not stop an administrator
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "glob", refusing)
    with pytest.raises(DataError, match="HELPERS_DATA"):
        download("mnist", source=tmp_path)


def test_the_command(publish, server, home, capsys):
    publish("mnist")
    publish("cifar100")
    assert main(["download", "mnist", "--from", str(server.folder)]) == 2
    assert capsys.readouterr().err.startswith("Error: Could not get train-images")
    assert main(["download", "mnist", "cifar100", "--from", f"{server.url}/good"]) == 0
    out, err = capsys.readouterr()
    assert str(home / "mnist") in out and str(home / "cifar-100-python") in out and "100%" in err
