"""What the public functions take, for type checkers and readers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, Union

import numpy as np

from warpfold._arrays.item_types import Type
from warpfold._arrays.proxies import ProxyArray, ProxyValue
from warpfold._arrays.structs import Struct
from warpfold._iterators import IteratorBase
from warpfold._operators.binding import COperator, OpKind, RawOp


class SupportsDLPack(Protocol):
    """As the arrays of NumPy, CuPy, PyTorch and JAX do."""

    def __dlpack_device__(self) -> Any: ...


class SupportsCudaArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class SupportsBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class SupportsCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class TorchDType(Protocol):
    is_floating_point: bool


class TorchDevice(Protocol):
    type: str


AnyArray: TypeAlias = SupportsDLPack | SupportsCudaArrayInterface | SupportsBuffer
Scalar: TypeAlias = complex | np.generic | Struct
# `|` cannot join these at run time while they name themselves in a string.
Source: TypeAlias = Union[AnyArray, IteratorBase, Scalar, tuple["Source", ...]]  # noqa: UP007
Sink: TypeAlias = Union[AnyArray, IteratorBase, tuple[Union["Sink", None], ...]]  # noqa: UP007
Value: TypeAlias = Union[Scalar, AnyArray, tuple["Value", ...]]  # noqa: UP007
DType: TypeAlias = Union[type, str, np.dtype[Any], TorchDType, Type, list[Any], tuple["DType", ...]]  # noqa: UP007
Descending: TypeAlias = Union[bool, Sequence["Descending"]]  # noqa: UP007

Operator: TypeAlias = Callable[..., Any] | str | OpKind | COperator | RawOp
Offsets: TypeAlias = AnyArray | IteratorBase | Sequence[int] | tuple[AnyArray | IteratorBase, AnyArray | IteratorBase]
Count: TypeAlias = int | np.integer[Any] | AnyArray  # an array of one integer is read when the kernel runs
Device: TypeAlias = str | int | TorchDevice
Stream: TypeAlias = int | SupportsCudaStream
Result: TypeAlias = Any  # an array of the input's library, a tuple of them, or `out`

# For `warpfold.compute`, whose factories also take proxies.
DeviceArray: TypeAlias = AnyArray | IteratorBase | ProxyArray
HostValue: TypeAlias = AnyArray | Scalar | ProxyValue
ComputeCapability: TypeAlias = int | str | Sequence[int | str | tuple[int, int]]
