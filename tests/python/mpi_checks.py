"""Runs on every rank, with the array library that the argument names. Each rank knows the whole input."""

import contextlib
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from mpi4py import MPI

import warpfold as wf
from warpfold import mpi

comm, library = MPI.COMM_WORLD, sys.argv[1]
random = np.random.default_rng(1)
is_last = comm.rank == comm.size - 1

if library == "numpy":
    array = host = np.array
elif library == "cupy":
    import cupy

    array, host = cupy.array, cupy.asnumpy
elif library == "standin":
    from standin_arrays import on_device as array

    host = lambda made: made.host.copy()
else:
    import torch

    array = lambda given: torch.from_numpy(given.copy()).to("cuda" if library == "torch-cuda" else "cpu")
    host = lambda tensor: tensor.cpu().numpy()


def layouts():
    """The total, and this rank's slice of it."""
    for counts in ([1500] * 5, [700, 3, 0, 1, 90], [0, 40, 0, 0, 7], [0] * 5):
        ends = np.cumsum([0, *counts[: comm.size]])
        yield int(ends[-1]), slice(ends[comm.rank], ends[comm.rank + 1])


def same(result, expected):
    np.testing.assert_array_equal(host(result), expected, strict=True)


@contextlib.contextmanager
def raises(kind, part):
    caught = []
    try:
        yield caught
    except kind as error:
        caught.append(error)
        assert type(error) is kind and part in str(error), error
        assert len(set(comm.allgather(str(error)))) == 1
    else:
        raise AssertionError(f"no {kind.__name__} with {part!r}")


def compose(f, g):
    return f[0] * g[0], f[1] * g[0] + g[1]


def check_sums():
    for total, own in layouts():
        x = random.integers(-(2**31), 2**31, total, np.int32)
        same(mpi.reduce(comm, array(x[own]), init=5), x.sum() + 5)
        same(mpi.scan(comm, array(x[own])), x.cumsum()[own])


def check_skipping_and_tuples():
    for total, own in layouts():
        x = random.integers(-9, 9, total).astype(float)
        mask = (x > 0) & (np.arange(total) > 600)
        same(mpi.reduce(comm, array(x[own]), "max", where=array(mask[own])), x.max(where=mask, initial=-np.inf))
        same(
            mpi.scan(comm, array(x[own]), exclusive=True, where=array(mask[own])), ((x * mask).cumsum() - x * mask)[own]
        )
        same(mpi.reduce(comm, (array(x[own]), 1), where=lambda v, _: v > 0)[1], (x > 0).sum())
        same(mpi.reduce(comm, (array(np.sign(x[own] + 0.5)), 1), "prod")[0], np.sign(x + 0.5).prod())
    with raises(ValueError, "only a built-in can skip"):
        mpi.reduce(comm, array(np.ones(3)), lambda a, b: b, 0, where=array(np.ones(3, bool)))


def check_reproducible_sums():
    for total, own in layouts():
        x = random.normal(size=total) * 10.0 ** random.integers(-30, 30, total)
        same(mpi.reduce(comm, array(x[own]), reproducible=True), np.float64(math.fsum(x)))
        narrow = x.astype(np.float32)
        same(mpi.reduce(comm, array(narrow[own]), reproducible=True), wf.reduce(narrow, reproducible=True))
    ends = np.array([np.inf if comm.rank == 0 else -np.inf if is_last else 1.0])
    same(mpi.reduce(comm, array(ends), reproducible=True), np.float64(np.nan if comm.size > 1 else np.inf))


def check_order_of_operands():
    for total, own in layouts():
        scales, shifts = random.integers(0, 2**40, total) | 1, random.integers(0, 2**40, total)
        items = array(scales[own]), array(shifts[own])
        for options in ({}, {"reverse": True}):
            expected = wf.scan((scales, shifts), compose, (3, 4), exclusive=True, **options)
            same(mpi.scan(comm, items, compose, (3, 4), exclusive=True, **options)[1], expected[1][own])
        same(mpi.reduce(comm, items, compose, (3, 4))[1], wf.reduce((scales, shifts), compose, (3, 4))[1])


def check_sort():
    for total, own in layouts():
        keys, order = random.choice([np.nan, -0.0, 0.0, 1.5, -np.inf], total), np.arange(total)
        expected = np.argsort(keys, kind="stable")[own]
        sorted_keys, positions = mpi.sort(comm, array(keys[own]), values=array(order[own]))
        same(positions, expected)
        assert host(sorted_keys).tobytes() == keys[expected].tobytes()
        pairs = array(keys[own] > 0), array(order[own])
        same(mpi.sort(comm, pairs, descending=(False, True))[1], np.lexsort((-order, keys > 0))[own])


