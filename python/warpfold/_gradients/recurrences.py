"""The backward pass of a linear recurrence: `g[t] = a[t + 1] * g[t + 1] + cotangent[t]`, the other way."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.recurrence import linear_recurrence
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, Type
from warpfold._calls.promotion import computing
from warpfold._gradients import fused, trees
from warpfold._gradients.backward import COMPLEX, REALS, is_array, type_of
from warpfold._gradients.fused import Function, scaled
from warpfold._gradients.spans import FIRST, INSIDE, Lines, padded


@lru_cache(maxsize=64)
def _step(template: Any) -> Function:
    arrange = trees.arranger(template)

    def step(values: Any) -> Any:
        cotangent, a, init, mark, before = arrange(values)
        is_first = values[-2]
        if mark is not None:
            is_first = mark & FIRST != 0
            cotangent, a = cotangent if mark & INSIDE else 0, 0 if is_first else a
        if before is None:
            return cotangent, np.conj(a)
        return cotangent, np.conj(a), np.conj((0 if init is None else init) if is_first else before)

    return step


def _of_b(stretch: Any) -> Any:
    return (stretch[1],)


def _of_b_and_a(stretch: Any) -> Any:
    return stretch[1], scaled(stretch[2][1], stretch[1])


def gradients(a: Any, init: Any, h: Any, cotangent: Any, lines: Lines, b_type: Type) -> tuple[Any, ...]:
    """That of `b`, and with `h` that of `a`, in the whole shape. 16-bit steps stay narrow until they are used."""
    work, packing = computing(type_of(cotangent)), trees.Packing()
    members = (cotangent, a, None if h is None else init, lines.marks, h)
    template = packing.add(members, members, (type_of(each) if is_array(each) else work for each in members))
    values, current = tuple(packing.values), len(packing.values) - (h is not None)
    made = [b_type] if h is None else [b_type, type_of(a)]
    types = item_types.tuple_of(work if work in COMPLEX or kind not in REALS else kind for kind in made)
    return fused._scan_of_steps(
        *(values[:current], values[current:], (0,) * len(values), item_types.tuple_of([*packing.tags, BOOL, BOOL])),
        *(_step(template), fused.affine_monoid(work), _of_b if h is None else _of_b_and_a, types),
        *(lines.axis, lines.reverse, False),
    )


def differentiable_gradients(a: Any, init: Any, h: Any, cotangent: Any, lines: Lines) -> tuple[Any, ...]:
    """The same from public functions alone, which have gradients in their turn."""
    ops, axis, step = lines.ops, lines.axis, -1 if lines.reverse else 1
    # The first factor of a line is never used, so it does not matter what rolls round to there.
    factors = (
        ops.roll(transform(np.conj, ops.broadcast_to(a, lines.shape)), -step, axis)
        if is_array(a)
        else np.conj(a).item()
    )
    of_b = linear_recurrence(factors, cotangent, reverse=not lines.reverse, dtype=type_of(cotangent), **lines.cutting)
    if h is None:
        return (of_b,)
    marks, length = lines.marks, lines.shape[axis]
    if marks is None:
        first = length - 1 if lines.reverse else 0
        marks = padded(transform(lambda t: FIRST * (t == first), ops.arange(length, h)), len(lines.shape) - 1 - axis)
    starts = 0.0 if init is None else init
    before = transform(
        lambda h, start, mark: start if mark & FIRST else h, ops.roll(h, step, axis), starts, marks, dtype=type_of(h)
    )
    return of_b, transform(lambda g, h: g * np.conj(h), of_b, before)


def start_gradient(a: Any, of_b: Any, lines: Lines) -> Any:
    factors = lines.ops.broadcast_to(a, lines.shape) if is_array(a) else transform(lambda _: a, of_b)
    return lines.of_firsts(lambda g, factor: g * np.conj(factor), of_b, factors)
