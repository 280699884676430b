"""Names for annotations."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from warpfold._arrays.structs import Struct as GpuStruct
from warpfold._iterators import IteratorBase
from warpfold._operators.binding import COperator, OpKind, RawOp

__all__ = ["DeviceArrayLike", "GpuStruct", "IteratorT", "Operator", "StreamLike"]


class DeviceArrayLike(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


class StreamLike(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


IteratorT = TypeVar("IteratorT", bound=IteratorBase)
Operator = Callable[..., Any] | OpKind | RawOp | COperator
