"""Iterators: sequences that a kernel computes as it goes. Each call reads them anew, so nothing in them is stale."""

from warpfold._iterators.adaptors import (
    PermutationIterator,
    ReverseIterator,
    TransformIterator,
    TransformOutputIterator,
    ZipIterator,
)
from warpfold._iterators.base import IteratorBase
from warpfold._iterators.leaves import (
    CacheModifiedInputIterator,
    ConstantIterator,
    CountingIterator,
    DiscardIterator,
    ShuffleIterator,
)

__all__ = [
    "CacheModifiedInputIterator",
    "ConstantIterator",
    "CountingIterator",
    "DiscardIterator",
    "IteratorBase",
    "PermutationIterator",
    "ReverseIterator",
    "ShuffleIterator",
    "TransformIterator",
    "TransformOutputIterator",
    "ZipIterator",
]
