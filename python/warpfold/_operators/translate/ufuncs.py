"""NumPy's functions on numbers, with its types. `FUNCTIONS` has each one's counts of arguments, and its handler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType

from warpfold._arrays.item_types import BF16, BOOL, C128, F16, F64, I8, I32, U8, U32, U64, U128, Type
from warpfold._operators.translate import access, arithmetic, formulas, ir, merge
from warpfold._operators.translate.arithmetic import as_numpy, compare, exact, extreme, formula, numeric, rounded, unary
from warpfold._operators.translate.convert import convert, loaded, members, number, operand, parts, truth, whole
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import INT, LIMITS
from warpfold._operators.translate.promotion import COMPLEX_OF, HALVES, PART, choice, common, inexact
from warpfold._operators.translate.values import NONE, Group, Origin, Scalar, Value, boolean, integer, real
from warpfold._operators.translate.writer import Writer

Handler = Callable[..., Value]
FUNCTIONS: dict[str, tuple[int, int, Handler]] = {}

# The digits, and the least and greatest positive values.
_HALF_FORMATS = {F16: (11, 2.0**-24, 65504.0), BF16: (8, 2.0**-133, 255 * 2.0**120)}
_OF_ONE_INEXACT = """arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh degrees erf erfc exp exp2 expit expm1
    fabs log log10 log1p log2 logit radians rint rsqrt sin sinh sqrt tan tanh"""
_OF_TWO_INEXACT = "arctan2 copysign heaviside hypot logaddexp logaddexp2"
# Those that make reals of integers.
INEXACT = frozenset(f"{_OF_ONE_INEXACT} {_OF_TWO_INEXACT} deg2rad rad2deg nextafter ldexp frexp".split())


def _define(names: str, count: int, handler: Handler, optional: int = 0) -> None:
    FUNCTIONS.update(dict.fromkeys(names.split(), (count, count + optional, handler)))


def _origin(numbers: Sequence[Scalar]) -> Origin:
    return max(Origin.ITEM, *(min(x.origin, Origin.ITEM) if x.type is BOOL else x.origin for x in numbers))


def _is_integer(*numbers: Scalar) -> bool:
    return all(x.type in LIMITS for x in numbers)


def _real_type(w: Writer, numbers: Sequence[Scalar]) -> Type:
    """An integer that may have outgrown its type counts as one of 64 bits."""
    type = common(numbers, w.dialect)[0]
    if type not in LIMITS:
        return type
    return inexact([x.wide or x.type for x in numbers if x.origin >= Origin.ITEM] or [type])


def call_c(w: Writer, name: str, numbers: Sequence[Scalar], type: Type, origin: Origin) -> Scalar:
    """A function of <math.h>."""
    nodes = [operand(w, x, _real_only(name, type)).node for x in numbers]
    return rounded(w, Scalar(w.emit("call", nodes[0].type, *nodes, detail=name)), type, origin)


def evaluate(w: Writer, name: str, numbers: Sequence[Scalar], type: Type, origin: Origin) -> Scalar:
    """By a formula if there is one."""
    known_as = f"complex_{name}" if type in PART else name
    if isinstance(getattr(formulas, known_as, None), FunctionType):
        return rounded(w, formula(w, known_as, *(operand(w, x, type) for x in numbers)), type, origin)
    return call_c(w, name.replace("arc", "a"), numbers, type, origin)


def _inexact(name: str, w: Writer, *values: Value) -> Scalar:
    numbers = [number(w, each) for each in values]
    return evaluate(w, name, numbers, _real_type(w, numbers), _origin(numbers))


def _by_kind(name: str, on_integers: Handler, w: Writer, *values: Value) -> Value:
    """For a function that keeps integers."""
    numbers = [number(w, each) for each in values]
    if not _is_integer(*numbers) or (
        len(numbers) == 2 and arithmetic.meet_as_reals(numbers[0], numbers[1], Origin.ITEM)
    ):
        return _inexact(name, w, *numbers)
    return as_numpy(w, number(w, on_integers(w, *(x.of(min(x.origin, Origin.ITEM)) for x in numbers))), numbers)


def _integer_formula(name: str) -> Handler:
    return lambda w, *numbers: formula(w, f"integer_{name}", *numbers)


# ---- Reals ----


def classify(name: str, w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    if _is_integer(x):
        made = compare(w, "<", x, integer(0)) if name == "signbit" else boolean(name == "isfinite")
        return made.of(Origin.NUMPY)
    reals = [operand(w, each, each.type) for each in (parts(x) if x.type in PART else (x,))]
    tests = [Scalar(w.emit("call", BOOL, each.node, detail=name)) for each in reals]
    return arithmetic.fold(w, "&" if name == "isfinite" else "|", tests).of(Origin.NUMPY)


def _real_only(name: str, type: Type) -> Type:
    if type in PART:
        raise TranslationError(f"`{name}` does not apply to complex numbers")
    return type


def ldexp(w: Writer, x: Scalar, exponent: Value, type: Type, origin: Origin) -> Scalar:
    n = clip(w, whole(w, exponent, "an exponent"), integer(-(1 << 16)), integer(1 << 16))
    x = operand(w, x, _real_only("ldexp", type))
    return rounded(w, Scalar(w.emit("call", x.type, x.node, convert(w, n, I32).node, detail="ldexp")), type, origin)


def split(name: str, w: Writer, x: Scalar, type: Type, origin: Origin) -> Group:
    """`name` is "frexp" or "modf"."""
    x = operand(w, x, _real_only(name, type))
    if name == "modf":
        return Group("tuple", [rounded(w, each, type, origin) for each in members(w, formula(w, name, x), 2, name)])
    fraction = rounded(w, Scalar(w.emit("call", x.type, x.node, detail="fraction")), type, origin)
    return Group("tuple", [fraction, Scalar(w.emit("call", I32, x.node, detail="exponent"))])


def _of_a_real(handler: Handler, w: Writer, value: Value, *rest: Value) -> Value:
    x = number(w, value)
    return handler(w, x, *rest, _real_type(w, [x]), _origin([x]))


def nextafter(w: Writer, numbers: Sequence[Scalar], type: Type, origin: Origin) -> Scalar:
    if type not in HALVES:
        return evaluate(w, "nextafter", numbers, type, origin)
    digits, least, most = _HALF_FORMATS[type]
    operands = (operand(w, x, type) for x in numbers)
    return rounded(w, formula(w, "half_nextafter", *operands, integer(digits), real(least), real(most)), type, origin)


def _nextafter(w: Writer, *values: Value) -> Scalar:
    numbers = [number(w, each) for each in values]
    return nextafter(w, numbers, _real_type(w, numbers), _origin(numbers))


def _spacing(w: Writer, x: Scalar, type: Type, origin: Origin) -> Value:
    """NumPy measures that of a float16 upwards, whatever its sign."""
    if type not in HALVES:
        return evaluate(w, "spacing", [x], type, origin)
    x = rounded(w, x, type, origin)
    step = numeric(w, "-", nextafter(w, [x, real(float("inf"))], type, origin), x)
    return merge.select(w, [classify("isinf", w, x).node], [rounded(w, real(float("nan")), type, origin), step])


def _float_power(w: Writer, *values: Value) -> Scalar:
    numbers = [number(w, each) for each in values]
    type = C128 if any(x.type in PART for x in numbers) else F64
    base, exponent = (convert(w, x, type) for x in numbers)
    return numeric(w, "**", base, exponent)


def _round(w: Writer, value: Value, digits: Value = NONE) -> Value:
    x = number(w, value)
    if digits is NONE:
        return x if _is_integer(x) else _inexact("rint", w, x)
    n = whole(w, digits, "the number of digits").of(Origin.PYTHON)
    if _is_integer(x):
        return as_numpy(w, number(w, formula(w, "integer_round", x.of(Origin.ITEM), n)), [x])
    if x.type in PART:
        return x.holding(w.emit("pack", x.type, *(number(w, _round(w, each, n)).node for each in parts(x))))
    return rounded(w, formula(w, "numpy_round", operand(w, x, x.type), n), x.type, _origin([x]))


for _name in _OF_ONE_INEXACT.split():
    _define(_name, 1, partial(_inexact, _name))
for _name in _OF_TWO_INEXACT.split():
    _define(_name, 2, partial(_inexact, _name))
for _name in ("floor", "ceil", "trunc"):
    _define(_name, 1, partial(_by_kind, _name, lambda w, x: x))
for _name in ("isnan", "isinf", "isfinite", "signbit"):
    _define(_name, 1, partial(classify, _name))
for _name in ("frexp", "modf"):
    _define(_name, 1, partial(_of_a_real, partial(split, _name)))
_define("rad2deg", 1, partial(_inexact, "degrees"))
_define("deg2rad", 1, partial(_inexact, "radians"))
_define("ldexp", 2, partial(_of_a_real, ldexp))
_define("spacing", 1, partial(_of_a_real, _spacing))
_define("nextafter", 2, _nextafter)
_define("float_power", 2, _float_power)
_define("round around", 1, _round, optional=1)


# ---- Complex numbers ----


def as_complex(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return x if x.type in PART else rounded(w, x, COMPLEX_OF.get(x.type, C128), x.origin)


def conjugate(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    if x.type not in PART:
        return Scalar(x.node, I8, x.origin) if x.type is BOOL else x
    re, im = parts(x)
    return x.holding(w.emit("pack", x.type, re.node, unary(w, "-", im).node))


def phase(w: Writer, value: Value) -> Scalar:
    re, im = parts(as_complex(w, value))
    return evaluate(w, "atan2", [im, re], re.type, re.origin)


_define("conjugate", 1, conjugate)
_define("angle", 1, phase)
_define("real", 1, lambda w, z: access.attribute(w, z, "real"))
_define("imag", 1, lambda w, z: access.attribute(w, z, "imag"))


# ---- Integers ----


def _magnitude(w: Writer, x: Scalar) -> Scalar:
    return arithmetic.absolute(w, x.of(Origin.ITEM))


def gcd(w: Writer, *values: Value) -> Scalar:
    numbers = [whole(w, each, "an argument of `gcd`") for each in values]
    type, origin, wide = choice(numbers, w.dialect)
    is_narrow = type.size <= 4 and not wide and all(x.origin >= Origin.ITEM for x in numbers)
    work = U32 if is_narrow else U128 if type.size > 8 else U64
    a, b = (_magnitude(w, x) for x in numbers)
    made = w.emit("call", work, w.cast(a.node, work), w.cast(b.node, work), detail="gcd")
    end = exact(w, "+", extreme(w, "max", a, b), integer(1))
    node = made if work is type else w.emit("within", INT, made, ir.constant(0), end.node)
    return Scalar(node, I8 if type is BOOL else type, min(origin, Origin.ITEM), wide)


def count_bits(name: str, w: Writer, value: Value) -> Scalar:
    """`name` is "bit_count" or "bit_length"."""
    x = whole(w, value, f"the subject of `{name}`")
    if x.type.size > 8:
        raise beyond(f"`{name}` of {x.type}")
    size = w.cast(_magnitude(w, x).node, U64)
    count = w.emit("call", I32, size, detail="popcount" if name == "bit_count" else "leading_zeros")
    made = integer(0).holding(w.emit("within", INT, count, ir.constant(0), ir.constant(65)))
    return made if name == "bit_count" else exact(w, "-", integer(64), made)


def _of_integers(name: str, handler: Handler, w: Writer, *values: Value) -> Scalar:
    numbers = [whole(w, each, f"an argument of `{name}`") for each in values]
    return as_numpy(w, number(w, handler(w, *(x.of(min(x.origin, Origin.ITEM)) for x in numbers))), numbers)


_define("gcd", 2, partial(_of_integers, "gcd", gcd))
_define("lcm", 2, partial(_of_integers, "lcm", _integer_formula("lcm")))
_define("bitwise_count", 1, lambda w, x: convert(w, count_bits("bit_count", w, x), U8))


# ---- Any numbers ----


def _compare(symbol: str, w: Writer, *values: Value) -> Scalar:
    """Complex numbers are ordered by their parts, and one with a NaN by neither."""
    numbers = [number(w, each) for each in values]
    type = common(numbers, w.dialect)[0]
    if type not in PART or symbol in ("==", "!="):
        return compare(w, symbol, *numbers).of(Origin.NUMPY)
    ordered = arithmetic.compare_tuples(w, symbol, *(parts(convert(w, x, type)) for x in numbers))
    tests = [ordered, *(unary(w, "not", classify("isnan", w, x)) for x in numbers)]
    return arithmetic.fold(w, "&", tests).of(Origin.NUMPY)


def _extreme(name: str, nan_wins: bool, w: Writer, *values: Value) -> Value:
    a, b = numbers = [number(w, each) for each in values]
    type, origin = common(numbers, w.dialect)[0], _origin(numbers)
    if type in LIMITS and arithmetic.meet_as_reals(a, b, Origin.ITEM):
        a, type = convert(w, a, F64), F64
    if type in PART:
        is_nan = classify("isnan", w, a if nan_wins else b)
        keeps = w.either(is_nan.node, _compare("<=" if name == "min" else ">=", w, a, b).node)
        return merge.select(w, [keeps], [rounded(w, x, type, origin) for x in numbers])
    if type not in LIMITS and not nan_wins:
        return evaluate(w, f"f{name}", numbers, type, origin)
    return extreme(w, name, a, b, nan_wins=True).of(origin)


def clip(w: Writer, x: Value, low: Value = NONE, high: Value = NONE) -> Value:
    x = x if low is NONE else _extreme("max", True, w, x, low)
    return x if high is NONE else _extreme("min", True, w, x, high)


def _reciprocal(w: Writer, value: Value) -> Value:
    x = number(w, value)
    if _is_integer(x):
        return _of_integers("reciprocal", _integer_formula("reciprocal"), w, x)
    return numeric(w, "/", integer(1), x, is_ufunc=True)


def _where(w: Writer, condition: Value, *values: Value) -> Value:
    made = merge.select(w, [truth(w, condition).node], [loaded(w, each) for each in values])
    return made.of(max(made.origin, Origin.ITEM)) if isinstance(made, Scalar) else made


def _binary(symbol: str, w: Writer, a: Value, b: Value) -> Scalar:
    """In a fold, sums and products of narrow integers widen, as `np.add.reduce` and `np.multiply.reduce` do."""
    x, y = number(w, a), number(w, b)
    is_narrow = all(each.type in LIMITS and each.type is not BOOL and each.type.size < 8 for each in (x, y))
    widens = w.dialect is Dialect.FOLD and symbol in ("+", "*") and is_narrow
    return numeric(w, symbol, x, y, is_ufunc=not widens)


def _square(w: Writer, value: Value) -> Scalar:
    x = conjugate(w, value) if number(w, value).type is BOOL else number(w, value)
    return _binary("*", w, x, x)


def _logical(symbol: str, w: Writer, a: Value, b: Value) -> Scalar:
    return exact(w, symbol, truth(w, a), truth(w, b)).of(Origin.NUMPY)


_SYMBOLS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%",
    "power": "**", "left_shift": "<<", "right_shift": ">>", "bitwise_and": "&", "bitwise_or": "|",
    "bitwise_xor": "^",
}  # fmt: skip
_COMPARISONS = {
    "less": "<", "less_equal": "<=", "equal": "==", "not_equal": "!=", "greater": ">", "greater_equal": ">=",
}  # fmt: skip
for _name, _symbol in _SYMBOLS.items():
    _define(_name, 2, partial(_binary, _symbol))
for _name, _symbol in _COMPARISONS.items():
    _define(_name, 2, partial(_compare, _symbol))
for _name, _symbol in {"negative": "-", "positive": "+", "invert": "~"}.items():
    _define(_name, 1, lambda w, x, symbol=_symbol: unary(w, symbol, x, is_ufunc=True))
for _name, _symbol in {"and": "&", "or": "|", "xor": "^"}.items():
    _define(f"logical_{_name}", 2, partial(_logical, _symbol))
for _name in ("min", "max"):
    _define(f"{_name}imum", 2, partial(_extreme, _name, True))
    _define(f"f{_name}", 2, partial(_extreme, _name, False))
_define("logical_not", 1, lambda w, x: unary(w, "not", x).of(Origin.NUMPY))
_define("absolute", 1, partial(arithmetic.absolute, is_ufunc=True))
_define("divmod", 2, lambda w, a, b: Group("tuple", [_binary("//", w, a, b), _binary("%", w, a, b)]))
_define("square", 1, _square)
_define("reciprocal", 1, _reciprocal)
_define("sign", 1, partial(_by_kind, "sign", _integer_formula("sign")))
_define("fmod", 2, partial(_by_kind, "fmod", _integer_formula("fmod")))
_define("clip", 1, clip, optional=2)
_define("where", 3, _where)
