"""Making CuPy's arrays, and what native/cupy.c needs of it. Imported only once the program has imported CuPy."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold._arrays import libraries
from warpfold._arrays.item_types import Type

if TYPE_CHECKING:
    from warpfold._arrays.layout import Axes, Shape

cupy = sys.modules["cupy"]

array_class, pointer_class = cupy.ndarray, cupy.cuda.MemoryPointer
# Takes an instance from the base's `__new__`, and the arguments of the class.
initialize = getattr(array_class.__base__, "_init", None)
current_stream = cupy.cuda.get_current_stream
current_device = cupy.cuda.runtime.getDevice if cupy.cuda.runtime.getDeviceCount() > 1 else None


def dtype_for(type: Type) -> np.dtype[Any]:
    return libraries.numpy_dtype(type, "CuPy")


def empty(device: int, type: Type, shape: Shape, axes: Axes) -> Any:
    if cupy.cuda.runtime.getDevice() == device:
        return libraries.in_order(array_class, shape, dtype_for(type), axes)
    with cupy.cuda.Device(device):
        return libraries.in_order(array_class, shape, dtype_for(type), axes)
