"""Small vectors and matrices as items, against NumPy's arithmetic in a loop."""

from functools import reduce
from itertools import accumulate, pairwise

import numpy as np
import pytest
from translating import expressions, together

import warpfold as wf
from warpfold._arrays.item_types import F32
from warpfold._arrays.sketches import Sketch
from warpfold._operators.derivatives import pullback


def product(a, b):
    return a @ b


def compose(f, g):
    return g[0] @ f[0], g[0] @ f[1] + g[1]


def rotations(*shape):
    """Their products neither grow nor shrink."""
    return np.linalg.qr(np.random.default_rng(20).normal(size=shape))[0]


def running(op, items, init=None):
    return np.array(list(accumulate(items, op, initial=init)))


def close(got, expected, dtype=np.float64, tolerance=1e-9):
    assert (got.shape, got.dtype) == (expected.shape, dtype)
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("side", "count"), [(2, 20_001), (3, 700), (4, 3_001)])
def test_products(device, side, count):
    x = rotations(count, side, side).astype(np.float32)
    expected = running(product, x.astype(np.float64))
    close(device.host(wf.scan(device.array(x), product, item_ndim=2)), expected, np.float32, 1e-4)
    if side == 3:
        close(device.host(wf.reduce(device.array(x), np.matmul, item_ndim=2)), expected[-1], np.float32, 1e-4)


def test_options(device):
    x, start = rotations(50, 2, 2), np.array([[1.0, 2], [3, 4]])
    given, expected = device.array(x), running(product, x, start)

    def scan(**options):
        return device.host(wf.scan(given, product, item_ndim=2, **options))

    close(scan(reverse=True), running(product, x[::-1])[::-1])
    for init in (start, 2 * start, [[1, 2], [3, 4]], device.array(start), device.array(start.T.copy()).T):
        close(scan(init=init, exclusive=True), expected[:-1] * float(init[0][0]))
    offsets = [0, 7, 7, 50]
    parts = [running(product, x[begin:end], start)[1:] for begin, end in pairwise(offsets)]
    close(scan(init=start, offsets=device.array(np.array(offsets))), np.concatenate(parts))
    windows = [reduce(product, x[max(end - 3, 0) : end], start) for end in range(1, 51)]
    close(device.host(wf.rolling(given, 3, product, init=start, item_ndim=2)), np.array(windows))
    kept = wf.reduce(given, product, start, where=lambda m: m[0, 1] > 0, item_ndim=2)
    close(device.host(kept), reduce(product, x[x[:, 0, 1] > 0], start))
    close(device.host(wf.reduce(given[:0], product, start, item_ndim=2)), start)
    assert wf.scan(given[:0], product, item_ndim=2).shape == (0, 2, 2)


@pytest.mark.parametrize("axis", [0, -1])
def test_affine_maps_along_an_axis(device, axis):
    a, b = rotations(5, 9, 2, 2), np.random.default_rng(1).normal(size=(5, 9, 2))
    lines = [np.swapaxes(each, 0, 1) if axis == 0 else each for each in (a, b)]
    starts = np.arange(2.0 * len(lines[0])).reshape(-1, 2)
    states = np.array(
        [
            running(lambda h, m: m[0] @ h + m[1], zip(*line, strict=True), h)[1:]
            for *line, h in zip(*lines, starts, strict=True)
        ]
    )
    maps, init = (device.array(a), device.array(b)), (np.eye(2), device.array(starts))
    found = device.host(wf.scan(maps, compose, init, axis, item_ndim=(2, 1))[1])
    close(found, np.swapaxes(states, 0, 1) if axis == 0 else states)
    close(device.host(wf.reduce(maps, compose, init, axis, item_ndim=(2, 1))[1]), states[:, -1])


