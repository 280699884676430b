"""The functions of Python, `math`, `cmath`, `operator` and NumPy that an operator may call."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce

from warpfold._translate import access, arithmetic, integers, loops
from warpfold._translate.arithmetic import compare, extreme, numeric, unary
from warpfold._translate.convert import convert, loaded, lvalue, members, number, parts, referent, truth, whole
from warpfold._translate.errors import TranslationError, beyond
from warpfold._translate.helpers import suffix
from warpfold._translate.promotion import COMPLEX_OF, PART, UNSIGNED_OF, inexact, unified
from warpfold._translate.promotion import arithmetic as arithmetic_type
from warpfold._translate.values import LIMITS, NONE, Group, Known, Scalar, Value, boolean, describe, integer, real
from warpfold._translate.writer import Writer
from warpfold._types import BOOL, C128, F32, F64, I8, I32, I64, U32, U64

_MANY = 256
_FUNCTIONS: dict[str, tuple[int, int, Callable[..., Value]]] = {}
_SECOND_PARAMETERS = {"builtins.round": "ndigits", "numpy.round": "decimals", "builtins.enumerate": "start"}


def _define(names: str, least: int, most: int, handler: Callable[..., Value]) -> None:
    for name in names.split():
        _FUNCTIONS[name if "." in name else f"builtins.{name}"] = least, most, handler


def call(w: Writer, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    shown = describe(Known(name))
    if name not in _FUNCTIONS:
        raise beyond(f"a call of {shown}")
    if keywords and (len(arguments) != 1 or list(keywords) != [_SECOND_PARAMETERS.get(name)]):
        raise beyond(f"the keyword '{next(iter(keywords))}' of {shown}")
    least, most, handler = _FUNCTIONS[name]
    if not least <= len(arguments) <= most:
        raise beyond(f"a call of {shown} with {len(arguments)} arguments")
    return handler(w, *arguments, *keywords.values())


# ---- Reals ----


def _reals(w: Writer, values: tuple[Value, ...], as_numpy: bool = False) -> list[Scalar]:
    """In one type. `math` takes integers as f64, and NumPy takes the narrow ones as f32."""
    numbers = [number(w, each) for each in values]
    types = [each.type for each in numbers]
    type = inexact(*types) if as_numpy or all(each in LIMITS for each in types) else arithmetic_type(*types)
    if type in PART:
        raise beyond("this function of a complex number")
    return [convert(w, each, type if as_numpy or F32 in types else F64) for each in numbers]


def _c_math(name: str, w: Writer, *values: Value, as_numpy: bool = False) -> Scalar:
    xs = _reals(w, values, as_numpy)
    return w.let(xs[0].type, f"{name}{suffix(xs[0].type)}({', '.join(map(str, xs))})")


def _numpy_math(name: str, w: Writer, *values: Value) -> Value:
    x = number(w, values[0])
    if x.type in PART and name in _COMPLEX:
        return _cmath(name, w, x)
    return _c_math(name, w, x, *values[1:], as_numpy=True)


def _scale(factor: float, w: Writer, value: Value) -> Scalar:
    (x,) = _reals(w, (value,))
    return numeric(w, "*", x, convert(w, real(factor), x.type))


def _log(w: Writer, x: Value, base: Value | None = None) -> Scalar:
    return numeric(w, "/", _c_math("log", w, x), _c_math("log", w, base)) if base else _c_math("log", w, x)


def _classify(name: str, w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    if x.type in LIMITS:
        return compare(w, "<", x, integer(0)) if name == "signbit" else boolean(name == "isfinite")
    tests = [f"{name}({each})" for each in (parts(x) if x.type in PART else (x,))]
    return w.test((" && " if name == "isfinite" else " || ").join(tests))


def _to_whole(name: str, w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return convert(w, x, arithmetic_type(x.type)) if x.type in LIMITS else convert(w, _c_math(name, w, x), I64)


def _round(w: Writer, value: Value, digits: Value = NONE) -> Scalar:
    if digits is NONE:
        made = _to_whole("rint", w, value)
        return convert(w, made, I64) if made.type is U64 else made
    x, n = number(w, value), whole(w, digits, "the number of digits")
    if x.type in LIMITS and n.low >= 0:
        return x
    rounded = w.let(F64, w.helper("round_to_digits", F64, convert(w, x, F64), convert(w, n, F64)))
    return (
        w.let(x.type, f"{n} < 0 ? {convert(w, rounded, x.type)} : {x}")
        if x.type in LIMITS
        else convert(w, rounded, x.type)
    )


def _numpy_round(w: Writer, value: Value, digits: Value | None = None) -> Scalar:
    x = number(w, value)
    return _round(w, x, digits) if digits else x if x.type in LIMITS else _c_math("rint", w, x)


def _ldexp(w: Writer, value: Value, exponent: Value) -> Scalar:
    (x,) = _reals(w, (value,))
    n = _clip(w, whole(w, exponent, "an exponent"), integer(-(1 << 16)), integer(1 << 16))
    return w.let(x.type, f"ldexp{suffix(x.type)}({x}, (int){n})")


def _split(name: str, w: Writer, value: Value) -> Group:
    (x,) = _reals(w, (value,))
    second = w.variable(I32 if name == "frexp" else x.type)
    return Group("tuple", [w.let(x.type, f"{name}{suffix(x.type)}({x}, &{second})"), second])


_OF_ONE_REAL = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma
    log log10 log1p log2 sin sinh sqrt tan tanh"""
