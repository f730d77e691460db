"""The audit of paths, for the command line. This loads no torch."""

import argparse
import re
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from ..errors import DataError
from ..fast.workers import end_with_parent
from ..files import absolute, write_whole
from .layouts import Layouts
from .listings import TableOptions
from .report import (
    COLUMNS,
    MANIFEST_COLUMNS,
    Report,
    as_csv,
    as_json,
    as_page,
    as_text,
    manifest_rows,
    table_rows,
)
from .splits import audit_splits
from .unread import is_audit_report


def run(args: argparse.Namespace) -> int:
    """Audit the paths, write and print the report, and return the exit status."""
    named = {"--csv": args.csv, "--html": args.html, "--manifest": args.manifest}
    files = {option: absolute(name) for option, name in named.items() if name is not None}
    _check_destinations(files)
    try:
        report = audit_paths(args)
    except DataError as error:
        raise DataError(_as_options(str(error))) from None
    for option, path in files.items():
        if option == "--csv":
            text = as_csv(COLUMNS, table_rows(report))
        elif option == "--manifest":
            text = as_csv(MANIFEST_COLUMNS, manifest_rows(report))
        else:
            text = as_page(report)
        # On Linux a file name may hold bytes that are no text. Those are spelled out.
        write_whole(path, text.encode(errors="backslashreplace"))
    print(as_json(report) if args.json else as_text(report, "--json"))
    return 1 if report.findings else 0


def audit_paths(args: argparse.Namespace) -> Report:
    """Audit the splits that lie at the paths, in order, on every core."""
    image_dir = absolute(args.image_dir) if args.image_dir else None
    layouts = Layouts(TableOptions(image_dir, args.path_column, args.label_column, args.encoding))
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        layouts.read([absolute(path) for path in args.paths])
    splits = layouts.splits
    splits[0].remarks += dict.fromkeys(_as_options(str(warning.message)) for warning in caught)
    if len({split.name for split in splits}) < len(splits):
        for number, split in enumerate(splits, 1):
            split.name += f" ({number})"

    pool = ProcessPoolExecutor(initializer=end_with_parent)
    try:
        return audit_splits(splits, pool, not args.exact_only, 0, layouts.issues)
    except BrokenExecutor:
        raise DataError(
            "A process that was reading images was killed or crashed, so the audit is not "
            "complete. If memory ran out, close other programs or shrink the largest images."
        ) from None


def _as_options(message: str) -> str:
    """The readers name a dataset's arguments. Spell them as this command takes them."""
    message = message.replace("label_column=[]", "label_column= with no value")
    return re.sub(
        r"\b(label_column|path_column|image_dir|encoding)=(?=(-?\d)?)",
        lambda found: f"--{found[1].replace('_', '-')}{' ' if found[2] else ''}",
        message,
    )


def _check_destinations(files: dict[str, Path]) -> None:
    """Refuse at once, and not after a long audit, what could not be written without a loss."""
    if len({path.resolve() for path in files.values()}) < len(files):
        raise DataError(f"{' and '.join(files)} name the same file. Give each its own.")
    for option, path in files.items():
        if path.is_dir() or not path.parent.is_dir():
            raise DataError(f"{option} needs a file's name in a folder that exists, not {path}.")
        if path.is_file() and path.stat().st_size > 0 and not is_audit_report(path):
            raise DataError(
                f"{option} names the file to write, but {path} is there already, and is not an "
                "earlier report. Choose another name."
            )
