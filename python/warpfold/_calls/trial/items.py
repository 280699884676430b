"""Brings chosen items of an input to the host, without a kernel wherever Python can do the same."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, F32, Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls.trial.functions import OnHost, localised
from warpfold._calls.trial.leaves import Columns, Value, decode, leaves_of, rows_of
from warpfold._iterators import (
    ConstantIterator,
    CountingIterator,
    IteratorBase,
    PermutationIterator,
    ReverseIterator,
    TransformIterator,
    ZipIterator,
)
from warpfold._iterators.base import Supplied
from warpfold._iterators.leaves import ArrayIterator
from warpfold._iterators.operands import Operand, TupleIterator, as_input, shape_of
from warpfold._native import CPU, ENDLESS, Array, Iter
from warpfold._operators import functions
from warpfold._operators.binding import OpKind, builtin_kind

Positions = np.ndarray[Any, Any]

_ONE_COPY_BYTES = 1 << 12  # for each item: those that lie closer together come in one copy
_LEGACY_STREAM = 1


class Unreadable(Exception):
    """The items cannot be had. If that is a mistake of the caller's, the call itself will say so."""


def _on_gpu(address: int, length: int, dtype: np.dtype[Any], stream: int | None) -> Array:
    interface = {"data": (address, False), "shape": (length,), "typestr": dtype.str, "stream": stream or _LEGACY_STREAM}
    return Array(SimpleNamespace(__cuda_array_interface__=interface | {"version": 3}, dtype=dtype))


def _columns_of(values: list[Value | None]) -> Columns | None:
    known = [value for value in values if value is not None]
    return [np.array(column, object) for column in zip(*known, strict=True)] if len(known) == len(values) else None


