"""Times warpfold.sort and warpfold.argsort on the CPU beside NumPy's, and writes cpu_numpy.csv.

Both return a new array. WARPFOLD_THREADS bounds Warpfold's threads; NumPy has one.
"""

from __future__ import annotations

import argparse
import csv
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

KEYS: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "u32": lambda random, n: random.integers(1 << 32, size=n, dtype=np.uint32),
    "u64": lambda random, n: random.integers(1 << 64, size=n, dtype=np.uint64),
    "f32": lambda random, n: random.random(n, dtype=np.float32),
    "f32.normal": lambda random, n: random.standard_normal(n, dtype=np.float32),
    "u64<2^20": lambda random, n: random.integers(1 << 20, size=n, dtype=np.uint64),
    "u32.sorted": lambda random, n: np.sort(KEYS["u32"](random, n)),
    "u32.reversed": lambda random, n: KEYS["u32.sorted"](random, n)[::-1].copy(),
    "u32.equal": lambda random, n: np.full(n, 7, dtype=np.uint32),
    "u32.few": lambda random, n: random.choice(KEYS["u32"](random, 16), n),
    "u32.zipf": lambda random, n: random.zipf(1.2, n).astype(np.uint32),
}
ALGORITHMS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "sort": (warpfold.sort, np.sort),
    "argsort": (warpfold.argsort, partial(np.argsort, kind="stable")),
}


def cases(log2_items: int) -> Iterator[tuple[str, str, int]]:
    yield from (("sort", keys, log2_items) for keys in KEYS)
    yield "argsort", "u32", log2_items
    yield from ((algorithm, "u32", small) for algorithm in ALGORITHMS for small in SMALL_LOG2_ITEMS)


def microseconds(function: Callable[[Any], Any], arrays: list[Any]) -> float:
    start = time.perf_counter()
    for array in arrays:
        function(array)
    return (time.perf_counter() - start) * 1e6 / len(arrays)


def measure(algorithm: str, keys: str, log2_items: int) -> list[str]:
    random, n = np.random.default_rng(1), 1 << log2_items
    arrays = [KEYS[keys](random, n) for _ in range(max(ITEMS_PER_ROUND // n, 1))]
    ours, theirs = ALGORITHMS[algorithm]
    if not np.array_equal(ours(arrays[0]), theirs(arrays[0])):
        raise ValueError(f"{algorithm},{keys}: wrong result")
    rounds = [[microseconds(function, arrays) for function in (ours, theirs, np.copy)] for _ in range(ROUNDS)]
    our_time, their_time, floor = (f"{statistics.median(times):.1f}" for times in zip(*rounds, strict=True))
    peer = f"NumPy {np.__version__} on 1 thread"
    return [algorithm, keys, str(log2_items), our_time, their_time, peer, floor, warpfold.describe_device("cpu")]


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
