"""The everyday face's choice of types: for an accumulator, and for Python numbers, which have none of their own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from warpfold import _native, _types, _values
from warpfold._native import Array, Iter, Op
from warpfold._operands import SCALARS, Operand, stored_type
from warpfold._operators import COperator, OpKind, RawOp, bind, builtin_kind, common_type
from warpfold._types import BF16, BOOL, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Type

Folding = tuple[Op, Iter | None, Type, Type]  # the operator, initial value, accumulator and result type

_BOOLEAN, _INTEGER, _REAL, _COMPLEX = range(4)
_FAMILY = {
    **dict.fromkeys(_types.PRIMITIVES, _INTEGER),
    BOOL: _BOOLEAN,
    **dict.fromkeys((F16, BF16, F32, F64), _REAL),
    **dict.fromkeys((C64, C128), _COMPLEX),
}
_WIDE = {**dict.fromkeys((BOOL, I8, I16, I32), I64), **dict.fromkeys((U8, U16, U32), U64)}
_WIDENING = (OpKind.PLUS, OpKind.MULTIPLIES)
_OVERFLOWING = (*_WIDENING, OpKind.MINUS, OpKind.NEGATE)
_ON_HOST = (np.ndarray, *SCALARS)


def named_type(spec: Any) -> Type:
    """A tuple of types names a tuple."""
    return _types.tuple_of(map(named_type, spec)) if isinstance(spec, tuple) else _types.of(spec)


def is_exact(op: object, kind: Type) -> bool:
    """Whether a reduce gives the same bits in any order."""
    return builtin_kind(op) is not None and _FAMILY.get(kind, _REAL) <= _INTEGER


def is_integral(kind: Type) -> bool:
    """Whether it is bool or one of NumPy's integers."""
    return kind.dtype is not None and kind.dtype.kind in "biu"


def _holding(kind: Type, other: Type) -> Type:
    """`kind`, except where `other` is of a higher family."""
    if kind.fields and len(kind.fields) == len(other.fields):
        pairs = zip(kind.fields, other.fields, strict=True)
        fields = [(own.name, _holding(own.type, theirs.type), own.length) for own, theirs in pairs]
        return _types.tuple_of([field[1] for field in fields]) if kind.members else _types.struct(fields, kind.name)
    return other if _FAMILY.get(other, _BOOLEAN) > _FAMILY.get(kind, _COMPLEX) else kind


def with_number(kind: Type, number: complex) -> Type:
    """The type of arithmetic between `kind` and a Python number, as in NumPy."""
    joined = _holding(kind, _values.PLAIN[type(number)])
    return C64 if joined is C128 and kind in (F16, BF16, F32) else joined


def arithmetic_type(arrays: Sequence[Type], numbers: Sequence[complex]) -> Type:
    """The type of sums and products of these, as in NumPy, where bfloat16 counts as a real of two bytes."""
    for kind in arrays:
        if kind not in _FAMILY:
            raise TypeError(f"arithmetic needs numbers, not {describe(kind)}")
    kind = arrays[0] if arrays else BOOL
    for other in arrays[1:]:
        narrow = BF16 in (kind, other) and all(each in (BF16, BOOL, I8, U8) for each in (kind, other))
        kind = BF16 if narrow else common_type(OpKind.PLUS, kind, other)
    for number in numbers:
        kind = with_number(kind, number)
    return _WIDE.get(kind, kind)


def computes_in(op: object, operands: tuple[Type, ...], dtype: Type) -> bool:
    """Whether `op` is built-in arithmetic whose operands are converted to `dtype` first, as a ufunc's are."""
    if builtin_kind(op) not in _OVERFLOWING or dtype not in _FAMILY:
        return False
    return all(each in _FAMILY and _FAMILY[each] <= _FAMILY[dtype] for each in operands)


def type_of(value: Any) -> Type:
    """That of a scalar, or of an array's items."""
    if isinstance(value, np.ndarray):
        return _types.from_dtype(value.dtype)
    return _values.typed(value)[0] if isinstance(value, SCALARS) else Array(value).type


