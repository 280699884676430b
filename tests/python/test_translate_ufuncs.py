"""Every ufunc of NumPy against NumPy itself, and the namesakes in other libraries."""

import math
import os

import numpy as np
import pytest
from translating import columns, edges, expressions, pairs

import warpfold as wf
from warpfold._operators.binding import OpKind, builtin_kind

UFUNCS = sorted(
    {each for each in vars(np).values() if isinstance(each, np.ufunc) and not each.signature} - {np.isnat},
    key=lambda each: each.__name__,
)
EXACT = """add ceil copysign divide divmod fabs floor floor_divide fmax fmin fmod frexp heaviside ldexp maximum minimum
    modf multiply negative nextafter reciprocal remainder rint sign spacing sqrt square subtract trunc""".split()
REALS = [0.0, -0.0, 0.3, 0.5, -0.5, 1, -1, 1.5, 2, -2, 2.5, -7.25, 30, 1e-3, 6e4, np.inf, -np.inf, np.nan]
PARTS = [0.0, -0.0, 0.25, 1, -1.5, 3]
TYPES = ["f8 f8", "f4 f4", "f2 f2", "c16 c16", "i4 i4", "u1 u1", "? ?", "i1 f4"]
MORE_TYPES = ["c8 c8", "i8 i8", "u8 u8", "i1 i1", "u2 i2", "u8 i8", "f4 i4", "f2 u1", "c8 f8", "u4 u4"]


def samples(dtype):
    if np.dtype(dtype).kind == "c":
        return np.array([complex(x, y) for x in PARTS for y in PARTS], dtype)
    return np.array(REALS, dtype) if np.dtype(dtype).kind == "f" else edges(dtype)


def applied(ufunc, is_integral):
    if ufunc is np.power and is_integral:
        return lambda a, b: np.power(a, b & 31)
    if ufunc is np.reciprocal and is_integral:  # NumPy's of 0 differs between processors
        return lambda a, b: np.reciprocal(a | (a == 0))
    return (lambda a, b: ufunc(a)) if ufunc.nin == 1 else lambda a, b: ufunc(a, b)


def mismatches(got, expected, is_exact=False, term=0):
    """`term` is a part of a sum, whose error remains however much of the sum cancels."""
    if expected.dtype.kind not in "fc":
        return got != expected
    if is_exact and expected.dtype.kind == "f":
        return (got != expected) & ~(np.isnan(got) & np.isnan(expected))
    tolerance = (32 if expected.dtype.kind == "c" else 2 if expected.itemsize == 2 else 12) * np.finfo(
        expected.dtype
    ).eps
    if expected.dtype.kind == "c":  # NumPy's own infinite results depend on the C library
        finite = np.isfinite(expected)
        return np.where(finite, ~np.isclose(got, expected, tolerance, tolerance), np.isfinite(got))
    slack = np.finfo(expected.dtype).smallest_subnormal + tolerance * np.abs(np.where(np.isfinite(term), term, 0))
    return ~np.isclose(got, expected, tolerance, slack, equal_nan=True)


@pytest.mark.parametrize("types", TYPES + MORE_TYPES * (int(os.environ.get("WARPFOLD_TEST_SEEDS", "2")) > 2))
def test_every_ufunc(device, types):
    a, b = pairs(*map(samples, types.split()))
    cases, wrong = [], []
    with np.errstate(all="ignore"):
        for ufunc in UFUNCS:
            function = applied(ufunc, a.dtype.kind in "biu" and b.dtype.kind in "iu")
            try:
                cases.append((ufunc.__name__, function, function(a, b)))
            except TypeError:  # not for these types
                continue
        for (name, _, expected), got in zip(cases, columns(device, [each[1] for each in cases], a, b), strict=True):
            outputs = zip((got[each] for each in got.dtype.names), expected, strict=True) if got.dtype.names else None
            for ours, theirs in outputs or [(got, expected)]:
                term = theirs - np.maximum(a, b) if name.startswith("logaddexp") else 0
                bad = np.flatnonzero(mismatches(ours, theirs, name in EXACT, term))
                if ours.dtype != theirs.dtype or bad.size:
                    wrong.append((name, ours.dtype, theirs.dtype, [(a[k], b[k], ours[k], theirs[k]) for k in bad[:2]]))
    assert len(cases) > 40
    assert not wrong, "\n".join(map(str, wrong))


def test_bare_ufuncs(device):
    x = device.array(np.array([-np.inf, -np.inf, 0.0, 0.0]))
    assert device.host(wf.scan(x, np.logaddexp)).tolist() == [-np.inf, -np.inf, 0, np.log(2)]
    assert wf.reduce(device.array(np.array([4, 6, 10])), np.lcm) == 60
    fraction, exponent = wf.transform(np.frexp, device.array(np.array([12.0, 0.0])))
    assert (device.host(fraction).tolist(), device.host(exponent).tolist()) == ([0.75, 0], [4, 0])


def test_the_sign_bit_of_halves(device):
    nan = np.nan if device.is_gpu else -np.nan  # a GPU drops the sign of a NaN that it widens
    x = np.tile(np.array([*REALS, nan], "f2"), 9)
    assert device.host(wf.transform(np.signbit, device.array(x))).tolist() == np.signbit(x).tolist()


