"""Pullbacks agree with central differences of the plain Python function."""

import cmath
import math
import random
import re

import numpy as np
import pytest
from translating import columns, define, expressions, transform, types_of

import warpfold as wf
from warpfold._arrays.item_types import F32, I32, tuple_of
from warpfold._operators.derivatives import jacobian_pattern, pullback
from warpfold._operators.translate import program, specialise

NAMES = {"math": math, "cmath": cmath, "np": np}


def slope(f, point, k, direction=1):
    """Along one operand. None where steps of two sizes disagree, as they do near a kink."""
    found = []
    for step in (1e-5, 3e-6):
        above, below = ([x + sign * step * direction * (j == k) for j, x in enumerate(point)] for sign in (1, -1))
        found.append((f(*above) - f(*below)) / (2 * step))
    return found[0] if cmath.isclose(*found, rel_tol=1e-6, abs_tol=1e-7) else None


def check(device, functions, *arrays, tolerance=1e-5):
    """The last array has the cotangents."""
    rows = list(zip(*(each.tolist() for each in arrays), strict=True))
    for f, column in zip(functions, columns(device, [pullback(f) for f in functions], *arrays), strict=True):
        compared = 0
        for (*point, g), got in zip(rows, column.tolist(), strict=True):
            for k, x in enumerate(point):
                directions = (1, 1j) if isinstance(x, complex) else (1,)
                slopes = [slope(f, point, k, each) for each in directions]
                if None not in slopes:
                    expected = sum((g.conjugate() * s).real * d for s, d in zip(slopes, directions, strict=True))
                    assert got[k] == pytest.approx(expected, rel=tolerance, abs=tolerance), (f.__doc__, point, k)
                    compared += 1
        assert compared > len(rows) * len(point) // 2, f.__doc__


def uniform(count, low, high, dtype=np.float64):
    return list(np.random.default_rng(20).uniform(low, high, (count, 12)).astype(dtype))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-5), (np.float32, 2e-4)])
def test_every_real_function(device, dtype, tolerance):
    ones = "acos asin asinh atan atanh cbrt cos cosh degrees erf erfc exp exp2 expm1 fabs gamma lgamma radians sin sinh"
    text = "".join(f"math.{name}(a - b);" for name in f"{ones} tan tanh floor ceil trunc".split())
    text += "".join(f"math.{name}(a * b);" for name in ("log", "log10", "log1p", "log2", "sqrt"))
    text += "".join(f"math.{name}(a - 0.5, b - 0.4);" for name in ("atan2", "copysign", "fmod", "hypot", "remainder"))
    twos = "logaddexp logaddexp2 minimum maximum fmin fmax heaviside floor_divide power float_power"
    text += "".join(f"np.{name}(a, b);" for name in twos.split())
    text += """math.acosh(1 + a / b); math.log(a, b + 1); -a ** 3 / b ** -2; 2 ** a; (-3 * a) % b; abs(a - b)
        math.ldexp(a, 3) * b; math.frexp(9 * a)[0]; math.modf(5 * a - 2)[0]; np.sign(a - b) * a; round(a, 2) * b
        np.round(a, 1) * b; np.clip(a, 0.3, b); np.reciprocal(a) + np.square(b); int(5 * a) * b; min(a, b, 0.5)
        max((a, b), (b, a))[1]; (a, b, a * b)[int(3 * a)]; math.prod((a, b, a)); b * float(a); 1.5"""
    check(device, expressions("a, b", text, **NAMES), *uniform(3, 0.1, 0.9, dtype), tolerance=tolerance)


def test_every_complex_function(device):
    names = "exp exp2 expm1 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh sign conjugate angle abs"
    text = "".join(f"np.{name}(a * b);" for name in f"{names} arcsin arccos arctan arcsinh arccosh arctanh".split())
    text += "a / b; a ** b; a ** 3 - b; a.real * b; cmath.rect(a.real, b.imag); a if a.real > 0 else -b * a"
    parts = uniform(6, -1.5, 1.5)
    arrays = [re + 1j * im for re, im in zip(parts[:3], parts[3:], strict=True)]
    check(device, expressions("a, b", text, **NAMES), *arrays)
    on_the_axis = np.array([0.5 + 0j, 2 + 0j])
    check(device, expressions("a", "np.exp(a); np.tanh(a); a ** 2.5", np=np), on_the_axis, on_the_axis * 1j)


