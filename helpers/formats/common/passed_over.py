"""Everything in a folder that no split has read. Whatever the layout, nothing goes unmentioned."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import counted, first_few
from ...samples import Problem, Samples
from .file_kinds import (
    MASKS,
    WHERE_TAUGHT,
    annotation_kind,
    is_submission,
    is_unreadable_data,
    looks_like_a_label_table,
)
from .folders import contents_of, walk
from .options import Options
from .rows import is_table_file

_MANY = 10  # fewer files of one kind may be a README and its like, however small the set is


def passed_over(root: Path, splits: Sequence[Samples], options: Options) -> list[Problem]:
    """Compare what is below ``root`` with what the splits have read."""
    problems, images, masks, others = _unread(root, splits)
    annotations = defaultdict(list)
    if masks:
        annotations[MASKS] = masks
    for path in images:
        problems.append(Problem("skipped", f"{_shown(path, root)} (an image in no split)"))

    unknown = []
    for path in others:
        kind = annotation_kind(path)
        if kind:
            annotations[kind].append(path)
        else:
            unknown.append(path)

    # Where nothing has given labels, any table may hold them.
    needs_labels = not annotations and not any(split.classes for split in splits)
    rest = []
    for path in unknown:
        if is_unreadable_data(path):
            problems.append(Problem("skipped", f"{_shown(path, root)} (a format that is not read)"))
        elif looks_like_a_label_table(path, options) or (needs_labels and _may_hold_labels(path)):
            problems.append(Problem("skipped", f"{_shown(path, root)} (a table that was not used)"))
        else:
            rest.append(path)

    for kind, paths in annotations.items():
        names = first_few([_shown(path, root) for path in paths], 2)
        message = f"{kind}, in {counted(len(paths), 'file')}: {names}. {WHERE_TAUGHT[kind]}"
        problems.append(Problem("not-checked", message))
    return problems + _describe_the_rest(rest, root, splits)


def _may_hold_labels(path: Path) -> bool:
    return (is_table_file(path) or "label" in path.name.lower()) and not is_submission(path)


def _unread(
    root: Path, splits: Sequence[Samples]
) -> tuple[list[Problem], list[Path], list[Path], list[Path]]:
    """Return the folders that were not listed, and the unread images, masks and other files."""
    read: set[str] = set()
    reported: set[str] = set()
    for split in splits:
        read.update(str(path) for path in split.files)
        if isinstance(split.images, list):
            read.update(split.images)
        reported.update(problem.message for problem in split.problems)
    whole_folders = [path for split in splits for path in split.files if path.is_dir()]

    problems = []
    unread: tuple[list[str], ...] = ([], [], [])
    for contents in walk(root):
        if any(Path(contents.path).is_relative_to(folder) for folder in whole_folders):
            continue
        if contents.problem and contents.problem.message not in reported:
            inside = os.path.join(contents.path, "")
            if not any(path.startswith(inside) for path in read):  # a split may itself be a link
                problems.append(contents.problem)
        groups = (contents.images, contents.masks, contents.other_files)
        for names, paths in zip(groups, unread, strict=True):
            paths += [path for path in contents.paths_of(names) if path not in read]

    # A file may have been read under another name: through a link, or in another case.
    if unread[0] or unread[1]:
        identities = {_identity(path) for path in read}
    else:
        identities = {_identity(str(path)) for split in splits for path in split.files}
    images, masks, others = (
        [Path(path) for path in sorted(paths) if _identity(path) not in identities]
        for paths in unread
    )
    return problems, images, masks, others


def _identity(path: str) -> tuple[int, int] | str:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if status.st_ino:  # some network drives give 0 for every file
            return status.st_dev, status.st_ino
    return path


def _describe_the_rest(paths: list[Path], root: Path, splits: Sequence[Samples]) -> list[Problem]:
    """Mention files of no known kind. They may be data if they are many, and images are few."""
    images_read = sum(len(split) for split in splits)
    of_kind = Counter(path.suffix.lower() for path in paths)
    in_folder = Counter(path.parent for path in paths)
    without_images = set()
    for folder, count in in_folder.items():
        if count >= _MANY and folder != root and not contents_of(folder).images:
            without_images.add(folder)

    problems = []
    few = []
    for path in paths:
        count = of_kind[path.suffix.lower()]
        if count >= _MANY and (count > images_read or path.parent in without_images):
            problems.append(Problem("skipped", f"{_shown(path, root)} (not an image)"))
        else:
            few.append(_shown(path, root))
    if few:
        message = f"Other files, which were not read: {first_few(few)}."
        problems.append(Problem("remark", message))
    return problems


def _shown(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix()
