"""The backward passes on NumPy's arrays, against finite differences of the calls themselves."""

import os
from types import SimpleNamespace

import numpy as np
import pytest

import warpfold as wf
from warpfold import _gradients
from warpfold._gradients.trees import leaves
from warpfold._staging import split

OPS = SimpleNamespace(
    zeros=lambda shape, like: np.zeros(shape, like.dtype),
    arange=lambda n, like: np.arange(n, dtype=np.int32),
    broadcast_to=np.broadcast_to,
    moveaxis=np.moveaxis,
    flip=np.flip,
    roll=np.roll,
    is_differentiated=lambda: False,
)
RNG = np.random.default_rng(20)
OFFSETS = np.array([1, 4, 4, 5, 10])  # of 11 items, so two lie outside
MASK = np.array([0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1], bool)
TIMES = np.array([0, 0, 1, 3, 4, 4, 5, 9, 10, 11, 12])

sweep = pytest.mark.skipif(
    os.environ.get("WARPFOLD_TEST_RUN") != "pytorch", reason="the sweeps of gradients need WARPFOLD_TEST_RUN=pytorch"
)


def reals(*shape):
    return np.array(RNG.uniform(0.5, 1.5, shape) * RNG.choice([-1, 1], shape))


def complexes(*shape):
    return reals(*shape) + 1j * reals(*shape)


def gradients(function, args, named, cotangents):
    staged, arrays = split(function, args, named)
    needs = [each.dtype.kind in "fc" for each in arrays]
    results, kept = _gradients.forward(staged, arrays, needs, OPS)
    cotangents = cotangents(leaves(results))
    return staged, arrays, cotangents, _gradients.backward(staged, kept, cotangents, needs, OPS)


def check(function, *args, unused=(), **named):
    """Along a random direction for each array. The results in `unused` get no cotangent."""

    def cotangents(results):
        makers = {"f": reals, "c": complexes}
        return [
            makers[each.dtype.kind](*each.shape) if each.dtype.kind in makers and place not in unused else None
            for place, each in enumerate(results)
        ]

    staged, arrays, seeds, found = gradients(function, args, named, cotangents)

    def loss(place, step):
        moved = [np.array(each + step) if k == place else each for k, each in enumerate(arrays)]
        pairs = zip(leaves(staged(moved)), seeds, strict=True)
        return sum(np.sum((y * np.conj(g)).real, where=np.isfinite(y)) for y, g in pairs if g is not None)

    for place, (array, gradient) in enumerate(zip(arrays, found, strict=True)):
        if array.dtype.kind not in "fc":
            continue
        assert gradient is None or (gradient.shape, gradient.dtype) == (array.shape, array.dtype)
        direction = (reals if array.dtype.kind == "f" else complexes)(*array.shape)
        slope = 0 if gradient is None else np.sum((direction * np.conj(gradient)).real)
        expected = (loss(place, 1e-6 * direction) - loss(place, -1e-6 * direction)) / 2e-6
        assert slope == pytest.approx(expected, rel=1e-5, abs=1e-6), staged.sources[place]


def affine(p, q):
    return p[0] * q[0], p[1] * q[0] + q[1]


def log_affine(p, q):
    return p[0] + q[0], np.logaddexp(p[1] + q[0], q[1])


def product(p, q):
    return p @ q


def blend(weight):
    return wf.associative(lambda p, q: p + q + weight[0] * p * q)


def pair(*shape):
    return reals(*shape), reals(*shape)


def with_zeros():
    return reals(11) * MASK


def weighted(weight):
    return lambda p, q: (np.tanh(p * weight[0]) * q, p > 0, p if q > 0 else q * q)


QUICK = {
    "recurrence": lambda: check(wf.linear_recurrence, *pair(3, 5, 2), reals(3, 2), 1),
    "lambda": lambda: check(wf.scan, pair(3, 5), affine, axis=1, unused=[0]),
    "segments": lambda: check(wf.scan, pair(11), affine, pair(4), offsets=OFFSETS, where=MASK, reverse=True),
    "transform": lambda: check(wf.transform, weighted(reals(1)), reals(3, 1), reals(4)),
    "zeros": lambda: check(wf.reduce, with_zeros() + np.eye(11)[[0, 1, 4, 6]].sum(0), "mul"),
    "sort": lambda: check(wf.sort, reals(3, 4), values=reals(3, 4, 2), descending=True),
}


