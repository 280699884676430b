"""Integer arithmetic: Python's results, wrapped into the result's type, in the narrowest C type that gives them."""

from __future__ import annotations

import operator
from collections.abc import Callable

from warpfold._translate.convert import convert
from warpfold._translate.promotion import UNSIGNED_OF, arithmetic
from warpfold._translate.values import LIMITS, Scalar, holds, integer, narrowest, narrowest_from
from warpfold._translate.writer import Writer
from warpfold._types import BOOL, I32, I64, I128, Type

_EXACT: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "//": lambda a, b: a // b if b else 0,
    "%": lambda a, b: a % b if b else 0,
}


def common(*operands: Scalar) -> Type | None:
    return narrowest(min(each.low for each in operands), max(each.high for each in operands))


def magnitude(x: Scalar, unsigned: Type) -> str:
    cast = f"({unsigned.c_name}){x}"
    return cast if x.low >= 0 else f"({x} < 0 ? 0 - {cast} : {cast})"


def _wrapping(w: Writer, symbol: str, a: Scalar, b: Scalar, type: Type, bounds: tuple[int, int]) -> Scalar:
    work = narrowest_from(max(a.width, b.width), min(a.low, b.low, bounds[0]), max(a.high, b.high, bounds[1]))
    if work is None or work.size > type.size:
        work = UNSIGNED_OF[type]
    return w.let(type, f"({work.c_name}){a} {symbol} ({work.c_name}){b}", bounds, work.size)


