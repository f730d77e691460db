"""The command line: ``python -m helpers COMMAND``. Each command imports only what it needs."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from .course.lessons import copy_lessons, course_lessons, open_jupyterlab
from .course.progress import progress
from .course.saved_work import last_worked_on
from .data import CATALOG
from .errors import DataError

MY_LESSONS = "my-lessons"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m helpers", description="From Files to Batches")
    commands = parser.add_subparsers(dest="command", required=True)

    start = commands.add_parser(
        "start",
        help="copy the lessons and open them in JupyterLab",
        usage="%(prog)s [DIR] [--copy-only] [JUPYTER ARGS]",
        description="Copy the lessons to DIR (default: my-lessons), never over an existing "
        "file, and open the one that you last worked on. Other options are passed to JupyterLab.",
        allow_abbrev=False,
    )
    start.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")

    done = commands.add_parser(
        "progress",
        help="count your correct exercises, and say which lesson is next",
        description="Read the saved lessons in DIR (default: my-lessons). No cell is run.",
    )
    done.add_argument("folder", nargs="?", default=MY_LESSONS, metavar="DIR")
    done.add_argument("--json", action="store_true", help="print JSON")

    get = commands.add_parser("download", help="download full data sets")
    get.add_argument("names", nargs="+", choices=CATALOG, metavar="NAME", help=", ".join(CATALOG))
    get.add_argument(
        "--from",
        dest="source",
        metavar="URL_OR_FOLDER",
        help="take the publishers' files from here, and try no other address",
    )

    audit = commands.add_parser(
        "audit",
        help="look for faults in your data",
        description="Check label tables, annotation files, class folders or a published set. "
        "The exit status is 0 if clean, 1 with findings, and 2 if a path cannot be read.",
    )
    audit.add_argument("paths", nargs="+", metavar="PATH", help="the splits, training first")
    column = "by name, or by position from 0"
    audit.add_argument("--path-column", metavar="C", help=f"a table's file names, {column}")
    audit.add_argument(
        "--label-column",
        nargs="*",
        metavar="C",
        help=f"a table's labels, {column}; several are one-hot columns, and none means no labels",
    )
    audit.add_argument("--image-dir", metavar="DIR", help="the folder of a table's images")
    audit.add_argument("--encoding", metavar="E", help="a table's encoding, such as cp1251")
    audit.add_argument("--json", action="store_true", help="print JSON, with every example")
    audit.add_argument("--exact-only", action="store_true", help="do not search for near copies")
    audit.add_argument("--csv", metavar="FILE", help="write a row for each image that is named")
    audit.add_argument("--manifest", metavar="FILE", help="write all images, and which to drop")
    audit.add_argument("--html", metavar="FILE", help="write a page that shows those images")

    labs = commands.add_parser(
        "labs",
        help="write the exercises as an nbgrader course",
        description="Write an nbgrader assignment for each lesson, never over an existing file.",
    )
    labs.add_argument("folder", type=Path, metavar="DIR")
    numbers = [int(lesson.name[:2]) for lesson in course_lessons()]
    labs.add_argument(
        "--lessons", nargs="+", type=int, choices=numbers, default=numbers, metavar="N"
    )
    return parser


def _download(names: list[str], source: str | None) -> int:
    from .downloading import download

    for name in names:
        print(f"{name} is in {download(name, source=source)}")
    return 0


def _start(rest: list[str], copy_only: bool) -> int:
    # Not left to argparse, which would take the 8899 of "--port 8899" for the folder.
    has_folder = bool(rest) and not rest[0].startswith("-")
    folder = Path(rest.pop(0) if has_folder else MY_LESSONS).expanduser()
    copied, older, moved = copy_lessons(folder)
    print(f"Your lessons are in {folder.absolute()} ({len(copied)} newly copied).")
    if moved:
        print("These lessons have new numbers. Your copies stay, and their exercises still count:")
        print(*(f"  {line}" for line in moved), sep="\n")
    if older:
        print("The course has corrected these lessons. Your older copies were left as they are:")
        print(*(f"  {name}" for name in older), sep="\n")
        print(
            'To get a corrected lesson beside your own, add "-old" to your copy\'s name, just '
            'before\n".ipynb", and run this command again. The exercises in it still count as done.'
        )
    if copy_only:
        return 0
    lesson = last_worked_on(folder)
    print(f"Opening {lesson}. To carry on in the middle of a lesson, first run the cells above.")
    return open_jupyterlab(folder, lesson, rest)


def _labs(folder: Path, numbers: list[int]) -> int:
    from .course.labs import write_labs

    written, kept = write_labs(folder, numbers)
    print(f"The course is in {folder.absolute()}. New: {', '.join(written) or 'nothing'}.")
    if kept:
        print(f"Already there, and left as they are: {', '.join(kept)}.")
    if find_spec("nbgrader") is None:
        print(f"To use it, install nbgrader: {sys.executable} -m pip install nbgrader")
    print(f"There, make a handout with: nbgrader generate_assignment {(written + kept)[0]}")
    return 0


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    if rest and args.command != "start":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        if args.command == "start":
            return _start(rest, args.copy_only)
        if args.command == "progress":
            summary = progress(args.folder)
            print(summary.as_json() if args.json else summary, flush=True)
            return 0
        if args.command == "audit":
            from .auditing.command import run

            return run(args)
        if args.command == "labs":
            return _labs(args.folder.expanduser(), args.lessons)
        return _download(args.names, args.source)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (DataError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except MemoryError:  # a traceback would give the status 1, which means "findings"
        print("Error: there is not enough memory. Try a part of the data.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    # A Windows pipe cannot spell every name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main())