@pytest.mark.parametrize("name", QUICK)
def test_a_rule_of_each_kind(name):
    QUICK[name]()


@sweep
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("is_differentiated", [False, True])
def test_linear_recurrence(reverse, is_differentiated, monkeypatch):
    monkeypatch.setattr(OPS, "is_differentiated", lambda: is_differentiated)
    check(wf.linear_recurrence, *pair(9), reverse=reverse)
    check(wf.linear_recurrence, *pair(3, 1), 0.5, reverse=reverse)
    check(wf.linear_recurrence, *pair(2, 0), reals(2), reverse=reverse)
    check(wf.linear_recurrence, 0.5, reals(4, 3), reals(), 0, reverse)
    check(wf.linear_recurrence, reals(3), reals(3, 4).T, reals(1), 0, reverse)
    check(wf.linear_recurrence, *(each.transpose(2, 0, 1) for each in pair(3, 4, 2)), None, 2, reverse)
    check(wf.linear_recurrence, *pair(4, 3), axis=None, reverse=reverse)
    check(wf.linear_recurrence, complexes(2, 4), reals(4), complexes(2), reverse=reverse)
    check(wf.linear_recurrence, with_zeros(), reals(11), reals(4), reverse=reverse, offsets=OFFSETS)


@sweep
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_scans_by_operators(exclusive, reverse):
    ways = {"exclusive": exclusive, "reverse": reverse}
    check(wf.scan, with_zeros(), "mul", where=~MASK[::-1], **ways)
    check(wf.scan, reals(3, 4), blend(reals(1)), reals(), **ways)
    check(wf.scan, (reals(5, 1), reals(5, 2)), log_affine, (0.0, reals(2)), 0, unused=[0], **ways)
    check(wf.scan, pair(11), affine, pair(4), offsets=OFFSETS, where=lambda v: v[0] > 0, **ways)
    check(wf.scan, reals(11, 2), np.logaddexp, reals(4, 2), 0, offsets=OFFSETS, **ways)
    check(wf.scan, reals(2, 5, 2, 2), product, reals(2, 2), 1, item_ndim=2, **ways)


@sweep
def test_other_items():
    def step(p, q):
        return q[0] @ p[0], q[0] @ p[1] + q[1]

    check(wf.scan, (reals(6, 2, 2), reals(6, 2)), step, item_ndim=(2, 1), unused=[0])
    check(wf.scan, (reals(11), MASK), lambda p, q: (q[0] if q[1] else p[0] * q[0], p[1] or q[1]))
    check(wf.scan, (0.5, reals(6)), affine)
    check(wf.scan, complexes(5), "mul")
    check(wf.scan, pair(5), ("mul", "max"))
    check(wf.scan, reals(4, 2, 2), "mul", item_ndim=2)
    check(wf.reduce, reals(4, 2, 2), product, [[1, 0], [0, 2]], item_ndim=2)
    check(wf.reduce, reals(4, 2), "max", [0, 9], item_ndim=1)
    check(wf.reduce, reals(5), ("add", "count", "var", np.logaddexp))
    check(wf.transform, product, reals(3, 2, 2), reals(2), item_ndim=(2, 1))
    check(wf.transform, lambda p, q, i: p * q * i, (*pair(3), wf.CountingIterator(np.int32(1))))
    check(wf.transform, "mul", complexes(3), reals(2, 1))
    check(wf.transform, np.power, reals(), 2)


