"""First-order linear recurrences."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.item_types import Type
from warpfold._calls import casting, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Device,
    DType,
    Integer,
    Offsets,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._calls.segments import Cut, is_cut
from warpfold._iterators import operands


def _result_type(steps: Input, given: tuple[Any, Any, Any], dtype: Any) -> Type:
    """`given` is `a`, `b` and `init`. Python's own numbers are weak, so they count by value."""
    arrays, numbers = [], []
    for place, each in enumerate(given):
        if promotion.is_plain(each):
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


@algorithm
def linear_recurrence(
    call: Call,
    a: Source,
    b: Source,
    init: Value | None = None,
    axis: Integer | None = -1,
    reverse: bool = False,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """Each `h[t] = a[t] * h[t - 1] + b[t]` along `axis` or in each segment, with `a` and `b` broadcast as in NumPy.

    `init` is the state before the first step: one value, or one for each row or segment. Without it, `h[0] = b[0]`.
    `reverse` runs from the last step, as `h[t] = a[t] * h[t + 1] + b[t]`.
    """
    reverse = flag(reverse, "reverse")
    steps = Input((a, b))
    steps.take(count)
    made = _result_type(steps, (a, b, init), dtype)
    held = promotion.computing(made)
    call.open([steps], count, device, stream)
    if out is not None:
        casting.check_out(operands.as_output(out), made, (made,))
    elif dtype is None:
        made = casting.for_library(made, steps.type, steps.source)

    segments = starts = None
    if is_cut(steps.source, steps.shape, cutting := (axis, offsets, num_segments)):
        cut = Cut(call, cutting, out)
        segments = cut.segments
        start, starts = cut.starts(init, held)
        result, sink = cut.scanned(NEW if out is None else out, held, made)
    else:
        start = call.start(init, held)
        result, sink = call.output(NEW if out is None else out, (steps.items.length,), held, steps, made)
    call.run(
        _native.LINEAR_RECURRENCE,
        a=steps.items.member(0),
        b=steps.items.member(1),
        segments=segments,
        init=start,
        inits=starts,
        accumulator=held,
        reverse=reverse,
        out=sink,
    )
    return result
