"""Which type numbers meet in. docs/python-operators.md has the rules."""

from __future__ import annotations

from collections.abc import Sequence

from warpfold._arrays.item_types import (
    BF16,
    BOOL,
    C64,
    C128,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    Type,
)
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.ir import LIMITS, Wrap, holds, narrowest
from warpfold._operators.translate.values import Origin, Scalar

HALVES = (F16, BF16)
PART = {C64: F32, C128: F64}
COMPLEX_OF = {F16: C64, BF16: C64, F32: C64, F64: C128}
_BY_SIZE = (BOOL, U8, I8, U16, I16, U32, I32, U64, I64)


def is_number(type: Type) -> bool:
    return type.kind not in ("struct", "pointer")


def is_unsigned(type: Type) -> bool:
    return type.kind[0] == "u"


def is_widened_half(x: Scalar) -> bool:
    """What `math` makes of a 16-bit real stays a float32, until it meets another one or is returned."""
    return x.type is F32 and x.origin is Origin.FLOAT


def inexact(types: Sequence[Type]) -> Type:
    """The narrowest real or complex type that holds each of these."""
    size = max(2 * each.size if each in LIMITS else PART.get(each, each).size for each in types)
    part = F64 if size > 4 else F32 if size > 2 or (F16 in types and BF16 in types) else BF16 if BF16 in types else F16
    return COMPLEX_OF[part] if any(each in PART for each in types) else part


def promoted(types: Sequence[Type]) -> Type:
    """As by NumPy, except that integers never become reals: what meets a uint64 is one."""
    if all(each is types[0] for each in types):
        return types[0]
    if not all(each in LIMITS for each in types):
        return inexact(types)
    for widest in (I128, U128, U64):
        if widest in types:
            return widest
    low, high = min(LIMITS[each][0] for each in types), max(LIMITS[each][1] for each in types)
    return narrowest(low, high, types=_BY_SIZE) or I64


def common(numbers: Sequence[Scalar], dialect: Dialect, is_choice: bool = False) -> tuple[Type, Origin]:
    """The type and origin of what is computed from `numbers`, or with `is_choice` of any one of them."""
    beside_numpy = not is_choice and any(x.origin is Origin.NUMPY and x.type not in LIMITS for x in numbers)
    weakest_real = Origin.PYTHON if dialect & Dialect.COMPUTE else Origin.ITEM if beside_numpy else Origin.FLOAT
    deciding = [x for x in numbers if not is_widened_half(x)] if any(x.type in HALVES for x in numbers) else numbers
    firm = [x.type for x in deciding if x.origin >= (Origin.ITEM if x.type in LIMITS else weakest_real)]
    type = promoted(firm or [x.type for x in numbers])
    for weak in (x.type for x in numbers if x.origin < Origin.ITEM):
        if type in LIMITS and (type is BOOL or weak not in (BOOL, I64)):
            type = promoted((type, weak)) if weak in LIMITS else weak
        elif weak in PART:
            type = COMPLEX_OF.get(type, type)
    if type is F32 and all(is_widened_half(x) or x.type in LIMITS or x.origin is Origin.PYTHON for x in numbers):
        return type, Origin.FLOAT  # beside narrow integers too
    # NumPy's own booleans differ from others only among themselves.
    return type, max(min(x.origin, Origin.ITEM) if x.type is BOOL is not type else x.origin for x in numbers)


def numpy_type(integers: Sequence[Scalar]) -> Type | None:
    """The type in which NumPy would compute; None where it refuses a Python integer as too large for that."""
    if any(x.wide and x.wide.size < x.type.size for x in integers):
        return None
    type = promoted([x.type for x in integers if x.origin >= Origin.ITEM] or [I64])
    weak = [x for x in integers if x.origin < Origin.ITEM and x.type is not BOOL]
    type = I64 if type is BOOL and weak else type
    fits = (x.type in (I64, type) if x.literal is None else holds(type, x.literal, x.literal) for x in weak)
    return type if all(fits) else None


def wrap_of(type: Type, origin: Origin) -> Wrap:
    if type in (U64, U128):
        return Wrap(type, False)
    return Wrap(U128 if type is I128 else U64, True if origin >= Origin.ITEM and type.kind[0] == "i" else None)


def wide_type(integers: Sequence[Scalar]) -> Type:
    """Unsigned if all are, or if one came from a uint64. Only an item of 128 bits asks for that many."""
    wishes = [
        x.wide or (x.type if x.type.size > 8 and x.origin >= Origin.ITEM else U64 if is_unsigned(x.type) else I64)
        for x in integers
    ]
    if I128 in wishes or U128 in wishes:
        return promoted(wishes)
    return U64 if I64 not in wishes or any(x.type is U64 for x in integers) else I64


def choice(numbers: Sequence[Scalar], dialect: Dialect) -> tuple[Type, Origin, Type | None]:
    """The type, origin and `wide` of a value that may be any of `numbers`."""
    type, origin = common(numbers, dialect, is_choice=True)
    is_wide = type in LIMITS and (type.size > 8 or any(x.wide for x in numbers))
    if type in LIMITS and origin is Origin.NUMPY and numpy_type(numbers) is None:
        origin = Origin.ITEM
    return type, origin, wide_type(numbers) if is_wide else None
