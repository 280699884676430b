"""axis= on arrays with several axes."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf
from warpfold import _native
from warpfold._arrays import item_types

X = np.random.default_rng(21).integers(-50, 50, (5, 70, 300))


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def compose(f, g):
    return f[0] * g[0], f[1] * g[0] + g[1]


@pytest.mark.parametrize("axis", [0, -2, 2])
def test_results_are_shaped_as_numpys(library, axis):
    x, order = library.array(X), X.argsort(axis, kind="stable")
    largest = (-X).argsort(axis, kind="stable").take(range(4), axis)
    values, indices = wf.top_k(x, 4, axis=axis)
    for got, expected in [
        (wf.reduce(x, axis=axis), X.sum(axis)),
        (wf.argmax(x, axis), X.argmax(axis)),
        (wf.scan(x, axis=axis), X.cumsum(axis)),
        (wf.sort(x, axis=axis), np.sort(X, axis)),
        (wf.argsort(x, axis=axis), order),
        (values, np.take_along_axis(X, largest, axis)),
        (indices, largest),
    ]:
        assert type(got) is type(x)
        same(library, got, expected)


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0)])
def test_dense_arrays_need_no_kernel_of_their_own_and_keep_their_layout(device, order, compiles):
    for function in (wf.scan, wf.reduce, wf.sort):
        for axis in (0, -1):
            function(device.array(X), axis=axis)
    plain = compiles.count
    x, host = device.array(X).transpose(order)[:, None], X.transpose(order)[:, None]
    for axis in range(4):
        sums, totals = wf.scan(x, axis=axis), wf.reduce(x, axis=axis)
        same(device, sums, host.cumsum(axis))
        same(device, totals, host.sum(axis))
        assert sums.squeeze().strides == x.squeeze().strides == wf.sort(x, axis=axis).squeeze().strides
        assert totals.squeeze().strides == host.sum(axis).squeeze().strides
    assert compiles.count == plain


def test_each_row_has_its_own_init(device):
    x, starts = device.array(X), X[:, 0, :] * 1000
    flipped = X[:, ::-1]
    got = wf.scan(x, init=device.array(starts), axis=1, exclusive=True, reverse=True)
    same(device, got, (starts[:, None] + flipped.cumsum(1) - flipped)[:, ::-1])
    same(device, wf.reduce(x, init=device.array(starts[:, :1]), axis=2), starts[:, :1] + X.sum(2))


def test_a_tuple_is_broadcast_and_its_init_may_mix_numbers_and_arrays(device):
    a, b, starts = np.array([2, 3, 5]), np.array([[1, 4, 6], [0, 0, 1]]), np.array([0, 10])
    h = device.array(np.zeros_like(b))
    steps = device.array(np.tile(a, (2, 1))), device.array(b)
    assert wf.scan(steps, compose, (1, device.array(starts)), -1, out=(None, h))[1] is h
    same(device, h, [[1, 7, 41], [20, 60, 301]])
    keys, values = wf.sort((steps[1], 7), values=steps[0], descending=True)
    same(device, keys[0], [[6, 4, 1], [1, 0, 0]])
    same(device, values, [[5, 3, 2], [5, 2, 3]])


def test_out_may_be_the_input_whatever_its_strides(device):
    x, expected = device.array(X), X.copy()
    assert wf.sort(x, axis=1, out=x) is x
    expected.sort(1)
    part = x[1, :, 3:200]
    wf.scan(part, axis=0, out=part)
    expected[1, :, 3:200] = expected[1, :, 3:200].cumsum(0)
    same(device, x, expected)


def test_a_slice_is_sorted_and_recurred_in_place(device):
    x, expected = device.array(X[:2, :9, :9]), X[:2, :9, :9].copy()
    keys, values = x[0, ::-1, :4], x[1, :, 5:]
    wf.sort(keys, values=values, out=(keys, values))
    order = expected[0, ::-1, :4].argsort(kind="stable")
    for part in (expected[0, ::-1, :4], expected[1, :, 5:]):
        part[...] = np.take_along_axis(part, order, -1)
    wf.linear_recurrence(1, values, axis=None, out=values)
    expected[1, :, 5:] = expected[1, :, 5:].cumsum().reshape(9, 4)
    same(device, x, expected)
    with pytest.raises(ValueError, match="overlaps"):
        wf.sort(values, out=values[::-1])


@pytest.mark.parametrize("axis", [None, 0])
def test_a_slice_of_many_tiles_is_sorted_in_place(device, axis):
    expected = np.random.default_rng(3).integers(-999, 999, (5003, 7), "i4")
    x = device.array(expected.copy())
    wf.sort(x[:, 1:5], axis=axis, out=x[:, 1:5])
    expected[:, 1:5] = np.sort(expected[:, 1:5], axis).reshape(-1, 4)
    same(device, x, expected)


def test_halves_in_rows_of_odd_width(device):
    same(device, wf.scan(device.array(np.ones((3, 5), "f2")), axis=1), np.tile(np.arange(1, 6, dtype="f2"), (3, 1)))


def test_sorting_rows_takes_no_more_scratch_than_their_size(device):
    x, rows = _native.Array(device.array(np.zeros(1, "f4"))), 1 << 18
    items = _native.counting(item_types.I64, np.int64(0)).take(rows * 1024)
    keys = x.flat().permutation(items)  # a gigabyte that is never read
    arguments = keys, _native.row_segments(rows, 1024), _native.discard()
    assert _native.Plan(_native.SEGMENTED_SORT, None, *arguments).scratch_bytes(*arguments) <= 1.01 * (1 << 30)


def test_an_axis_is_sorted_without_a_transposed_copy():
    x = X.copy()
    wf.sort(x, axis=1, out=x)
    tracemalloc.start()
    try:
        wf.sort(x, axis=1, out=x)
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 10
    finally:
        tracemalloc.stop()


def test_empty_axes(device):
    x = device.array(np.zeros((3, 0), "i8"))
    same(device, wf.reduce(x, axis=1), [0, 0, 0])
    same(device, wf.argmax(x, 1), [-1, -1, -1])
    assert wf.reduce(x, axis=0).shape == (0,)
    assert wf.scan(x, axis=0).shape == wf.sort(x, axis=0).shape == wf.top_k(x, 0)[1].shape == (3, 0)


def test_a_call_keeps_no_array_alive():
    gc.disable()
    try:
        for function in (wf.reduce, wf.sort):
            x = X.copy()
            function(x, axis=-1)
            watcher = weakref.ref(x)
            del x
            assert watcher() is None
    finally:
        gc.enable()


def test_bad_calls():
    x = np.zeros((2, 3), int)
    for error, message, call in [
        (np.exceptions.AxisError, "axis -3", lambda: wf.reduce(x, axis=-3)),
        (np.exceptions.AxisError, "axis 2", lambda: wf.sort(x, axis=2)),
        (TypeError, "one integer", lambda: wf.sort(x, axis=(0, 1))),
        (ValueError, "k is 4, past the length of axis 1, 3", lambda: wf.top_k(x, 4)),
        (ValueError, "negative", lambda: wf.top_k(x, -1)),
        (ValueError, r"out has the shape \(3, 2\)", lambda: wf.scan(x, axis=0, out=np.zeros((3, 2), int))),
        (ValueError, r"out has the shape \(2,\)", lambda: wf.argmin(x, 0, out=np.zeros(2, int))),
        (ValueError, r"init has the shape \(3,\), .* row has \(2,\)", lambda: wf.scan(x, init=x[0], axis=1)),
        (ValueError, "count needs", lambda: wf.scan(x, axis=0, count=2)),
        (ValueError, "shape", lambda: wf.sort(x, values=x.T)),
        (ValueError, "overlaps", lambda: wf.reduce(x, axis=0, out=x[0])),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_an_iterator_has_the_axes_of_its_arrays(library):
    host = np.random.default_rng(2).permutation(24).reshape(4, 3, 2).T
    x, table = library.array(host), library.array(np.arange(24) * 2)
    doubled = wf.TransformIterator(x, lambda v: 2 * v)
    results = [
        (wf.reduce(doubled, axis=-1), 2 * host.sum(-1)),
        (wf.scan(doubled, axis=1), 2 * host.cumsum(1)),
        (wf.argmax(doubled, axis=0), host.argmax(0)),
        (wf.sort(doubled), 2 * np.sort(host)),
        (wf.sort(wf.CountingIterator(0), values=doubled)[1], 2 * host),
        (wf.top_k(doubled, 1)[0], 2 * host.max(-1, keepdims=True)),
        (wf.linear_recurrence(1, doubled), 2 * host.cumsum(-1)),
        (wf.reduce(wf.PermutationIterator(table, x), axis=-1), 2 * host.sum(-1)),
        (wf.reduce(wf.ReverseIterator(x), axis=-1), np.flip(host).sum(-1)),
        (wf.reduce(wf.TransformIterator(wf.ZipIterator(x, table), lambda v, _: v), axis=0), host.sum(0)),
        (wf.reduce(doubled + 1, axis=-1), 2 * host.ravel()[1:].sum()),
        (wf.reduce(doubled, axis=-1, offsets=library.array(np.array([0, 24]))), [2 * host.sum()]),
    ]
    for got, expected in results:
        assert library.host(got).tolist() == np.asarray(expected).tolist()
    with pytest.raises(ValueError, match="an axis needs one shape"):
        wf.argsort(wf.ZipIterator(x, table.reshape(4, 6)))
