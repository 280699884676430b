"""What the faces need to know of an operator without translating it."""

from __future__ import annotations

from collections.abc import Hashable
from types import CodeType, FunctionType
from typing import Any

from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._arrays.structs import resolve
from warpfold._operators.binding import COperator, RawOp


def required_arguments(op: Any) -> int | None:
    """None unless it is a Python function."""
    function = op if isinstance(op, FunctionType) else getattr(op, "py_func", op)
    if not isinstance(function, FunctionType):
        return None
    return function.__code__.co_argcount - len(function.__defaults__ or ())


def parameters(op: object, item: Type) -> tuple[Type, ...]:
    """A function of as many arguments as a tuple has members takes them one by one."""
    return item.members if item.members and required_arguments(op) == len(item.members) > 1 else (item,)


def no_result(remedy: str) -> TypeError:
    return TypeError(f"the operator returns nothing, or cannot infer its result and needs {remedy}")


def _cells(function: FunctionType) -> dict[str, object]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return found


def annotated_type(op: Any, *, result: bool) -> Type | None:
    """The item type that annotates the result or the only parameter, if any does."""
    function = getattr(op, "py_func", op)
    if type(function) is not FunctionType or not function.__annotations__:
        return None
    if not result and required_arguments(function) != 1:
        return None
    spec = function.__annotations__.get("return" if result else function.__code__.co_varnames[0])
    if isinstance(spec, str):
        spec = resolve(spec, function.__globals__ | _cells(function))
    try:
        return item_types.of(spec)
    except (TypeError, ValueError):  # such as tuple[int, int], which inference does better
        return None


def _code_key(code: CodeType) -> Hashable:
    constants = (_code_key(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts)
    return code.co_name, code.co_code, code.co_names, *constants


def key(op: Any, callers: tuple[object, ...] = ()) -> object:
    """Equal for operators with the same code, whatever values they capture."""
    if isinstance(op, RawOp):
        return op.name, op.ltoir, len(op.state), *op.extra_ltoirs
    if isinstance(op, COperator):
        return op.name, op.source
    if type(op) is not FunctionType or op in callers:
        return op if isinstance(op, Hashable) else type(op)
    captured = [*_cells(op).values(), *map(op.__globals__.get, op.__code__.co_names), *(op.__defaults__ or ())]
    return _code_key(op.__code__), *(
        key(each, (*callers, op)) if callable(each) else (type(each), getattr(each, "dtype", None)) for each in captured
    )
