"""Arithmetic in translated operators, against Python's own."""

import cmath
import math
import operator

import numpy as np
import pytest
from translating import (
    check_like_python,
    columns,
    define,
    edges,
    expressions,
    fits_64_bits,
    pairs,
    transform,
    with_sign,
)

import warpfold as wf
from warpfold import compute
from warpfold._arrays import item_types
from warpfold._operators.translate import specialise

NAMES = {"math": math, "cmath": cmath, "np": np, "operator": operator}
REALS = np.array(
    [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 2.675, 3, -7.25, 0.1, 1e9, -1e-9, np.inf, -np.inf, np.nan]
)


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
        return (
            int(self) ** exponent if exponent < 200 or abs(self) < 2 else pow(int(self), exponent, 1 << 64) + (1 << 64)
        )


@pytest.mark.parametrize("types", ["i8 i8", "i4 i4", "u4 u4", "u8 u8", "u8 i8", "i4 u8", "i1 u4", "u1 i2"])
def test_integers_are_exact_or_wrap_and_never_trap(device, types):
    functions = expressions(
        "a, b",
        """a + b; a - b; a * b; a // b; a % b; a ** abs(b); a << b; a >> b; a & b; a | b; a ^ b
        a < b; a <= b; a == b; a != b; a > b; a >= b; min(a, b); max(a, b); a < -1; a == 2**64 - 1
        a // 2; a % 2; a // 3; a % 3; a // -3; a % -3; a // -1; a % 1; a // 0; a % 0; a // 2**40; a % 2**40
        a % 10**12; a // 10**12; a // 2**63; a % 2**63; a % (2**32 - 1); 7 - a; a ** 3; a ** 0; a ** 70
        a << 1; a << 31; a << 40; a << 64; a >> 5; a >> 40; a >> 64; a & 255; a & -8; a | 5; a ^ -1
        a >> (b & 63); a << (b & 7); a % ((b & 15) + 1); (a & 255) * (b & 255) // 7; (a >> 60) + (b >> 60) < 7
        a.bit_count(); a.bit_length(); -a; ~a; abs(a); a if a < b else b; a % 7 == 0; a * 3; a * -3; a * a""",
    )
    a, b = pairs(*map(edges, types.split()))
    for function, column in zip(functions, columns(device, list(map(with_sign, functions)), a, b), strict=True):
        dtype = column.dtype[0]
        for x, y, (result, negative, bits) in zip(a.tolist(), b.tolist(), column.tolist(), strict=True):
            expected, where = function(Rule(x), y), f"{function.__doc__} of {x}, {y}"
            assert bits == expected % 2**64, where
            assert negative == (expected < 0) or not fits_64_bits(expected), where
            assert result == (expected if dtype.itemsize < 8 else wrap(expected, dtype)), where


def returned(text, dtypes, **names):
    parameters = tuple(map(item_types.of, dtypes.split()))
    (function,) = expressions(", ".join("ab"[: len(parameters)]), text, **NAMES, **names)
    return specialise(function, parameters, None)[1]


