"""The further names of built-ins, and built-ins on tuples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(9)
COLUMNS = RANDOM.integers(0, 200, 6000).astype(np.uint8), RANDOM.uniform(0.9, 1.1, 6000).astype(np.float32)
KEYS = np.arange(6000) // 7
FOLDS = {
    "reduce": lambda keys, x, op: wf.reduce(x, op),
    "scan": lambda keys, x, op: wf.scan(x, op, exclusive=True),
    "offsets": lambda keys, x, op: wf.reduce(x, op, offsets=keys[::5]),
    "by key": lambda keys, x, op: wf.reduce_by_key(keys, x, op)[1],
    "scan by key": lambda keys, x, op: wf.scan_by_key(keys, x, op),
    "by index": lambda keys, x, op: wf.reduce_by_index(keys, x, op, size=900),
}


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def test_sum_and_prod(library):
    host = np.arange(1, 7).reshape(2, 3)
    same(library, wf.reduce(library.array(host), "sum", axis=0), host.sum(0))
    same(library, wf.scan(library.array(host), "prod"), host.cumprod())


@pytest.mark.parametrize("dtype", [bool, np.int16, np.float16, np.float64, np.complex64])
def test_any_and_all_take_any_numbers(device, dtype):
    odd = {np.int16: 256, np.complex64: 1j}.get(dtype, np.nan)
    host = np.array([[0, -0.0, 0], [0, odd, 0], [odd, 1, odd]]).astype(dtype)
    same(device, wf.reduce(device.array(host), "any", axis=1), host.any(1))
    same(device, wf.reduce(device.array(host[2]), "all"), True)


@pytest.mark.parametrize(
    ("name", "op"),
    [*((name, "sum") for name in FOLDS), ("scan", "prod"), ("by index", "prod"), ("offsets", "min"), ("scan", "all")],
)
def test_each_member_is_folded_as_it_would_be_alone(device, name, op):
    keys, columns = device.array(KEYS), tuple(map(device.array, COLUMNS))
    for got, column in zip(FOLDS[name](keys, columns, op), columns, strict=True):
        alone = device.host(FOLDS[name](keys, column, op))
        if alone.dtype.kind == "f":
            assert_allclose(device.host(got), alone, rtol=1e-5, strict=True)
        else:
            same(device, got, alone)


def test_a_product_in_a_tuple_does_not_overflow_on_its_way(device):
    x = device.array(np.array([2.0**1000] * 3 + [2.0**-1000] * 3))
    assert [device.host(each) for each in wf.reduce((x, 2), "prod")] == [1, 64]


def test_init_dtype_axes_and_nesting(device):
    small, real = (each.reshape(60, 100) for each in COLUMNS)
    x = device.array(small), device.array(real)
    lows = wf.reduce(x, "min", (np.int64(-1), 0.95), axis=0)
    same(device, lows[0], np.full(100, -1))
    assert [each.dtype for each in wf.reduce(x, dtype=np.float64)] == [np.float64] * 2
    assert [each.dtype for each in wf.reduce(x, dtype=(np.int32, np.float64))] == [np.int32, np.float64]
    (_, top), _ = wf.reduce((x, x[0]), "max", axis=1)
    same(device, top, real.max(1))
    with pytest.raises(TypeError, match="init must be a tuple"):
        wf.reduce(x, init=0)
    with pytest.raises(ValueError, match="does not apply to float32"):
        wf.reduce(x, "xor")
