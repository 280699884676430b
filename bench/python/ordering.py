"""Sorts, searches and top-k on the GPU, beside PyTorch's. Both sides allocate their results and scratch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from measure import FLOOR, OURS, Contest, expect, medians

import warpfold

Call = Callable[[], Any]


@lru_cache(maxsize=2)
def reals(log2_items: int, kind: str = "uniform", seed: int = 1) -> Any:
    """Made on first use, so that rows which are filtered out cost nothing."""
    import torch

    if kind == "equal":
        return torch.full((1 << log2_items,), 0.5, device="cuda")
    items = torch.rand(1 << log2_items, device="cuda", generator=torch.Generator("cuda").manual_seed(seed))
    return items.sort().values if kind == "sorted" else items


def contest(
    name: str,
    log2_items: int,
    ours: Callable[[], Call],
    peer: str,
    theirs: Callable[[], Call],
    rounds: int = 31,
    floor: Callable[[], Call] | None = None,
) -> Contest:
    import cupy

    measure = partial(medians, wait=cupy.cuda.runtime.deviceSynchronize, rounds=rounds, batch=1, finish=True)
    return Contest(name, "f32", log2_items, {OURS: ours, peer: theirs} | ({FLOOR: floor} if floor else {}), measure)


def warmed(call: Call) -> Call:
    call()
    return call


def top_k(k: int, kind: str) -> Contest:
    items = partial(reals, 28, kind)

    def ours() -> Call:
        x = items()
        values, indices = warpfold.top_k(x, k)
        expect(values, x.topk(k).values)
        # PyTorch may break ties in any way, so positions come from a stable sort of all that might be among them.
        candidates = (x >= values[-1]).nonzero().flatten()
        expect(indices, candidates[x[candidates].argsort(descending=True, stable=True)[:k]])
        return partial(warpfold.top_k, x, k)

    return contest(
        f"order.top_{k}.{kind}",
        28,
        ours,
        "torch.topk",
        lambda: warmed(partial(items().topk, k)),
        floor=lambda: warmed(items().max),
    )


def sort(function: Callable[[Any], Any], member: str) -> Contest:
    """torch.sort always gives both values and indices."""

    def ours() -> Call:
        x = reals(26)
        expect(function(x), getattr(x.sort(stable=True), member))
        return partial(function, x)

    name = f"order.{function.__name__}"
    return contest(name, 26, ours, "torch.sort", lambda: warmed(partial(reals(26).sort, stable=True)))


def lower_bound() -> Contest:
    def theirs() -> Call:
        import torch

        return warmed(partial(torch.searchsorted, reals(24, "sorted"), reals(24, seed=2)))

    def ours() -> Call:
        call = partial(warpfold.lower_bound, reals(24, "sorted"), reals(24, seed=2))
        expect(call(), theirs()())
        return call

    return contest("order.lower_bound", 24, ours, "torch.searchsorted", theirs)


def contests() -> Iterator[Contest]:
    for k, kind in [(100, "uniform"), (10**4, "uniform"), (10**6, "uniform"), (100, "sorted"), (100, "equal")]:
        yield top_k(k, kind)
    yield sort(warpfold.sort, "values")
    yield sort(warpfold.argsort, "indices")
    yield lower_bound()
    reals.cache_clear()