@pytest.mark.parametrize(
    ("dtypes", "expected", "texts"),
    [
        (
            "u1 u1",
            "u1",
            "max(a, b); a if a > b else b; a & b; a ^ b; a | 128; min(a, 100); a or b; abs(a); np.add(a, b)",
        ),
        ("u1 u1", "u8", "a + b; a * b; a // b; a << b; abs(a - b)"),
        ("u1 u1", "i8", "a - b; -a; ~a; a + 1; int(a); a if b else -1; max(a, K); a // 2"),
        ("u1 i1", "i2", "max(a, b); a & b"),
        ("i4 i4", "i4", "max(a, 0); a if a > 0 else 0; np.abs(a); a * np.int32(b)"),
        ("i4 i4", "i8", "a + b; abs(a); a * b * a * b; round(a / b)"),
        ("i8 i8", "i8", "a + b; a * a; abs(a); abs(a - b); max(a, 0) + 1; a * K"),
        ("u4 u4", "u8", "a * b * 1; int(a) * int(b); a * a * a * 3; a * L"),
        ("u8 u8", "u8", "a - b; a - 1; a | 1; a * 31 % 1000; a + (b > 0); a * K; a if b else K; int(a); a * 3 % 2**64"),
        ("u8 u8", "i8", "-a; -int(a); int(a) - int(b); a if b else -1; a % 10 - 5; -3 * a; 9 - (a + b); a * -K"),
        ("? ?", "?", "a & b; max(a, b); a or b; ~a; np.add(a, b)"),
        ("? ?", "i8", "a + b; a * 2"),
        (
            "f4 i2",
            "f4",
            "2 * a + 1; a * 0.1; a * X; a / K; a * b; math.sqrt(a); a if b else 0; max(a, 0.5); a * int(b)",
        ),
        ("f4 i4", "f8", "float(a); float(a) * a; a * b; b * 0.5; b / b; a * np.float64(2); math.sqrt(b); b ** -1"),
        ("f4 i4", "f4", "float(b) * np.float32(2); a * math.pi; a * math.sqrt(2)"),
        ("f4 f4", "c8", "a * 1j; complex(a, b)"),
        ("f2 u1", "f2", "2 * a + 1; a * b; math.exp(a); abs(a); max(a, 0); a * X"),
        ("bfloat16 i1", "bfloat16", "2 * a + 1; a * b; np.tanh(a); a * a"),
        ("bfloat16 f2", "f4", "a + b"),
        ("uint128 u1", "uint128", "a + b"),
        ("int128 i4", "int128", "a // b"),
    ],
)
def test_result_types(dtypes, expected, texts):
    found = {text: returned(text, dtypes, K=3, L=2654435761, X=0.1) for text in texts.split("; ")}
    assert found == dict.fromkeys(found, item_types.of(expected))


MASK, LOW_HALF, MULTIPLIER, GOLDEN, MODULUS, BITS = (
    2**64 - 1,
    2**32 - 1,
    6364136223846793005,
    0x9E3779B97F4A7C15,
    2**64,
    64,
)


def splitmix(x):
    z = x + GOLDEN
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def shifting_hash(x):
    h = x
    for shift in range(0, 64, 8):
        h = (h << 5) - h + (x >> shift & 255)
    return h % 1000003


def lcg(x):
    return (x * MULTIPLIER + 1442695040888963407) >> 33


def masked_fnv(x):
    h = 0xCBF29CE484222325
    for shift in range(0, 32, 8):
        h = (h ^ x >> shift & 255) * 0x100000001B3 & MASK
    return h


def masked_mix(x):
    x = (x * MULTIPLIER + 1) % MODULUS
    x = (x ^ x >> 29) * GOLDEN & (1 << BITS) - 1
    for _ in range(3):
        x = (x >> 16 ^ x) * 0x45D9F3B & LOW_HALF
    return x / 2**32


