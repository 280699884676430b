"""From the arguments of the folds and transforms to the fields of the C library's structs."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BF16, F16, F32, Type
from warpfold._arrays.proxies import ProxyArray, ProxyValue
from warpfold._arrays.structs import Struct
from warpfold._calls import casting, trial
from warpfold._calls.annotations import Integer
from warpfold._calls.arguments import converting, leading
from warpfold._calls.call import Call, Fields
from warpfold._calls.promotion import FAMILY, INTEGER, WIDE, WIDENING
from warpfold._iterators import IteratorBase
from warpfold._iterators.leaves import walk
from warpfold._iterators.operands import as_input
from warpfold._native import Array, Iter, Segments
from warpfold._operators.binding import COperator, RawOp, bind, builtin_kind
from warpfold._operators.translate.dialect import COMPUTE, COMPUTE_FOLD
from warpfold._runtime import devices
from warpfold._runtime.tracing import class_of, index

_ON_HOST = (np.ndarray, Struct, np.generic, ProxyValue)


def take_stream(call: Call, stream: Any) -> None:
    """None is the default stream, and not that of the arrays."""
    if stream is not None and not hasattr(stream, "__cuda_stream__"):
        raise TypeError(f"the stream {stream!r} does not implement the '__cuda_stream__' protocol")
    call.stream = 0 if stream is None else devices.stream_handle(stream)


def _read(d_in: Any) -> tuple[Iter, Type]:
    if isinstance(d_in, IteratorBase):
        return d_in._read(True)
    array = Array(d_in)
    return walk(array, True), array.type


def write(d_out: Any, written: Type) -> Iter:
    return d_out._write(written, True) if isinstance(d_out, IteratorBase) else walk(Array(d_out), True)


def _stored(d_out: Any) -> Type | None:
    return d_out._stored() if isinstance(d_out, IteratorBase) else Array(d_out).type


def write_moved(d_out: Any, item: Type) -> Iter:
    """Items are converted to `d_out` even if it cannot hold them all, which the C library must be asked for."""
    out, stored = write(d_out, item), _stored(d_out)
    return out if stored is item or stored is None or casting.holds(stored, item) else converting(out, item)


def read_leading(d_in: Any, count: Integer, name: str = "num_items") -> tuple[Iter, Type]:
    items, kind = _read(d_in)
    return leading(items, count, name), kind


def host_value(value: Any) -> tuple[Iter, Type]:
    """A struct instance has the type of its dtype, as an array of it or a proxy has, so that one plan serves all."""
    if isinstance(value, ProxyValue):
        return _native.constant(value._type, bytes(value._type.size), (Array(ProxyArray(value._type)),)), value._type
    packed: Any
    if isinstance(value, Struct):
        kind, packed = item_types.from_dtype(value.dtype), value._memory
    elif isinstance(value, np.ndarray) and value.size == 1:
        kind, packed = item_types.from_dtype(value.dtype), value
    else:
        kind, packed = host_values.typed(value)
    return _native.constant(kind, packed), kind


def _start(init: Any) -> tuple[Iter, Type]:
    if isinstance(init, _ON_HOST):
        return host_value(init)
    if _native.is_array(init):
        return _read(init)
    raise TypeError(f"an initial value must be an array or a gpu_struct instance, not {class_of(init).__name__}")


def _widened(kind: Type, d_out: Any, op: Any) -> Type:
    """Without an initial value to give the type, narrow integers do not wrap on their way to a wider output."""
    builtin = builtin_kind(op)
    if isinstance(op, (COperator, RawOp)) or (builtin is not None and builtin not in WIDENING):
        return kind
    stored = _stored(d_out)
    if stored is None or stored not in FAMILY or not stored._holds(kind):
        return kind
    return stored if FAMILY[stored] <= INTEGER else WIDE[kind]


def fold(d_in: Any, d_out: Any, op: Any, init: Any, count: Integer) -> Fields:
    items, kind = read_leading(d_in, count)
    start = None
    if init is not None:
        start, kind = _start(init)
    if kind is F16 or kind is BF16:
        kind = F32
    elif init is None and kind in WIDE and (isinstance(d_out, IteratorBase) or _stored(d_out) is not kind):
        kind = _widened(kind, d_out, op)
    out = write(d_out, kind)
    bound, _ = bind(op, (kind, kind), kind, out.device, COMPUTE_FOLD)
    return {"in_": items, "out": out, "op": bound, "init": start, "accumulator": kind}


def try_operator(
    call: Call, fields: Fields, d_in: Any, op: Any, init: Any, offsets: tuple[Any, Any, Integer] | None = None
) -> None:
    """For the `fields` of a fold."""
    items, bound = fields["in_"], fields["op"]
    if not isinstance(init, ProxyValue) and trial.applies_to(op, bound):
        groups = None if offsets is None else trial.Offsets([as_input(side) for side in offsets[:2]], index(offsets[2]))
        held = fields["accumulator"]
        fold = trial.Fold(op, bound, held, as_input(d_in), items.length, init, groups=groups, any_order=True)
        call.try_operator(fold, items, fields["out"])


def _check_reduction(function: str, d_in: Any, d_out: Any, h_init: Any) -> None:
    if h_init is None:
        raise TypeError("h_init must be a NumPy array or a gpu_struct instance, not None")
    if isinstance(h_init, Struct):
        for role, given in (("input", d_in), ("output", d_out)):
            if not isinstance(given, IteratorBase) and (dtype := Array(given).type.dtype) != h_init.dtype:
                raise TypeError(f"{function} dtype mismatch: {role} dtype {dtype} is not h_init's, {h_init.dtype}")


def reduction(d_in: Any, d_out: Any, op: Any, h_init: Any, count: Integer) -> Fields:
    _check_reduction("reduce_into", d_in, d_out, h_init)
    return fold(d_in, d_out, op, h_init, count)


def ranges(starts: Any, ends: Any, count: Integer) -> Segments:
    return _native.range_segments(*(read_leading(side, count, "num_segments")[0] for side in (starts, ends)))


def segmented_reduction(d_in: Any, d_out: Any, starts: Any, ends: Any, op: Any, h_init: Any, count: Integer) -> Fields:
    """Only the offsets say how much of `d_in` is read, so its own length bounds them."""
    _check_reduction("segmented_reduce", d_in, d_out, h_init)
    return fold(d_in, d_out, op, h_init, 0) | {"in_": _read(d_in)[0], "segments": ranges(starts, ends, count)}


def transformation(inputs: tuple[Any, ...], d_out: Any, op: Any, count: Integer) -> Fields:
    members, kinds = zip(*[read_leading(d_in, count) for d_in in inputs], strict=True)
    items = members[0] if len(members) == 1 else _native.zip(*members)
    bound, result = bind(op, kinds, _stored(d_out), items.device, COMPUTE)
    if result is None:
        raise TypeError("the operator of a transform must return a value, of a type that it or d_out gives")
    return {"in_": items, "out": write(d_out, result), "op": bound}
