"""group_reduce against a dictionary of lists, and unique against NumPy's."""

from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

N = 30_001
RANDOM = np.random.default_rng(10)
DENSE = RANDOM.integers(-50, 50, N) * 3
VALUES = RANDOM.integers(-1000, 1000, N, "i4")
REALS = RANDOM.random(N, "f4")
DENSE_AND_SPARSE = pytest.mark.parametrize("keys", [DENSE, DENSE << 40], ids=["dense", "sparse"])


def groups(keys, values):
    found = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        found[key].append(value)
    return {key: np.array(found[key]) for key in sorted(found)}


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(list(expected)), strict=True)


def check_unique(library, given, host):
    everything = {"return_index": True, "return_inverse": True, "return_counts": True}
    for got, expected in zip(wf.unique(given, **everything), np.unique(host, **everything), strict=True):
        assert_array_equal(library.host(got), expected, strict=True)


@DENSE_AND_SPARSE
def test_results_have_the_library_of_the_input(library, keys):
    given, expected = library.array(keys), groups(keys, VALUES)
    distinct, totals = wf.group_reduce(given, library.array(VALUES))
    assert type(distinct) is type(totals) is type(given)
    same(library, distinct, expected)
    same(library, totals, map(np.sum, expected.values()))


@DENSE_AND_SPARSE
def test_several_aggregates_of_several_columns(device, keys):
    values, reals = device.array(VALUES), device.array(REALS)
    ops = "count", "min", np.maximum, lambda a, b: b, "mean", "mean"
    _, totals = wf.group_reduce(device.array(keys), (None, values, reals, values, values, reals), ops)
    own, theirs = groups(keys, VALUES).values(), groups(keys, REALS).values()
    expected = map(len, own), map(np.min, own), map(np.max, theirs), (each[-1] for each in own), map(np.mean, own)
    for got, wanted in zip(totals, expected, strict=False):
        same(device, got, wanted)
    assert_allclose(device.host(totals[-1]), np.array(list(map(np.mean, theirs))), rtol=1e-6, strict=True)


@DENSE_AND_SPARSE
def test_counts_alone_and_c_source(device, keys):
    given, expected = device.array(keys), groups(keys, VALUES).values()
    same(device, wf.group_reduce(given, None, "count", dtype="i4")[1], (np.int32(len(each)) for each in expected))
    first = wf.COperator("int32_t first(int32_t a, int32_t b) { return a; }", "first")
    _, (firsts, sums) = wf.group_reduce(given, device.array(VALUES), (first, "add"))
    same(device, firsts, (each[0] for each in expected))
    same(device, sums, map(np.sum, expected))


@DENSE_AND_SPARSE
def test_tuples_of_keys_and_of_values(device, keys):
    minor, values = (VALUES % 3).astype("u1"), device.array(VALUES)
    expected = groups(zip(keys, minor, strict=True), VALUES)
    (major, second), (sums, ones) = wf.group_reduce((device.array(keys), device.array(minor)), (values, 1))
    same(device, major, (key[0] for key in expected))
    same(device, second, (key[1] for key in expected))
    same(device, sums, map(np.sum, expected.values()))
    same(device, ones, map(len, expected.values()))


@DENSE_AND_SPARSE
def test_aggregates_skip_what_fails(device, keys):
    x = 1e9 + VALUES / 7
    x[(keys == keys[0]) | (REALS < 0.3)] = np.nan
    names = "var", "count", "argmin", "first", "last", "argmax", "std"
    distinct, totals = wf.group_reduce(device.array(keys), device.array(x), names, where=lambda v: v == v)
    passed = np.flatnonzero(x == x)
    expected = groups(keys[passed], passed)
    same(device, distinct, expected)
    rows = [
        (np.var(x[at] - 1e9), len(at), at[x[at].argmin()], x[at[0]], x[at[-1]], at[x[at].argmax()], np.std(x[at] - 1e9))
        for at in expected.values()
    ]
    for got, wanted in zip(totals, zip(*rows, strict=True), strict=True):
        assert_allclose(device.host(got), np.array(wanted), rtol=1e-13, strict=True)


def test_masks_conditions_and_accumulators(device):
    keys, x = device.array(np.array([5, 7, 5, 9])), device.array(np.array([100, -1, 100, 3], "i1"))
    mask = device.array(np.array([True, True, True, False]))

    def lists(*arguments, **keywords):
        return [device.host(each).tolist() for each in wf.group_reduce(keys, *arguments, **keywords)]

    assert lists(x, where=mask, accumulator="i1") == [[5, 7], [-56, -1]]
    assert lists(x, "count", where=lambda v: v > 0) == [[5, 9], [2, 1]]
    assert lists(None, "count", where=lambda key: key > 5) == [[7, 9], [1, 1]]
    _, (counts, sums, again) = wf.group_reduce(
        keys, (None, x, None), ("count", "add", "count"), where=lambda v: v[1] > 0
    )
    assert [device.host(each).tolist() for each in (counts, sums, again)] == [[2, 1], [200, 3], [2, 1]]


