"""The one scan that a scan's backward pass is: it reads the steps, and writes all the gradients."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, item_types, layout
from warpfold._arrays.item_types import BOOL, I64, U64, Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls import matrices, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._calls.segments import Cut
from warpfold._iterators.operands import Operand
from warpfold._native import CPU, Array, Iter, Op
from warpfold._operators.binding import bind
from warpfold._operators.derivatives import pullback
from warpfold._runtime.tracing import fixed, recorded

Function = Callable[..., Any]
Monoid = tuple[Function, Function]  # what makes a stretch of one step, and what joins two stretches

_EDGES = """
bool is_below(uint64_t phase, uint64_t limit) { return phase < limit; }
int64_t beside(int64_t i, bool is_edge, int64_t step) { return is_edge ? i : i + step; }
"""


@cache
def _edge_ops() -> tuple[Op, Op]:
    return (
        _native.function(BOOL, "is_below", [U64, U64], _EDGES),
        _native.function(I64, "beside", [I64, BOOL, I64], _EDGES),
    )


@recorded
def _phase(turns: int, period: int, count: int) -> bytes:
    """`turns / period` as a fraction of 2^64, so that sums wrap at the period and no item needs a division.

    Lemire, Kaser and Kurz, "Faster remainder by direct computation", 2019.
    """
    if (count + period) * period >= 2**64:
        raise NotImplementedError(f"a scan of {count} items in lines that span {period} is too large for a gradient")
    return host_values.pack(U64, min(turns * -(-(2**64) // period), 2**64 - 1))


def _edges(count: int, steps: int, width: int) -> tuple[Iter, Iter]:
    """Whether each item is the lowest of its line, and the highest. A line's items are `width` apart."""
    if steps <= 1 or count == 0:
        always = _native.constant(BOOL, b"\1").take(count)
        return always, always
    unit, row = _phase(1, steps * width, count), _phase(width, steps * width, count)
    lowest, highest = (
        _native.zip(_native.counting(U64, start, unit).take(count), _native.constant(U64, row)).map(_edge_ops()[0])
        for start in (bytes(U64.size), row)
    )
    return lowest, highest


def _second(_: Any, other: Any) -> Any:
    return other


def _beside(items: Iter, places: Iter, kind: Type, comes_next: bool, device: int | None) -> Iter:
    """A GPU has wide loads for neighbours that the scan takes next: see `wfi_trusted_permutation`."""
    neighbours = items.trusted_permutation(places)
    if not comes_next:
        return neighbours
    return _native.zip(items, neighbours).map(bind(_second, (kind, kind), kind, device)[0])


def _is_broadcast(source: Operand, shape: Shape) -> bool:
    """A GPU reads such an array item by item, or else none beside it would get wide loads."""
    return isinstance(source, Array) and (source.shape != shape or any(stride == 0 for stride in source.strides))


def _stretch_type(lifted: Type) -> Type:
    """By this name the engines know to keep steps and gradients in their tiles, and stretches only in registers."""
    return item_types.struct(((field.name, field.type, 0) for field in lifted.fields), "backward_stretch")


