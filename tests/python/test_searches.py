"""lower_bound and upper_bound of the everyday face."""

import bisect
import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(6)
SORTED = np.sort(RANDOM.integers(-500, 500, 5001, "i4"))
SOUGHT = RANDOM.integers(-600, 600, (7, 3001), "i4")


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def test_results_have_the_library_and_shape_of_the_input(library):
    held, x = library.array(SORTED), library.array(SOUGHT)
    for got, expected in [
        (wf.lower_bound(held, x), SORTED.searchsorted(SOUGHT)),
        (wf.upper_bound(held, x), SORTED.searchsorted(SOUGHT, "right")),
        (wf.lower_bound(held, x, count=(100, 10)), SORTED[:100].searchsorted(SOUGHT[0, :10])),
        (wf.lower_bound(held, 17), SORTED.searchsorted(17)),
        (wf.lower_bound(held, library.array(np.array(17, "i4"))), SORTED.searchsorted(17)),
        (wf.lower_bound(library.array(SORTED[:0]), x), np.zeros(SOUGHT.shape, "i8")),
        (wf.lower_bound(held, library.array(SORTED[:0])), np.zeros(0, "i8")),
    ]:
        assert type(got) is type(x)
        same(library, got, expected)


def test_outputs(device):
    held, x = device.array(SORTED), device.array(SOUGHT)
    expected = SORTED.searchsorted(SOUGHT.T).astype("u2")
    same(device, wf.lower_bound(held, x.T, dtype="u2"), expected)
    out = device.array(np.zeros_like(expected))
    assert wf.lower_bound(held, x.T, out=out) is out
    same(device, out, expected)


BIG = [-(1 << 63), -(1 << 53) - 1, -3, 0, 1 << 53, (1 << 53) + 1, (1 << 62) - 1, (1 << 62) + 1, (1 << 63) - 1]
UNSIGNED = [0, 2, (1 << 53) + 1, (1 << 63) - 1, 1 << 63, (1 << 64) - 1]
REALS = [-np.inf, -(2.0**63), -(2.0**53), -2.5, -0.0, 2.5, 2.0**53, 2.0**62, 2.0**63, 2.0**64, np.inf]


@pytest.mark.parametrize(
    ("held", "sought"),
    [
        (np.array([0, 2, 3, 44, 255], "u1"), np.array([-1, 2, 2.5, 300, np.inf])),
        (np.array([0.1, 0.2], "f4"), np.array([0.1, 0.2, 0.2000000029802322, 0.20000000298023227])),
        (np.array(BIG), np.array(UNSIGNED, "u8")),
        (np.array(BIG), np.array(REALS)),
        (np.array(REALS, "f4"), np.array(UNSIGNED, "u8")),
    ],
    ids=lambda array: array.dtype.name,
)
def test_differing_types_are_compared_exactly(device, held, sought):
    """Python compares integers with reals exactly, which NumPy does not."""
    expected = [bisect.bisect_left(held.tolist(), each) for each in sought.tolist()]
    same(device, wf.lower_bound(device.array(held), device.array(sought)), expected)


def test_python_numbers_are_not_narrowed(device):
    held = device.array(np.array([0, 2, 3, 44, 255], "u1"))
    assert [int(wf.upper_bound(held, x)) for x in (2.5, 300, -1, 3, float("nan"))] == [2, 5, 0, 3, 5]


def test_orders(device):
    falling, x = device.array(SORTED[::-1]), device.array(SOUGHT)
    expected = (-SORTED[::-1]).searchsorted(-SOUGHT)
    after = wf.COperator("bool after(int32_t a, int32_t b) { return a > b; }", "after")
    for options in ({"descending": True}, {"less": operator.gt}, {"less": after}):
        same(device, wf.lower_bound(falling, x, **options), expected)
    assert int(wf.lower_bound(falling, 17, less=after)) == (SORTED > 17).sum()
    assert int(wf.upper_bound(falling, 16.5, less=lambda a, b: a > b)) == (SORTED > 16).sum()


