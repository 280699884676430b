"""Operators whose result is a truth value, for both faces."""

from __future__ import annotations

from typing import Any

from warpfold._arrays.item_types import BOOL, U8, Type
from warpfold._native import Op
from warpfold._operators import functions
from warpfold._operators.binding import COperator, OpKind, RawOp, bind, builtin_kind
from warpfold._operators.translate.dialect import PYTHON, Dialect


def _truth(op: Any, parameters: tuple[Type, ...], device: int | None, dialect: Dialect) -> Op:
    """A Python function may return any number. C source says what it returns."""
    result = None if isinstance(op, COperator) else U8 if isinstance(op, RawOp) else BOOL
    return bind(op, parameters, result, device, dialect)[0]


def condition(cond: Any, item: Type, device: int | None, dialect: Dialect = PYTHON) -> Op:
    return _truth(cond, functions.parameters(cond, item), device, dialect)


def equality(equal: Any, key: Type, device: int | None, dialect: Dialect = PYTHON) -> Op | None:
    """`==` means the built-in equality, which structs have too."""
    if equal is None or builtin_kind(equal) is OpKind.EQUAL_TO:
        return None
    return _truth(equal, (key, key), device, dialect)
