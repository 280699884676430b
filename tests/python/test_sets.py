"""The set operations of the everyday face."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(18)
A, B = (np.sort(RANDOM.integers(-4000, 4000, length, "i4")) for length in (9001, 7003))
OPERATIONS = {
    "set_union": lambda a, b: a | b,
    "set_intersection": lambda a, b: a & b,
    "set_difference": lambda a, b: a - b,
    "set_symmetric_difference": lambda a, b: (a - b) + (b - a),
}


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def counted(name, a, b):
    return np.array(sorted(OPERATIONS[name](Counter(a.tolist()), Counter(b.tolist())).elements()), a.dtype)


@pytest.mark.parametrize("name", OPERATIONS)
def test_repeats_count_as_in_a_counter(library, name):
    for a, b in [(A, B), (B, A), (A, B[:0]), (A[:0], B), (A[:0], B[:0])]:
        got = getattr(wf, name)(library.array(a), library.array(b))
        assert type(got) is type(library.array(a))
        same(library, got, counted(name, a, b))


def test_values_say_which_repeats_stay(device):
    a, b = device.array(np.array([1, 1, 1, 2, 3], "i4")), device.array(np.array([1, 1, 2, 2, 4], "i4"))
    from_a, from_b = wf.CountingIterator(0), wf.CountingIterator(10)
    keys, values = wf.set_union(a, b, values=(from_a, from_b))
    assert device.host(keys).tolist() == [1, 1, 1, 2, 2, 3, 4]
    assert device.host(values).tolist() == [0, 1, 2, 3, 13, 4, 14]
    dropped, values = wf.set_union(a, b, values=(from_a, from_b), out=(None, device.array(np.zeros(9, "i8"))))
    assert (dropped, device.host(values).tolist()) == (None, [0, 1, 2, 3, 13, 4, 14])
    for second in (from_b, None):
        assert device.host(wf.set_difference(a, b, values=(from_a, second))[1]).tolist() == [2, 4]


def test_views_keys_and_differing_types(device):
    a, b = device.array(A)[::-1], device.array(B.astype("i2"))[::-2]
    same(device, wf.set_union(a, b, descending=True), counted("set_union", A, B[::-2])[::-1])
    tens = wf.set_intersection(device.array(A), device.array(B), key=lambda v: v // 10)
    assert_array_equal(device.host(tens) // 10, counted("set_intersection", A // 10, B // 10))


def test_zeros_and_nans_pair_and_keep_their_bits(device):
    a, b = np.array([-0.0, 1, np.nan, np.nan]), np.array([0.0, np.inf, np.nan])
    got = device.host(wf.set_intersection(device.array(a), device.array(b)))
    assert got.tobytes() == a[[0, 2]].tobytes()


@pytest.mark.parametrize("name", ["set_difference", "set_symmetric_difference"])
def test_tuples_with_a_direction_for_each_member(device, name):
    a, b = [(2, 1), (2, 5), (1, 0)], [(3, 3), (2, 5), (1, 7)]
    columns = [tuple(device.array(np.array(column)) for column in zip(*rows, strict=True)) for rows in (a, b)]
    got = getattr(wf, name)(*columns, descending=(True, False))
    expected = sorted(OPERATIONS[name](Counter(a), Counter(b)), key=lambda v: (-v[0], v[1]))
    assert list(zip(*(device.host(column).tolist() for column in got), strict=True)) == expected


def test_counts_stay_on_the_device(device):
    expected = counted("set_union", A[:500], B[:70])
    out, length = device.array(np.zeros(600, "i4")), device.array(np.zeros(1, "i8"))
    counts = device.array(np.array([500])), 70
    assert wf.set_union(device.array(A), device.array(B), out=out, out_count=length, count=counts) is out
    same(device, length, [len(expected)])
    same(device, out[: len(expected)], expected)


def test_faults_and_refusals(device):
    a = device.array(A)
    with pytest.raises(ValueError, match="second input is not sorted"):
        wf.set_union(a, device.array(B[::-1].copy()))
    with pytest.raises(ValueError, match="too short"):
        wf.set_union(a, a, out=device.array(np.zeros(5, "i4")))
    with pytest.raises(ValueError, match="a must be 1-D"):
        wf.set_union(A[:6].reshape(2, 3), A)
    with pytest.raises(TypeError, match="values must be the tuple"):
        wf.set_difference(A, B, values=A)
    with pytest.raises(TypeError, match="b's values too"):
        wf.set_union(A, B, values=(A, None))
