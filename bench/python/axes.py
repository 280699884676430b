"""Scans and top-k along an axis on the GPU, beside PyTorch's. Both sides allocate their results and scratch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from measure import Contest, expect
from ordering import Call, contest, reals, warmed

import warpfold


def matrix(log2_rows: int, log2_columns: int) -> Callable[[], Any]:
    return lambda: reals(log2_rows + log2_columns).view(1 << log2_rows, 1 << log2_columns)


def scan(log2_rows: int, log2_columns: int, axis: int) -> Contest:
    items = matrix(log2_rows, log2_columns)

    def ours() -> Call:
        x = items()
        exact = x.movedim(axis, -1).contiguous().double().cumsum(-1).movedim(-1, axis)
        expect((warpfold.scan(x, axis=axis) - exact).abs_() <= 1e-3 * exact, True)
        return partial(warpfold.scan, x, axis=axis)

    def theirs() -> Call:
        return warmed(partial(items().cumsum, axis))

    name = f"axes.scan.{1 << log2_rows}x{1 << log2_columns}.axis{axis}"
    return contest(
        name, log2_rows + log2_columns, ours, "torch.cumsum", theirs, rounds=9, floor=lambda: warmed(items().clone)
    )


def top_k(log2_rows: int, log2_columns: int, k: int) -> Contest:
    items = matrix(log2_rows, log2_columns)

    def ours() -> Call:
        x = items()
        # torch.topk may break ties in any way, and a stable sort may not.
        for found, wanted in zip(warpfold.top_k(x, k), x.sort(dim=-1, descending=True, stable=True), strict=True):
            expect(found, wanted[:, :k])
        return partial(warpfold.top_k, x, k)

    def theirs() -> Call:
        return warmed(partial(items().topk, k))

    name = f"axes.top_{k}.{1 << log2_rows}x{1 << log2_columns}"
    return contest(
        name, log2_rows + log2_columns, ours, "torch.topk", theirs, floor=lambda: warmed(partial(items().amax, -1))
    )


def contests() -> Iterator[Contest]:
    for shape in [(22, 6), (14, 14), (4, 24)]:
        for axis in (0, 1):
            yield scan(*shape, axis)
    yield top_k(8, 17, 50)
    reals.cache_clear()