def test_views_and_outputs(device):
    x = rotations(40, 2, 2)
    expected = running(product, x)
    padded = np.zeros((80, 3, 3))
    padded[::2, :2, 1:] = x
    planes = device.array(np.ascontiguousarray(x.transpose(2, 1, 0))).swapaxes(0, 2)
    for view in (device.array(x), planes, device.array(padded)[::2, :2, 1:], device.array(np.repeat(x, 2, 0))[::2]):
        close(device.host(wf.scan(view, product, item_ndim=2)), expected)
        assert wf.scan(view, product, item_ndim=2, out=view) is view
        close(device.host(view), expected)


def test_types(device):
    counts = np.full((40, 2, 2), [[1, 1], [1, 0]], np.int32)
    fibonacci = wf.reduce(device.array(np.tile(counts, (2, 1, 1))), product, item_ndim=2)
    assert device.host(fibonacci)[0, 1] == 23416728348467685
    halves = np.full((3000, 3), 0.1, np.float16)
    close(device.host(wf.reduce(device.array(halves), item_ndim=1)), np.full(3, 300), np.float16, 1e-3)
    close(device.host(wf.scan(device.array(counts), "max", item_ndim=2, dtype=np.float32)), counts, np.float32)
    x = Sketch((7, 5, 3, 3), F32)
    for init, dtype in ((np.eye(3), np.float64), (np.eye(3).tolist(), np.float32)):
        made = wf.reduce.infer(x, product, init, axis=0, keepdims=True, item_ndim=2)
        assert (made.shape, made.dtype) == ((1, 5, 3, 3), dtype)


def test_operators_are_numpys(device):
    text = """m @ v; v @ m.T; v @ v * m; m.T @ m - 2; -m / 3 + v; m[1]; m[:, -1]; m[0, 1] * m[1][2]; m[::-1, 1:]
        m[k]; m[:, k]; m[k, k + 1]; m[..., None] * v; np.exp(m); np.where(m > 0, m, v); abs(m) ** 2; np.maximum(m, v)
        m.sum(); m.max(axis=0); np.sum(m, 1, keepdims=True); (m > 0).any(0); (m > 0) @ (v > 0); np.outer(v, m[1])
        np.trace(m @ m.T); np.diag(v) + np.eye(3); np.array([[v[0], 1], [0, k]]); m.reshape(3, 2); m.dot((1, 2, 3))
        m if k else m * 2; len(m) * m.shape[1] + m.size; m.astype(np.float32).clip(0, 1); weights @ m; sum(v)"""
    rng = np.random.default_rng(2)
    m, v, k, weights = rng.normal(size=(6, 2, 3)), rng.normal(size=(6, 3)), np.arange(6) % 2, rng.normal(size=(4, 2))
    f = together(expressions("m, v, k", text, np=np, weights=device.array(weights)))
    found = wf.transform(f, *map(device.array, (m, v, k)), item_ndim=(2, 1, 0))
    for plain, got in zip(expressions("m, v, k", text, np=np, weights=weights), found, strict=True):
        expected = np.array(list(map(plain, m, v, k)))
        close(device.host(got), expected, expected.dtype)


def test_semirings(device):
    def in_logarithms(a, b):
        terms = a[:, :, None] + b[None]
        most = terms.max(axis=1)
        return most + np.log(np.exp(terms - most[:, None]).sum(axis=1))

    x = np.random.default_rng(3).normal(size=(60, 3, 3))
    close(device.host(wf.scan(device.array(x), in_logarithms, item_ndim=2)), np.log(running(product, np.exp(x))))


def test_transform_broadcasts_and_converts(device):
    m, v = rotations(4, 1, 2, 2), np.arange(6.0).reshape(3, 2)
    expected, out = (m @ v[..., None])[..., 0], device.array(np.zeros((4, 3, 2), np.float32))
    given = device.array(m), device.array(v)
    assert wf.transform(product, *given, item_ndim=(2, 1), out=out) is out
    close(device.host(out), expected, np.float32, 1e-6)
    close(device.host(wf.transform("sub", *given, item_ndim=(2, 1))), m - v[:, None])
    close(device.host(wf.transform(product, given, item_ndim=(2, 1), dtype="float32")), expected, np.float32, 1e-6)


