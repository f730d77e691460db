"""Checks on the arguments that several loaders take."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


def whole_number(name: str, value: Any, least: int | None = None) -> int:
    """Return a Python int, also for one of NumPy's, which PyTorch often refuses."""
    with suppress(TypeError):
        number = operator.index(value)
        if least is None or (number >= least and not isinstance(value, bool)):
            return number
    bound = "" if least is None else f", {least} or more"
    raise ValueError(f"{name} must be a whole number{bound}, not {value!r}")


def whole_number_or_none(name: str, value: Any, least: int | None = None) -> int | None:
    return None if value is None else whole_number(name, value, least)


def refuse_generator(loader_args: Mapping[str, Any]) -> None:
    if "generator" in loader_args:
        raise TypeError("This loader makes its own generator. Pass seed= instead.")