class Reader:
    """With `any_order`, F-contiguous arrays are walked in memory order."""

    def __init__(self, device: int, stream: int | None, any_order: bool) -> None:
        self._device, self._stream, self._any_order = device, stream, any_order

    def _bytes(self, array: Array, offset: int, size: int) -> bytes:
        if array.device == CPU:
            return ctypes.string_at(array.address + offset, size)
        # The array may be written on its own stream or on the call's, so the last copy has waited for both.
        streams = [array.stream] if self._stream in (None, array.stream) else [array.stream, self._stream]
        return [_on_gpu(array.address + offset, size, np.dtype("u1"), stream).read() for stream in streams][-1]

    def at_offsets(self, array: Array, offsets: Positions) -> Columns:
        """The items at these numbers of bytes from the array's address."""
        size, first = array.type.size, int(offsets.min())
        reach = int(offsets.max()) - first + size
        if array.library == "proxy":
            raise Unreadable
        if reach > min(_ONE_COPY_BYTES * len(offsets), 1 << 24):
            return decode(array.type, b"".join(self._bytes(array, offset, size) for offset in offsets.tolist()))
        data = np.frombuffer(self._bytes(array, first, reach), np.uint8)
        items = np.ndarray((reach - size + 1, size), np.uint8, data, strides=(1, 1))
        return decode(array.type, items[offsets - first])

    def evaluated(self, items: Iter, kind: Type) -> Columns:
        """The first of `items`, by a kernel."""
        kind = F32 if kind is BF16 else kind
        if kind.dtype is None:
            raise Unreadable
        memory = None if self._device == CPU else _native.Memory(self._device, kind.size)
        out = Array(np.empty(1, kind.dtype)) if memory is None else _on_gpu(memory.address, 1, kind.dtype, self._stream)
        try:
            _native.run(_native.TRANSFORM, self._device, self._stream, None, items.take(1), out.flat())
        except RuntimeError:  # a program that loads saved kernels need not have a compiler
            raise Unreadable from None
        return decode(kind, out.read())

    def _of_array(self, array: Array, shape: Shape, positions: Positions) -> Columns:
        if not array.size or positions.min() < 0 or positions.max() >= np.prod(shape):
            raise Unreadable
        in_f_order = self._any_order and array.flat() is None and array.flat(True) is not None
        indices = np.unravel_index(positions, shape or (1,), "F" if in_f_order else "C")
        offsets = np.zeros_like(positions)
        for index, extent, stride in zip(indices[::-1], array.shape[::-1], array.strides[::-1], strict=False):
            offsets += index * (stride if extent > 1 else 0)
        return self.at_offsets(array, offsets)

    def applied(self, op: Any, given: Type, result: Type, columns: Columns) -> list[Value | None]:
        """`op` of each item, as in a map; None where it fails on the host."""
        parameters = functions.parameters(op, given)
        if given.members and builtin_kind(op) not in (None, OpKind.IDENTITY):
            parameters = given.members
        function = OnHost(op, parameters, result, self)
        ends = np.cumsum([len(leaves_of(kind)) for kind in parameters]).tolist()
        parts = list(map(slice, [0, *ends], ends))
        rows = rows_of(columns)
        with function.watching():
            return [function(*(row[part] for part in parts)) for row in rows]

    def _mapped(self, iterator: TransformIterator, positions: Positions) -> Columns | None:
        (under,) = iterator.children
        given, result = under._read(self._any_order)[1], iterator._read(self._any_order)[1]
        return _columns_of(self.applied(iterator._op, given, result, self.read(under, None, positions)))

    def _of_custom(self, iterator: IteratorBase, positions: Positions) -> Columns | None:
        advance, dereference = (localised(iterator._function(name), self) for name in ("advance", "dereference"))

        def item_at(position: int) -> Any:
            state = np.ravel(iterator.state).copy()
            advance(state, position)
            return dereference(state)

        function = OnHost(item_at, [item_types.I64], iterator._read(self._any_order)[1], self)
        with function.watching():
            return _columns_of([function((position,)) for position in positions.tolist()])

    def _emulated(self, iterator: IteratorBase, positions: Positions) -> Columns | None:
        """`positions` include the iterator's offset."""
        if isinstance(iterator, ArrayIterator):
            array = iterator._array()
            return self._of_array(array, array.shape, positions)
        if isinstance(iterator, ConstantIterator):
            return [column.repeat(len(positions)) for column in decode(iterator._type, iterator._bytes)]
        if isinstance(iterator, CountingIterator):
            (start,) = decode(iterator._type, iterator._bytes)
            return [start + positions.astype(start.dtype)]
        if isinstance(iterator, ZipIterator):
            return self.read(iterator.children, None, positions)
        if isinstance(iterator, TupleIterator):
            members = as_input(iterator._members)
            return self.read(members, shape_of(members), positions)
        if isinstance(iterator, TransformIterator):
            return self._mapped(iterator, positions)
        if isinstance(iterator, PermutationIterator):
            (values, indices), row_length = iterator.children, size_of(iterator._row_shape())
            rows, length = self.read(indices, None, positions // row_length)[0].astype(np.int64), self._length(values)
            places = rows * row_length + positions % row_length
            return self.read(values, None, places if length == ENDLESS else places + length * (places < 0))
        if isinstance(iterator, ReverseIterator):
            (under,) = iterator.children
            length = self._length(under)
            last = 0 if length == ENDLESS else iterator._start or length - 1
            return self.read(under, None, last - positions)
        return None if isinstance(iterator, Supplied) else self._of_custom(iterator, positions)

    def _length(self, iterator: IteratorBase) -> int:
        return iterator._read(self._any_order)[0].length

    def read(self, operand: Operand, shape: Shape | None, positions: Positions) -> Columns:
        """The items at `positions` in C order, of which there are some, with arrays broadcast to `shape`."""
        if isinstance(operand, tuple):
            return [column for member in operand for column in self.read(member, shape, positions)]
        if isinstance(operand, Array):
            return self._of_array(operand, shape or (), positions * bool(shape))
        if (columns := self._emulated(operand, positions + operand._offset)) is not None:
            return columns
        items, kind = operand._read(self._any_order)
        if items.length != ENDLESS and not 0 <= positions.min() <= positions.max() < items.length:
            raise Unreadable
        found = [self.evaluated(items.offset(position), kind) for position in positions.tolist()]
        return [np.concatenate(column) for column in zip(*found, strict=True)]
