"""The rules of the folds: they sort out a call's arguments, and give each operator its own backward pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.groups import unique
from warpfold._algorithms.ranges import repeat
from warpfold._algorithms.selection import run_length_encode
from warpfold._calls import axes
from warpfold._calls.aggregates import is_several, name_of
from warpfold._calls.promotion import computing
from warpfold._calls.trial import associative
from warpfold._gradients import aggregates, recurrences, scans, trees, windows
from warpfold._gradients.backward import (
    Backward,
    Unsupported,
    arguments,
    broadcast,
    is_array,
    leading_shape,
    positions,
    shape_of,
    type_of,
)
from warpfold._gradients.spans import Axes, Groups, Lines, Numbered, Segments, Spans, padded
from warpfold._operators.binding import OpKind, builtin_kind
from warpfold._operators.derivatives import pullback
from warpfold._runtime.tuples import NamedTuple
from warpfold._staging import Staged

_BUILT_IN = {OpKind.PLUS: "add", OpKind.MINIMUM: "min", OpKind.MAXIMUM: "max", OpKind.MULTIPLIES: "mul"}
_COUNTING = ("count", "argmin", "argmax")


def _name(op: Any) -> str | None:
    """None for an operator that must be differentiated."""
    kind = builtin_kind(op)
    return name_of(op) if kind is None else _BUILT_IN.get(kind, "count")


def _operators(op: Any) -> Sequence[Any]:
    return op if is_several(op) else (op,)


def check_fold(given: SimpleNamespace) -> None:
    for op in _operators(given.op):
        if _name(op) is None:
            pullback(op)


def check_groups(given: SimpleNamespace) -> None:
    for name in ("where", "key_range"):
        if getattr(given, name, None) is not None:
            raise Unsupported(f"with {name}=")
    check_fold(given)  # first, since what is no operator at all has its own error
    if any(_name(op) in (None, "mul") for op in _operators(given.op)):
        raise Unsupported("by a product or a function: sort the values, and reduce with offsets")


def _names(staged: Staged, arrays: Sequence[Any]) -> tuple[set[str | None], bool]:
    """Those of the operators, and whether a condition reads the items."""
    given = arguments(staged, arrays)
    where = getattr(given, "where", None)
    return set(map(_name, _operators(given.op))), not (where is None or isinstance(where, bool) or is_array(where))


def unread_by_reduce(staged: Staged, arrays: Sequence[Any], _: set[str]) -> tuple[str, ...]:
    names, has_condition = _names(staged, arrays)
    return ("results", "x", "values") if names <= {"add", "mean", *_COUNTING} and not has_condition else ("results",)


def unread_by_scan(staged: Staged, arrays: Sequence[Any], needed: set[str]) -> tuple[str, ...]:
    return () if _names(staged, arrays)[0] & {None, "mul"} else unread_by_reduce(staged, arrays, needed)


def unread_by_recurrence(staged: Staged, arrays: Sequence[Any], needed: set[str]) -> tuple[str, ...]:
    return ("b",) if "a" in needed else ("b", "results")


class _Part(NamedTuple):
    """One operator of a call. `x` and `init` have the same structure as `places`, those of its results."""

    op: Any
    x: Any
    item_ndim: Any
    init: Any
    places: Any
    sketched: Any


def _parts(call: Backward, x: Any, places: Any) -> Iterator[_Part]:
    """A tuple of operators has one for each, and a built-in one for each member of a tuple."""
    given = call.given

    def split(op: Any, x: Any, ndim: Any, init: Any, places: Any, sketched: Any) -> Iterator[_Part]:
        if not is_several(op) and (_name(op) is None or not isinstance(x, tuple)):
            yield _Part(op, x, ndim, init, places, sketched)
            return
        for k, own in enumerate(places):
            pick = [each[k] if isinstance(each, tuple) else each for each in (x, ndim, init)]
            yield from split(op[k] if is_several(op) else op, *pick, own, sketched[k] if is_several(op) else op)  # type: ignore[call-arg]

    sketched = call.sketched().op if any(is_captured for _, is_captured in call.staged.sources) else given.op
    parts = split(given.op, x, getattr(given, "item_ndim", 0), getattr(given, "init", None), places, sketched)
    return (each for each in parts if any(call.cotangents[k] is not None for k in trees.leaves(each.places)))


def _items_shape(call: Backward) -> tuple[int, ...]:
    x = call.given.x
    return leading_shape(trees.leaves(x), trees.for_leaves(x, call.given.item_ndim))


def _like(call: Backward) -> Any:
    return next(each for each in call.cotangents if each is not None)


def _passes(call: Backward) -> Any:
    given = call.given
    if given.where is None or given.where is True:
        return None
    if isinstance(given.where, bool):
        return call.ops.zeros((), _like(call))
    return given.where if is_array(given.where) else transform(given.where, given.x, item_ndim=given.item_ndim)


class _Arrangement:
    """Puts the items where one axis runs through all of `along`, in C order, and puts their gradients back."""

    def __init__(self, call: Backward, shape: tuple[int, ...], along: tuple[int, ...]) -> None:
        self.ops, self.given_shape, self.along, self.is_same = call.ops, shape, along, len(along) == 1
        others = tuple(extent for axis, extent in enumerate(shape) if axis not in along)
        self.unmerged, self.ends = others + tuple(shape[axis] for axis in along), tuple(range(len(others), len(shape)))
        self.shape = shape if self.is_same else (*others, prod(shape[axis] for axis in along))
        self.axis = along[0] if self.is_same else len(others)

    def arranged(self, values: Any, ndim: int) -> Any:
        if self.is_same or not is_array(values) or isinstance(values, tuple | np.generic):
            return values
        item = shape_of(values)[len(shape_of(values)) - ndim :]
        whole = self.ops.broadcast_to(values, self.given_shape + item)
        return self.ops.moveaxis(whole, self.along, self.ends).reshape(self.shape + item)

    def restored(self, gradient: Any) -> Any:
        if self.is_same:
            return gradient
        whole = gradient.reshape(self.unmerged + shape_of(gradient)[len(self.shape) :])
        return self.ops.moveaxis(whole, self.ends, self.along)


def _segments(call: Backward, shape: tuple[int, ...]) -> Segments | None:
    given = call.given
    return (
        None if given.offsets is None else Segments(call.ops, shape[0], _like(call), given.offsets, given.num_segments)
    )


def _along(call: Backward, shape: tuple[int, ...]) -> tuple[int, ...]:
    if call.given.offsets is not None:
        return (0,)
    return tuple(range(len(shape))) if call.given.axis is None else axes.named(call.given.axis, len(shape), True)


def _item_shape(values: Any, ndim: int) -> tuple[int, ...]:
    return shape_of(values)[len(shape_of(values)) - ndim :]


def _start(call: Backward, init: Any, item_shape: tuple[int, ...], spans: Spans) -> Any:
    """One leaf of `init`, such that it broadcasts to the results."""
    if isinstance(init, list | tuple):
        return _listed(call, init)
    return spans.start_at_results(init, item_shape) if is_array(init) and not isinstance(init, np.generic) else init


def _by_aggregate(call: Backward, part: _Part, spans: Spans, x: Any, passes: Any, item: tuple[int, ...]) -> Any:
    """The gradient of `x`, each of whose items has the shape `item`."""
    init = _start(call, part.init, item, spans) if part.init is not None and _name(part.op) != "add" else None
    name, passes = _name(part.op), None if passes is None else padded(passes, len(item))
    column = aggregates.Column(spans, spans.shape + item, x, passes, init, call.cotangents[part.places])
    of_x, of_init = aggregates.gradients(str(name), column)
    if call.wants(part.init):
        call.give(part.init, spans.sum_for_start(of_init))
    return of_x


def _by_aggregate_in_order(call: Backward, part: _Part, order: _Arrangement, spans: Spans, passes: Any) -> None:
    x = None if _name(part.op) in ("add", "mean") else order.arranged(part.x, part.item_ndim)
    call.give(part.x, order.restored(_by_aggregate(call, part, spans, x, passes, _item_shape(part.x, part.item_ndim))))


def _listed(call: Backward, entries: Any) -> Any:
    """The framework's array for a nested list."""
    table = np.array(entries, float)
    numbers = tuple(map(float, table.flat))
    like = _like(call)
    return transform(lambda k: numbers[k], positions(call.ops, table.shape, like), dtype=computing(type_of(like)))


