"""Walks arrays of any shape and strides as one sequence, without a copy."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from types import SimpleNamespace

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64, U64, Type
from warpfold._native import Array, Iter, Op

Shape = tuple[int, ...]
Axes = tuple[int, ...] | None  # from the outermost loop inwards; None is C order
_Loops = list[tuple[int, int]]  # the extent and stride of each, outermost first

POSITIONS = _native.counting(I64, bytes(I64.size))

# Division by a multiplication: Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
_LOCATE = """
int64_t locate(const {state} *s, int64_t position) {{
    int64_t place = s->start;
    for (int loop = {rank} - 1; loop > 0; loop--) {{
        const uint64_t high = (uint64_t)((wf_u128)s->reciprocals[loop] * (uint64_t)position >> 64);
        const int64_t outer = (int64_t)(high >> s->shifts[loop]);
        place += (position - outer * s->extents[loop]) * s->steps[loop];
        position = outer;
    }}
    return place + position * s->steps[0];
}}
"""
_LOAD = "{item} load(const {state} *s, int64_t place) {{ return *(const {item} *)(s->base + place * s->unit); }}"
_PLACES = item_types.struct([("base", I64, 0), ("unit", I64, 0)], "places")


def broadcast_shape(arrays: Sequence[Array]) -> Shape:
    shape = arrays[0].shape
    for array in arrays:
        if array.shape != shape:
            return np.broadcast_shapes(*(each.shape for each in arrays))
    return shape


def _memory_order(array: Array) -> tuple[int, ...]:
    shape, strides = array.shape, array.strides
    widest = iter(sorted((axis for axis in range(len(shape)) if shape[axis] > 1), key=lambda axis: -abs(strides[axis])))
    return tuple(next(widest) if extent > 1 else axis for axis, extent in enumerate(shape))


def _repeats(array: Array) -> bool:
    return any(extent > 1 and not stride for extent, stride in zip(array.shape, array.strides, strict=True))


def shared_order(arrays: Sequence[Array], shape: Shape) -> Axes:
    """The order in which all but the broadcast arrays lie in memory, if they have one."""
    if len(shape) < 2 or all(array.shape == shape and array.flat() is not None for array in arrays):
        return None
    orders = {_memory_order(array) for array in arrays if array.shape == shape and not _repeats(array)}
    return orders.pop() if len(orders) == 1 and tuple(range(len(shape))) not in orders else None


def _loops(array: Array, shape: Shape, axes: Axes) -> _Loops:
    """The fewest loops that walk `array` broadcast to `shape`."""
    own = [stride if extent > 1 else 0 for extent, stride in zip(array.shape, array.strides, strict=True)]
    strides = [0] * (len(shape) - len(own)) + own
    loops: _Loops = []
    for axis in axes or range(len(shape)):
        extent, stride = shape[axis], strides[axis]
        if loops and loops[-1][1] == extent * stride:
            loops[-1] = (loops[-1][0] * extent, stride)
        elif extent > 1:
            loops.append((extent, stride))
    return loops if loops and all(shape) else [(math.prod(shape), array.type.size)]


@cache
def _locator(rank: int) -> tuple[Op, Type]:
    columns = [("extents", I64), ("steps", I64), ("reciprocals", U64), ("shifts", I64)]
    state = item_types.struct([("start", I64, 0), *((name, kind, rank) for name, kind in columns)], "layout")
    return _native.function(I64, "locate", [I64], _LOCATE.format(state=state.c_name, rank=rank)), state


@lru_cache(maxsize=1024)
def _loader(item: Type) -> Op:
    return _native.function(item, "load", [I64], _LOAD.format(item=item.c_name, state=_PLACES.c_name))


def _places(loops: _Loops) -> tuple[Iter, int, int, int]:
    """Each item's place in the finest row that holds them all, then that row's offset, length and stride."""
    extents = [extent for extent, _ in loops]
    unit = math.gcd(*(stride for _, stride in loops)) or 1
    steps = [stride // unit for _, stride in loops]
    reaches = [(extent - 1) * step for extent, step in zip(extents, steps, strict=True)]
    start = -sum(reach for reach in reaches if reach < 0)
    shifts = [max((extent - 1).bit_length() - 1, 0) for extent in extents]
    reciprocals = [-(-(1 << 64 + shift) // max(extent, 2)) for extent, shift in zip(extents, shifts, strict=True)]
    rank = len(loops)
    op, kind = _locator(rank)
    state = struct.pack(f"={1 + 2 * rank}q{rank}Q{rank}q", start, *extents, *steps, *reciprocals, *shifts)
    positions = POSITIONS.take(math.prod(extents))
    return positions.map(op.with_state(kind, state)), -start * unit, sum(map(abs, reaches)) + 1, unit


def _walk(array: Array, loops: _Loops) -> Iter:
    if len(loops) == 1:
        return array.strided(0, *loops[0])
    places, *row = _places(loops)
    return array.strided(*row).permutation(places)


def _outline(array: Array) -> np.ndarray:
    """A NumPy array at the same addresses, never to be read."""
    interface = {"data": (array.address, True), "shape": array.shape, "strides": array.strides, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface | {"typestr": f"|V{array.type.size}"}))


def share_memory(a: Array, b: Array) -> bool:
    """Exact, but for strides so tangled that deciding would take long: those count as sharing."""
    return np.may_share_memory(_outline(a), _outline(b), max_work=100_000)  # type: ignore[arg-type]


def lies_among(array: Array, outputs: Sequence[Array], axes: Axes) -> bool:
    """Whether `array` lies among the outputs' items, yet is either one of them or shares no byte with them.

    The C library sees an array with several loops as the whole row that holds it, and would refuse these.
    """
    tangled = [each for each in outputs if each.flat() is None and len(_loops(each, each.shape, axes)) > 1]
    outline = _outline(array) if tangled and array.size else None
    if outline is None or not any(np.may_share_memory(outline, _outline(each)) for each in tangled):
        return False
    return all(
        _outline(other).__array_interface__ == outline.__array_interface__ or not share_memory(array, other)
        for other in outputs
    )


def read(array: Array, shape: Shape, axes: Axes = None, outputs: Sequence[Array] = ()) -> Iter:
    """The items of `array` broadcast to `shape`, for a call that writes `outputs` in the same order."""
    if outputs and lies_among(array, outputs, axes):
        places, offset, _, unit = _places(_loops(array, shape, axes))
        state = struct.pack("=2q", array.address + offset, unit)
        return places.map(_loader(array.type).with_state(_PLACES, state)).reading(array)
    if axes is None and array.shape == shape and (items := array.flat()) is not None:
        return items
    return _walk(array, _loops(array, shape, axes))


def write(array: Array, axes: Axes = None) -> Iter:
    if axes is None and (items := array.flat()) is not None:
        return items
    loops = _loops(array, array.shape, axes)
    covered = array.type.size
    for extent, stride in sorted(loops, key=lambda loop: abs(loop[1])):
        if abs(stride) < covered:
            raise ValueError(f"the items of an output overlap each other: its strides are {array.strides}")
        covered += (extent - 1) * abs(stride)
    return _walk(array, loops)
