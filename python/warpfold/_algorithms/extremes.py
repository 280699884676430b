"""The positions of least and greatest items."""

from __future__ import annotations

from functools import cache
from typing import Any

from warpfold import _native
from warpfold._arrays import layout
from warpfold._arrays.item_types import BOOL, I64
from warpfold._arrays.layout import size_of
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import Axis, Condition, Count, Device, Integer, Offsets, Result, Sink, Source, Stream
from warpfold._calls.call import NEW, Call
from warpfold._calls.folding import Folded
from warpfold._calls.inputs import memory_order
from warpfold._calls.segments import Cut, Reducing
from warpfold._iterators import operands
from warpfold._native import CPU, Iter, Op

_SEGMENTED = {_native.ARG_MIN: _native.SEGMENTED_ARG_MIN, _native.ARG_MAX: _native.SEGMENTED_ARG_MAX}

# With fewer items, a second launch costs more than reading against the order of memory does.
_FEWEST_FOR_TWO_STEPS_ON_CPU, _FEWEST_FOR_TWO_STEPS_ON_GPU = 1 << 13, 1 << 20
_SHORTEST_ROW = 32

_WINNERS = """
int64_t position(int64_t first, int64_t place, int64_t step) { return first + place * step; }
bool is_found(int64_t place) { return place >= 0; }
"""


@cache
def _winner_ops() -> tuple[Op, Op]:
    return _native.function(I64, "position", [I64] * 3, _WINNERS), _native.function(BOOL, "is_found", [I64], _WINNERS)


def _axis_for_two_steps(call: Call, out: Any) -> int | None:
    """The longest axis of a large input that does not lie in C order."""
    shape = call.inputs[0].known_shape() if call.count is None else None
    if shape is None or len(shape) < 2 or memory_order(call.inputs, shape) is None:
        return None
    fewest = _FEWEST_FOR_TWO_STEPS_ON_CPU if call.device == CPU else _FEWEST_FOR_TWO_STEPS_ON_GPU
    if size_of(shape) < fewest:
        return None
    if out is not None and operands.stored_type(operands.as_output(out)) is not I64:
        return None  # only an arg-min checks that a narrower type holds every position
    axis = max(range(len(shape)), key=lambda each: shape[each])
    return axis if shape[axis] >= _SHORTEST_ROW else None


def _in_two_steps(call: Call, which: int, folded: Folded, axis: int, sink: Iter | None) -> None:
    """Each row along `axis` is searched as memory lies. Of the rows' winners, the first in C order wins a tie.

    Engines compare the positions of an input that has flags, where they may take those of another to ascend.
    """
    assert sink is not None
    cut = Cut(call, (axis, None, None), None, Reducing(keeps_dims=False, commutes=False))
    firsts = layout.positions(cut.shape, cut.others)
    winners, places = (call.allocate((firsts.length,), kind)[1] for kind in (call.inputs[0].type, I64))
    cut.run(_SEGMENTED[which], out_index=places, out=winners, **folded.where.fields())
    position, is_found = _winner_ops()
    step = layout.number(size_of(cut.shape[axis + 1 :]))
    call.run(
        _native.REDUCE,
        in_=_native.zip(winners, _native.zip(firsts, places, step).map(position)),
        flags=places.map(is_found),
        op=_native.first_extreme(which == _native.ARG_MIN),
        out=_native.zip(_native.discard(), sink),
    )


def _arg_extreme(call: Call, which: int, folded: Folded, out: Any) -> Any:
    if folded.cut is not None:
        result, sink = folded.cut.each_segment(NEW if out is None else out, I64, call.inputs[0])
        folded.cut.run(_SEGMENTED[which], out_index=sink, **folded.where.fields())
        return result
    result, sink = folded.one_result(out, I64, I64)
    if (axis := _axis_for_two_steps(call, out)) is None:
        call.run(which, in_=call.inputs[0].items, out_index=sink, **folded.where.fields())
    else:
        _in_two_steps(call, which, folded, axis, sink)
    return result


@algorithm
def argmin(
    call: Call,
    x: Source,
    axis: Axis | None = None,
    *,
    keepdims: bool = False,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The position in C order of the first NaN, else of the first least item, as a 0-d int64 array; -1 if empty.

    With `axis` or `offsets`, the position within each row or segment, in C order if there are several axes. Items that
    fail `where`, a mask or a condition on the item, keep their positions but never win.
    """
    reducing = Reducing.asked(keepdims, commutes=False)
    folded = Folded(call, x, where, (axis, offsets, num_segments), reducing, out, count, device, stream)
    return _arg_extreme(call, _native.ARG_MIN, folded, out)


@algorithm
def argmax(
    call: Call,
    x: Source,
    axis: Axis | None = None,
    *,
    keepdims: bool = False,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `argmin`, for the greatest item."""
    reducing = Reducing.asked(keepdims, commutes=False)
    folded = Folded(call, x, where, (axis, offsets, num_segments), reducing, out, count, device, stream)
    return _arg_extreme(call, _native.ARG_MAX, folded, out)
