"""What `_rewrite` puts around operations, since Numba's own rules for integers give wrong values without an error.

Numba computes in uint64 whenever both operands are unsigned, so a difference of bytes wraps at 2^64; it reads a uint64
beside a signed integer as signed, or rounds both to float64; and it never wraps in a narrow type that was asked for.
Each function here converts one operand so that Numba's rule is right, and leaves all but numbers alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype, from_dtype

from warpfold._operators.numba.exceptions import Reason, require

SHIFTS = ("<<", ">>")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_GROWING = ("*", "<<", "**")

Check = Callable[[Any], bool] | None


def _is_integer(kind: Any) -> bool:
    return isinstance(kind, types.Integer)


def _is_whole(kind: Any) -> bool:
    return isinstance(kind, (types.Integer, types.Boolean))


def _is_signed(kind: Any) -> bool:
    return _is_integer(kind) and kind.signed


def _not_negative(value: Any) -> Any:
    return value >= 0


def _within_word(count: Any) -> Any:
    return 0 <= count <= 63


def _fits_int64(value: Any) -> Any:
    return -(2.0**63) <= value < 2.0**63


def _has_no_top_bit(value: Any) -> Any:
    return np.int64(value) >= 0


def _fits_real(value: Any) -> Any:
    return value <= np.uint64(2**53)


_REASONS = {
    _fits_real: Reason.TOO_LARGE,
    _not_negative: Reason.NEGATIVE,
    _within_word: Reason.SHIFT,
    _fits_int64: Reason.TOO_LARGE,
    _has_no_top_bit: Reason.TOO_LARGE,
}


def _apply(context: Any, builder: Any, check: Callable[[Any], bool], value: Any, kind: Any) -> None:
    holds = context.compile_internal(builder, check, types.boolean(types.unliteral(kind)), [value])
    require(context, builder, holds, _REASONS[check])


def _converting(kinds: tuple[Any, ...], position: int, to: Any, check: Check = None) -> tuple[Any, Any]:
    """The signature and the code of an intrinsic that gives one of its arguments as the type `to`."""
    given = kinds[position]

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value = arguments[position]
        if check is not None:
            _apply(context, builder, check, value, given)
        if to == given:
            return impl_ret_borrowed(context, builder, given, value)
        return context.cast(builder, value, given, to)

    return to(*kinds), generate


def _passing(convert: Callable[..., Any], position: int) -> Any:
    """An intrinsic that tells which argument it passes on."""
    made = intrinsic(convert)
    made.warpfold_position = position
    return made


def _operand_type(symbol: str, left: Any, right: Any, position: int) -> tuple[Any, Check]:
    own = (left, right)[position]
    if not (_is_whole(left) and _is_whole(right)) or not (_is_integer(left) or _is_integer(right)):
        return own, None
    if position == 1 and symbol in SHIFTS:
        return types.uint64 if left == types.uint64 else types.int64, _within_word
    if position == 1 and symbol == "**":
        return own, _not_negative if _is_signed(own) else None
    deciding = (left,) if symbol in (*SHIFTS, "**") else (left, right)
    passes_int64 = symbol in _GROWING and all(each == types.uint32 for each in deciding)
    if types.uint64 in deciding or passes_int64:
        return types.uint64, _not_negative if _is_signed(own) and symbol != "&" else None
    return own if _is_signed(own) else types.int64, None


def _compared(kinds: tuple[Any, Any], position: int) -> tuple[Any, Any]:
    """For a uint64 and a signed integer. If that is negative, they are compared as 1 and 0."""
    signed = 0 if _is_signed(kinds[0]) else 1

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = context.cast(builder, arguments[signed], kinds[signed], types.int64)
        own = wide if position == signed else arguments[position]
        return builder.select(builder.icmp_signed("<", wide, wide.type(0)), wide.type(int(position != signed)), own)

    return types.uint64(*kinds), generate


@cache
def operand(symbol: str, position: int) -> Any:
    """Of the left and the right operand of an operator, gives the one at `position`."""

    def convert(_context: Any, left: Any, right: Any) -> Any:
        if symbol in COMPARISONS and types.uint64 in (left, right) and (_is_signed(left) or _is_signed(right)):
            return _compared((left, right), position)
        return _converting((left, right), position, *_operand_type(symbol, left, right, position))

    return _passing(convert, position)


@cache
def wrapped(is_weak: tuple[bool, bool]) -> Any:
    """Of a result and its two operands, gives the result in NumPy's type. Python's own numbers are weak."""

    def convert(_context: Any, result: Any, left: Any, right: Any) -> Any:
        to = result
        if _is_integer(result) and _is_whole(left) and _is_whole(right):
            typed = [
                as_dtype(types.unliteral(kind)) for kind, weak in zip((left, right), is_weak, strict=True) if not weak
            ]
            common = np.result_type(*typed)
            to = from_dtype(common) if common.kind in "iu" else result
        return _converting((result, left, right), 0, to)

    return _passing(convert, 0)


@intrinsic  # type: ignore[untyped-decorator]
def for_int(_context: Any, value: Any) -> Any:
    """The argument of `int`, which in Numba keeps a narrow type."""
    if isinstance(value, types.Float):
        return _converting((value,), 0, value, _fits_int64)
    return _converting((value,), 0, types.int64 if _is_whole(value) and value != types.uint64 else value)


@intrinsic  # type: ignore[untyped-decorator]
def for_float(_context: Any, value: Any) -> Any:
    """The argument of `float`, which in Numba keeps a float32."""
    return _converting((value,), 0, types.float64 if isinstance(value, types.Float) else value)


@intrinsic  # type: ignore[untyped-decorator]
def made_whole(_context: Any, result: Any, value: Any) -> Any:
    """The result of `round`, `math.floor` or their like, for which Numba makes an integer a real first."""
    if _is_integer(value):
        return _converting((result, value), 1, value if value == types.uint64 else types.int64)
    whole = types.int64 if isinstance(result, types.Float) else result  # numba-cuda's `floor` gives a real

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if isinstance(value, types.Float):
            _apply(context, builder, _fits_int64, arguments[1], value)
        return impl_ret_borrowed(context, builder, whole, context.cast(builder, arguments[0], result, whole))

    return whole(result, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def start_of_sum(_context: Any, items: Any) -> Any:
    """Numba's own is an int64, which would make a sum of uint64 signed."""
    kind = types.uint64 if getattr(items, "dtype", None) == types.uint64 else types.int64
    return kind(items), lambda context, *_: context.get_constant(kind, 0)


