"""The rules for `vmap`: one call with a new leading axis, where a function has a way to say that."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from warpfold._staging import walk
from warpfold._staging.staged import Staged

# The parameters whose arrays are walked along `axis`, and its default. `transform` has no axis.
_ALONG_AN_AXIS: dict[str, tuple[tuple[str, ...], Any]] = {
    **dict.fromkeys(("reduce", "scan", "argmin", "argmax", "median"), (("x", "where"), None)),
    **dict.fromkeys(("sort", "argsort", "top_k"), (("x", "values"), -1)),
    "rolling": (("x", "where"), -1),
    "linear_recurrence": (("a", "b"), -1),
    "transform": (("xs",), None),
}
_REDUCING = ("reduce", "argmin", "argmax", "median")
_FLAT = ("offsets", "num_segments", "count", "out", "times")  # these count items in C order, or have no batched form


def _is_plain(node: walk.Node) -> bool:
    """Whether it has no iterator."""
    if node[0] == walk.CONTAINER:
        return node[1] is tuple and all(map(_is_plain, node[2:]))
    return node[0] in (walk.ARRAY, walk.NUMBER, walk.FUNCTION) or (node[0] == walk.CONSTANT and node[2] is None)


def _item_ranks(value: Any, item_ndim: Any) -> list[int]:
    """For each of the places of arrays in `value`."""
    if not isinstance(value, tuple):
        return [item_ndim] if isinstance(value, _Place) else []
    each_own = item_ndim if isinstance(item_ndim, tuple) else (item_ndim,) * len(value)
    return [rank for member, own in zip(value, each_own, strict=True) for rank in _item_ranks(member, own)]


class _Place:
    pass


def _moved(axis: Any, rank: int) -> Any:
    """Past the new one. An axis that is out of range stays so."""
    if isinstance(axis, Sequence):
        return tuple(_moved(each, rank) for each in axis)
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"axis {axis} is out of range for an array with {rank} axes")
    return axis % rank + 1


def _common_shape(shapes: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    """The call itself refuses those that do not broadcast."""
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(each)) + each for each in shapes]
    return tuple(next((each for each in extents if each != 1), 1) for extents in zip(*padded, strict=True))


def batch(staged: Staged, arrays: Sequence[Any], is_batched: Sequence[bool], size: Any, library: Any) -> Any:
    """The results with a leading axis of `size`, which the batched arrays have too; None if it takes a loop.

    `library` has `broadcast_to`, as `torch` and `jax.numpy` do.
    """
    name, form = staged.function.__name__, staged.form
    if name not in _ALONG_AN_AXIS or not staged.function._has_bindings:
        return None
    walked, axis = _ALONG_AN_AXIS[name]
    places = staged.named([_Place() for _ in arrays])
    inputs = [k for k, (parameter, is_captured) in enumerate(staged.sources) if parameter in walked and not is_captured]
    starts = [k for k, source in enumerate(staged.sources) if source == ("init", False)]
    if (
        any(places.get(each) is not None for each in _FLAT)
        or any(each and k not in inputs + starts for k, each in enumerate(is_batched))
        or not all(_is_plain(node) for each, node in zip(form.parameters, form.nodes, strict=True) if each in walked)
        or not inputs
    ):
        return None

    item_ndim, axis = places.get("item_ndim", 0), places.get("axis", axis)
    if name == "transform" and len(places["xs"]) == 1 and isinstance(item_ndim, tuple) and len(item_ndim) > 1:
        item_ndim = (item_ndim,)
    given = [each for each in places if each in walked]
    item_ranks = [rank for each in given for rank in _item_ranks(places[each], 0 if each == "where" else item_ndim)]
    shapes = [
        tuple(each.shape[1:] if has_axis else each.shape) for each, has_axis in zip(arrays, is_batched, strict=True)
    ]
    cuts = {k: len(shapes[k]) - rank for k, rank in zip(inputs, item_ranks, strict=True)}
    shape = _common_shape([shapes[k][:cut] for k, cut in cuts.items()])
    if name == "transform":
        axis = None
    elif not shape or (axis is None and len(shape) > 1 and name not in _REDUCING) or (starts and any(item_ranks)):
        return None
    elif axis is None:
        axis = 1 if len(shape) == 1 else tuple(range(1, len(shape) + 1))
    else:
        axis = _moved(axis, len(shape))

    widened = list(arrays)

    def widen(k: int, leading: tuple[Any, ...], cut: int) -> None:
        own = (size if is_batched[k] else 1, *(1,) * (len(leading) - cut), *shapes[k])
        widened[k] = library.broadcast_to(arrays[k].reshape(own), (size, *leading, *shapes[k][cut:]))

    for k, cut in cuts.items():
        widen(k, shape, cut)
    if any(is_batched[k] or shapes[k] for k in starts):  # then there is one for each row
        rows = tuple(each for k, each in enumerate(shape, 1) if k not in (axis if isinstance(axis, tuple) else (axis,)))
        if name == "rolling" or any(shapes[k] not in ((), rows) for k in starts):
            return None
        for k in starts:
            widen(k, rows, len(shapes[k]))
    named = staged.named(widened)
    if name == "transform":
        return staged.function(named.pop("f"), *named.pop("xs"), **named)
    return staged.function(**named | {"axis": axis})
