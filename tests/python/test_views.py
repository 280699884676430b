"""Transposed, sliced, flipped and broadcast arrays on the CPU, in shapes that are tiny, thin or large."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

SLICES = [slice(None), slice(None), slice(1, None), slice(None, None, 2), slice(None, None, -1), slice(None, None, 3)]
ROUNDS = 120


def draw_shape(draw):
    items, shares = 2 ** draw.uniform(1, 18), draw.uniform(0.05, 1, 2)
    return tuple(max(1, round(items ** (share / shares.sum()))) for share in shares)


def draw_view(draw, shape, dtype):
    """Few values make ties, and keep sums exact."""
    slices = [SLICES[k] for k in draw.integers(len(SLICES), size=len(shape))]
    whole = [n + 1 if part.start else n * abs(part.step or 1) for n, part in zip(shape, slices, strict=True)]
    x = draw.integers(0, draw.choice([2, 4, 60]), whole).astype(dtype, order=draw.choice(["C", "C", "F"]))
    if x.dtype.kind == "f":
        x *= draw.choice([1, -1])
        if draw.random() < 0.2:
            x.flat[draw.integers(x.size, size=3)] = np.nan
    return x[tuple(slices)]


def views(dtype):
    draw = np.random.default_rng(5)
    for _ in range(ROUNDS):
        yield draw_view(draw, draw_shape(draw), dtype), [None, 0, 1][draw.integers(3)]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f8"])
def test_extremes(dtype):
    for x, axis in views(dtype):
        assert_array_equal(wf.argmin(x, axis=axis), x.argmin(axis))
        assert_array_equal(wf.reduce(x, "max", axis=axis), x.max(axis))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("special", [np.nan, 1.0, 0.0])
def test_an_extreme_is_seen_at_every_place_and_alignment(dtype, special):
    for length in [9, 41, 301]:
        for skipped in range(8):
            x = np.full((length, length + skipped), -0.0, dtype)[:, skipped:]
            np.fill_diagonal(x, special)
            found = wf.reduce(x, "max", axis=1)
            assert_array_equal(found, np.full(length, special))
            assert not np.signbit(found).any()
            assert_array_equal(wf.argmax(x, axis=1), x.argmax(1))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_the_first_of_rare_ties_wins_down_thin_columns(dtype):
    draw = np.random.default_rng(6)
    for _ in range(ROUNDS):
        shape = int(2 ** draw.uniform(3, 14)), int(2 ** draw.uniform(1.6, 6))
        x = (draw.random(shape) < 8 / shape[0]).astype(dtype)
        if x.dtype.kind == "f":
            x[draw.random(shape) < 1 / shape[0]] = np.nan
        x = x[:, draw.integers(2) :]
        assert_array_equal(wf.argmax(x, axis=0), x.argmax(0))


@pytest.mark.parametrize("shape", [(5, 3000), (131, 1500), (3, 18, 1100), (347, 4, 43)])
def test_columns_of_a_slice_that_is_wider_than_a_strip(shape):
    x = np.random.default_rng(7).integers(-(10**6), 10**6, shape)[..., 1:]
    for axis in range(x.ndim - 1):
        assert_array_equal(wf.reduce(x, axis=axis), x.sum(axis))


@pytest.mark.parametrize("length", [3, 20, 5000])
def test_the_sign_of_an_extreme_zero(length):
    x = np.zeros((3, length))
    x[1], x[2, 1] = -0.0, -0.0
    assert np.signbit(wf.reduce(x, "max", axis=1)).tolist() == [False, True, False]
    assert np.signbit(wf.reduce(x, "min", axis=1)).tolist() == [False, True, True]


@pytest.mark.parametrize("dtype", ["f2", "i8"])
@pytest.mark.filterwarnings("ignore:overflow")
def test_sums_and_scans(dtype):
    for x, axis in views(dtype):
        exact = x.astype("f8")
        assert_array_equal(wf.reduce(x, axis=axis), exact.sum(axis).astype(dtype))
        assert_array_equal(wf.scan(x, axis=axis or 0), exact.cumsum(axis or 0).astype(dtype))


def test_selections():
    for x, _ in views("f4"):
        assert_array_equal(wf.select(x, lambda v: v > 0), x[x > 0])


@pytest.mark.parametrize("op", [np.subtract, np.divide])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_built_ins_round_every_float16_as_numpy_does(op):
    x = np.arange(2**16, dtype="u2").view("f2")
    y = np.random.default_rng(6).permutation(x)
    assert_array_equal(wf.transform(op, x[3:], y[3:]), op(x[3:], y[3:]))


def mixed(v):
    return math.exp(min(v, 0.3)), math.sin(v) * math.cos(v), math.tanh(v), math.log1p(v) if v > 0 else math.erf(v)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_mathematics_gives_an_item_the_same_bits_wherever_it_lies(dtype):
    x = np.random.default_rng(7).standard_normal(1000).astype(dtype)
    x[:6] = 0, -0.0, 1e-40, -1e30, 200, -200
    whole = np.array(wf.transform(mixed, x))
    expected = np.array([mixed(float(v)) for v in x], dtype).T
    assert (abs(whole - expected) <= 6 * np.spacing(abs(expected))).all()
    for part in [slice(None, None, -3), *(slice(k, k + 1 + k % 13) for k in range(300))]:
        assert np.array(wf.transform(mixed, x[part])).tobytes() == whole[:, part].tobytes()


def sliced_arrays(dtype):
    """Runs around each length at which they are copied, visited, or cut by a strip. The gaps must not be read."""
    draw = np.random.default_rng(8)
    for run in [3, 9, 13, 31, 40, 163, 260, 825, 1030, 5000]:
        for outer in [(2, 5), (41, 3), (3, 140)]:
            whole = draw.standard_normal((*outer, run + 2)).astype(dtype)
            whole[..., [0, -1]] = np.inf
            yield whole[:, draw.integers(2) :, 1:-1]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_sums_of_slices_have_the_bits_of_dense_sums(dtype):
    for x in sliced_arrays(dtype):
        for axis in [None, 0, 1, 2]:
            found = wf.reduce(x, axis=axis, dtype="f4")
            assert_array_equal(found, wf.reduce(x.copy(), axis=axis, dtype="f4"))
            np.testing.assert_allclose(found, x.sum(axis, dtype="f8"), rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize("op", ["min", "max"])
def test_extremes_of_sliced_columns_keep_nans_and_signs_of_zeros(op):
    sign = -1 if op == "max" else 1
    for x in sliced_arrays("f4"):
        x[...] = sign * np.select([x < -2.8, x < -1.5, x < -1], [np.nan, 0.0, -0.0], abs(x))
        for axis in [0, 1]:
            found, wanted = wf.reduce(x, op, axis=axis), getattr(x, op)(axis)
            assert_array_equal(found, wanted)
            has_sign = np.signbit(x).all(axis) if op == "max" else np.signbit(x).any(axis)
            assert_array_equal(np.signbit(found)[wanted == 0], has_sign[wanted == 0])
            assert_array_equal(wf.argmax(x, axis=axis), x.argmax(axis))


def test_running_sums_of_halves_down_columns():
    for width in [2, 7, 8, 27, 1030]:
        x = np.random.default_rng(width).integers(-3, 4, (150, width)).astype("f2")
        out = np.zeros((150, 2 * width), "f2")[:, ::2]
        assert_array_equal(wf.scan(x, axis=0), x.cumsum(0))
        assert_array_equal(wf.scan(x, axis=0, out=out), x.cumsum(0))


@pytest.mark.parametrize("item", [np.uint8(255), np.int8(-128), np.True_])
def test_sums_of_bytes_do_not_overflow_their_lanes(item):
    for length in [1, 63, 64, 8191, 8257, 300_001]:
        assert wf.reduce(np.full(length, item)) == length * int(item)
        assert wf.reduce(np.full(2 * length, item)[::2]) == length * int(item)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_operator_on_reals_meets_every_item_in_order(dtype):
    for length in [1, 2, 7, 33, 255, 513, 4097, 8191, 20_011]:
        x = np.zeros(length, dtype)
        for place in {0, length // 3, length // 2, max(length - 2, 0), length - 1}:
            x[:place], x[place:] = 0, np.arange(1, length - place + 1)
            assert wf.reduce(x, lambda a, b: a if a != 0 else b) == 1
        assert wf.reduce(np.ones(length, dtype), lambda a, b: a + b + 1) == 2 * length - 1


def test_a_scan_in_place_keeps_the_items_whose_pages_it_touches_first():
    x = np.ones(2**22 + 1, "i8")
    assert_array_equal(wf.scan(x, out=x), np.arange(1, len(x) + 1))
