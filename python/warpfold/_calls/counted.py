"""Results whose length depends on the data."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64, Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._arrays.sketches import Sketch
from warpfold._calls import casting, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._iterators import DiscardIterator, operands
from warpfold._native import Array, Iter
from warpfold._runtime.tracing import value_of
from warpfold._runtime.tuples import NamedTuple


@algorithm
def _copy_leading(call: Call, x: Any, count: int, stream: int | None) -> Any:
    source = Input(x)
    shape = (count, *source.whole_shape()[1:])
    source.take(size_of(shape))
    call.open([source], count, None, stream)
    out, sink = call.allocate(shape, source.type)
    call.run(_native.TRANSFORM, in_=source.items, out=sink)
    return out


class Room(NamedTuple):
    """An output that has room for the results, or is thought to."""

    out: Any  # Arrays if it is new, and else the caller's
    sink: Iter
    is_new: bool


class Tally(NamedTuple):
    array: Array
    sink: Iter


class Counting:
    """Without an `out_count` the call waits for the number of results, and cuts the outputs to that."""

    def __init__(self, call: Call, out_count: Any) -> None:
        self.call, self.waits = call, out_count is None

    def tally(self, out_count: Any) -> Tally:
        if self.waits:
            model = self.call.model()
            device = model.device if isinstance(model, Array) else model
            stand_in = Array(Sketch((), I64, None, "other", device))
            counter = self.call.trace.allocation(_native.tally, device, None, stand_in=stand_in)
        elif (counter := Array(out_count)).size != 1:
            raise ValueError(f"out_count must hold one number, not an array of shape {counter.shape}")
        return Tally(counter, counter.items())

    def room(
        self, out: Any, like: Input, kind: Type, dtype: Any = None, capacity: int | None = None, row_shape: Shape = ()
    ) -> Room:
        """As `Call.output`. A new one is as long as the first input, by default."""
        if out is NEW:
            kind = kind if dtype is None else promotion.named_type(dtype)
            capacity = self.call.inputs[0].items.length if capacity is None else capacity
            made = self.call.empty((capacity, *row_shape), kind, like)
            return Room(made, operands.write(made, kind), True)
        sink = operands.as_output(out)
        for array in operands.arrays(sink) if row_shape else ():
            if array.shape[1:] != row_shape:
                raise ValueError(f"out has the shape {array.shape}, but each result is a row of the shape {row_shape}")
        for leaf in operands.leaves(sink) if self.waits else ():
            if not (
                len(leaf.shape) == 1 + len(row_shape) if isinstance(leaf, Array) else isinstance(leaf, DiscardIterator)
            ):
                raise ValueError("only 1-D arrays in out can be cut to the result's length: pass out_count= too")
        return Room(out, casting.write(sink, kind), False)

    def number(self, tally: Tally) -> int:
        """Waits for a tally that the call has written, and raises any fault that the call met."""
        number: int = self.call.trace.effect(_native.read_tally, tally.array, self.call.stream, stand_in=0)
        return number

    def _cut(self, out: Any, length: int | None, is_new: bool) -> Any:
        if isinstance(out, tuple):
            return tuple(self._cut(member, length, is_new) for member in out)
        if length is None:
            return out.owner if is_new else out
        if out is None or isinstance(out, DiscardIterator):
            return out
        array = out if is_new else Array(out)
        stand_in = Sketch((None, *value_of(array.shape)[1:]), array.type, None, array.library, value_of(array.device))
        copy = _copy_leading if is_new else None
        return self.call.trace.effect(_native.cut, array, length, copy, self.call.stream, stand_in=stand_in)

    def cut(self, room: Room, length: int | None) -> Any:
        """What the caller gets: all of it without a `length`."""
        return self._cut(room.out, length, room.is_new)

    def results(self, tally: Tally, *rooms: Room) -> tuple[Any, ...]:
        length = self.number(tally) if self.waits else None
        return tuple(self.cut(room, length) for room in rooms)
