"""Marking an exercise."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from .verdicts import verdict


@contextmanager
def check(label: str) -> Iterator[None]:
    """Run the asserts of an exercise and print one line: not attempted, a hint, or correct.

    An error in the answer is shown with its line. A failure does not stop the notebook, unless
    ``HELPERS_STRICT=1`` or nbgrader is marking it.

    Args:
        label: The exercise's number, such as ``"3.1"``.
    """
    check_frame = sys._getframe(2)  # this function, then contextlib, then the check's cell
    try:
        # nbgrader gives no marks to a cell with anything on stderr.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(sys.stdout):
            yield
    except Exception as error:
        if os.environ.get("HELPERS_STRICT") == "1" or os.environ.get("NBGRADER_EXECUTION"):
            raise
        print(f"Exercise {label}: {verdict(error, check_frame)}")
    else:
        print(f"Exercise {label}: correct!")
