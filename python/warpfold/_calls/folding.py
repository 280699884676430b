"""The input of a reduce, a scan or an arg-min, with the arguments that say which items meet."""

from __future__ import annotations

from typing import Any

from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Shape
from warpfold._calls.annotations import Count, Device, Stream
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input, follow_memory
from warpfold._calls.rows import SCALARS, rows_at_offsets
from warpfold._calls.segments import Cut, Cutting, Output, Reducing, is_cut
from warpfold._calls.where import Where


class Folded:
    """Opens the call. `reducing` is None for a scan, and `cut` is None for a call on one sequence."""

    __slots__ = ("call", "cut", "reducing", "where")

    def __init__(
        self,
        call: Call,
        x: Any,
        where: Any,
        cutting: Cutting,
        reducing: Reducing | None,
        out: Any,
        count: Count | None,
        device: Device | None,
        stream: Stream | None,
        takes_rows: bool = False,
    ) -> None:
        values = Input(x)
        self.call, self.reducing, self.where = call, reducing, Where(where, values, count is not None)
        has_segments = is_cut(values.source, values.shape, cutting, reducing is not None)
        rows = rows_at_offsets(values, cutting[0], count) if takes_rows and cutting[1] is not None else SCALARS
        if rows.shape:
            rows.take(values, count)
        elif reducing is None or count is not None or cutting[1] is None:  # otherwise offsets bound an endless input
            values.take(count)
        call.open([values, self.where.mask], count, device, stream)
        self.where.bind(call)
        self.cut = Cut(call, cutting, out, reducing, rows) if has_segments else None

    def one_result(self, out: Any, written: Type, made: Type, leading: Shape = ()) -> Output:
        call, values = self.call, self.call.inputs[0]
        shape = (1,) * len(values.whole_shape()) if self.reducing and self.reducing.keeps_dims else ()
        call.has_spare = False
        return call.output(NEW if out is None else out, leading + shape, written, values, made)

    def follow_memory(self) -> None:
        """For one sequence whose items may come in any order."""
        if self.call.count is None:
            follow_memory(self.call.inputs)
