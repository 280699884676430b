"""The functions of Python, `math`, `cmath` and `operator` that an operator may call, and the way to NumPy's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from warpfold._arrays.item_types import BOOL, C128, F32, F64, I64, U64, Type
from warpfold._operators.translate import access, arithmetic, loops, matrices, merge, ufuncs
from warpfold._operators.translate.arithmetic import compare, extreme, formula, numeric, rounded, unary
from warpfold._operators.translate.convert import (
    convert,
    loaded,
    location,
    members,
    number,
    operand,
    referent,
    truth,
    whole,
)
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import ATOMIC_TYPES, INT, LIMITS
from warpfold._operators.translate.promotion import COMPLEX_OF, HALVES, PART, common, promoted
from warpfold._operators.translate.values import (
    NONE,
    Group,
    Known,
    Origin,
    Scalar,
    Value,
    boolean,
    describe,
    integer,
    real,
)
from warpfold._operators.translate.writer import Writer

_MANY = 256
_OF_ARRAYS = ("numpy", "namesake", "number", "torch", "jax")  # their functions apply to each entry of a matrix
_FUNCTIONS = {f"numpy.{name}": entry for name, entry in ufuncs.FUNCTIONS.items()}
# The names of the parameters after the first, where they may be passed as keywords.
_KEYWORDS = {
    "builtins.round": ("ndigits",),
    "builtins.enumerate": ("start",),
    "numpy.round": ("decimals",),
    "numpy.clip": ("min", "max"),
}


def _define(names: str, least: int, most: int, handler: ufuncs.Handler) -> None:
    for name in names.split():
        _FUNCTIONS[name if "." in name else f"builtins.{name}"] = least, most, handler


def _single_at_least(w: Writer, value: Value) -> Value:
    """NumPy alone makes a float16 of an integer of 8 bits."""
    x = number(w, value)
    return rounded(w, x, F32, x.origin) if x.type.size == 1 and x.origin >= Origin.ITEM and not x.wide else x


def call(w: Writer, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    module, _, own_name = name.partition(".")
    shown = describe(Known(own_name if module == "namesake" else name))
    name = f"numpy.{own_name}" if module == "namesake" else name
    if name not in _FUNCTIONS and module in ("numpy", "namesake", "number") and own_name in matrices.FUNCTIONS:
        return matrices.call(w, own_name, arguments, keywords)
    if name not in _FUNCTIONS:
        raise beyond(f"a call of {shown}")
    if keywords:
        rest = _KEYWORDS.get(name, ())[len(arguments) - 1 :] if arguments else ()
        if unknown := [each for each in keywords if each not in rest]:
            raise beyond(f"the keyword '{unknown[0]}' of {shown}")
        arguments = arguments + [keywords.get(each, NONE) for each in rest]
    least, most, handler = _FUNCTIONS[name]
    if not least <= len(arguments) <= most:
        raise beyond(f"a call of {shown} with {len(arguments)} arguments")

    def apply(first: Value, *rest: Value) -> Value:
        is_inexact = module == "namesake" and own_name in ufuncs.INEXACT
        return handler(w, _single_at_least(w, first) if is_inexact else first, *rest)

    takes_arrays = module in _OF_ARRAYS or (module == "operator" and own_name not in _BINARY) or name == "builtins.abs"
    return arithmetic.entry_by_entry(w, apply, *arguments) if takes_arrays else apply(*arguments)


# ---- Reals ----


def _math_type(w: Writer, numbers: Sequence[Scalar]) -> tuple[Type, Origin]:
    """A float64, as in Python, unless the reals among them are narrower."""
    type, origin = common(numbers, w.dialect, is_choice=True)
    if type in PART:
        raise TranslationError("the functions of `math` do not apply to complex numbers")
    if type in HALVES:  # whose range is too small for the steps of `log(1 + exp(v))`
        w.half = promoted((w.half or type, type))
        return F32, Origin.FLOAT
    if type in LIMITS or type is F64:
        return F64, min(origin, Origin.FLOAT)
    return F32, min(origin, Origin.ITEM)


def _math(name: str, w: Writer, *values: Value) -> Scalar:
    numbers = [number(w, each) for each in values]
    type, origin = _math_type(w, numbers)
    if name == "nextafter":
        own = common(numbers, w.dialect, is_choice=True)[0]
        return ufuncs.nextafter(w, numbers, *((own, Origin.ITEM) if own in HALVES else (type, origin)))
    if name in ("degrees", "radians"):
        return ufuncs.evaluate(w, name, numbers, type, origin)
    return ufuncs.call_c(w, name, numbers, type, origin)


def _of_a_real(handler: ufuncs.Handler, w: Writer, value: Value, *rest: Value) -> Value:
    x = number(w, value)
    return handler(w, x, *rest, *_math_type(w, [x]))


def _log(w: Writer, x: Value, base: Value | None = None) -> Scalar:
    return numeric(w, "/", _math("log", w, x), _math("log", w, base)) if base else _math("log", w, x)


def _int(w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    if x.type in LIMITS:
        made = Scalar(x.node, x.type if x.type is U64 or x.type.size > 8 else I64, Origin.PYTHON)
        made.wide, made.source = (x.wide or x.type) if x.type.size > 8 else None, x.source
        return made
    if x.type in PART:
        raise TranslationError(f"{x.type} does not convert to an integer: take its `real` or `abs`")
    if x.literal is not None and x.literal - x.literal == 0:
        return integer(int(x.literal))
    return integer(0).holding(w.emit("truncate", INT, operand(w, x, x.type).node))


def _float(w: Writer, value: Value) -> Scalar:
    text = getattr(value, "value", None)
    if isinstance(text, str) and text.lower().lstrip("+-") in ("inf", "infinity", "nan"):
        return real(float(text))
    return rounded(w, number(w, value), F64, Origin.FLOAT)


def _to_whole(name: str, w: Writer, value: Value) -> Scalar:
    x = number(w, value)
    return _int(w, x if x.type in LIMITS else _math(name, w, x))


def _round(w: Writer, value: Value, digits: Value = NONE) -> Scalar:
    if digits is NONE:
        return _to_whole("rint", w, value)
    x, n = number(w, value), _int(w, whole(w, digits, "the number of digits"))
    if x.type in LIMITS:
        return number(w, formula(w, "integer_round", x.of(min(x.origin, Origin.ITEM)), n))
    return rounded(w, formula(w, "python_round", convert(w, x, F64), n), x.type, x.origin)


_OF_ONE_REAL = """acos acosh asin asinh atan atanh cbrt cos cosh degrees erf erfc exp exp2 expm1 fabs lgamma
    log10 log1p log2 radians sin sinh sqrt tan tanh"""
for _name in _OF_ONE_REAL.split():
    _define(f"math.{_name}", 1, 1, partial(_math, _name))
for _name in ("atan2", "copysign", "fmod", "nextafter", "pow", "remainder"):
    _define(f"math.{_name}", 2, 2, partial(_math, _name))
for _name in ("floor", "ceil", "trunc"):
    _define(f"math.{_name}", 1, 1, partial(_to_whole, _name))
for _name in ("isnan", "isinf", "isfinite", "signbit"):
    _define(f"math.{_name} cmath.{_name}", 1, 1, lambda w, x, f=_name: ufuncs.classify(f, w, x).of(Origin.PYTHON))
for _name in ("frexp", "modf"):
    _define(f"math.{_name}", 1, 1, partial(_of_a_real, partial(ufuncs.split, _name)))
_define("math.log", 1, 2, _log)
_define("math.hypot", 2, _MANY, lambda w, *xs: reduce(partial(_math, "hypot", w), xs))
_define("math.gamma", 1, 1, partial(_math, "tgamma"))
_define("math.fma", 3, 3, partial(_math, "fma"))
_define("math.ldexp", 2, 2, partial(_of_a_real, ufuncs.ldexp))
_define("round", 1, 2, _round)
_define("int", 1, 1, _int)
_define("float", 1, 1, _float)


# ---- Complex numbers ----


def _cmath(name: str, w: Writer, value: Value) -> Scalar:
    z = ufuncs.as_complex(w, value)
    return ufuncs.evaluate(w, name, [z], z.type, z.origin)


def _complex(w: Writer, *values: Value) -> Scalar:
    if len(values) == 1:
        return ufuncs.as_complex(w, values[0])
    numbers = [number(w, each) for each in values]
    part, origin = _math_type(w, numbers)
    type = COMPLEX_OF[part]
    return Scalar(w.emit("pack", type, *(convert(w, x, PART[type]).node for x in numbers)), origin=origin)


def _rect(w: Writer, length: Value, angle: Value) -> Scalar:
    return _complex(w, *(numeric(w, "*", length, _math(name, w, angle)) for name in ("cos", "sin")))


def _polar(w: Writer, value: Value) -> Group:
    z = ufuncs.as_complex(w, value)
    return Group("tuple", [arithmetic.absolute(w, z), ufuncs.phase(w, z)])


for _name in ("exp", "log", "log10", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _define(f"cmath.{_name}", 1, 1, partial(_cmath, _name))
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _define(f"cmath.a{_name}", 1, 1, partial(_cmath, f"arc{_name}"))
_define("complex", 1, 2, _complex)
_define("number.conjugate", 1, 1, ufuncs.conjugate)
_define("cmath.phase", 1, 1, ufuncs.phase)
_define("cmath.polar", 1, 1, _polar)
_define("cmath.rect", 2, 2, _rect)


# ---- Any numbers, and tuples ----


def _extreme(name: str, w: Writer, *values: Value) -> Value:
    items = members(w, values[0], None, f"`{name}` of one argument") if len(values) == 1 else values
    if not items:
        raise TranslationError(f"`{name}` of an empty tuple has no value")
    best = loaded(w, items[0])
    for each in items[1:]:
        if isinstance(best, Scalar) and not best.type.fields:
            best = extreme(w, name, best, each)
        else:
            beats = compare(w, "<" if name == "min" else ">", each, best)
            best = merge.select(w, [beats.node], [loaded(w, each), best])
    return best


def _fold(symbol: str, start: int, w: Writer, items: Value, first: Value | None = None) -> Value:
    return reduce(partial(numeric, w, symbol), members(w, items, None, "a sum or product"), first or integer(start))


def _lcm(w: Writer, *values: Value) -> Value:
    return formula(w, "integer_lcm", *(_int(w, whole(w, each, "an argument of `lcm`")) for each in values))


_BINARY = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "and_": "&", "or_": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@",
}  # fmt: skip
for _name, _symbol in _BINARY.items():
    _define(f"operator.{_name}", 2, 2, lambda w, a, b, symbol=_symbol: arithmetic.binary(w, symbol, a, b))
for _name, _symbol in {"neg": "-", "pos": "+", "invert": "~", "not_": "not", "truth": "bool"}.items():
    _define(f"operator.{_name}", 1, 1, lambda w, x, symbol=_symbol: unary(w, symbol, x))
for _symbol, _name in arithmetic.COMPARISONS.items():
    _define(f"operator.{_name}", 2, 2, lambda w, a, b, symbol=_symbol: compare(w, symbol, a, b))
for _name in ("min", "max"):
    _define(_name, 1, _MANY, partial(_extreme, _name))
for _name in ("bit_count", "bit_length"):
    _define(f"number.{_name}", 1, 1, partial(ufuncs.count_bits, _name))
_define("abs operator.abs", 1, 1, arithmetic.absolute)
_define("bool", 1, 1, lambda w, x: truth(w, x).of(Origin.PYTHON))
_define("pow", 2, 2, lambda w, a, b: numeric(w, "**", a, b))
_define("divmod", 2, 2, lambda w, a, b: Group("tuple", [numeric(w, "//", a, b), numeric(w, "%", a, b)]))
_define("math.gcd", 2, 2, ufuncs.gcd)
_define("math.lcm", 2, 2, _lcm)
_define("len", 1, 1, lambda w, x: access.length(x))
_define("tuple", 1, 1, lambda w, x: Group("tuple", members(w, x, None, "`tuple`")))
_define("sum", 1, 2, partial(_fold, "+", 0))
_define("math.prod", 1, 1, partial(_fold, "*", 1))
_define("all", 1, 1, lambda w, x: arithmetic.fold(w, "&", members(w, x, None, "`all`")))
_define("any", 1, 1, lambda w, x: arithmetic.fold(w, "|", members(w, x, None, "`any`")))
_define("range", 1, 3, loops.make_range)
_define("zip", 1, _MANY, loops.make_zip)
_define("enumerate", 1, 2, loops.make_enumerate)


def _ord(w: Writer, value: Value) -> Value:
    text = getattr(value, "value", None)
    if isinstance(text, str) and len(text) == 1:
        return integer(ord(text))
    if isinstance(value, Group) and value.kind == "tuple" and len(value.parts) == 1:  # as bytes are kept
        return value.parts[0]
    raise TranslationError(f"`ord` needs one character, not {describe(value)}")


def _item(w: Writer, x: Scalar) -> Value:
    if x.type in PART:
        return rounded(w, x, C128, Origin.FLOAT)
    return x.of(Origin.PYTHON) if x.type is BOOL else _int(w, x) if x.type in LIMITS else _float(w, x)


def _astype(w: Writer, x: Scalar, to: Value) -> Value:
    type = getattr(to, "value", None)
    if not isinstance(type, Type):
        raise beyond(f"`astype` with {describe(to)} in place of a type such as numpy.float32")
    return rounded(w, x, type, Origin.NUMPY)


_define("ord", 1, 1, _ord)
_define("number.item", 1, 1, _item)
_define("number.astype", 2, 2, _astype)
_define("number.is_integer", 1, 1, lambda w, x: compare(w, "==", numeric(w, "%", x, integer(1)), integer(0)))
for _name in ("clip", "round"):
    _FUNCTIONS[f"number.{_name}"], _KEYWORDS[f"number.{_name}"] = (
        _FUNCTIONS[f"numpy.{_name}"],
        _KEYWORDS[f"numpy.{_name}"],
    )


# ---- Where PyTorch and JAX differ from NumPy, or go beyond it ----


def _numpy(w: Writer, name: str, *values: Value) -> Scalar:
    return number(w, call(w, f"namesake.{name}", list(values), {}))


def _zero_for_nan(name: str, w: Writer, x: Value, *rest: Value) -> Value:
    return _numpy(w, "where", _numpy(w, "isnan", x), boolean(False), _numpy(w, name, x, *rest))


def _torch_angle(w: Writer, value: Value) -> Value:
    """That of the real -0.0 is 0."""
    x = number(w, value)
    return _numpy(w, "angle", x if x.type in PART or x.type in LIMITS else numeric(w, "+", x, integer(0)))


def _relu(w: Writer, x: Value) -> Value:
    """At a tie the first operand gets the cotangent, and both libraries give `x` none."""
    return _numpy(w, "maximum", *((integer(0), x) if w.is_recording else (x, integer(0))))


_define("torch.reciprocal jax.numpy.reciprocal", 1, 1, lambda w, x: _numpy(w, "divide", integer(1), x))
_define("torch.sign", 1, 1, partial(_zero_for_nan, "sign"))
_define("torch.heaviside", 2, 2, partial(_zero_for_nan, "heaviside"))
_define("torch.angle", 1, 1, _torch_angle)
_define("numpy.relu", 1, 1, _relu)


# ---- Atomics ----


def _within_type(w: Writer, name: str, x: Scalar, type: Type) -> Scalar:
    """For an atomic on integers: what converting would spoil is a fault, unless it could never be stored."""
    if name in ("add", "sub"):
        if x.type not in LIMITS:
            is_whole = compare(w, "==", x, _math("trunc", w, x))
            w.require(is_whole.node, integer(0).node, f"`{name}` has a fraction for an array of {type}")
        return x if x.type in LIMITS else _int(w, x)
    if x.type in LIMITS:
        low, high = map(integer, LIMITS[type])
        fits = compare(w, ">=", x, low) if name == "min" else compare(w, "<=", x, high)
        w.require(fits.node, x.node, f"`{name}` has a value that an array of {type} cannot hold")
        return extreme(w, name, x, high if name == "min" else low)
    return x


def _atomic(name: str, w: Writer, array: Value, index: Value, value: Value) -> Scalar:
    target = access.writable_item(w, array, index)
    type = referent(target)
    if type is None:
        raise TranslationError("an atomic needs an index for each dimension")
    if type not in ATOMIC_TYPES:
        raise TranslationError(f"atomics need integers or reals of 32 or 64 bits, not {type}")
    x = number(w, value)
    x = convert(w, _within_type(w, name, x, type) if type in LIMITS and x.type not in PART else x, type)
    if name == "sub":
        name, x = "add", convert(w, unary(w, "-", x), type)
    address, reach = location(w, target)
    return Scalar(w.emit(f"atomic_{name}", type, address, x.node, detail=reach))


for _name in ("add", "sub", "min", "max"):
    _define(f"atomic.{_name}", 3, 3, partial(_atomic, _name))
