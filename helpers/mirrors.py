"""Getting one file from one mirror: a web address, or a file on this machine.

A fault of the mirror raises ``MirrorError``, so that the next mirror can be tried. A fault in
writing the file, such as a full disk, stays an ``OSError``: no other mirror would help.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError, ReadTimeoutError, SSLError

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
    """The mirror did not give the file. The message says why."""


class _Dropped(MirrorError):
    """The connection was made, and then broke."""


def fetch(mirror: str | Path, target: Path, checksum: str) -> None:
    """Write the file at ``mirror`` to ``target``, and check its SHA-256."""
    if isinstance(mirror, Path):
        if _save(_read_file(mirror), target) != checksum:
            raise MirrorError(WRONG_FILE)
        return
    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE_SECONDS)
        try:
            return _download(mirror, target, checksum)
        except _Dropped:
            continue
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
    if isinstance(error, MaxRetryError):  # how urllib3 wraps a failure to connect
        return MirrorError(str(error.reason))
    return MirrorError(str(error))
