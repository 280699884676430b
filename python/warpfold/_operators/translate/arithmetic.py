"""Python's operators on numbers and tuples."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from warpfold._arrays.item_types import BOOL, F32, F64, I8, I64, U64, Type
from warpfold._operators.translate import ir
from warpfold._operators.translate.convert import (
    as_matrix,
    as_tuple,
    constant,
    convert,
    known,
    loaded,
    number,
    operand,
    parts,
    truth,
)
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import INT, LIMITS, Node
from warpfold._operators.translate.promotion import HALVES, PART, choice, common, numpy_type, wide_type, wrap_of
from warpfold._operators.translate.values import (
    NONE,
    Group,
    Origin,
    Scalar,
    Source,
    Static,
    Value,
    boolean,
    describe,
    integer,
)
from warpfold._operators.translate.writer import Writer
from warpfold._runtime.tracing import recorded

COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}
# Each symbol's operation in the intermediate form, and in Python.
_OPERATIONS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "+": ("add", operator.add),
    "-": ("sub", operator.sub),
    "*": ("mul", operator.mul),
    "/": ("div", operator.truediv),
    "//": ("floordiv", operator.floordiv),
    "%": ("mod", operator.mod),
    "**": ("pow", operator.pow),
    "<<": ("shl", operator.lshift),
    ">>": ("shr", operator.rshift),
    "&": ("and", operator.and_),
    "|": ("or", operator.or_),
    "^": ("xor", operator.xor),
}
_BITWISE, _SHIFTS = ("&", "|", "^"), ("<<", ">>")
_REAL_FORMULAS = {"//": "floor_divide", "%": "remainder"}
_COMPLEX_FORMULAS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}
_LARGEST_UNROLLED_POWER = 64
_MOST_FOLDED_BITS = 1 << 14


def formula(w: Writer, name: str, *arguments: Value) -> Value:
    """Translates a call of a function of formulas.py."""
    from warpfold._operators.translate import frame  # which needs this module

    return frame.inline_formula(w, name, arguments)


# ---- Constants ----


def _evaluate(symbol: str, a: Any, b: Any) -> int | float | None:
    """Python's result, unless it would raise, take long or be complex."""
    if (
        symbol in ("**", "<<")
        and isinstance(a, int)
        and b * (a.bit_length() if symbol == "**" else 1) > _MOST_FOLDED_BITS
    ):
        return None
    try:
        made = _OPERATIONS[symbol][1](a, b)
    except (ArithmeticError, ValueError, TypeError):
        return None
    return made if isinstance(made, int | float) else None


@lru_cache(maxsize=256)
def _is_ordinary(symbol: str, a: int, b: int) -> bool:
    """Whether the operator's own code gives what Python would."""
    made = _evaluate(symbol, a, b)
    return made is None or (isinstance(made, int) and LIMITS[I64][0] <= made <= LIMITS[U64][1])


def _source(x: Scalar) -> Source | None:
    return Source(f"({x.literal})", x.literal) if x.type in LIMITS and x.literal is not None else x.source