@pytest.mark.parametrize("turns", ["", "for _ in range(1 + (a & 1)): "])
def test_a_step_that_leaves_the_int64s_is_still_exact(device, turns):
    """Each item takes one step, so that those that stay inside keep to the version without flags."""
    steps = "a + b; a - b; a * b; a * 3; -5 * a; a << 3; a // (b | 1); a + 7; 1 - a; a * a".split("; ")
    chosen = " ".join(f"{step} if k == {k} else" for k, step in enumerate(steps))
    f = define(f"def f(a, b, k):\n    y = 0\n    {turns}y = {chosen} 0\n    return y // 7 % 1009, float(y), y > 5")
    numbers = np.array([*edges("i8"), 2**31 - 1, -(2**31), 2**31, 3037000499, 3037000500, 2**63 // 3, 2**63 // 3 + 1])
    a, b = (np.tile(each, len(steps)) for each in pairs(numbers, numbers))
    k = np.repeat(np.arange(len(steps), dtype="u1"), len(numbers) ** 2)
    functions = expressions("a, b", ";".join(steps))
    for row, got in zip(zip(a.tolist(), b.tolist(), k, strict=True), transform(device, f, a, b, k), strict=True):
        y = functions[row[2]](*row[:2])
        y = y if fits_64_bits(y) else wrap(y, "i8")
        assert got.item() == (y // 7 % 1009, float(y), y > 5), row


def test_results_above_the_int64s_compare_exactly(device):
    steps = "a * b; a * a; a * 2; a * 3; -3 * a; a + 7; a - -1".split("; ")
    tests = "{} > 9; {} <= b; {} == b * 2; {} != b; {} < b * 3".split("; ")
    functions = expressions("a, b", ";".join(test.format(step) for step in steps for test in tests))
    sizes = [3, 2**31, 2**32 - 1, 2**32, 3037000500, 3 * 2**31, 2**63 // 3, 2**64 // 3]
    numbers = np.array([*edges("i8"), *(sign * (size + k) for size in sizes for k in (0, 1) for sign in (1, -1))])
    a, b = pairs(numbers, numbers)

    class Wrapping(int):
        def __mul__(self, other):
            product = int(self) * int(other)
            return product if fits_64_bits(product) else wrap(product, "i8")

        __rmul__ = __mul__

    for function, column in zip(functions, columns(device, functions, a, b), strict=True):
        expected = [function(Wrapping(x), Wrapping(y)) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        assert column.tolist() == expected, function.__doc__


@pytest.mark.parametrize(
    ("step", "turns"),
    [
        ("s += a * k", 40),
        ("s += a * k", 370),  # which takes 2**47 just past the int64s
        ("s = a * k + s if k & 1 else s - b", 40),
        ("if k % 3: s += a * k; continue\n        s -= b * 9", 40),
        ("s += s // 4 + a * k", 40),
        ("for j in range(k): s += a * j", 80),
    ],
)
def test_sums_in_a_loop_are_exact_for_small_and_large_inputs(device, step, turns):
    f = define(
        f"def f(a, b):\n    s = b\n    for k in range({turns}):\n        {step}\n    return s // 7 % 1009, s > 9"
    )
    sizes = [0, 5, 2**31, 2**40, 2**44 + 2**43, 2**47, 2**53, 2**54]
    numbers = np.array([sign * size - k for size in sizes for k in (0, 1) for sign in (1, -1)])
    a, b = pairs(numbers, numbers[::5])
    exact = define(f"def f(a, b):\n    s = b\n    for k in range({turns}):\n        {step}\n    return s")
    for x, y, got in zip(a.tolist(), b.tolist(), transform(device, f, a, b).tolist(), strict=True):
        assert not fits_64_bits(exact(x, y)) or got == f(x, y), (x, y)


def test_hashes(device):
    x = np.concatenate([edges("u8"), np.random.default_rng(0).integers(0, 2**64, 200, np.uint64)])
    signed = x.view("i8")
    for items, wrapping in ((x, [splitmix, shifting_hash, lcg]), (signed, [shifting_hash, lcg])):
        *got, fnv, mix = columns(device, [*wrapping, masked_fnv, masked_mix], items)
        large = slice(len(edges("u8")), None)
        for function, column in zip(wrapping, got, strict=True):
            np.testing.assert_array_equal(column[large], function(items[large]))
        assert fnv.tolist() == [masked_fnv(each) for each in items.tolist()]
        assert mix.tolist() == [masked_mix(each) for each in items.tolist()]


def test_a_captured_integer_may_change_its_sign(device, compiles):
    x = np.array([0, 5, 2**40], np.uint64)
    for k in (3, -3, 0):
        got = transform(device, lambda v: ((v * k - k) * k + v * k >> 2) % 1009, x)
        assert got.tolist() == [((v * k - k) * k + v * k >> 2) % 1009 for v in x.tolist()]
    assert compiles.count == 1


def test_constants_are_exact(device):
    functions = expressions(
        "a",
        """a / 10**40; a * (10**40 // 10**38); a + 2**200 % 1000; a / BIG; a / 10**DIGITS; a * 10.0**-DIGITS
        a * 10**-DIGITS; a < 10**40; int(a / 1e21) % 1000; int(a / 1e21) > 2**63; int(a / 1e21) < 10**40""",
        BIG=10**40,
        DIGITS=40,
    )
    check_like_python(device, functions, np.array([1.1e40, -3.0, 1.5e40, -9e39]), tolerance=1e-15)


def test_pythons_integers_and_floats_compare_exactly(device):
    functions = expressions("a", "int(a) < float(a); float(a) == int(a); float(a) >= int(a) + 1; int(a) > 2.0**63")
    check_like_python(device, functions, np.array([3, 2**53 + 1, 2**53 + 3, 2**63 + 1, 2**64 - 2], np.uint64))


def test_numpy_scalars_compute_as_numpy_does(device):
    functions = expressions(
        "a, b",
        """(a * np.uint32(2654435761)) >> np.uint32(16); a * K * 3 >> 4; np.uint8(a) + 200; -np.uint8(a); ~np.uint16(a)
        np.int8(b) * b // 3; np.uint32(1) << a % 40; np.float32(a) / 3; abs(np.int8(b)); (a + 1) * np.uint32(a)
        np.uint64(a) + np.int64(b); np.int16(b) ** 3; np.bool_(a) + np.bool_(b); np.float16(b) * 0.1""",
        K=np.uint32(40503),
        np=np,
    )
    a, b = pairs(edges("u4"), edges("i1"))
    for function, column in zip(functions, columns(device, functions, a, b), strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(column, function(a, b), function.__doc__, strict=True)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_pythons_numbers_take_the_type_of_a_real(device, dtype):
    text = "2 * a + 1; a * 0.1 - X; a / 3 * K; a == 0.1; a <= X; (a > 0.05) & (a < 0.07); a % 0.3; a // X; -a * a"
    functions = expressions("a", text, X=0.07, K=2049)
    a = np.array([0.05, 0.06, 0.07, 0.1, -3.3, 2048, 60000], dtype)
    for function, column in zip(functions, columns(device, functions, a), strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(column, function(a), function.__doc__, strict=True)


def test_what_has_no_integer_result_is_a_fault(device):
    def stepping(a):
        total = 0
        for k in range(0, 4, a + 1):
            total += k
        return total

    for function, words in ((lambda a: 2**a, "negative power"), (stepping, "step of `range`")):
        assert transform(device, function, np.array([1, 2])).tolist() == [function(1), function(2)]
        with pytest.raises(ValueError, match=f"line .*{words}"):
            transform(device, function, np.array([1, -1]))


def test_128_bit_operands_stay_so(device):
    functions = expressions(
        "a, b",
        """(a * 2**64 // 5 + b) % 1000003; (a + 2**100) * 3 >> 70; (a + 2**100) // (b | 1) % 97; (2**70 + a) / 2**70
        (2**70 + a << 9) % 11; max(a * 2**64, b) > 0; abs(a * 2**64) >> 64; (2**127 + (a & 255)) % 7""",
    )
    narrowed = [lambda a, b, f=f: float(f(a, b)) for f in functions]
    check_like_python(device, narrowed, *pairs(edges("i4"), edges("i8")), tolerance=1e-15)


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
    assert transform(device, lambda x: x, x, result=item_types.I16).tolist()[:3] == [0, 32767, -32768]


def test_extremes_are_pythons_and_division_by_zero_is_numpys(device):
    a, b = np.array([1, np.nan, -1]), np.array([np.nan, 0, 0])
    got = columns(device, expressions("a, b", "min(a, b); max(a, b, 0); a / b; a // b; a % b"), a, b)
    expected = [[1, np.nan, -1], [1, np.nan, 0], *([np.nan, np.nan, last] for last in (-np.inf, -np.inf, np.nan))]
    np.testing.assert_array_equal(got, expected)


def test_extremes_in_a_fold_propagate_nan(device):
    x = device.array(np.array([1, np.nan, 2]))
    np.testing.assert_array_equal(device.host(wf.scan(x, lambda a, b: max(a, b))), [1, np.nan, np.nan])


def test_compute_takes_pythons_floats_as_float64(device):
    x, tenth = device.array(np.array([0.1], "f4")), lambda v: v * 0.1
    out = device.array(np.zeros(1))
    compute.unary_transform(d_in=x, d_out=out, op=tenth, num_items=1)
    assert device.host(out)[0] == float(np.float32(0.1)) * 0.1
    assert device.host(wf.transform(tenth, x, dtype="f8"))[0] == np.float32(0.1) * 0.1
    iterators = compute.TransformIterator(x, tenth), wf.TransformIterator(x, tenth)
    assert [each.value_type for each in iterators] == [item_types.F64, item_types.F32]
    assert compute.TransformIterator(x, lambda v: v * 2).value_type is item_types.F32


def test_a_uint64_and_a_signed_item_never_wrap_below_zero(device):
    def add(a, b):
        return a + b

    large, small = device.array(np.array([2**63 + 5, 3], "u8")), device.array(np.array([-5, -3], "i1"))
    assert device.host(wf.transform(add, large, small)).tolist() == [2**63, 0]
    three, minus_five = large[1:], small[:1]
    assert device.host(wf.transform(add, three, minus_five, dtype=np.int64)).tolist() == [-2]
    with pytest.raises(ValueError, match="negative, but its type is uint64"):
        wf.transform(add, three, minus_five)
        wf.synchronize()
