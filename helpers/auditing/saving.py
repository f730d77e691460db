"""The files that the command writes. None of them may replace a file of the user's."""

from pathlib import Path

from ..errors import DataError
from ..formats.common.files import is_audit_report
from ..writing import write_whole


def check_destinations(destinations: dict[str, Path]) -> None:
    """Refuse at once, and not after a long audit, what could not be written without a loss."""
    if len({path.resolve() for path in destinations.values()}) < len(destinations):
        raise DataError(f"{' and '.join(destinations)} name the same file. Give each its own.")
    for option, path in destinations.items():
        if path.is_dir():
            raise DataError(f"{option} needs the name of a file, but {path} is a folder.")
        if not path.parent.is_dir():
            raise DataError(f"{option} cannot write {path}: make the folder {path.parent} first.")
        if path.is_file() and path.stat().st_size > 0 and not is_audit_report(path):
            raise DataError(
                f"{option} names the file to write, but {path} is there already, and is not an "
                "earlier report. Choose another name."
            )


def save(text: str, path: Path) -> None:
    # On Linux a file name may hold bytes that are no text. Those are spelled out.
    write_whole(path, text.encode("utf-8", errors="backslashreplace"))
