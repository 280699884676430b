"""Python comparators that are a built-in order in disguise."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from translating import define, edges, expressions

import warpfold as wf
from warpfold import compute
from warpfold._arrays import item_types
from warpfold._calls.ordering import disguised

RECORD = np.dtype([("x", "i8"), ("y", "f4"), ("z", "u1")], align=True)
RANDOM = np.random.default_rng(18)
RECORDS = np.zeros(400, RECORD)
RECORDS["x"], RECORDS["z"] = RANDOM.choice(edges("i8"), 400), RANDOM.integers(0, 4, 400)
RECORDS["y"] = RANDOM.choice([-np.inf, -2.5, -0.0, 0.0, 1, 2.5], 400)
TABLE = np.array([5, -1, 5, 0])


def by_steps(a, b):
    if a[2] != b[2]:
        return a[2] > b[2]
    if a[1] < b[1]:
        return True
    return not a[1] > b[1] and b[0] < a[0]


def folded(v):
    if v < 0:
        return -1 - v
    return v


def recognised(less, dtype=RECORD):
    found = disguised(less, item_types.from_dtype(np.dtype(dtype)))
    return found and ("item" if found[0] is None else "key", found[1])


def in_plain_python(less, records):
    rows = records.tolist()
    return sorted(range(len(rows)), key=functools.cmp_to_key(lambda i, j: -less(rows[i], rows[j])))


@pytest.mark.parametrize("dtype", ["?", "i1", "i8", "f2", "f8", RECORD])
def test_a_plain_comparison_needs_no_key(dtype):
    for less in expressions("a, b", "a < b; b > a; not a >= b; (a > b) - (a < b) < 0"):
        assert recognised(less, dtype) == ("item", False), less.__doc__
    for less in expressions("a, b", "a > b; b < a" + "; -a < -b" * (dtype in ("i1", "i8", "f2", "f8"))):
        assert recognised(less, dtype) == ("item", True), less.__doc__


def test_a_comparator_that_is_true_of_ties_means_the_strict_order():
    x = np.array([3, 1, 4, 1, 5, 3])
    assert wf.argsort(x, less=lambda a, b: a <= b).tolist() == [1, 3, 0, 5, 2, 4]
    assert wf.argsort(x, less=lambda a, b: a % 3 >= b % 3).tolist() == [4, 1, 2, 3, 0, 5]
    assert wf.set_intersection(np.array([1, 1, 2]), np.array([1, 2]), less=lambda a, b: a <= b).tolist() == [1, 2]


def test_what_is_no_order_of_a_key_stays_a_comparator():
    text = """True; a[0] < b[2]; a[0] < b[0] + 1; a[0] != b[0]; a[0] < a[2]; False
        a[0] < b[0] or a[1] < b[1]; a[0] < b[0] and a[1] < b[1]; a[1] < b[1] or b[1] != b[1]
        a[0] * b[2] < b[0] * a[2]
        a[1] * 0.0 < b[1] * -0.0; t[a[2]] < u[b[2]]
        a[0] < b[0] or a[0] == b[0] and t[a[2]] < t[b[2]]; a[0] * k < b[0] * m"""
    for less in expressions("a, b", text, t=TABLE, u=TABLE.copy(), k=2, m=2):
        assert recognised(less) is None, less.__doc__
    assert recognised(define("def f(a, b):\n t[0] += 1\n return a[0] < b[0]", t=TABLE.copy())) is None


@pytest.mark.parametrize(
    "text",
    [
        "a[1] > b[1]",
        "by_steps(a, b)",
        "(-a[0], abs(a[1])) < (-b[0], abs(b[1]))",
        "(a[2], folded(b[0])) > (b[2], folded(a[0]))",
        "t[a[2]] < t[b[2]] or t[a[2]] == t[b[2]] and a[0] // k + a[2] > b[0] // k + b[2]",
    ],
)
def test_a_key_gives_the_comparators_order(device, text):
    (less,), (plain,) = (
        expressions("a, b", text, t=table, k=1, by_steps=by_steps, folded=folded)
        for table in (device.array(TABLE), TABLE.tolist())
    )
    assert recognised(less)[0] == "key"
    columns = tuple(device.array(RECORDS[name].copy()) for name in RECORD.names)
    assert_array_equal(device.host(wf.argsort(columns, less=less)), in_plain_python(plain, RECORDS))


def test_a_merge_compares_as_the_sort_does(device):
    def less(a, b):
        return (a[2] // 2, -a[1], a[0] + a[2]) < (b[2] // 2, -b[1], b[0] + b[2])

    host = [RECORDS["x"].copy(), np.where(RECORDS["y"] == 1, np.nan, RECORDS["y"]), RECORDS["z"].copy()]
    parts = slice(150), slice(150, None), slice(None)
    first, second, whole = (wf.sort(tuple(device.array(each[part]) for each in host), less=less) for part in parts)
    for got, expected in zip(wf.merge(first, second, less=less), whole, strict=True):
        assert_array_equal(device.host(got), device.host(expected))


def test_sorts_merges_and_searches_agree_on_nans(device):
    def less(a, b):
        return abs(a) < abs(b)

    host = np.array([3, np.nan, -1, 1, -7, np.nan, 0, -3])
    expected = host[np.argsort(abs(host), kind="stable")]
    halves = [wf.sort(device.array(each), less=less) for each in (host[:4], host[4:])]
    merged = wf.merge(*halves, less=less)
    assert_array_equal(device.host(merged), expected)
    assert device.host(wf.upper_bound(merged, device.array(np.array([-3, 9])), less=less)).tolist() == [5, 6]

    out, found = device.array(host), device.array(np.zeros(8, np.uintp))
    compute.merge_sort(d_in_keys=out, d_out_keys=out, op=less, num_items=8)
    assert_array_equal(device.host(out), expected)
    compute.upper_bound(d_data=out, num_items=8, d_values=out, num_values=8, d_out=found, comp=less)
    assert device.host(found).tolist() == [1, 3, 3, 5, 5, 6, 8, 8]


def test_a_comparator_of_keys_in_rows_and_descending(device):
    rows = device.array(np.array([[14, 3, 25, 6], [8, 17, 5, 2]]))
    got = wf.sort(rows, key=lambda v: v % 10, less=lambda a, b: a // 2 < b // 2, descending=True)
    assert device.host(got).tolist() == [[6, 14, 25, 3], [8, 17, 5, 2]]
