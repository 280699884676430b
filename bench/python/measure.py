"""Timing, and the rows that it gives."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import random
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

OURS = "warpfold"
PEER = "cuda.compute"
FLOOR = "floor"


class Contest(NamedTuple):
    """Each entrant prepares itself and checks its result, then gives what `measure` needs to time it."""

    algorithm: str
    type: str
    log2_items: int
    entrants: dict[str, Callable[[], Any]]
    measure: Callable[[dict[str, Any]], dict[str, float]] = dict  # by default they give their own microseconds


def has_peer() -> bool:
    return importlib.util.find_spec("cuda") is not None and importlib.util.find_spec(PEER) is not None


def label(entrant: str) -> str:
    return f"{PEER} {importlib.metadata.version('cuda-cccl')}" if entrant == PEER else entrant


def compute_module(entrant: str) -> Any:
    if not hasattr(np, "row_stack"):
        vars(np)["row_stack"] = np.vstack  # numba-cuda still looks it up
    return importlib.import_module("warpfold.compute" if entrant == OURS else PEER)


def expect(found: Any, wanted: Any) -> None:
    if not bool((found == wanted).all()):
        raise ValueError(f"the result is {found}, not {wanted}")


def medians(
    calls: dict[str, Callable[[], object]], *, wait: Callable[[], object], rounds: int, batch: int, finish: bool
) -> dict[str, float]:
    """Microseconds a call, in a new order each round. With `finish`, a batch's time includes waiting for it."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    order = random.Random(1)
    for _ in range(rounds):
        for name, call in order.sample(list(calls.items()), len(calls)):
            wait()
            start = time.perf_counter()
            for _ in range(batch):
                call()
            if finish:
                wait()
            times[name].append((time.perf_counter() - start) * 1e6 / batch)
    return {name: statistics.median(each) for name, each in times.items()}
