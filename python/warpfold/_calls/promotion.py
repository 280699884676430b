"""The everyday face's types for arithmetic, and for Python numbers, which have none of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BF16, BOOL, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Type
from warpfold._iterators.operands import SCALARS
from warpfold._native import CPU, Array, Iter
from warpfold._operators.binding import OpKind, builtin_kind, common_type
from warpfold._runtime.tracing import class_of, fixed, recorded, when_run

BOOLEAN, INTEGER, REAL, COMPLEX = range(4)
FAMILY = {
    **dict.fromkeys(item_types.PRIMITIVES, INTEGER),
    BOOL: BOOLEAN,
    **dict.fromkeys((F16, BF16, F32, F64), REAL),
    **dict.fromkeys((C64, C128), COMPLEX),
}
WIDE = {**dict.fromkeys((BOOL, I8, I16, I32), I64), **dict.fromkeys((U8, U16, U32), U64)}
WIDENING = (OpKind.PLUS, OpKind.MULTIPLIES)
_OVERFLOWING = (*WIDENING, OpKind.MINUS, OpKind.NEGATE)
_ON_HOST = (np.ndarray, *SCALARS)


def named_type(spec: Any) -> Type:
    """A tuple of types names a tuple."""
    if isinstance(spec, tuple):
        return item_types.tuple_of(map(named_type, spec))
    is_constant = isinstance(spec, type) or class_of(spec).__module__ == "torch"
    return recorded(item_types.of)(fixed(spec) if is_constant else spec)


def is_plain(value: object) -> bool:
    """Whether it is one of Python's own numbers, which are weak."""
    return class_of(value) in host_values.PLAIN


def is_integral(kind: Type) -> bool:
    """Whether it is bool or one of NumPy's integers."""
    return kind.dtype is not None and kind.dtype.kind in "biu"


def with_number(kind: Type, number: complex) -> Type:
    """The type of arithmetic between `kind` and a Python number, as in NumPy."""
    own = host_values.PLAIN[class_of(number)]
    joined = own if FAMILY[own] > FAMILY.get(kind, COMPLEX) else kind
    return C64 if joined is C128 and kind in (F16, BF16, F32) else joined


def arithmetic_type(arrays: Sequence[Type], numbers: Sequence[complex]) -> Type:
    """The type of sums and products of these, as in NumPy, where bfloat16 counts as a real of two bytes."""
    for kind in arrays:
        if kind not in FAMILY:
            raise TypeError(f"arithmetic needs numbers, not {describe(kind)}")
    kind = arrays[0] if arrays else BOOL
    for other in arrays[1:]:
        narrow = BF16 in (kind, other) and all(each in (BF16, BOOL, I8, U8) for each in (kind, other))
        kind = BF16 if narrow else common_type(OpKind.PLUS, kind, other)
    for number in numbers:
        kind = with_number(kind, number)
    return WIDE.get(kind, kind)


def computes_in(op: object, operands: tuple[Type, ...], dtype: Type) -> bool:
    """Whether `op` is built-in arithmetic whose operands are converted to `dtype` first, as a ufunc's are."""
    if builtin_kind(op) not in _OVERFLOWING or dtype not in FAMILY:
        return False
    return all(each in FAMILY and FAMILY[each] <= FAMILY[dtype] for each in operands)


def type_of(value: Any) -> Type:
    """That of a scalar, or of an array's items."""
    if isinstance(value, np.ndarray):
        return item_types.from_dtype(value.dtype)
    return host_values.typed(value)[0] if isinstance(value, SCALARS) else Array(value).type


def computing(kind: Type) -> Type:
    if kind.members:
        return item_types.tuple_of(map(computing, kind.members))
    if kind.shape:
        return item_types.matrix(computing(kind.fields[0].type), kind.shape)
    return F32 if kind is F16 or kind is BF16 else kind


def for_each_number(kind: Type, item: Type) -> Type:
    """One number's type stands for that of each member of a tuple, and of each entry of a matrix."""
    if item.shape and not kind.fields:
        return item_types.matrix(kind, item.shape)
    if not item.members or (kind.fields and len(kind.members) != len(item.members)):
        return kind
    return item_types.tuple_of(map(for_each_number, kind.members or (kind,) * len(item.members), item.members))


def describe(kind: Type) -> str:
    if kind.shape or not kind.fields:
        return kind.name
    return f"({', '.join(describe(field.type) for field in kind.fields)})"


def _on_host(value: object) -> bool:
    return all(map(_on_host, value)) if isinstance(value, (tuple, list)) else isinstance(value, _ON_HOST)


def is_several(init: Any, kind: Type) -> bool:
    """Whether `init` has a value for each row or segment. An array that fills an array field is one value."""
    if not isinstance(init, tuple):
        return _native.is_array(init) and Array(init).size != 1
    return len(init) == len(kind.fields) and any(
        not field.length and is_several(each, field.type) for each, field in zip(init, kind.fields, strict=True)
    )


def is_one_host_value(init: Any, kind: Type) -> bool:
    return _on_host(init) and not is_several(init, kind)


def _only_rounds(given: Type, kind: Type) -> bool:
    if given.fields or kind.fields:  # the C library refuses those that do not match
        return all(_only_rounds(own.type, other.type) for own, other in zip(given.fields, kind.fields, strict=False))
    return given not in FAMILY or kind not in FAMILY or kind._holds(given) or FAMILY[kind] >= max(REAL, FAMILY[given])


def check_fits(array: Array, kind: Type, name: str) -> None:
    """Reals are rounded, but nothing is truncated or wrapped. To see the values on a GPU would mean waiting."""
    if array.type is kind or _only_rounds(array.type, kind):
        return
    if array.device != CPU or array.type.dtype is None or kind.fields:
        raise TypeError(
            f"{name} is an array of {describe(array.type)}, which {describe(kind)} may not hold: convert it"
        )
    when_run(_check_values, array, kind)


def _check_values(array: Array, kind: Type) -> None:
    values = np.asarray(array.owner)
    for value in values.flat if FAMILY[array.type] > INTEGER or not values.size else (values.min(), values.max()):
        host_values.pack(kind, value)


def one_value(value: Any, kind: Type, name: str) -> Iter:
    """One value for `kind`. A device array's is read when the kernel runs."""
    if isinstance(value, np.ndarray):
        if value.size != 1:
            raise ValueError(f"{name} must be one value, not an array of shape {value.shape}")
        if not kind.fields and kind is not BOOL and kind.dtype is not None and value.dtype == kind.dtype:
            return _native.constant(kind, value)
    if _on_host(value):
        return _native.constant(kind, host_values.pack(kind, value))
    if isinstance(value, tuple):
        if len(value) != len(kind.fields):
            raise TypeError(f"{name} has {len(value)} members, which does not suit {describe(kind)}")
        return _native.zip(*[one_value(each, field.type, name) for each, field in zip(value, kind.fields, strict=True)])
    array = Array(value)
    if array.size != 1:
        raise ValueError(f"{name} must be one value, not an array of shape {array.shape}")
    check_fits(array, kind, name)
    return array.items()
