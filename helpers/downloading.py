"""Fetching a full set, so that it appears in the data folder whole or not at all."""

import shutil
import sys
import tarfile
import zipfile
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock
from PIL import Image
from tqdm import tqdm

from .catalog import Published, look_up
from .data import data_folder
from .errors import DataError
from .files import PathLike, absolute
from .mirrors import MirrorError, fetch
from .published import read_mnist
from .samples import Samples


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
        if published.lacks(published.best_below(home)):
            home.mkdir(parents=True, exist_ok=True)
            with FileLock(home / f".{name}.lock"):
                if published.lacks(
                    published.best_below(home)
                ):  # another process may have won the race
                    shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
                    try:
                        _build(published, source, staging)
                        _move_in(staging / published.folder, published.best_below(home))
                    finally:
                        shutil.rmtree(staging, ignore_errors=True)
    except (OSError, tarfile.FilterError) as error:
        raise DataError(
            f"{name} could not be stored in {home} ({error}). Free some space, or set "
            "HELPERS_DATA to a folder that you may write to."
        ) from error
    return published.best_below(home)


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
            return fetch(mirror, target, published.checksums[target.name])
        except MirrorError as failure:
            failures.append(f"  {mirror}: {failure}")
    raise DataError(
        f"Could not get {target.name}. Tried:\n" + "\n".join(failures) + "\n"
        f"Get the file some other way, put it in {data_folder()}, and download again without "
        "--from or source=."
    )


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
