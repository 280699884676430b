"""Which items enter which results of a fold. Each kind can fold again, and can run the other way."""

from __future__ import annotations

from functools import cached_property
from math import prod
from typing import Any

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.folds import reduce, scan
from warpfold._algorithms.keyed import reduce_by_index
from warpfold._arrays.layout import Shape
from warpfold._gradients import trees
from warpfold._gradients.backward import Ops, is_array, positions, shape_of, type_of

FIRST, LAST, INSIDE = 1, 2, 4  # the bits of an item's mark


def padded(array: Any, extra: int) -> Any:
    """With further axes of length 1 at its end."""
    return array.reshape(shape_of(array) + (1,) * extra) if extra else array


class Spans:
    """The items have the `shape`. An array of them may have further axes, along which nothing is folded."""

    def __init__(self, ops: Ops, shape: Shape, like: Any) -> None:
        self.ops, self.shape, self.like = ops, shape, like

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        """As the call did. An `init` is one value."""
        raise NotImplementedError

    def transposed(self, values: Any, op: Any, init: Any) -> Any:
        """For each item, the fold of `values` at the results that it enters, or `init` if there is none."""
        raise NotImplementedError

    def to_winners(self, cotangent: Any, winners: Any, shape: Shape) -> Any:
        """Sums each result's cotangent at an item's position in C order, which counts from 1."""
        places = transform(lambda place: place - 1, winners, dtype=type_of(winners))
        return reduce_by_index(places, cotangent, size=prod(shape), drop=True).reshape(shape)

    def start_at_results(self, init: Any, item_shape: Shape) -> Any:
        """A call's `init`, such that it broadcasts to the results."""
        return init

    def sum_for_start(self, values: Any) -> Any:
        """Sums values at the results to a shape that `init` broadcasts to."""
        return values


class Groups(Spans):
    """Each item enters at most one result."""

    def spread(self, values: Any) -> Any:
        """Each item's result, or 0. It broadcasts to the items."""
        raise NotImplementedError

    def transposed(self, values: Any, op: Any, init: Any) -> Any:
        return trees.nested(values, map(self.spread, trees.leaves(values)))

    def to_winners(self, cotangent: Any, winners: Any, shape: Shape) -> Any:
        own = positions(self.ops, shape, self.like)
        return transform(lambda g, won, i: g if won == i + 1 else 0, self.spread(cotangent), self.spread(winners), own)


class Axes(Groups):
    def __init__(self, ops: Ops, shape: Shape, like: Any, axes: tuple[int, ...], keeps_dims: bool) -> None:
        super().__init__(ops, shape, like)
        self.axes, self.keeps_dims = axes, keeps_dims
        self.others = tuple(extent for axis, extent in enumerate(shape) if axis not in axes)
        self.kept = tuple(1 if axis in axes else extent for axis, extent in enumerate(shape))

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        return reduce(values, op, init, self.axes, keepdims=self.keeps_dims, **options)

    def spread(self, values: Any) -> Any:
        return values if self.keeps_dims else values.reshape(self.kept + shape_of(values)[len(self.others) :])


class Numbered(Groups):
    """`numbers` has the group of each item. Below 0 it counts from the end, unless the call `drops` such items."""

    def __init__(self, ops: Ops, like: Any, numbers: Any, size: int, drops: bool) -> None:
        super().__init__(ops, shape_of(numbers), like)
        self.numbers, self.size, self.drops = numbers, size, drops

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        return reduce_by_index(
            self.numbers, values, op, init, size=self.size, drop=self.drops, dtype=options.get("dtype")
        )

    def spread(self, values: Any) -> Any:
        row, least = shape_of(values)[1:], 0 if self.drops else -self.size
        if not self.size or not prod(row):
            return self.ops.zeros(self.shape + row, values)
        if not row:
            return transform(lambda k: values[k] if least <= k < len(values) else 0, self.numbers)
        table = values.reshape((self.size, prod(row)))
        numbers, columns = padded(self.numbers, len(row)), positions(self.ops, row, self.like)
        return transform(lambda k, j: table[k, j] if least <= k < len(table) else 0, numbers, columns)