for _name in _OF_ONE_REAL.split():
    _define(f"math.{_name}", 1, 1, partial(_c_math, _name))
    _define(f"numpy.{'arc' + _name[1:] if _name[0] == 'a' else _name}", 1, 1, partial(_numpy_math, _name))
for _name in ("atan2", "copysign", "fmod", "hypot", "nextafter", "pow", "remainder"):
    _define(f"math.{_name}", 2, 2, partial(_c_math, _name))
for _name in ("atan2", "copysign", "hypot", "nextafter"):
    _define(f"numpy.{_name.replace('atan', 'arctan')}", 2, 2, partial(_numpy_math, _name))
for _name in ("floor", "ceil", "trunc"):
    _define(f"math.{_name}", 1, 1, partial(_to_whole, _name))
    _define(f"numpy.{_name}", 1, 1, lambda w, x, f=_name: y if (y := number(w, x)).type in LIMITS else _c_math(f, w, y))
for _name in ("isnan", "isinf", "isfinite", "signbit"):
    _define(f"math.{_name} cmath.{_name} numpy.{_name}", 1, 1, partial(_classify, _name))
for _name in ("frexp", "modf"):
    _define(f"math.{_name} numpy.{_name}", 1, 1, partial(_split, _name))
_define("math.log", 1, 2, _log)
_define("math.hypot", 2, _MANY, lambda w, *xs: reduce(partial(_c_math, "hypot", w), xs))
_define("math.gamma", 1, 1, partial(_c_math, "tgamma"))
_define("math.fma", 3, 3, partial(_c_math, "fma"))
_define("numpy.rint", 1, 1, partial(_numpy_math, "rint"))
_define("math.ldexp numpy.ldexp", 2, 2, _ldexp)
_define("math.degrees numpy.degrees numpy.rad2deg", 1, 1, partial(_scale, 180 / math.pi))
_define("math.radians numpy.radians numpy.deg2rad", 1, 1, partial(_scale, math.pi / 180))
_define("round", 1, 2, _round)
_define("numpy.round numpy.around", 1, 2, _numpy_round)


# ---- Complex numbers ----

_COMPLEX = {
    "exp": ("exp@(#.re) * cos@(#.im)", "#.im == 0 ? #.im : exp@(#.re) * sin@(#.im)"),
    "log": ("log@(hypot@(#.re, #.im))", "atan2@(#.im, #.re)"),
    "sin": ("sin@(#.re) * cosh@(#.im)", "cos@(#.re) * sinh@(#.im)"),
    "cos": ("cos@(#.re) * cosh@(#.im)", "-sin@(#.re) * sinh@(#.im)"),
    "sinh": ("sinh@(#.re) * cos@(#.im)", "cosh@(#.re) * sin@(#.im)"),
    "cosh": ("cosh@(#.re) * cos@(#.im)", "sinh@(#.re) * sin@(#.im)"),
    "sqrt": (),
}


