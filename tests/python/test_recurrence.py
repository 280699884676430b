"""linear_recurrence, against the serial loop."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(23)


def serially(a, b, h=0, axis=-1, reverse=False):
    a, b = (np.moveaxis(each, axis, 0) for each in np.broadcast_arrays(a, b))
    states = np.empty(b.shape, np.result_type(a, b, h))
    with np.errstate(all="ignore"):
        for t in range(len(b))[:: -1 if reverse else 1]:
            states[t] = h = a[t] * h + b[t]
    return np.moveaxis(states, 0, axis)


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def test_small_cases(library):
    a, b, rewards = (library.array(np.array(each, "f8")) for each in ([2, 3, 5], [1, 4, 6], [4, 4, 4, 4]))
    h = wf.linear_recurrence(a, b)
    assert type(h) is type(b)
    same(library, h, [1.0, 7, 41])
    same(library, wf.linear_recurrence(0.5, rewards), [4, 6, 7, 7.5])
    same(library, wf.linear_recurrence(0.5, rewards, reverse=True), [7.5, 7, 6, 4])
    same(library, wf.linear_recurrence(a, b, 10, out=b), [21.0, 67, 341])


@pytest.mark.parametrize(("axis", "reverse"), [(1, False), (0, True)])
def test_integers_wrap_exactly_along_any_axis(device, axis, reverse):
    a, b = RANDOM.integers(-9, 9, (2, 40, 3000)) | 1
    starts = RANDOM.integers(0, 1 << 62, b.shape[1 - axis])
    got = wf.linear_recurrence(*map(device.array, (a, b, starts)), axis, reverse)
    same(device, got, serially(a, b, starts, axis, reverse))


def test_segments(device):
    a, b, offsets, starts = map(
        device.array, map(np.array, ([9, 2, 3, 5, 10], [9, 1, 4, 6, 7], [1, 4, 4, 5], [0, 1, 2]))
    )
    same(device, wf.linear_recurrence(a, b, starts, offsets=offsets), [0, 1, 7, 41, 27])


def test_complex_factors_for_each_channel(device):
    a = (0.99 * np.exp(1j * RANDOM.random(5))).astype("c8")
    b = RANDOM.standard_normal((2000, 5), "f4")
    got = device.host(wf.linear_recurrence(device.array(a), device.array(b), axis=0))
    assert got.dtype == "c8"
    assert_allclose(got, serially(a.astype("c16"), b, axis=0), atol=1e-3)


def test_halves_accumulate_in_float32_and_narrow_integers_widen(device):
    halves = device.array(np.array([2048, 1, 1, 1, 1], "f2"))
    same(device, wf.linear_recurrence(1, halves), np.array([2048, 2048, 2050, 2052, 2052], "f2"))
    same(device, wf.linear_recurrence(10, device.array(np.array([4, 0, 7], "u1"))), np.array([4, 40, 407], "u8"))


def test_products_that_overflow_or_vanish(device):
    def check(a, b):
        assert_allclose(device.host(wf.linear_recurrence(device.array(a), device.array(b))), serially(a, b), rtol=1e-12)

    n = 20_000
    growing, late = np.full(n, 1e30), np.zeros(n)
    late[-5:] = 1
    check(growing, late)
    check(growing * (1 + 1j), late + 0j)
    growing[::777] = 0
    check(growing, late)
    check(growing * (1 + 1j), late + 0j)
    decaying, ones = np.full(n, 0.01), np.ones(n)
    check(decaying, ones)
    for place in (15, 16, 17, 1024):
        lost = decaying.copy()
        lost[place : place + 2] = np.nan, 0
        check(lost, ones)
    ones[3] = np.inf
    check(decaying, ones)


@pytest.mark.parametrize(("dtype", "vast"), [("f4", 1e30), ("f8", 1e300), ("c8", 1e30j), ("c16", 1e300j)])
def test_factors_whose_product_leaves_the_range_at_any_place(device, dtype, vast):
    for far in (vast, 1 / vast):
        for place in (1, 2, 13, 14, 15, 30, 190, 1022, 1535, 4094):
            a, b = np.ones(4100, dtype), np.zeros(4100, dtype)
            a[place : place + 4], b[0] = (1 / far, 1 / far, far, far), far
            expected = np.cumprod(np.r_[b[0], a[1:]], dtype=dtype)
            assert_allclose(device.host(wf.linear_recurrence(device.array(a), device.array(b))), expected, rtol=1e-6)


def swings(shape, dtype):
    """Steps along the last axis, and their exact states, which swing between the two ends of the range."""
    level = np.sin(RANDOM.random(shape).cumsum(-1)).round().astype("i4")
    sizes = np.ldexp(1.0, level * (np.finfo(dtype).maxexp - 24))
    units = sizes * RANDOM.choice([1, -1, 1j, -1j] if np.dtype(dtype).kind == "c" else [1, -1], shape)
    adds = RANDOM.random(shape) < 0.01
    adds[..., 0] = True
    factors = np.ones_like(units)
    factors[..., 1:] = units[..., 1:] / units[..., :-1]
    return (each.astype(dtype) for each in (factors, units * adds, units * adds.cumsum(-1)))


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_states_that_swing_across_the_range(device, dtype):
    a, b, states = swings(400_000, dtype)
    same(device, wf.linear_recurrence(device.array(a), device.array(b)), states)
    same(device, wf.linear_recurrence(device.array(a[::-1]), device.array(b[::-1]), reverse=True), states[::-1])


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_swings_in_rows_and_columns(device, dtype):
    for shape in ((700, 9), (40, 300), (3, 40_000), (20, 9000)):
        a, b, states = swings(shape, dtype)
        same(device, wf.linear_recurrence(device.array(a), device.array(b)), states)
        a, b = device.array(a.T.copy()), device.array(b.T.copy())
        same(device, wf.linear_recurrence(a, b, axis=0, out=b), states.T)


def test_swings_in_segments_from_their_own_states(device):
    a, b, states = swings(50_000, "f8")
    offsets = np.r_[1, np.sort(RANDOM.integers(1, 9000, 60)), len(a)]
    a, b, starts, offsets = map(device.array, (a, b, states[offsets[:-1] - 1], offsets))
    same(device, wf.linear_recurrence(a, b, starts, offsets=offsets), np.r_[0, states[1:]])


def test_bad_calls():
    b = np.ones((2, 3), "u1")
    for error, message, call in [
        (ValueError, "broadcast", lambda: wf.linear_recurrence(np.ones(2), b)),
        (ValueError, "init has the shape", lambda: wf.linear_recurrence(1, b, b[0])),
        (TypeError, "would cut", lambda: wf.linear_recurrence(0.5, b, dtype="i4")),
        (OverflowError, "-1 does not fit", lambda: wf.linear_recurrence(-1, b)),
        (TypeError, "needs numbers", lambda: wf.linear_recurrence(1, (b, b))),
        (ValueError, "count=", lambda: wf.linear_recurrence(2, 1)),
    ]:
        with pytest.raises(error, match=message):
            call()
