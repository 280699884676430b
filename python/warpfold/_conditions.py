"""Operators whose result is a truth value, for both faces."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from warpfold import _functions, _native, _types
from warpfold._native import Op
from warpfold._operators import COperator, OpKind, RawOp, bind, builtin_kind
from warpfold._types import BF16, BOOL, C64, C128, F16, F32, F64, U8, Type


def _truth(op: Any, parameters: tuple[Type, ...], device: int | None) -> Op:
    """A Python function may return any number. C source says what it returns."""
    return bind(op, parameters, None if isinstance(op, COperator) else U8 if isinstance(op, RawOp) else BOOL, device)[0]


def condition(cond: Any, item: Type, device: int | None) -> Op:
    return _truth(cond, _functions.parameters(cond, item), device)


def equality(equal: Any, key: Type, device: int | None) -> Op | None:
    """`==` means the built-in equality, which structs have too."""
    return None if equal is None or builtin_kind(equal) is OpKind.EQUAL_TO else _truth(equal, (key, key), device)


def _without_halves(kind: Type) -> Type:
    if kind.fields:
        return _types.struct((field.name, _without_halves(field.type), field.length) for field in kind.fields)
    return F32 if kind is F16 or kind is BF16 else kind


def _comparisons(kind: Type, path: str) -> list[str]:
    if kind is C64 or kind is C128:
        return _comparisons(F64, f"{path}.re") + _comparisons(F64, f"{path}.im")
    if not kind.fields:
        both_nan = f" || (a{path} != a{path} && b{path} != b{path})" if kind is F32 or kind is F64 else ""
        return [f"(a{path} == b{path}{both_nan})"]
    return [
        comparison
        for field in kind.fields
        for item in [f"[{i}]" for i in range(field.length)] or [""]
        for comparison in _comparisons(field.type, f"{path}.{field.c_name}{item}")
    ]


@lru_cache(maxsize=1024)
def sorted_equality(key: Type) -> Op:
    """Holds for the keys that the built-in order ties: those that are equal, and NaNs."""
    kind = _without_halves(key)
    source = f"bool ties({kind.c_name} a, {kind.c_name} b) {{ return {' && '.join(_comparisons(kind, ''))}; }}"
    return _native.function(BOOL, "ties", [kind, kind], source)
