"""A case for each algorithm of `warpfold`, and for the variants that could each take a slower path."""

from __future__ import annotations

from typing import Any

import numpy as np

import warpfold as wf

from .arguments import BINS, Case


def recurrence(a: Any, b: Any) -> Any:
    """NumPy has none, so on the CPU this peer is no fair one."""
    states = np.empty_like(b)
    state = 0
    for step in range(len(b)):
        state = states[step] = a[step] * state + b[step]
    return states


def run_starts(keys: Any) -> Any:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def largest(x: Any) -> tuple[Any, Any]:
    chosen = np.argpartition(-x, 4)[:4]
    chosen = chosen[np.argsort(-x[chosen])]
    return x[chosen], chosen


def sorted_pairs(keys: Any, values: Any) -> tuple[Any, Any]:
    order = keys.argsort()
    return keys[order], values[order]


def incrementing(out: Any) -> Any:
    def store(position: int, value: float) -> None:
        out[position] = value + 1

    return store


FUNCTIONS = [
    Case("reduce", lambda x: wf.reduce(x), lambda x: x.sum()),
    Case("scan", lambda x: wf.scan(x), lambda x: x.cumsum()),
    Case("argmin", lambda x: wf.argmin(x), lambda x: x.argmin()),
    Case("argmax", lambda x: wf.argmax(x), lambda x: x.argmax()),
    Case("transform", lambda x, y: wf.transform("add", x, y), lambda x, y: x + y),
    Case("fill", lambda out: wf.fill(out, 2.0), lambda out: np.copyto(out, 2.0), "out"),
    Case(
        "for_each",
        lambda x, out: wf.for_each(incrementing(out), wf.CountingIterator(0), x),
        lambda x, out: np.add(x, 1, out=out),
        "out",
    ),
    Case("linear_recurrence", lambda decay, x: wf.linear_recurrence(decay, x), lambda decay, x: recurrence(decay, x)),
    Case("sort", lambda x: wf.sort(x), lambda x: np.sort(x)),
    Case("argsort", lambda x: wf.argsort(x), lambda x: x.argsort()),
    Case("top_k", lambda x: wf.top_k(x, 4), largest),
    Case("quantile", lambda x: wf.quantile(x, 0.25), lambda x: np.quantile(x, 0.25)),
    Case("median", lambda x: wf.median(x), lambda x: np.median(x)),
    Case(
        "merge",
        lambda ascending: wf.merge(ascending, ascending),
        lambda ascending: np.sort(np.concatenate([ascending, ascending]), kind="stable"),
    ),
    Case(
        "lower_bound", lambda ascending, x: wf.lower_bound(ascending, x), lambda ascending, x: ascending.searchsorted(x)
    ),
    Case(
        "upper_bound",
        lambda ascending, x: wf.upper_bound(ascending, x),
        lambda ascending, x: ascending.searchsorted(x, "right"),
    ),
    Case("find", lambda mask: wf.find(mask), lambda mask: mask.argmax()),
    Case("adjacent_difference", lambda x: wf.adjacent_difference(x), lambda x: np.diff(x, prepend=np.float32(0))),
    Case(
        "copy_ranges",
        lambda x, out, sizes, starts: wf.copy_ranges(x, out, lengths=sizes, in_offsets=starts, out_offsets=starts),
        lambda x, out: np.copyto(out, x),
        "out",
    ),
    Case("histogram", lambda x: wf.histogram(x, BINS, (-4, 4)), lambda x: np.histogram(x, BINS, (-4, 4))),
    Case(
        "reduce_by_index",
        lambda indices, x: wf.reduce_by_index(indices, x, size=BINS),
        lambda indices, x: np.bincount(indices, x, BINS),
    ),
    Case("scan_by_key", lambda runs, x: wf.scan_by_key(runs, x), lambda matrix: matrix.cumsum(1).ravel()),
]

# On a GPU these wait for the length of their result, so their time is not the host's alone.
WAITING = [
    Case("select", lambda x, mask: wf.select(x, mask), lambda x, mask: x[mask]),
    Case("select lambda", lambda x: wf.select(x, lambda v: v > 0), lambda x: x[x > 0]),
    Case("partition", lambda x, mask: wf.partition(x, mask), lambda x, mask: (x[mask], x[~mask])),
    Case("repeat", lambda x, lengths: wf.repeat(x, lengths), lambda x, lengths: x.repeat(lengths)),
    Case("unique_consecutive", lambda runs: wf.unique_consecutive(runs), lambda runs: runs[run_starts(runs)]),
    Case(
        "run_length_encode", lambda runs: wf.run_length_encode(runs), lambda runs: np.unique(runs, return_counts=True)
    ),
    Case(
        "reduce_by_key",
        lambda runs, x: wf.reduce_by_key(runs, x),
        lambda runs, x: (runs[starts := run_starts(runs)], np.add.reduceat(x, starts)),
    ),
    Case(
        "group_reduce",
        lambda indices, x: wf.group_reduce(indices, x),
        lambda indices, x: (np.flatnonzero(np.bincount(indices)), np.bincount(indices, x)),
    ),
]