def generated_program(rng):
    def expression(depth):
        if depth == 0:
            return rng.choice(["a", "b", "c", "a", "b", "c", "0.7", "t[0]", "t[1]"])
        forms = ["{} + {}", "{} - {}", "{} * {}", "{} / (2 + math.cos({}))", "max({}, {})", "np.minimum({}, {})"]
        forms += ["math.sin({})", "abs({})", "{} if {} < {} else {}", "np.where({} > 0, {}, {})", "inner({}, {})[0]"]
        return f"({rng.choice(forms).format(*(expression(rng.randrange(depth)) for _ in range(4)))})"

    def statements(depth, in_loop):
        for _ in range(rng.randint(1, 3)):
            kind, test = rng.randrange(7 if depth else 3), f"if {expression(1)} > {expression(1)}"
            if kind < 2:
                yield f"{rng.choice('abc')} = math.tanh({expression(2)})"
            elif kind == 2:
                yield f"t = inner({expression(1)}, t[0])"
            elif kind == 3:
                yield f"{test}: {rng.choice(['break', 'continue']) if in_loop else f'return {expression(1)}'}"
            else:
                heads = [f"{test}:", "else:"] if kind == 4 else [rng.choice(["for _ in range(3):", "for c in t:"])]
                for head in heads:
                    yield head
                    yield from (f" {line}" for line in statements(depth - 1, in_loop or kind > 4))

    lines = ["t = a, b", *statements(2, False), *statements(2, False), f"return a * b + c * {expression(2)}"]
    source = "def inner(x, y):\n if x > y: return math.sin(x * y), y\n return y - x, x\ndef f(a, b, c):\n "
    f = define(source + "\n ".join(lines), **NAMES)
    f.__doc__ = "\n".join(lines)
    return f


@pytest.mark.parametrize("seed", range(5))
def test_generated_programs(device, seed):
    check(device, [generated_program(random.Random(seed))], *uniform(4, -1.5, 1.5))


def test_loops_of_fixed_length(device):
    steps, terms = 3, device.array(np.array([0.5, -1.0, 2.0]))

    def counted(a, b):
        k = 0
        while k < 4:
            a, k = math.sin(a * b), k + 1
        for j in range(steps, 0, -1):
            for i, (x, y) in enumerate(zip((a, b), (b, 2.0))):  # noqa: B905
                a += x * y / (i + j + 3)
        for c in terms:
            a = a * b + float(c)
        return a

    for steps in (3, 1):
        check(device, [counted], *uniform(3, -1, 1))


def test_paths_not_taken_leak_nothing(device):
    table = device.array(np.array([2.0, 3.0]))
    text = """math.sqrt(a) if a > 0 else a; np.where(a > 0, np.log(a), a); max(a, np.log(a * a))
        np.fmax(a, np.sqrt(a) - 9); np.minimum(a, 1 / (a * a))
        a * table[int(a) + 100] if a > 5 else a; a * 2 ** int(a) if a > 0 else a"""
    x = np.array([-1.0, 0.0])
    functions = expressions("a", text, table=table, **NAMES)
    found = columns(device, [pullback(f) for f in functions], x, x + 3)
    assert [each.tolist() for each in found] == [[(2,), (3,)]] * 2 + [[(-4,), (3,)]] + [[(2,), (3,)]] * 4


def test_ties_and_limits(device):
    text = "min(a, b); max(a, b); np.minimum(a, b); np.maximum(a, b); np.fmin(a, b); abs(a); math.hypot(a, b)"
    functions = expressions("a, b", f"{text}; a ** (b + 2); np.logaddexp(a - math.inf, b - math.inf); a ** b", **NAMES)
    found = columns(device, [pullback(f) for f in functions], np.zeros(1), np.zeros(1), np.ones(1))
    assert [each.item() for each in found] == [(1, 0)] * 5 + [(0, 0)] * 3 + [(0.5, 0.5), (0, 0)]


def test_kinks_that_cancel_give_the_true_derivative(device):
    text = (
        "np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))); np.maximum(a, b) + np.log1p(np.exp(-abs(b - a)));"
        " np.maximum(b, a) + np.log1p(np.exp(np.minimum(a, b) - np.maximum(a, b)));"
        " np.minimum(a, b) + abs(a - b) / 2; (np.minimum(a, b) + np.maximum(a, b)) / 2;"
        " max(a, b) + math.log1p(math.exp(-abs(a - b))); (min(a, b) + max(a, b)) / 2"
    )
    functions = expressions("a, b", text, **NAMES)
    found = columns(device, [pullback(f) for f in functions], np.full(1, 3.0), np.full(1, 3.0), np.ones(1))
    assert [each.item() for each in found] == [(0.5, 0.5)] * 7


