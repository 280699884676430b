"""transform, fill and for_each, and arrays of any layout."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf
from warpfold import compute

CUBE = np.random.default_rng(2).integers(-99, 99, (6, 35, 130))
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.swapaxes(0, 2),
    "rotated": lambda x: x.swapaxes(0, 1).swapaxes(1, 2),
    "sliced": lambda x: x[1:5, ::2, 3:67],
    "column": lambda x: x[:, :, 7:8],
    "reversed": lambda x: x[::-1, 2:, ::-3],
    "empty": lambda x: x[:, :0, ::2],
    "one item": lambda x: x[2:3, 2:3, 2:3],
}


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def twice(x):
    return 2 * x


def test_transform_broadcasts(library):
    column, row = np.arange(5).reshape(5, 1), np.arange(7.0)
    got = wf.transform(lambda a, x, y: a * x + y, 3, library.array(column), library.array(row))
    assert type(got) is type(library.array(row))
    same(library, got, 3 * column + row)
    same(library, wf.transform(twice, library.array(np.array(4))), 8)


def test_tuples_in_and_out(library):
    host = np.arange(1, 100)
    x = library.array(host)
    quotient, (remainder, odd) = wf.transform(
        lambda pair: (pair[0] // pair[1], (pair[0] % 7, pair[0] % 2 == 1)), (x, 7)
    )
    same(library, quotient, host // 7)
    same(library, remainder, host % 7)
    same(library, odd, host % 2 == 1)
    out = (None, quotient)
    assert wf.transform(lambda a, b: (a + b, a * b), (x, x), out=out) is out
    same(library, quotient, host * host)


def test_result_types(device):
    host = np.arange(5, dtype="f4")
    x = device.array(host)
    same(device, wf.transform("add", x, 1), host + 1)
    same(device, wf.transform("sub", 0.5, x), 0.5 - host)
    same(device, wf.transform(lambda v: v * 1.5, x, dtype="i2"), (host * 1.5).astype("i2"))
    same(device, wf.transform(lambda v: (v, v), x, dtype=("u1", "f8"))[0], host.astype("u1"))
    same(device, wf.transform(twice, 21, out=device.array(np.zeros((2, 2), int))), np.full((2, 2), 42))


def test_iterators_follow_c_order_beside_arrays(device):
    x = device.array(CUBE[0]).T
    got = wf.transform(lambda v, i: v + i, x, wf.CountingIterator(0))
    same(device, got, CUBE[0].T + np.arange(CUBE[0].size).reshape(x.shape))
    scale = wf.reduce(device.array(np.array([1, 2])))
    same(device, wf.transform("mul", scale, wf.CountingIterator(1), count=3), [3, 6, 9])


def test_captured_arrays_decide_the_device(device):
    table = device.array(np.array([3, 5, 7]))
    same(device, wf.transform(lambda i: table[2 - i], wf.CountingIterator(0), count=3), [7, 5, 3])


def test_fill(library):
    x, y = library.array(np.zeros((3, 4), "i2")), library.array(np.zeros((3, 4), "f4"))
    assert wf.fill(x, 7) is x
    same(library, x, np.full((3, 4), 7, "i2"))
    wf.fill((x, y), (1, library.array(np.array([0.5]))))
    same(library, x, np.ones((3, 4), "i2"))
    same(library, y, np.full((3, 4), 0.5, "f4"))
    wf.fill(x, 9, count=5)
    same(library, x, np.array([9] * 5 + [1] * 7, "i2").reshape(3, 4))
    with pytest.raises(OverflowError, match="70000"):
        wf.fill(x, 70000)


def test_for_each(library):
    bins = np.random.default_rng(3).integers(0, 10, 5000)
    counts = library.array(np.zeros(10, "i8"))

    def tally(index, weight):
        wf.atomic.add(counts, index, weight)

    assert wf.for_each(tally, library.array(bins), 2) is None
    same(library, counts, 2 * np.bincount(bins))


@pytest.mark.parametrize("name", VIEWS)
def test_views_are_read_in_c_order(device, name):
    x, host = VIEWS[name](device.array(CUBE)), VIEWS[name](CUBE)
    same(device, wf.reduce(x), host.sum())
    same(device, wf.scan(x), host.cumsum())
    same(device, wf.transform(twice, x), 2 * host)


@pytest.mark.parametrize("name", VIEWS)
def test_views_are_written_in_place(device, name):
    whole, expected = device.array(CUBE), CUBE.copy()
    x, host = VIEWS[name](whole), VIEWS[name](expected)
    wf.transform(twice, x, out=x)
    host *= 2
    same(device, whole, expected)


def test_other_uses_of_views(device):
    whole, expected = device.array(CUBE[0]), CUBE[0].copy()
    wf.transform(twice, whole[:, :9], out=whole[:, 9:18])
    expected[:, 9:18] = 2 * expected[:, :9]
    wf.fill(whole[::2, 20:30], 5)
    expected[::2, 20:30] = 5
    wf.scan(whole.T, out=whole.T)
    same(device, whole, expected.T.cumsum().reshape(130, 35).T)
    with pytest.raises(ValueError, match="overlaps"):
        wf.transform(twice, whole[:, :9], out=whole[:, 1:10])


def test_strided_rows():
    x = np.arange(10)[::3]
    assert wf.reduce(x) == 18
    assert wf.scan(x[::-1]).tolist() == [9, 15, 18, 18]
    assert_array_equal(wf.scan(np.broadcast_to(x, (3, 4))), np.tile(x, 3).cumsum())


def test_a_shared_layout_needs_no_other_kernel(library, compiles):
    if library.name == "numba":
        pytest.skip("Numba transposes by copying")
    x = library.array(CUBE)
    wf.transform("add", x, x)
    turned = VIEWS["rotated"](x)
    same(library, wf.transform("add", turned, turned), 2 * VIEWS["rotated"](CUBE))
    assert compiles.count == 1


def test_positions_past_32_bits():
    rows = np.broadcast_to(np.arange(1_000_003), (1 << 27, 1_000_003))
    picks = np.array([0, 1_000_002, 1_000_003, (1 << 32) + 5, rows.size - 1])
    assert_array_equal(wf.transform("identity", wf.PermutationIterator(rows, picks)), picks % 1_000_003)


def test_bad_calls():
    x = np.arange(6)
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(4, int), 3, writeable=True)
    for error, message, call in [
        (ValueError, "broadcast", lambda: wf.transform("add", x, x[:4])),
        (ValueError, "shape", lambda: wf.transform(twice, x.reshape(2, 3), out=np.zeros(3, int))),
        (ValueError, "overlap each other", lambda: wf.fill(windows, 1)),
        (ValueError, "6 items", lambda: wf.transform(twice, wf.ReverseIterator(x), out=np.zeros(7, int))),
        (ValueError, "count=", lambda: wf.for_each(twice, wf.CountingIterator(0))),
        (TypeError, "at least one", lambda: wf.transform(twice)),
        (TypeError, "returns nothing", lambda: wf.transform(lambda v: None, x)),
        (TypeError, "2 zipped outputs", lambda: wf.transform(twice, x, out=(x, None))),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_dtype_widens_built_in_arithmetic(device):
    host = np.array([200, 100], np.uint8)
    x, wide = device.array(host), host.astype(np.int64)
    same(device, wf.transform(np.add, x, x, dtype=np.int64), wide + wide)
    same(device, wf.transform("add", (x, x), dtype=np.int64), wide + wide)
    same(device, wf.transform("sub", -300, x, dtype=np.int64), -300 - wide)
    same(device, wf.transform("neg", x, dtype=np.float32), -host.astype(np.float32))
    same(device, wf.transform("mul", x, 0.25, dtype=np.int64), wide // 4)


def test_built_ins_compare_integers_of_either_sign_exactly(device):
    signed, unsigned = np.array([2**62 + 1, -1, 7]), np.array([2**62 + 2, 2**64 - 1, 7], np.uint64)
    same(device, wf.transform("lt", device.array(signed), device.array(unsigned)), [True, True, False])


def test_wrong_lengths_are_told_in_the_callers_words():
    x = np.arange(3)
    with pytest.raises(ValueError, match="count is 4, which is past the length of an operand, 3"):
        wf.transform(twice, x, count=4)
    with pytest.raises(ValueError, match="count is -1, which is negative"):
        wf.fill(x, 0, count=-1)
    with pytest.raises(ValueError, match=r"different lengths, \[2, 3\]"):
        wf.transform("add", x, wf.ReverseIterator(x[:2]))
    with pytest.raises(ValueError, match="num_items is 4"):
        compute.unary_transform(d_in=x, d_out=x, op=twice, num_items=4)
    with pytest.raises(ValueError, match="num_items is 4"):
        compute.reduce_into(d_in=x, d_out=x[:1].copy(), op=compute.OpKind.PLUS, h_init=x[:1], num_items=4)
