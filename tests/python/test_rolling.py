"""rolling, against a plain loop."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(29)


def windows(length, window, times=None):
    for i in range(length):
        held = [j for j in range(i + 1) if (i - j if times is None else times[i] - times[j]) < window]
        yield slice(held[0], i + 1)


def looped(x, window, fold=np.sum, axis=-1, times=None):
    def along(line):
        return [fold(line[each]) for each in windows(len(line), window, times)]

    return np.apply_along_axis(along, axis, x)


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def test_small_cases(library):
    x = library.array(np.array([1, 2, 4, 8, 16], "f4"))
    assert type(wf.rolling(x, 2)) is type(x)
    same(library, wf.rolling(x, 2), np.array([1, 3, 6, 12, 24], "f4"))
    same(library, wf.rolling(x, 1 << 70), np.array([1, 3, 7, 15, 31], "f4"))
    same(library, wf.rolling(x[:0], 3), np.zeros(0, "f4"))
    same(library, wf.rolling(x, 3, count=2), np.array([1, 3], "f4"))


def test_a_new_window_compiles_nothing(device, compiles):
    x = device.array(np.ones(5000, "f4"))
    for window in (1, 3, 300, 4000):
        same(device, wf.rolling(x, window), np.minimum(np.arange(1, 5001), window).astype("f4"))
    assert compiles.count == 1


@pytest.mark.parametrize("window", [5, 300, 9000])
def test_a_huge_value_spoils_only_its_own_windows(device, window):
    x = np.ones(40_000, "f4")
    x[[1000, 12_000, 23_000]] = 1e30, np.inf, np.nan
    expected = np.minimum(np.arange(1, len(x) + 1), window).astype("f4")
    for at in (1000, 12_000, 23_000):
        expected[at : at + window] = x[at]
    same(device, wf.rolling(device.array(x), window), expected)


@pytest.mark.parametrize("window", [250, 1900, 2_000_000])
def test_long_windows_of_float32_keep_their_digits(device, window):
    x = np.full(window + 100_000, 0.1, "f4")
    expected = np.minimum(np.arange(1, len(x) + 1), window) * float(x[0])
    assert_allclose(device.host(wf.rolling(device.array(x), window)), expected, rtol=1e-6)


def test_any_axis_of_any_layout(device):
    x = RANDOM.integers(-99, 99, (5, 12, 7))
    times = np.sort(RANDOM.integers(0, 20, 12))
    for axis in range(3):
        same(device, wf.rolling(device.array(x), 4, "max", axis), looped(x, 4, np.max, axis))
    same(device, wf.rolling(device.array(x), 4, "max", None), looped(x.ravel(), 4, np.max))
    turned = device.array(x).transpose(1, 2, 0)
    expected = looped(x.transpose(1, 2, 0), 4, np.max, 0, times)
    same(device, wf.rolling(turned, 4, "max", 0, times=device.array(times)), expected)


def test_an_operator_that_does_not_commute(device):
    def then(f, g):
        return f[0] * g[0], f[1] * g[0] + g[1]

    a, b = RANDOM.integers(-2, 3, (2, 60))
    expected = [functools.reduce(then, zip(a[each], b[each], strict=True)) for each in windows(60, 21)]
    assert_array_equal(
        [*map(device.host, wf.rolling((device.array(a), device.array(b)), 21, then))], np.transpose(expected)
    )
    with pytest.raises(ValueError, match="not associative"):
        wf.rolling(device.array(b), 3, lambda x, y: x - y)


def test_times_restart_in_each_segment(device):
    x, offsets = device.array(2 ** np.arange(8)), device.array(np.array([0, 4, 4, 7]))
    times = device.array(np.array([0.0, 0.5, 0.5, 1.5, -np.inf, -np.inf, 0, -9]))
    same(device, wf.rolling(x, 1.0, times=times, offsets=offsets), [1, 3, 7, 8, 16, 48, 64, 0])


def test_integer_times_are_compared_exactly(device):
    x, times = device.array(2 ** np.arange(4)), device.array(np.array([0, 2, 3, 2**64 - 1], "u8"))
    same(device, wf.rolling(x, 2.5, times=times), [1, 3, 6, 8])
    same(device, wf.rolling(x, 2**64, times=times), [1, 3, 7, 15])
    same(device, wf.rolling(x, 2**64 - 3, times=times), [1, 3, 7, 12])


def test_aggregates_skip_what_fails_where(device):
    x = 1e9 + RANDOM.normal(size=(40, 3))
    x[RANDOM.random(x.shape) < 0.2] = np.nan
    x[::5] = 1e9
    names = ("count", "mean", "var", "argmax")
    got = dict(
        zip(names, map(device.host, wf.rolling(device.array(x), 6, names, 0, where=lambda v: v == v)), strict=True)
    )
    assert_array_equal(got["count"], looped(x == x, 6, axis=0))
    assert_allclose(got["mean"], looped(x, 6, np.nanmean, 0), rtol=1e-14)
    assert_allclose(got["var"], looped(x - 1e9, 6, np.nanvar, 0), atol=1e-12)
    assert_array_equal(got["argmax"], looped(x, 6, np.nanargmax, 0) + np.maximum(np.arange(40) - 5, 0)[:, None])


def test_init_enters_a_window_whose_items_are_all_skipped(device):
    x, mask = device.array(np.array([5, 1, 2, 7])), device.array(np.array([True, False, False, True]))
    out = device.array(np.zeros(4, "f8"))
    assert wf.rolling(x, 2, lambda a, b: max(a, b), init=-1, where=mask, out=out) is out
    same(device, out, [5.0, 5, -1, 7])


@pytest.mark.parametrize(
    ("window", "options", "error", "message"),
    [
        (0, {}, ValueError, "window is 0, but must be at least 1"),
        (2.0, {}, TypeError, "window must be an integer, not 2.0"),
        (np.array([2, 2]), {}, TypeError, "window must be an integer, not array"),
        (float("nan"), {"times": np.arange(3)}, ValueError, "window is nan, but must be above 0"),
        (2, {"times": np.arange(4)}, ValueError, r"times has the shape \(4,\), but x has \(3,\)"),
        (2, {"times": np.array([1, 3, 2])}, ValueError, "item 2 of 'times' is below the one before it"),
    ],
)
def test_mistakes(window, options, error, message):
    with pytest.raises(error, match=message):
        wf.rolling(np.arange(3), window, **options)
