"""Lowers the arguments of each algorithm to those of `_native.run`."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np
from numpy import ndarray

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BF16, F16, F32, Type
from warpfold._arrays.proxies import ProxyArray, ProxyValue
from warpfold._arrays.structs import Struct
from warpfold._calls import casting, trial
from warpfold._calls.operands import as_input, converting, leading
from warpfold._calls.promotion import FAMILY, INTEGER, WIDE, WIDENING
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Segments, host_constant, leading_items
from warpfold._operators.binding import COperator, RawOp, bind, builtin_kind
from warpfold._operators.translate.dialect import COMPUTE, COMPUTE_FOLD
from warpfold._runtime import devices

Arguments = tuple[Any, ...]
_ON_HOST = (ndarray, Struct, np.generic, ProxyValue)


def stream_handle(stream: Any) -> int | None:
    if stream is None:
        return 0
    if not hasattr(stream, "__cuda_stream__"):
        raise TypeError(f"the stream {stream!r} does not implement the '__cuda_stream__' protocol")
    return devices.stream_handle(stream)


def _read(d_in: Any) -> tuple[Iter, Type]:
    if isinstance(d_in, IteratorBase):
        return d_in._read(True)
    array = Array(d_in)
    return array.flat(True) or array.items(), array.type


def write(d_out: Any, written: Type) -> Iter:
    if isinstance(d_out, IteratorBase):
        return d_out._write(written, True)
    array = Array(d_out)
    return array.flat(True) or array.items()


def write_moved(d_out: Any, item: Type) -> Iter:
    """Items are converted to `d_out` even if it cannot hold them all, which the C library must be asked for."""
    stored: Type | None
    if (plain := leading_items(d_out, None)) is not None:
        out, stored = plain
    else:
        out, stored = write(d_out, item), d_out._stored() if isinstance(d_out, IteratorBase) else Array(d_out).type
    return out if stored is item or stored is None or casting.holds(stored, item) else converting(out, item)


def read_leading(d_in: Any, count: int, name: str = "num_items") -> tuple[Iter, Type]:
    items, kind = _read(d_in)
    return leading(items, count, name), kind


def host_value(value: Any) -> tuple[Iter, Type]:
    """A struct instance has the type of its dtype, as an array of it or a proxy has, so that one plan serves all."""
    if isinstance(value, ProxyValue):
        return _native.constant(value._type, bytes(value._type.size), (Array(ProxyArray(value._type)),)), value._type
    kind, packed = host_values.typed(value)
    if isinstance(value, Struct):
        kind = item_types.from_dtype(value.dtype)
    return _native.constant(kind, packed), kind


def _start(init: Any) -> tuple[Iter, Type]:
    if isinstance(init, _ON_HOST):
        return host_value(init)
    if _native.is_array(init):
        return _read(init)
    raise TypeError(f"an initial value must be an array or a gpu_struct instance, not {type(init).__name__}")


def _widened(kind: Type, d_out: Any, op: Any) -> Type:
    """Without an initial value to give the type, narrow integers do not wrap on their way to a wider output."""
    builtin = builtin_kind(op)
    if isinstance(op, (COperator, RawOp)) or (builtin is not None and builtin not in WIDENING):
        return kind
    stored = d_out._stored() if isinstance(d_out, IteratorBase) else Array(d_out).type
    if stored is None or stored not in FAMILY or not stored._holds(kind):
        return kind
    return stored if FAMILY[stored] <= INTEGER else WIDE[kind]


def fold(d_in: Any, d_out: Any, op: Any, init: Any, count: int) -> Arguments:
    items, kind = leading_items(d_in, index(count)) or read_leading(d_in, count)
    start = None
    if init is not None:
        start, kind = host_constant(init) or _start(init)
    plain = leading_items(d_out, None)
    if kind is F16 or kind is BF16:
        kind = F32
    elif init is None and kind in WIDE and not (plain and plain[1] is kind):
        kind = _widened(kind, d_out, op)
    out = plain[0] if plain else write(d_out, kind)
    return items, out, bind(op, (kind, kind), kind, out.device, COMPUTE_FOLD)[0], start, kind


def try_operator(
    arguments: Arguments, d_in: Any, op: Any, init: Any, stream: Any, offsets: tuple[Any, Any, int] | None = None
) -> None:
    """For the `arguments` of a fold whose operator is not in `trial.settled`."""
    items, (out, bound, _, held) = arguments[0], arguments[1 + (offsets is not None) :][:4]
    groups = None if offsets is None else trial.Offsets([as_input(side) for side in offsets[:2]], index(offsets[2]))
    if not isinstance(init, ProxyValue):
        fold = trial.Fold(op, bound, held, as_input(d_in), items.length, init, groups=groups, any_order=True)
        trial.check(fold, items, out, None, stream_handle(stream))


def _check_reduction(d_in: Any, d_out: Any, h_init: Any) -> None:
    if h_init is None:
        raise TypeError("h_init must be a NumPy array or a gpu_struct instance, not None")
    if isinstance(h_init, Struct):
        for role, given in (("input", d_in), ("output", d_out)):
            if not isinstance(given, IteratorBase) and (dtype := Array(given).type.dtype) != h_init.dtype:
                raise TypeError(f"reduce_into dtype mismatch: {role} dtype {dtype} is not h_init's, {h_init.dtype}")


def reduction(d_in: Any, d_out: Any, op: Any, h_init: Any, count: int) -> Arguments:
    if type(h_init) is not ndarray:
        _check_reduction(d_in, d_out, h_init)
    return fold(d_in, d_out, op, h_init, count)


def ranges(starts: Any, ends: Any, count: int) -> Segments:
    return _native.range_segments(*(read_leading(side, count, "num_segments")[0] for side in (starts, ends)))


def segmented_reduction(d_in: Any, d_out: Any, starts: Any, ends: Any, op: Any, h_init: Any, count: int) -> Arguments:
    """Only the offsets say how much of `d_in` is read, so its own length bounds them."""
    return _read(d_in)[0], ranges(starts, ends, count), *reduction(d_in, d_out, op, h_init, 0)[1:]


def transformation(inputs: tuple[Any, ...], d_out: Any, op: Any, count: int) -> Arguments:
    members, kinds = zip(
        *[leading_items(d_in, index(count)) or read_leading(d_in, count) for d_in in inputs], strict=True
    )
    items = members[0] if len(members) == 1 else _native.zip(members)
    wanted = d_out._stored() if isinstance(d_out, IteratorBase) else Array(d_out).type
    bound, result = bind(op, kinds, wanted, items.device, COMPUTE)
    if result is None:
        raise TypeError("the operator of a transform must return a value, of a type that it or d_out gives")
    return items, write(d_out, result), bound
