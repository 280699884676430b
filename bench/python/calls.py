"""Warm calls on the GPU: the host's time, and whole sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
import numpy as np
from measure import FLOOR, OURS, PEER, Contest, compute_module, expect, medians

import warpfold

Call = Callable[[], object]
wait = cupy.cuda.runtime.deviceSynchronize
zero = np.zeros(1, np.int64)


def add(a: int, b: int) -> int:
    return a + b


# Without annotations, which the peer would resolve for each new iterator.
even_or_one: Callable[[int], int] = lambda x: x if x % 2 == 0 else 1  # noqa: E731


def returning(call: Callable[[], Any], wanted: int) -> Call:
    expect(call(), wanted)
    return call


def storing(call: Call, out: Any, wanted: int) -> Call:
    out.fill(-1)
    call()
    expect(out, wanted)
    return call


def on_both(prepare: Callable[[Any], Call], out: Any, wanted: int) -> dict[str, Callable[[], Any]]:
    """One program, for Warpfold and for the peer."""
    return {
        each: partial(lambda name: storing(prepare(compute_module(name)), out, wanted), each) for each in (OURS, PEER)
    }


def host_times() -> Iterator[Contest]:
    log2_items = 10
    count = 1 << log2_items
    items, out, total = cupy.asarray(np.arange(count)), cupy.empty(1, np.int64), count * (count - 1) // 2

    def one_shot(compute: Any) -> Call:
        return lambda: compute.reduce_into(d_in=items, d_out=out, num_items=count, op=add, h_init=zero)

    def built(compute: Any) -> Call:
        reducer = compute.make_reduce_into(d_in=items, d_out=out, op=add, h_init=zero)
        size = reducer(temp_storage=None, d_in=items, d_out=out, num_items=count, op=add, h_init=zero)
        scratch = cupy.empty(max(size, 1), np.uint8)
        return lambda: reducer(temp_storage=scratch, d_in=items, d_out=out, num_items=count, op=add, h_init=zero)

    everyday: dict[str, Callable[[], Any]] = {
        OURS: partial(returning, lambda: warpfold.reduce(items), total),
        "cupy.sum": partial(returning, lambda: cupy.sum(items), total),
    }
    measure = partial(medians, wait=wait, rounds=31, batch=200, finish=False)
    yield Contest("host.reduce_into", "i64", log2_items, on_both(one_shot, out, total), measure)
    yield Contest("host.reducer", "i64", log2_items, on_both(built, out, total), measure)
    yield Contest("host.reduce", "i64", log2_items, everyday, measure)


def sums() -> Iterator[Contest]:
    count = 10_000_000
    host = np.arange(count)
    items, spare, out = cupy.asarray(host), cupy.empty(count // 2, np.int64), cupy.empty(1, np.int64)

    def contest(name: str, source: Callable[[Any], Any], in_cupy: Callable[[], Any], wanted: int) -> Contest:
        def prepare(compute: Any) -> Call:
            return lambda: compute.reduce_into(d_in=source(compute), d_out=out, num_items=count, op=add, h_init=zero)

        entrants = on_both(prepare, out, wanted) | {"cupy": partial(returning, in_cupy, wanted)}
        if name == "array":
            entrants[FLOOR] = lambda: lambda: spare.data.copy_from_device_async(items.data, spare.nbytes)
        measure = partial(medians, wait=wait, rounds=201, batch=1, finish=True)
        return Contest(f"sum_10M.{name}", "i64", count.bit_length() - 1, entrants, measure)

    def counting(compute: Any) -> Any:
        return compute.CountingIterator(np.int64(0))

    def evens_in_cupy() -> Any:
        numbers = cupy.arange(count)
        return cupy.where(numbers % 2 == 0, numbers, 1).sum()

    yield contest("array", lambda compute: items, items.sum, int(host.sum()))
    yield contest("counting", counting, lambda: cupy.arange(count).sum(), int(host.sum()))
    yield contest(
        "transform",
        lambda compute: compute.TransformIterator(counting(compute), even_or_one),
        evens_in_cupy,
        int(np.where(host % 2 == 0, host, 1).sum()),
    )
