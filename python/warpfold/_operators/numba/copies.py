"""New copies of a function and of all that it calls, since an original may hold code for earlier captured values."""

from __future__ import annotations

from types import CellType, FunctionType, ModuleType
from typing import Any

from numba.extending import overload

from warpfold._arrays import item_types
from warpfold._operators.numba import items
from warpfold._operators.numba.captures import globals_of, is_library, names_in, undecorated
from warpfold._operators.numba.rewrite import MARK
from warpfold._operators.numba.targets import Target


class Copies:
    """Those for one target. While it compiles, the user's functions in any overloads are added to `overloads`."""

    def __init__(self, target: Target, overloads: list[FunctionType]) -> None:
        self.target, self.overloads = target, overloads
        self.made: dict[FunctionType, Any] = {}

    def jitted(self, function: FunctionType) -> Any:
        if function not in self.made:
            copy = _blank(function)
            self.made[function] = self.target.jit(copy)
            self._fill(copy, function)
        return self.made[function]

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
        templates = self._templates(function) if function is value else None
        return self.jitted(function) if templates is None else self._overloaded(function, templates)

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

    def _templates(self, function: FunctionType) -> tuple[Any, ...] | None:
        """Numba's own implementations of it, if it has any."""
        context = self.target.typing_context()
        context.refresh()
        try:
            return tuple(getattr(context.resolve_value_type(function), "templates", ()))
        except ValueError:
            return None

    def _overloaded(self, function: FunctionType, templates: tuple[Any, ...]) -> Any:
        """A new function with the same overloads, for which Numba has compiled nothing yet."""
        if not templates or not all(hasattr(each, "_overload_func") for each in templates):
            return function
        if function not in self.made:
            self.made[function] = _blank(function)
            for template in templates:
                self._overload(self.made[function], template)
        return self.made[function]

    def _overload(self, stub: FunctionType, template: Any) -> None:
        chooser = template._overload_func
        if not is_library(chooser):
            self.overloads.append(chooser)

        def choose(*arguments: Any, **keywords: Any) -> Any:
            chosen = chooser(*arguments, **keywords)
            if not isinstance(chosen, FunctionType):
                return chosen
            self.overloads.append(chosen)
            return self._fill(_blank(chosen), chosen)

        options = {"prefer_literal": template.prefer_literal, "target": template.metadata.get("target", "generic")}
        overload(stub, strict=False, **options)(choose)


def _blank(function: FunctionType) -> FunctionType:
    """A copy that has captured nothing yet."""
    namespace = {"__name__": function.__module__ or __name__, MARK: True}
    cells = tuple(CellType() for _ in function.__closure__ or ())
    return FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