@sweep
@pytest.mark.parametrize("op", ["add", "mean", "var", "std", "min", "max", "first", "last", "mul", np.logaddexp])
def test_each_fold_by_each_built_in(op):
    def init(*shape):
        return None if op in ("mean", "var", "std", "first") else reals(*shape)

    check(wf.reduce, reals(3, 4), op)
    check(wf.reduce, reals(2, 3, 4), op, init(1, 3, 1), (0, 2), keepdims=True, where=MASK[2:6])
    check(wf.reduce, reals(11, 2), op, init(4, 2), 0, offsets=OFFSETS)
    check(wf.reduce, reals(2, 0), op, init(2), 1)
    check(wf.scan, reals(4, 3), op, init(3), 0, reverse=True)
    check(wf.scan, reals(11), op, init(4), exclusive=True, offsets=OFFSETS, where=MASK)
    check(wf.rolling, reals(11, 2), 3, op, 0)
    check(wf.rolling, reals(11), 3, op, times=TIMES, init=init(), offsets=OFFSETS, where=MASK)
    if op not in ("mul", np.logaddexp):
        indices = np.array([0, 3, -1, 0, 1, 0])
        check(wf.reduce_by_index, indices, reals(6), op, init(), size=5)
        check(wf.reduce_by_index, indices, reals(6, 2), op, size=3, drop=True)


@sweep
@pytest.mark.parametrize("window", [1, 2, 4, 30])
def test_rolling_by_operators(window):
    check(wf.rolling, pair(2, 11), window, affine)
    check(wf.rolling, reals(2, 11), window, blend(reals(1)), times=TIMES)
    check(wf.rolling, reals(11, 2, 2), window, product, init=reals(2, 2), item_ndim=2, where=MASK)


@sweep
def test_moves():
    check(wf.sort, pair(11), offsets=OFFSETS)
    check(wf.sort, reals(3, 4), key=abs, axis=None)
    check(wf.top_k, reals(3, 5, 2), 2, axis=1)
    check(wf.top_k, reals(3, 5), 4, axis=None, largest=False)
    check(wf.top_k, reals(11), 2, offsets=OFFSETS)
    check(wf.select, reals(3, 4), lambda v: v > 0)
    check(wf.select, reals(11, 2), MASK)
    check(wf.select, pair(11), MASK, offsets=OFFSETS)
    check(wf.partition, reals(11), MASK, MASK[::-1])
    check(wf.repeat, reals(4), np.array([2, 0, 1, 3]))


def gradient_of_ones(function, *args, **named):
    return gradients(function, args, named, lambda results: [np.ones_like(each) for each in results])[-1]


@sweep
def test_the_earliest_of_a_tie_gets_the_gradient():
    x = np.array([1.0, 3, 3, 2])
    assert gradient_of_ones(wf.reduce, x, "max")[0].tolist() == [0, 1, 0, 0]
    assert gradient_of_ones(wf.scan, x, "max")[0].tolist() == [1, 3, 0, 0]
    assert gradient_of_ones(wf.scan, x, lambda p, q: max(p, q))[0].tolist() == [1, 3, 0, 0]
    assert [each.tolist() for each in gradient_of_ones(wf.reduce, x, "max", np.array(3.0))] == [[0, 0, 0, 0], 1]


@sweep
def test_a_nan_stays_in_its_segment():
    a = np.array([0.5, 0.5, np.nan, np.nan])
    assert gradient_of_ones(wf.linear_recurrence, a, np.ones(4), offsets=np.array([0, 2, 4]))[1][:2].tolist() == [
        1.5,
        1,
    ]


@sweep
def test_long_lines_of_narrow_reals():
    a, b = RNG.uniform(0.9, 1, (2, 40, 3000)).astype(np.float16)
    exact = gradient_of_ones(wf.linear_recurrence, a.astype(float), b.astype(float))
    for found, expected in zip(gradient_of_ones(wf.linear_recurrence, a, b), exact, strict=True):
        assert found.dtype == np.float16
        np.testing.assert_allclose(found, expected, rtol=2e-3)
    check(wf.scan, (a[:3].astype(float).ravel(), b[:3].astype(float).ravel()), affine)


def test_what_has_no_gradient_is_named():
    x, table = reals(4), reals(4)
    refused = [
        ("median has no gradient", wf.median, (x,), {}),
        ("scan has no gradient with count=", wf.scan, (x,), {"count": 2}),
        ("reduce has no gradient where x is an iterator", wf.reduce, (wf.ReverseIterator(x),), {}),
        ("by a product or a function", wf.reduce_by_index, (np.arange(4), x, "mul"), {"size": 4}),
        ("captured array `table`", wf.transform, (lambda v: v * table[1], x), {}),
    ]
    for words, function, args, named in refused:
        with pytest.raises((NotImplementedError, wf.TranslationError), match=words):
            gradient_of_ones(function, *args, **named)
