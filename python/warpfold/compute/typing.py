"""Names for annotations."""

from typing import TypeVar

from warpfold._arrays.annotations import AnyArray as DeviceArrayLike
from warpfold._arrays.structs import Struct as GpuStruct
from warpfold._iterators import IteratorBase
from warpfold._operators.binding import Operator
from warpfold._runtime.devices import SupportsCudaStream as StreamLike

__all__ = ["DeviceArrayLike", "GpuStruct", "IteratorT", "Operator", "StreamLike"]

IteratorT = TypeVar("IteratorT", bound=IteratorBase)
