"""Fetching a full set, so that it appears in the data folder whole or not at all."""

import shutil
import sys
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock

from ..errors import DataError
from ..formats.common.files import PathLike, absolute
from ..formats.mnist import read_split
from ..formats.mnist_csv import write_mnist_csv
from .catalog import Published, look_up
from .fetching import PlaceFailed, fetch
from .locating import data_folder


def download(name: str, *, source: PathLike | None = None) -> Path:
    """Put a full data set in the data folder, unless it is there, and return its folder.

    Args:
        name: ``mnist``, ``mnist-csv``, ``cifar10``, ``cifar100`` or ``tiny-imagenet``.
        source: A web address or a folder that holds the publisher's files under their own
            names. If it is given, no other address is tried.

    Raises:
        DataError: No place gave a file with the right checksum, or it could not be stored.
    """
    published = look_up(name)
    layout, home = published.layout, data_folder()
    staging = home / f".{name}.partial"
    try:
        if layout.lacks(layout.best_below(home)):
            home.mkdir(parents=True, exist_ok=True)
            with FileLock(home / f".{name}.lock"):
                if layout.lacks(layout.best_below(home)):  # another process may have won the race
                    shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
                    try:
                        _build(published, source, staging)
                        _move_in(staging / layout.folder, layout.best_below(home))
                    finally:
                        shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise DataError(
            f"{name} could not be stored in {home} ({error}). Free some space, or set "
            "HELPERS_DATA to a folder that you may write to."
        ) from error
    return layout.best_below(home)


def _build(published: Published, source: PathLike | None, staging: Path) -> None:
    folder = staging / published.layout.folder
    folder.mkdir(parents=True)
    if published.layout.name == "mnist-csv":
        mnist = download("mnist", source=source)
        train, test = read_split(mnist, "train"), read_split(mnist, "test")
        write_mnist_csv(folder, (train.images, train.targets), (test.images, test.targets))
    for file_name in published.checksums:
        is_archive = file_name.endswith((".tar.gz", ".zip"))
        target = (staging if is_archive else folder) / file_name
        _fetch(published, source, target)
        if is_archive:
            print(f"Unpacking {file_name}", file=sys.stderr)
            _unpack(target, staging)


def _places(published: Published, source: PathLike | None, file_name: str) -> list[str | Path]:
    if source is None:
        by_hand = data_folder() / file_name
        addresses = [mirror.format(file_name) for mirror in published.mirrors]
        return [by_hand, *addresses] if by_hand.is_file() else [*addresses]
    address = urlparse(str(source))
    if address.scheme in ("http", "https"):
        return [address._replace(path=f"{address.path.rstrip('/')}/{file_name}").geturl()]
    folder = absolute(url2pathname(address.path) if address.scheme == "file" else source)
    candidates = [folder / file_name, folder / published.layout.folder / file_name]
    if folder.name == file_name:
        return [folder]
    return [path for path in candidates if path.is_file()] or [folder / file_name]


def _fetch(published: Published, source: PathLike | None, target: Path) -> None:
    failures = []
    for place in _places(published, source, target.name):
        try:
            return fetch(place, target, published.checksums[target.name])
        except PlaceFailed as failure:
            failures.append(f"  {place}: {failure}")
    raise DataError(
        f"Could not get {target.name}. Tried:\n" + "\n".join(failures) + "\n"
        f"Get the file some other way, put it in {data_folder()}, and download again without "
        "--from or source=."
    )


def _unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)  # which keeps every member inside the folder
        return
    # By hand, because tarfile has no safe filter before Python 3.11.4.
    with tarfile.open(archive) as tar:
        for member in tar:
            path = (folder / member.name).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise DataError(f"{archive.name} tries to write {member.name}. Do not use it.")
            if member.isfile() and (content := tar.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())


def _move_in(built: Path, destination: Path) -> None:
    """Rename the set into place. Of a copy that is partly there, only the gaps are filled."""
    if not destination.exists():
        built.rename(destination)
        return
    for entry in built.iterdir():
        if not (destination / entry.name).exists():
            entry.rename(destination / entry.name)
