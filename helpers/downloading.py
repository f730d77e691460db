"""Fetching a full set, so that it appears in the data folder whole or not at all."""

import hashlib
import shutil
import sys
import tarfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import requests
from filelock import FileLock
from PIL import Image
from tqdm import tqdm
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError, SSLError

from .data import Published, data_folder, look_up
from .errors import DataError
from .files import PathLike, absolute
from .published import read_mnist
from .samples import Samples

ATTEMPTS = 3  # at one address, while its connection keeps dropping
PAUSE_SECONDS = 1.0
STALL_SECONDS = 30.0
CHUNK_BYTES = 2**16
HEADERS = {
    # Zenodo often refuses the name that requests gives by default.
    "User-Agent": "files-to-batches (the PyTorch course From Files to Batches)",
    "Accept-Encoding": "identity",
}
WRONG_FILE = "wrong checksum, so it is damaged or another file"


class MirrorError(Exception):
    """The mirror did not give the file. The message says why.

    A fault in writing it, such as a full disk, stays an ``OSError``: no other mirror would help.
    """


class _Dropped(MirrorError):
    """The connection was made, and then broke."""


def download(name: str, *, source: PathLike | None = None) -> Path:
    """Put a full data set in the data folder, unless it is there, and return its folder.

    Args:
        name: ``mnist``, ``mnist-csv``, ``cifar10``, ``cifar100`` or ``tiny-imagenet``.
        source: A web address or a folder that holds the publisher's files under their own
            names. If it is given, no other address is tried.

    Raises:
        DataError: No mirror gave a file with the right checksum, or it could not be stored.
    """
    published, home = look_up(name), data_folder()
    staging = home / f".{name}.partial"
    try:
        folder = published.best_below(home)
        if not published.lacks(folder):
            return folder
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / f".{name}.lock"):
            if published.lacks(folder):  # another process may have fetched it meanwhile
                shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
                try:
                    _build(published, source, staging)
                    _move_in(staging / published.folder, folder)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
    except (OSError, tarfile.FilterError) as error:
        raise DataError(
            f"{name} could not be stored in {home} ({error}). Free some space, or set "
            "HELPERS_DATA to a folder that you may write to."
        ) from error
    return folder


def _build(published: Published, source: PathLike | None, staging: Path) -> None:
    folder = staging / published.folder
    folder.mkdir(parents=True)
    if published.folder == "mnist-csv":
        mnist = download("mnist", source=source)
        write_mnist_csv(folder, read_mnist(mnist, "train"), read_mnist(mnist, "test"))
    for file_name in published.checksums:
        is_archive = file_name.endswith((".tar.gz", ".zip"))
        target = (staging if is_archive else folder) / file_name
        _fetch(published, source, target)
        if is_archive:
            print(f"Unpacking {file_name}", file=sys.stderr)
            _unpack(target, staging)


def _mirrors(published: Published, source: PathLike | None, file_name: str) -> list[str | Path]:
    if source is None:
        by_hand = data_folder() / file_name
        addresses = [mirror.format(file_name) for mirror in published.mirrors]
        return [by_hand, *addresses] if by_hand.is_file() else [*addresses]
    address = urlparse(str(source))
    if address.scheme in ("http", "https"):
        return [address._replace(path=f"{address.path.rstrip('/')}/{file_name}").geturl()]
    folder = absolute(url2pathname(address.path) if address.scheme == "file" else source)
    candidates = [folder / file_name, folder / published.folder / file_name]
    if folder.name == file_name:
        return [folder]
    return [path for path in candidates if path.is_file()] or [folder / file_name]


def _fetch(published: Published, source: PathLike | None, target: Path) -> None:
    failures = []
    for mirror in _mirrors(published, source, target.name):
        try:
            return _fetch_from(mirror, target, published.checksums[target.name])
        except MirrorError as failure:
            failures.append(f"  {mirror}: {failure}")
    raise DataError(
        f"Could not get {target.name}. Tried:\n" + "\n".join(failures) + "\n"
        f"Get the file some other way, put it in {data_folder()}, and download again without "
        "--from or source=."
    )


