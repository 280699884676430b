"""Rolling sums and maxima. A peer's time grows with the window, so long ones are timed beside a copy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.nn import functional

import warpfold as wf

from ..inputs import Inputs, Row, Shape, spell_count, spell_shape


def sums_from(x: Any, starts: Any) -> Any:
    """Of a 1-D tensor. The running sums have digits to spare for the difference."""
    running = functional.pad(x.double().cumsum(0), (1, 0))
    return (running[1:] - running[starts]).to(x.dtype)


def by_doubling(x: Any, window: int, op: str) -> Any:
    """Along the last axis, from the folds of 1, 2, 4 ... items."""
    join, nothing = (torch.add, 0.0) if op == "add" else (torch.maximum, -torch.inf)

    def later_by(folds: Any, places: int) -> Any:
        return functional.pad(folds, (places, 0), value=nothing)[..., : x.shape[-1]]

    folds, total = x, torch.full_like(x, nothing)
    for bit in range(window.bit_length()):
        if window >> bit & 1:
            total = join(later_by(folds, window % (1 << bit)), total)
        folds = join(later_by(folds, 1 << bit), folds)
    return total


def pooled(x: Any, window: int, op: str, axis: int) -> Any:
    padding = (0, 0) * (x.dim() - 1 - axis) + (window - 1, 0)
    if op == "add":
        return functional.pad(x, padding).unfold(axis, window, 1).sum(-1)
    padded = functional.pad(x, padding, value=-torch.inf)
    if axis < x.dim() - 1:
        return padded.unfold(axis, window, 1).amax(-1)
    return functional.max_pool1d(padded.reshape(-1, 1, padded.shape[-1]), window, 1).reshape(x.shape)


def beside_a_copy(inputs: Inputs, op: str, window: int) -> Row:
    return Row(
        f"rolling {op}/copy f32 window {spell_count(window)}",
        inputs.normals(inputs.big),
        lambda x: wf.rolling(x, window, op),
        torch.clone,
        reference=lambda x: by_doubling(x, window, op),
    )


def beside_peers(inputs: Inputs, op: str, window: int, shape: Shape, axis: int) -> Row:
    xp, nothing = inputs.arrays, 0 if op == "add" else -torch.inf

    def in_arrays(x: Any) -> Any:
        padded = xp.pad(x, [(window - 1 if each == axis else 0, 0) for each in range(x.ndim)], constant_values=nothing)
        windows = xp.lib.stride_tricks.sliding_window_view(padded, window, axis)
        return windows.sum(-1) if op == "add" else windows.max(-1)

    return Row(
        f"rolling {op} f32 {spell_shape(shape)} axis{axis} window {window}",
        inputs.normals(*shape),
        lambda x: wf.rolling(x, window, op, axis),
        lambda x: pooled(x, window, op, axis),
        in_arrays,
    )


def in_segments(inputs: Inputs, window: int) -> Row:
    def make() -> tuple[Any, Any]:
        x = inputs.normal(inputs.big)
        cuts = torch.randint(0, len(x), (len(x) // 1000,), device=x.device)
        return x, torch.cat([cuts, cuts.new_tensor([0, len(x)])]).sort().values

    def reference(x: Any, offsets: Any) -> Any:
        heads = offsets[:-1].repeat_interleave(offsets.diff())
        return sums_from(x, torch.maximum(heads, torch.arange(len(x), device=x.device) - (window - 1)))

    return Row(
        f"rolling add/copy f32 segments of 1e3 window {window}",
        make,
        lambda x, offsets: wf.rolling(x, window, offsets=offsets),
        lambda x, offsets: x.clone(),
        reference=reference,
    )


def by_time(inputs: Inputs, n: int, window: int) -> Row:
    return Row(
        f"rolling add f32 {spell_count(n)} by time {spell_count(window)}",
        lambda: (inputs.normal(n), inputs.integers(20, n).cumsum(0)),
        lambda x, times: wf.rolling(x, window, times=times),
        lambda x, times: sums_from(x, torch.searchsorted(times, times - window, right=True)),
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    n = inputs.big // 4
    for op in ("add", "max"):
        for window in (3, 10**3, 10**6):
            yield beside_a_copy(inputs, op, window)
        yield beside_peers(inputs, op, 5, (1000,), 0)
        yield beside_peers(inputs, op, 3, (n,), 0)
    yield beside_peers(inputs, "max", 5, (n // 50, 50), 1)
    yield beside_peers(inputs, "add", 3, (n // 1000, 1000), 0)
    yield beside_peers(inputs, "add", 20, (n // 1000, 1000), 0)
    yield in_segments(inputs, 100)
    yield by_time(inputs, 10**4, 100)
    yield by_time(inputs, inputs.big, 10**4)
