"""Reductions along several axes, keepdims=, and the order in which folds walk memory."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

X = np.random.default_rng(5).integers(-9, 9, (3, 4, 5, 6))
EVERY_CHOICE = [axes for size in range(5) for axes in itertools.combinations(range(4), size)]
VIEWS = {
    "dense": lambda x: x,
    "permuted": lambda x: x.transpose(2, 0, 3, 1),
    "sliced": lambda x: x[:, 1:, :, 1:].transpose(1, 0, 2, 3),
    "with ones": lambda x: x.reshape(12, 1, 30, 1),
}


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def as_rows(x, axes):
    """With the axes joined, in C order, into a last one."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    return x.transpose(*kept, *axes).reshape(*(x.shape[axis] for axis in kept), math.prod(x.shape[k] for k in axes))


def compose(f, g):
    return f[0] * g[0], f[1] * g[0] + g[1]


@pytest.mark.parametrize("view", VIEWS)
def test_every_choice_of_axes_is_numpys(device, view):
    x, host = VIEWS[view](device.array(X)), VIEWS[view](X)
    for axes, keepdims in itertools.product(EVERY_CHOICE, (False, True)):
        total = host.sum(axes, keepdims=keepdims)
        same(device, wf.reduce(x, axis=axes, keepdims=keepdims), total)
        same(device, wf.argmax(x, axes, keepdims=keepdims), as_rows(host, axes).argmax(-1).reshape(total.shape))


def test_spellings_of_axes(library):
    x = library.array(X)
    for axis in [(2, 0), [0, -2], (np.int64(-4), 2)]:
        same(library, wf.reduce(x, axis=axis), X.sum((0, 2)))
    for axis in (None, 1):
        same(library, wf.reduce(x, axis=axis, keepdims=True), X.sum(axis, keepdims=True))
        same(library, wf.argmin(x, axis, keepdims=True), X.argmin(axis, keepdims=True))
    same(library, wf.reduce(x.reshape(-1), axis=()), X.reshape(-1))
    same(library, wf.reduce(x.reshape(-1), axis=(0,), keepdims=True), [X.sum()])


def test_an_operator_that_does_not_commute_sees_c_order(device):
    factors = X % 2 * 2 + 1
    a, b = (device.array(each).transpose(3, 1, 0, 2) for each in (factors, X))
    for axes in [(0, 2), (1, 3), (0, 1, 3)]:
        rows = [np.moveaxis(as_rows(each.transpose(3, 1, 0, 2), axes), -1, 0) for each in (factors, X)]
        expected = rows[0][0], rows[1][0]
        for step in zip(rows[0][1:], rows[1][1:], strict=True):
            expected = compose(expected, step)
        for got, wanted in zip(wf.reduce((a, b), compose, axis=axes), expected, strict=True):
            same(device, got, wanted)


@pytest.mark.parametrize("keepdims", [False, True])
def test_out_and_an_init_for_each_result(device, keepdims):
    x, host = device.array(X).T, X.T
    total = host.sum((0, 2), keepdims=keepdims)
    init = np.arange(total.size).reshape(total.shape)
    out = device.array(np.zeros_like(init))
    assert wf.reduce(x, init=device.array(init), axis=(0, 2), keepdims=keepdims, out=out) is out
    same(device, out, total + init)
    wf.reduce(x, axis=(0, 2), keepdims=keepdims, out=wf.TransformOutputIterator(out, "neg"))
    same(device, out, -total)


def test_iterators(device):
    x, host = device.array(X).T, X.T
    squares = wf.TransformIterator(x, lambda v: v * v)
    same(device, wf.reduce(squares, axis=(0, 2), keepdims=True), (host * host).sum((0, 2), keepdims=True))
    same(device, wf.reduce(squares, keepdims=True), (host * host).sum(keepdims=True))
    table = np.arange(18) ** 2
    same(device, wf.reduce(wf.PermutationIterator(device.array(table), x), axis=(1, 3)), table[host].sum((1, 3)))
    totals, places = wf.reduce((x, wf.CountingIterator(0)), axis=(0, 2))
    same(device, totals, host.sum((0, 2)))
    same(device, places, np.arange(X.size).reshape(host.shape).sum((0, 2)))
    same(device, wf.reduce(wf.ReverseIterator(x), axis=(0, 2)), np.flip(host).sum((0, 2)))


