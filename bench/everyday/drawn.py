"""Rows drawn from a seed, which show the gaps that tuning for the fixed rows leaves."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch

import warpfold as wf

from .inputs import Function, Inputs, Row, Shape, spell_dtype, spell_shape
from .spaces import Space

# Repeats make the common ones likelier.
DTYPES = [*[torch.float32] * 3, torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.uint8]
FEWEST_ITEMS = 1000
MOST_K = 1024


def log_uniform(draw: random.Random, low: float, high: float) -> float:
    return math.exp(draw.uniform(math.log(low), math.log(high)))


def integer_bound(dtype: Any) -> int:
    return min(int(torch.iinfo(dtype).max), 10**6)


def draw_shape(draw: random.Random, space: Space, big: int) -> Shape:
    """Each axis takes a random share of the logarithm of the size."""
    items = log_uniform(draw, *((2**power for power in space.powers) if space.powers else (FEWEST_ITEMS, big // 2)))
    shares = [draw.uniform(0.1, 1) for _ in range(draw.choice(space.dimensions))]
    return tuple(max(2, round(items ** (share / sum(shares)))) for share in shares)


def draw_tensor(
    inputs: Inputs, draw: random.Random, space: Space, shape: Shape, dtype: Any
) -> tuple[str, Callable[[], Any]]:
    """The name of a layout, and what makes a tensor in it."""
    layout = draw.choice(space.layouts)
    order = draw.sample(range(len(shape)), len(shape))  # of the axes in memory
    if layout == "permuted" and order == sorted(order):
        layout = "dense"

    def dense(*lengths: int) -> Any:
        if dtype.is_floating_point:
            return inputs.normal(*lengths, dtype=dtype)
        return inputs.integers(integer_bound(dtype), *lengths, dtype=dtype)

    def make() -> Any:
        if layout == "permuted":
            return dense(*(shape[axis] for axis in order)).permute([order.index(axis) for axis in range(len(shape))])
        x = dense(*shape)
        if layout == "sliced":
            return torch.cat([x[..., :1], x], -1)[..., 1:]
        if layout == "step2":
            return x.repeat_interleave(2, -1)[..., ::2]
        if layout == "misaligned":
            return torch.cat([x.new_zeros(1), x.flatten()])[1:].view(x.shape)
        return x

    return layout + ("".join(map(str, order)) if layout == "permuted" else ""), make


def widened(function: Function) -> Function:
    """PyTorch's own sums of halves are too rough to check against."""
    return lambda x: function(x.double() if x.is_floating_point() else x)


def fold(algorithm: str, axis: int | None, name: str, make: Callable[[], tuple[Any]]) -> Row:
    def total(x: Any) -> Any:
        return x.sum(axis)

    def position(x: Any) -> Any:
        return x.argmax(axis)

    if algorithm == "sum":
        return Row(name, make, lambda x: wf.reduce(x, axis=axis), total, total, widened(total))
    if algorithm == "argmax":
        return Row(name, make, lambda x: wf.argmax(x, axis=axis), position, position)
    dims = () if axis is None else axis
    return Row(
        name, make, lambda x: wf.reduce(x, "max", axis=axis), lambda x: x.amax(dims), lambda x: x.max(axis), tolerance=0
    )


def along(inputs: Inputs, algorithm: str, axis: int, name: str, make: Callable[[], tuple[Any]]) -> Row:
    def running(x: Any) -> Any:
        return x.cumsum(axis)

    if algorithm == "cumsum":
        return Row(name, make, lambda x: wf.scan(x, axis=axis), running, running, widened(running))
    xp = inputs.arrays
    if algorithm == "sort":
        return Row(
            name,
            make,
            lambda x: wf.sort(x, axis=axis),
            lambda x: x.sort(axis)[0],
            lambda x: xp.sort(x, axis),
            tolerance=0,
        )
    return Row(
        name,
        make,
        lambda x: wf.argsort(x, axis=axis),
        lambda x: x.argsort(dim=axis, stable=True),
        lambda x: xp.argsort(x, axis),
    )


def draw_row(inputs: Inputs, draw: random.Random, space: Space) -> Row:
    algorithm, dtype, shape = draw.choice(space.algorithms), draw.choice(DTYPES), draw_shape(draw, space, inputs.big)
    layout, tensor = draw_tensor(inputs, draw, space, shape, dtype)
    axis = draw.randrange(len(shape))
    name = f"{spell_dtype(dtype)} {spell_shape(shape)} {layout}"

    def make() -> tuple[Any]:
        return (tensor(),)

    if algorithm == "add":
        other_layout, other = draw_tensor(inputs, draw, space, shape, dtype)
        name = f"add {name}+{other_layout}"
        return Row(
            name, lambda: (tensor(), other()), lambda x, y: wf.transform("add", x, y), torch.add, inputs.arrays.add
        )
    if algorithm == "select":
        middle = 0 if dtype.is_floating_point else integer_bound(dtype) // 2

        def masked(x: Any) -> Any:
            return x[x > middle]

        return Row(f"select {name}", make, lambda x: wf.select(x, lambda v: v > middle), masked, masked, tolerance=0)
    if algorithm == "top":
        k = int(log_uniform(draw, 1, min(inputs.scaled(shape)[axis], MOST_K)))
        name = f"top{k} {name} axis{axis}"
        return Row(name, make, lambda x: wf.top_k(x, k, axis=axis)[0], lambda x: x.topk(k, axis)[0], tolerance=0)
    if algorithm not in ("sum", "max", "argmax"):
        return along(inputs, algorithm, axis, f"{algorithm} {name} axis{axis}", make)
    if draw.random() < 0.25:
        return fold(algorithm, None, f"{algorithm} {name}", make)
    return fold(algorithm, axis, f"{algorithm} {name} axis{axis}", make)


def rows(inputs: Inputs, seed: int, count: int, space: Space) -> Iterator[Row]:
    draw = random.Random(seed)
    return (draw_row(inputs, draw, space) for _ in range(count))
