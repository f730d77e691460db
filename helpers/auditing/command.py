"""The audit of paths, for the command line. This loads no torch."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from ..errors import DataError
from ..formats import read_paths
from ..formats.common.files import absolute
from ..formats.common.options import Options
from ..workers import end_with_parent
from .report import Report
from .splits import audit_splits

# What a message tells the user of the command to type.
_SPELLING = {
    "path_column": "--path-column",
    "label_column": "--label-column",
    "image_dir": "--image-dir",
    "encoding": "--encoding",
}


def audit_paths(
    paths: Sequence[str],
    *,
    path_column: str | None,
    label_column: Sequence[str] | None,
    image_dir: str | None,
    encoding: str | None,
    near: bool,
) -> Report:
    """Audit the splits that lie at these paths, in order, on every core."""
    options = Options(
        path_column=path_column,
        label_column=label_column,
        image_dir=absolute(image_dir) if image_dir else None,
        encoding=encoding,
        spelling=_SPELLING,
        searches_nearby=True,
    )
    splits = read_paths([absolute(path) for path in paths], options)
    if options.names_a_table and not any(split.files for split in splits):
        raise DataError(
            "No table was found, so the options for one would do nothing. Give the table itself "
            "as a path, or leave them out."
        )
    if len({split.name for split in splits}) < len(splits):
        for number, split in enumerate(splits, 1):
            split.name += f" ({number})"

    pool = ProcessPoolExecutor(initializer=end_with_parent)
    try:
        return audit_splits(splits, pool, near=near, quiet_seconds=0, where_the_rest_is="--json")
    except BrokenExecutor:
        raise DataError(
            "A process that was reading images was killed or crashed, so the audit is not "
            "complete. If memory ran out, close other programs or shrink the largest images."
        ) from None
