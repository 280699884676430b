"""Large inputs, where the kernel's time is all that counts. `library` is NumPy or CuPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from measure import FLOOR, OURS, Contest, expect, medians

import warpfold

Call = Callable[[], object]

LARGER = "uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }"
COLLATZ = "uint32_t collatz(uint32_t x) { return x % 2 ? 3 * x + 1 : x / 2; }"


def larger(a: int, b: int) -> int:
    return a if a > b else b


def collatz(x: int) -> int:
    return 3 * x + 1 if x % 2 else x // 2


def random_u32(log2_items: int) -> Any:
    return np.random.default_rng(1).integers(0, 1 << 32, 1 << log2_items, np.uint32)


def checked(call: Call, out: Any, wanted: Any) -> Call:
    out.fill(1)
    call()
    expect(out, wanted)
    return call


def translated(library: Any, log2_items: int, wait: Call) -> Iterator[Contest]:
    """Each Python operator beside the same one in C."""
    host = random_u32(log2_items)
    items, out = library.asarray(host), library.empty(host.size, np.uint32)
    measure = partial(medians, wait=wait, rounds=15, batch=1 if library is np else 10, finish=True)

    def contest(name: str, run: Callable[[Any], object], function: Any, source: str, into: Any, wanted: Any) -> Contest:
        operators = {OURS: function, "operator in C": warpfold.COperator(source, function.__name__)}
        entrants: dict[str, Callable[[], Any]] = {
            each: partial(checked, partial(run, op), into, library.asarray(wanted)) for each, op in operators.items()
        }
        return Contest(f"translated.{name}", "u32", log2_items, entrants, measure)

    first = out[:1].reshape(())
    yield contest("reduce", lambda op: warpfold.reduce(items, op, out=first), larger, LARGER, first, host.max())
    highest = np.maximum.accumulate(host)
    yield contest("scan", lambda op: warpfold.scan(items, op, out=out), larger, LARGER, out, highest)
    stepped = np.where(host & 1, 3 * host + 1, host >> 1)
    yield contest("transform", lambda op: warpfold.transform(op, items, out=out), collatz, COLLATZ, out, stepped)


def cumulative_sum() -> Iterator[Contest]:
    log2_items = 26
    items = random_u32(log2_items)
    out, wanted = np.empty_like(items), np.cumsum(items, dtype=np.uint32)
    entrants: dict[str, Callable[[], Any]] = {
        OURS: partial(checked, lambda: warpfold.scan(items, dtype=np.uint32, out=out), out, wanted),
        "numpy.cumsum": partial(checked, lambda: np.cumsum(items, dtype=np.uint32, out=out), out, wanted),
        FLOOR: lambda: lambda: np.copyto(out, items),
    }
    measure = partial(medians, wait=lambda: None, rounds=9, batch=1, finish=True)
    yield Contest("scan.sum", "u32", log2_items, entrants, measure)
