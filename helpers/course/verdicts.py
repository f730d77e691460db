"""Turning the error that ended a check into one line for the reader."""

import ast
import difflib
import inspect
import linecache
import traceback
from collections.abc import Iterable
from types import CodeType, FrameType

SAME_NAME = 0.8  # how alike two names must be for one to pass as a typo of the other
GIVES_A_RESULT = (ast.Return, ast.Yield, ast.YieldFrom)


def verdict(error: Exception, check_frame: FrameType) -> str:
    """Say what went wrong. ``check_frame`` is where the ``with check(...)`` block ran."""
    message = " ".join(str(error).split())
    place = _readers_place(error, check_frame)
    if isinstance(error, NotImplementedError) and not message:  # torch raises it too, with words
        return f"not attempted yet. {_renamed_stub(place)}".strip()

    described = f"{type(error).__name__}: {message}".rstrip(":. ")
    if place is not None:
        frame, number = place
        code = linecache.getline(frame.f_code.co_filename, number).strip()
        function = frame.f_code.co_qualname.partition(".<locals>")[0]
        where = f"Your code raised {described}. See line {number}, in {function}: `{code}`."
        return f"not right yet. {where} {_suggestion(error, frame)}".strip()
    if name := _function_without_return(check_frame):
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


def _readers_place(error: Exception, check_frame: FrameType) -> tuple[FrameType, int] | None:
    """Return the frame and line of the answer where the error arose, if it arose in the answer."""
    places = [
        (frame, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is check_frame.f_globals and not _is_part_of_check(frame, check_frame)
    ]
    # An answer may call the lesson's functions, or they it. It is in the newest of their cells.
    return max(reversed(places), key=lambda place: _newness(place[0].f_code), default=None)


def _is_part_of_check(frame: FrameType, check_frame: FrameType) -> bool:
    code, check_code = frame.f_code, check_frame.f_code
    if frame is check_frame:
        return True
    block = _check_block(check_frame)
    if block is None or code.co_filename != check_code.co_filename:
        return False
    return block.lineno <= code.co_firstlineno <= (block.end_lineno or 0)


def _check_block(check_frame: FrameType) -> ast.With | None:
    """Return the ``with check(...)`` statement, if its source is available."""
    for node in _nodes_of_cell(check_frame.f_code):
        if isinstance(node, ast.With) and node.lineno == check_frame.f_lineno:
            return node
    return None


def _nodes_of_cell(code: CodeType) -> Iterable[ast.AST]:
    return ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))


def _newness(code: CodeType | None) -> int:
    """Return a number that is higher for a newer cell. Jupyter adds each one to ``linecache``."""
    files = list(linecache.cache)
    file = getattr(code, "co_filename", None)
    return files.index(file) if file in files else -1


def _suggestion(error: Exception, frame: FrameType) -> str:
    """Return Python's "Did you mean", which it prints in a traceback but keeps off the error."""
    if isinstance(error, NameError):
        known = [*frame.f_globals, *frame.f_builtins]
        for caller, _ in traceback.walk_tb(error.__traceback__):
            if caller.f_code.co_filename == frame.f_code.co_filename:
                known += caller.f_locals  # a comprehension may have a frame of its own
        return _did_you_mean(error.name, known) or "Is it defined, or imported, in a cell that ran?"
    if isinstance(error, AttributeError):
        # PyTorch's in-place names, such as copy_, are seldom what a beginner meant.
        return _did_you_mean(error.name, [one for one in dir(error.obj) if not one.endswith("_")])
    return ""


def _did_you_mean(name: str | None, known: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name or "", set(known) - {name}, n=1, cutoff=0.7)
    return f"Did you mean: {matches[0]!r}?" if matches else ""


def _renamed_stub(place: tuple[FrameType, int] | None) -> str:
    """Notice an answer under a slightly different name, which left the old stub in use."""
    if place is None:
        return ""
    stub, names = place[0].f_code, place[0].f_globals
    for name in difflib.get_close_matches(stub.co_name, list(names), cutoff=SAME_NAME):
        if _newness(getattr(names[name], "__code__", None)) > _newness(stub):
            return f"You defined {name}, but the check calls {stub.co_name}: keep that name."
    return ""


def _function_without_return(check_frame: FrameType) -> str | None:
    """Name a function of the notebook whose result the check uses, though it has none."""
    block = _check_block(check_frame)
    nodes = list(ast.walk(block)) if block else []
    results_unused = [node.value for node in nodes if isinstance(node, ast.Expr)]
    for node in nodes:
        if not isinstance(node, ast.Call) or node in results_unused:
            continue
        function = check_frame.f_globals.get(ast.unparse(node.func))
        if not inspect.isfunction(function) or function.__globals__ is not check_frame.f_globals:
            continue
        if _returns_nothing(function.__code__):
            return function.__name__
    return None


def _returns_nothing(code: CodeType) -> bool:
    for node in _nodes_of_cell(code):
        if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
            endings = [part for part in ast.walk(node) if isinstance(part, GIVES_A_RESULT)]
            return all(ending.value is None for ending in endings)
    return False
