"""The iterators."""

from warpfold import _iterators
from warpfold._arrays.item_types import DType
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
from warpfold._iterators.operands import Underlying
from warpfold._operators.binding import Operator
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

    def __init__(self, underlying: Underlying, transform_op: Operator, output_value_type: DType | None = None) -> None:
        super().__init__(underlying, transform_op, output_value_type)
        if self._type is None:
            raise ValueError("a TransformOutputIterator needs output_value_type, or a type annotation on its parameter")
