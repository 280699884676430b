"""offsets= in the everyday face."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf
from warpfold import _native
from warpfold._calls import algorithm

RANDOM = np.random.default_rng(22)
N = 30_000
X = RANDOM.integers(-99, 99, N)
K = 3
FUNCTIONS = (wf.reduce, wf.argmin, wf.scan, wf.sort, wf.argsort, lambda x, **more: wf.top_k(x, K, **more)[1])


def ragged(first, last):
    """Empty and short segments, and a long one."""
    cuts = np.r_[RANDOM.integers(first, first + 600, 300), RANDOM.integers(last - 9000, last, 50)]
    return np.r_[first, np.sort(cuts), last]


def serially(x, begins, ends):
    """What FUNCTIONS give."""
    totals, least, top = np.zeros(len(begins), int), np.full(len(begins), -1), np.full((len(begins), K), -1)
    sums, ordered, order = np.zeros_like(x), x.copy(), np.full(len(x), -1)
    for s, part in enumerate(map(slice, begins, ends)):
        if len(items := x[part]):
            totals[s], least[s], sums[part] = items.sum(), items.argmin(), items.cumsum()
            ordered[part], order[part] = np.sort(items), items.argsort(kind="stable")
            top[s, : len(items)] = (-items).argsort(kind="stable")[:K]
    return totals, least, sums, ordered, order, top


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


@pytest.fixture
def dirty(monkeypatch):
    """New arrays hold something that no result does."""
    empty = _native.empty

    def filled(*request):
        made = empty(*request)
        wf.fill(made.owner, 1 << 40)
        return made

    monkeypatch.setattr(_native, "empty", filled)
    algorithm.clear_caches()
    yield
    algorithm.clear_caches()


@pytest.mark.parametrize("offsets", [ragged(0, N), ragged(700, N - 5), [0, 7, N], [9], [0, 0], [N, N]])
def test_one_array_of_offsets(library, dirty, offsets):
    offsets, x = np.array(offsets), library.array(X)
    for function, expected in zip(FUNCTIONS, serially(X, offsets[:-1], offsets[1:]), strict=True):
        got = function(x, offsets=library.array(offsets))
        assert type(got) is type(x)
        same(library, got, expected)


def test_begins_and_ends_in_any_order_with_gaps(device, dirty):
    offsets = ragged(0, N)
    chosen = RANDOM.permutation(len(offsets) - 1)[:250]
    begins, ends = offsets[chosen], offsets[chosen + 1]
    for function, expected in zip(FUNCTIONS, serially(X, begins, ends), strict=True):
        same(device, function(device.array(X), offsets=(device.array(begins), device.array(ends))), expected)


def test_out_is_left_alone_outside_the_segments(device):
    x, offsets = device.array(np.array([9, 8, 5, 3, 4, 1])), device.array(np.array([2, 5]))
    same(device, wf.scan(x, offsets=offsets, out=device.array(np.full(6, 77))), [77, 77, 5, 8, 12, 77])
    same(device, wf.sort(x, offsets=offsets, out=x), [9, 8, 3, 4, 5, 1])
    same(device, wf.top_k(x, 4, offsets=offsets)[0], [[5, 4, 3, 0]])


def test_each_segment_has_its_own_init(device):
    x, offsets, starts = map(device.array, map(np.array, ([1, 2, 3, 4, 5], [0, 2, 2, 5], [100, 200, 300])))
    same(device, wf.scan(x, init=starts, reverse=True, offsets=offsets), [103, 102, 312, 309, 305])


def test_endless_iterators(device):
    triangles = wf.TransformIterator(wf.CountingIterator(0), lambda s: s * (s + 1) // 2)
    got = wf.reduce(wf.CountingIterator(0), offsets=triangles, num_segments=4, device=0 if device.is_gpu else "cpu")
    same(device, got, [0, 1 + 2, 3 + 4 + 5, 6 + 7 + 8 + 9])


def test_lists_are_host_arrays(device):
    x = device.array(np.arange(5))
    for offsets in ([0, 2, 4], (0, 2, 4), range(0, 5, 2), ([0, 2], [2, 4])):
        if device.is_gpu:
            with pytest.raises(ValueError, match="offsets is on the host"):
                wf.reduce(x, offsets=offsets)
        else:
            same(device, wf.reduce(x, offsets=offsets), [1, 5])
    same(device, wf.reduce(x, offsets=device.array(np.array([0, 2, 4])), num_segments=1), [1])


def test_a_graph_is_replayed_with_new_offsets(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, offsets = cupy.asarray(X), cupy.asarray(ragged(0, N))

        def calls():
            return [function(x, offsets=offsets) for function in FUNCTIONS[:-1]], wf.top_k(x, K, offsets=offsets)

        calls()  # leaves memory for the results in CuPy's pool
        stream.begin_capture()
        results, (_values, indices) = calls()
        graph = stream.end_capture()
        for host in (ragged(0, N), ragged(4000, 20_000), np.zeros(len(offsets), int)):
            offsets.set(host)
            graph.launch(stream)
            for got, expected in zip([*results, indices], serially(X, host[:-1], host[1:]), strict=True):
                assert_array_equal(got.get(), expected)


def test_bad_calls():
    x, offsets = np.arange(6), np.array([0, 2, 6])
    for error, message, more in [
        (ValueError, "need n \\+ 1", {"offsets": []}),
        (ValueError, "must be 1-D", {"offsets": offsets[None]}),
        (ValueError, "not an integer", {"offsets": offsets / 2}),
        (TypeError, "list of integers", {"offsets": [offsets, offsets]}),
        (TypeError, "list of integers", {"offsets": [0, 1.5]}),
        (TypeError, "axis", {"offsets": 3}),
        (ValueError, "3 begins, but 2 ends", {"offsets": (offsets, offsets[1:])}),
        (ValueError, "pass num_segments", {"offsets": wf.CountingIterator(0)}),
        (ValueError, "needs 4 offsets, but there are 3", {"offsets": offsets, "num_segments": 3}),
        (ValueError, "negative", {"offsets": offsets, "num_segments": -1}),
        (TypeError, "needs offsets", {"num_segments": 2}),
        (ValueError, r"each segment has \(2,\)", {"offsets": offsets, "init": x}),
        (ValueError, r"out has the shape \(3,\)", {"offsets": offsets, "out": offsets.copy()}),
        (ValueError, "initial value", {"offsets": offsets, "op": lambda a, b: a + b}),
        (np.exceptions.AxisError, "axis 1", {"offsets": offsets, "axis": 1}),
    ]:
        with pytest.raises(error, match=message):
            wf.reduce(x, **more)
    with pytest.raises(ValueError, match="1-D input"):
        wf.sort(x.reshape(2, 3), offsets=offsets)
    with pytest.raises(ValueError, match="count="):
        wf.scan(wf.CountingIterator(0), offsets=offsets)