@intrinsic  # type: ignore[untyped-decorator]
def check_item(_context: Any, container: Any, value: Any) -> Any:
    """For one that goes into a list, whose items Numba may have made signed, or real."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if isinstance(container, types.List) and value == types.uint64 and container.dtype != value:
            _apply(
                context, builder, _has_no_top_bit if _is_signed(container.dtype) else _fits_real, arguments[1], value
            )
        return context.get_dummy_value()

    return types.none(container, value), generate


def _not_zero(_dividend: Any, divisor: Any) -> None:
    if divisor == 0:
        raise ZeroDivisionError


def _in_domain(result: Any, first: Any, last: Any) -> None:
    if math.isnan(result) and not (math.isnan(first) or math.isnan(last)):
        raise ValueError
    if math.isinf(result) and math.isfinite(first) and math.isfinite(last):
        raise OverflowError


def _checking(kinds: tuple[Any, ...], check: Callable[..., None]) -> tuple[Any, Any]:
    """The signature and the code of an intrinsic that passes its arguments to `check`, if they are real numbers."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if all(_is_whole(each) or isinstance(each, types.Float) for each in kinds):
            reals = [context.cast(builder, *each, types.float64) for each in zip(arguments, kinds, strict=True)]
            context.compile_internal(builder, check, types.none(*[types.float64] * len(kinds)), reals)
        return context.get_dummy_value()

    return types.none(*kinds), generate


@intrinsic  # type: ignore[untyped-decorator]
def check_divisor(_context: Any, dividend: Any, divisor: Any) -> Any:
    return _checking((dividend, divisor), _not_zero)


@intrinsic  # type: ignore[untyped-decorator]
def check_domain(_context: Any, result: Any, first: Any, last: Any) -> Any:
    """For a function of `math`, with its first and last arguments."""
    return _checking((result, first, last), _in_domain)
