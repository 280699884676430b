"""The iterators, with the parameters that they had then."""

from warpfold import _iterators, compute
from warpfold._arrays.annotations import AnyArray, HostScalar
from warpfold._iterators import ConstantIterator, IteratorBase
from warpfold._iterators.operands import Underlying
from warpfold._operators.binding import Operator

__all__ = ["CacheModifiedInputIterator", "ConstantIterator", "CountingIterator", "TransformIterator"]


def CacheModifiedInputIterator(device_array: AnyArray, modifier: str) -> IteratorBase:
    if modifier != "stream":
        raise NotImplementedError(f"the only modifier here is 'stream', not {modifier!r}")
    return _iterators.CacheModifiedInputIterator(device_array, modifier)


def CountingIterator(offset: HostScalar) -> IteratorBase:
    return _iterators.CountingIterator(offset)


def TransformIterator(op: Operator, it: Underlying) -> IteratorBase:
    return compute.TransformIterator(it, op)