def test_math_rounds_a_half_only_at_the_end(device):
    text = """math.log(1 + math.exp(a)); math.sqrt(math.pow(a, 4) + 1); 1 + math.erf(a / 2); a * math.tanh(a)
        a if a > 0 else math.exp(a) - 1; math.log(math.exp(a) if a > 0 else math.exp(-a)); math.hypot(a, 1, 2)
        math.sin(a) * (a > 0)"""
    functions, x = expressions("a", text, math=math), np.array([-20, -3.5, 0, 0.25, 12, 80], "f2")
    for function, got in zip(functions, columns(device, functions, x), strict=True):
        expected = np.array([function(each) for each in x.tolist()], "f2")
        assert got.dtype == "f2" and not mismatches(got, expected).any(), function.__doc__


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_numbers_methods(device, dtype):
    text = """a.item() * 300; a.astype(np.float16) / 3; a.is_integer(); a.clip(1, 3); a.clip(max=2); a.round(-1)
        ord("a") <= a <= ord(b"z"); int(a) in b"abc"; b"0123"[int(a) & 3]"""
    functions, x = expressions("a", text, np=np), np.array([0, 2.5, 26, 98, 200]).astype(dtype)
    for function, got in zip(functions, columns(device, functions, x), strict=True):
        np.testing.assert_array_equal(got, np.array([function(each) for each in x]), function.__doc__, strict=True)


def check_namesakes(device, functions, references):
    a, b = pairs(np.array([0.125, 0.5, 0.75], "f4"), np.array([0.25, 2], "f4"))
    arities = [getattr(each, "nin", 1) for each in references]
    calls = [
        (lambda a, b, f=f: f(a)) if n == 1 else (lambda a, b, f=f: f(a, b))
        for f, n in zip(functions, arities, strict=True)
    ]
    with np.errstate(all="ignore"):
        for got, reference, n in zip(columns(device, calls, a, b), references, arities, strict=True):
            np.testing.assert_allclose(got, reference(*(a, b)[:n]), 3e-6, err_msg=str(reference))


def on_reals(module):
    """The module's namesakes of the ufuncs that take one or two float32, and those ufuncs."""
    ufuncs = [each for each in UFUNCS if each.nout == 1 and any(t.startswith("f" * each.nin + "-") for t in each.types)]
    ufuncs = [each for each in ufuncs if hasattr(module, each.__name__)]
    return [getattr(module, each.__name__) for each in ufuncs], ufuncs


def expit(x):
    return 1 / (1 + np.exp(-x))


def logit(x):
    return np.log(x / (1 - x))


def test_scipys_special_functions(device):
    special = pytest.importorskip("scipy.special")
    functions = [special.expit, special.erf, special.logit]
    for dtype in ("f4", "f8"):
        x = np.array([*REALS, 0.5001, -800, 800], dtype)
        for got, function in zip(columns(device, functions, x), functions, strict=True):
            assert got.dtype == dtype
            assert not mismatches(got, function(x)).any(), function


def test_torchs_namesakes(device):
    torch = pytest.importorskip("torch")
    functions, references = on_reals(torch)
    functions += [torch.abs, torch.acos, torch.mul, torch.pow, torch.lt, torch.max, torch.neg]
    references += [np.abs, np.arccos, np.multiply, np.power, np.less, np.maximum, np.negative]
    functions += [torch.sigmoid, torch.special.expit, torch.special.logit, torch.nn.functional.sigmoid]
    check_namesakes(device, functions, [*references, expit, expit, logit, expit])
    kinds = [builtin_kind(each) for each in (torch.add, torch.mul, torch.maximum, torch.lt, torch.div)]
    assert kinds == [OpKind.PLUS, OpKind.MULTIPLIES, OpKind.MAXIMUM, OpKind.LESS, None]


@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_where_torch_differs_from_numpy(device, dtype):
    torch = pytest.importorskip("torch")
    functions = [torch.reciprocal, torch.sign, torch.angle, torch.relu, lambda a: torch.heaviside(a, a)]
    x = samples(dtype)
    for got, function in zip(columns(device, functions, x), functions, strict=True):
        np.testing.assert_allclose(got, function(torch.from_numpy(x)).numpy(), 1e-6, err_msg=str(function))


def test_jaxs_namesakes(device):
    jax, special = pytest.importorskip("jax"), pytest.importorskip("jax.scipy.special")
    jnp = jax.numpy
    functions, references = on_reals(jnp)
    functions += [jnp.abs, jnp.pow, jnp.float32, jax.nn.sigmoid, special.expit, special.logit]
    check_namesakes(device, functions, [*references, np.abs, np.power, np.float32, expit, expit, logit])
    found = columns(device, [jnp.reciprocal, jax.nn.relu], np.array([-2, 4], "i4"))
    assert [each.tolist() for each in found] == [[-0.5, 0.25], [0, 4]]
    kinds = [builtin_kind(each) for each in (jnp.add, jnp.minimum, jnp.logical_or, jnp.max, jnp.remainder)]
    assert kinds == [OpKind.PLUS, OpKind.MINIMUM, OpKind.LOGICAL_OR, None, None]
