"""Keeps captured values fresh, although Numba freezes them into its code.

Compiled code is looked up by the values that a function and its callees capture now, and is made from new copies of
those functions, since a decorated original may hold code for earlier values.
"""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from warpfold import _native, _types
from warpfold._numba import _items
from warpfold._numba._targets import Target

_SCALARS = (int, float, complex, str, np.generic)


@lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that `code` and the functions inside it read, and the attributes."""
    read = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    attributes = list(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            read += _names(inner)[0]
            attributes += _names(inner)[1]
    return tuple(dict.fromkeys(read)), tuple(dict.fromkeys(attributes))


def _globals(function: FunctionType) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in _names(function.__code__)[0] if name in function.__globals__}


def _is_library(function: FunctionType) -> bool:
    return str(function.__module__).partition(".")[0] in ("numpy", "numba")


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
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and not _is_library(value):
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
        *_globals(function).items(),
        *zip(code.co_freevars, [cell.cell_contents for cell in function.__closure__ or ()], strict=True),
        ("a default argument", function.__defaults__),
    ]
    return code, *((name, _identify(name, value, _names(code)[1], [*seen, function])) for name, value in captured)


def _is_known(function: FunctionType, target: Target) -> bool:
    """Whether Numba has an implementation of its own for it."""
    context = target.typing_context()
    context.refresh()
    try:
        context.resolve_value_type(function)
    except ValueError:
        return False
    return True


def _rebuild_value(value: Any, target: Target, rebuilt: dict[FunctionType, Any]) -> Any:
    if hasattr(value, "_warpfold_type"):
        struct = _types.of(value)
        return (
            _items.constructor(struct, target)
            if isinstance(value, type)
            else _items.constant(struct, value._warpfold_bytes)
        )
    if hasattr(value, "py_func"):
        return rebuild(value.py_func, target, rebuilt)
    if isinstance(value, FunctionType) and not _is_library(value) and not _is_known(value, target):
        return rebuild(value, target, rebuilt)
    return value


def rebuild(function: FunctionType, target: Target, rebuilt: dict[FunctionType, Any]) -> Any:
    """A copy for `target` to compile, whose callees are such copies too."""
    if function in rebuilt:
        return rebuilt[function]
    namespace = {"__name__": function.__module__ or __name__}
    cells = tuple(CellType() for _ in function.__closure__ or ())
    copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
    rebuilt[function] = target.jit(copy)
    for name, value in _globals(function).items():
        namespace[name] = _rebuild_value(value, target, rebuilt)
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = _rebuild_value(original.cell_contents, target, rebuilt)
    return rebuilt[function]
