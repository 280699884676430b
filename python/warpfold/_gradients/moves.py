"""The backward passes of functions that only move items.

Each finds where the items of the result came from, by moving their positions alike, and sends the cotangents there.
"""

from __future__ import annotations

from math import prod
from typing import Any

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.keyed import reduce_by_index
from warpfold._algorithms.ranges import repeat
from warpfold._algorithms.selection import partition, select
from warpfold._algorithms.sorts import sort
from warpfold._arrays.layout import Shape
from warpfold._gradients import trees
from warpfold._gradients.backward import Backward, broadcast, is_array, positions, shape_of, type_of
from warpfold._gradients.spans import Segments


def _shape(x: Any) -> Shape:
    return broadcast(map(shape_of, trees.leaves(x)))


def _like(call: Backward) -> Any:
    return next(each for each in call.cotangents if each is not None)


def _send_back(call: Backward, x: Any, places: Any, sources: Any, shape: Shape) -> None:
    """`places` are those of the results that hold `x`, whose items or rows have the `shape`. A source of -1 is none."""
    for each, place in zip(trees.leaves(x), trees.leaves(places), strict=True):
        if (cotangent := call.cotangents[place]) is not None and call.wants(each):
            row = shape_of(cotangent)[len(shape_of(sources)) :]
            call.give(each, reduce_by_index(sources, cotangent, size=prod(shape), drop=True).reshape(shape + row))


def sort_backward(call: Backward) -> None:
    given, shape = call.given, _shape(call.given.x)
    options = {name: getattr(given, name) for name in ("descending", "key", "less", "axis", "offsets", "num_segments")}
    sources = sort(given.x, values=positions(call.ops, shape, _like(call)), **options)[1]
    _send_back(call, given.x if given.values is None else (given.x, given.values), call.structure, sources, shape)


def top_k_backward(call: Backward) -> None:
    given, shape, indices = call.given, _shape(call.given.x), call.results[-1]
    own, step = positions(call.ops, shape, indices), 1
    if given.offsets is not None:
        begins = Segments(call.ops, shape[0], indices, given.offsets, given.num_segments).fold(own, "first")
        begins = begins.reshape((shape_of(begins)[0], 1))
    elif given.axis is None:
        begins = 0
    else:
        axis = given.axis % len(shape)
        begins, step = own[(*(slice(None),) * axis, slice(0, 1))], prod(shape[axis + 1 :])
    sources = transform(lambda k, begin: -1 if k < 0 else begin + k * step, indices, begins, dtype=type_of(own))
    _send_back(call, given.x, call.structure[0], sources, shape)


def _flags(cond: Any, x: Any) -> Any:
    return cond if cond is None or is_array(cond) else transform(cond, x)


def select_backward(call: Backward) -> None:
    given, flags = call.given, _flags(call.given.cond, call.given.x)
    own, places = positions(call.ops, shape_of(flags), flags), call.structure
    sources = select(own, flags, offsets=given.offsets, num_segments=given.num_segments)
    if given.offsets is not None:
        sources, places = sources[0], places[0]
    _send_back(call, given.x, places, sources, shape_of(flags))


def partition_backward(call: Backward) -> None:
    x = call.given.x
    flags, second = _flags(call.given.cond, x), _flags(call.given.second_cond, x)
    parts = partition(positions(call.ops, shape_of(flags), flags), flags, second)
    for sources, places in zip(parts, call.structure, strict=True):
        _send_back(call, x, places, sources, shape_of(flags))


def repeat_backward(call: Backward) -> None:
    x = call.given.x
    shape = _shape(x)
    sources = repeat(positions(call.ops, shape, _like(call)), call.given.lengths)
    _send_back(call, x, call.structure, sources, shape)
