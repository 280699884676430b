"""Imports and first calls, each in a process of its own, which runs this file: fresh.py ENTRANT TASK."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from measure import OURS, PEER, Contest, compute_module, expect

LOG2_ITEMS = 20


def time_import(entrant: str) -> float:
    start = time.perf_counter()
    compute_module(entrant)
    return time.perf_counter() - start


def time_first_call(entrant: str, task: str) -> float:
    """From a started CUDA and an imported module, to the result."""
    import cupy

    compute = compute_module(entrant)
    host = np.random.default_rng(1).integers(0, 1 << 30, 1 << LOG2_ITEMS, np.int32)
    items, out, init = cupy.asarray(host), cupy.asarray(np.zeros_like(host)), np.zeros(1, np.int32)
    wait = cupy.cuda.runtime.deviceSynchronize
    wait()

    def larger(a: int, b: int) -> int:
        return a if a > b else b

    def before(a: int, b: int) -> bool:
        return a < b

    start = time.perf_counter()
    if task == "reduce":
        compute.reduce_into(d_in=items, d_out=out, num_items=host.size, op=larger, h_init=init)
    elif task == "radix_sort":
        compute.radix_sort(d_in_keys=items, d_out_keys=out, num_items=host.size, order=compute.SortOrder.ASCENDING)
    elif task == "merge_sort":
        compute.merge_sort(d_in_keys=items, d_out_keys=out, num_items=host.size, op=before)
    else:
        compute.inclusive_scan(d_in=items, d_out=out, num_items=host.size, op=larger, init_value=init)
    wait()
    elapsed = time.perf_counter() - start
    wanted = {"reduce": host.max(keepdims=True), "scan": np.maximum.accumulate(host)}.get(task, np.sort(host))
    expect(out.get()[: wanted.size], wanted)
    return elapsed


def in_processes(entrant: str, task: str, cache: Path, processes: int = 1) -> float:
    """The median, in microseconds. The caches of NVRTC and of the peer are off."""
    environment = os.environ | {"WARPFOLD_CACHE_DIR": str(cache), "CUDA_CACHE_DISABLE": "1", "CCCL_ENABLE_PCH": "0"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, __file__, entrant, task]
    outputs = [subprocess.check_output(command, env=environment, timeout=60) for _ in range(processes)]
    return statistics.median(float(output.split()[-1]) for output in outputs) * 1e6


def imports(cache: Path) -> Iterator[Contest]:
    yield Contest("import", "", 0, {each: partial(in_processes, each, "import", cache, 3) for each in (OURS, PEER)})


def first_calls(cache: Path) -> Iterator[Contest]:
    for task in ("reduce", "scan", "radix_sort", "merge_sort"):
        entrants = {each: partial(in_processes, each, task, cache / task) for each in (OURS, PEER)}
        yield Contest(f"first_call.{task}", "i32", LOG2_ITEMS, dict(entrants))
    again = {OURS: 3, PEER: 1}
    entrants = {each: partial(in_processes, each, "reduce", cache / "reduce", again[each]) for each in again}
    yield Contest("second_process.reduce", "i32", LOG2_ITEMS, dict(entrants))


if __name__ == "__main__":
    print(time_import(sys.argv[1]) if sys.argv[2] == "import" else time_first_call(*sys.argv[1:]))
