"""Sorts, merge, searches and top-k that return arrays."""

from __future__ import annotations

import operator
from typing import Any

from warpfold import _functions, _native, _operands, _ordering, _promotion
from warpfold._layout import Shape
from warpfold._libraries import stream_handle
from warpfold._native import ENDLESS, Array, Iter, Op
from warpfold._operators import COperator, RawOp, bind
from warpfold._types import I64, Type

_NEW = object()  # an output that is to be made, where None is one that is dropped


class _Input:
    """Items in C order. The C library sees every array under them, and so can tell a sort in place."""

    __slots__ = ("items", "shape", "source", "type")

    def __init__(self, given: Any, axis: int | None = None) -> None:
        self.source = _operands.as_input(given)
        self.shape = _operands.shape_of(self.source)
        if axis is not None:
            _operands.check_axis(axis, self.shape)
        self.items, self.type = _operands.read(self.source, self.shape)

    def take(self, count: int | None) -> None:
        self.items = _operands.bounded(self.items, count)


def _row(given: Any, name: str) -> _Input:
    row = _Input(given)
    if row.shape is not None and len(row.shape) != 1:
        raise ValueError(f"{name} must be 1-D, but has the shape {row.shape}")
    return row


def _take_together(keys: _Input, values: _Input | None, count: int | None) -> None:
    """Without a `count`, either may give the length."""
    if values is not None:
        if count is None and (finite := {keys.items.length, values.items.length} - {ENDLESS}):
            count = finite.pop()
            if finite or (keys.shape and values.shape and keys.shape != values.shape):
                own, theirs = (each.shape or (each.items.length,) for each in (keys, values))
                raise ValueError(f"the keys have the shape {own}, but the values have {theirs}")
        values.take(count)
    keys.take(count)


def _pair(given: Any, name: str, members: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple) or len(given) != 2:
        raise TypeError(f"{name} must be the tuple ({members})")
    return given


class _Call:
    """What the calls here share: an order, a device, and outputs that are given or made."""

    __slots__ = ("asked", "descending", "device", "has_spare", "inputs", "key", "less")

    def __init__(self, inputs: list[_Input | None], count: object, device: object) -> None:
        self.inputs = [each for each in inputs if each is not None]
        self.has_spare = count is not None
        self.asked = self.device = _operands.device_number(device)
        self.key: Op | None = None
        self.less: Op | None = None
        self.descending = False
        for each in self.inputs:
            self._reach(each.items)

    def _reach(self, part: Iter | Op | None) -> None:
        """Unless a device was asked for, the first array decides, even one that an operator captures."""
        if self.device is None and part is not None:
            self.device = part.device

    def key_by(self, key: Any, item: Type) -> Type:
        """Gives the type of the keys."""
        if key is None:
            return item
        self.key, kind = bind(key, _functions.parameters(key, item), None, self.device)
        if kind is None:
            raise TypeError("key must return a value, of a type that can be inferred")
        self._reach(self.key)
        return kind

    def order_by(self, less: Any, descending: bool, key: Type) -> None:
        self.less, reverses = _ordering.comparator(less, key, self.device)
        self.descending = bool(descending) != reverses
        self._reach(self.less)

    def output(self, out: Any, shape: Shape, kind: Type, like: _Input, dtype: Any = None) -> tuple[Any, Iter | None]:
        if out is None:
            return None, None
        if out is _NEW:
            model = _operands.model((like.source, *(each.source for each in self.inputs)), like.items, self.device)
            return _operands.allocate(model, shape, kind if dtype is None else _promotion.named_type(dtype))
        sink = _operands.as_output(out)
        if not self.has_spare:
            _operands.check_size(sink, shape)
        return out, _operands.write(sink, kind)

    def reordered(self, out: Any, length: int, keys: _Input, values: _Input | None) -> tuple[Any, Any, Any]:
        """The result of a sort or merge, and where its keys and its values are written."""
        if values is None:
            return *self.output(_NEW if out is None else out, (length,), keys.type, keys), None
        outs = (_NEW, _NEW) if out is None else _pair(out, "out", "keys, values")
        out_keys, key_sink = self.output(outs[0], (length,), keys.type, keys)
        out_values, value_sink = self.output(outs[1], (length,), values.type, values)
        return (out_keys, out_values), key_sink, value_sink or _native.discard()

    def run(self, algorithm: int, stream: object, *arguments: Any) -> None:
        _native.run(algorithm, self.asked, stream_handle(stream), None, *arguments)


