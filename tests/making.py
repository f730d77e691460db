"""Small sets on disk, and the audit command's verdict on them."""

import contextlib
import io
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import numpy as np
from PIL import Image

from helpers.__main__ import main


def picture(seed, shape=(8, 8, 3)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, np.uint8))


def write(folder, files):
    """Write each file: text, bytes, or a picture from its seed. `None` is a picture of its own."""
    if isinstance(files, str):
        files = dict.fromkeys(files.split())
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            content = zlib.crc32(name.encode())
        if isinstance(content, int):
            picture(content).save(path, "PNG")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def in_threads():
    """Give the command threads: where processes are spawned, hundreds of pools would take long."""
    return mock.patch("helpers.auditing.command.ProcessPoolExecutor", ThreadPoolExecutor)


def audited(*arguments):
    """Run the command, and return its status, its error, and what its JSON says."""
    out, err = io.StringIO(), io.StringIO()
    with in_threads(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(["audit", "--json", *map(str, arguments)])
    if status == 2:
        return SimpleNamespace(status=2, error=err.getvalue(), splits=None, findings=None)
    report = json.loads(out.getvalue())
    return SimpleNamespace(
        status=status,
        splits=[(split["name"], split["images"], split["classes"]) for split in report["splits"]],
        layouts=[split["layout"] for split in report["splits"]],
        findings={entry["kind"]: entry["count"] for entry in report["findings"]},
        messages={e["kind"]: e["message"] for e in report["findings"] + report["notes"]},
    )
