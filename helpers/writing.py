"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step. A kill, a full disk or a second writer cannot leave a part."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(contents)
        return
    target = path.resolve()  # so that a link stays a link
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
