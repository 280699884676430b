"""Times sorts, histograms, groups, segments and axes on the CPU beside NumPy, and writes cpu_numpy.csv.

Both sides return new arrays. NumPy has one thread, and so has Warpfold where it puts items in order; elsewhere
WARPFOLD_THREADS bounds its threads. A time is the median of 9 rounds after one to warm up, except that a call of
NumPy's that takes over 50 ms is run once.
"""

from __future__ import annotations

import argparse
import csv
import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import warpfold

COLUMNS = ["algorithm", "type", "log2_items", "warpfold_us", "peer_us", "peer", "floor_us", "device"]
ROUNDS = 9
SMALL_LOG2_ITEMS = (7, 10, 14, 17)
ITEMS_PER_ROUND = 1 << 20  # a small row goes through many arrays, since a branch predictor would learn one
SLOW_MICROSECONDS = 50_000

Function = Callable[[Any], Any]
KEYS: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "u32": lambda random, n: random.integers(1 << 32, size=n, dtype=np.uint32),
    "u64": lambda random, n: random.integers(1 << 64, size=n, dtype=np.uint64),
    "f32": lambda random, n: random.random(n, dtype=np.float32),
    "f32.normal": lambda random, n: random.standard_normal(n, dtype=np.float32),
    "f64.normal": lambda random, n: random.standard_normal(n),
    "i16": lambda random, n: random.integers(-(1 << 15), 1 << 15, size=n, dtype=np.int16),
    "i64.timestamps": lambda random, n: 1_700_000_000 * 10**9 + random.integers(86_400 * 10**9, size=n),
    "i64.tails": lambda random, n: random.integers(1 << 62, size=n) >> random.integers(62, size=n),
    "u64<2^20": lambda random, n: random.integers(1 << 20, size=n, dtype=np.uint64),
    "u32.sorted": lambda random, n: np.sort(KEYS["u32"](random, n)),
    "u32.reversed": lambda random, n: KEYS["u32.sorted"](random, n)[::-1].copy(),
    "u32.equal": lambda random, n: np.full(n, 7, dtype=np.uint32),
    "u32.few": lambda random, n: random.choice(KEYS["u32"](random, 16), n),
    "u32.zipf": lambda random, n: random.zipf(1.2, n).astype(np.uint32),
}
COLUMN_PAIRS: dict[str, Callable[[np.random.Generator, int], Any]] = {  # keys and values
    "i64+f64": lambda random, n: (random.integers(1000, size=n), random.random(n)),
    "i32+f64": lambda random, n: (random.integers(1000, size=n, dtype=np.int32), random.random(n)),
}


def pareto_offsets(n: int) -> Any:
    """Of lengths with index 1.1, from the numbers that std::mt19937 gives for seed 1. The last is cut to fit."""
    draws = np.random.RandomState(1).randint(1 << 32, size=n, dtype=np.uint32)
    ends = np.cumsum((((draws + 1.0) / (2**32 + 1)) ** (-1 / 1.1)).astype(np.int64))
    return np.concatenate([[0], ends[ends < n], [n]])


def segments(length: int | None, random: np.random.Generator, n: int) -> Any:
    offsets = np.append(np.arange(0, n, length), n) if length else pareto_offsets(n)
    return KEYS["u32"](random, n), offsets.astype(np.int32)


def matrix(keys: str, columns: int, random: np.random.Generator, n: int) -> Any:
    return KEYS[keys](random, n).reshape(-1, min(columns, n))


SEGMENTS = {f"u32/{length or 'pareto'}": partial(segments, length) for length in (4, 64, 4096, 1 << 24, None)}
REAL_MATRICES = {f"f32x{columns}": partial(matrix, "f32", columns) for columns in (4, 64, 1 << 13, 1 << 22)}
KEY_MATRICES = {f"u32x{columns}": partial(matrix, "u32", columns) for columns in (4, 64, 4096, 1 << 20)}
INPUTS: dict[str, Callable[[np.random.Generator, int], Any]] = {
    **KEYS,
    **COLUMN_PAIRS,
    **SEGMENTS,
    **REAL_MATRICES,
    **KEY_MATRICES,
}


def histogram(function: Callable[..., Any], samples: Any) -> Any:
    return function(samples, 256, (0, 1 << 32 if samples.dtype == np.uint32 else 1))[0]


def top(k: int) -> tuple[Function, Function, Function]:
    return lambda x: warpfold.top_k(x, k)[0], lambda x: np.sort(np.partition(x, -k)[..., -k:])[..., ::-1], np.max


