"""Python's operators on numbers and tuples."""

from __future__ import annotations

import operator
from collections.abc import Iterable

from warpfold._translate import integers
from warpfold._translate.convert import as_tuple, convert, loaded, number, parts, truth
from warpfold._translate.errors import TranslationError, beyond
from warpfold._translate.helpers import suffix
from warpfold._translate.promotion import PART, arithmetic, inexact, unified
from warpfold._translate.values import (
    LIMITS,
    NONE,
    Group,
    Scalar,
    Static,
    Value,
    boolean,
    describe,
    integer,
    narrowest_from,
    real,
)
from warpfold._translate.writer import Writer
from warpfold._types import BOOL, F64, I64, U64, Type

COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}
_LARGEST_UNROLLED_POWER = 64


def _complex(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    if symbol in "+-":
        return w.pair(a.type, f"{a}.re {symbol} {b}.re", f"{a}.im {symbol} {b}.im")
    if symbol == "*":
        return w.pair(a.type, f"{a}.re * {b}.re - {a}.im * {b}.im", f"{a}.re * {b}.im + {a}.im * {b}.re")
    return w.let(a.type, w.helper("complex_divide" if symbol == "/" else "complex_power", a.type, a, b))


def _real(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    if symbol == "**":
        return w.let(a.type, f"pow{suffix(a.type)}({a}, {b})")
    if symbol in ("//", "%"):
        return w.let(a.type, w.helper("real_modulo" if symbol == "%" else "real_floor_divide", a.type, a, b))
    return w.let(a.type, f"{a} {symbol} {b}")


def _by_squaring(w: Writer, base: Scalar, exponent: int) -> Scalar:
    if exponent <= 0:
        one = convert(w, integer(1), base.type)
        return numeric(w, "/", one, _by_squaring(w, base, -exponent)) if exponent else one
    if exponent == 1:
        return base
    half = _by_squaring(w, base, exponent // 2)
    square = numeric(w, "*", half, half)
    return numeric(w, "*", square, base) if exponent & 1 else square


def _power(w: Writer, a: Scalar, b: Scalar, type: Type) -> Scalar:
    if b.type in LIMITS and a.type not in LIMITS and a.type not in PART:
        type = a.type
    if b.literal is not None and (b.type in LIMITS or b.literal == 2):
        type = F64 if type in LIMITS and b.literal < 0 else type
        if abs(b.literal) <= _LARGEST_UNROLLED_POWER:
            return _by_squaring(w, convert(w, a, type), int(b.literal))
    if type in LIMITS:
        return integers.binary(w, "**", a, b)
    if type in PART:
        return _complex(w, "**", convert(w, a, type), convert(w, b, type))
    work = inexact(a.type, b.type) if a.type not in LIMITS else type  # f32 would lose a large exponent's parity
    return convert(w, _real(w, "**", convert(w, a, work), convert(w, b, work)), type)


def numeric(w: Writer, symbol: str, left: Value, right: Value) -> Scalar:
    a, b = number(w, left), number(w, right)
    type = arithmetic(a.type, b.type)
    if symbol == "**":
        return _power(w, a, b, type)
    if type in LIMITS and symbol not in "/@":
        return integers.binary(w, symbol, a, b)
    if symbol not in (("+", "-", "*", "/") if type in PART else ("+", "-", "*", "/", "//", "%")):
        raise TranslationError(f"`{symbol}` does not apply to {a.type} and {b.type}")
    type = F64 if type in LIMITS else type
    return (_complex if type in PART else _real)(w, symbol, convert(w, a, type), convert(w, b, type))


def binary(w: Writer, symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Group) and left.kind == "tuple" and not left.table:  # with one, it may be an array field
        if symbol == "+" and isinstance(right, Group) and right.kind == "tuple" and not right.table:
            return Group("tuple", left.parts + right.parts)
        if symbol == "*" and isinstance(right, Scalar) and right.type in LIMITS and right.literal is not None:
            return Group("tuple", left.parts * right.literal)
    return numeric(w, symbol, left, right)


def unary(w: Writer, symbol: str, value: Value) -> Scalar:
    if symbol == "bool":
        return truth(w, value)
    if symbol == "not":
        x = truth(w, value)
        return w.test(f"!{x}") if x.literal is None else boolean(not x.literal)
    x = number(w, value)
    type = arithmetic(x.type)
    if symbol == "+":
        return convert(w, x, type)
    if x.type is BOOL and symbol == "~":
        return unary(w, "not", x)
    if x.type in LIMITS:
        made = integers.binary(w, "-", integer(0 if symbol == "-" else -1), x)
        return convert(w, convert(w, made, x.type) if type is U64 else made, type)  # unsigned: in its own width
    if symbol == "~":
        raise TranslationError(f"`~` does not apply to {x.type}")
    if x.literal is not None:
        return real(-x.literal, type)
    return w.pair(type, f"-{x}.re", f"-{x}.im") if type in PART else w.let(type, f"-{x}")


def fold(w: Writer, symbol: str, values: Iterable[Value]) -> Scalar:
    """`all` for "&", and `any` for "|"."""
    made = boolean(symbol == "&")
    for value in values:
        made = integers.binary(w, symbol, made, truth(w, value))
    return made


def _compare_tuples(w: Writer, symbol: str, a: Group, b: Group) -> Scalar:
    made = boolean(getattr(operator, COMPARISONS[symbol])(len(a.parts), len(b.parts)))
    for x, y in reversed(list(zip(a.parts, b.parts, strict=False))):
        differing = boolean(symbol == "!=") if symbol in ("==", "!=") else compare(w, symbol, x, y)
        made = w.test(f"{compare(w, '==', x, y)} ? {made} : {differing}")
    return made


def compare(w: Writer, symbol: str, left: Value, right: Value) -> Scalar:
    left, right = loaded(w, left), loaded(w, right)
    if symbol in ("==", "!=") and (isinstance(left, Static) or isinstance(right, Static)):
        if NONE in (left, right):
            return boolean((left is right) == (symbol == "=="))
        if isinstance(left, Static) and isinstance(right, Static):
            return boolean((left.value == right.value) == (symbol == "=="))
    if (first := as_tuple(left)) and (second := as_tuple(right)):
        return _compare_tuples(w, symbol, first, second)
    a, b = number(w, left), number(w, right)
    type = arithmetic(a.type, b.type)
    if a.literal is not None and b.literal is not None:
        return boolean(getattr(operator, COMPARISONS[symbol])(a.literal, b.literal))
    if type in LIMITS:
        return integers.compare(w, symbol, a, b)
    if type not in PART:
        for x, y in ((a, b), (b, a)):  # a constant that f32 holds need not widen the other side
            if x.type is not F64 and x.type not in LIMITS and y.literal is not None:
                type = x.type if convert(w, y, x.type).literal == y.literal else type
        return w.test(f"{convert(w, a, type)} {symbol} {convert(w, b, type)}")
    if symbol not in ("==", "!="):
        raise TranslationError(f"`{symbol}` does not apply to complex numbers")
    return _compare_tuples(w, symbol, *(Group("tuple", parts(convert(w, each, type))) for each in (a, b)))


def identical(w: Writer, left: Value, right: Value) -> Scalar:
    if NONE in (left, right):
        return boolean(left is right)
    if all(isinstance(each, Scalar) and each.type is BOOL for each in (left, right)):
        return compare(w, "==", left, right)
    raise beyond("`is`, other than with None or between booleans,")


def contains(w: Writer, item: Value, container: Value) -> Scalar:
    if isinstance(container, Group) and container.kind == "range":
        start, stop, step = container.parts
        rising = fold(w, "&", [compare(w, "<=", start, item), compare(w, "<", item, stop)])
        falling = fold(w, "&", [compare(w, "<", stop, item), compare(w, "<=", item, start)])
        on_step = compare(w, "==", numeric(w, "%", numeric(w, "-", item, start), step), integer(0))
        return w.test(f"({step} > 0 ? {rising} : {falling}) & {on_step}")
    group = container if isinstance(container, Group) and container.kind == "set" else as_tuple(loaded(w, container))
    if group is None:
        raise beyond(f"`in` {describe(container)}")
    return fold(w, "|", [compare(w, "==", item, each) for each in group.parts])


def extreme(w: Writer, name: str, left: Value, right: Value) -> Scalar:
    """`name` is "min" or "max". NaN wins."""
    a, b = number(w, left), number(w, right)
    type = unified((a, b))
    if type in PART:
        raise TranslationError(f"`{name}` does not apply to complex numbers")
    if type not in LIMITS:
        return w.let(type, f"wf_{name}imum_{type.kind}({convert(w, a, type)}, {convert(w, b, type)})")
    pick = min if name == "min" else max
    bounds = pick(a.low, b.low), pick(a.high, b.high)
    type = U64 if type is I64 and bounds[1] > LIMITS[I64][1] else type
    width = max(a.width, b.width)
    cast = f"({(narrowest_from(width, min(a.low, b.low), max(a.high, b.high)) or type).c_name})"
    return w.let(type, f"{compare(w, '<' if name == 'min' else '>', b, a)} ? {cast}{b} : {cast}{a}", bounds, width)
