"""The backward passes on NumPy's arrays, against finite differences of the calls themselves."""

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


def pair(*shape):
    return reals(*shape), reals(*shape)


def weighted(weight):
    return lambda p, q: (np.tanh(p * weight[0]) * q, p > 0, p if q > 0 else q * q)


QUICK = {
    "recurrence": lambda: check(wf.linear_recurrence, *pair(3, 5, 2), reals(3, 2), 1),
    "lambda": lambda: check(wf.scan, pair(3, 5), affine, axis=1, unused=[0]),
    "segments": lambda: check(wf.scan, pair(11), affine, pair(4), offsets=OFFSETS, where=MASK, reverse=True),
    "transform": lambda: check(wf.transform, weighted(reals(1)), reals(3, 1), reals(4)),
    "zeros": lambda: check(wf.reduce, reals(11) * (np.arange(11) != 4), "mul"),
    "sort": lambda: check(wf.sort, reals(3, 4), values=reals(3, 4, 2), descending=True),
}


@pytest.mark.parametrize("name", QUICK)
def test_a_rule_of_each_kind(name):
    QUICK[name]()


def gradient_of_ones(function, *args, **named):
    return gradients(function, args, named, lambda results: [np.ones_like(each) for each in results])[-1]


def test_the_earliest_of_a_tie_gets_the_gradient():
    x = np.array([1.0, 3, 3, 2])
    assert gradient_of_ones(wf.reduce, x, "max")[0].tolist() == [0, 1, 0, 0]
    assert [each.tolist() for each in gradient_of_ones(wf.reduce, x, "max", np.array(3.0))] == [[0, 0, 0, 0], 1]


def test_a_nan_stays_in_its_segment():
    a = np.array([0.5, 0.5, np.nan, np.nan])
    assert gradient_of_ones(wf.linear_recurrence, a, np.ones(4), offsets=np.array([0, 2, 4]))[1][:2].tolist() == [
        1.5,
        1,
    ]


def test_a_number_in_the_operators_place_is_not_blamed_on_the_gradient():
    x = reals(4)
    for function, args in (wf.scan, (x, 0)), (wf.reduce_by_index, (np.arange(4), x, 4)):
        with pytest.raises(TypeError, match="an operator must be a function"):
            gradient_of_ones(function, *args)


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
