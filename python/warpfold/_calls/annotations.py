"""What the public functions take, for type checkers and readers. The layers below define what they take too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias, Union

from warpfold._arrays.annotations import AnyArray, Integer, Scalar, Value
from warpfold._arrays.item_types import DType
from warpfold._arrays.proxies import ProxyArray, ProxyValue
from warpfold._iterators import IteratorBase
from warpfold._iterators.operands import Source
from warpfold._operators.binding import Operator
from warpfold._runtime.devices import Device, Stream, SupportsCudaStream

__all__ = ["AnyArray", "DType", "Device", "Integer", "Operator", "Source", "Stream", "SupportsCudaStream", "Value"]

# `|` cannot join a string at run time.
Sink: TypeAlias = Union[AnyArray, IteratorBase, tuple[Union["Sink", None], ...]]  # noqa: UP007
Descending: TypeAlias = Union[bool, Sequence["Descending"]]  # noqa: UP007
ItemAxes: TypeAlias = Union[Integer, tuple["ItemAxes", ...]]  # noqa: UP007

_Listed: TypeAlias = AnyArray | IteratorBase | Sequence[Integer]
Offsets: TypeAlias = _Listed | tuple[_Listed, _Listed]
Axis: TypeAlias = Integer | Sequence[Integer]
Condition: TypeAlias = Operator | AnyArray | IteratorBase | bool  # of each item, or a mask
Count: TypeAlias = Integer | AnyArray  # an array of one integer is read when the kernel runs
Result: TypeAlias = Any  # an array of the input's library, a tuple of them, or `out`

# For histograms, where each channel may have its own.
_Numbers: TypeAlias = AnyArray | Sequence[Scalar | AnyArray]
Bins: TypeAlias = Integer | AnyArray | IteratorBase | Sequence[Scalar | _Numbers | IteratorBase]
Range: TypeAlias = AnyArray | Sequence[Scalar | _Numbers]

# For `warpfold.compute`, whose factories also take proxies.
DeviceArray: TypeAlias = AnyArray | IteratorBase | ProxyArray
HostValue: TypeAlias = AnyArray | Scalar | ProxyValue
ComputeCapability: TypeAlias = int | str | Sequence[int | str | tuple[int, int]]
