"""First-order linear recurrences, as a scan of affine maps: Blelloch, "Prefix sums and their applications", 1990."""

from __future__ import annotations

from functools import cache
from typing import Any

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import C64, F32, Type
from warpfold._calls import casting, operands, promotion
from warpfold._calls.call import NEW, Call, Input
from warpfold._calls.operands import Count
from warpfold._calls.segments import Cut, is_cut
from warpfold._native import Iter, Op

# The pair (a, b) stands for h -> a * h + b. A prefix has absorbed the initial state, so its b is h.
_AFFINE = """
typedef {number} number;
{arithmetic}
{pair} compose({pair} first, {pair} then) {{
    const {pair} both = {{product(first.field_0, then.field_0), step(then.field_0, first.field_1, then.field_1)}};
    return both;
}}
number state({pair} prefix) {{ return prefix.field_1; }}
"""
_INTEGER = """
static number step(number a, number h, number b) {{ return (number)(({word})a * ({word})h + ({word})b); }}
static number product(number x, number y) {{ return step(x, y, 0); }}
"""
# The serial loop forms no product of factors, so one that overflowed must not turn a zero state or factor into NaN.
# One that decays is flushed to zero: it would stick among the subnormals, which are slow on many CPUs.
_REAL = """
static number step(number a, number h, number b) {{ return (h == 0 && isinf(a) ? 0 : a) * h + b; }}
static number product(number x, number y) {{ return {abs}(x * y) >= {least} || isnan(x) || isnan(y) ? x * y : 0; }}
"""
# A product that overflows is kept as a real infinity, since its parts could be NaNs like those of an input.
_COMPLEX = """
static bool is_zero(number x) {{ return (x.re == 0) & (x.im == 0); }}
static bool is_nan(number x) {{ return isnan(x.re) | isnan(x.im); }}
static number step(number a, number h, number b) {{
    a.re = is_zero(h) && isinf(a.re) ? 0 : a.re;
    const number next = {{a.re * h.re - a.im * h.im + b.re, a.re * h.im + a.im * h.re + b.im}};
    return next;
}}
static number product(number x, number y) {{
    const number zero = {{0, 0}}, vast = {{INFINITY, 0}};
    const number both = {{x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}};
    if (isfinite(both.re) & isfinite(both.im))
        return {abs}(both.re) + {abs}(both.im) < {least} ? zero : both;
    return is_nan(x) | is_nan(y) ? both : is_zero(x) | is_zero(y) ? zero : vast;
}}
"""


def _arithmetic(number: Type) -> str:
    if number.kind[0] in "iu":
        return _INTEGER.format(word={8: "uint64_t", 16: "wf_u128"}.get(number.size, "uint32_t"))
    names = {"abs": "fabsf", "least": "FLT_MIN"} if number in (F32, C64) else {"abs": "fabs", "least": "DBL_MIN"}
    return (_COMPLEX if number.kind[0] == "c" else _REAL).format(**names)


@cache
def _affine(number: Type) -> tuple[Type, Op, Op]:
    """The type of a map, their composition, and what takes the state from one."""
    pair = item_types.tuple_of((number, number))
    source = _AFFINE.format(number=number.c_name, pair=pair.c_name, arithmetic=_arithmetic(number))
    compose = _native.function(pair, "compose", [pair, pair], source)
    return pair, compose, _native.function(number, "state", [pair], source)


def _result_type(steps: Input, given: tuple[Any, Any, Any], dtype: Any) -> Type:
    init = given[2]
    kinds = (*steps.type.members, None if init is None else promotion.type_of(init))
    numbers = [each for each in given if type(each) in host_values.PLAIN]
    arrays = [kind for kind, each in zip(kinds, given, strict=True) if kind and type(each) not in host_values.PLAIN]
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
    pair, compose, state = _affine(held)
    call = Call([steps], count, device, stream)
    if out is not None:
        casting.check_out(operands.as_output(out), made, (made,))
    elif dtype is None:
        made = casting.for_library(made, steps.type, steps.source)

    def as_map(start: Iter | None) -> Iter | None:
        return start and _native.zip([_native.constant(held, bytes(held.size)), start])

    if is_cut(steps.source, steps.shape, cutting := (axis, offsets, num_segments)):
        cut = Cut(call, cutting, count, out)
        start, starts = map(as_map, cut.starts(init, held))
        out, sink = cut.scanned(NEW if out is None else out, held, made)
        assert sink is not None
        cut.run(_native.SEGMENTED_INCLUSIVE_SCAN, sink.output_map(state), compose, start, pair, starts, reverse)
        return out
    if out is not None:
        steps.walk(None, operands.arrays(operands.as_output(out)))
        steps.take(count)
    items, start = steps.items, None if init is None else as_map(promotion.value_of(init, held, "init"))
    out, sink = call.output(NEW if out is None else out, (items.length,), held, steps, made)
    assert sink is not None
    if reverse:
        items, sink = items.reverse(), operands.leading(sink, items.length, "the number of steps").reverse()
    call.run(_native.INCLUSIVE_SCAN, items, sink.output_map(state), compose, start, pair)
    return out
