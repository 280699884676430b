"""Calls split into their operands and a hashable rest, and the rules for batches of them."""

import functools
import math
import types

import numpy as np
import pytest

import warpfold as wf
from warpfold._staging import batch, split

X = np.arange(1.0, 7.0)
OFFSET = 0.5


class Layer:
    def __init__(self, weight):
        self.inner, self.unused = types.SimpleNamespace(weight=weight, bias=2), np.zeros(3)

    def shift(self, v):
        return v + self.inner.bias

    def __call__(self, v):
        return self.shift(v * self.inner.weight[0])


def scaled(layer, v):
    return v * layer.inner.weight[0] + layer.inner.bias


def operators(weight):
    """Each is `v * weight[0] + 2`."""
    layer, table, two = Layer(weight), {"w": [weight]}, 2
    return [
        lambda v: math.fabs(v) * weight[0] + two,
        lambda v, w=weight, *, b=1.5: v * w[0] + b + OFFSET,
        lambda v: v * table["w"][0][0] + weight[0] * 0 + 2,
        lambda v: scaled(layer, v),
        functools.partial(scaled, layer),
        layer,
        layer.__call__,
    ]


@pytest.mark.parametrize("number", range(7))
def test_captured_arrays_are_operands(number):
    weight = np.array([3.0])
    staged, arrays = split(wf.transform, (operators(weight)[number], X), {})
    assert [id(each) for each in arrays] == [id(weight), id(X)]
    assert staged.sources == (("f", True), ("xs", False))
    other, _ = split(wf.transform, (operators(np.array([4.0]))[number], X + 1), {})
    assert staged == other and hash(staged) == hash(other)
    np.testing.assert_array_equal(staged([np.array([5.0]), -X]), (X if number == 0 else -X) * 5 + 2)
    assert weight[0] == 3
    rebuilt = split(wf.transform, *staged.bind(arrays))
    assert [id(each) for each in rebuilt[1]] == [id(weight), id(X)]


def test_numbers_are_those_of_the_moment():
    def stage(scale):
        return split(wf.transform, (lambda v: v * scale, X), {})[0]

    calls = [stage(each) for each in (0.0, -0.0, 0, np.float32(0), 2.0)]
    assert len(set(calls)) == 5 and len({each.form for each in calls}) == 1
    np.testing.assert_array_equal(calls[-1]([X]), 2 * X)


def test_arrays_under_iterators_are_operands():
    def source(x):
        return wf.TransformIterator(
            (x, wf.ReverseIterator(x), wf.CountingIterator(1), 2.0), lambda a, b, i, k: a * b + i * k
        )

    staged, arrays = split(wf.reduce, (source(X),), {"init": 1.0})
    assert len(arrays) == 2 and staged == split(wf.reduce, (source(X + 1),), {"init": 1.0})[0]
    assert staged([X + 1, X + 1]) == wf.reduce(source(X + 1), init=1.0)


BATCHED = {
    "whole": lambda x, y, s: (wf.reduce, (x,), {"keepdims": True}),
    "arg-max": lambda x, y, s: (wf.argmax, (x,), {}),
    "one start": lambda x, y, s: (wf.scan, (x, "add", s, 0), {}),
    "broadcast": lambda x, y, s: (wf.linear_recurrence, (y, x, s), {}),
    "values": lambda x, y, s: (wf.sort, (x,), {"values": x + 1, "axis": -2}),
    "map": lambda x, y, s: (wf.transform, (lambda u, v, w: u * v + w, x, y, s), {}),
}


@pytest.mark.parametrize("name", BATCHED)
def test_a_batch_gives_what_a_loop_does(name):
    random = np.random.default_rng(0)
    staged, arrays = split(*BATCHED[name](random.random((2, 4)), random.random(4), np.array(0.5)))
    for is_batched in ([k == each for k in range(len(arrays))] for each in range(len(arrays))):
        given = [random.random((3, *each.shape)) if has else each for each, has in zip(arrays, is_batched, strict=True)]
        loop = [
            staged([each[i, ...] if has else each for each, has in zip(given, is_batched, strict=True)])
            for i in range(3)
        ]
        found = batch(staged, given, is_batched, 3, np)
        np.testing.assert_allclose(np.stack(found, 1) if isinstance(found, tuple) else found, np.array(loop))


def test_segments_take_a_loop():
    staged, arrays = split(wf.reduce, (X,), {"offsets": np.array([0, 2, 6])})
    assert batch(staged, [np.stack([X, X]), arrays[1]], [True, False], 2, np) is None