def _fetch_from(mirror: str | Path, target: Path, checksum: str) -> None:
    if isinstance(mirror, Path):
        if _save(_read_file(mirror), target) != checksum:
            raise MirrorError(WRONG_FILE)
        return
    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE_SECONDS)
        with suppress(_Dropped):
            return _download(mirror, target, checksum)
    raise MirrorError(f"the connection dropped, in each of {ATTEMPTS} attempts")


def _download(address: str, target: Path, checksum: str) -> None:
    # "Content-Encoding: gzip" may only mean that the file is a .gz, or that the server has
    # compressed it once more. The checksum tells which.
    for decompress in (False, True):
        with _request(address) as response:
            if _save(_read_response(response, decompress, target.name), target) == checksum:
                return
            if "Content-Encoding" not in response.headers:
                break
    raise MirrorError(WRONG_FILE)


def _save(chunks: Iterable[bytes], target: Path) -> str:
    """Write the chunks, and return their SHA-256."""
    digest = hashlib.sha256()
    with target.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()


def _read_file(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise MirrorError(error.strerror) from error


def _request(address: str) -> requests.Response:
    try:
        response = requests.get(address, headers=HEADERS, stream=True, timeout=STALL_SECONDS)
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _failure(error.args[0]) from error  # the error of urllib3, which says what happened
    except (OSError, HTTPError) as error:  # the other errors of requests are OSErrors
        raise MirrorError(str(error)) from error
    if not response.ok:
        response.close()
        raise MirrorError(f"the server answered {response.status_code} {response.reason}")
    return response


def _read_response(response: requests.Response, decompress: bool, name: str) -> Iterator[bytes]:
    size = response.raw.length_remaining
    with tqdm(total=size, desc=name, unit="B", unit_scale=True) as bar:
        try:
            for chunk in response.raw.stream(CHUNK_BYTES, decode_content=decompress):
                yield chunk
                bar.update(len(chunk))
        except SSLError as error:  # how https reports some breaks in the middle of a file
            raise _Dropped from error
        except HTTPError as error:
            raise _failure(error) from error


def _failure(error: BaseException) -> MirrorError:
    if isinstance(error, ProtocolError):
        return _Dropped()
    if isinstance(error, ReadTimeoutError):
        return MirrorError(f"nothing came for {STALL_SECONDS:g} seconds")
    return MirrorError(str(getattr(error, "reason", error)))  # urllib3 wraps a failure to connect


def _unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)  # which keeps every member inside the folder
    else:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")


def _move_in(built: Path, destination: Path) -> None:
    """Rename the set into place. Of a copy that is partly there, only the gaps are filled."""
    if not destination.exists():
        built.rename(destination)
        return
    for entry in built.iterdir():
        if not (destination / entry.name).exists():
            entry.rename(destination / entry.name)


def write_mnist_csv(folder: Path, train: Samples, test: Samples) -> None:
    """Write a PNG for each digit and a table for each split. Training's last sixth is ``valid``."""
    digits = [
        *zip(train.images, train.targets, strict=True),
        *zip(test.images, test.targets, strict=True),
    ]
    ends = [0, len(train.targets) * 5 // 6, len(train.targets), len(digits)]
    for split, (start, end) in zip(("train", "valid", "test"), pairwise(ends), strict=True):
        (folder / f"mnist_{split}").mkdir(parents=True)
        lines = ["Class Label,File Name\n"]
        for number in tqdm(range(start, end), f"mnist_{split}"):
            image, label = digits[number]
            Image.fromarray(image).save(folder / f"mnist_{split}" / f"{number}.png")
            lines.append(f"{label},{number}.png\n")
        (folder / f"mnist_{split}.csv").write_bytes("".join(lines).encode())
