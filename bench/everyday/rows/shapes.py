"""Folds, maps and selections of large inputs, over dtypes, views, axes and ragged segments."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import bfloat16, float16, int32, uint8

import warpfold as wf

from ..inputs import Inputs, Row, Shape, spell_dtype, spell_shape
from .calls import EDGE_TOLERANCE, streaming


def dtypes(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big

    def mask() -> tuple[Any]:
        return (inputs.normal(big) > 0,)

    for dtype in (bfloat16, float16):
        yield Row(f"sum {spell_dtype(dtype)} big", inputs.normals(big, dtype=dtype), wf.reduce, torch.sum)
    yield Row("max f32 big", inputs.normals(big), lambda x: wf.reduce(x, "max"), torch.amax, xp.max, tolerance=0)
    yield Row("count bool big", mask, wf.reduce, torch.sum, xp.count_nonzero)
    yield Row("sum u8 big", lambda: (inputs.integers(255, big, dtype=uint8),), wf.reduce, torch.sum, xp.sum)
    yield Row("cumsum bool big", mask, wf.scan, lambda x: x.cumsum(0))


def views(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big

    def sliced() -> tuple[Any]:
        return (inputs.normal(big // 5000, 5000)[:, 1:],)

    def transposed() -> tuple[Any]:
        return (inputs.normal(big // 5000, 5000).T,)

    yield Row(
        "cumsum i32 misaligned big",
        lambda: (inputs.integers(9, big, dtype=int32)[1:],),
        lambda x: wf.scan(x, dtype=int32),
        lambda x: x.cumsum(0, dtype=int32),
    )
    yield Row(
        "cumsum i64 reverse big",
        lambda: (inputs.integers(9, big),),
        lambda x: wf.scan(x, reverse=True),
        lambda x: x.flip(0).cumsum(0).flip(0),
    )
    yield Row("sum f32 step2 big", lambda: (inputs.normal(big)[::2],), wf.reduce, torch.sum, xp.sum)
    yield Row("sum f32 m[:;1:]", sliced, wf.reduce, torch.sum, xp.sum)
    yield Row("sum f32 m.T", transposed, wf.reduce, torch.sum, xp.sum)
    yield Row("argmax f32 m.T", transposed, wf.argmax, torch.argmax, xp.argmax)
    yield Row("sum f32 m[:;1:] axis1", sliced, lambda x: wf.reduce(x, axis=1), lambda x: x.sum(1))
    yield Row("cumsum f32 m[:;1:] axis1", sliced, lambda x: wf.scan(x, axis=1), lambda x: x.cumsum(1))
    yield Row(
        "sumsq f32 iterator big",
        inputs.normals(big),
        lambda x: wf.reduce(wf.TransformIterator(x, lambda v: v * v)),
        lambda x: torch.dot(x, x),
        reference=lambda x: x.double().square().sum(),
    )


def along(inputs: Inputs, shape: Shape, axis: int) -> Iterator[Row]:
    make, name = inputs.normals(*shape), f"f32 {spell_shape(shape)} axis{axis}"
    yield Row(f"sum {name}", make, lambda x: wf.reduce(x, axis=axis), lambda x: x.sum(axis), lambda x: x.sum(axis))
    yield Row(
        f"argmax {name}", make, lambda x: wf.argmax(x, axis=axis), lambda x: x.argmax(axis), lambda x: x.argmax(axis)
    )
    if shape[axis] < 10**6:  # PyTorch takes seconds for a longer one
        yield Row(f"cumsum {name}", make, lambda x: wf.scan(x, axis=axis), lambda x: x.cumsum(axis))


def axes(inputs: Inputs) -> Iterator[Row]:
    share = inputs.share
    shapes: dict[Shape, tuple[int, ...]] = {
        (share(10**7), 3): (0, 1),
        (3, share(10**7)): (0, 1),
        (share(10**6), 17): (1,),
        (share(10**5), 300): (0, 1),
        (share(32), 128, 3136): (1,),
        (share(8), 4096, 768): (1, 2),
        (512, 512): (0,),
        (64, 50257): (1,),
    }
    for shape, chosen in shapes.items():
        for axis in chosen:
            yield from along(inputs, shape, axis)

    logits, activations = (
        inputs.normals(share(256), 128256, dtype=bfloat16),
        inputs.normals(share(32768), 4096, dtype=bfloat16),
    )
    yield Row("argmax bf16 256x128256", logits, lambda x: wf.argmax(x, axis=1), lambda x: x.argmax(1))
    yield Row("sum bf16 32768x4096 axis1", activations, lambda x: wf.reduce(x, axis=1), lambda x: x.sum(1))
    yield Row("sum bf16 32768x4096 axis0", activations, lambda x: wf.reduce(x, axis=0), lambda x: x.sum(0))
    yield Row(
        "max u8 4096x4096x3 axis2",
        lambda: (inputs.integers(255, share(4096), 4096, 3, dtype=uint8),),
        lambda x: wf.reduce(x, "max", axis=2),
        lambda x: x.amax(2),
    )
    yield Row(
        "logsumexp f32 4096x8192",
        inputs.normals(share(4096), 8192),
        lambda x: wf.reduce(x, lambda p, q: np.logaddexp(p, q), np.float32(-np.inf), axis=1),
        lambda x: x.logsumexp(1),
    )
    yield Row(
        "logcumsumexp f32 4096x4096",
        inputs.normals(share(4096), 4096),
        lambda x: wf.scan(x, lambda p, q: np.logaddexp(p, q), axis=1),
        lambda x: x.logcumsumexp(1),
    )


def several_axes(inputs: Inputs) -> Iterator[Row]:
    def summing(shape: Shape, axis: tuple[int, ...]) -> Row:
        def total(x: Any) -> Any:
            return x.sum(axis)

        name = f"sum f32 {spell_shape(shape)} axes{''.join(map(str, axis))}"
        return Row(name, inputs.normals(*shape), lambda x: wf.reduce(x, axis=axis), total, total)

    batch = inputs.share(128)
    yield summing((batch, 128, 56, 56), (0, 2, 3))
    yield summing((batch, 128, 56, 56), (2, 3))
    yield summing((batch, 56, 56, 128), (0, 1, 2))
    yield summing((batch, 56, 56, 128), (0, 2))


def skipping(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big

    def with_nans() -> tuple[Any]:
        x = inputs.normal(big)
        return (x.masked_fill(x > 1, math.nan),)

    def masked() -> tuple[Any, Any]:
        x = inputs.normal(big // 5000, 5000)
        return x, x < 1

    def row_sums(x: Any, mask: Any) -> Any:
        return (x * mask).sum(1)

    yield Row("nansum f32 big", with_nans, lambda x: wf.reduce(x, where=lambda v: v == v), torch.nansum, xp.nansum)
    yield Row("nanargmax f32 big", with_nans, lambda x: wf.argmax(x, where=lambda v: v == v), None, xp.nanargmax)
    yield Row("masked sum f32 axis1", masked, lambda x, mask: wf.reduce(x, axis=1, where=mask), row_sums, row_sums)


def further_built_ins(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big
    yield Row("any bool big", lambda: (inputs.normal(big) > 9,), lambda x: wf.reduce(x, "any"), torch.any, xp.any)
    yield Row("all f32 big", inputs.normals(big), lambda x: wf.reduce(x, "all"), torch.all, xp.all)
    yield Row(
        "sum tuple f32 i32 big",
        lambda: (inputs.normal(big // 2), inputs.integers(9, big // 2, dtype=int32)),
        lambda x, y: wf.reduce((x, y))[1],
        lambda x, y: (x.sum(), y.sum())[1],
    )


def selections(inputs: Inputs) -> Iterator[Row]:
    xp, big = inputs.arrays, inputs.big

    def masked() -> tuple[Any, Any]:
        x = inputs.normal(big)
        return x, x > 1

    yield Row("select mask f32 big", masked, wf.select, torch.masked_select, lambda x, mask: x[mask], tolerance=0)
    yield Row(
        "nonzero big",
        lambda: (inputs.normal(big) > 1,),
        lambda mask: wf.select(wf.CountingIterator(0), mask),
        lambda mask: mask.nonzero()[:, 0],
        xp.flatnonzero,
    )
    yield Row(
        "repeat f32 1e7 by 0..9",
        lambda: (inputs.normal(inputs.share(10**7)), inputs.integers(10, inputs.share(10**7))),
        wf.repeat,
        torch.repeat_interleave,
        tolerance=0,
    )
    yield Row(
        "histogram weighted 1000 big",
        lambda: (inputs.normal(big // 2), inputs.normal(big // 2)),
        lambda x, weights: wf.histogram(x, 1000, (-4, 4), weights=weights)[0],
        None,
        lambda x, weights: xp.histogram(x, 1000, (-4, 4), weights=weights)[0],
        tolerance=20 * EDGE_TOLERANCE,  # the weights mostly cancel, so a sample that moves counts for more
    )


def ragged(inputs: Inputs, mean_length: int) -> Row:
    def make() -> tuple[Any, Any]:
        ends = inputs.integers(2 * mean_length, inputs.big // 2 // mean_length).cumsum(0)
        return torch.randn(int(ends[-1]), device=inputs.device), torch.cat([ends.new_zeros(1), ends])

    return Row(
        f"ragged sum f32 mean {mean_length}",
        make,
        lambda x, offsets: wf.reduce(x, offsets=offsets),
        lambda x, offsets: torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True),
    )


def broadcasts(inputs: Inputs) -> Iterator[Row]:
    def adding(name: str, other: Any) -> Row:
        def make() -> tuple[Any, Any]:
            x = inputs.normal(inputs.share(8192), 8192)
            return x, other(x)

        return Row(name, make, lambda x, y: wf.transform("add", x, y), torch.add)

    yield adding("broadcast add 8192x8192+row", lambda x: x[0].clone())
    yield adding("broadcast add 8192x8192+column", lambda x: x[:, :1].clone())
    yield adding("add m+m.T", lambda x: x.T.contiguous().T)


def maps(inputs: Inputs) -> Iterator[Row]:
    big = inputs.big

    def table_and_indices() -> tuple[Any, Any]:
        table = inputs.normal(10**6)
        return table, inputs.integers(len(table) // 2, big)

    yield Row(
        "gelu f32 big",
        inputs.normals(big),
        lambda x: wf.transform(lambda v: 0.5 * v * (1 + math.erf(v * 0.7071067811865476)), x),
        torch.nn.functional.gelu,
    )
    yield Row(
        "sigmoid bf16 big",
        inputs.normals(big, dtype=bfloat16),
        lambda x: wf.transform(lambda v: 1 / (1 + math.exp(-v)), x, dtype=bfloat16),
        torch.sigmoid,
    )
    yield Row(
        "2*x+1 f32 big",
        inputs.normals(big),
        lambda x: wf.transform(lambda v: 2 * v + 1, x),
        lambda x: torch.add(x.new_ones(()), x, alpha=2),
    )
    yield Row(
        "x%7 i32 big",
        lambda: (inputs.integers(2**30, big, dtype=int32),),
        lambda x: wf.transform(lambda v: v % 7, x, dtype=int32),
        lambda x: x % 7,
    )
    yield Row(
        "gather f32 big",
        table_and_indices,
        lambda table, indices: wf.transform(lambda v: v, wf.PermutationIterator(table, indices)),
        lambda table, indices: table[indices],
        tolerance=0,
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    yield from streaming(inputs, inputs.big)
    yield from dtypes(inputs)
    yield from views(inputs)
    yield from axes(inputs)
    yield from several_axes(inputs)
    yield from skipping(inputs)
    yield from further_built_ins(inputs)
    yield from selections(inputs)
    for mean_length in (3, 50, 3000) if inputs.on_gpu else (50, 3000):
        yield ragged(inputs, mean_length)
    yield from broadcasts(inputs)
    yield from maps(inputs)