def sort(
    x: Any,
    *,
    values: Any = None,
    descending: bool = False,
    key: Any = None,
    less: Any = None,
    axis: int | None = -1,
    out: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The items of `x` in order, equal ones as they came. With `values`, which move with them, `(items, values)`.

    Items are ordered by `key(item)`, and keys by `less(a, b)`; by default NaNs come last, and tuples and structs go
    member by member. `out=x` sorts in place.
    """
    keys, carried = _Input(x, axis), None if values is None else _Input(values, axis)
    _take_together(keys, carried, count)
    call = _Call([keys, carried], count, device)
    call.order_by(less, descending, call.key_by(key, keys.type))
    out, key_sink, value_sink = call.reordered(out, keys.items.length, keys, carried)
    sequences = keys.items, key_sink, carried and carried.items, value_sink
    call.run(_native.SORT, stream, *sequences, call.less, call.key, call.descending)
    return out


def argsort(
    x: Any,
    *,
    descending: bool = False,
    key: Any = None,
    less: Any = None,
    axis: int | None = -1,
    out: Any = None,
    dtype: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The position in `x` of each item that `sort` would give, as int64 by default."""
    keys = _Input(x, axis)
    keys.take(count)
    call = _Call([keys], count, device)
    call.order_by(less, descending, call.key_by(key, keys.type))
    out, sink = call.output(_NEW if out is None else out, (keys.items.length,), I64, keys, dtype)
    call.run(_native.ARG_SORT, stream, keys.items, sink, None, call.less, call.key, call.descending)
    return out


def _unite(first: _Input, second: _Input) -> None:
    if first.type is second.type and type(first.source) is type(second.source) is Array:
        return
    kind = _ordering.common(first.type, second.type, exact=True)
    for each in (first, second):
        each.items, each.type = _ordering.converted(each.items, each.type, kind), kind


def merge(
    a: Any,
    b: Any,
    *,
    values: tuple[Any, Any] | None = None,
    descending: bool = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    count: tuple[int | None, int | None] | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """What `sort` would give for `a` followed by `b`, both already in that order. `values` and `count` are pairs."""
    first, second = _row(a, "a"), _row(b, "b")
    _unite(first, second)
    first_values = second_values = None
    if values is not None:
        first_values, second_values = (_row(each, "values") for each in _pair(values, "values", "a's, b's"))
        _unite(first_values, second_values)
    counts = (None, None) if count is None else _pair(count, "count", "a's, b's")
    _take_together(first, first_values, counts[0])
    _take_together(second, second_values, counts[1])
    call = _Call([first, second, first_values, second_values], count, device)
    call.order_by(less, descending, call.key_by(key, first.type))
    out, key_sink, value_sink = call.reordered(out, first.items.length + second.items.length, first, first_values)
    keys = first.items, second.items, key_sink
    carried = first_values and first_values.items, second_values and second_values.items, value_sink
    call.run(_native.MERGE, stream, *keys, *carried, call.less, call.key, call.descending)
    return out


def _search(
    algorithm: int,
    sorted: Any,
    x: Any,
    descending: bool,
    key: Any,
    less: Any,
    out: Any,
    dtype: Any,
    count: Any,
    device: object,
    stream: object,
) -> Any:
    held, sought = _row(sorted, "sorted"), _Input(x)
    held_count, count = _pair(count, "count", "sorted's, x's") if isinstance(count, tuple) else (None, count)
    if held_count is None and held.items.length == ENDLESS:
        raise ValueError("nothing gives the length of sorted: pass count=(its length, None)")
    held.take(held_count)
    is_scalar = count is None and sought.shape is None and not _operands.has_order(sought.source)
    sought.take(1 if is_scalar else count)
    shape = () if is_scalar else (sought.items.length,) if sought.shape is None or count is not None else sought.shape

    call = _Call([held, sought], count, device)
    kind = call.key_by(key, held.type)
    keys = held.items if call.key is None else held.items.map(call.key)
    if _ordering.is_built_in(less):
        sought.items, keys = _ordering.comparable(sought.items, sought.type, keys, kind)
    elif not isinstance(less, (COperator, RawOp)):  # which are written for one type, that of the keys
        kind = _ordering.common(kind, sought.type)
    call.order_by(less, descending, kind)
    out, sink = call.output(_NEW if out is None else out, shape, I64, held, dtype)
    call.run(algorithm, stream, sought.items, keys, sink, call.less, call.descending)
    return out


def lower_bound(
    sorted: Any,
    x: Any,
    *,
    descending: bool = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    dtype: Any = None,
    count: int | tuple[int | None, int | None] | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """For each item of `x`, how many of `sorted` come before it. As in `bisect`, `key` applies to `sorted` alone."""
    return _search(_native.LOWER_BOUND, sorted, x, descending, key, less, out, dtype, count, device, stream)


def upper_bound(
    sorted: Any,
    x: Any,
    *,
    descending: bool = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    dtype: Any = None,
    count: int | tuple[int | None, int | None] | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """As `lower_bound`, but counting the equal items too."""
    return _search(_native.UPPER_BOUND, sorted, x, descending, key, less, out, dtype, count, device, stream)


def top_k(
    x: Any,
    k: int,
    *,
    largest: bool = True,
    key: Any = None,
    axis: int | None = -1,
    out: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(values, indices)` of the `k` largest or smallest items, the most extreme first, and equal ones as they came."""
    keys = _Input(x, axis)
    keys.take(count)
    call = _Call([keys], count, device)
    call.key_by(key, keys.type)
    length = min(max(operator.index(k), 0), keys.items.length)
    call.has_spare |= length != k  # so that the C library is reached, and refuses `k`
    outs = (_NEW, _NEW) if out is None else _pair(out, "out", "values, indices")
    values, value_sink = call.output(outs[0], (length,), keys.type, keys)
    indices, index_sink = call.output(outs[1], (length,), I64, keys)
    call.run(_native.TOP_K, stream, keys.items, index_sink, value_sink, k, call.key, not largest)
    return values, indices