def _ring(w: Writer, symbol: str, a: Scalar, b: Scalar, type: Type) -> Scalar:
    corners = [_EXACT[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return _wrapping(w, symbol, a, b, type, (min(corners), max(corners)))


def _bitwise(w: Writer, symbol: str, a: Scalar, b: Scalar, type: Type) -> Scalar:
    if type is BOOL:
        return w.test(f"{a} {symbol} {b}")
    top = 1 << max(max(each.high, ~each.low).bit_length() for each in (a, b))
    masks = [each.high for each in (a, b) if each.low >= 0]
    bounds = (0, min(masks)) if symbol == "&" and masks else (0 if len(masks) == 2 else -top, top - 1)
    return _wrapping(w, symbol, a, b, type, bounds)


def _shift(w: Writer, symbol: str, a: Scalar, count: Scalar, type: Type) -> Scalar:
    """A negative count acts as a huge one."""
    bits = 8 * type.size
    in_range = count.low >= 0 and count.high < bits
    counts = (count.low, count.high) if in_range else (0, bits)
    corners = [x << n if symbol == "<<" else x >> n for x in (a.low, a.high) for n in counts]
    bounds = min(corners), max(corners)
    work = narrowest_from(a.width, min(a.low, bounds[0]), max(a.high, bounds[1])) or type
    if work.size > type.size or (in_range and count.high >= 8 * work.size):
        work = type
    bits, sign = 8 * work.size, f"-({work.c_name})({a} < 0)" if symbol == ">>" and a.low < 0 else "0"
    text = f"({work.c_name})(({(UNSIGNED_OF[work] if symbol == '<<' else work).c_name}){a} {symbol} {count})"
    if not in_range:
        text = f"({UNSIGNED_OF[common(count) or I128].c_name}){count} < {bits} ? {text} : {sign}"
    return w.let(type, text, bounds if in_range else (min(bounds[0], 0), max(bounds[1], 0)), work.size)


def _divide(w: Writer, symbol: str, a: Scalar, b: Scalar, type: Type) -> Scalar:
    is_rest, natural = symbol == "%", a.low >= 0 and b.low >= 0
    if b.literal is not None and b.literal > 0 and b.literal.bit_count() == 1:
        if is_rest:
            return _bitwise(w, "&", a, integer(b.literal - 1, b.type), type)
        shifted = _shift(w, ">>", a, integer(b.literal.bit_length() - 1), arithmetic(a.type))
        if b.literal.bit_length() <= 8 * shifted.type.size:
            return convert(w, shifted, type)
    if is_rest:
        bounds = min(b.low + 1, 0), max(b.high - 1, 0)
    elif b.low > 0:
        bounds = min(a.low // b.low, 0), max(a.high // b.low, 0)
    else:
        bounds = (0, a.high) if natural else (min(a.low, -a.high), max(a.high, -a.low))
    low, high = min(a.low, b.low), max(a.high, b.high)
    name = "modulo" if is_rest else "floor_divide"
    work = narrowest(low, high)
    if work is None or work.size > type.size:
        work = UNSIGNED_OF[type]
        text = w.helper(f"mixed_{name}", work, magnitude(a, work), magnitude(b, work), f"{a} < 0", f"{b} < 0")
    elif natural:
        cast = f"({UNSIGNED_OF[work].c_name})"
        text = f"{'' if b.low else f'{b} == 0 ? 0 : '}{cast}{a} {symbol[0]} {cast}{b}"
    elif b.literal is not None and b.literal > 0:  # for a negative a, a // b is ~(~a // b)
        sign, unsigned = f"-({work.c_name})({a} < 0)", f"({UNSIGNED_OF[work].c_name})"
        text = f"({work.c_name})({unsigned}({a} ^ {sign}) / {unsigned}{b}) ^ {sign}"
        if is_rest:
            text = f"{unsigned}{a} - {unsigned}({text}) * {unsigned}{b}"
    else:
        text = w.helper(name, work, a, b)
        if work.size < type.size and not is_rest and a.low == LIMITS[work][0]:
            text = f"{b} == -1 ? -({(I64 if work is I32 else I128).c_name}){a} : {text}"
    made = w.let(type, text, bounds, work.size)
    if is_rest and made.literal is None and b.low > 0 and holds(work, low, high):
        made.zero_with = f"({work.c_name}){a} % ({work.c_name}){b}"
    return made


def _power(w: Writer, a: Scalar, b: Scalar, type: Type) -> Scalar:
    """A negative exponent truncates the fraction."""
    text = w.helper("integer_power", UNSIGNED_OF[type], a, b)
    return w.let(type, text if b.low >= 0 else f"{b} < 0 && {magnitude(a, UNSIGNED_OF[type])} != 1 ? 0 : {text}")


def binary(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    type = BOOL if symbol in "&|^" and a.type is b.type is BOOL else arithmetic(a.type, b.type)
    if symbol == "**":
        return _power(w, a, b, type)
    if symbol in ("<<", ">>"):
        return _shift(w, symbol, a, b, arithmetic(a.type))
    if a.literal is not None and b.literal is not None:
        return integer(_EXACT[symbol](a.literal, b.literal), type)
    made = (_ring if symbol in "+-*" else _bitwise if symbol in "&|^" else _divide)(w, symbol, a, b, type)
    if made.literal is None and all(each.pin or each.literal is not None for each in (a, b)):
        made.pin = lambda: integer(_EXACT[symbol](a.known() or 0, b.known() or 0), type).low
    return made


def compare(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Exact, whatever the signs."""
    if symbol in ("==", "!=") and b.literal == 0:
        return w.test(f"{a.zero_with} {symbol} 0")
    work = narrowest_from(max(a.width, b.width), min(a.low, b.low), max(a.high, b.high))
    if work and work.size <= max(a.type.size, b.type.size, 8):
        return w.test(f"({work.c_name}){a} {symbol} ({work.c_name}){b}")
    unsigned = UNSIGNED_OF[arithmetic(a.type, b.type)]
    signed, if_negative = (a, symbol in ("<", "<=", "!=")) if a.low < 0 else (b, symbol in (">", ">=", "!="))
    return w.test(f"{signed} < 0 ? {if_negative:d} : ({unsigned.c_name}){a} {symbol} ({unsigned.c_name}){b}")


def absolute(w: Writer, x: Scalar) -> Scalar:
    if x.low >= 0:
        return x
    unsigned = UNSIGNED_OF[common(x) or I128]
    bounds = (0, max(x.high, -x.low))
    return w.let(x.type, magnitude(x, unsigned), bounds, x.width)
