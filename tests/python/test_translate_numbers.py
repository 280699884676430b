"""Arithmetic in translated operators, against Python's own."""

import cmath
import math
import operator

import numpy as np
import pytest
from translating import check_like_python, columns, expressions, pairs, transform

from warpfold import _types
from warpfold._translate import specialise

NAMES = {"math": math, "cmath": cmath, "np": np, "operator": operator}
REALS = np.array(
    [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 2.675, 3, -7.25, 0.1, 1e9, -1e-9, np.inf, -np.inf, np.nan]
)


def edges(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = [low, low + 1, -65, -7, -2, -1, 0, 1, 2, 3, 7, 31, 32, 63, 64, 100, high // 2 + 1, high - 1, high]
    return np.array([each for each in near if low <= each <= high], dtype)


def wrap(value, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return (value - low) % (high - low + 1) + low


class Rule(int):
    """Python's integer, with the library's answers where Python has none."""

    def __floordiv__(self, other):
        return int(self) // other if other else 0

    def __mod__(self, other):
        return int(self) % other if other else 0

    def __lshift__(self, count):
        return int(self) << (count if 0 <= count < 200 else 200)

    def __rshift__(self, count):
        return int(self) >> (count if 0 <= count < 200 else 200)

    def __pow__(self, exponent):
        return pow(int(self), abs(exponent), 1 << 64) if exponent >= 0 or abs(self) == 1 else 0


@pytest.mark.parametrize("types", ["i8 i8", "i4 i4", "u4 u4", "u8 u8", "u8 i8", "i4 u8", "i1 u4", "u1 i2"])
def test_integers_wrap_and_never_trap(device, types):
    functions = expressions(
        "a, b",
        """a + b; a - b; a * b; a // b; a % b; a ** b; a << b; a >> b; a & b; a | b; a ^ b
        a < b; a <= b; a == b; a != b; a > b; a >= b; min(a, b); max(a, b); a < -1; a == 2**64 - 1
        a // 2; a % 2; a // 3; a % 3; a // -3; a % -3; a // -1; a % 1; a // 0; a % 0; a // 2**40; a % 2**40
        a % 10**12; a // 10**12; a // 2**63; a % 2**63; a % (2**32 - 1); 7 - a; a ** 3; a ** 0; a ** 70
        a << 1; a << 31; a << 40; a << 64; a >> 5; a >> 40; a >> 64; a & 255; a & -8; a | 5; a ^ -1
        a >> (b & 63); a << (b & 7); a % ((b & 15) + 1); (a & 255) * (b & 255) // 7; (a >> 60) + (b >> 60) < 7
        a.bit_count(); a.bit_length()""",
    )
    a, b = pairs(*map(edges, types.split()))
    for function, column in zip(functions, columns(device, functions, a, b), strict=True):
        expected = [function(Rule(x), y) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        expected = expected if column.dtype == bool else [wrap(each, column.dtype) for each in expected]
        assert column.tolist() == expected, function.__doc__


def test_128_bit_operands_stay_so(device):
    functions = expressions(
        "a, b",
        """(a * 2**64 // 5 + b) % 1000003; (a + 2**100) * 3 >> 70; (a + 2**100) // (b | 1) % 97; (2**70 + a) / 2**70
        (2**70 + a << 9) % 11; max(a * 2**64, b) > 0; abs(a * 2**64) >> 64; (2**127 + (a & 255)) % 7""",
    )
    narrowed = [lambda a, b, f=f: float(f(a, b)) for f in functions]
    check_like_python(device, narrowed, *pairs(edges("i4"), edges("i8")), tolerance=1e-15)
    assert specialise(lambda a, b: a + b, (_types.U128, _types.U8), None)[1] is _types.U128
    assert specialise(lambda a, b: a // b, (_types.I128, _types.I32), None)[1] is _types.I128


def test_reals_are_exact(device):
    functions = expressions(
        "a, b",
        """a + b; a - b; a * b; a / b; a // b; a % b; -a; +a; abs(a); a ** 2; a < b; a == b; a != b; a >= 0.1; not a
        bool(a); int(a); round(a); round(a, 2); round(a, ndigits=-1); round(a, 400); math.floor(a); math.ceil(a)
        math.trunc(a); divmod(a, b)[1]; math.copysign(a, b); math.fmod(a, b); math.isnan(a); math.isinf(a)
        math.isfinite(a); np.signbit(a); np.floor(a); np.ceil(a); np.rint(a); np.round(a); np.sign(a); np.square(a)
        np.minimum(a, b); np.maximum(a, b); np.fmin(a, b); np.clip(a, -1, 2); np.where(a > b, a, 1); np.float32(a)
        float(np.float16(a)); math.frexp(a)[1]; math.modf(a)[0]; math.ldexp(a, 3); a * math.pi; a < float("inf")
        a.real + a.imag; operator.mul(a, b); np.logical_xor(a, b); math.sqrt(a); min(1.0, np.finfo(np.float32).eps)""",
        **NAMES,
    )
    check_like_python(device, functions, *pairs(REALS, REALS))


def test_mathematics(device):
    unary = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 gamma lgamma log log10 log1p log2"
    text = "; ".join(f"math.{name}(a)" for name in f"{unary} sin sinh tan tanh degrees radians".split())
    functions = expressions(
        "a, b",
        f"""{text}; math.atan2(a, b); math.hypot(a, b, 2); math.pow(a, b); math.log(a, b); abs(a) ** b; a ** -3
        np.arctan2(a, b); np.arcsinh(a); np.exp(a); np.power(abs(a), b); np.deg2rad(a); np.reciprocal(a)
        a ** int(b); int(a) ** -1; int(a) / 3; math.gcd(int(a * 12), 18); np.fmod(int(a), 2); round(int(a * 50), -1)""",
        **NAMES,
    )
    values = np.array([0.25, -0.75, 1.5, -2.5, 7.0])
    check_like_python(device, functions, *pairs(values, values), tolerance=1e-12)


@pytest.mark.parametrize(("dtype", "tolerance"), [("c8", 1e-4), ("c16", 1e-12)])
def test_complex_numbers(device, dtype, tolerance):
    functions = expressions(
        "a, b",
        """a + b; a - 1; 2.5 * a; a * b; a / b; a ** 2; a ** -2; a ** b; -a; abs(a); a.real; a.imag; a.conjugate()
        a == b; a != 2; bool(a); complex(a.imag, 2); a * 1j; a if a.real > 0 else 0; cmath.exp(a); cmath.log(a)
        cmath.sqrt(a); cmath.sin(a); cmath.cos(a); cmath.sinh(a); cmath.cosh(a); cmath.phase(a); cmath.polar(a)[0]
        cmath.rect(a.real, b.imag); cmath.isnan(a); np.conj(a); np.sqrt(a); np.abs(a); np.angle(a); np.imag(a)""",
        **NAMES,
    )
    values = np.array([2, 1 + 2j, -3 + 0.5j, 0.25j, -1 - 1j, -4], dtype)
    check_like_python(device, functions, *pairs(values, values), tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_reals_saturate_and_nan_gives_zero(device, dtype):
    casts = [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64]
    x = np.array([np.nan, np.inf, -np.inf, 1e30, -1e30, 2.0**31, 2.0**63, 2.0**64, -0.9, 200.9, -129], dtype)
    for cast, column in zip([*casts, np.int64], columns(device, [*casts, int], x), strict=True):
        low, high = np.iinfo(cast).min, np.iinfo(cast).max
        assert column.tolist() == [0] + [int(min(max(each, low), high)) for each in x[1:].tolist()]
    assert transform(device, lambda x: x, x, result=_types.I16).tolist()[:3] == [0, 32767, -32768]


def test_extremes_propagate_nan_and_division_by_zero_is_ieee(device):
    a, b = np.array([1, np.nan, -1]), np.array([np.nan, 0, 0])
    got = columns(device, expressions("a, b", "min(a, b); max(a, b, 0); a / b; a // b; a % b"), a, b)
    np.testing.assert_array_equal(got, [[np.nan, np.nan, last] for last in (-1, 0, -np.inf, -np.inf, np.nan)])


def test_halves_compute_in_f32(device):
    x = np.array([2048, 0.1, 65504], np.float16)
    same, total = columns(device, [lambda x: x, lambda x: x + x + np.float16(1)], x)
    assert (same.dtype, total.dtype) == (np.float16, np.float32)
    assert total.tolist() == (x.astype("f4") * 2 + 1).tolist()
    assert specialise(lambda x: x * x, (_types.BF16,), None)[1] is _types.F32


def test_types_are_numbas():
    numba = pytest.importorskip("numba")
    from numba.core import registry, typed_passes
    from numba.core.compiler import run_frontend

    target = registry.cpu_target
    target.target_context.refresh()
    functions = expressions(
        "a, b",
        """a + b; a / b; a // b; a ** b; a & b; a << b; a < b; -a; ~a; a * 2; a * 2.0; abs(a); int(a); float(a)
        round(a); min(a, b); a if a else b
        math.sqrt(a); math.floor(a); math.atan2(a, b); np.add(a, b); np.sqrt(a); a ** 2""",
        **NAMES,
    )
    differences = []
    for names in "?? bB BB Hf ii Ii if lf ff fd Ff Fd Fi fl fh LI".split():
        dtypes = [np.dtype(each) for each in names]
        for function in functions:
            try:
                theirs = typed_passes.type_inference_stage(
                    target.typing_context,
                    target.target_context,
                    run_frontend(function),
                    tuple(map(numba.from_dtype, dtypes)),
                    None,
                ).return_type
                ours = specialise(function, tuple(map(_types.from_dtype, dtypes)), None)[1]
            except (numba.TypingError, NotImplementedError, TypeError):
                continue
            if numba.from_dtype(ours.dtype) != theirs:
                differences.append((function.__doc__, names, ours, theirs))
    assert not differences, str(differences)
