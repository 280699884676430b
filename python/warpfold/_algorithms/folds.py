"""Reductions and scans that return arrays."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64, U64, Type
from warpfold._arrays.layout import Shape
from warpfold._arrays.libraries import empty_like
from warpfold._calls import accumulators, casting, operands, promotion, trial
from warpfold._calls.call import NEW, Call, Input, Ranks
from warpfold._calls.operands import Count, Operand, flag, shape_of
from warpfold._calls.segments import Cut, Cutting, is_cut
from warpfold._native import Array, Iter, Op
from warpfold._runtime.devices import device_number, stream_handle

_SCANS = {False: _native.INCLUSIVE_SCAN, True: _native.EXCLUSIVE_SCAN}
_SEGMENTED_SCANS = {False: _native.SEGMENTED_INCLUSIVE_SCAN, True: _native.SEGMENTED_EXCLUSIVE_SCAN}
_SEGMENTED_EXTREMES = {_native.ARG_MIN: _native.SEGMENTED_ARG_MIN, _native.ARG_MAX: _native.SEGMENTED_ARG_MAX}


class WholeCall:
    """What the calls on one sequence share: an input walked in C order, and an output that is given or made."""

    __slots__ = ("count", "device", "item", "items", "out", "run", "sink", "source", "stream")

    def __init__(
        self, source: Operand, out: Any, count: Count, device: object, stream: object, ranks: Ranks | None = None
    ) -> None:
        self.source, self.out, self.count = source, out, count
        self.run = _native.run if ranks is None else ranks.run
        self.stream = None if stream is None else stream_handle(stream)
        self.sink: Operand | None = None if out is None else operands.as_output(out)
        self.device = None if device is None else device_number(device)
        if type(source) is Array and count is None and (items := source.flat()) is not None:
            self.items, self.item = items, source.type
        else:
            items, self.item = operands.read(source, shape_of(source))
            self.items = operands.bounded(items, count)

    def output(self, shape: Shape, made: Type, written: Type, has_spare: bool = False) -> tuple[Any, Iter]:
        if self.sink is None:
            source = self.source
            like = source if type(source) is Array else operands.model(source, self.items, self.device)
            return operands.allocate(like, shape, made)
        if not has_spare:
            operands.check_size(self.sink, shape)
        return self.out, operands.write(self.sink, written)

    def try_operator(self, sink: Iter, op: Any, bound: Op, held: Type, **details: Any) -> None:
        fold = trial.Fold(op, bound, held, self.source, self.items.length, count=self.count, **details)
        trial.check(fold, self.items, sink, self.device, self.stream)

    def reduce(self, op: Any, init: Any, dtype: Any, accumulator: Any, reproducible: bool) -> Any:
        device = self.items.device if self.device is None else self.device
        bound, start, held, made = accumulators.folding(
            self.source, self.item, self.sink, device, op, init, dtype, accumulator
        )
        items, source = self.items, self.source
        if type(source) is Array and len(source.shape) > 1 and self.count is None:
            in_any_order = reproducible or promotion.is_exact(op, held)
            if in_any_order:
                items = source.items(None, _native.shared_order(source.shape, source))
        out, sink = self.output((), made, held)
        if not bound.is_in(trial.settled):
            self.try_operator(sink, op, bound, held, init=init)
        self.run(_native.REDUCE, self.device, self.stream, None, items, sink, bound, start, held, reproducible)
        return out

    def scan(self, op: Any, init: Any, dtype: Any, accumulator: Any, exclusive: bool, reverse: bool) -> Any:
        device = self.items.device if self.device is None else self.device
        bound, start, held, made = accumulators.folding(
            self.source, self.item, self.sink, device, op, init, dtype, accumulator
        )
        items = self.items
        out, sink = self.output((items.length,), made, held, self.count is not None)
        if not bound.is_in(trial.settled):
            self.try_operator(sink, op, bound, held, init=init, reverse=reverse)
        if reverse:
            items, sink = items.reverse(), sink.take(items.length).reverse()
        self.run(_SCANS[exclusive], self.device, self.stream, None, items, sink, bound, start, held)
        return out


class _Segmented(Cut):
    """A call on each row or segment of one input."""

    __slots__ = ("out", "source")

    def __init__(
        self, x: Any, cutting: Cutting, out: Any, count: Count, device: object, stream: object, is_scan: bool = False
    ) -> None:
        self.source = Input(x)
        if is_scan or count is not None:  # otherwise offsets bound an endless input
            self.source.take(count)
        super().__init__(Call([self.source], count, device, stream), cutting, count, out)
        self.out = NEW if out is None else out

    def _fold(self, op: Any, init: Any, dtype: Any, accumulator: Any) -> tuple[tuple[Any, ...], Type, Type]:
        """The fields from `op` to `inits`, the accumulator, and the type of a new result."""
        sink = None if self.out is NEW else operands.as_output(self.out)
        source, item, device = self.source.source, self.source.type, self.call.device
        bound, _, held, made = accumulators.folding(source, item, sink, device, op, init, dtype, accumulator, False)
        self.call.reach(bound)
        start, starts = self.starts(init, held)
        return (bound, start, held, starts), held, made

    def reduce(self, op: Any, init: Any, dtype: Any, accumulator: Any) -> Any:
        fields, held, made = self._fold(op, init, dtype, accumulator)
        out, sink = self.each_segment(self.out, held, self.source, made)
        if not fields[0].is_in(trial.settled):
            self.try_operator(sink, op, fields[0], held, init)
        self.run(_native.SEGMENTED_REDUCE, sink, *fields)
        return out

    def scan(self, op: Any, init: Any, dtype: Any, accumulator: Any, exclusive: bool, reverse: bool) -> Any:
        fields, held, made = self._fold(op, init, dtype, accumulator)
        out, sink = self.scanned(self.out, held, made)
        if not fields[0].is_in(trial.settled):
            self.try_operator(sink, op, fields[0], held, init, reverse)
        self.run(_SEGMENTED_SCANS[exclusive], sink, *fields, reverse)
        return out

    def arg_extreme(self, algorithm: int) -> Any:
        out, sink = self.each_segment(self.out, I64, self.source)
        self.run(algorithm, sink)
        return out


def _reduce_simply(x: Any, op: str) -> Any:
    """The commonest call, without the microsecond that handling options costs. None if `x` needs more."""
    source = operands.as_input(x)
    if type(source) is not Array or (items := source.flat()) is None:
        return None
    bound, held, made = accumulators.named_fold(op, source.type, None, None, None, None)
    if made is U64:
        made = casting.for_library(made, source.type, source)
    total = empty_like(source, made, ())
    _native.run(_native.REDUCE, None, None, None, items, total.items(), bound, None, held)
    return total.owner


def reduce(
    x: Any,
    op: Any = "add",
    init: Any = None,
    axis: int | None = None,
    *,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    reproducible: bool = False,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """`init op x[0] op x[1] ...` as a 0-d array. `op` must be associative, but need not commute.

    With `axis` or `offsets`, one result for each row or segment, and `init` may have a value for each.
    A `reproducible` sum is exact and rounded once, so it has the same bits in any order and on any device.
    """
    if reproducible is not False:
        reproducible = flag(reproducible, "reproducible")
    is_whole = axis is offsets is num_segments is None
    if is_whole and type(op) is str and init is out is dtype is accumulator is count is device is stream is None:
        total = None if reproducible else _reduce_simply(x, op)
        if total is not None:
            return total
    source = operands.as_input(x)
    if not is_whole and is_cut(source, shape_of(source), cutting := (axis, offsets, num_segments)):
        if reproducible:
            raise ValueError("reproducible=True is for the sum of a whole input, without an axis or offsets")
        return _Segmented(x, cutting, out, count, device, stream).reduce(op, init, dtype, accumulator)
    return WholeCall(source, out, count, device, stream).reduce(op, init, dtype, accumulator, reproducible)


def scan(
    x: Any,
    op: Any = "add",
    init: Any = None,
    axis: int | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    *,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The running reductions of `x`, as a 1-D array. `reverse` gives what flip, scan, flip would.

    With `axis` or `offsets`, each row or segment is scanned by itself, and `init` may have a value for each.
    """
    if exclusive is not False or reverse is not False:
        exclusive, reverse = flag(exclusive, "exclusive"), flag(reverse, "reverse")
    source = operands.as_input(x)
    if not (axis is offsets is num_segments is None) and is_cut(
        source, shape_of(source), (axis, offsets, num_segments)
    ):
        segmented = _Segmented(x, (axis, offsets, num_segments), out, count, device, stream, is_scan=True)
        return segmented.scan(op, init, dtype, accumulator, exclusive, reverse)
    return WholeCall(source, out, count, device, stream).scan(op, init, dtype, accumulator, exclusive, reverse)


def _arg_extreme(
    algorithm: int, x: Any, cutting: Cutting, out: Any, count: Count, device: object, stream: object
) -> Any:
    source = operands.as_input(x)
    if is_cut(source, shape_of(source), cutting):
        return _Segmented(x, cutting, out, count, device, stream).arg_extreme(_SEGMENTED_EXTREMES[algorithm])
    call = WholeCall(source, out, count, device, stream)
    out, sink = call.output((), I64, I64)
    _native.run(algorithm, call.device, call.stream, None, call.items, sink, None)
    return out


def argmin(
    x: Any,
    axis: int | None = None,
    *,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The position in C order of the first NaN, else of the first least item, as a 0-d int64 array; -1 if empty.

    With `axis` or `offsets`, the position within each row or segment.
    """
    return _arg_extreme(_native.ARG_MIN, x, (axis, offsets, num_segments), out, count, device, stream)


def argmax(
    x: Any,
    axis: int | None = None,
    *,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """As `argmin`, for the greatest item."""
    return _arg_extreme(_native.ARG_MAX, x, (axis, offsets, num_segments), out, count, device, stream)