def test_structs_tuples_and_built_ins(device):
    Point = wf.gpu_struct(np.dtype([("at", "f8", 2), ("weight", "f8"), ("tag", "i4")], align=True))

    def heavier(p, q):
        return p if p.weight > q.weight else Point((q.at[p.tag] * p.weight, q.at[0]), q.weight**2, 0)

    def all_of_them(x, g):
        dp, dq = pullback(heavier)(Point((x, x), 1, 1), Point((5, 7), x, 0), ((g, 2 * g), g, None))
        return (
            dp.at[0],
            dp.at[1],
            dp.weight,
            dp.tag,
            dq.at[0],
            dq.at[1],
            dq.weight,
            *product((x, 2.0), (3.0, x), (g, g))[0],
        )

    product = pullback("mul")
    found = transform(device, all_of_them, np.array([0.5, 3.0]), np.array([10.0, 10.0]))
    assert found.tolist() == [(10, 20, 10, 0, 0, 0, 0, 30, 5), (0, 0, 70, 0, 20, 10, 60, 30, 30)]


def test_halves_round_once(device):
    x, g = uniform(2, 0.1, 2, np.float16)
    found = transform(device, pullback(lambda v: v * 3 * 7 / 16 + math.sin(v)), x, g)["field_0"]
    wide, g = x.astype(np.float64), g.astype(np.float64)
    assert found.dtype == np.float16
    np.testing.assert_allclose(found, g * (21 / 16 + np.cos(wide)), rtol=2**-11 * 1.01)


def test_second_derivatives(device):
    first = pullback(lambda v: np.logaddexp(v**3, 1) if v > 0 else v * v)
    x = np.array([-2.0, 0.5, 1.0])
    share = 1 / (1 + math.exp(1 - 0.5**3))
    found = transform(device, pullback(lambda v: first(v, 1)[0]), x, np.ones(3))["field_0"]
    np.testing.assert_allclose(found, [2, 3 * share + 0.75**2 * share * (1 - share), 3 + 9 / 4])


def test_captured_arrays(device):
    w, z, table = (device.array(each) for each in (np.array(2.0), np.array([1 + 2j]), np.array([5.0, 7.0])))
    other = device.array(np.array(2.0))

    def f(v):
        return w * w * table[int(v)] + (z[0] * z[0]).imag if v > 0 else w + other

    x = np.array([0.0, 1.0])
    assert transform(device, pullback(f, (w, z)), x, x + 1).tolist() == [(0, 1, 0), (0, 56, 8 + 4j)]
    assert transform(device, pullback(f, (other, z)), x, x + 1).tolist() == [(0, 1, 0), (0, 0, 8 + 4j)]
    with pytest.raises(wf.TranslationError, match=rf"line {f.__code__.co_firstlineno + 1}.*`table` has no derivative"):
        transform(device, pullback(f, (table,)), x, x)


def affine(l, r):
    return l[0] * r[0], l[1] * r[0] + r[1]


def test_zeros_and_unused_results_cost_nothing(monkeypatch):
    pair, sources, finish = tuple_of([F32, F32]), [], program._native.function
    monkeypatch.setattr(program._native, "function", lambda *given: sources.append(given[-1]) or finish(*given))
    back = pullback(affine)
    specialise(lambda a, b, g: back(a, b, g), (pair, pair, pair), None)
    specialise(lambda a, b, g: back(a, b, (None, g))[0], (pair, pair, F32), None)
    assert ["".join(sorted(re.findall(r" ([-+*/?]) ", each))) for each in sources] == ["****+", "*"]


def test_jacobian_pattern():
    pair = tuple_of([F32, F32])
    assert jacobian_pattern(affine, (pair, pair)) == ((2, 0, 3, 0), (0, 2, 4, 1))
    assert jacobian_pattern("add", (pair, pair)) == ((1, 0, 1, 0), (0, 1, 0, 1))
    assert jacobian_pattern(lambda v, k: (v * k, k, math.floor(v) * 1.0), (F32, I32)) == ((2, 0), (0, 0), (0, 0))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("while v > 1: v /= 2", "a loop of unknown length"),
        ("for _ in range(int(v)): v *= 2", "a loop of unknown length"),
        ("seen[0] = v", "a store to an array"),
        ("v = math.nextafter(v, 0)", "`nextafter`"),
        ("v = np.spacing(v)", "`spacing`"),
        ("v = sorted((v, 1))[0]", "sorted(.|\n)*Numba"),
    ],
)
def test_refusals_name_the_line(line, words):
    f = define(f"def f(v):\n v = v + 1\n {line}\n return v", seen=np.zeros(1), **NAMES)
    with pytest.raises(wf.TranslationError, match=f'^File "<test>", line 3, in f: .*{words}'):
        wf.transform(pullback(f), np.ones(2), np.ones(2))


def test_only_python_has_derivatives():
    with pytest.raises(wf.TranslationError, match="C text, such as 'twice', has no derivative"):
        pullback(wf.COperator("float twice(float v) { return 2 * v; }", "twice"))
    with pytest.raises(wf.TranslationError, match="'median' has no derivative"):
        pullback("median")
    with pytest.raises(wf.TranslationError, match="needs 2 values, not 3"):
        specialise(lambda v: pullback(lambda u: (u, u))(v, (v, v, v)), types_of(np.ones(1)), None)
