"""The least and the greatest number of a type, and of an input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, F32, F64, Type
from warpfold._calls import promotion
from warpfold._calls.call import Call
from warpfold._calls.inputs import Input
from warpfold._iterators import operands
from warpfold._native import Array, Iter
from warpfold._operators.binding import bind
from warpfold._operators.translate.dialect import FOLD
from warpfold._runtime.tracing import recorded


def limits(kind: Type) -> tuple[float, float]:
    """The least and the greatest number of a type."""
    if not promotion.is_integral(kind):
        return -math.inf, math.inf
    if kind is BOOL:
        return 0, 1
    info = np.iinfo(kind.dtype)
    return info.min, info.max


def numbers_in(item: Type) -> tuple[Type, ...]:
    return tuple(field.type for field in item.fields) or (item,)


def _on_one(function: Any, number: Any) -> Any:
    return function((number,))


def map_numbers(items: Iter, item: Type, function: Any, kinds: Sequence[Type], result: Type) -> Iter:
    """`function` takes `numbers_in(item)` as a tuple of `kinds`."""
    if item.fields:
        return items.map(bind(function, (item_types.tuple_of(kinds),), result, None)[0])
    return items.map(bind(recorded(partial)(_on_one, function), (kinds[0],), result, None)[0])


def _twice(numbers: Any) -> Any:
    return *numbers, *numbers


@cache
def _widener(count: int) -> Any:
    """Spelled out, because a translated loop cannot walk members of different types. Ranks cannot share a join."""
    calls = "".join(f"{'min' if i < count else 'max'}(a[{i}], b[{i}]), " for i in range(2 * count))
    return eval(f"lambda a, b: ({calls})", {})


def extremes(call: Call, source: Input) -> tuple[Array, ...]:
    """The least of each field, or of the numbers, and then the greatest. Without items the least is the greater."""
    kinds = [kind if promotion.is_integral(kind) or kind is F64 else F32 for kind in numbers_in(source.type)]
    held = item_types.tuple_of(kinds * 2)
    lowest, highest = zip(*map(limits, kinds), strict=True)
    ops, starts = ["min"] * len(kinds) + ["max"] * len(kinds), highest + lowest
    found: tuple[Array, ...] = call.empty((), held)
    if source.type is F64:  # a CPU's vectors make two built-in passes faster than one that looks for NaNs twice
        for op, start, total in zip(ops, starts, found, strict=True):
            bound, init = bind(op, (F64, F64), F64, None)[0], promotion.one_value(start, F64, "init")
            call.run_on_all(_native.REDUCE, in_=source.items, out=total.items(), op=bound, init=init)
        return found
    call.run_on_all(
        _native.REDUCE,
        in_=map_numbers(source.items, source.type, _twice, kinds, held),
        out=operands.write(found, held),
        op=bind(_widener(len(kinds)), (held, held), held, None, FOLD)[0].commutative(),
        init=promotion.one_value(starts, held, "init"),
        accumulator=held,
    )
    return found


def read_extremes(found: tuple[Array, ...]) -> tuple[tuple[Any, Any], ...]:
    """Waits for what `extremes` gave, as a pair for each field."""
    numbers = [np.frombuffer(array.read(), array.type.dtype)[0] for array in found]
    return tuple(zip(numbers[: len(found) // 2], numbers[len(found) // 2 :], strict=True))
