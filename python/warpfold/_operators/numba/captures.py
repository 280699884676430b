"""Keeps captured values fresh, although Numba freezes them into its code.

Compiled code is looked up by the values that a function and its callees capture now.
"""

from __future__ import annotations

import dis
import sys
from functools import lru_cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from warpfold import _native

_SCALARS = (int, float, complex, str, np.generic)
_LIBRARIES = ("numpy", "numba", "numba_cuda", "llvmlite")
_NOT_USERS = {*_LIBRARIES, *sys.stdlib_module_names, "warpfold"}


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
    return str(function.__module__).partition(".")[0] in _LIBRARIES


def is_users(value: object) -> bool:
    """Whether a function, a class or an object's class is from outside Python, Numba and Warpfold."""
    owner = value if isinstance(value, FunctionType | type) else type(value)
    return str(owner.__module__).partition(".")[0] not in _NOT_USERS


def undecorated(value: Any) -> Any:
    """The function behind Numba's `jit`, `vectorize` or `cfunc`, and any other value itself."""
    if not type(value).__module__.startswith("numba"):
        return value
    holder = getattr(value, "_dispatcher", value)
    return getattr(holder, "py_func", None) or getattr(holder, "_pyfunc", value)


class _Search:
    """`seen` are the functions and objects on the way here."""

    def __init__(self, code: CodeType, seen: list[object], is_low_level: bool) -> None:
        self.attributes, self.seen, self.is_low_level = names_in(code)[1], seen, is_low_level

    def _with_attributes(self, name: str, owner: object, found: dict[str, Any]) -> object:
        if any(each is owner for each in self.seen):
            return owner
        self.seen.append(owner)
        parts = [self.identify(f"{name}.{each}", value) for each, value in found.items()]
        self.seen.pop()
        return owner, *parts

    def identify(self, name: str, value: Any) -> object:
        if isinstance(value, _SCALARS):
            return type(value), value.tobytes() if isinstance(value, np.generic) else repr(value)
        if isinstance(value, tuple):
            return type(value), *(self.identify(name, each) for each in value)
        if isinstance(value, ModuleType):
            members = vars(value)
            return self._with_attributes(name, value, {k: members[k] for k in self.attributes if k in members})
        if hasattr(value, "_warpfold_type"):
            return value._warpfold_type, None if isinstance(value, type) else value._warpfold_bytes
        if hasattr(value, "class_type"):
            raise TypeError(f"it captures the jitclass {name!r}, whose methods keep the values that they first saw")
        function = value.__func__ if isinstance(value, MethodType) else undecorated(value)
        if isinstance(function, FunctionType) and not is_library(function):
            return self._function(name, value, function)
        if not isinstance(value, type) and _native.is_array(value):
            raise TypeError(
                f"it captures the array {name!r}, which Numba would freeze: pass the array as an input, or keep to the"
                " Python that Warpfold translates itself, without a Numba decorator"
            )
        if type(value).__hash__ is None:
            raise TypeError(f"it captures {name!r}, which is a {type(value).__name__}")
        if is_users(value):  # an extension runs as plain Python, so it can read any object
            used = {each: getattr(value, each) for each in self.attributes if hasattr(value, each)}
            return self._with_attributes(name, value, used)
        return value

    def _function(self, name: str, value: Any, function: FunctionType) -> object:
        found = identity(function, self.seen, self.is_low_level)
        if isinstance(value, MethodType) and isinstance(found, tuple):
            search = _Search(function.__code__, [each for each in self.seen if each is not value.__self__], False)
            search.seen.append(function)
            return found, search.identify(name, value.__self__)
        if self.is_low_level and not isinstance(value, FunctionType | MethodType):
            raise TypeError(
                f"an intrinsic or a lowering function uses the compiled function {name!r}, which keeps the values that"
                " it first saw: give that function `register_jitable` in place of its decorator"
            )
        return found


def identity(function: FunctionType, seen: list[object], is_low_level: bool = False) -> object:
    """Equal for functions that compile to the same code. One that `is_low_level` generates code by itself."""
    for position, each in enumerate(seen):
        if each is function:
            return position
    code = function.__code__
    captured = [
        *globals_of(function).items(),
        *zip(code.co_freevars, [cell.cell_contents for cell in function.__closure__ or ()], strict=True),
        ("a default argument", (function.__defaults__, *(function.__kwdefaults__ or {}).values())),
    ]
    search = _Search(code, [*seen, function], is_low_level)
    return code, *((name, search.identify(name, value)) for name, value in captured)
