"""Calls: finding what is called, and matching arguments to its parameters."""

from __future__ import annotations

from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold._arrays.item_types import Type
from warpfold._operators.translate.captures import Captures
from warpfold._operators.translate.convert import as_tuple, constant, convert
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.values import Group, Known, Origin, Reached, Scalar, Static, Value, describe
from warpfold._operators.translate.writer import Writer

if TYPE_CHECKING:
    from warpfold._operators.translate.frame import Frame

_TAKES_MORE, _TAKES_MORE_KEYWORDS = 4, 8  # of co_flags
_DEEPEST = 32


class Function:
    """`home` is the function itself, or for a nested one the function whose globals it shares."""

    def __init__(self, code: CodeType, home: Reached, nested: bool = False) -> None:
        self.code, self.home, self.nested = code, home, nested
        self.parts: dict[str, tuple[Any, ...]] = {}  # a nested function's cells and defaults

    def free_variable(self, captures: Captures, name: str) -> Value:
        if not self.nested:
            return captures.cell_of(self.home, name)
        value: Value = self.parts["cells"][self.code.co_freevars.index(name)].value()
        return value

    def _default(self, captures: Captures, position: int) -> Value | None:
        code, function, path = self.code, self.home.value, self.home.path
        from_end, name = position - code.co_argcount, code.co_varnames[position]
        if from_end >= 0:
            if self.nested or name not in (function.__kwdefaults__ or ()):
                return None
            return captures.reach(f"{path}.__kwdefaults__[{name!r}]", function.__kwdefaults__[name], name)
        defaults = self.parts.get("defaults", ()) if self.nested else function.__defaults__ or ()
        if -from_end > len(defaults):
            return None
        found: Value = defaults[from_end]
        return found if self.nested else captures.reach(f"{path}.__defaults__[{from_end}]", found, name)

    def bind(self, captures: Captures, arguments: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
        code = self.code
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if code.co_flags & _TAKES_MORE_KEYWORDS:
            raise beyond(f"the `**` parameter of {code.co_name}")
        bound = dict(zip(names[: code.co_argcount], arguments, strict=False))
        if code.co_flags & _TAKES_MORE:
            bound[code.co_varnames[len(names)]] = Group("tuple", arguments[code.co_argcount :])
        elif len(arguments) > code.co_argcount:
            raise TranslationError(f"{code.co_name} takes {code.co_argcount} arguments, but is given {len(arguments)}")
        for name, value in keywords.items():
            if name in bound or name not in names[code.co_posonlyargcount :]:
                raise TranslationError(f"{code.co_name} is given an unexpected or repeated argument '{name}'")
            bound[name] = value
        for position, name in enumerate(names):
            given = bound.get(name) or self._default(captures, position)
            if given is None:
                raise TranslationError(f"{code.co_name} is not given its argument '{name}'")
            bound[name] = given
        return bound


def unwrap(captures: Captures, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Sees through methods, partials and callable objects, adding the arguments that they hold."""
    while isinstance(callee, Reached):
        value = callee.value
        if isinstance(value, FunctionType):
            return Static(Function(value.__code__, callee))
        if isinstance(value, MethodType):
            arguments.insert(0, captures.attribute_of(callee, "__self__"))
            callee = captures.attribute_of(callee, "__func__")
        elif isinstance(value, partial):
            captures.require(f"len({callee.path}.args) == {len(value.args)}")
            captures.require(f"list({callee.path}.keywords) == {list(value.keywords)!r}")
            arguments[:0] = (captures.part_of(callee.path, f".args[{k}]", each) for k, each in enumerate(value.args))
            for name, each in value.keywords.items():
                keywords.setdefault(name, captures.reach(f"{callee.path}.keywords[{name!r}]", each, name))
            callee = captures.attribute_of(callee, "func")
        elif callable(value) and isinstance(value.__call__, MethodType) and not _is_numbas(value):
            callee = captures.attribute_of(callee, "__call__")
        else:
            break
    return callee


def spread(captures: Captures, function: Function, arguments: list[Value]) -> list[Value]:
    """An operator of several arguments takes the members of one tuple."""
    if len(arguments) != 1 or not (fields := as_tuple(arguments[0])):
        return arguments
    defaults = function.parts.get("defaults", ()) if function.nested else function.home.value.__defaults__ or ()
    if not function.nested:
        captures.require(f"len({function.home.path}.__defaults__ or ()) == {len(defaults)}")
    return list(fields.parts) if function.code.co_argcount - len(defaults) > 1 else arguments


def _is_numbas(value: object) -> bool:
    return type(value).__module__.startswith("numba")


def _ordered(owner: str, names: tuple[str, ...], arguments: list[Value], keywords: dict[str, Value]) -> list[Value]:
    rest = names[len(arguments) :]
    if len(arguments) > len(names) or set(keywords) != set(rest):
        raise TranslationError(f"{owner} takes one value for each of its fields: {', '.join(names)}")
    return arguments + [keywords[name] for name in rest]


def _construct(w: Writer, type: Type, arguments: list[Value], keywords: dict[str, Value]) -> Scalar:
    if type.fields:
        names = tuple(field.name for field in type.fields)
        return convert(w, Group("tuple", _ordered(type.name, names, arguments, keywords)), type)
    if len(arguments) != 1 or keywords:
        raise TranslationError(f"a conversion to {type} takes one argument")
    return convert(w, arguments[0], type).of(Origin.NUMPY)


def refuse_recursion(function: Function, arguments: dict[str, Value], caller: Frame | None) -> None:
    """A function that is given functions may be entered again through them."""
    takes_functions = any(callable(getattr(each, "value", None)) or _is_nested(each) for each in arguments.values())
    depth = 0
    while caller:
        same = caller.callee is function if function.nested else caller.callee.home.value is function.home.value
        depth += 1
        if depth > _DEEPEST or (same and caller.code is function.code and not takes_functions):
            raise beyond(f"recursion, in the call of {function.code.co_name},")
        caller = caller.caller


def _is_nested(value: Value) -> bool:
    return isinstance(value, Static) and isinstance(value.value, Function)


def call(
    w: Writer,
    captures: Captures,
    caller: Frame | None,
    callee: Value,
    arguments: list[Value],
    keywords: dict[str, Value],
) -> Value:
    callee = unwrap(captures, callee, arguments, keywords)
    value = getattr(callee, "value", None)
    if caller and isinstance(value, Function):
        bound = value.bind(captures, arguments, keywords)
        refuse_recursion(value, bound, caller)
        return caller.inline(value, bound)
    if isinstance(callee, Known) and value == "derivatives.pullback":
        keywords = keywords if len(arguments) > 1 else {"captured": Group("tuple", ()), **keywords}
        return Group("pullback", _ordered("pullback", ("f", "captured"), arguments, keywords))
    if isinstance(callee, Group) and callee.kind == "pullback":
        arguments, callee = [*callee.parts, *arguments], Known("derivatives.pull_back")
    if isinstance(callee, Known):
        if callee.value == "derivatives.pull_back" and not keywords:
            from warpfold._operators.translate.pullback import pull_back  # only a backward pass needs it

            return pull_back(w, caller, *arguments)
        if value in ("numpy.iinfo", "numpy.finfo") and len(arguments) == 1:
            return _limits(callee, arguments[0])
        return _call_library(w, callee.value, arguments, keywords)
    if isinstance(callee, Static) and isinstance(value, Type):
        return _construct(w, value, arguments, keywords)
    if isinstance(callee, Group) and callee.kind == "method":
        return _call_library(w, callee.detail, [*callee.parts, *arguments], keywords)
    if isinstance(value, type) and issubclass(value, tuple) and (names := getattr(value, "_fields", None)):
        return Group("tuple", _ordered(value.__name__, names, arguments, keywords), names)
    raise beyond(f"a call of {describe(callee)}")


def _call_library(w: Writer, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    from warpfold._operators.translate import library  # most operators call nothing, and are spared its tables

    return library.call(w, name, arguments, keywords)


def _limits(function: Known, of: Value) -> Static:
    dtype = getattr(getattr(of, "value", None), "dtype", None)
    is_integer = function.value == "numpy.iinfo"
    if not isinstance(of, Static) or dtype is None or dtype.kind not in ("iu" if is_integer else "fc"):
        raise beyond(f"{describe(function)} of {describe(of)}")
    return Static(np.iinfo(dtype) if is_integer else np.finfo(dtype))


def limit(w: Writer, owner: Value, name: str) -> Value | None:
    """An attribute of `np.iinfo` or `np.finfo`."""
    if isinstance(owner, Static) and isinstance(owner.value, np.iinfo | np.finfo) and hasattr(owner.value, name):
        return constant(w, getattr(owner.value, name))
    return None