def _as_complex(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return x if x.type in PART else convert(w, x, COMPLEX_OF.get(x.type, C128))


def _cmath(name: str, w: Writer, value: Value) -> Scalar:
    z = _as_complex(w, value)
    if name == "sqrt":
        return w.let(z.type, w.helper("complex_sqrt", z.type, z))
    return w.pair(z.type, *(each.replace("@", suffix(z.type)).replace("#", z.text) for each in _COMPLEX[name]))


def _complex(w: Writer, *values: Value) -> Scalar:
    if len(values) == 1:
        return _as_complex(w, values[0])
    re, im = _reals(w, values)
    return w.pair(COMPLEX_OF[re.type], re, im)


def _conjugate(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return w.pair(x.type, f"{x}.re", f"-{x}.im") if x.type in PART else x


def _phase(w: Writer, value: Value) -> Scalar:
    return _c_math("atan2", w, *reversed(parts(_as_complex(w, value))))


def _rect(w: Writer, length: Value, angle: Value) -> Scalar:
    return _complex(w, *(numeric(w, "*", length, _c_math(name, w, angle)) for name in ("cos", "sin")))


for _name in _COMPLEX:
    _define(f"cmath.{_name}", 1, 1, partial(_cmath, _name))
_define("complex", 1, 2, _complex)
_define("number.conjugate numpy.conjugate", 1, 1, _conjugate)
_define("cmath.phase numpy.angle", 1, 1, _phase)
_define("cmath.polar", 1, 1, lambda w, z: Group("tuple", [_abs(w, _as_complex(w, z)), _phase(w, z)]))
_define("cmath.rect", 2, 2, _rect)
_define("numpy.real", 1, 1, lambda w, z: access.attribute(w, z, "real"))
_define("numpy.imag", 1, 1, lambda w, z: access.attribute(w, z, "imag"))


# ---- Any numbers ----


def _abs(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    if x.type in LIMITS:
        return convert(w, x, I8) if x.type is BOOL else integers.absolute(w, x)
    return _c_math("hypot", w, *parts(x)) if x.type in PART else _c_math("fabs", w, x)


def _int(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return x if x.type in LIMITS and x.type is not BOOL else convert(w, x, I64)


def _float(w: Writer, value: Value) -> Scalar:
    text = getattr(value, "value", None)
    if isinstance(text, str) and text.lower().lstrip("+-") in ("inf", "infinity", "nan"):
        return real(float(text))
    x = number(w, value)
    return x if x.type is F32 else convert(w, x, F64)


def _where(w: Writer, condition: Value, a: Value, b: Value) -> Value:
    return access.item(w, Group("tuple", [loaded(w, b), loaded(w, a)]), truth(w, condition))


def _extreme(name: str, w: Writer, *values: Value) -> Value:
    items = members(w, values[0], None, f"`{name}` of one argument") if len(values) == 1 else values
    if not items:
        raise TranslationError(f"`{name}` of an empty tuple has no value")
    best = loaded(w, items[0])
    for each in items[1:]:
        if isinstance(best, Scalar) and not best.type.fields:
            best = extreme(w, name, best, each)
        else:
            best = _where(w, compare(w, "<" if name == "min" else ">", each, best), each, best)
    return best


def _ignoring_nan(name: str, w: Writer, a: Value, b: Value) -> Scalar:
    return extreme(w, name, a, b) if unified([number(w, a), number(w, b)]) in LIMITS else _c_math(f"f{name}", w, a, b)


def _clip(w: Writer, x: Value, low: Value, high: Value) -> Value:
    x = x if low is NONE else extreme(w, "max", x, low)
    return x if high is NONE else extreme(w, "min", x, high)


def _sign(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return w.let(x.type, f"{compare(w, '>', x, integer(0))} ? 1 : {x} < 0 ? -1 : {x}")


def _fmod(w: Writer, left: Value, right: Value) -> Scalar:
    a, b = number(w, left), number(w, right)
    type = unified((a, b))
    if type not in LIMITS:
        return _c_math("fmod", w, a, b)
    work = UNSIGNED_OF[arithmetic_type(type)]
    rest = numeric(w, "%", *(w.let(work, integers.magnitude(each, work)) for each in (a, b)))
    return w.let(type, f"{a} < 0 ? 0 - ({work.c_name}){rest} : {rest}")


def _gcd(w: Writer, left: Value, right: Value) -> Scalar:
    a, b = (whole(w, each, "an argument of `gcd`") for each in (left, right))
    work = UNSIGNED_OF[integers.common(a, b) or arithmetic_type(a.type, b.type)]
    return w.let(unified((a, b)), w.helper("gcd", work, integers.magnitude(a, work), integers.magnitude(b, work)))


def _bits(name: str, w: Writer, value: Value) -> Scalar:
    x = whole(w, value, f"the subject of `{name}`")
    if x.type.size > 8:
        raise beyond(f"`{name}` of {x.type}")
    text = "wf_popcount({})" if name == "bit_count" else "64 - wf_leading_zeros64({})"
    return w.let(I64, text.format(integers.magnitude(x, U64)), (0, 64))


def _ufunc(symbol: str, w: Writer, *values: Value) -> Scalar:
    """Unlike Python's operators, these keep narrow integers narrow, and an integer does not widen a real."""
    xs = [number(w, each) for each in values]
    if symbol != "**" and (inexacts := [each.type for each in xs if each.type not in LIMITS]):
        xs = [convert(w, each, inexacts[0]) if each.type in LIMITS else each for each in xs]
    made = numeric(w, symbol, *xs) if len(xs) == 2 else unary(w, symbol, *xs)
    return convert(w, made, unified(xs)) if made.type in LIMITS else made


def _fold(symbol: str, start: int, w: Writer, items: Value, first: Value | None = None) -> Value:
    return reduce(partial(numeric, w, symbol), members(w, items, None, "a sum or product"), first or integer(start))


for _symbol, _name, _numpy_name in (
    ("+", "add", "add"),
    ("-", "sub", "subtract"),
    ("*", "mul", "multiply"),
    ("/", "truediv", "divide"),
    ("//", "floordiv", "floor_divide"),
    ("%", "mod", "remainder"),
    ("**", "pow", "power"),
    ("&", "and_", "bitwise_and"),
    ("|", "or_", "bitwise_or"),
    ("^", "xor", "bitwise_xor"),
    ("<<", "lshift", "left_shift"),
    (">>", "rshift", "right_shift"),
):
    _define(f"operator.{_name}", 2, 2, lambda w, a, b, symbol=_symbol: arithmetic.binary(w, symbol, a, b))
    _define(f"numpy.{_numpy_name}", 2, 2, partial(_ufunc, _symbol))
for _symbol, _name, _numpy_name in (("-", "neg", "negative"), ("+", "pos", "positive"), ("~", "invert", "invert")):
    _define(f"operator.{_name}", 1, 1, lambda w, x, symbol=_symbol: unary(w, symbol, x))
    _define(f"numpy.{_numpy_name}", 1, 1, partial(_ufunc, _symbol))
for (_symbol, _name), _numpy_name in zip(
    arithmetic.COMPARISONS.items(),
    ("less", "less_equal", "equal", "not_equal", "greater", "greater_equal"),
    strict=True,
):
    _define(f"operator.{_name} numpy.{_numpy_name}", 2, 2, lambda w, a, b, symbol=_symbol: compare(w, symbol, a, b))
for _symbol, _name in (("&", "and"), ("|", "or"), ("^", "xor")):
    _define(f"numpy.logical_{_name}", 2, 2, lambda w, a, b, s=_symbol: numeric(w, s, truth(w, a), truth(w, b)))
for _name in ("min", "max"):
    _define(_name, 1, _MANY, partial(_extreme, _name))
    _define(f"numpy.{_name}imum", 2, 2, lambda w, a, b, name=_name: extreme(w, name, a, b))
    _define(f"numpy.f{_name}", 2, 2, partial(_ignoring_nan, _name))
for _name in ("bit_count", "bit_length"):
    _define(f"number.{_name}", 1, 1, partial(_bits, _name))
_define("numpy.bitwise_count", 1, 1, partial(_bits, "bit_count"))
_define("abs operator.abs numpy.absolute", 1, 1, _abs)
_define("int", 1, 1, _int)
_define("float", 1, 1, _float)
_define("bool operator.truth", 1, 1, truth)
_define("operator.not_ numpy.logical_not", 1, 1, lambda w, x: unary(w, "not", x))
_define("pow", 2, 2, lambda w, a, b: numeric(w, "**", a, b))
_define("divmod numpy.divmod", 2, 2, lambda w, a, b: Group("tuple", [numeric(w, "//", a, b), numeric(w, "%", a, b)]))
_define("numpy.square", 1, 1, lambda w, x: _ufunc("*", w, x, x))
_define("numpy.reciprocal", 1, 1, lambda w, x: convert(w, numeric(w, "/", boolean(True), x), number(w, x).type))
_define("numpy.sign", 1, 1, _sign)
_define("numpy.fmod", 2, 2, _fmod)
_define("numpy.clip", 3, 3, _clip)
_define("numpy.where", 3, 3, _where)
_define("math.gcd numpy.gcd", 2, 2, _gcd)
_define("len", 1, 1, lambda w, x: access.length(x))
_define("tuple", 1, 1, lambda w, x: Group("tuple", members(w, x, None, "`tuple`")))
_define("sum", 1, 2, partial(_fold, "+", 0))
_define("math.prod", 1, 1, partial(_fold, "*", 1))
_define("all", 1, 1, lambda w, x: arithmetic.fold(w, "&", members(w, x, None, "`all`")))
_define("any", 1, 1, lambda w, x: arithmetic.fold(w, "|", members(w, x, None, "`any`")))
_define("range", 1, 3, loops.make_range)
_define("zip", 1, _MANY, loops.make_zip)
_define("enumerate", 1, 2, loops.make_enumerate)


# ---- Atomics ----


def _atomic(name: str, w: Writer, array: Value, index: Value, value: Value) -> Scalar:
    target = access.writable_item(w, array, index)
    type = referent(target)
    if type is None:
        raise TranslationError("an atomic needs an index for each dimension")
    if type not in (I32, U32, I64, U64, F32, F64):
        raise TranslationError(f"atomics need integers or reals of 32 or 64 bits, not {type}")
    x = convert(w, value, type)
    if name == "sub":
        name, x = "add", convert(w, unary(w, "-", x), type)
    return w.let(type, f"wf_atomic_{name}_{type.kind}(&{lvalue(w, target)}, {x})")


for _name in ("add", "sub", "min", "max"):
    _define(f"atomic.{_name}", 3, 3, partial(_atomic, _name))
