"""Tables with a file name and a label on each row."""

from pathlib import Path

from ..errors import DataError
from .images import has_image_suffix
from .rows import (
    LABEL_NAMES,
    LOOKAHEAD,
    PATH_NAMES,
    Column,
    Row,
    chosen_column,
    is_index_name,
    is_number,
    only_column,
    plain,
    read_rows,
)

_ID_NAMES = {"id", "imageid", "imgid", "name"}


def read_label_table(
    path: Path, path_column: Column = None, label_column: Column = None
) -> tuple[list[int], list[str], list[str]]:
    """Return the line number, the file name and the label of each row, as written."""
    given = {plain(column) for column in (path_column, label_column) if isinstance(column, str)}
    header, rows = _split_header(list(read_rows(path)), given)
    if not rows:
        raise DataError(f"{path} has a header but no rows. Add one row for each image.")
    names = header or [f"column {at}" for at in range(len(rows[0].cells))]
    if len(names) == 1:
        raise DataError(
            f"{path}, line {rows[0].line}: a row needs a file name and a label, separated by a "
            "comma, a semicolon or a tab."
        )
    for row in rows:
        if len(row.cells) > len(names):
            raise DataError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has {len(names)} "
                "columns. Put quotes round any cell that holds the separator."
            )

    label_at = None
    if label_column is not None:
        label_at = chosen_column(path, names, label_column, "label_column")
    free = [at for at, name in enumerate(names) if not is_index_name(name) and at != label_at]
    if path_column is not None:
        path_at = chosen_column(path, names, path_column, "path_column")
    else:
        path_at = only_column(path, names, _path_candidates(names, free, rows), "path_column")
    if label_at is None:
        free = [at for at in free if at != path_at]
        named = [at for at in free if plain(names[at]) in LABEL_NAMES]
        label_at = only_column(path, names, named or free, "label_column")
    return (
        [row.line for row in rows],
        [row.cell(path_at) for row in rows],
        [row.cell(label_at) for row in rows],
    )


def _split_header(rows: list[Row], given: set[str]) -> tuple[list[str] | None, list[Row]]:
    """Find the header, below any title. When in doubt a row is data, so that none is lost."""
    known = PATH_NAMES | _ID_NAMES | LABEL_NAMES | given
    for at, row in enumerate(rows[:LOOKAHEAD]):
        if any(has_image_suffix(cell) or is_number(cell) for cell in row.cells[:2]):
            break
        if len(row.cells) < 2:
            continue
        below = rows[at + 1 : at + LOOKAHEAD]
        if any(
            cell == other.cell(i) for other in below for i, cell in enumerate(row.cells) if cell
        ):
            break  # a value that comes again below is a label, not a heading
        names_known = sum(plain(cell) in known for cell in row.cells)
        files_follow = bool(below) and any(map(has_image_suffix, below[0].cells))
        if names_known >= 2 or files_follow or (names_known and _heads_a_column(row, given)):
            return row.cells, rows[at + 1 :]
    return None, rows


def _heads_a_column(row: Row, given: set[str]) -> bool:
    """Tell ``id,breed`` from the data row ``abc,photo`` and from a title with a comma."""
    first = next(cell for cell in row.cells if cell)
    is_given = any(plain(cell) in given for cell in row.cells)
    return is_given or plain(first) in PATH_NAMES | _ID_NAMES or plain(row.cells[-1]) == "label"


def _path_candidates(names: list[str], free: list[int], rows: list[Row]) -> list[int]:
    start = rows[:LOOKAHEAD]
    files = [at for at in free if any(has_image_suffix(row.cell(at)) for row in start)]
    named = [at for at in files or free if plain(names[at]) in PATH_NAMES]
    ids = [at for at in free if plain(names[at]) in _ID_NAMES]
    rest = [at for at in free if plain(names[at]) not in LABEL_NAMES]
    return named or files or ids or (rest[:1] if len(names) == 2 else rest)