def test_a_few_groups_keep_little_memory():
    for result in wf.group_reduce(np.arange(10**6) % 3, None, "count"):
        assert result.base is None and len(result) == 3


@pytest.mark.parametrize("key_range", [(-30, 31), (-30, 1 << 70), (5, 5)], ids=["narrow", "wide", "empty"])
def test_a_key_range_drops_other_keys_and_needs_no_wait(device, key_range):
    inside = (key_range[0] <= DENSE[:999]) & (DENSE[:999] < key_range[1])
    expected = groups(DENSE[:999][inside], VALUES[:999][inside])
    count, found = device.array(np.array([999])), device.array(np.array([77]))
    given = device.array(DENSE), device.array(VALUES)
    distinct, totals = wf.group_reduce(*given, key_range=key_range, count=count, out_count=found)
    assert device.host(found).tolist() == [len(expected)]
    assert device.host(distinct)[: len(expected)].tolist() == list(expected)
    assert device.host(totals)[: len(expected)].tolist() == list(map(np.sum, expected.values()))


def test_a_range_for_each_key(device):
    keys = device.array(np.array([0, 0, 1, 1, 2])), device.array(np.array([3, 1, -1, 2, 0]))
    (major, minor), counts = wf.group_reduce(keys, None, "count", key_range=((0, 2), (0, 3)))
    assert [device.host(each).tolist() for each in (major, minor, counts)] == [[0, 1], [1, 2], [1, 1]]


@pytest.mark.parametrize(
    "keys",
    [
        np.array([True, False, True]),
        np.array([127, -128, 127], "i1"),
        np.array([2**64 - 1, 2**64 - 9, 2**64 - 1], "u8"),
        np.array([2**63 - 1, -(2**63), 2**63 - 1]),
        np.array([np.nan, 0.0, -np.nan, -0.0], "f2"),
        np.array([], "i8"),
    ],
    ids=lambda keys: f"{keys.dtype}x{len(keys)}",
)
def test_extreme_keys(device, keys):
    check_unique(device, device.array(keys), keys)


def test_unique_of_views_and_tuples(device):
    cube = DENSE[:2310].reshape(10, 11, 21)
    for view in (lambda x: x, lambda x: x.T[::-1], lambda x: x[:, :0], lambda x: x[0, 0, 0, ...]):
        check_unique(device, view(device.array(cube)), view(cube))
    same(device, wf.unique(device.array(cube).T), np.unique(cube))
    pairs = np.stack([DENSE % 5, DENSE % 7], axis=1)
    columns, counts = wf.unique(tuple(map(device.array, pairs.T)), return_counts=True, dtype="i4")
    expected, occurrences = np.unique(pairs, axis=0, return_counts=True)
    assert_array_equal(np.stack(list(map(device.host, columns)), axis=1), expected, strict=True)
    same(device, counts, occurrences.astype("i4"))


def test_unique_with_counts_on_the_device(device):
    count, found, out = (device.array(np.array(each)) for each in ([4], [0], [9] * 6))
    given = device.array(np.array([7, 3, 7, 5, 1, 0]))
    items, inverse = wf.unique(given, return_inverse=True, count=count, out_count=found, out=(None, out))
    assert (items, device.host(found).tolist(), device.host(inverse)[:4].tolist()) == (None, [3], [2, 0, 2, 1])


@DENSE_AND_SPARSE
def test_outputs(device, keys):
    given, out = (device.array(keys), device.array(VALUES)), device.array(np.zeros(200, "i8"))
    distinct, totals = wf.group_reduce(*given, out=(None, out))
    assert distinct is None
    same(device, totals, map(np.sum, groups(keys, VALUES).values()))
    with pytest.raises(ValueError, match="too short: the result has 100"):
        wf.group_reduce(*given, out=(None, out[:99]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wf.group_reduce(DENSE, VALUES[1:]), ValueError, "the values have"),
        (lambda: wf.group_reduce(DENSE, (VALUES, REALS), ("add",)), ValueError, "cannot be paired"),
        (lambda: wf.group_reduce(DENSE, VALUES, ("add", "sub")), ValueError, "not associative"),
        (lambda: wf.group_reduce(DENSE, VALUES, "median"), ValueError, "no operator is named"),
        (lambda: wf.group_reduce(DENSE, None), TypeError, "values is None"),
        (lambda: wf.unique(DENSE, return_counts=True, out=DENSE.copy()), TypeError, r"\(items, counts\)"),
        (lambda: wf.unique(DENSE, return_inverse=True, dtype="i1"), ValueError, "cannot hold"),
        (lambda: wf.group_reduce(REALS, VALUES, key_range=(0, 1)), TypeError, "integer keys"),
        (lambda: wf.group_reduce(DENSE, VALUES, key_range=(1, 0)), ValueError, "ends before"),
        (lambda: wf.group_reduce(DENSE, VALUES, ("min", "max"), out=(None, VALUES)), TypeError, "2 aggregates"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
