"""One label table for several split folders: each row goes to the folder that has its file."""

import os
from dataclasses import replace
from pathlib import Path

from ...samples import Samples
from .options import Options
from .places import folders_in


def read_split_folder(folder: Path, options: Options) -> list[Samples]:
    """Read a folder, whatever its layout, as the split that has its name."""
    splits = options.read_part(folder, options)
    if len(splits) == 1:
        splits[0].name = folder.name
    return splits


def share_rows_among(folders: list[Path], table: Path, options: Options) -> list[Samples]:
    """Give each row to the first split whose folder has its file."""
    readings: dict[Path, Samples] = {}
    rows_of: dict[Path, list[int]] = {folder: [] for folder in folders}
    taken: set[int] = set()
    for folder in folders:
        (reading,) = options.read_part(table, replace(options, nearby=folders_in(folder)))
        readings[folder] = reading
        rows = [row for row in _rows_inside(folder, reading) if os.path.isfile(reading.images[row])]
        if taken.isdisjoint(rows):  # else its files only have the same names as an earlier one's
            rows_of[folder] = rows
            taken.update(rows)
    # A missing file goes to the folder that its path names, or else to the first.
    for folder in [folder for folder in folders if rows_of[folder]]:
        rows = [row for row in _rows_inside(folder, readings[folder]) if row not in taken]
        rows_of[folder] += rows
        taken.update(rows)
    rows_of[folders[0]] += [row for row in range(len(readings[folders[0]])) if row not in taken]

    splits: list[Samples] = []
    for folder, rows in rows_of.items():
        if rows:
            splits.append(_some_rows(readings[folder], sorted(rows), folder.name))
        else:
            splits += read_split_folder(folder, options.after(splits))
    return splits


def _rows_inside(folder: Path, samples: Samples) -> list[int]:
    start = os.path.join(folder, "")
    rows = []
    for row, image in enumerate(samples.images):
        if isinstance(image, str) and image.startswith(start):
            rows.append(row)
    return rows


def _some_rows(samples: Samples, rows: list[int], name: str) -> Samples:
    position_of = {row: position for position, row in enumerate(rows)}
    problems = []
    for problem in samples.problems:
        indices = [position_of[row] for row in problem.indices if row in position_of]
        if problem.kind == "missing" and len(indices) <= len(rows) / 2:
            problem = replace(problem, reason="")  # the other splits' rows were counted in it
        if indices or not problem.indices:
            problems.append(replace(problem, indices=indices))
    return replace(
        samples,
        name=name,
        images=[samples.images[row] for row in rows],
        targets=[samples.targets[row] for row in rows],
        origins=[samples.origins[row] for row in rows],
        problems=problems,
    )