ORDERINGS: dict[str, tuple[Function, Function, Function]] = {  # ours, NumPy's, and the floor
    "sort": (warpfold.sort, np.sort, np.copy),
    "argsort": (warpfold.argsort, np.argsort, np.copy),  # NumPy's fastest, which is not stable
    "sort.axis1": (partial(warpfold.sort, axis=1), partial(np.sort, axis=1), np.copy),
    "top_k.2": top(2),
    "top_k.1000": top(1000),
}
ALGORITHMS: dict[str, tuple[Function, Function, Function]] = {
    **ORDERINGS,
    "histogram.256": (partial(histogram, warpfold.histogram), partial(histogram, np.histogram), np.max),
    "group_reduce.1000": (
        lambda columns: warpfold.group_reduce(*columns)[1],
        lambda columns: np.bincount(*columns),
        lambda columns: [column.max() for column in columns],
    ),
    "segmented_reduce": (
        lambda ragged: warpfold.reduce(ragged[0], offsets=ragged[1], dtype=np.uint32),
        lambda ragged: np.add.reduceat(ragged[0], ragged[1][:-1], dtype=np.uint32),
        lambda ragged: [array.max() for array in ragged],
    ),
    "reduce.axis0": (partial(warpfold.reduce, axis=0), partial(np.sum, axis=0), np.max),
    "reduce.axis1": (partial(warpfold.reduce, axis=1), partial(np.sum, axis=1), np.max),
    "scan.axis0": (partial(warpfold.scan, axis=0), partial(np.cumsum, axis=0), np.copy),
    "scan.axis1": (partial(warpfold.scan, axis=1), partial(np.cumsum, axis=1), np.copy),
}


def cases(log2_items: int) -> Iterator[tuple[str, str, int]]:
    yield from (("sort", keys, log2_items) for keys in KEYS)
    yield "argsort", "u32", log2_items
    for algorithm in ("sort", "argsort"):
        yield from ((algorithm, keys, small) for keys in ("u32", "f64.normal") for small in SMALL_LOG2_ITEMS)
    yield "top_k.1000", "f32.normal", log2_items
    yield "top_k.2", "u32x64", log2_items
    yield from (("histogram.256", samples, log2_items) for samples in ("u32", "f32"))
    yield from (("group_reduce.1000", columns, log2_items) for columns in COLUMN_PAIRS)
    yield from (("segmented_reduce", shape, log2_items) for shape in SEGMENTS)
    for algorithm in ("reduce.axis0", "reduce.axis1", "scan.axis0", "scan.axis1"):
        yield from ((algorithm, shape, log2_items) for shape in REAL_MATRICES)
    yield from (("sort.axis1", shape, log2_items) for shape in KEY_MATRICES)


def timed(function: Function, inputs: list[Any]) -> tuple[float, Any]:
    """The microseconds of a call, and the result of the last."""
    start = time.perf_counter()
    for each in inputs:
        result = function(each)
    return (time.perf_counter() - start) * 1e6 / len(inputs), result


def median_time(function: Function, inputs: list[Any], may_run_once: bool) -> tuple[str, Any]:
    first, result = timed(function, inputs)
    if may_run_once and first > SLOW_MICROSECONDS:
        return f"{first:.1f}", result
    return f"{statistics.median(timed(function, inputs)[0] for _ in range(ROUNDS)):.1f}", result


def measure(algorithm: str, kind: str, log2_items: int) -> list[str]:
    random, n = np.random.default_rng(1), 1 << log2_items
    inputs = [INPUTS[kind](random, n) for _ in range(max(ITEMS_PER_ROUND // n, 1))]
    ours, theirs, plain = ALGORITHMS[algorithm]
    device = warpfold.describe_device("cpu")
    warpfold.configure(threads=1 if algorithm in ORDERINGS else None)
    if algorithm in ORDERINGS:
        device = re.sub(r"\d+ threads$", "1 thread", device)
    our_time, got = median_time(ours, inputs, may_run_once=False)
    their_time, expected = median_time(theirs, inputs, may_run_once=True)
    if kind in REAL_MATRICES:  # NumPy's own long sums of f32 drift
        expected = theirs(inputs[-1].astype(np.float64))
    if algorithm == "argsort":
        got, expected = inputs[-1][got], inputs[-1][expected]
    tolerance = 1e-4 if kind in REAL_MATRICES else 1e-9 if kind in COLUMN_PAIRS else None
    if not (np.allclose(got, expected, rtol=tolerance) if tolerance else np.array_equal(got, expected)):
        raise ValueError(f"{algorithm},{kind}: wrong result")
    floor, _ = median_time(plain, inputs, may_run_once=True)
    peer = f"NumPy {np.__version__} on 1 thread"
    return [algorithm, kind, str(log2_items), our_time, their_time, peer, floor, device]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--log2-items", type=int, default=26, help="of the large rows")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="rows whose ALGORITHM,TYPE holds any")
    arguments = parser.parse_args()
    rows = [COLUMNS]
    for algorithm, keys, log2_items in cases(arguments.log2_items):
        if any(text in f"{algorithm},{keys}" for text in arguments.only):
            rows.append(measure(algorithm, keys, log2_items))
            print(*rows[-1], sep=",", flush=True)
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with (arguments.directory / "cpu_numpy.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
