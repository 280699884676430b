"""From the arguments of the sorts and searches to the fields of the C library's structs."""

from __future__ import annotations

from enum import Enum
from typing import Any

from warpfold._arrays.item_types import BOOL, I64, U64, Type
from warpfold._arrays.proxies import ProxyArray
from warpfold._calls import ordering
from warpfold._calls.annotations import AnyArray, Integer
from warpfold._calls.call import Call, Fields
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Op
from warpfold._operators.binding import COperator
from warpfold._operators.translate.dialect import COMPUTE
from warpfold._runtime.tracing import Transparent, fixed, index
from warpfold.compute._arguments import ranges, read_leading, write, write_moved

_Bits = tuple[int, int] | None


class SortOrder(Enum):
    ASCENDING = 0
    DESCENDING = 1


class DoubleBuffer(Transparent):
    """Two arrays for a sort to work in. It may overwrite both, and leaves its result in `current()`."""

    def __init__(self, d_current: AnyArray | ProxyArray, d_alternate: AnyArray | ProxyArray) -> None:
        self.d_buffers = [d_current, d_alternate]
        self.selector = 0

    def current(self) -> Any:
        return self.d_buffers[self.selector]

    def alternate(self) -> Any:
        return self.d_buffers[1 - self.selector]


def _descends(order: SortOrder) -> bool:
    return SortOrder(fixed(order)) is SortOrder.DESCENDING


def _comparator(op: Any, key: Type, device: int | None) -> tuple[Op | None, bool]:
    """A Python function may return any number, which is taken as a truth value."""
    return ordering.comparator(op, key, device, None if isinstance(op, COperator) else BOOL, COMPUTE)


def _sequences(in_keys: Any, out_keys: Any, in_values: Any, out_values: Any, count: Integer) -> tuple[Fields, Type]:
    """The inputs and outputs of a sort, and the type of its keys."""
    if (in_values is None) != (out_values is None):
        raise ValueError("d_in_values and d_out_values must both be given, or both be None")
    keys, kind = read_leading(in_keys, count)
    if in_values is None:
        return {"in_": keys, "out": write_moved(out_keys, kind), "in_values": None, "out_values": None}, kind
    values, value_type = read_leading(in_values, count)
    outs = {"out": write_moved(out_keys, kind), "out_values": write_moved(out_values, value_type)}
    return {"in_": keys, "in_values": values, **outs}, kind


def merge_sorting(in_keys: Any, out_keys: Any, in_values: Any, out_values: Any, op: Any, count: Integer) -> Fields:
    sequences, kind = _sequences(in_keys, out_keys, in_values, out_values, count)
    if found := ordering.disguised(op, kind, BOOL, COMPUTE):
        return sequences | {"key": found[0], "descending": found[1]}
    less, descending = _comparator(op, kind, sequences["in_"].device)
    return sequences | {"less": less, "descending": descending}


def in_place(fields: Fields) -> Fields:
    """The same sort, of what its outputs hold."""
    return fields | {"in_": fields["out"].take(fields["in_"].length), "in_values": fields["out_values"]}


def _width(kind: Type) -> int:
    """The bits of a key, without padding."""
    return sum(_width(field.type) * (field.length or 1) for field in kind.fields) or 8 * kind.size


def _has_buffers(in_keys: Any, out_keys: Any, in_values: Any, out_values: Any) -> bool:
    buffers = isinstance(in_keys, DoubleBuffer) + isinstance(in_values, DoubleBuffer)
    if buffers and (out_keys is not None or out_values is not None or buffers != 1 + (in_values is not None)):
        raise TypeError("with a DoubleBuffer, keys and any values must both be one, and the outputs None")
    return buffers > 0


def segment_operands(in_keys: Any, out_keys: Any, in_values: Any, out_values: Any) -> tuple[Any, Any, Any, Any]:
    """DoubleBuffers are sorted where they are, so that `current()` keeps the items outside every segment."""
    if _has_buffers(in_keys, out_keys, in_values, out_values):
        keys, values = in_keys.current(), None if in_values is None else in_values.current()
        return keys, keys, values, values
    if out_keys is None:
        raise TypeError("d_out_keys may be None only if d_in_keys is a DoubleBuffer")
    return in_keys, out_keys, in_values, out_values


