"""Quantiles and the median."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from warpfold import _native
from warpfold._arrays.item_types import BF16, F16, F32, F64, Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls import promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import Axis, Condition, Count, Device, Integer, Offsets, Result, Sink, Source, Stream
from warpfold._calls.call import NEW, Call
from warpfold._calls.folding import Folded
from warpfold._calls.segments import Reducing
from warpfold._iterators import operands
from warpfold._native import Array
from warpfold._runtime.tracing import fixed, recorded

Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]
Quantiles = float | np.floating[Any] | Sequence[float] | np.ndarray[Any, Any]

_METHODS = ("linear", "lower", "higher", "nearest", "midpoint")  # in the order of wf_quantile_method
_REALS = (F16, BF16, F32, F64)


class _Address(int):
    """Keeps alive what it points at."""

    owner: np.ndarray[Any, Any]


@recorded
def _read(q: Any) -> tuple[int, tuple[Shape, str, bool]]:
    """The address of the quantiles as doubles, and what the result depends on: their shape, dtype and weakness."""
    try:
        given = np.asarray(q)
    except TypeError as error:
        raise TypeError("q must be on the host, in a dtype that NumPy has: pass q.tolist()") from error
    if given.dtype.kind not in "biuf":
        raise TypeError(f"q must be a real number, or a sequence or array of them, not {q!r}")
    doubles = given.astype(np.float64, order="C")
    address = _Address(doubles.__array_interface__["data"][0])
    address.owner = doubles
    return address, (given.shape, given.dtype.str, type(q) in (int, float))


def _interpolated_type(item: Type, q_dtype: np.dtype[Any] | None = None) -> Type:
    """NumPy's. Without `q_dtype` the quantile is weak."""
    if q_dtype is None or q_dtype.kind != "f":
        return item if item in _REALS else F64
    wide = np.result_type("float32" if item is BF16 else item.name, q_dtype)
    return F64 if wide.itemsize > F64.size else promotion.named_type(wide)


def _run(folded: Folded, out: Any, kind: Type, leading: Shape, **fields: Any) -> Any:
    """`leading` are the axes of the result that come before those of the segments."""
    call, cut, values = folded.call, folded.cut, folded.call.inputs[0]
    given = None if out is None else operands.as_output(out)
    if isinstance(given, Array) and promotion.FAMILY.get(given.type, promotion.FAMILY[kind]) < promotion.FAMILY[kind]:
        raise TypeError(
            f"out stores {promotion.describe(given.type)}, but the result is {promotion.describe(kind)}, "
            "which NumPy's rule 'same_kind' does not cast to that"
        )
    call.check_out(out, kind)
    if cut is None:
        result, sink = folded.one_result(out, kind, kind, leading)
        folded.follow_memory()
    else:
        result, sink = cut.each_segment_along(leading, NEW if out is None else out, kind, values)
        fields["segments"] = cut.segments
    call.run(_native.QUANTILE, in_=values.items, out=sink, **fields, **folded.where.fields())
    return result


def _items(x: Source) -> Source:
    """Other algorithms take a number for an endless constant, of which a quantile makes no sense."""
    if isinstance(x, (int, float, np.generic)):
        raise TypeError("x must be an array or an iterator, not one number")
    return x


def _item_type(call: Call) -> Type:
    item = call.inputs[0].type
    if item not in promotion.FAMILY or item.kind[0] == "c":
        raise TypeError(f"x must hold real numbers, not {promotion.describe(item)}")
    return item


@algorithm
def quantile(
    call: Call,
    x: Source,
    q: Quantiles,
    axis: Axis | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `numpy.quantile`: the value below which lies the share `q` of the items, along `axis` or in each segment.

    The axes of `q`, which is on the host, come first in the result. Items that fail `where`, a mask or a condition on
    the item, are skipped. A NaN among the others gives NaN, and so do no items, unless the result is an integer.
    """
    method = fixed(method)
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}, but must be one of {', '.join(map(repr, _METHODS))}")
    folded = Folded(
        call,
        _items(x),
        where,
        (axis, offsets, num_segments),
        Reducing.asked(keepdims, True),
        out,
        count,
        device,
        stream,
    )
    item, read = _item_type(call), _read(q)
    shape, dtype, is_weak = fixed(read[1])
    if method == "linear" and np.dtype(dtype).kind != "f":
        method = "lower"  # 0 and 1 name items
    interpolates = method in ("linear", "midpoint")
    kind = _interpolated_type(item, None if is_weak else np.dtype(dtype)) if interpolates else item
    if method == "midpoint" and not is_weak and np.dtype(dtype).kind != "f":
        kind = F64
    q_bits = 32 if np.dtype(dtype) == np.float32 else 0
    return _run(
        folded, out, kind, shape, q=read[0], q_count=size_of(shape), method=_METHODS.index(method), q_bits=q_bits
    )


@algorithm
def median(
    call: Call,
    x: Source,
    axis: Axis | None = None,
    *,
    keepdims: bool = False,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `numpy.median`: the middle item, or the mean of the middle two. The other arguments are `quantile`'s."""
    folded = Folded(
        call,
        _items(x),
        where,
        (axis, offsets, num_segments),
        Reducing.asked(keepdims, True),
        out,
        count,
        device,
        stream,
    )
    return _run(folded, out, _interpolated_type(_item_type(call)), ())
