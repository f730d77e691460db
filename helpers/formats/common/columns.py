"""Choosing the columns of file names and of labels in a table, on clear evidence only."""

import re

from ...errors import DataError, first_few, quoted
from .headings import (
    ID_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    SPLIT_NAMES,
    UNIQUE_NAMES,
    chosen_column,
    given_label_columns,
    is_index_name,
    named_like_labels,
    only_column,
)
from .images import has_image_suffix
from .labels import Labels
from .listed_files import COLUMNS_TO_LOOK_UP, Finder
from .listing import Listing
from .one_hot import is_binary, one_hot_labels, share_of_one_hot_rows
from .options import Options
from .rows import whole_number
from .table import Table, counts_rows, holds_file_names, holds_web_addresses, read_table
from .text import TextFile

_MOST_DISTINCT = 0.75  # the share of different values above which a column names rows, not classes
_REMARK_NAMES = {"note", "notes", "remark", "remarks", "comment", "comments", "width", "height"}
_FEWEST_ROWS_TO_TELL = 3  # in fewer, row numbers are only 0 and 1 too
_FLAG_NAME = re.compile(r"(?i)(is|has)[_ ]")
_SPLIT_VALUE = re.compile(r"(?i)\d+|.*(train|val|test|dev|hold).*")


def read_columns(file: TextFile, options: Options) -> Listing:
    """Return the file name and the label on each row of a table."""
    finder = Finder(file.path, options)
    table, problems = read_table(file, finder, options)
    label_columns = given_label_columns(table.path, table.headings, options)
    free = [column for column in range(len(table.headings)) if column not in (label_columns or ())]
    if options.path_column is None:
        candidates = _path_candidates(table, free, finder)
        path_column = only_column(table.path, table.headings, candidates, "path_column", options)
    else:
        path_column = chosen_column(
            table.path, table.headings, options.path_column, "path_column", options
        )
    if label_columns is None:
        free.remove(path_column)
        label_columns = _find_label_columns(table, free, path_column, options)

    labels, source = _read_labels(table, label_columns, options)
    description = f"the table {table.path}: file names in {table.title(path_column)}, {source}"
    unused = []
    if table.has_header:
        used = [path_column, *label_columns]
        unused = [name for column, name in enumerate(table.headings) if column not in used]
    else:
        description += ", no header"
    if any(unused):
        description += f", not using {first_few([quoted(name) for name in unused if name], 3)}"
    lines = [row.line for row in table.rows]
    return Listing(description, lines, table.cells(path_column), labels, problems, unused)


def _read_labels(
    table: Table, columns: list[int], options: Options
) -> tuple[list[str] | Labels | None, str]:
    """Return the labels, and a few words on where they come from."""
    if not columns:
        return None, "no labels"
    if len(columns) == 1:
        return table.cells(columns[0]), f"labels in {table.title(columns[0])}"
    names = {column: table.headings[column] for column in columns}
    if len(set(names.values())) < len(names):
        raise DataError(f"{table.path}: two one-hot columns have one heading. Rename one.")
    shown = first_few([quoted(name) for name in names.values()])
    labels = one_hot_labels(table.path, table.rows, names, options)
    return labels, f"one-hot labels in the columns {shown}"


def _path_candidates(table: Table, free: list[int], finder: Finder) -> list[int]:
    """Go by the clearest evidence that there is: the cells, the headings, and the disk."""
    local = [column for column in free if not holds_web_addresses(table, column)]
    files = [column for column in local if holds_file_names(table, column)]
    named = [column for column in files or local if table.is_called(column, PATH_NAMES)]
    if len(named) == 1 and files:
        return named
    rest = [column for column in free if not table.is_called(column, LABEL_NAMES | {"y"})]
    ids = [column for column in local if table.is_called(column, ID_NAMES | {"name"})]
    likely = named or files or ids

    on_disk = []
    for column in rest[:COLUMNS_TO_LOOK_UP]:
        cells = table.first_cells(column)
        # Labels and row numbers may happen to name files such as 0.png.
        is_chance = len(set(cells)) < len(cells) or (bool(likely) and counts_rows(cells))
        if (column in likely or not is_chance) and any(finder.has(cell) for cell in cells[:3]):
            on_disk.append(column)
    confirmed = [column for column in likely if column in on_disk]
    if confirmed:
        return confirmed
    if len(on_disk) == 1:
        return on_disk
    if likely:
        return likely

    headed = [column for column in rest if not is_index_name(table.headings[column])]
    rest = sorted(set(headed) & set(local)) or headed or rest
    if len(table.headings) == 2:
        return rest[:1]
    return rest


