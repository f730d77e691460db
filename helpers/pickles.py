"""Reading a pickle of NumPy arrays without running anything that it names."""

import io
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import DataError
from .files import reading

# The pickle is handed stand-ins, never NumPy's own constructors: those can be made to treat
# bytes from the file as pointers.


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "uif":
            raise ValueError(f"it holds an array of {self.dtype}, not of numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Pickle makes an empty one, and then calls ``__setstate__`` with the shape and the bytes."""

    values: NDArray[Any]

    def __init__(self, *placeholders: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, is_fortran, raw = state[-4:]
        self.values = _from_buffer(raw, dtype, shape, "F" if is_fortran else "C")


def _from_buffer(raw: Any, dtype: _Dtype, shape: Any, order: Any = "C") -> NDArray[Any]:
    buffer = raw.encode("latin1") if isinstance(raw, str) else raw
    return np.frombuffer(buffer, dtype.dtype).reshape(shape, order=order)


_STAND_INS: dict[str, Callable[..., object]] = {
    "numpy.ndarray": _Array,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, raw: _from_buffer(raw, dtype, ()).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: text.encode("latin1"),  # Python 3's bytes at protocol 2
}


# The C unpickler sizes a table by a number in the file, so one bad byte can exhaust memory.
class _ArraysOnly(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
        if stand_in is None:
            raise DataError(f"{module}.{name}")
        return lambda *arguments: stand_in(*arguments)  # a fresh object: a pickle can alter it


def read_pickled_dict(path: Path, hint: str) -> dict[str, Any]:
    """Read a dict of arrays and plain values, saved by Python 2 or 3. Its keys become text."""
    with reading(path, hint):
        stream = io.BytesIO(path.read_bytes())
    try:
        return {
            os.fsdecode(key): value.values if isinstance(value, _Array) else value
            for key, value in _ArraysOnly(stream, encoding="latin1").load().items()
        }
    except DataError as named:
        raise DataError(
            f"{path} names {named}, which is not a NumPy array, so it was refused and nothing "
            f"in it was run. {hint}"
        ) from None
    except Exception as error:  # a damaged pickle can raise nearly any type
        raise DataError(
            f"{path} is damaged, cut off or not a pickled dict "
            f"({type(error).__name__}: {error}). {hint}"
        ) from None