def test_iterators_over_a_permuted_array_keep_its_layout(device):
    x = device.array(X).T
    negated = wf.TransformIterator(x, "neg")
    for got, expected in [(wf.scan(negated, axis=1), -X.T.cumsum(1)), (wf.transform("add", negated, x), X.T * 0)]:
        same(device, got, expected)
        assert got.strides == x.strides


def test_empty_extents(device):
    host = np.zeros((3, 0, 4), np.int64)
    for axes in [(0, 1), (0, 2), (1, 2), (0, 1, 2), ()]:
        same(device, wf.reduce(device.array(host), init=7, axis=axes), host.sum(axes, initial=7))
    same(device, wf.argmin(device.array(host), (1, 2), keepdims=True), np.full((3, 1, 1), -1))


def test_mistakes():
    with pytest.raises(ValueError, match="duplicate value in 'axis'"):
        wf.reduce(X, axis=(0, -4))
    with pytest.raises(np.exceptions.AxisError):
        wf.argmin(X, (0, 4))
    with pytest.raises(TypeError, match="a tuple of integers"):
        wf.reduce(X, axis=(0, 1.0))
    with pytest.raises(TypeError, match="one integer"):
        wf.scan(X, axis=(0, 1))
    with pytest.raises(ValueError, match="keepdims is for an axis"):
        wf.reduce(X.reshape(-1), offsets=[0, 3], keepdims=True)
    with pytest.raises(ValueError, match=r"out has the shape \(4, 6\), but the result has \(1, 4, 1, 6\)"):
        wf.reduce(X, axis=(0, 2), keepdims=True, out=np.zeros((4, 6), np.int64))
    with pytest.raises(ValueError, match="not associative"):
        wf.reduce(X, lambda a, b: a - 2 * b, axis=(0, 2))


def test_axes_that_are_neighbours_in_memory_need_no_kernel_of_their_own(device, compiles):
    x = device.array(X)
    wf.reduce(x, axis=0), wf.reduce(x, axis=3)
    plain = compiles.count
    same(device, wf.reduce(x, axis=(1, 2)), X.sum((1, 2)))
    same(device, wf.reduce(x.transpose(3, 0, 2, 1), axis=(0, 2)), X.sum((2, 3)))
    assert compiles.count == plain


def test_a_built_in_takes_a_whole_array_as_it_lies_in_memory(device):
    """The same bits show the same order."""
    host = np.random.default_rng(6).standard_normal((37, 301)).astype(np.float32)
    m = device.array(host)
    for make in (lambda x: x, lambda x: wf.TransformIterator(x, "neg")):
        dense = device.host(wf.reduce(make(m)))
        assert_allclose(abs(dense), abs(host.sum(dtype=float)), rtol=1e-5)
        for view in (m.T, m[::-1, ::-1], m[::-1, ::-1].T):
            same(device, wf.reduce(make(view)), dense)
    same(device, wf.reduce((m.T, m.T))[1], device.host(wf.reduce((m, m))[1]))


@pytest.mark.parametrize("shape", [(3, 400_000), (400_000, 3), (70, 130, 120)])
def test_the_extreme_of_a_large_permuted_array_is_the_first_in_c_order(device, shape):
    host = np.random.default_rng(7).integers(0, 5000, shape).astype(np.float32)
    order = np.roll(range(len(shape)), 1).tolist()
    x, turned = device.array(host).transpose(order), host.transpose(order)
    same(device, wf.argmax(x), turned.argmax())
    same(device, wf.argmin(x, where=lambda v: v > 4990), np.where(turned > 4990, turned, np.inf).argmin())
    same(device, wf.argmin(x, where=lambda v: v > 5000), -1)
    host[host == 17] = np.nan
    same(device, wf.argmax(device.array(host).transpose(order)), turned.argmax())


def test_a_transform_follows_the_layout_that_most_of_its_bytes_have(device):
    x, small = device.array(X).T, np.ascontiguousarray(X.T).astype(np.int8)
    total = wf.transform("add", device.array(small), x)
    same(device, total, 2 * X.T)
    assert total.strides == x.strides