def _folded(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Value | None:
    """Of two of Python's numbers. Captured ones count as constants in the likes of `10 ** -k` and `1 << bits`."""
    x, y = a.literal, b.literal
    if (x is None or y is None) and symbol in ("**", "<<") and (left := _source(a)) and (right := _source(b)):
        if _is_ordinary(symbol, left.value, right.value):
            w.captures.require(
                f"{w.captures.name(recorded(_is_ordinary))}({symbol!r}, {left.expression}, {right.expression})"
            )
        else:
            x, y = known(w, a), known(w, b)
    made = None if x is None or y is None else _evaluate(symbol, x, y)
    if made is None:
        return None
    return constant(w, bool(made) if symbol in _BITWISE and a.type is b.type is BOOL else made)


# ---- Integers ----


def _by_squaring(base: Scalar, exponent: int, multiply: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    if exponent == 1:
        return base
    half = _by_squaring(base, exponent // 2, multiply)
    return multiply(multiply(half, half), base) if exponent & 1 else multiply(half, half)


def exact(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Python's result for two integers, whatever their origin."""
    if symbol == "%" and b.literal == 1 << 64:  # as hashes are written; that constant alone would ask for 128 bits
        symbol, b = "&", integer(b.literal - 1)
    typed = (a,) if symbol in _SHIFTS and a.origin >= Origin.ITEM else (a, b)
    type, origin = common(typed, w.dialect)
    if type is BOOL and symbol in _BITWISE:
        return Scalar({"&": w.both, "|": w.either, "^": w.differ}[symbol](a.node, b.node), BOOL, origin)
    type = I64 if type is BOOL else type
    only_masks = symbol in _BITWISE and (type.size < 8 or type is I64) and not (a.wide or b.wide)
    made = Scalar(a.node, type, min(origin, Origin.ITEM), None if only_masks else wide_type(typed))
    left, right = _source(a), _source(b)
    value = _evaluate(symbol, left.value, right.value) if left and right else None
    if isinstance(value, int) and a.literal is not None and b.literal is not None:
        return made.holding(ir.constant(value))
    if symbol == "**" and b.literal is not None and 2 <= b.literal <= _LARGEST_UNROLLED_POWER:
        return made.holding(_by_squaring(a, b.literal, lambda x, y: exact(w, "*", x, y)).node)
    if symbol == "**":
        w.require(compare(w, ">=", b, integer(0)).node, b.node, "an integer to a negative power needs a real base")
    made.node = w.emit(_OPERATIONS[symbol][0], INT, a.node, b.node, detail=wrap_of(type, origin))
    if left and right and isinstance(value, int):
        made.source = Source(f"({left.expression} {symbol} {right.expression})", value)
    return made


def as_numpy(w: Writer, made: Scalar, operands: Sequence[Scalar]) -> Scalar:
    """Wraps an exact result into the type in which NumPy computes with these integers.

    It stays exact if one of them has outgrown its type already, and none is NumPy's own.
    """
    origin, type = max(common(operands, w.dialect)[1], Origin.ITEM), numpy_type(operands)
    if type is None or (origin is Origin.ITEM and any(x.wide and x.origin is origin for x in operands)):
        return made.of(Origin.ITEM)
    if type is BOOL and made.type is not BOOL:
        type = I8
    narrowed = convert(w, made, type).of(origin)
    if made.source and ir.holds(type, made.source.value, made.source.value):
        narrowed.source = made.source
    return narrowed


def _numpy_integers(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    if a.type is b.type is BOOL and symbol in "+*-":
        if symbol == "-":
            return exact(w, symbol, a, b)
        symbol = "|" if symbol == "+" else "&"
    return as_numpy(w, exact(w, symbol, a, b), (a, b))


def meet_as_reals(a: Scalar, b: Scalar, least: Origin) -> bool:
    """NumPy has no integer type for a uint64 with a signed integer."""
    plain = all(x.origin >= least and not x.wide for x in (a, b))
    return plain and U64 in (a.type, b.type) and "i" in (a.type.kind[0], b.type.kind[0])


# ---- Reals and complex numbers ----


def rounded(w: Writer, made: Value, type: Type, origin: Origin) -> Scalar:
    """The result of an operation on `operand`s."""
    return convert(w, made, type).of(origin)


def _inexact(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Of two operands of one type."""
    if a.type in PART and symbol in _COMPLEX_FORMULAS:
        return number(w, formula(w, f"complex_{_COMPLEX_FORMULAS[symbol]}", a, b))
    if a.type in PART or symbol in (*_BITWISE, *_SHIFTS):
        raise TranslationError(f"`{symbol}` does not apply to {a.type}")
    if symbol in _REAL_FORMULAS:
        return number(w, formula(w, _REAL_FORMULAS[symbol], a, b))
    if symbol == "**":
        return Scalar(w.emit("call", a.type, a.node, b.node, detail="pow"))
    return Scalar(w.emit(_OPERATIONS[symbol][0], a.type, a.node, b.node))


def _small_power(w: Writer, base: Scalar, exponent: int) -> Scalar:
    one = convert(w, integer(1), base.type)
    made = _by_squaring(base, abs(exponent), lambda x, y: _inexact(w, "*", x, y)) if exponent else one
    return _inexact(w, "/", one, made) if exponent < 0 else made


def numeric(w: Writer, symbol: str, left: Value, right: Value, is_ufunc: bool = False) -> Scalar:
    a, b = number(w, left), number(w, right)
    if symbol not in _OPERATIONS:
        raise TranslationError(f"`{symbol}` does not apply to {a.type} and {b.type}")
    type, origin = common((a, b), w.dialect)
    origin = max(origin, Origin.ITEM) if is_ufunc else origin
    if origin is Origin.PYTHON and (made := _folded(w, symbol, a, b)):
        return number(w, made)
    if type in LIMITS:
        is_fraction = symbol == "/" or (symbol == "**" and (b.literal or 0) < 0)
        is_mixed = meet_as_reals(a, b, Origin.ITEM if is_ufunc else Origin.NUMPY)
        if not is_fraction and not (is_mixed and symbol not in (*_BITWISE, *_SHIFTS)):
            return (_numpy_integers if is_ufunc or origin is Origin.NUMPY else exact)(w, symbol, a, b)
        type = F64
    exponent = b.literal if symbol == "**" and (b.type in LIMITS or b.literal == 2) else None
    if exponent is not None and abs(exponent) <= _LARGEST_UNROLLED_POWER:
        return rounded(w, _small_power(w, operand(w, a, type), int(exponent)), type, origin)
    return rounded(w, _inexact(w, symbol, operand(w, a, type), operand(w, b, type)), type, origin)


def entry_by_entry(w: Writer, function: Callable[..., Value], *operands: Value) -> Value:
    """`function` of the operands, or of their entries if one is a matrix."""
    if not any(map(as_matrix, operands)):
        return function(*operands)
    from warpfold._operators.translate import matrices  # which needs this module

    return matrices.entry_by_entry(w, function, operands)


def binary(w: Writer, symbol: str, left: Value, right: Value) -> Value:
    if symbol == "@" or as_matrix(left) or as_matrix(right):
        from warpfold._operators.translate import matrices  # which needs this module

        return matrices.binary(w, symbol, left, right)
    if isinstance(left, Group) and left.kind == "tuple" and not left.table:  # with one, it may be an array field
        if symbol == "+" and isinstance(right, Group) and right.kind == "tuple" and not right.table:
            return Group("tuple", left.parts + right.parts)
        if symbol == "*" and isinstance(right, Scalar) and right.type in LIMITS and right.literal is not None:
            return Group("tuple", left.parts * right.literal)
    return numeric(w, symbol, left, right)


def unary(w: Writer, symbol: str, value: Value, is_ufunc: bool = False) -> Scalar:
    if symbol in ("bool", "not"):
        node = truth(w, value).node
        return Scalar(w.negation(node) if symbol == "not" else node, origin=Origin.PYTHON)
    x = number(w, value)
    if x.type is BOOL and symbol == "~":
        return x.holding(w.negation(x.node))
    if x.type is BOOL and symbol == "+" and is_ufunc:
        return x
    if x.type in LIMITS:
        made = exact(w, "-" if symbol in "-~" else "+", integer(-1 if symbol == "~" else 0), x)
        if is_ufunc or x.origin is Origin.NUMPY:
            return as_numpy(w, made, (x,))
        if made.literal is not None and x.origin is Origin.PYTHON:
            return integer(made.literal)
        made.wide = wide_type((x,))
        return made
    if symbol == "~":
        raise TranslationError(f"`~` does not apply to {x.type}")
    if symbol == "+":
        return x
    if x.type in PART:
        return x.holding(w.emit("pack", x.type, *(unary(w, "-", each).node for each in parts(x))))
    if x.literal is not None:
        return x.holding(ir.constant(-x.literal, x.type))
    work = operand(w, x, x.type)
    return rounded(w, Scalar(w.emit("neg", work.type, work.node)), x.type, x.origin)


def absolute(w: Writer, value: Value, is_ufunc: bool = False) -> Scalar:
    x = number(w, value)
    if x.type not in LIMITS:
        nodes = [operand(w, each, each.type).node for each in (parts(x) if x.type in PART else (x,))]
        made = w.emit("call", nodes[0].type, *nodes, detail="hypot" if x.type in PART else "fabs")
        return rounded(w, Scalar(made), PART.get(x.type, x.type), x.origin)
    if x.type is BOOL:
        return x if is_ufunc else Scalar(x.node, I8, x.origin)
    if x.literal is not None and x.origin is Origin.PYTHON:
        return integer(abs(x.literal))
    size = x.holding(w.emit("abs", INT, x.node, detail=wrap_of(x.type, x.origin)))
    return as_numpy(w, size, (x,)) if is_ufunc or x.origin is Origin.NUMPY else size


# ---- Comparisons ----


def fold(w: Writer, symbol: str, values: Iterable[Value]) -> Scalar:
    """`all` for "&", and `any` for "|"."""
    node = boolean(symbol == "&").node
    for value in values:
        node = (w.both if symbol == "&" else w.either)(node, truth(w, value).node)
    return Scalar(node, origin=Origin.PYTHON)


def compare_tuples(w: Writer, symbol: str, a: Sequence[Value], b: Sequence[Value]) -> Scalar:
    made = boolean(getattr(operator, COMPARISONS[symbol])(len(a), len(b))).node
    for x, y in reversed(list(zip(a, b, strict=False))):
        differing = boolean(symbol == "!=") if symbol in ("==", "!=") else compare(w, symbol, x, y)
        made = w.select(compare(w, "==", x, y).node, made, differing.node)
    return Scalar(made, origin=Origin.PYTHON)


def _may_round(a: Scalar, b: Scalar) -> bool:
    """Whether an integer, once it is a float64, could equal a real that it differs from."""
    has_integer = any(x.type in (I64, U64) for x in (a, b))
    return has_integer and all(x.literal is None or abs(x.literal) >= 1 << 53 for x in (a, b))


def compare(w: Writer, symbol: str, left: Value, right: Value) -> Scalar:
    left, right = loaded(w, left), loaded(w, right)
    if symbol in ("==", "!=") and (isinstance(left, Static) or isinstance(right, Static)):
        if NONE in (left, right):
            return boolean((left is right) == (symbol == "=="))
        if isinstance(left, Static) and isinstance(right, Static):
            return boolean((left.value == right.value) == (symbol == "=="))
    if as_matrix(left) or as_matrix(right):
        raise TranslationError("matrices have no order: compare their entries, or use `np.minimum` or `np.maximum`")
    if (first := as_tuple(left)) and (second := as_tuple(right)):
        return compare_tuples(w, symbol, first.parts, second.parts)
    a, b = number(w, left), number(w, right)
    type, origin = common((a, b), w.dialect)
    origin = Origin.PYTHON if origin is Origin.FLOAT else origin
    if type in PART:
        if symbol not in ("==", "!="):
            raise TranslationError(f"`{symbol}` does not apply to complex numbers")
        return compare_tuples(w, symbol, *(parts(convert(w, each, type)) for each in (a, b))).of(origin)
    if type is F64 and origin is Origin.PYTHON and _may_round(a, b):
        excess, zero = formula(w, "excess", *((a, b) if a.type in LIMITS else (b, a))), integer(0)
        return compare(w, symbol, excess, zero) if a.type in LIMITS else compare(w, symbol, zero, excess)
    if type not in LIMITS and (origin is not Origin.PYTHON or a.literal is None or b.literal is None):
        for x, y in ((a, b), (b, a)):  # a constant that f32 holds need not widen the other side
            if x.type in (F32, *HALVES) and y.literal is not None and w.cast(y.node, F32).value == y.literal:
                type = F32 if type is F64 else type
        a, b = operand(w, a, type), operand(w, b, type)
    if a.literal is not None and b.literal is not None:
        return boolean(getattr(operator, COMPARISONS[symbol])(a.literal, b.literal)).of(origin)
    return Scalar(w.emit(COMPARISONS[symbol], BOOL, a.node, b.node), origin=origin)


def identical(w: Writer, left: Value, right: Value) -> Scalar:
    if NONE in (left, right):
        return boolean(left is right)
    if all(isinstance(each, Scalar) and each.type is BOOL for each in (left, right)):
        return compare(w, "==", left, right).of(Origin.PYTHON)
    raise beyond("`is`, other than with None or between booleans,")


def contains(w: Writer, item: Value, container: Value) -> Scalar:
    if isinstance(container, Group) and container.kind == "range":
        x = number(w, item)
        return truth(w, formula(w, "in_range", x.of(min(x.origin, Origin.ITEM)), *container.parts))
    group = container if isinstance(container, Group) and container.kind == "set" else as_tuple(loaded(w, container))
    if group is None:
        raise beyond(f"`in` {describe(container)}")
    return fold(w, "|", [compare(w, "==", item, each) for each in group.parts])


def extreme(w: Writer, name: str, left: Value, right: Value, nan_wins: bool = False) -> Scalar:
    """`name` is "min" or "max". As in Python, the left one stands unless the right one beats it."""
    a, b = number(w, left), number(w, right)
    type, origin, wide = choice((a, b), w.dialect)
    node: Node
    if type in PART:
        raise TranslationError(f"`{name}` does not apply to complex numbers")
    if type is BOOL:
        node = (w.both if name == "min" else w.either)(a.node, b.node)
    elif type in LIMITS and a.literal is not None and b.literal is not None:
        node = ir.constant((min if name == "min" else max)(a.literal, b.literal))
    elif type in LIMITS:
        node = w.emit(name, INT, a.node, b.node)
    else:
        x, y = operand(w, a, type).node, operand(w, b, type).node
        if nan_wins or w.dialect & Dialect.FOLD:
            node = w.emit("call", x.type, x, y, detail=f"{name}imum")
        else:
            node = w.select(w.emit("lt" if name == "min" else "gt", BOOL, y, x), y, x)
        node = w.cast(node, type)
    return Scalar(node, type, origin, wide)
