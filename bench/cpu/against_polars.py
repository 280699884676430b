"""Times group sums, and rolling sums and maxima, on the CPU beside polars, and writes cpu_polars.csv.

Both sides use every core, and return new arrays. Warpfold's groups come sorted, and those of polars do not. A time is
the median of a few calls, after one whose results are compared.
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
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import warpfold as wf

COLUMNS = ["row", "items", "warpfold_us", "polars_us", "ratio", "threads"]
GROUPS = (10, 10**3, 10**5, 10**6, 10**7)
WINDOWS = (3, 100, 10**4, 10**6)
MOST_CALLS, SECONDS_A_SIDE = 9, 0.15


class Case(NamedTuple):
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    as_ours: Callable[[Any], Any]  # of their result


def group_sums(groups: int, is_dense: bool, random: np.random.Generator, values: Any) -> Case:
    keys = random.integers(groups, size=len(values))
    if not is_dense:
        keys = random.integers(1 << 62, size=groups)[keys]
    frame = pl.DataFrame({"key": keys, "value": values})
    return Case(
        lambda: wf.group_reduce(keys, values)[1],
        lambda: frame.group_by("key").agg(pl.col("value").sum()),
        lambda sums: sums.sort("key")["value"].to_numpy(),
    )


def rolling(op: str, window: int, _: np.random.Generator, values: Any) -> Case:
    method = getattr(pl.Series(values), f"rolling_{op}")
    return Case(lambda: wf.rolling(values, window, op), lambda: method(window, min_samples=1), pl.Series.to_numpy)


def cases() -> Iterator[tuple[str, Callable[[np.random.Generator, Any], Case]]]:
    for groups in GROUPS:
        yield f"group sum dense keys {groups}", partial(group_sums, groups, True)
        yield f"group sum i64 ids {groups}", partial(group_sums, groups, False)
    for op in ("sum", "max"):
        for window in WINDOWS:
            yield f"rolling {op} {window}", partial(rolling, op, window)


def microseconds(function: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < MOST_CALLS and sum(times) < SECONDS_A_SIDE:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--items", type=int, default=10**7)
    parser.add_argument("--only", default="", help="a regular expression that the rows' names must hold")
    options = parser.parse_args()
    values = np.random.default_rng(0).standard_normal(options.items)
    options.directory.mkdir(parents=True, exist_ok=True)
    with (options.directory / "cpu_polars.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for name, make in cases():
            if not re.search(options.only, name):
                continue
            case = make(np.random.default_rng(1), values)
            if not np.allclose(case.ours(), case.as_ours(case.theirs()), rtol=1e-9, atol=1e-6):
                raise SystemExit(f"{name}: the results differ")
            ours, theirs = microseconds(case.ours), microseconds(case.theirs)
            row = [name, options.items, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}", pl.thread_pool_size()]
            writer.writerow(row)
            print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
