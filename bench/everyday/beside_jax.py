"""Times scans and their gradients, and sorts, beside JAX's own under `jax.jit`, and writes a CSV.

Warpfold runs inside `jax.jit`, and the scans also from PyTorch. Each time is to completion.
"""

from __future__ import annotations

import argparse
import csv
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU

import jax
import jax.numpy as jnp
import torch

import warpfold as wf

Function = Callable[..., Any]

DEVICE = "cuda" if jax.default_backend() == "gpu" else "cpu"


def affine(p: Any, q: Any) -> Any:
    return p[0] * q[0], p[1] * q[0] + q[1]


def log_affine(p: Any, q: Any) -> Any:
    return p[0] + q[0], jnp.logaddexp(p[1] + q[0], q[1])


def product(p: Any, q: Any) -> Any:
    return p @ q


def product_by_entries(p: Any, q: Any) -> Any:
    """Which XLA fuses, where it gives `@` to a library of large products."""
    return p[..., :, :1] * q[..., :1, :] + p[..., :, 1:] * q[..., 1:, :]


class Row(NamedTuple):
    name: str
    ours: Function
    theirs: Function
    inputs: tuple[Any, ...]
    cotangent: Any = None  # for a row with a backward pass
    is_scan: bool = True


def uniform(seed: int, *shape: int) -> Any:
    return jax.dlpack.from_dlpack(torch.rand(shape, generator=torch.Generator(DEVICE).manual_seed(seed), device=DEVICE))


def scan_rows(shape: tuple[int, ...], axis: int) -> Iterator[Row]:
    def both(name: str, ours: Function, theirs: Function, *inputs: Any) -> Iterator[Row]:
        name = f"{name} {'x'.join(map(str, inputs[0].shape))} axis{axis}"
        yield Row(name, ours, theirs, inputs)
        yield Row(f"{name} +backward", ours, theirs, inputs, uniform(3, *inputs[0].shape))

    def our_states(op: Function, a: Any, b: Any) -> Any:
        return wf.scan((a, b), op, axis=axis)[1]

    def their_states(op: Function, a: Any, b: Any) -> Any:
        return jax.lax.associative_scan(op, (a, b), axis=axis)[1]

    a, b = uniform(0, *shape), uniform(1, *shape)
    yield from both("linear_recurrence", partial(wf.linear_recurrence, axis=axis), partial(their_states, affine), a, b)
    yield from both("lambda", partial(our_states, affine), partial(their_states, affine), a, b)
    yield from both("log space", partial(our_states, log_affine), partial(their_states, log_affine), -a, b)
    chances = uniform(2, max(shape[0] // 4, 1), *shape[1:], 2)
    yield from both(
        "2x2 product",
        partial(wf.scan, op=product, axis=axis, item_ndim=2),
        partial(jax.lax.associative_scan, product_by_entries, axis=axis),
        jnp.stack([chances, 1 - chances], -1),  # whose products stay in range
    )


def order_rows(count: int) -> Iterator[Row]:
    x = (uniform(4, count),)
    yield Row(f"sort {count}", wf.sort, jnp.sort, x, is_scan=False)
    yield Row(f"argsort {count}", wf.argsort, jnp.argsort, x, is_scan=False)
    yield Row(f"top_k 100 of {count}", partial(wf.top_k, k=100), partial(jax.lax.top_k, k=100), x, is_scan=False)


def compiled(f: Function, row: Row) -> Function:
    def with_backward(cotangent: Any, *inputs: Any) -> Any:
        result, pull_back = jax.vjp(f, *inputs)
        return result, *pull_back(cotangent)

    whole, given = (f, row.inputs) if row.cotangent is None else (with_backward, (row.cotangent, *row.inputs))
    executable = jax.jit(whole).lower(*given).compile()
    return lambda: jax.block_until_ready(executable(*given))


def from_torch(row: Row) -> Function:
    inputs = [torch.from_dlpack(each).requires_grad_(row.cotangent is not None) for each in row.inputs]
    cotangent = None if row.cotangent is None else torch.from_dlpack(row.cotangent)

    def call() -> Any:
        result = row.ours(*inputs)
        gradients = () if cotangent is None else torch.autograd.grad(result, inputs, cotangent)
        if result.is_cuda:
            torch.cuda.synchronize()
        return result, *gradients

    return call


def microseconds(call: Function, seconds: float) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return round(statistics.median(times) * 1e6, 1)


def agrees(found: Any, expected: Any) -> bool:
    pairs = zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True)
    tensors = ([torch.from_dlpack(each.detach() if torch.is_tensor(each) else each) for each in pair] for pair in pairs)
    return all((p - q).norm() <= 1e-3 * q.norm() if p.is_floating_point() else (p == q).all() for p, q in tensors)


def measured(row: Row, theirs: Function, ours: Function, seconds: float) -> dict[str, Any]:
    expected, peer = theirs(), microseconds(theirs, seconds)
    line: dict[str, Any] = {"row": row.name, "jax_us": peer, "status": "ok"}
    for way, call in {"jit": ours, **({"torch": from_torch(row)} if row.is_scan else {})}.items():
        if agrees(call(), expected):
            own = microseconds(call, seconds)
            line |= {f"{way}_us": own, f"{way}_ratio": round(peer / own, 2)}
        else:
            line["status"] = f"wrong from {way}"
    return line


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="rows whose name has any of these words")
    parser.add_argument("--seconds", type=float, default=0.05, help="for each time")
    parser.add_argument("--shrink", type=int, default=1, help="divides every length")
    parser.add_argument("--cache", default="build-bench/xla", help="where XLA keeps what it has compiled")
    parser.add_argument(
        "--out", type=Path, help="by default bench/results/beside_jax_DEVICE.csv, if no option is given"
    )
    options = parser.parse_args()
    jax.config.update("jax_compilation_cache_dir", options.cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

    batch, lines, steps = 8 if DEVICE == "cuda" else 1, 1024 // options.shrink, 4096 // options.shrink
    rows = [
        *scan_rows((batch, lines, steps), 2),
        *scan_rows((batch, steps, lines), 1),
        *order_rows(2**24 // options.shrink**2),
    ]
    rows = [row for row in rows if any(word in row.name for word in options.only)]
    with ThreadPoolExecutor() as pool:
        peers = list(pool.map(lambda row: compiled(row.theirs, row), rows))
    columns = ["row", "jax_us", "jit_us", "jit_ratio", "torch_us", "torch_ratio", "status"]
    printer, lines_made = csv.DictWriter(sys.stdout, columns, lineterminator="\n"), []
    printer.writeheader()
    for row, peer in zip(rows, peers, strict=True):
        lines_made.append(measured(row, peer, compiled(row.ours, row), options.seconds))
        printer.writerow(lines_made[-1])
    usual = Path(f"bench/results/beside_jax_{'gpu' if DEVICE == 'cuda' else 'cpu'}.csv")
    if out := options.out or (usual if len(sys.argv) == 1 else None):
        with out.open("w") as file:
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(lines_made)
    return any(line["status"] != "ok" for line in lines_made)


if __name__ == "__main__":
    sys.exit(main())
