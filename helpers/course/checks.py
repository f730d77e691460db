"""Marking an exercise."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr


@contextmanager
def check(label: str) -> Iterator[None]:
    """Run the asserts of an exercise and print one line: not attempted, a hint, or correct.

    A failure does not stop the notebook, unless ``HELPERS_STRICT=1`` or nbgrader is marking it.

    Args:
        label: The exercise's number, such as ``"3.1"``.
    """
    try:
        # nbgrader gives no marks to a cell with anything on stderr.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(sys.stdout):
            yield
    except Exception as error:
        if os.environ.get("HELPERS_STRICT") == "1" or os.environ.get("NBGRADER_EXECUTION"):
            raise
        print(f"Exercise {label}: {_verdict(error)}")
    else:
        print(f"Exercise {label}: correct!")


def _verdict(error: Exception) -> str:
    message = " ".join(str(error).split())
    if isinstance(error, NotImplementedError) and not message:  # torch raises it too, with words
        return "not attempted yet."
    if isinstance(error, AssertionError):
        return f"not right yet. {message}".strip()
    advice = " Have you run all the cells above?" if isinstance(error, NameError) else ""
    return f"not right yet. Your code raised {type(error).__name__}: {message}{advice}"
