"""The commonest calls, at sizes where the host's time counts. Other groups have the same calls on large inputs."""

from __future__ import annotations

from collections.abc import Iterator

import torch

import warpfold as wf

from ..inputs import Inputs, Row, spell_count

SIZES = (1000, 10**5, 3 * 10**6)
EDGE_TOLERANCE = 1e-3  # libraries round a bin's edges differently, which moves a few samples


def streaming(inputs: Inputs, n: int) -> Iterator[Row]:
    xp, size, reals = inputs.arrays, spell_count(n), inputs.normals(n)
    yield Row(f"sum f32 {size}", reals, wf.reduce, torch.sum, xp.sum)
    yield Row(f"argmax f32 {size}", reals, wf.argmax, torch.argmax, xp.argmax)
    yield Row(f"cumsum i64 {size}", lambda: (inputs.integers(9, n),), wf.scan, lambda x: x.cumsum(0), xp.cumsum)
    yield Row(
        f"select lambda f32 {size}",
        reals,
        lambda x: wf.select(x, lambda v: v > 0),
        lambda x: x[x > 0],
        lambda x: x[x > 0],
        tolerance=0,
    )
    yield Row(
        f"add lambda f32 {size}",
        lambda: (inputs.normal(n), inputs.normal(n)),
        lambda x, y: wf.transform(lambda p, q: p + q, x, y),
        torch.add,
        xp.add,
    )
    yield Row(
        f"histogram100 f32 {size}",
        reals,
        lambda x: wf.histogram(x, 100, (-4, 4))[0],
        lambda x: torch.histc(x, 100, -4, 4),
        lambda x: xp.histogram(x, 100, (-4, 4))[0],
        tolerance=EDGE_TOLERANCE,
    )


def ordering(inputs: Inputs, n: int) -> Iterator[Row]:
    xp, size, reals = inputs.arrays, spell_count(n), inputs.normals(n)
    yield Row(f"sort f32 {size}", reals, wf.sort, lambda x: x.sort()[0], xp.sort, tolerance=0)
    yield Row(
        f"argsort i64 {size}",
        lambda: (inputs.integers(2**62, n),),
        wf.argsort,
        lambda x: x.argsort(stable=True),
        xp.argsort,
    )
    yield Row(f"top10 f32 {size}", reals, lambda x: wf.top_k(x, 10)[0], lambda x: x.topk(10)[0], tolerance=0)


def rows(inputs: Inputs) -> Iterator[Row]:
    for n in SIZES:
        yield from streaming(inputs, n)
        yield from ordering(inputs, n)
