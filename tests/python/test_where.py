"""where= in reduce, scan, argmin and argmax."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(8)
X = RANDOM.integers(-50, 50, (5, 70, 300))
MASK = RANDOM.random(X.shape) < 0.3
MASK[1], MASK[:, 2], MASK[..., :3] = False, False, False
LOWEST = np.iinfo(np.int64).min


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def digits(a, b):
    """Joins numbers that come with their powers of three. It neither commutes nor has an identity that is known."""
    return a[0] * b[1] + b[0], a[1] * b[1]


def latest(a, b):
    return b


def first_passing(x, mask, axis):
    """Of the greatest."""
    return np.where(mask.any(axis), np.where(mask, x, LOWEST).argmax(axis), -1)


@pytest.mark.parametrize("axis", [None, 0, 2])
def test_a_mask(library, axis):
    x, mask = library.array(X), library.array(MASK)
    same(library, wf.reduce(x, axis=axis, where=mask), X.sum(axis, where=MASK))
    same(library, wf.scan(x, axis=axis, where=mask), (X * MASK).cumsum(axis))
    same(library, wf.argmax(x, axis, where=mask), first_passing(X, MASK, axis))


@pytest.mark.parametrize(("op", "ufunc", "identity"), [("max", np.maximum, LOWEST), ("and", np.bitwise_and, -1)])
def test_other_built_ins_and_narrow_items(device, op, ufunc, identity):
    got = wf.reduce(device.array(X.astype(np.int8)), op, axis=2, dtype=np.int64, where=device.array(MASK))
    same(device, got, ufunc.reduce(X, 2, where=MASK, initial=identity))


def test_a_mask_is_broadcast_and_walked_with_the_items(device):
    x = device.array(X).transpose(2, 0, 1)
    for part in (MASK[0, :, 7], MASK[:, :1, 9]):
        for axis in (None, (0, 2)):
            same(device, wf.reduce(x, axis=axis, where=device.array(part)), X.transpose(2, 0, 1).sum(axis, where=part))
    same(device, wf.reduce(device.array(X)[..., ::-1], where=device.array(MASK)), X[..., ::-1].sum(where=MASK))
    same(device, wf.reduce(x, where=True), X.sum())
    same(device, wf.reduce(x, where=False), 0)


def test_a_condition_skips_nans(device):
    host = np.where(MASK, X / 7, np.nan).astype(np.float32)
    x = device.array(host)
    assert_allclose(device.host(wf.reduce(x, where=lambda v: v == v)), np.nansum(host, dtype=float), rtol=1e-5)
    same(device, wf.reduce(x, "min", where=lambda v: v == v), np.nanmin(host))
    same(device, wf.argmin(x, where=lambda v: v == v), np.nanargmin(host))
    assert_allclose(
        device.host(wf.reduce(x[0, 0], "prod", where=lambda v: v > 0)), host[0, 0].prod(where=host[0, 0] > 0), rtol=1e-5
    )
    exact = wf.reduce(x, where=lambda v: v == v, reproducible=True)
    same(device, exact, np.float32(np.nansum(host, dtype=float)))
    # It is associative only without NaNs, which the trial must skip too.
    same(device, wf.reduce(x[0], lambda top, v: v if v > top else top, where=lambda v: v == v), np.nanmax(host[0]))


def test_signed_zeros(device):
    x, mask = device.array(np.array([-0.0, 5.0])), device.array(np.array([True, False]))
    assert not np.signbit(device.host(wf.reduce(x, where=False)))
    assert np.signbit(device.host(wf.reduce(x, init=-0.0, where=mask)))


def test_a_skipped_position_never_wins(device):
    x, mask = device.array(np.array([3.0, np.inf, np.nan, np.inf])), np.array([False, False, False, True])
    same(device, wf.argmin(x, where=device.array(mask)), 3)
    same(device, wf.argmin(x, where=device.array(mask & False)), -1)
    with pytest.raises(ValueError, match="-1"):
        wf.argmin(x, where=device.array(mask), out=device.array(np.zeros((), np.uint8)))


@pytest.mark.parametrize("axis", [None, 1, 2])
def test_an_operator_without_an_identity(device, axis):
    x, mask = (device.array(X), 3), device.array(MASK)
    rows, kept = (each.reshape(1, -1) if axis is None else np.moveaxis(each, axis, -1) for each in (X, MASK))
    after = np.flip(np.flip(kept, -1).cumsum(-1), -1)
    expected = 7 * 3 ** after[..., 0] + (rows * 3 ** (after - kept)).sum(-1, where=kept)
    got = wf.reduce(x, digits, (7, 1), axis, where=mask)[0]
    assert_array_equal(device.host(got).ravel(), expected.ravel())


@pytest.mark.parametrize(("exclusive", "reverse"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("is_flat", [True, False])
def test_a_scan_stores_the_running_result_where_it_skips(device, exclusive, reverse, is_flat):
    host, kept = (each.reshape(1, -1) if is_flat else each[0] for each in (X, MASK))
    step = -1 if reverse else 1
    places = np.maximum.accumulate(kept[:, ::step] * np.arange(1, host.shape[1] + 1), 1)
    filled = np.take_along_axis(np.insert(host[:, ::step], 0, 99, 1), np.insert(places, 0, 0, 1), 1)
    expected = (filled[:, :-1] if exclusive else filled[:, 1:])[:, ::step]
    got = wf.scan(device.array(host), latest, 99, None if is_flat else 1, exclusive, reverse, where=device.array(kept))
    assert_array_equal(device.host(got).ravel(), expected.ravel())


def test_a_result_without_items_init_or_identity_is_a_fault(device):
    x = device.array(np.array([1, 8, 2, 9]))
    same(device, wf.reduce(x, latest, where=lambda v: v < 5), 2)
    same(device, wf.scan(x, latest, where=lambda v: v < 5), [1, 1, 2, 2])
    for function in (wf.reduce, wf.scan):
        with pytest.raises(ValueError, match=r"no item passes.*'init'"):
            function(x, latest, where=lambda v: v > 9), wf.synchronize()


def test_offsets(device):
    host, kept, offsets = X.ravel()[:3000], MASK.ravel()[:3000], np.array([0, 2, 2, 500, 3000])
    x, cut = device.array(host), {"offsets": device.array(offsets), "where": device.array(kept)}
    parts = [(host[begin:end], kept[begin:end]) for begin, end in itertools.pairwise(offsets)]
    same(device, wf.reduce(x, **cut), [part.sum(where=own) for part, own in parts])
    same(device, wf.reduce(x, latest, 99, **cut), [[99, *part[own]][-1] for part, own in parts])
    same(device, wf.argmax(x, **cut), [first_passing(part, own, None) if own.any() else -1 for part, own in parts])
    backwards = [(part * own)[::-1].cumsum()[::-1] for part, own in parts]
    same(device, wf.scan(x, reverse=True, **cut), np.concatenate(backwards))


def test_iterators_tuples_and_counts(device):
    host, kept = X[0, 0], MASK[0, 0]
    x, mask = device.array(host), device.array(kept)
    same(device, wf.reduce(wf.CountingIterator(0), where=mask), np.flatnonzero(kept).sum())
    same(device, wf.reduce(x, where=wf.TransformIterator(wf.CountingIterator(0), lambda i: i % 2)), host[1::2].sum())
    same(device, wf.reduce((x, mask), where=lambda v, m: m and v > 0)[0], host.sum(where=kept & (host > 0)))
    same(device, wf.scan(x, where=mask, count=90, reverse=True), (host * kept)[89::-1].cumsum()[::-1])
    same(device, wf.reduce(x, where=mask, count=device.array(np.array([90]))), (host * kept)[:90].sum())
    wf.scan(x, where=lambda v: v > 0, out=x)
    same(device, x, np.maximum(X[0, 0], 0).cumsum())


def test_mistakes():
    with pytest.raises(ValueError, match=r"where has the shape \(4,\), which cannot be broadcast to that of x"):
        wf.reduce(X, where=np.ones(4, bool))
    with pytest.raises(ValueError, match="where has 4 items, but x has 300"):
        wf.reduce(X[0, 0], where=wf.ReverseIterator(np.ones(4, bool)))
    with pytest.raises(TypeError, match="where must be an array"):
        wf.reduce(X[0, 0, :2], where=[True, False])
    with pytest.raises(ValueError, match="not associative"):
        wf.reduce(X, lambda a, b: a - 2 * b, 0, where=MASK[0, 0])


def test_an_iterator_of_another_shape_is_refused():
    x = np.arange(6).reshape(2, 3)
    with pytest.raises(ValueError, match=r"shape \(3, 2\), but x has the shape \(2, 3\)"):
        wf.reduce(x, where=wf.TransformIterator(x.T, lambda v: v > 2))
    assert wf.reduce(x, where=wf.TransformIterator(x.ravel(), lambda v: v > 2)) == 12
    assert wf.reduce(x, where=wf.TransformIterator(x.T, lambda v: v > 2), count=4) == 4
