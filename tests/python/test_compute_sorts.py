"""The sorts and searches that follow cuda.compute."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from warpfold import compute
from warpfold.compute import DoubleBuffer, OpKind, SortOrder

N = 70_001
KEYS = np.random.default_rng(7).integers(0, 1 << 31, N, "i4")
POSITIONS = np.arange(N)
UP = SortOrder.ASCENDING


def by_last_digit(a, b):
    return np.uint8(a % 10 < b % 10)


def order_on(keys, begin=None, end=None):
    """For keys that are not negative, whose image has their own bits below the sign."""
    return np.argsort((keys.astype("i8") & (1 << (32 if end is None else end)) - 1) >> (begin or 0), kind="stable")


def pairs(library):
    arrays = map(library.array, (KEYS, np.zeros_like(KEYS), POSITIONS, np.zeros_like(POSITIONS)))
    return dict(zip(("d_in_keys", "d_out_keys", "d_in_values", "d_out_values"), arrays, strict=True))


def check(library, keys, values, order):
    assert_array_equal(library.host(keys), KEYS[order])
    assert_array_equal(library.host(values), order)


def test_one_shot_sorts(library):
    given = pairs(library)
    outputs = given["d_out_keys"], given["d_out_values"]
    assert compute.merge_sort(**given, num_items=N, op=by_last_digit) is None
    check(library, *outputs, order_on(KEYS % 10))
    compute.merge_sort(**given, num_items=N, op=OpKind.GREATER)
    check(library, *outputs, np.argsort(-KEYS, kind="stable"))
    assert compute.radix_sort(**given, num_items=N, order=UP, begin_bit=3, end_bit=12) is None
    check(library, *outputs, order_on(KEYS, 3, 12))
    compute.radix_sort(**given, num_items=N, order=SortOrder.DESCENDING)
    check(library, *outputs, np.argsort(-KEYS, kind="stable"))
    check(library, given["d_in_keys"], given["d_in_values"], POSITIONS)


def test_an_output_iterator_is_applied_once(device):
    out = device.array(np.zeros(N, "i8"))
    tenfold = compute.TransformOutputIterator(out, lambda v: 10 * v, np.int32)
    backwards = compute.ReverseIterator(device.array(KEYS))
    compute.merge_sort(d_in_keys=backwards, d_out_keys=tenfold, num_items=N, op=lambda a, b: a < b)
    assert_array_equal(device.host(out), 10 * np.sort(KEYS).astype("i8"))


def test_a_built_merge_sorts_size_serves_in_place_too(library, compiles):
    given = pairs(library)
    built = compute.make_merge_sort(**given, op=by_last_digit)
    assert built is compute.make_merge_sort(**pairs(library), op=by_last_digit)
    compiled = compiles.count
    size = built(temp_storage=None, **given, num_items=N, op=by_last_digit)
    assert not library.host(given["d_out_keys"]).any()
    scratch = library.array(np.full(size, 255, "u1"))
    for call in (given, given | {"d_out_keys": given["d_in_keys"], "d_out_values": given["d_in_values"]}):
        assert built(temp_storage=scratch, **call, num_items=N, op=by_last_digit) == size
        check(library, call["d_out_keys"], call["d_out_values"], order_on(KEYS % 10))
    assert compiles.count == compiled
    assert built(temp_storage=None, **given, num_items=0, op=by_last_digit) > 0
    with pytest.raises(TypeError, match="dtype mismatch"):
        built(temp_storage=None, **given | {"d_in_keys": library.array(POSITIONS)}, num_items=N, op=by_last_digit)


def test_scratch_sizes_pass_two_gigabytes():
    given = {"d_in_keys": compute.CountingIterator(0), "d_out_keys": compute.DiscardIterator(), "op": OpKind.LESS}
    assert compute.make_merge_sort(**given)(temp_storage=None, **given, num_items=3 * 10**8) > 1 << 31


def test_a_built_radix_sorts_size_serves_any_bits(library, compiles):
    keys, out = library.array(KEYS), library.array(np.zeros_like(KEYS))
    given = {"d_in_keys": keys, "d_out_keys": out, "d_in_values": None, "d_out_values": None}
    built = compute.make_radix_sort(**given, order=UP)
    assert built is compute.make_radix_sort(**given, order=UP)
    compiled = compiles.count
    scratch = library.array(np.full(built(temp_storage=None, **given, num_items=N, end_bit=1), 255, "u1"))
    for begin, end in [(None, None), (8, None), (None, 9), (5, 5)]:
        built(temp_storage=scratch, **given, num_items=N, begin_bit=begin, end_bit=end)
        assert_array_equal(library.host(out), KEYS[order_on(KEYS, begin, end)])
    built(temp_storage=scratch, **given | {"d_out_keys": keys}, num_items=N)
    assert_array_equal(library.host(keys), np.sort(KEYS))
    assert compiles.count == compiled
    assert built is not compute.make_radix_sort(**given, order=SortOrder.DESCENDING)


@pytest.mark.parametrize("is_built", [False, True])
def test_double_buffers_may_be_used_again(library, is_built):
    arrays = list(pairs(library).values())
    keys, values = DoubleBuffer(*arrays[:2]), DoubleBuffer(arrays[3], arrays[2])
    values.selector = 1
    given = {"d_in_keys": keys, "d_out_keys": None, "d_in_values": values, "d_out_values": None}
    sort, rest = compute.radix_sort, {"order": UP}
    if is_built:
        sort = compute.make_radix_sort(**given, order=UP)
        rest = {"temp_storage": library.array(np.zeros(sort(temp_storage=None, **given, num_items=N, end_bit=8), "u1"))}
    order = POSITIONS
    for begin, end, selector in [(0, 5, 1), (4, 20, 1), (9, 9, 1), (7, 30, 0), (None, None, 0), (20, 21, 1)]:
        sort(**given, **rest, num_items=N, begin_bit=begin, end_bit=end)
        order = order[order_on(KEYS[order], begin, end)]
        assert (keys.selector, values.selector) == (selector, 1 - selector)
        assert keys.alternate() is arrays[1 - selector]
        check(library, keys.current(), values.current(), order)


def test_refusals_of_sorts():
    keys, out = KEYS[:9].copy(), np.zeros(9, "i4")
    buffer = DoubleBuffer(keys, out)
    for changes, error, text in [
        ({"order": "descending"}, ValueError, "SortOrder"),
        ({"end_bit": 33}, ValueError, "32 bits"),
        ({"begin_bit": 1.0}, TypeError, "integer"),
        ({"num_items": 10}, ValueError, "num_items is 10"),
        ({"d_in_values": POSITIONS}, ValueError, "both be given"),
        ({"d_in_keys": buffer}, TypeError, "DoubleBuffer"),
        ({"d_in_keys": buffer, "d_out_keys": None, "d_in_values": POSITIONS}, TypeError, "DoubleBuffer"),
        ({"d_in_keys": buffer, "d_out_keys": None, "begin_bit": -1}, ValueError, "no range"),
        ({"d_in_keys": DoubleBuffer(keys, keys), "d_out_keys": None}, ValueError, "overlaps"),
        ({"d_in_keys": DoubleBuffer(keys, np.zeros(9)), "d_out_keys": None}, ValueError, "array of int32"),
    ]:
        with pytest.raises(error, match=text):
            compute.radix_sort(**{"d_in_keys": keys, "d_out_keys": out, "num_items": 9, "order": UP} | changes)
    assert buffer.selector == 0
    assert_array_equal(keys, KEYS[:9])


@pytest.mark.parametrize(("name", "side"), [("lower_bound", "left"), ("upper_bound", "right")])
def test_searches(library, name, side):
    held, sought = np.sort(KEYS % 1000), KEYS % 1100
    out = library.array(np.zeros(N, np.uintp))
    given = {"d_data": library.array(held), "d_values": library.array(sought), "d_out": out}
    assert getattr(compute, name)(**given, num_items=N - 100, num_values=N) is None
    assert_array_equal(library.host(out), held[:-100].searchsorted(sought, side))
    given["comp"] = lambda a, b: a // 10 < b // 10
    assert getattr(compute, f"make_{name}")(**given)(**given, num_items=N, num_values=N) is None
    assert_array_equal(library.host(out), (held // 10).searchsorted(sought // 10, side))


def test_a_search_converts_nothing_away_and_checks_its_output():
    given = {"d_data": np.arange(5), "num_items": 5, "d_values": compute.CountingIterator(1.5), "num_values": 2}
    out = np.zeros(2, np.uintp)
    compute.lower_bound(**given, d_out=compute.ReverseIterator(out), comp=OpKind.LESS)
    assert out.tolist() == [3, 2]
    with pytest.raises(TypeError, match="unsigned integer"):
        compute.lower_bound(**given, d_out=out.view("i8"))
    with pytest.raises(ValueError, match="pointer-sized"):
        compute.lower_bound(**given, d_out=out.view("u4"))