def check_sort_in_place_by_a_comparator():
    for total, own in layouts():
        x = random.integers(0, 1000, total)
        mine = array(x[own])
        assert mpi.sort(comm, mine, less=lambda a, b: a % 10 < b % 10, descending=True, out=mine) is mine
        same(mine, x[np.argsort(-(x % 10), kind="stable")][own])


def check_messages_of_several_pieces():
    """Each of the first two ranks sends the other over 4 MiB."""
    count = 1 << 20 | 77
    keys = np.arange(count) + (count if comm.rank == 0 else 0 if comm.rank == 1 else comm.rank * count)
    first = comm.rank * count if comm.size > 1 else count
    same(mpi.sort(comm, array(keys.astype(float)), values=array(keys))[1], np.arange(first, first + count))


def check_both_ways_to_send():
    """The stand-in's device memory is host memory, so any MPI takes it."""
    aware = mpi.is_cuda_aware(comm)
    mpi.set_cuda_aware(comm, not aware and library == "standin")
    assert mpi.is_cuda_aware(comm) == (not aware and library == "standin")
    check_sort()
    mpi.set_cuda_aware(comm, aware)


def check_top_k():
    for total, own in layouts():
        x, k = random.integers(0, 50, total), min(total, 20)
        values, positions = mpi.top_k(comm, array(x[own]), k, largest=False)
        same(positions, np.argsort(x, kind="stable")[:k])
        same(values, np.sort(x)[:k])


def check_histogram():
    for total, own in layouts():
        x, weights = random.normal(size=total), random.integers(0, 9, total) / 2
        counts, edges = mpi.histogram(comm, array(x[own]), 7, weights=array(weights[own]))
        expected = np.histogram(x, 7, weights=weights)
        same(counts, expected[0])
        same(edges, expected[1])


def check_reduce_by_key():
    for total, own in layouts():
        keys, values = np.sort(random.integers(0, 3, total)), random.integers(0, 99, total)
        names, totals = mpi.reduce_by_key(comm, array(keys[own]), array(values[own]))
        expected, starts = np.unique(keys, return_index=True)
        begins_here = expected[(own.start <= starts) & (starts < own.stop)]
        same(names, begins_here)
        same(totals, np.array([values[keys == key].sum() for key in begins_here], np.int64))


def check_views_and_iterators():
    x = random.integers(0, 99, (comm.size, 6, 4), np.int32)
    x.flags.writeable = False
    view = x[comm.rank, ::-2].T
    whole = np.concatenate([each[::-2].T.ravel() for each in x])
    own = slice(comm.rank * view.size, (comm.rank + 1) * view.size)
    same(mpi.scan(comm, view), whole.cumsum()[own])
    same(mpi.sort(comm, view), np.sort(whole)[own])
    numbers = wf.CountingIterator(np.int64(10 * comm.rank))
    same(mpi.reduce(comm, numbers, count=10, device="cpu"), np.arange(10 * comm.size).sum())


def check_failures():
    x, last = array(np.arange(9)), f"rank {comm.size - 1}: "
    with raises(ValueError, last + "TypeError: "):
        mpi.reduce(comm, x, **({"axis": 0} if is_last else {}))
    with raises(ValueError, last):
        mpi.sort(comm, "no array" if is_last else x)
    for rooms in ((1, 9), (9, 1), (1, 1)):
        with raises(ValueError, "is too short: the result has 9 items"):
            mpi.reduce_by_key(comm, x, x, out=tuple(array(np.zeros(n if is_last else 9, np.int64)) for n in rooms))
    with raises(ValueError, "'k' is 99"):
        mpi.top_k(comm, x, 99, largest=False)
    with raises(ValueError, "a count in device memory"):
        mpi.reduce(comm, x, count=array(np.array([3])))
    with raises(MemoryError, last):
        endless = wf.CountingIterator(np.int64(0))
        mpi.sort(comm, endless, count=2**47 if is_last else 1, out=wf.DiscardIterator(), device="cpu")
    with raises(wf.CompileError, last):  # a rank without items compiles nothing
        broken = wf.COperator("int64_t add(int64_t a, int64_t b) { nonsense; }", "add")
        mpi.reduce(comm, x, broken, count=9 if is_last else 0)
    with raises(ValueError, last + "ValueError: the operator <lambda> is not associative"):
        mpi.scan(comm, x, lambda a, b: a - b, count=9 if is_last else 0)
    with raises(TypeError, "intracommunicator"):
        mpi.reduce(x, comm)
    assert host(wf.reduce(x)) == 36, "a local call must stay local"