def _with_init(kind: Type, init: Any) -> Type:
    if type(init) in _values.PLAIN:
        return with_number(kind, init)
    if isinstance(init, tuple):
        if len(init) != len(kind.members):
            return kind
        return _types.tuple_of(map(_with_init, kind.members, init))
    return type_of(init)


def _is_typed(init: object) -> bool:
    if isinstance(init, tuple):
        return any(map(_is_typed, init))
    return init is not None and type(init) not in _values.PLAIN


def computing(kind: Type) -> Type:
    if kind.members:
        return _types.tuple_of(map(computing, kind.members))
    return F32 if kind is F16 or kind is BF16 else kind


def _narrowed(kind: Type, stored: Type, init: Any) -> Type:
    """Wrapping commutes with sums and products, so a narrow output needs no wider accumulator."""
    if _FAMILY.get(kind) == _FAMILY.get(stored) == _INTEGER and stored.size < kind.size:
        return stored if init is None or (type(init) is int and 0 <= init < 128) else kind
    return kind


def fold(
    op: Any, item: Type, init: Any, asked: Type | None, stored: Type | None, device: int | None
) -> tuple[Op, Type, Type]:
    """The operator, the accumulator and the result's default type, for a reduce or scan into an output of `stored`."""
    builtin = builtin_kind(op)
    kind = asked or item
    if asked is None:
        widens = builtin in _WIDENING
        if widens:
            kind = _WIDE.get(item, item)
        if init is not None:
            kind = _with_init(kind, init)
        if widens and stored is not None:
            kind = _narrowed(kind, stored, init)
    held = computing(kind)
    if builtin is not None or isinstance(op, (COperator, RawOp)):
        bound, result = bind(op, (held, held), held, device)
        if result is None or result is held or (asked is not None and builtin is None):
            return bound, held, kind
        return bound, result, result
    while True:
        bound, result = bind(op, (held, held), None, device)
        if result is None:
            raise TypeError("the operator of a reduce or scan must return a value")
        if result is held or (wider := _holding(kind, result)) is kind:
            break
        if asked is not None or _is_typed(init):
            raise TypeError(
                f"the operator gives {describe(result)}, which the accumulator, {describe(kind)}, would cut"
            )
        kind, held = wider, computing(wider)
    if result is not held and held.fields:
        bound, _ = bind(op, (held, held), held, device)
    return bound, held, kind


# For an operator's name and no init, where nothing can change between calls.
named_fold = lru_cache(maxsize=1024)(fold)


def folding(
    item: Type,
    sink: Operand | None,
    device: int | None,
    op: Any,
    init: Any,
    dtype: Any,
    accumulator: Any,
    lowers_init: bool = True,
) -> Folding:
    """Lowers the arguments that every reduce and scan has."""
    made = None if dtype is None else named_type(dtype)
    asked = made if accumulator is None else named_type(accumulator)
    stored = made if sink is None else stored_type(sink)
    choose = named_fold if init is None and type(op) is str else fold
    bound, held, natural = choose(op, item, init, asked, stored, device)
    return bound, value_of(init, held, "init") if init is not None and lowers_init else None, held, made or natural


def describe(kind: Type) -> str:
    return f"({', '.join(describe(field.type) for field in kind.fields)})" if kind.fields else kind.name


def _on_host(value: object) -> bool:
    return all(map(_on_host, value)) if isinstance(value, (tuple, list)) else isinstance(value, _ON_HOST)


def value_of(value: Any, kind: Type, name: str) -> Iter:
    """One value for `kind`. A device array's is read when the kernel runs."""
    if type(value) in _values.PLAIN or _on_host(value):
        if isinstance(value, np.ndarray) and value.size != 1:
            raise ValueError(f"{name} must be one value, not an array of shape {value.shape}")
        return _native.constant(kind, _values.pack(kind, value))
    if isinstance(value, tuple):
        if len(value) != len(kind.fields):
            raise TypeError(f"{name} has {len(value)} members, which does not suit {describe(kind)}")
        return _native.zip([value_of(each, field.type, name) for each, field in zip(value, kind.fields, strict=True)])
    array = Array(value)
    if array.size != 1:
        raise ValueError(f"{name} must be one value, not an array of shape {array.shape}")
    return array.strided(0, 1, array.type.size)
