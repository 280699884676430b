"""The iterators."""

from typing import Any

from warpfold import _iterators
from warpfold._iterators import (
    CacheModifiedInputIterator,
    ConstantIterator,
    CountingIterator,
    DiscardIterator,
    IteratorBase,
    PermutationIterator,
    ReverseIterator,
    ShuffleIterator,
    ZipIterator,
)
from warpfold._operators.translate.dialect import COMPUTE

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


class TransformIterator(_iterators.TransformIterator):
    """Reads `transform_op(underlying[i])`, in which Python's floats are float64."""

    _dialect = COMPUTE


class TransformOutputIterator(_iterators.TransformOutputIterator, TransformIterator):
    """Writing `x` stores `transform_op(x)`. The type of `x` must be given or annotated."""

    def __init__(self, underlying: Any, transform_op: Any, output_value_type: Any = None) -> None:
        super().__init__(underlying, transform_op, output_value_type)
        if self._type is None:
            raise ValueError("a TransformOutputIterator needs output_value_type, or a type annotation on its parameter")
