"""First-order linear recurrences."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.item_types import Type
from warpfold._calls import casting, operands, promotion
from warpfold._calls.call import NEW, Call, Input
from warpfold._calls.operands import Count
from warpfold._calls.segments import Cut, is_cut


def _result_type(steps: Input, given: tuple[Any, Any, Any], dtype: Any) -> Type:
    """`given` is `a`, `b` and `init`. Python's own numbers are weak, so they count by value."""
    arrays, numbers = [], []
    for place, each in enumerate(given):
        if type(each) in host_values.PLAIN:
            numbers.append(each)
        elif each is not None:
            arrays.append(steps.type.members[place] if place < 2 else promotion.type_of(each))
    kind = promotion.arithmetic_type(arrays, numbers)
    if dtype is not None:
        kind, natural = promotion.named_type(dtype), kind
        if not promotion.computes_in("add", (natural,), kind):
            raise TypeError(f"the recurrence gives {natural}, which the dtype {promotion.describe(kind)} would cut")
    for number in numbers:
        host_values.pack(promotion.computing(kind), number)  # raises if it does not fit
    return kind


def linear_recurrence(
    a: Any,
    b: Any,
    init: Any = None,
    axis: int | None = -1,
    reverse: bool = False,
    *,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """Each `h[t] = a[t] * h[t - 1] + b[t]` along `axis` or in each segment, with `a` and `b` broadcast as in NumPy.

    `init` is the state before the first step: one value, or one for each row or segment. Without it, `h[0] = b[0]`.
    `reverse` runs from the last step, as `h[t] = a[t] * h[t + 1] + b[t]`.
    """
    reverse = operands.flag(reverse, "reverse")
    steps = Input((a, b))
    steps.take(count)
    made = _result_type(steps, (a, b, init), dtype)
    held = promotion.computing(made)
    call = Call([steps], count, device, stream)
    if out is not None:
        casting.check_out(operands.as_output(out), made, (made,))
    elif dtype is None:
        made = casting.for_library(made, steps.type, steps.source)

    segments = start = starts = None
    if is_cut(steps.source, steps.shape, cutting := (axis, offsets, num_segments)):
        cut = Cut(call, cutting, count, out)
        segments = cut.segments
        start, starts = cut.starts(init, held)
        out, sink = cut.scanned(NEW if out is None else out, held, made)
    else:
        if init is not None:
            start = promotion.value_of(init, held, "init")
        out, sink = call.output(NEW if out is None else out, (steps.items.length,), held, steps, made)
    factors, terms = steps.items.member(0), steps.items.member(1)
    call.run(_native.LINEAR_RECURRENCE, factors, terms, segments, sink, start, held, starts, reverse)
    return out