def test_a_key_applies_to_the_sorted_items_alone(device):
    got = wf.upper_bound(device.array(SORTED), wf.CountingIterator(-60), key=lambda v: v // 10, count=120)
    same(device, got, [bisect.bisect_right(SORTED, x, key=lambda v: v // 10) for x in range(-60, 60)])


def test_a_sorted_iterator():
    squares = wf.TransformIterator(wf.CountingIterator(0), lambda i: i * i)
    assert wf.lower_bound(squares, 10**18 + 1, count=(2 * 10**9, None), device="cpu") == 10**9 + 1
    with pytest.raises(ValueError, match="length of sorted"):
        wf.lower_bound(squares, 4)


def test_tuples_and_structs(device):
    records = np.array([(1, 5), (2, 1), (2, 3), (4, 0)], np.dtype([("a", "i2"), ("b", "f4")], align=True))
    columns = device.array(records["a"]), device.array(records["b"])
    assert int(wf.lower_bound(device.array(records), (2, 2.5))) == 2
    same(device, wf.upper_bound(columns, (columns[0], 1)), [0, 2, 2, 4])


def test_members_of_tuples_are_compared_exactly_in_either_direction(device):
    pairs = [(big, real) for big in BIG for real in (-np.inf, 2.0**53, 2.0**64)]
    sought = [(real, big) for real in REALS for big in (0, 1 << 53, (1 << 53) + 1)]
    x = tuple(device.array(np.array(column)) for column in zip(*sought, strict=True))
    for descending, key in [
        (False, tuple),
        ((True, False), lambda v: (-v[0], v[1])),
        ((False, True), lambda v: (v[0], -v[1])),
    ]:
        pairs.sort(key=key)
        held = tuple(device.array(np.array(column)) for column in zip(*pairs, strict=True))
        expected = [bisect.bisect_right(pairs, key(each), key=key) for each in sought]
        same(device, wf.upper_bound(held, x, descending=descending), expected)


def test_a_falling_member_is_compared_across_reals_and_complex_numbers(device):
    held = np.array([np.nan, complex(1, np.nan), 2 + 1j, 2, 2 - 1j, 1], "c8")
    x = device.array(np.array([np.nan, np.inf, 2, 1.5, 0], "f2"))
    same(device, wf.lower_bound((device.array(held), 0), (x, 0), descending=(True, False)), [0, 2, 3, 5, 6])


def by_rows(held, x, side):
    expected = np.empty(x.shape, "i8")
    for at in np.ndindex(x.shape[:-1]):
        expected[at] = held[at].searchsorted(x[at], side)
    return expected


def test_each_row_is_sought_in_its_own(library):
    for rows, length, k in [
        ((7,), 90, 31),
        ((3, 50), 9, 1),
        ((2,), 700, 5000),
        ((0,), 4, 4),
        ((2,), 0, 3),
        ((2,), 3, 0),
    ]:
        held = np.sort(RANDOM.integers(-50, 50, (*rows, length), "i4"))
        x = RANDOM.integers(-60, 60, (*rows, k), "i4")
        same(library, wf.lower_bound(library.array(held), library.array(x)), by_rows(held, x, "left"))


def test_rows_of_views_with_a_key_and_another_type(device):
    held, x = np.sort(SOUGHT[:, :40], axis=0), RANDOM.normal(0, 50, (9, 40))
    got = wf.upper_bound(device.array(held).T, device.array(x).T, key=lambda v: v // 10, dtype="u1")
    same(device, got, by_rows(held.T // 10, x.T, "right").astype("u1"))


def test_refusals():
    for x in (1, SORTED, SOUGHT[:3], SOUGHT[None]):
        with pytest.raises(ValueError, match="x needs a row for each"):
            wf.lower_bound(SOUGHT, x)
    with pytest.raises(ValueError, match="count needs sorted to be 1-D"):
        wf.lower_bound(SOUGHT, SOUGHT, count=3)
    with pytest.raises(ValueError, match="must have an axis"):
        wf.lower_bound(np.array(3), 1)
    with pytest.raises(TypeError, match="cannot be compared"):
        wf.lower_bound(SORTED, (1, 2))
    with pytest.raises(ValueError, match="count="):
        wf.lower_bound(SORTED, wf.CountingIterator(0))
    with pytest.raises(ValueError, match="cannot hold"):
        wf.upper_bound(SORTED, SOUGHT, dtype="u1")
