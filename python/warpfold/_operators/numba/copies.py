"""New copies of a function and of all that it calls, since an original may hold code for earlier captured values."""

from __future__ import annotations

from types import CellType, FunctionType, ModuleType
from typing import Any

from warpfold._arrays import item_types
from warpfold._operators.numba import items
from warpfold._operators.numba.captures import globals_of, is_library, names_in, undecorated
from warpfold._operators.numba.rewrite import MARK
from warpfold._operators.numba.targets import Target


class Copies:
    """Those for one target."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.made: dict[FunctionType, Any] = {}

    def jitted(self, function: FunctionType) -> Any:
        if function not in self.made:
            copy = _blank(function)
            self.made[function] = self.target.jit(copy)
            self._fill(copy, function)
        return self.made[function]

    def plain(self, function: FunctionType) -> FunctionType:
        """For Numba to compile."""
        return self._fill(_blank(function), function)

    def _fill(self, copy: FunctionType, function: FunctionType) -> FunctionType:
        attributes = names_in(function.__code__)[1]
        for name, value in globals_of(function).items():
            copy.__globals__[name] = self._value(value, attributes)
        for cell, original in zip(copy.__closure__ or (), function.__closure__ or (), strict=True):
            cell.cell_contents = self._value(original.cell_contents, attributes)
        return copy

    def _value(self, value: Any, attributes: tuple[str, ...], within: tuple[ModuleType, ...] = ()) -> Any:
        if hasattr(value, "_warpfold_type"):
            if isinstance(value, type):
                return items.constructor(item_types.of(value), self.target)
            return items.constant(item_types.of(value), value._warpfold_bytes)
        if isinstance(value, ModuleType):
            return value if value in within else self._module(value, attributes, (*within, value))
        if type(value) is tuple:
            return tuple(self._value(each, attributes, within) for each in value)
        function = undecorated(value)
        if not isinstance(function, FunctionType) or is_library(function):
            return value
        return function if function is value and self._is_known(function) else self.jitted(function)

    def _module(self, module: ModuleType, attributes: tuple[str, ...], within: tuple[ModuleType, ...]) -> ModuleType:
        """The module itself, by which Numba knows a library, unless the user's functions are reached through it."""
        if module.__name__.partition(".")[0] in ("numpy", "numba", "numba_cuda", "random"):
            return module
        used = {name: vars(module)[name] for name in attributes if name in vars(module)}
        copies = {name: self._value(value, attributes, within) for name, value in used.items()}
        if all(copies[name] is value for name, value in used.items()):
            return module
        copy = ModuleType(module.__name__)
        vars(copy).update(copies)
        return copy

    def _is_known(self, function: FunctionType) -> bool:
        """Whether Numba has implementations of it, as from an `overload`."""
        context = self.target.context().typing_context
        context.refresh()
        try:
            context.resolve_value_type(function)
        except ValueError:
            return False
        return True


def _blank(function: FunctionType) -> FunctionType:
    """A copy that has captured nothing yet."""
    namespace = {"__name__": function.__module__ or __name__, MARK: True}
    cells = tuple(CellType() for _ in function.__closure__ or ())
    copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