def _product(a: Any, b: Any) -> Any:
    return a * b


class _Leaves(NamedTuple):
    """A part that is differentiated, with a list for each of its trees."""

    f: Any
    sketched: Any
    x: list[Any]
    init: list[Any] | None
    ndims: list[int]
    cotangents: list[Any]
    wanted: scans.Wanted


def _leaves(call: Backward, part: _Part) -> _Leaves:
    x, is_product = trees.leaves(part.x), _name(part.op) == "mul"
    ndims = trees.for_leaves(part.x, part.item_ndim)
    init = None if part.init is None else trees.for_leaves(part.x, part.init)
    wanted = scans.Wanted(
        [place for place, each in enumerate(x) if call.wants(each)],
        [place for place, each in enumerate(init or ()) if call.wants(each)],
        () if is_product else call.captured,
    )
    f, sketched = (_product, _product) if is_product else (part.op, part.sketched)
    return _Leaves(f, sketched, x, init, ndims, [call.cotangents[k] for k in trees.leaves(part.places)], wanted)


def _through_scan(
    call: Backward, part: _Part, order: _Arrangement, lines: Lines, passes: Any, groups: Groups | None = None
) -> None:
    """A reduce, which has its `groups`, scans again, and gives its cotangents to the last result of each line."""
    own = _leaves(call, part)
    if not any(own.wanted):
        return
    x = [order.arranged(each, ndim) for each, ndim in zip(own.x, own.ndims, strict=True)]
    items = [_item_shape(each, ndim) for each, ndim in zip(own.x, own.ndims, strict=True)]
    passes, cotangents, given_init = order.arranged(passes, 0), own.cotangents, own.init
    if groups is None:
        y = [call.results[k] for k in trees.leaves(part.places)]
    else:
        if isinstance(groups, Axes) and groups.keeps_dims:
            cotangents = [_without_kept(each, item, groups) for each, item in zip(cotangents, items, strict=True)]
            given_init = given_init and [
                _without_kept(each, item, groups) for each, item in zip(given_init, items, strict=True)
            ]
        options = {"where": passes, "item_ndim": trees.nested(part.x, own.ndims), "accumulator": call.given.accumulator}
        start = given_init and trees.nested(part.x, given_init)
        y = trees.leaves(lines.fold(trees.nested(part.x, x), associative(part.op), start, **options))
    seeds = [each if each is None or groups is None else lines.whole.spread(each) for each in cotangents]
    init = given_init and [_start(call, each, item, lines) for each, item in zip(given_init, items, strict=True)]
    job = scans.Scan(own.f, part.places, x, y, init, passes, lines)
    of_x, of_init, of_captured = scans.scan_gradients(job, seeds, own.wanted, own.sketched, groups is not None)
    for place, gradient in zip(own.wanted.x, of_x, strict=True):
        call.give(own.x[place], order.restored(gradient))
    for place, gradient in zip(own.wanted.init, of_init, strict=True):
        if groups is not None and cotangents[place] is not None:
            gradient = _with_empty_lines(gradient, cotangents[place], lines)
            gradient = gradient.reshape(shape_of(own.cotangents[place]))
        elif isinstance(groups, Axes) and groups.keeps_dims:
            gradient = gradient.reshape(groups.kept + items[place])
        call.give((own.init or ())[place], gradient)
    for each, gradient in zip(own.wanted.captured, of_captured, strict=True):
        call.give(each, gradient)