def _find_label_columns(
    table: Table, free: list[int], path_column: int, options: Options
) -> list[int]:
    """Return the column of labels, or the one-hot columns, or none."""
    candidates = [column for column in free if _could_be_labels(table, column, options)]
    named = named_like_labels(table.headings, candidates)
    binary = [column for column in free if table.has_header and is_binary(table.rows, column)]
    one_hot = _one_hot_columns(table, binary, candidates, has_named_label=bool(named))
    are_classes = all(table.headings[column] in (options.classes or ()) for column in one_hot)
    if one_hot and (len(table.rows) > 1 or are_classes):  # one row alone shows no pattern
        return one_hot
    if not candidates:
        return []
    try:
        column = only_column(
            table.path, table.headings, named or candidates, "label_column", options
        )
    except DataError as error:
        if len(binary) < 2:
            raise
        raise DataError(f"{error} For one-hot columns, give a list of them all.") from None
    if not table.has_header and column < path_column and counts_rows(table.cells(column)):
        advice = options.offer("label_column", f"or if they are labels, give {{}} as {column}.")
        raise DataError(
            f"{table.path} has no labels: its lines are a row number and a file name. Write each "
            f"file's label in place of the number, {advice}"
        )
    return [column]


def _one_hot_columns(
    table: Table, binary: list[int], candidates: list[int], has_named_label: bool
) -> list[int]:
    """Return the columns of 0 and 1 that are clearly one for each class, or none."""
    rivals = [column for column in candidates if column not in binary]
    if not all(table.is_called(column, _REMARK_NAMES) for column in rivals):
        return []
    # is_cat and is_dog are two classes, but sick and is_valid are a label and a flag.
    are_flags = {bool(_FLAG_NAME.match(table.headings[column])) for column in binary}
    if len(are_flags) > 1:
        return []
    # A class may be called anything, "target" and "fold" included, if every row bears it out.
    fewest = 3 if has_named_label else 2
    is_enough = len(binary) >= fewest and len(table.rows) >= _FEWEST_ROWS_TO_TELL
    if is_enough and share_of_one_hot_rows(table.rows, binary) == 1:
        return binary
    likely = [column for column in binary if column in candidates]
    if has_named_label or len(likely) < 2 or share_of_one_hot_rows(table.rows, likely) <= 0.5:
        return []
    return likely  # the rows that are not one-hot are then named, one by one


def _could_be_labels(table: Table, column: int, options: Options) -> bool:
    heading = table.headings[column]
    start = table.first_cells(column)
    if table.is_called(column, LABEL_NAMES):
        return True
    if heading in options.unused_columns:
        return False
    if holds_web_addresses(table, column) or all(has_image_suffix(cell) for cell in start):
        return False
    if start[0] in (options.classes or ()) and whole_number(start[0]) is None:
        return True
    if is_index_name(heading) and (heading or column == 0 or not any(start)):
        return False
    if table.is_called(column, UNIQUE_NAMES | {""}):  # an id that repeats may be a person's
        return len(set(table.cells(column))) <= _MOST_DISTINCT * len(table.rows)
    if table.is_called(column, {"x"}):  # R's name for row numbers
        return not counts_rows(start)
    if table.is_called(column, SPLIT_NAMES):
        return not all(_SPLIT_VALUE.fullmatch(cell) for cell in start)
    return True