class Segments(Numbered):
    """Of the first axis. `cutting` has the keywords that give them."""

    def __init__(self, ops: Ops, length: int, like: Any, offsets: Any, number: int | None) -> None:
        self.cutting = {"offsets": offsets, "num_segments": number, "axis": 0}
        if number is None:
            is_pair = isinstance(offsets, tuple) and len(offsets) == 2 and is_array(offsets[0])
            number = offsets[0].shape[0] if is_pair else (shape_of(offsets) or (len(offsets),))[0] - 1
        starts = ops.arange(number + 1, like)[1:]
        kind, zeros = type_of(starts), ops.zeros((length,), starts)
        counted = scan(zeros, "add", starts, dtype=kind, **self.cutting) if number else zeros
        super().__init__(ops, like, transform(lambda k: k - 1, counted, dtype=kind), number, drops=True)

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        return reduce(values, op, init, **self.cutting, **options)

    def marks(self, reverse: bool) -> Any:
        """An item outside all segments is both first and last."""
        numbers, (low, high) = self.numbers, (LAST, FIRST) if reverse else (FIRST, LAST)

        def mark(i: int) -> int:
            if numbers[i] < 0:
                return FIRST | LAST
            is_low, is_high = (
                i == 0 or numbers[i - 1] != numbers[i],
                i + 1 == len(numbers) or numbers[i + 1] != numbers[i],
            )
            return INSIDE + low * is_low + high * is_high

        return transform(mark, positions(self.ops, self.shape, self.like), dtype="uint8")


class Lines(Spans):
    """The prefixes along an axis, or within the `segments` of the first."""

    def __init__(
        self, ops: Ops, shape: Shape, like: Any, axis: int, segments: Segments | None, reverse: bool, exclusive: bool
    ) -> None:
        super().__init__(ops, shape, like)
        self.axis, self.segments, self.reverse, self.exclusive = axis, segments, reverse, exclusive
        self.cutting = {"axis": axis} if segments is None else segments.cutting

    @cached_property
    def whole(self) -> Groups:
        """With one result for each line."""
        return self.segments or Axes(self.ops, self.shape, self.like, (self.axis,), keeps_dims=False)

    @cached_property
    def marks(self) -> Any:
        return None if self.segments is None else padded(self.segments.marks(self.reverse), len(self.shape) - 1)

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        return scan(values, op, init, exclusive=self.exclusive, reverse=self.reverse, **self.cutting, **options)

    def transposed(self, values: Any, op: Any, init: Any) -> Any:
        start = init if self.exclusive else None
        return scan(values, op, start, exclusive=self.exclusive, reverse=not self.reverse, **self.cutting)

    def start_at_results(self, init: Any, item_shape: Shape) -> Any:
        own = shape_of(init)
        if prod(own) == 1 or own == item_shape:
            return init.reshape(()) if own and not item_shape else init
        if self.segments is None:
            others = self.shape[: self.axis] + self.shape[self.axis + 1 :]
        else:
            others = (self.segments.size, *self.shape[1:])
        return self.whole.spread(self.ops.broadcast_to(init, others + item_shape))

    def sum_for_start(self, values: Any) -> Any:
        return self.whole.fold(values, "add")

    def of_firsts(self, f: Any, *values: Any) -> Any:
        """For each line, `f` of its first item of `values`, which have the whole shape, or 0 if it has none."""
        if self.segments is not None:
            marks = padded(self.marks, len(shape_of(values[0])) - len(self.shape))
            return self.sum_for_start(transform(lambda v: f(*v[1:]) if v[0] & FIRST else 0, (marks, *values)))
        first = (*(slice(None),) * self.axis, slice(-1, None) if self.reverse else slice(0, 1))
        return self.sum_for_start(transform(f, *(each[first] if is_array(each) else each for each in values)))