@algorithm
def _scan_of_steps(
    call: Call,
    current: tuple[Any, ...],
    neighbours: tuple[Any, ...],
    item_ndim: tuple[int, ...],
    operands: Type,
    step: Function,
    monoid: Monoid,
    finish: Function,
    gradients: Type,
    axis: int,
    reverse: bool,
    looks_ahead: bool,
) -> tuple[Any, ...]:
    """Runs against a scan along `axis` that had that `reverse`, whose order is meant by first, last and ahead.

    `step` takes a flat tuple of the type `operands`: an item of each of `current`; that of each of `neighbours` which
    comes before it, or after it if it `looks_ahead`, and is arbitrary if there is none; and whether the item is the
    first of its line, and the last. `finish` makes an item of the `gradients` of each running stretch.
    """
    values = Input(matrices.items_of((*current, *neighbours), item_ndim, "a step"))
    call.open([values], None, None, None)
    shape, axis, count = values.whole_shape(), fixed(axis), values.items.length
    cut = Cut(call, (axis, None, None), None) if len(shape) > 1 else None
    order = tuple(cut.axes if cut and cut.axes else range(len(shape)))
    width = size_of([shape[each] for each in order[order.index(axis) + 1 :]])
    first, last = _edges(count, shape[axis], width)[:: -1 if reverse else 1]

    members = [values.items.member(place) for place in range(len(current) + len(neighbours))]
    distance = layout.number(width if fixed(looks_ahead) != fixed(reverse) else -width)
    edge = last if looks_ahead else first
    beside = _native.zip(layout.POSITIONS.take(count), edge, distance).map(_edge_ops()[1])
    if count:
        for place, source in enumerate(values.source[: len(current)]):  # type: ignore[index]
            if call.device != CPU and _is_broadcast(source, shape):
                members[place] = members[place].trusted_permutation(layout.POSITIONS.take(count))
        members[len(current) :] = [
            _beside(each, beside, kind, not looks_ahead, call.device)
            for each, kind in zip(members[len(current) :], values.type.members[len(current) :], strict=True)
        ]
    stepping, given = bind(step, (fixed(operands),), None, call.device)
    assert given is not None
    lifted = bind(monoid[0], (promotion.computing(given),), None, call.device)[1]
    assert lifted is not None
    stretch, gradients = _stretch_type(lifted), fixed(gradients)
    lifting = bind(monoid[0], (promotion.computing(given),), stretch, call.device)[0]
    steps = _native.zip(*members, first, last).map(stepping).map(lifting)

    results, sink = cut.scanned(NEW, gradients, gradients) if cut else call.allocate(shape, gradients, values)
    assert sink is not None
    sink = sink.output_map(bind(finish, (stretch,), gradients, call.device)[0])
    fields = {"op": bind(monoid[1], (stretch, stretch), stretch, call.device)[0], "accumulator": stretch}
    if cut:
        call.run(
            _native.SEGMENTED_INCLUSIVE_SCAN, in_=steps, segments=cut.segments, out=sink, reverse=not reverse, **fields
        )
    elif reverse:
        call.run(_native.INCLUSIVE_SCAN, in_=steps, out=sink, **fields)
    else:
        call.run(_native.INCLUSIVE_SCAN, in_=steps.reverse(), out=sink.reverse(), **fields)
    return results  # type: ignore[no-any-return]


def scaled(slope: Any, cotangent: Any) -> Any:
    """A slope of 0 cuts off even an infinite or NaN cotangent, which may be another segment's."""
    return slope if slope == 0 else slope * cotangent


@lru_cache(maxsize=16)
def affine_monoid(kind: Type) -> Monoid:
    """For a state whose cotangent is one number of that type.

    A step is the cotangent of its result, then its slope in the state before it, then any other slopes. A stretch is
    the weight with which a cotangent that enters it reaches its end, the cotangent that it gathers by itself at that
    end, and the slopes of the step there. Weights are doubles, since they may leave the range where no cotangent does.
    """
    assert kind.dtype is not None
    number, double = kind.dtype.type, np.complex128 if kind.dtype.kind == "c" else np.float64

    def lift(step: Any) -> Any:
        return double(1), number(step[0]), step[1:]

    def join(later: Any, earlier: Any) -> Any:
        slope, weight = number(later[2][0]), earlier[0]
        entering = scaled(slope, later[1])
        arriving = entering if entering == 0 else number(scaled(weight, double(entering)))
        return scaled(weight, scaled(double(slope), later[0])), earlier[1] + arriving, earlier[2]

    return lift, join


_copied, _doubled = pullback(lambda v: v), pullback(lambda v: (v, v))


def zeros_like(tree: Any) -> Any:
    return _copied(tree, None)[0]


def general_monoid(f: Function, advance: Function, place: Function, pick: Function) -> Monoid:
    """For any state, in room that is linear in its size.

    A step is the operands of `advance`, whether it is the first of its segment, and its cotangent, which `place` puts
    in the structure of a state and `pick` takes out. A stretch is such a step for its earliest item, with the cotangent
    that the whole stretch gathers there; the total of its other items, and whether they have one; and whether one of
    them begins a segment. Since `f` is associative, one pullback at that total takes a cotangent through all of them.
    """
    back, step_back = pullback(f), pullback(advance)

    def lift(step: Any) -> Any:
        operands, is_first, cotangent = step
        return operands, is_first, cotangent, operands[1], False, False

    def joined(left: Any, has_left: Any, right: Any, has_right: Any) -> Any:
        return (f(left, right) if has_left else right) if has_right else left

    def join(later: Any, earlier: Any) -> Any:
        operands, is_first, cotangent, rest, has_rest, is_closed = earlier
        _, x, is_active, _ = later[0]
        is_closed = is_closed or later[1]
        if not is_closed:
            entering = pick(step_back(*later[0], place(later[2]))[0])
            if has_rest:
                entering = pick(back(advance(*operands), rest, place(entering))[0])
            cotangent = _doubled(cotangent, (cotangent, entering))[0]
        has_later = is_active or later[4]
        rest = joined(rest, has_rest, joined(x, is_active, later[3], later[4]), has_later)
        return operands, is_first, cotangent, rest, has_rest or has_later, is_closed or later[5]

    return lift, join
