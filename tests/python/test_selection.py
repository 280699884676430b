"""select, partition, find and the runs of the everyday face, and counts that stay on the device."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

N = 70_001
X = np.random.default_rng(8).integers(-1000, 1000, N, "i4")
RUNS = np.repeat(X[:5000] % 3, X[5000:10000] % 9)
HEADS = np.flatnonzero(np.diff(RUNS, prepend=-1))


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def counter(library, value=77):
    return library.array(np.array([value]))


def odd(v):
    return v % 2


def test_results_have_the_library_of_the_input(library):
    x, flags = library.array(X), library.array(X > 0)
    for got, expected in [
        (wf.select(x, odd), X[X % 2 == 1]),
        (wf.select(x, odd, count=100), X[:100][X[:100] % 2 == 1]),
        (wf.select(x, flags), X[X > 0]),
        (wf.select(library.array(X[:0]), odd), X[:0]),
        (wf.select(wf.CountingIterator(0), flags), np.flatnonzero(X > 0)),
        (wf.unique_consecutive(library.array(RUNS)), RUNS[HEADS]),
        (wf.find(flags), (X > 0).argmax()),
    ]:
        assert type(got) is type(x)
        same(library, got, expected)


def test_tuples_and_strides(device):
    grid = X[:70_000].reshape(350, 200)
    left, right = wf.select((device.array(grid).T, wf.CountingIterator(0)), lambda v, i: v > i % 7)
    passes = grid.T.ravel() > np.arange(grid.size) % 7
    same(device, left, grid.T.ravel()[passes])
    same(device, right, np.flatnonzero(passes))


def test_c_source_as_a_condition(device):
    cond = wf.COperator("int small(int32_t v) { return v & 256; }", "small")
    same(device, wf.select(device.array(X), cond), X[X & 256 != 0])


def test_in_place(device):
    x = device.array(X)
    kept = wf.select(x, odd, out=x)
    same(device, kept, X[X % 2 == 1])
    same(device, x[: kept.shape[0]], X[X % 2 == 1])


def test_a_few_results_do_not_pin_room_for_all():
    x = np.zeros(1 << 19, "i4")
    x[[5, 9]] = 3, 7
    few = wf.select(x, odd)
    assert (few.tolist(), few.base) == ([3, 7], None)


def test_a_short_output(device):
    x, whole, expected = device.array(X), device.array(np.full(20, 77, "i4")), X[X % 2 == 1]
    with pytest.raises(ValueError, match=f"too short: the result has {len(expected)}"):
        wf.select(x, odd, out=whole[:10])
    out, count = whole[:10], counter(device)
    with pytest.raises(ValueError, match="too short"):
        wf.select(x, odd, out=out, out_count=count)
        wf.synchronize()
    same(device, count, [len(expected)])
    assert device.host(whole).tolist() == [*expected[:10], *[77] * 10]


def test_empty_input_writes_every_count(device):
    x = device.array(X[:0])
    for call in (
        lambda count: wf.select(x, odd, out_count=count),
        lambda count: wf.partition(x, odd, out_count=count),
        lambda count: wf.unique_consecutive(x, out_count=count),
        lambda count: wf.run_length_encode(x, out_count=count),
        lambda count: wf.reduce_by_key(x, x, out_count=count),
        lambda count: wf.repeat(x, x, out=device.array(X), out_count=count),
        lambda count: wf.group_reduce(x, x, out_count=count),
    ):
        call(count := counter(device))
        same(device, count, [0])


def test_partition(device):
    x, is_odd = device.array(X), X % 2 == 1
    three = X[is_odd], X[~is_odd & (X > 0)], X[~is_odd & (X <= 0)]
    for got, expected in [
        (wf.partition(x, odd), (X[is_odd], X[~is_odd])),
        (wf.partition(x, odd, count=counter(device, 99)), (X[:99][is_odd[:99]], X[:99][~is_odd[:99]])),
        (wf.partition(x, odd, lambda v: v > 0), three),
        (wf.partition(x, device.array(is_odd), device.array(X > 0)), three),
    ]:
        for part, wanted in zip(got, expected, strict=True):
            same(device, part, wanted)
    counts, rest = device.array(np.zeros(2, "i8")), device.array(np.zeros(N, "i4"))
    got = wf.partition(x, odd, lambda v: v > 0, out=(None, None, rest), out_count=(counts[:1], counts[1:]))
    assert got[0] is got[1] is None
    same(device, counts, [len(three[0]), len(three[1])])
    same(device, got[2][: len(three[2])], three[2])


def test_find(device):
    x = device.array(X)
    for wanted in (int(X[40_000]), 5000):
        same(device, wf.find(x, lambda v: v == wanted), [*np.flatnonzero(wanted == X), np.int64(-1)][0])


def test_runs(device):
    keys, places = wf.unique_consecutive(device.array(RUNS), values=wf.CountingIterator(0))
    same(device, keys, RUNS[HEADS])
    same(device, places, HEADS)
    keys, lengths = wf.run_length_encode(device.array(RUNS), dtype="i4")
    same(device, lengths, np.diff(HEADS, append=len(RUNS)).astype("i4"))
    same(device, wf.repeat(keys, lengths), RUNS)


def test_a_run_is_named_by_its_first_key_and_each_nan_is_one(device):
    keys, lengths = wf.run_length_encode(device.array(np.array([21, 25, 31])), equal=lambda a, b: a // 10 == b // 10)
    same(device, keys, [21, 31])
    same(device, lengths, [2, 1])
    same(device, wf.run_length_encode(device.array(np.array([np.nan, np.nan, 3, 3])))[1], [1, 1, 2])


def test_counts_on_the_device(library):
    x, count, kept = library.array(X), counter(library), X[X % 2 == 1]
    room = wf.select(x, odd, out_count=count)
    assert tuple(room.shape) == (N,)
    same(library, wf.reduce(wf.scan(room, count=count), count=count), kept.cumsum().sum())
    same(library, wf.sort(room, count=count)[: len(kept)], np.sort(kept))
    same(library, wf.transform("neg", room, count=count)[: len(kept)], -kept)
    same(
        library, wf.select(wf.CountingIterator(0), library.array(X > 0), count=count), (X > 0)[: len(kept)].nonzero()[0]
    )
    same(library, wf.reduce(x, count=counter(library, 2 * N)), X.sum())
    same(library, wf.reduce(x, count=counter(library, -1)), X[:0].sum())


def test_select_scan_and_reduce_in_one_graph(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, kept, sums = cupy.asarray(X), cupy.empty(N, "i4"), cupy.empty(N, "i8")
        count, total = cupy.empty((), "i8"), cupy.empty((), "i8")

        def pipeline():
            wf.select(x, odd, out=kept, out_count=count)
            wf.scan(kept, out=sums, count=count)
            wf.reduce(sums, out=total, count=count)

        pipeline()
        stream.begin_capture()
        pipeline()
        graph = stream.end_capture()
        for host in (X // 3, X * 2, X | 1):
            x.set(host)
            graph.launch(stream)
            assert int(total) == host[host % 2 == 1].cumsum().sum()


def test_the_wait_follows_a_given_stream(gpu):
    cupy = pytest.importorskip("cupy")
    x, other = cupy.arange(1 << 24), cupy.cuda.Stream(non_blocking=True)
    for step in range(2, 9):
        assert wf.select(x, lambda v: v % step == 0, stream=other).size == len(range(0, 1 << 24, step))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wf.select(X, X[1:]), ValueError, "the flags have"),
        (lambda: wf.select(X, None), TypeError, "an operator must be"),
        (lambda: wf.select(X, odd, out=np.empty((N, 1), "i4")), ValueError, "out_count="),
        (lambda: wf.select(X, odd, out_count=np.empty(2, "i8")), ValueError, "one number"),
        (lambda: wf.select(X, odd, out_count=np.empty(1, "i1")), ValueError, "cannot hold"),
        (lambda: wf.partition(X, odd, X), TypeError, "both be"),
        (lambda: wf.partition(X, odd, out=X), TypeError, "passed, rest"),
        (lambda: wf.reduce(X, count=np.ones(2, "i8")), ValueError, "one number"),
        (lambda: wf.reduce(X, count=np.ones(1)), ValueError, "integers"),
        (lambda: wf.reduce(wf.CountingIterator(0), count=np.ones(1, "i8")), ValueError, "with a length"),
        (lambda: wf.scan(X, reverse=True, count=np.ones(1, "i8")), ValueError, "device memory"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_any_byte_but_zero_is_true(device):
    mask = np.array([0, 2, 1, 0, 255, 0, 0, 0] * 100, np.uint8)
    flags = device.array(mask).view(bool)
    assert device.host(wf.select(device.array(np.arange(800)), flags)).tolist() == np.flatnonzero(mask).tolist()
    assert device.host(wf.reduce(flags)) == 300


def test_counts_and_positions_that_would_mislead_are_refused():
    with pytest.raises(ValueError, match="cannot hold -1"):
        wf.find(np.zeros(256), out=np.zeros((), np.uint8))
    with pytest.raises(ValueError, match="cannot hold 256"):
        wf.repeat(np.zeros(1), np.array([1000]), out=np.zeros(255), out_count=np.zeros((), np.uint8))
    with pytest.raises(ValueError, match="cannot hold 300"):
        wf.group_reduce(np.zeros(300, int), None, "count", dtype="u1")


@pytest.mark.parametrize("offsets", [[0, N], [3, 3, 40, 41, 41, 60_000], [7], list(range(0, N, 3))], ids=len)
def test_select_within_segments(library, offsets):
    segments = [X[begin:end] for begin, end in itertools.pairwise(offsets)]
    kept = [each[each % 2 == 1] for each in segments]
    x, cuts = library.array(X), library.array(np.array(offsets))
    for cond in (odd, library.array(X % 2 == 1)):
        items, new_offsets = wf.select(x, cond, offsets=cuts)
        same(library, items, np.concatenate([X[:0], *kept]))
        same(library, new_offsets, np.cumsum([0, *map(len, kept)]))


def test_select_within_segments_in_place_and_refusals():
    x, new_offsets, total = np.arange(9, dtype="i4"), np.zeros(3, "i4"), np.zeros(1, "i8")
    wf.select(x, odd, offsets=[2, 6, 8], out=(x, new_offsets), out_count=total)
    assert (x[:3].tolist(), new_offsets.tolist(), total[0]) == ([3, 5, 7], [0, 2, 3], 3)
    for offsets, cause in [([0, 5, 2], "fall"), ([0, N + 1], "offsets"), ([-1, 2], "negative")]:
        with pytest.raises(ValueError, match=cause):
            wf.select(X, odd, offsets=offsets)
    with pytest.raises(TypeError, match="one array of offsets"):
        wf.select(X, odd, offsets=(np.array([0]), np.array([2])))