def segmented_sorting(
    operands: tuple[Any, Any, Any, Any],
    count: Integer,
    segment_count: Integer,
    starts: Any,
    ends: Any,
    order: SortOrder,
) -> Fields:
    sequences, _ = _sequences(*operands, count)
    return sequences | {"segments": ranges(starts, ends, segment_count), "descending": _descends(order)}


class RadixCall:
    """One radix sort, from inputs to outputs or within DoubleBuffers."""

    __slots__ = ("_buffers", "_moves", "_sequences", "bits", "operands", "order", "whole")

    def __init__(
        self,
        in_keys: Any,
        out_keys: Any,
        in_values: Any,
        out_values: Any,
        order: SortOrder,
        count: Integer,
        begin_bit: Integer | None,
        end_bit: Integer | None,
    ) -> None:
        self.order = SortOrder(fixed(order))
        self._buffers = [each for each in (in_keys, in_values) if isinstance(each, DoubleBuffer)]
        self.operands = operands = in_keys, out_keys, in_values, out_values
        if _has_buffers(*operands):
            values = (None, None) if in_values is None else (in_values.current(), in_values.alternate())
            operands = in_keys.current(), in_keys.alternate(), *values
            self.operands = operands[0], None, values[0], None
        self._sequences, kind = _sequences(*operands, count)
        width = _width(kind)
        begin, end = 0 if begin_bit is None else index(begin_bit), width if end_bit is None else index(end_bit)
        self.whole = 0, width
        self.bits = None if (begin, end) == self.whole else (begin, end)
        self._moves = (end - begin + 7) // 8 % 2 == 1  # each pass over 8 bits goes to the other buffer

    def _lowered(self, bits: _Bits, moves: bool) -> Fields:
        fields = self._sequences | {"descending": _descends(self.order), "bits": bits}
        if not self._buffers:
            return fields
        if moves:
            return fields | {"spare": fields["in_"], "spare_values": fields["in_values"]}
        spares = {"spare": fields["out"], "spare_values": fields["out_values"]}
        return fields | spares | {"out": fields["in_"], "out_values": fields["in_values"]}

    def fields(self) -> Fields:
        return self._lowered(self.bits, self._moves)

    def arrangements(self, bits: _Bits) -> tuple[Fields, Fields]:
        """A sort of these arrays on `bits` that moves them, and one in place."""
        moved = self._lowered(bits, True)
        return moved, self._lowered(bits, False) if self._buffers else in_place(moved)

    def select_results(self, call: Call) -> None:
        for buffer in self._buffers if self._moves else ():
            call.trace.effect(setattr, buffer, "selector", buffer.selector ^ 1)


def _positions(d_out: Any) -> Iter:
    if not isinstance(d_out, IteratorBase) and (kind := Array(d_out).type) is not U64:
        if not kind.kind.startswith("u"):
            raise TypeError(f"d_out must have an unsigned integer dtype, np.uintp, not {kind}")
        raise ValueError(f"d_out must have a pointer-sized dtype, np.uintp, not {kind}")
    return write(d_out, I64)


def searching(d_data: Any, num_items: Integer, d_values: Any, num_values: Integer, d_out: Any, comp: Any) -> Fields:
    held, kind = read_leading(d_data, num_items)
    sought, sought_type = read_leading(d_values, num_values, "num_values")
    if ordering.is_built_in(comp):
        ordering.check_comparable(kind, sought_type)
    if found := ordering.disguised(comp, kind, BOOL, COMPUTE):
        less, (key, descending) = None, found
        held, sought = ordering.keyed(held, kind, kind, key), ordering.keyed(sought, sought_type, kind, key)
    else:
        less, descending = _comparator(comp, kind, held.device)
    return {"in_": sought, "sorted": held, "less": less, "descending": descending, "out_index": _positions(d_out)}
