"""Cuts a call's inputs into the rows along an axis, or at offsets, and makes outputs to match."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, layout
from warpfold._arrays.item_types import F64, I64, Type
from warpfold._arrays.layout import Axes, Shape, broadcasts_to, size_of
from warpfold._calls import arguments, axes, casting, promotion, trial
from warpfold._calls.annotations import Axis, Integer
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input, free_arrays, memory_order, row
from warpfold._calls.rows import SCALARS, Rows
from warpfold._iterators import operands
from warpfold._iterators.operands import Operand
from warpfold._native import CPU, ENDLESS, Array, Iter, Op, Segments
from warpfold._runtime.tracing import index, recorded, value_of
from warpfold._runtime.tuples import NamedTuple

Cutting = tuple[Axis | None, Any, Integer | None]  # the arguments `axis`, `offsets` and `num_segments`
Output = tuple[Any, Iter | None]  # what the caller gets, and where it is written

_INTEGERS = (int, np.integer)

# What lies before the first offset and after the last. A double holds any offset closely enough to clamp it.
_MARGIN = """
static int64_t clamped(double offset, int64_t n) { return offset < 0 ? 0 : offset < n ? (int64_t)offset : n; }
int64_t begin(int64_t side, double offset, int64_t n, int64_t row) { return side ? clamped(offset * row, n) : 0; }
int64_t length(int64_t side, double offset, int64_t n, int64_t row) {
    return side ? n - clamped(offset * row, n) : clamped(offset * row, n);
}
"""


def _shape_under_iterators(source: Operand) -> Shape | None:
    """That of the arrays that they walk whole, if those have several axes."""
    shapes = operands.shapes_under_iterators(source)
    if len(shapes) > 1:
        raise ValueError(f"an axis needs one shape, but the arrays under the iterators have {sorted(value_of(shapes))}")
    return shapes.pop() if shapes else None


class Reducing(NamedTuple):
    """For a call with one result for each row, which may run along several axes."""

    keeps_dims: bool
    commutes: bool  # or else a row's items come in C order

    @classmethod
    def asked(cls, keepdims: Any, commutes: bool) -> Reducing:
        return cls(arguments.flag(keepdims, "keepdims"), commutes)


def is_cut(source: Operand, shape: Shape | None, cutting: Cutting, takes_several: bool = False) -> bool:
    """Whether the arguments ask for anything but one sequence. `shape` is `shape_of(source)`."""
    axis, offsets, num_segments = cutting
    if offsets is None and num_segments is not None:
        raise TypeError("num_segments needs offsets")
    if axis is None:
        return offsets is not None
    if shape is None and offsets is None:
        shape = _shape_under_iterators(source)
    rank = 1 if shape is None else len(shape)
    along = axes.named(axis, rank, takes_several)
    if offsets is not None and not along:
        raise ValueError("offsets cut an axis, but axis names none")
    return len(along) < rank or offsets is not None


class Cut:
    """Inputs and outputs are walked in the order of `axes`, in which `segments` finds the items.

    A segment runs `along` some axes, and the segments follow each other in the order of the `others`.
    """

    __slots__ = (
        "along",
        "axes",
        "call",
        "keeps_dims",
        "number",
        "offsets",
        "others",
        "rows",
        "segments",
        "shape",
        "sides",
    )

    def __init__(
        self,
        call: Call,
        cutting: Cutting,
        out: Any,
        reducing: Reducing | None = None,
        rows: Rows = SCALARS,
        in_c_order: bool = False,
    ) -> None:
        axis, offsets, num_segments = cutting
        self.call, self.keeps_dims = call, reducing is not None and reducing.keeps_dims
        self.rows = rows  # what each item of the first input is, where offsets cut it
        self.axes: Axes = None
        self.along: tuple[int, ...] = (0,)
        self.others: tuple[int, ...] = ()
        self.offsets: Iter | None = None  # unless there are begins and ends, or none
        self.number: int | None = None  # of segments, where offsets give them
        self.sides: list[Operand] = []  # the offsets, or the begins and the ends
        shape = next((each.shape for each in call.inputs if each.shape is not None), None)
        if offsets is not None:
            if shape is not None and len(shape) != 1 and not rows.shape:
                raise ValueError(f"offsets need a 1-D input, but it has the shape {shape}: flatten it")
            if self.keeps_dims:
                raise ValueError("keepdims is for an axis: offsets give one result for each segment")
            self.shape: Shape = (rows.number(call.inputs[0]), *rows.shape)
            self.segments = self._at_offsets(offsets, num_segments)
        elif call.count is not None:
            raise ValueError("count needs a 1-D input, or axis=None")
        else:
            shape = shape or _shape_under_iterators(tuple(each.source for each in call.inputs))
            self.shape = shape or (call.inputs[0].items.length,)
            self.along = axes.named(axis, len(self.shape), reducing is not None)
            order = tuple(range(len(self.shape))) if in_c_order else self._best_order(out)
            self.segments = self._along_axes(order, reducing is not None and reducing.commutes)

    def _best_order(self, out: Any) -> tuple[int, ...]:
        """That of memory, unless an iterator or a library of results is tied to C order."""
        order = memory_order(self.call.inputs, self.shape)
        if order is not None and not operands.has_order(operands.as_output(out)):
            arrays = free_arrays(self.call.inputs, self.shape) or ()
            if all(array.library in arguments.TRANSPOSABLE for array in arrays):
                return order
        return tuple(range(len(self.shape)))

    def _along_axes(self, order: tuple[int, ...], commutes: bool) -> Segments:
        outer, inner = axes.around(self.along, order, self.shape)
        along = tuple(axis for axis in order if axis in self.along) if commutes else self.along
        self.others, self.axes = outer + inner, _unless_sorted(outer + along + inner)
        if self.axes is not None:
            for each in self.call.inputs:
                each.walk(self.shape, self.axes)
        matrices, rows, columns = (size_of([self.shape[axis] for axis in part]) for part in (outer, along, inner))
        return (
            _native.row_segments(matrices, rows) if columns == 1 else _native.column_segments(matrices, rows, columns)
        )

    def _read_offsets(self, given: Any) -> Iter:
        if isinstance(given, (list, range, tuple)):
            given = _listed_offsets(given)
        side = row(given, "offsets")
        self.call.inputs.append(side)  # which gives results a library if the items have none
        self.sides.append(side.source)
        return self._beside_input(side.items, "offsets")

    def _at_offsets(self, given: Any, number: Integer | None) -> Segments:
        if isinstance(given, _INTEGERS):
            raise TypeError(
                "offsets cannot be one number: for segments of one length, reshape the input and pass axis="
            )
        is_pair = isinstance(given, tuple) and _is_pair(given)
        sides = [self._read_offsets(side) for side in (given if is_pair else (given,))]
        extra = 0 if is_pair else 1
        if number is None:
            lengths = [side.length for side in sides if side.length != ENDLESS]
            if not lengths:
                raise ValueError("nothing gives the number of segments: pass num_segments=")
            if lengths[0] != lengths[-1]:
                raise ValueError(f"there are {sides[0].length} begins, but {sides[1].length} ends")
            number = lengths[0] - extra
            if number < 0:
                raise ValueError("offsets is empty, but n segments need n + 1")
        elif index(number) < 0:
            raise ValueError(f"num_segments is {number}, which is negative")
        elif (fewest := min(side.length for side in sides)) < number + extra:
            raise ValueError(f"num_segments is {number}, which needs {number + extra} offsets, but there are {fewest}")
        self.number = index(number)
        sides = [side.take(self.number + extra) for side in sides]
        if is_pair:
            return _native.range_segments(*sides)
        self.offsets = sides[0]
        return _native.offset_segments(self.offsets)

    def _beside_input(self, items: Iter, name: str) -> Iter:
        """A silent copy would wait for the GPU, and could not be captured in a graph."""
        self.call.reach(items)
        if items.device is not None and (items.device == CPU) != (self.call.device == CPU):
            own, other = ("host", "GPU") if items.device == CPU else ("GPU", "host")
            raise ValueError(f"{name} is on the {own}, but the input is on the {other}: pass an array on that device")
        return items

    def _results(self, k: int | None) -> tuple[Shape, Axes]:
        """The layout of one result for each segment, or of `k`."""
        if self.number is not None:
            return (self.number, *self.rows.shape) if k is None else (self.number, k), None
        if k is None and not self.keeps_dims:
            kept = sorted(self.others)
            return tuple(self.shape[axis] for axis in kept), _unless_sorted(tuple(map(kept.index, self.others)))
        own = 1 if k is None else k
        shape = tuple(own if axis in self.along else extent for axis, extent in enumerate(self.shape))
        return shape, self.axes if k is not None or _unless_sorted(self.others) else None

    def _output(
        self, out: Any, shape: Shape, order: Axes, kind: Type, like: Input, dtype: Any, has_spare: bool = False
    ) -> Output:
        if out is NEW:
            return self.call.allocate(shape, kind if dtype is None else promotion.named_type(dtype), like, order)
        if out is None:
            return None, None
        sink = operands.as_output(out)
        for array in operands.arrays(sink):
            if array.shape != shape and not (has_spare and len(array.shape) == 1):
                raise ValueError(f"out has the shape {array.shape}, but the result has {shape}")
        return out, casting.write(sink, kind, order)

    def each_segment(self, out: Any, kind: Type, like: Input, dtype: Any = None, k: int | None = None) -> Output:
        """As `Call.output`, for one result of each segment, or `k`."""
        return self._output(out, *self._results(k), kind, like, dtype)

    def each_segment_along(self, leading: Shape, out: Any, kind: Type, like: Input) -> Output:
        """The same for further axes, which come first, with one result of each segment at each of their places."""
        shape, order = self._results(None)
        if order is not None:
            order = (*range(len(leading)), *(len(leading) + axis for axis in order))
        return self._output(out, leading + shape, order, kind, like, None)

    def each_item(
        self, out: Any, kind: Type, like: Input, outside: Iter, dtype: Any = None, narrows: bool = False
    ) -> Output:
        """As `Call.output`, in the input's shape. A new one holds the items of `outside` where there is no segment.

        If it `narrows`, those are known to fit `dtype` though not all of their type would.
        """
        made, sink = self._output(out, self.shape, self.axes, kind, like, dtype, self.call.has_spare)
        if out is NEW and self.number is not None and self.rows.length:
            assert sink is not None
            gaps = arguments.converting(sink, kind) if narrows else sink
            self._fill_gaps(gaps, outside.take(sink.length) if outside.length == ENDLESS else outside, self.rows.length)
        return made, sink

    def each_row(self, out: Any, values: Input, rows: Rows) -> Output:
        """`each_item` for values that have a row for each item of the first input. The cut is in C order."""
        made, sink = self._output(out, self.shape + rows.shape, None, values.type, values, None)
        if out is NEW and self.number is not None and rows.length:
            assert sink is not None
            self._fill_gaps(sink, values.items, rows.length)
        return made, rows.written(sink, size_of(self.shape))

    def _fill_gaps(self, sink: Iter, outside: Iter, row_length: int) -> None:
        """Whatever their order, successive offsets cover all from the first to the last. Begins and ends may not."""
        if self.offsets is None:
            self.call.run(_native.TRANSFORM, in_=outside, out=sink)
            return
        first_and_last = _native.counting(I64, bytes(I64.size), host_values.pack(I64, self.number)).take(2)
        outermost = self.offsets.permutation(first_and_last)
        sides = _native.zip(layout.POSITIONS, outermost, layout.number(sink.length), layout.number(row_length))
        begins, lengths = map(sides.map, _margin_ops())
        # Margins overlap only where offsets fall, and the call reports that, so they need no search.
        ranges = {"lengths": lengths, "in_offsets": begins, "out_offsets": begins, "allow_overlaps": True}
        self.call.run(_native.COPY_RANGES, in_=outside, out=sink, **ranges)

    def scanned(self, out: Any, kind: Type, made: Type) -> Output:
        """`each_item` for a scan, whose result is zero outside the segments."""
        return self.each_item(out, kind, self.call.inputs[0], _native.constant(made, bytes(made.size)), made)

    def run(self, algorithm: int, **fields: Any) -> None:
        if self.rows.shape:
            fields["row_length"] = self.rows.field()
        if not self.rows.length:
            fields["out"] = _native.discard()
        if not self.rows.length and "op" in fields:  # a fold has these for each item, and there are none
            fields |= {"flags": None, "inits": None}
        items = self.rows.read(self.call.inputs[0], self.shape[0])
        self.call.run(algorithm, in_=items, segments=self.segments, **fields)

    def try_operator(
        self,
        sink: Iter | None,
        op: Any,
        bound: Op,
        held: Type,
        init: Any,
        passing: trial.Passing | None,
        reverse: bool = False,
    ) -> None:
        rows = trial.Rows(self.shape, self.along) if self.number is None else trial.Offsets(self.sides, self.number)
        values, shape = self.call.inputs[0], self._results(None)[0]
        length = self.rows.number(values)
        fold = trial.Fold(op, bound, held, values.source, length, init, self.call.count, rows, reverse, shape, passing)
        self.call.try_operator(fold._replace(row_length=self.rows.length), values.items, sink)

    def starts(self, init: Any, kind: Type) -> tuple[Iter | None, Iter | None]:
        """The fields `init` and `inits`."""
        if init is None:
            return None, None
        if promotion.is_several(init, kind):
            return None, self._inits(init, kind)
        return promotion.one_value(init, kind, "init"), None

    def _inits(self, init: Any, kind: Type) -> Iter:
        if not promotion.is_several(init, kind):
            value = promotion.one_value(init, kind, "init")
            return value if value.length == ENDLESS else value.permutation(operands.ZEROS)
        if isinstance(init, tuple):
            return _native.zip(*[self._inits(each, field.type) for each, field in zip(init, kind.fields, strict=True)])
        array = Array(init)
        shape, order = self._results(None)
        if not broadcasts_to(array.shape, shape):
            unit = "row" if self.number is None else "segment"
            raise ValueError(f"init has the shape {array.shape}, but one value for each {unit} has {shape}")
        promotion.check_fits(array, kind, "init")
        return self._beside_input(array.items(shape, order), "init")


def _unless_sorted(order: tuple[int, ...]) -> Axes:
    return None if list(order) == sorted(order) else order


def _is_pair(offsets: tuple[Any, ...]) -> bool:
    """Whether it is `(begins, ends)`. `len` itself would tie the recipe to one number of offsets."""
    return recorded(len)(offsets) == 2 and not all(isinstance(each, _INTEGERS) for each in offsets)


@recorded
def _listed_offsets(given: Any) -> np.ndarray[Any, Any]:
    if not all(issubclass(kind, _INTEGERS) for kind in set(map(type, given))):
        raise TypeError("offsets must be an array, an iterator, a list of integers, or the tuple (begins, ends)")
    return np.array(given, np.int64)


@cache
def _margin_ops() -> tuple[Op, ...]:
    return tuple(_native.function(I64, name, [I64, F64, I64, I64], _MARGIN) for name in ("begin", "length"))
