"""quantile and median, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(29)
METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
SOME = [0, 0.001, 0.25, 0.5, 0.7, 1]


def same(device, got, expected):
    assert_array_equal(device.host(got), np.asarray(expected), strict=True)


def test_small_cases(library):
    x = library.array(np.array([7, 1, 4, 2], "f8"))
    assert type(wf.quantile(x, [0.5])) is type(x)
    same(library, wf.median(x), 3.0)
    for q, expected in (0.25, 1.75), (0.75, 4.75), ([1, 0.5], [7.0, 3]), ((0.25, 0), [1.75, 1]), ([], np.zeros(0)):
        same(library, wf.quantile(x, q), expected)


@pytest.mark.parametrize("n", [1, 2, 3, 256, 257, 5001, 70_000, 300_001, 3_000_000])
def test_every_method_at_every_length(device, n):
    x = RANDOM.standard_normal(n)
    there = device.array(x)
    same(device, wf.median(there), np.median(x))
    for method in METHODS if n < 10**6 else METHODS[:1]:
        same(device, wf.quantile(there, SOME, method=method), np.quantile(x, SOME, method=method))


@pytest.mark.parametrize("n", [1000, 300_000])
def test_ties_and_sorted_input(device, n):
    ramp = np.arange(n, dtype="f8")
    for x in ramp, -ramp, ramp * 0, ramp % 2, ramp // (n // 3), RANDOM.zipf(1.5, n).astype("f8"):
        same(device, wf.quantile(device.array(x), SOME), np.quantile(x, SOME))


def test_many_quantiles(device):
    q = RANDOM.random((7, 11))
    for shape, axis in ((100_000,), None), ((30, 700), 1), ((70_000, 3), 0):
        x = RANDOM.standard_normal(shape)
        x.flat[5] = np.nan if axis is not None else 0
        same(device, wf.quantile(device.array(x), q, axis), np.quantile(x, q, axis))


@pytest.mark.parametrize("dtype", ["f4", "i8", "u1"])
def test_the_types_are_numpys(device, dtype):
    x = (RANDOM.random(70_001) * 250).astype(dtype)
    there = device.array(x)
    same(device, wf.median(there), np.median(x))
    for q in [0.3, 0.9], [0, 1]:
        for method in "linear", "nearest":
            same(device, wf.quantile(there, q, method=method), np.quantile(x, q, method=method))
    weak = device.host(wf.quantile(there, 0.3))
    assert weak.dtype == ("f4" if dtype == "f4" else "f8")
    assert_allclose(weak, np.quantile(x.astype("f8"), 0.3), rtol=2e-7)


@pytest.mark.parametrize(("dtype", "precision"), [("f2", "f8"), ("f4", "f4")])
def test_only_a_float32_q_gives_ranks_in_its_own_precision(device, dtype, precision):
    """NumPy before 2.6 computes those of a float16 q in float16."""
    x = np.arange(11.0)
    for q in np.array([0.05, 0.1, 0.7], dtype), np.linspace(0, 1, 21, dtype=dtype):
        for method in METHODS:
            expected = np.quantile(x, q.astype(precision), method=method)
            same(device, wf.quantile(device.array(x), q, method=method), expected)


def test_halves_and_bools(device):
    same(device, wf.median(device.array(np.array([6e4, -1, -2, 6e4, 6.4e4, 6.4e4], "f2"))), np.float16(6e4))
    same(device, wf.median(device.array(np.array([True, False, False, True]))), 0.5)


@pytest.mark.parametrize("axis", [0, 2, (0, 2), (1, 2), None])
def test_axes(device, axis):
    x = RANDOM.standard_normal((300, 4, 50))
    for view in (lambda a: a), (lambda a: a.transpose(2, 0, 1)):
        there = view(device.array(x))
        same(device, wf.median(there, axis), np.median(view(x), axis))
        same(device, wf.quantile(there, SOME, axis, keepdims=True), np.quantile(view(x), SOME, axis, keepdims=True))
        same(device, wf.quantile(there, SOME, axis), np.quantile(view(x), SOME, axis))


def test_segments(device):
    offsets = np.cumsum([3, 5, 0, 1, 300, 20_000, 1_100_000, 2, 70_000])
    x = RANDOM.standard_normal(offsets[-1] + 2)
    expected = [np.quantile(part, SOME) if len(part) else [np.nan] * 6 for part in np.split(x, offsets)[1:-1]]
    same(device, wf.quantile(device.array(x), SOME, offsets=device.array(offsets)), np.transpose(expected))


@pytest.mark.parametrize("n", [9, 3000, 300_000])
def test_a_nan_gives_nan_unless_it_is_skipped(device, n):
    x = RANDOM.standard_normal((4, n))
    x[1, n // 3], x[2, RANDOM.random(n) < 0.7], x[3] = -np.nan, np.nan, np.nan
    x[2, :2] = np.nan, 1
    there = device.array(x)
    same(device, wf.median(there, 1), [np.median(x[0]), np.nan, np.nan, np.nan])
    expected = np.column_stack([np.nanquantile(x[:3], SOME, 1), [np.nan] * 6])
    same(device, wf.quantile(there, SOME, 1, where=lambda v: v == v), expected)
    same(device, wf.quantile(there, SOME, 1, where=device.array(x == x)), expected)


def test_infinities_give_the_limit(device):
    x = device.array(np.array([-np.inf, 1, 2, np.inf, np.inf]))
    same(device, wf.quantile(x, [0, 0.1, 0.25, 0.5, 0.6, 0.9]), [-np.inf, -np.inf, 1, 2, np.inf, np.inf])
    same(device, wf.median(device.array(np.array([1.5e308, 1.7e308]))), 1.6e308)


def test_count_and_out(device):
    x, out = device.array(np.array([9.0, 1, 5, 100, 200])), device.array(np.zeros(2))
    assert wf.quantile(x, [0.5, 1], count=3, out=out) is out
    same(device, out, [5.0, 9])
    same(device, wf.median(x, count=device.array(np.array([2]))), 5.0)


def test_no_items(device):
    same(device, wf.median(device.array(np.zeros((2, 0))), 1), [np.nan, np.nan])
    same(device, wf.quantile(device.array(np.zeros(0, "i8")), 0.5), np.nan)
    with pytest.raises(ValueError, match=r"row or segment 0 has no items.* as a float"):
        wf.quantile(device.array(np.zeros(0, "i8")), 0.5, method="lower")
        wf.synchronize()


def test_refusals():
    x = np.arange(4.0)
    for q in 1.5, [0.5, -0.1], np.nan:
        with pytest.raises(ValueError, match=r"'q' holds .* in the range \[0, 1\]"):
            wf.quantile(x, q)
    with pytest.raises(ValueError, match="method is 'hazen', but must be one of"):
        wf.quantile(x, 0.5, method="hazen")
    with pytest.raises(TypeError, match="q must be a real number"):
        wf.quantile(x, "half")
    with pytest.raises(TypeError, match="not one number"):
        wf.median(np.float64(3))
    with pytest.raises(TypeError, match=r"k must be an integer, not 2\.0"):
        wf.top_k(x, 2.0)
    with pytest.raises(TypeError, match="x must hold real numbers"):
        wf.median(x * 1j)
    with pytest.raises(TypeError, match=r"'same_kind' does not cast to that$"):
        wf.median(x, out=np.zeros((), "i8"))
    with pytest.raises(ValueError, match="out has the shape"):
        wf.quantile(x.reshape(2, 2), [0.5], 1, out=np.zeros(2))
