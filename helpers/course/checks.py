"""Marking an exercise."""

import ast
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from .verdicts import CHECK_FILE, verdict


@contextmanager
def check(label: str) -> Iterator[None]:
    """Run the asserts of an exercise and print one line: not attempted, a hint, or correct.

    An error in the answer is shown with its line. A failure does not stop the notebook, unless
    ``HELPERS_STRICT=1`` or nbgrader is marking it. In a notebook the block sees the notebook's
    names, and its own stay inside it.

    Args:
        label: The exercise's number, such as ``"3.1"``.
    """
    check_frame = sys._getframe(2)  # this function, then contextlib, then the check's cell
    linecache.cache.pop(CHECK_FILE, None)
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


def run_apart(code: str) -> None:
    """Run a check's block on a copy of the notebook's names."""
    linecache.cache[CHECK_FILE] = len(code), None, code.splitlines(keepends=True), CHECK_FILE
    exec(compile(code, CHECK_FILE, "exec"), dict(sys._getframe(1).f_globals))


class KeepChecksApart(ast.NodeTransformer):
    """A ``with`` block has no scope, so an answer could use a variable that only its check made."""

    def visit_With(self, node: ast.With) -> ast.With:
        if ast.unparse(node.items[0]).startswith("check("):
            block = "\n".join(map(ast.unparse, node.body))
            call = f"__import__({__name__!r}, fromlist='run_apart').run_apart({block!r})"
            node.body = ast.increment_lineno(ast.parse(call), node.lineno).body
        return node


if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
    shell.ast_transformers.append(KeepChecksApart())