def test_loops_and_pullbacks(device):
    def power(m):
        made = np.eye(2)
        for _ in range(3):
            made = made @ m
        return made

    a, g = rotations(2, 5, 2, 2)
    given, t = (device.array(a), device.array(g)), a.swapaxes(1, 2)
    close(device.host(wf.transform(power, given[0], item_ndim=2)), a @ a @ a)
    close(device.host(wf.transform(pullback(power), *given, item_ndim=2)[0]), g @ t @ t + t @ g @ t + t @ t @ g)
    back = pullback(compose)
    (_, dh), (dm, db) = wf.transform(lambda m, h: back((m, h[0]), (m, h[0]), (None, h[1])), *given, item_ndim=2)
    close(device.host(dh), (t @ g[:, 1, :, None])[..., 0])
    close(device.host(dm), g[:, 1, :, None] * g[:, 0, None, :])
    close(device.host(db), g[:, 1])


def test_c_source_takes_a_struct(device):
    Pair = wf.gpu_struct({"a": np.float64, "b": np.float64}, "Pair")
    source = "Pair then(Pair f, Pair g) { Pair h = {f.a * g.a, f.b * g.a + g.b}; return h; }"
    then = wf.COperator(source, "then", parameters=(Pair, Pair), result=Pair)
    found = wf.scan(device.array(np.array([[2.0, 1], [3, 4]])), then, item_ndim=1, dtype=np.float64)
    assert device.host(found).tolist() == [[2, 1], [6, 7]]


def test_the_trial_of_associativity(device):
    x = device.array(rotations(30, 2, 2))
    with pytest.raises(ValueError, match=r"not associative: for a = \[\["):
        wf.scan(x, lambda a, b: a.T @ b, item_ndim=2)
    with pytest.raises(ValueError, match="not associative"):
        wf.reduce((x.swapaxes(1, 2), x[:, 0]), lambda f, g: (g[0] @ f[0], f[0] @ f[1] + g[1]), item_ndim=(2, 1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: wf.scan(np.ones((3, 9, 9)), product, item_ndim=2), ValueError, r"\(9, 9\), .* 1 to 64 numbers"),
        (lambda x: wf.scan(np.ones((3, 0)), item_ndim=1), ValueError, "1 to 64 numbers"),
        (lambda x: wf.scan(x, item_ndim=4), ValueError, r"x has the shape \(5, 2, 3\)"),
        (lambda x: wf.scan(x, item_ndim=-1), ValueError, "negative"),
        (lambda x: wf.scan(x, item_ndim=(2, 1)), TypeError, "a tuple of 2"),
        (lambda x: wf.scan(wf.CountingIterator(0), count=3, item_ndim=1), TypeError, "not an array"),
        (lambda x: wf.scan(x, axis=1, item_ndim=2), ValueError, "axis"),
        (lambda x: wf.scan(x, init=0, item_ndim=2), ValueError, r"init has the shape \(\)"),
        (lambda x: wf.scan(x, item_ndim=2, out=np.ones((5, 3, 2))), ValueError, r"out have the shape \(3, 2\)"),
        (lambda x: wf.scan(x, product, item_ndim=2), wf.TranslationError, r"shapes \(2, 3\) and \(2, 3\)"),
        (lambda x: wf.scan(x, lambda a, b: a.T + b, item_ndim=2), wf.TranslationError, "broadcast"),
        (lambda x: wf.scan(x, lambda a, b: a.T + b.T, item_ndim=2), wf.TranslationError, "does not convert"),
        (lambda x: wf.scan(x, lambda a, b: max(a, b), item_ndim=2), wf.TranslationError, "no order"),
        (lambda x: wf.transform(lambda m: [v for v in m][1], x, item_ndim=2), wf.TranslationError, "comprehension"),
        (lambda x: wf.transform(lambda m: m[2, 0], x, item_ndim=2), wf.TranslationError, "out of bounds"),
        (lambda x: wf.transform(lambda m: m[int(m[0, 0]) + 1], x, item_ndim=2), IndexError, "line"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((5, 2, 3)))
