"""Sorts, arg-sorts and top-k of drawn shapes on the GPU, beside PyTorch: python -m bench.everyday.drawn_orders [SEED].

Unlike the mode `drawn`, it draws every `k` and kinds of keys, and keeps to a few kernels, so it takes about 20 s.
"""

from __future__ import annotations

import argparse
import random
import secrets
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch

import warpfold as wf

from .contest import COLUMNS, Runner
from .drawn import log_uniform
from .inputs import Inputs, Row, Shape, spell_dtype, spell_shape
from .report import Task, report

ALGORITHMS = ("sort", "argsort", "top")
DTYPES = (torch.float32, torch.float32, torch.bfloat16, torch.int64)  # repeats make one likelier
KEYS = ("random", "random", "random", "sorted", "few", "equal")


def make_keys(inputs: Inputs, keys: str, shape: Shape, axis: int, dtype: Any) -> tuple[Any]:
    if keys in ("few", "equal"):
        return (inputs.integers(10 if keys == "few" else 1, *shape).to(dtype),)
    x = inputs.normal(*shape, dtype=dtype) if dtype.is_floating_point else inputs.integers(2**62, *shape)
    return (x.sort(axis)[0].contiguous() if keys == "sorted" else x,)


def row_of(inputs: Inputs, algorithm: str, k: int, keys: str, shape: Shape, axis: int, dtype: Any) -> Row:
    name = f"{spell_dtype(dtype)} {spell_shape(shape)} axis{axis} {keys}"
    make = partial(make_keys, inputs, keys, shape, axis, dtype)
    if algorithm == "sort":
        return Row(f"sort {name}", make, lambda x: wf.sort(x, axis=axis), lambda x: x.sort(axis)[0], tolerance=0)
    if algorithm == "argsort":
        return Row(
            f"argsort {name}", make, lambda x: wf.argsort(x, axis=axis), lambda x: x.argsort(dim=axis, stable=True)
        )
    return Row(
        f"top{k} {name}", make, lambda x: wf.top_k(x, k, axis=axis)[0], lambda x: x.topk(k, axis)[0], tolerance=0
    )


def draw_row(inputs: Inputs, draw: random.Random, algorithms: list[str]) -> Row:
    items = int(log_uniform(draw, 1000, inputs.big // 2))
    length = int(log_uniform(draw, 2, items / 2))
    flat, rows, columns = ((items,), 0), ((items // length, length), 1), ((length, items // length), 0)
    shape, axis = draw.choice([flat, rows, rows, columns])
    k = int(log_uniform(draw, 1, shape[axis] + 1))
    return row_of(inputs, draw.choice(algorithms), k, draw.choice(KEYS), shape, axis, draw.choice(DTYPES))


def compile_kernels(inputs: Inputs, algorithms: list[str]) -> None:
    """All at once, since the library compiles without Python's lock."""
    samples = [
        row_of(inputs, algorithm, 2, "random", shape, axis, dtype)
        for algorithm in algorithms
        for shape, axis in (((99,), 0), ((9, 99), 1), ((99, 9), 0))
        for dtype in set(DTYPES)
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: row.ours(*row.make()), samples))


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.everyday.drawn_orders", description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=secrets.randbelow(10**6))
    parser.add_argument("--rows", type=int, default=150)
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=list(ALGORITHMS))
    parser.add_argument("--cpu", action="store_true", help="on the CPU instead")
    options = parser.parse_args()
    print(f"seed {options.seed}", file=sys.stderr)
    inputs, draw = Inputs(not options.cpu, 1.0), random.Random(options.seed)
    compile_kernels(inputs, options.algorithms)
    runner = Runner(inputs, "torch", "torch", seconds=0.004)
    rows = [draw_row(inputs, draw, options.algorithms) for _ in range(options.rows)]
    tasks = [Task("drawn", row.name, partial(runner.warm, row), partial(runner.measure, row)) for row in rows]
    return report(tasks, COLUMNS, None)


if __name__ == "__main__":
    sys.exit(main())
