"""Turning the error that ended a check into one line for the reader."""

import ast
import difflib
import inspect
import linecache
import sys
import traceback
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

CHECK_FILE = "<the check>"  # the name under which a check's own code runs
_SAME_NAME = 0.8  # how alike two names must be for one to pass as a typo of the other


def verdict(error: Exception, check_frame: FrameType) -> str:
    """Say what went wrong. ``check_frame`` is where the ``with check(...)`` block ran."""
    message = " ".join(str(error).split())
    notebook = check_frame.f_globals
    if slip := _slip_in_a_definition(notebook):
        return f"not right yet. {slip}"

    places = [
        (frame, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is notebook and frame is not check_frame
    ]
    described = f"{type(error).__name__}: {message}".rstrip(":. ")
    if isinstance(error, NotImplementedError) and not message:  # torch raises it too, with words
        if places and _has_code_beside_the_stub(places[-1][0].f_code):
            return "not right yet. Delete the line `raise NotImplementedError` from your answer."
        return "not attempted yet."
    if places:
        # An answer may call the lesson's functions, or they it. It is in the newest of their cells.
        frame, number = max(reversed(places), key=lambda place: _newness(place[0].f_code))
        code = linecache.getline(frame.f_code.co_filename, number).strip()
        function = frame.f_code.co_qualname.partition(".<locals>")[0]
        where = f"Your code raised {described}. See line {number}, in {function}: `{code}`."
        names = [name for one, _ in places for name in one.f_locals]
        return f"not right yet. {where} {_suggestion(error, [*names, *notebook])}".strip()
    if name := _function_without_return(notebook):
        return f"not right yet. It returned nothing: {name} needs a return statement."
    if isinstance(error, AssertionError):
        return f"not right yet. {message}".strip()

    if isinstance(error, NameError):
        advice = "Run all the cells above, and keep the names that the exercise gave."
    elif "NoneType" in message:
        advice = "If your code returned nothing, it needs a return statement."
    else:
        advice = "Compare what you return with what the exercise asks for."
    return f"not right yet. The check stopped at {described}. {advice}"


def _nodes(file: str) -> list[Any]:
    return list(ast.walk(ast.parse("".join(linecache.getlines(file)))))


def _definition(code: CodeType) -> Any:
    """Return a function's syntax tree, or an empty one if its source is not known."""
    for node in _nodes(code.co_filename):
        if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
            return node
    return ast.parse("")


def _newness(code: CodeType) -> int:
    """Return a number that is higher for a newer cell. Jupyter adds each one to ``linecache``."""
    files = list(linecache.cache)
    return files.index(code.co_filename) if code.co_filename in files else -1


def _slip_in_a_definition(notebook: dict[str, Any]) -> str | None:
    """Look at the newest definition of each name like one that the check uses."""
    functions_of = {}  # a function, or the methods of a class
    for name, value in notebook.items():
        parts = vars(value).values() if inspect.isclass(value) else [value]
        if own := [one for one in parts if inspect.isfunction(one) and one.__globals__ is notebook]:
            functions_of[name] = own
    used = {node.id for node in _nodes(CHECK_FILE) if isinstance(node, ast.Name)}
    for name in sorted(used & functions_of.keys()):
        for other in difflib.get_close_matches(name, functions_of.keys() - used, cutoff=_SAME_NAME):
            if _newness(functions_of[other][0].__code__) > _newness(functions_of[name][0].__code__):
                return f"You defined {other}, but the check calls {name}: keep that name."
        for method in functions_of[name] if inspect.isclass(notebook[name]) else []:
            if method.__name__ in ("__int__", "_init_", "__init"):
                return f"{name} has a method {method.__name__}. Did you mean __init__?"
            if method.__code__.co_varnames[:1] != ("self",):
                return f"The first parameter of {method.__qualname__} must be self."
    return None


def _has_code_beside_the_stub(code: CodeType) -> bool:
    """A stub ends in its raise, and has no return."""
    body = _definition(code).body
    return any(isinstance(node, ast.Return) for node in body) or any(
        isinstance(node, ast.Raise) for node in body[:-1]
    )


def _suggestion(error: Exception, known: list[str]) -> str:
    """Return Python's "Did you mean", which it prints in a traceback but keeps off the error."""
    if isinstance(error, NameError):
        if error.name in sys.stdlib_module_names or error.name in sys.modules:
            return f"If you mean the module, first write `import {error.name}`."
        return _did_you_mean(error.name, known) or "Is it defined, or imported, in a cell that ran?"
    if isinstance(error, AttributeError):
        # PyTorch's in-place names, such as copy_, are seldom what a beginner meant.
        return _did_you_mean(error.name, [one for one in dir(error.obj) if not one.endswith("_")])
    return ""


def _did_you_mean(name: str | None, known: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name or "", set(known) - {name}, n=1, cutoff=0.7)
    return f"Did you mean: {matches[0]!r}?" if matches else ""


def _function_without_return(notebook: dict[str, Any]) -> str | None:
    """Name a function of the notebook whose result the check uses, though it has none."""
    nodes = _nodes(CHECK_FILE)
    results_unused = [node.value for node in nodes if isinstance(node, ast.Expr)]
    for node in nodes:
        if isinstance(node, ast.Call) and node not in results_unused:
            function = notebook.get(ast.unparse(node.func))
            if inspect.isfunction(function) and function.__globals__ is notebook:
                tree = _definition(function.__code__)
                endings = ast.Return | ast.Yield | ast.YieldFrom
                if tree.body and not any(
                    isinstance(one, endings) and one.value for one in ast.walk(tree)
                ):
                    return function.__name__
    return None
