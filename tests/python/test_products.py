"""Products of reals and complex numbers, whose partial results lie far outside their type's range."""

import math
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(5)
N = 6000


def powers(dtype, n=N):
    """Signs and exponents of powers of two, subnormal ones too. They climb far out of range, and come back to 1."""
    info = np.finfo(dtype)
    up = RANDOM.integers(0, info.maxexp - 1, n // 2)
    exponents = np.concatenate([up, -RANDOM.permutation(up)])
    exponents[[0, 1, 2]] += [info.minexp - info.nmant - up[0], up[0] - up[1], up[1] - up[2]]
    exponents[-1] = 0
    return RANDOM.choice([-1, 1], n), exponents


def numbers(signs, exponents, dtype):
    with np.errstate(over="ignore"):
        return np.ldexp(signs.astype("f8"), exponents.clip(-9999, 9999).astype("i4")).astype(dtype)


def same(device, got, expected):
    got = device.host(got)
    assert_array_equal(got, expected, strict=True)
    assert_array_equal(np.signbit(got), np.signbit(expected))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_every_prefix_is_the_nearest_number(device, dtype):
    signs, exponents = powers(dtype)
    for order in (slice(None), slice(None, None, -1)):  # past the greatest number, then below the least
        x = device.array(numbers(signs[order], exponents[order], dtype))
        same(device, wf.scan(x, "mul"), numbers(signs[order].cumprod(), exponents[order].cumsum(), dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_modest_factors_leave_the_range_and_come_back(device, dtype):
    up = RANDOM.integers(0, 6, 3000)
    exponents = np.concatenate([up, -up, -up, up])
    signs = RANDOM.choice([-1, 1], len(exponents))
    x, expected = numbers(signs, exponents, dtype), numbers(signs.cumprod(), exponents.cumsum(), dtype)
    same(device, wf.scan(device.array(x), "mul"), expected)
    same(device, wf.reduce(device.array(x), "mul"), expected[-1])
    for place, absorbing in ((2900, 0.0), (8900, np.inf)):  # where the product so far is furthest from it
        changed, expected_now = x.copy(), expected.copy()
        changed[place] = signs[place] * absorbing
        expected_now[place:] = signs.cumprod()[place:] * absorbing
        same(device, wf.scan(device.array(changed), "mul"), expected_now)


def balanced(rows, n=400):
    """Rows whose products are 1, 2, 3 and so on."""
    matrix = np.tile(np.repeat([2.0**1000, 2.0**-1000], n // 2), (rows, 1))
    matrix[:, 7] *= np.arange(1, rows + 1)
    matrix[1::2] = matrix[1::2, ::-1]
    return matrix


def test_every_route_carries_the_exponent(device):
    matrix, expected = balanced(3), [1, 2, 3]
    rows, columns, flat = device.array(matrix), device.array(matrix.T.copy()), device.array(matrix.reshape(-1))
    labels = np.repeat(np.arange(3), 400)
    keys, offsets = device.array(labels), device.array(np.array([0, 400, 800, 1200, 1200]))
    assert device.host(wf.reduce(flat, "mul", 0.5)) == 3
    assert device.host(wf.reduce(rows, "mul", axis=1)).tolist() == expected
    assert device.host(wf.reduce(columns, "mul", axis=0)).tolist() == expected
    assert device.host(wf.reduce(flat, "mul", offsets=offsets)).tolist() == [*expected, 1]
    assert device.host(wf.scan(rows, "mul", axis=1, reverse=True))[:, 0].tolist() == expected
    assert device.host(wf.scan(columns, "mul", axis=0))[-1].tolist() == expected
    assert device.host(wf.scan(flat, "mul", exclusive=True))[::400].tolist() == [1, 1, 2]
    assert device.host(wf.reduce_by_key(keys, flat, "mul")[1]).tolist() == expected
    assert device.host(wf.scan_by_key(keys, flat, "mul"))[399::400].tolist() == expected
    assert device.host(wf.reduce_by_index(keys, flat, "mul", size=4)).tolist() == [*expected, 1]
    for spread in (1, 10**9):  # through a table, and after a sort
        products, _ = wf.group_reduce(device.array(labels * spread), flat, ("mul", "max"))[1]
        assert device.host(products).tolist() == expected


def test_the_longest_table_is_that_of_a_sum(device):
    x, size = device.array(np.array([2.0**100, 2.0**100, 2.0**-99, 2.0**-99], "f4")), 32768
    got = device.host(wf.reduce_by_index(device.array(np.full(4, size - 1)), x, "mul", size=size))
    assert got.tolist() == [1] * (size - 1) + [4]


def test_zeros_infinities_and_nans(device):
    def product(*ends, middle=1e300):
        return device.host(wf.reduce(device.array(np.array([ends[0], *[middle] * 500, *ends[1:]])), "mul"))

    assert repr(product(0.0).item()) == repr(product(1.0, 0.0).item()) == "0.0"
    assert repr(product(-1.0, 0.0).item()) == repr(product(-1.0, middle=1e-300).item()) == "-0.0"
    assert product(-1.0) == product(-1.0, np.inf, middle=5e-324) == -np.inf
    assert np.isnan([product(0.0, np.inf), product(np.nan, 0.0), product(1.0, np.nan, middle=1e-300)]).all()
    assert not device.host(wf.scan(device.array(np.arange(300, dtype="f4")), "mul")).any()


def test_rounding_is_that_of_a_product_in_range(device):
    x = np.exp(RANDOM.uniform(0, 700, 100))
    x = np.concatenate([1 / x, RANDOM.permutation(x)])
    exact = list(accumulate(map(Fraction, x), lambda a, b: a * b))
    assert_allclose(device.host(wf.scan(device.array(x), "mul")), [float(each) for each in exact], 1e-13, 5e-324)


def test_a_product_that_dips_among_the_subnormals_keeps_its_digits(device):
    x = np.repeat([1.1 * 2.0**-530, 1.3 * 2.0**-530, 2.0**530, 2.0**530, 1.01], [16, 16, 16, 16, 1000])
    for items in (device.array(x), device.array(np.repeat(x, 2))[::2]):
        assert_allclose(device.host(wf.reduce(items, "mul")), float(math.prod(map(Fraction, x))), 1e-12)


def test_many_float32_factors_do_not_drift(device):
    factor, n = np.float32(1 + 2**-20), 2_000_000
    got = device.host(wf.reduce(device.array(np.full(n, factor)), "mul"))
    assert_allclose(got, np.float32(math.pow(factor, n)), 1e-6, strict=True)


def test_an_exponent_past_32_bits(device):
    n = 1 << 22
    x = np.repeat([2.0**1020, 2.0**-1020, 3], [n, n, 1])
    assert device.host(wf.reduce(device.array(x), "mul")) == 3


@pytest.mark.parametrize(("dtype", "large"), [("c8", 2.0**120), ("c16", 2.0**1020)])
def test_complex_numbers(device, dtype, large):
    x = np.repeat([large * (1 + 1j), (1 - 1j) / 2 / large, 2 + 3j], [101, 101, 1]).astype(dtype)
    for items in (x, x[::-1].copy()):
        assert device.host(wf.reduce(device.array(items), "mul")) == 2 + 3j
    x[101:] = 0
    assert device.host(wf.reduce(device.array(x), "mul")) == 0


def test_an_output_iterator_is_given_the_rounded_number(device):
    x, out = np.array([2.0**100, 2.0**100, 2.0**-100], "f4"), device.array(np.zeros(3))
    wf.scan(device.array(x), "mul", out=wf.TransformOutputIterator(out, lambda v: -v), accumulator="f4")
    assert device.host(out).tolist() == [-(2.0**100), -np.inf, -(2.0**100)]


def test_a_function_that_only_multiplies_is_the_built_in(device):
    x, keys = device.array(np.arange(5000.0)), device.array(np.zeros(5000, "i8"))
    assert device.host(wf.reduce(x, lambda a, b: a * b)) == 0
    assert device.host(wf.reduce(x * 1j, lambda a, b: b * a)) == 0
    _, (product, total) = wf.group_reduce(keys, x, (lambda a, b: np.multiply(b, a), lambda a, b: a + b))
    assert (device.host(product)[0], device.host(total)[0]) == (0, 4999 * 2500)
    assert device.host(wf.reduce(x[2:9], wf.associative(lambda a, b: a * a), count=2)) == 4