def _without_kept(values: Any, item: tuple[int, ...], groups: Axes) -> Any:
    """What has a value for each result, without the axes that `keepdims` kept."""
    if not is_array(values) or len(shape_of(values)) <= len(item):
        return values
    return groups.ops.broadcast_to(values, groups.kept + item).reshape(groups.others + item)


def _with_empty_lines(gradient: Any, cotangent: Any, lines: Lines) -> Any:
    """The total of an empty line is `init` itself."""
    if lines.segments is None:
        return gradient if lines.shape[lines.axis] else cotangent
    lengths = lines.segments.fold(lines.segments.numbers, "count")
    return transform(
        lambda own, g, n: own if n else g, gradient, cotangent, padded(lengths, len(shape_of(gradient)) - 1)
    )


def scan_backward(call: Backward) -> None:
    given, shape, passes = call.given, _items_shape(call), _passes(call)
    order = _Arrangement(call, shape, _along(call, shape))
    lines = Lines(
        call.ops, order.shape, _like(call), order.axis, _segments(call, shape), given.reverse, given.exclusive
    )
    for part in _parts(call, given.x, call.structure):
        if (name := _name(part.op)) in (None, "mul"):
            _through_scan(call, part, order, lines, passes)
        elif name in aggregates.NAMES:
            _by_aggregate_in_order(call, part, order, lines, order.arranged(passes, 0))


