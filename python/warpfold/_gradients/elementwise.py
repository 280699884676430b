"""The backward pass of a transform, which is a transform by the operator's pullback."""

from __future__ import annotations

from types import SimpleNamespace

from warpfold._algorithms.elementwise import transform
from warpfold._gradients import trees
from warpfold._gradients.backward import Backward, Unsupported, leading_shape, shape_of
from warpfold._iterators import ConstantIterator, CountingIterator, IteratorBase
from warpfold._operators.derivatives import pullback


def check_transform(given: SimpleNamespace) -> None:
    pullback(given.f)
    for each in trees.leaves(given.xs):
        if isinstance(each, IteratorBase) and not isinstance(each, ConstantIterator | CountingIterator):
            raise Unsupported(f"where an input is a {type(each).__name__}: make it an array first")


def transform_backward(call: Backward) -> None:
    xs, item_ndim = call.given.xs, call.given.item_ndim
    if isinstance(item_ndim, tuple) and len(xs) == 1 < len(item_ndim):
        item_ndim = (item_ndim,)
    inputs, ndims, packing = trees.leaves(xs), trees.for_leaves(xs, item_ndim), trees.Packing()
    wanted = [(each, path) for each, path in zip(inputs, trees.paths(xs), strict=True) if call.wants(each)]
    wanted += [(each, (len(xs) + place,)) for place, each in enumerate(call.captured)]
    rank = len(leading_shape(inputs, ndims))
    own_ndims = [len(shape_of(each)) - rank if any(ndims) or rank else 0 for each in call.cotangents]
    template = (*packing.add(xs, inputs, ndims), packing.add(call.structure, call.cotangents, own_ndims))
    arrange, pick = trees.arranger(template), trees.picker(tuple(path for _, path in wanted))
    back = pullback(call.given.f, call.captured)
    gradients = transform(lambda *v: pick(back(*arrange(v))), *packing.values, item_ndim=tuple(packing.tags))
    for (each, _), gradient in zip(wanted, gradients, strict=True):
        call.give(each, gradient)
