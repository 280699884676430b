"""Keeps captured values fresh, although Numba freezes them into its code.

Compiled code is looked up by the values that a function and its callees capture now.
"""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from warpfold import _native

_SCALARS = (int, float, complex, str, np.generic)


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that `code` and the functions inside it read, and the attributes."""
    read = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    attributes = list(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            read += names_in(inner)[0]
            attributes += names_in(inner)[1]
    return tuple(dict.fromkeys(read)), tuple(dict.fromkeys(attributes))


def globals_of(function: FunctionType) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in names_in(function.__code__)[0] if name in function.__globals__}


def is_library(function: FunctionType) -> bool:
    return str(function.__module__).partition(".")[0] in ("numpy", "numba")


def undecorated(value: Any) -> Any:
    """The function behind Numba's `jit`, `vectorize` or `cfunc`, and any other value itself."""
    if not type(value).__module__.startswith("numba"):
        return value
    holder = getattr(value, "_dispatcher", value)
    return getattr(holder, "py_func", None) or getattr(holder, "_pyfunc", value)


def _identify(name: str, value: Any, attributes: tuple[str, ...], seen: list[object]) -> object:
    if isinstance(value, _SCALARS):
        return type(value), value.tobytes() if isinstance(value, np.generic) else repr(value)
    if isinstance(value, tuple):
        return type(value), *(_identify(name, each, attributes, seen) for each in value)
    if isinstance(value, ModuleType):
        if value in seen:
            return value
        used = [(f"{name}.{each}", vars(value)[each]) for each in attributes if each in vars(value)]
        return value, *(_identify(*each, attributes, [*seen, value]) for each in used)
    if hasattr(value, "_warpfold_type"):
        return value._warpfold_type, None if isinstance(value, type) else value._warpfold_bytes
    if hasattr(value, "class_type"):
        raise TypeError(f"it captures the jitclass {name!r}, whose methods keep the values that they first saw")
    value = undecorated(value)
    if isinstance(value, FunctionType) and not is_library(value):
        return identity(value, seen)
    if not isinstance(value, type) and _native.is_array(value):
        raise TypeError(
            f"it captures the array {name!r}, which Numba would freeze: pass the array as an input, or keep to the"
            " Python that Warpfold translates itself, without a Numba decorator"
        )
    if type(value).__hash__ is None:
        raise TypeError(f"it captures {name!r}, which is a {type(value).__name__}")
    return value


def identity(function: FunctionType, seen: list[object]) -> object:
    """Equal for functions that compile to the same code."""
    if function in seen:
        return seen.index(function)
    code = function.__code__
    captured = [
        *globals_of(function).items(),
        *zip(code.co_freevars, [cell.cell_contents for cell in function.__closure__ or ()], strict=True),
        ("a default argument", function.__defaults__),
    ]
    return code, *((name, _identify(name, value, names_in(code)[1], [*seen, function])) for name, value in captured)