VARIANTS = [
    Case("reduce max", lambda x: wf.reduce(x, "max"), lambda x: x.max()),
    Case("reduce init", lambda x: wf.reduce(x, init=1.0), lambda x: x.sum(initial=1.0)),
    Case("reduce dtype", lambda x: wf.reduce(x, dtype=np.float64), lambda x: x.sum(dtype=np.float64)),
    Case("reduce lambda", lambda x: wf.reduce(x, lambda a, b: a + b), lambda x: x.sum()),
    Case("reduce axis0", lambda matrix: wf.reduce(matrix, axis=0), lambda matrix: matrix.sum(0)),
    Case("reduce axis1", lambda matrix: wf.reduce(matrix, axis=1), lambda matrix: matrix.sum(1)),
    Case(
        "reduce offsets", lambda x, offsets: wf.reduce(x, offsets=offsets), lambda x, starts: np.add.reduceat(x, starts)
    ),
    Case("reduce view step2", lambda stepped: wf.reduce(stepped), lambda stepped: stepped.sum()),
    Case("reduce view sliced", lambda sliced: wf.reduce(sliced), lambda sliced: sliced.sum()),
    Case("reduce view transposed", lambda transposed: wf.reduce(transposed), lambda transposed: transposed.sum()),
    Case("reduce out", lambda x, total: wf.reduce(x, out=total), lambda x, total: x.sum(out=total), "total"),
    Case(
        "reduce tuple",
        lambda x, y: wf.reduce((x, y), lambda a, b: (a[0] + b[0], max(a[1], b[1]))),
        lambda x, y: (x.sum(), y.max()),
    ),
    Case("reduce iterator", lambda x: wf.reduce(wf.TransformIterator(x, lambda v: v * v)), lambda x: (x * x).sum()),
    Case("reduce changing lengths", lambda prefix: wf.reduce(prefix), lambda prefix: prefix.sum()),
    Case("scan lambda", lambda x: wf.scan(x, lambda a, b: a + b), lambda x: x.cumsum()),
    Case("scan axis1", lambda matrix: wf.scan(matrix, axis=1), lambda matrix: matrix.cumsum(1)),
    Case("scan out", lambda x, out: wf.scan(x, out=out), lambda x, out: x.cumsum(out=out), "out"),
    Case("scan changing lengths", lambda prefix: wf.scan(prefix), lambda prefix: prefix.cumsum()),
    Case("argmax axis1", lambda matrix: wf.argmax(matrix, axis=1), lambda matrix: matrix.argmax(1)),
    Case("transform lambda", lambda x, y: wf.transform(lambda p, q: p + q, x, y), lambda x, y: x + y),
    Case("transform number", lambda x, gain: wf.transform("mul", x, gain), lambda x, gain: x * gain),
    Case("transform captured number", lambda x, gain: wf.transform(lambda v: v * gain, x), lambda x, gain: x * gain),
    Case(
        "transform captured array",
        lambda indices, table: wf.transform(lambda i: table[i], indices),
        lambda indices, table: table[indices],
    ),
    Case("transform broadcast", lambda matrix, row: wf.transform("add", matrix, row), lambda matrix, row: matrix + row),
    Case("transform view sliced", lambda sliced: wf.transform(lambda v: -v, sliced), lambda sliced: -sliced),
    Case(
        "transform out",
        lambda x, y, out: wf.transform("add", x, y, out=out),
        lambda x, y, out: np.add(x, y, out=out),
        "out",
    ),
    Case("transform tuple", lambda x, y: wf.transform(lambda p, q: (p + q, p - q), x, y), lambda x, y: (x + y, x - y)),
    Case("transform changing lengths", lambda prefix: wf.transform(lambda v: -v, prefix), lambda prefix: -prefix),
    Case("sort values", lambda x, y: wf.sort(x, values=y), lambda x, y: sorted_pairs(x, y)),
    Case("sort key", lambda x: wf.sort(x, key=lambda v: abs(v)), lambda x: x[abs(x).argsort()]),
    Case("sort axis1", lambda matrix: wf.sort(matrix), lambda matrix: np.sort(matrix)),
    Case("sort changing lengths", lambda prefix: wf.sort(prefix), lambda prefix: np.sort(prefix)),
    Case("argsort tuple", lambda indices, x: wf.argsort((indices, x)), lambda indices, x: np.lexsort((x, indices))),
    Case(
        "select out_count",
        lambda x, out, count: wf.select(x, lambda v: v > 0, out=out, out_count=count),
        lambda x, count: np.copyto(count, len(x[x > 0])),
        "count",
    ),
]