def check_local_calls_within_a_collective():
    """Only the last rank makes them, so the others would not follow if they became collective."""
    x, seen = np.arange(9), []

    def local_calls():
        return int(wf.reduce(x)), int(wf.scan(x)[0]), int(wf.sort(x)[-1])

    class Settings:
        @property
        def nothing(self):
            if is_last:
                with ThreadPoolExecutor(1) as other_thread:
                    seen.extend([local_calls(), other_thread.submit(local_calls).result()])
            return 0

    settings, whole = Settings(), np.tile(x, comm.size)
    sums = mpi.scan(comm, array(x), lambda a, b: a + b + settings.nothing, reverse=True)
    same(sums, whole[::-1].cumsum()[::-1][9 * comm.rank :][:9])
    assert set(seen) == ({(36, 0, 8)} if is_last else set())


def check_that_a_cause_reaches_all_ranks():
    """From the distributed algorithm, and from a local call that one rank makes on its way there."""
    table, indices = np.arange(3), np.array([7 if is_last else 0])

    def look_up(i):
        return table[i]

    class LookedUp:
        def __index__(self):
            return int(wf.transform(look_up, indices)[0])

    for call in (
        lambda: mpi.reduce(comm, wf.TransformIterator(indices, look_up)),
        lambda: mpi.top_k(comm, table, LookedUp()),
    ):
        with raises(IndexError, f"rank {comm.size - 1}: ") as caught:
            call()
        assert str(caught[0]).count(__file__) == 1
        assert (caught[0]._failure["rank"], caught[0]._failure["value"]) == (comm.size - 1, 7)


def check_disagreements():
    if comm.size == 1:
        return
    x = np.arange(9)
    with raises(ValueError, "disagree on the dtype of 'x'"):
        mpi.sort(comm, array(x.astype(float) if is_last else x))
    with raises(ValueError, "disagree on 'op'"):
        mpi.reduce(comm, array(x), "min" if is_last else "max")
    one = (lambda a, b: a) if is_last else (lambda a, b: b)
    less = (lambda a, b: a < b) if is_last else (lambda a, b: a > b)
    key = (lambda v: v % 2) if is_last else (lambda v: v % 3)
    for call in (
        lambda: mpi.reduce(comm, array(x), one),
        lambda: mpi.sort(comm, (array(x), array(x)), descending=(is_last, not is_last)),
        lambda: mpi.scan(comm, array(x), one),
        lambda: mpi.sort(comm, array(x), key=key),
        lambda: mpi.sort(comm, array(x), less=less),
        lambda: mpi.top_k(comm, array(x), 1, key=key),
        lambda: mpi.reduce_by_key(comm, array(x), array(x), one),
        lambda: mpi.reduce_by_key(comm, array(x), array(x), equal=less),
    ):
        with raises(ValueError, "disagree on the code of their operators"):
            call()
    same(mpi.reduce(comm, array(x), np.add if is_last else "add", init=5), comm.size * x.sum() + 5)
    with raises(ValueError, "disagree on 'reproducible'"):
        mpi.reduce(comm, array(x.astype(float)), reproducible=is_last)
    with raises(ValueError, "disagree on 'reverse'"):
        mpi.scan(comm, array(x), reverse=is_last)
    with raises(ValueError, "disagree on the algorithm"):
        mpi.histogram(comm, array(x.astype(float)), 3, (0, 9) if is_last else None)


def check_other_communicators():
    """The user's own message, already on its way, is not disturbed."""
    half = comm.Split(comm.rank % 2, -comm.rank)
    sending = half.isend("mine", (half.rank + 1) % half.size)
    members = np.arange(comm.rank % 2, comm.size, 2)
    keys, _ = mpi.sort(half, array(np.array([comm.rank], float)), values=array(np.array([0])))
    same(keys, members[half.rank : half.rank + 1].astype(float))
    assert half.recv() == "mine"
    sending.wait()
    half.Free()
    with raises(ValueError, "comm is null"):
        mpi.reduce(half, array(members))


ON_THE_STAND_IN = [check_sums, check_sort, check_both_ways_to_send]
ONLY_ON_NUMPY = [check_views_and_iterators, check_that_a_cause_reaches_all_ranks]
checks = [each for name, each in list(globals().items()) if name.startswith("check_")]
for each in ON_THE_STAND_IN if library == "standin" else checks:
    if library == "numpy" or each not in ONLY_ON_NUMPY:
        each()
print("all checks passed")
