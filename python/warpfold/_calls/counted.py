"""Calls whose results have a length that depends on the data."""

from __future__ import annotations

import sys
from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64, Type
from warpfold._calls import operands, promotion
from warpfold._calls.call import NEW, Call, Input, Ranks
from warpfold._iterators import DiscardIterator
from warpfold._native import Array, Iter
from warpfold._runtime.tuples import NamedTuple

# A short result is a view of the array that it was written to, unless that would pin this much more memory.
_MOST_SLACK = 8
_FEW_BYTES = 1 << 20


def number_in(array: Any) -> int:
    """Waits for an array of one integer."""
    view = Array(array)
    return int.from_bytes(view.read(), sys.byteorder, signed=view.type.kind[0] == "i")


def _leading(out: Any, length: int) -> Any:
    if isinstance(out, tuple):
        return tuple(_leading(member, length) for member in out)
    return out if out is None or isinstance(out, DiscardIterator) else out[:length]


class Room(NamedTuple):
    """An output that has room for the results, or is thought to."""

    out: Any
    sink: Iter
    like: Input
    made: Type | None  # its type, unless it is the caller's


class Tally(NamedTuple):
    out: Array
    sink: Iter


class CountedCall(Call):
    """Without an `out_count` it waits for the number of results, and cuts the outputs to that."""

    __slots__ = ("waits",)

    def __init__(
        self,
        inputs: list[Input | None],
        out_count: Any,
        count: object,
        device: object,
        stream: object,
        ranks: Ranks | None = None,
    ) -> None:
        super().__init__(inputs, count, device, stream, ranks)
        self.waits = out_count is None

    def tally(self, out_count: Any) -> Tally:
        if self.waits:
            own = _native.tally(self.device, None)
            return Tally(own, own.items())
        counter = Array(out_count)
        if counter.size != 1:
            raise ValueError(f"out_count must hold one number, not an array of shape {counter.shape}")
        return Tally(counter, operands.write(counter, I64))

    def room(self, out: Any, like: Input, kind: Type, dtype: Any = None, capacity: int | None = None) -> Room:
        """As `output`. A new one is as long as the first input, by default."""
        if out is NEW:
            made = kind if dtype is None else promotion.named_type(dtype)
            length = self.inputs[0].items.length if capacity is None else capacity
            return Room(*self.allocate((length,), made, like), like, made)
        sink = operands.as_output(out)
        for leaf in operands.leaves(sink) if self.waits else ():
            if not (len(leaf.shape) == 1 if isinstance(leaf, Array) else isinstance(leaf, DiscardIterator)):
                raise ValueError("only 1-D arrays in out can be cut to the result's length: pass out_count= too")
        return Room(out, operands.write(sink, kind), like, None)

    def number(self, tally: Array) -> int:
        """Waits for a tally that the call has written, and raises any fault that the call met."""
        return _native.read_tally(tally, self.stream)

    def cut(self, room: Room, length: int) -> Any:
        capacity = room.sink.length
        if length == capacity:
            return room.out
        if room.made is None or capacity <= _MOST_SLACK * length or capacity * room.made.size <= _FEW_BYTES:
            return _leading(room.out, length)
        out, sink = self.allocate((length,), room.made, room.like)
        self.run(_native.TRANSFORM, room.sink.take(length), sink)
        return out

    def results(self, tally: Tally, *rooms: Room) -> tuple[Any, ...]:
        if not self.waits:
            return tuple(room.out for room in rooms)
        length = self.number(tally.out)
        return tuple(self.cut(room, length) for room in rooms)
