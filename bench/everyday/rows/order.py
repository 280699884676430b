"""Sorts, top-k, medians and searches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import bfloat16, float32, float64

import warpfold as wf

from ..inputs import Inputs, Row, Shape, spell_count, spell_dtype, spell_shape
from .calls import ordering


def stable_order(x: Any) -> Any:
    return x.argsort(dim=-1, stable=True)


def lexical_order(*columns: Any) -> Any:
    order = stable_order(columns[-1])
    for column in reversed(columns[:-1]):
        order = order[stable_order(column[order])]
    return order


def lexsort(inputs: Inputs, *ranges: int) -> Row:
    return Row(
        f"lexsort {len(ranges)}xi64 1e7",
        lambda: tuple(inputs.integers(below, 10**7) for below in ranges),
        lambda *columns: wf.argsort(columns),
        lexical_order,
    )


def whole(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big
    yield from ordering(inputs, big)
    for dtype, n in (float64, big), (bfloat16, big), (float32, 20000), (float64, 300000):
        name = f"sort {spell_dtype(dtype)} {spell_count(n)}"
        yield Row(name, inputs.normals(n, dtype=dtype), wf.sort, lambda x: x.sort()[0], xp.sort)
    yield Row("argsort f32 big", inputs.normals(big), wf.argsort, stable_order)
    yield Row("argsort i64<64 (MoE) 65536", lambda: (inputs.integers(64, 65536),), wf.argsort, stable_order)
    yield Row(
        "sort i64 presorted big",
        lambda: (inputs.integers(2**62, big).sort()[0],),
        wf.sort,
        lambda x: x.sort()[0],
        xp.sort,
    )
    yield lexsort(inputs, 1000, 2**40)
    yield lexsort(inputs, 100, 1000, 10**6)


def along(inputs: Inputs, shape: Shape, axis: int) -> Iterator[Row]:
    make, name = inputs.normals(*shape), f"f32 {spell_shape(shape)} axis{axis}"
    in_numpy = None if inputs.on_gpu else lambda x: np.sort(x, axis)
    yield Row(f"sort {name}", make, lambda x: wf.sort(x, axis=axis), lambda x: x.sort(axis)[0], in_numpy)
    yield Row(f"argsort {name}", make, lambda x: wf.argsort(x, axis=axis), lambda x: x.argsort(dim=axis, stable=True))


def axes(inputs: Inputs) -> Iterator[Row]:
    share = inputs.share
    for shape, axis in [
        ((1, 128256), 1),
        ((64, 128256), 1),
        ((16, share(2 * 10**6)), 1),
        ((10**5, 100), 1),
        ((share(4096), 4096), 1),
        ((10**6, 8), 1),
        ((20000, share(1000)), 1),
        ((4096, share(4096)), 0),
        ((10**6, 8), 0),
    ]:
        yield from along(inputs, shape, axis)
    yield Row("argsort bf16 64x128256", inputs.normals(64, 128256, dtype=bfloat16), wf.argsort, stable_order)


def top(inputs: Inputs, k: int, *shape: int) -> Row:
    name = f"top{k} f32 {spell_shape(shape)}"
    return Row(name, inputs.normals(*shape), lambda x: wf.top_k(x, k)[0], lambda x: x.topk(k)[0])


def median(inputs: Inputs, name: str, *shape: int) -> Row:
    """Of an even number of items PyTorch gives the lower of the middle two, and NumPy their mean."""

    def by_sorting(x: Any) -> Any:
        ordered, n = x.sort()[0], x.shape[-1]
        return (ordered[..., (n - 1) // 2] + ordered[..., n // 2]) / 2

    return Row(
        f"median f32 {name}",
        inputs.normals(*shape),
        lambda x: wf.median(x, -1),
        lambda x: x.median(-1)[0] if x.ndim > 1 else x.median(),
        None if inputs.on_gpu else lambda x: np.median(x, -1),
        by_sorting,
    )


def selections(inputs: Inputs) -> Iterator[Row]:
    big, share = inputs.big, inputs.share
    yield top(inputs, 50, 1, 128256)
    yield top(inputs, 50, 64, 128256)
    yield top(inputs, 1024, 64, 128256)
    yield top(inputs, 2048, 128, 65536)
    yield top(inputs, 8, 10**5, 256)
    yield top(inputs, 2, 16384, 64)
    yield top(inputs, 128, 65536, 768)
    yield top(inputs, 100, share(1000), 10**5)
    yield top(inputs, 10**4, big)
    yield top(inputs, big // 100, big)
    yield median(inputs, "big", big)
    yield median(inputs, "4096x4096", share(4096), 4096)


def search(inputs: Inputs, sought: int, among: int, *, in_order: bool = False) -> Row:
    def make() -> tuple[Any, Any]:
        items, values = inputs.normal(among), inputs.normal(sought)
        return items.sort()[0], values.sort()[0] if in_order else values

    name = f"searchsorted f32 {spell_count(sought)}{' sorted' if in_order else ''} in {spell_count(among)}"
    return Row(name, make, wf.lower_bound, torch.searchsorted)


def searches(inputs: Inputs) -> Iterator[Row]:
    half = inputs.big // 2
    yield search(inputs, half, 1000)
    yield search(inputs, half, 10**5)
    yield search(inputs, inputs.big // 5, half)
    yield search(inputs, half, half, in_order=True)


def rows(inputs: Inputs) -> Iterator[Row]:
    """These only move items, so their results are exact."""
    for row in chain(whole(inputs), axes(inputs), selections(inputs), searches(inputs)):
        yield row._replace(tolerance=0)
