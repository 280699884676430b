"""The keyed reductions and scans, and the calls on ranges, of the everyday face."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(9)
KEYS = np.repeat(RANDOM.integers(0, 3, 5000, "i2"), RANDOM.integers(0, 30, 5000))
VALUES = RANDOM.integers(-1000, 1000, len(KEYS), "i4")
HEADS = np.flatnonzero(np.diff(KEYS, prepend=-1))
PIECES = np.split(VALUES, HEADS[1:])


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def last(a, b):
    return b


def test_results_have_the_library_of_the_input(library):
    keys, values = library.array(KEYS), library.array(VALUES)
    names, totals = wf.reduce_by_key(keys, values)
    for got, expected in [
        (names, KEYS[HEADS]),
        (totals, [piece.sum() for piece in PIECES]),
        (wf.scan_by_key(keys, values), np.concatenate([piece.cumsum() for piece in PIECES])),
        (wf.reduce_by_index(keys, values, size=4), [VALUES[b == KEYS].sum() for b in range(4)]),
        (wf.adjacent_difference(values), np.diff(VALUES, prepend=np.int32(0))),
        (wf.repeat(values, keys), np.repeat(VALUES, KEYS)),
    ]:
        assert type(got) is type(keys)
        same(library, got, expected)


def test_operators_and_initial_values(device):
    keys, values = device.array(KEYS), device.array(VALUES)
    same(device, wf.reduce_by_key(keys, values, last)[1], [piece[-1] for piece in PIECES])
    same(device, wf.reduce_by_key(keys, values, init=0.5)[1], [piece.sum() + 0.5 for piece in PIECES])
    before = np.concatenate([10 + piece.cumsum() - piece for piece in PIECES]).astype("i4")
    assert wf.scan_by_key(keys, values, init=10, exclusive=True, out=values) is values
    same(device, values, before)


def test_tuples_of_keys_and_an_equality(device):
    keys = device.array(np.array([1, 1, 1, 2])), device.array(np.array([5, 5, 6, 6]))
    (first, second), counts = wf.reduce_by_key(keys, 1)
    assert [device.host(each).tolist() for each in (first, second, counts)] == [[1, 1, 2], [5, 6, 6], [2, 1, 1]]
    same(device, wf.scan_by_key(keys, 1, equal=lambda a, b: a[1] == b[1]), [1, 2, 1, 2])


def test_reduce_by_index_keeps_order_and_drops_other_indices(device):
    out, lengths = device.array(np.zeros(2, "i4")), device.array(np.zeros(2, "i8"))
    indices, values = device.array(KEYS - 1), device.array(VALUES)
    assert wf.reduce_by_index(indices, values, last, drop=True, out=out, out_lengths=lengths) is out
    same(device, out, [VALUES[b == KEYS][-1] for b in (1, 2)])
    same(device, lengths, np.bincount(KEYS)[1:])


def test_reduce_by_index_of_any_size(device):
    size = 100_000
    indices = np.random.default_rng(5).integers(-size, size, len(VALUES))
    totals, lengths = np.zeros(size, "i8"), device.array(np.empty(size, "i8"))
    np.add.at(totals, indices, VALUES)
    same(
        device, wf.reduce_by_index(device.array(indices), device.array(VALUES), size=size, out_lengths=lengths), totals
    )
    same(device, lengths, np.bincount(indices % size, minlength=size))


def test_adjacent_difference(device):
    x = device.array(np.array([200, 10, 30], "u1"))
    same(device, wf.adjacent_difference(x, dtype="i2"), np.array([200, -190, 20], "i2"))
    same(device, wf.adjacent_difference(x, lambda item, before: item * 1000 + before), [200, 10200, 30010])


def test_repeat(device):
    lengths = device.array(np.array([2, 0, 3]))
    same(device, wf.repeat(wf.CountingIterator(0), lengths), [0, 0, 2, 2, 2])
    same(device, wf.repeat(lengths, lengths=2), [2, 2, 0, 0, 3, 3])
    out, count = device.array(np.full(6, 7)), device.array(np.array([0]))
    assert wf.repeat(wf.CountingIterator(0), lengths, out=out, out_count=count) is out
    same(device, out, [0, 0, 2, 2, 2, 7])
    same(device, count, [5])
    with pytest.raises(ValueError, match="too short: the result has 5"):
        wf.repeat(wf.CountingIterator(0), lengths, out=out[:4])


def test_copy_ranges(device):
    offsets, places, lengths = (device.array(np.array(each)) for each in ([100, 7, 0], [3, 0, 0], [40_000, 2, 0]))
    out = device.array(np.full(40_004, 77, "i4"))
    assert wf.copy_ranges(device.array(VALUES), out, lengths=lengths, in_offsets=offsets, out_offsets=places) is out
    assert device.host(out).tolist() == [*VALUES[7:9], 77, *VALUES[100:40_100], 77]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wf.reduce_by_key(KEYS, VALUES[1:]), ValueError, "the values have"),
        (lambda: wf.reduce_by_key(KEYS, VALUES, "sub"), ValueError, "not associative"),
        (lambda: wf.reduce_by_index(KEYS, VALUES), ValueError, "size="),
        (lambda: wf.reduce_by_index(KEYS, VALUES, size=-1), ValueError, "negative"),
        (lambda: wf.reduce_by_index(KEYS, VALUES, size=3, out=np.empty(4)), ValueError, "out has 4"),
        (lambda: wf.reduce_by_index(KEYS * 1.0, VALUES, size=3), ValueError, "indices"),
        (lambda: wf.repeat(VALUES, KEYS, out_count=np.empty(1, "i8")), TypeError, "needs out"),
        (lambda: wf.copy_ranges(KEYS, VALUES, lengths=1, in_offsets=HEADS, out_offsets=KEYS), ValueError, "out_off"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
