"""Which type two numbers meet in. The rules are Numba's."""

from __future__ import annotations

from collections.abc import Sequence

from warpfold._translate.values import LIMITS, Scalar, narrowest
from warpfold._types import BF16, BOOL, C64, C128, F16, F32, F64, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, Type

HALVES = (F16, BF16)
REALS = (F32, F64)
PART = {C64: F32, C128: F64}
COMPLEX_OF = {F32: C64, F64: C128}
UNSIGNED_OF = {I32: U32, U32: U32, I64: U64, U64: U64, I128: U128, U128: U128}
_BY_SIZE = (BOOL, U8, I8, U16, I16, U32, I32, U64, I64, U128, I128)


def is_number(type: Type) -> bool:
    return type.kind not in ("struct", "pointer")


def inexact(*types: Type) -> Type:
    """The real or complex type for these: single precision if that holds every one."""
    part = F32 if all(each in (F32, C64) or each.size <= 2 for each in types) else F64
    return COMPLEX_OF[part] if any(each in PART for each in types) else part


def arithmetic(*types: Type) -> Type:
    """Integers compute in 64 bits or 128, and are unsigned only if all are."""
    if not all(each in LIMITS for each in types):
        return inexact(*(U32 if each is U16 else each for each in types))  # Numba does not trust f32 with a u16
    if U128 in types or I128 in types:
        return I128 if I128 in types else U128
    return U64 if all(each.kind[0] == "u" for each in types) else I64


def unified(values: Sequence[Scalar]) -> Type:
    """NumPy's promotion, except that integers never become reals."""
    types = [each.type for each in values]
    if all(each is types[0] for each in types):
        return types[0]
    if not all(each in LIMITS for each in types):
        return inexact(*types)
    signed, unsigned = (I128, U128) if I128 in types or U128 in types else (I64, U64)
    type = narrowest(min(LIMITS[each][0] for each in types), max(LIMITS[each][1] for each in types), _BY_SIZE)
    if type is not None and type.size <= signed.size:
        return type
    return unsigned if all(each.low >= 0 for each in values) else signed