def reduce_backward(call: Backward) -> None:
    given, shape, passes = call.given, _items_shape(call), _passes(call)
    along, segments = _along(call, shape), _segments(call, shape)
    groups = segments or Axes(call.ops, shape, _like(call), along, given.keepdims)
    for part in _parts(call, given.x, call.structure):
        if (name := _name(part.op)) in (None, "mul"):
            order = _Arrangement(call, shape, along)
            lines = Lines(call.ops, order.shape, _like(call), order.axis, segments, reverse=False, exclusive=False)
            _through_scan(call, part, order, lines, passes, groups)
        elif name in aggregates.NAMES:
            groups.shape = shape
            call.give(part.x, _by_aggregate(call, part, groups, part.x, passes, _item_shape(part.x, part.item_ndim)))


def _by_numbers(call: Backward, numbers: Any, places: Any, drops: bool = False) -> None:
    """`numbers` has the group of each value, and `places` those of the totals among the results."""
    groups = Numbered(call.ops, _like(call), numbers, _like(call).shape[0], drops)
    for part in _parts(call, call.given.values, places):
        if _name(part.op) in aggregates.NAMES:
            row = shape_of(call.cotangents[part.places])[1:]
            call.give(part.x, _by_aggregate(call, part, groups, part.x, None, row))


def by_index_backward(call: Backward) -> None:
    _by_numbers(call, call.given.indices, call.structure, call.given.drop)


def by_key_backward(call: Backward) -> None:
    keys = call.given.keys
    lengths = run_length_encode(keys, equal=call.given.equal)[1]
    numbers = repeat(positions(call.ops, shape_of(lengths), lengths), lengths)
    _by_numbers(call, numbers.reshape(broadcast(map(shape_of, trees.leaves(keys)))), call.structure[1])


def group_backward(call: Backward) -> None:
    keys = call.given.keys
    numbers = unique(keys, return_inverse=True)[1]
    _by_numbers(call, numbers.reshape(broadcast(map(shape_of, trees.leaves(keys)))), call.structure[1])


def rolling_backward(call: Backward) -> None:
    given, shape, passes = call.given, _items_shape(call), _passes(call)
    order = _Arrangement(call, shape, _along(call, shape))
    times = given.times
    if times is not None and len(shape_of(times)) == 1 and order.is_same:
        times = padded(times, len(shape) - 1 - order.axis)
    times = None if times is None else call.ops.broadcast_to(order.arranged(times, 0), order.shape)
    spans = windows.Windows(call.ops, order.shape, _like(call), order.axis, _segments(call, shape), given.window, times)
    passes = order.arranged(passes, 0)
    for part in _parts(call, given.x, call.structure):
        if (name := _name(part.op)) in (None, "mul"):
            own = _leaves(call, part)
            x = [order.arranged(each, ndim) for each, ndim in zip(own.x, own.ndims, strict=True)]
            items = [_item_shape(each, ndim) for each, ndim in zip(own.x, own.ndims, strict=True)]
            init = own.init and [_start(call, each, item, spans) for each, item in zip(own.init, items, strict=True)]
            job = windows.Rolling(own.f, part.places, x, items, init, passes)
            of_x, of_init, of_captured = spans.gradients(job, own.cotangents, own.wanted)
            for place, gradient in zip(own.wanted.x, of_x, strict=True):
                call.give(own.x[place], order.restored(gradient))
            starts = [(own.init or ())[place] for place in own.wanted.init]
            for each, gradient in (*zip(starts, of_init, strict=True), *of_captured):
                call.give(each, gradient)
        elif name in aggregates.NAMES:
            _by_aggregate_in_order(call, part, order, spans, passes)


def recurrence_backward(call: Backward) -> None:
    given, cotangent = call.given, call.cotangents[0]
    shape = leading_shape((given.a, given.b), (0, 0))
    order = _Arrangement(call, shape, _along(call, shape))
    lines = Lines(call.ops, order.shape, cotangent, order.axis, _segments(call, shape), given.reverse, exclusive=False)
    a, init = order.arranged(given.a, 0), None if given.init is None else _start(call, given.init, (), lines)
    if call.ops.is_differentiated():
        of_b, *of_a = recurrences.differentiable_gradients(a, init, call.results[0], cotangent, lines)
    else:
        b_type = type_of(given.b if call.wants(given.b) else cotangent)
        of_b, *of_a = recurrences.gradients(a, init, call.results[0], cotangent, lines, b_type)
    call.give(given.b, order.restored(of_b))
    for gradient in of_a:
        call.give(given.a, order.restored(gradient))
    if call.wants(given.init):
        call.give(given.init, recurrences.start_gradient(a, of_b, lines))
