"""New arrays of the array libraries. None is imported here: the user's arguments come from them.

`_native.empty` makes the usual ones itself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._arrays.readers import CUPY, NUMPY

if TYPE_CHECKING:
    from warpfold._arrays.layout import Axes, Shape

# The table of NumPy's C functions, for native/numpy.c.
_CORE = "core" if np.__version__.startswith("1.") else "_core"
NUMPY_API = sys.modules[f"numpy.{_CORE}._multiarray_umath"]._ARRAY_API


def result_library(like: _native.Array | int, type: Type, is_imported: Callable[[str], bool]) -> tuple[str, int]:
    """The library and device of a result: the device of `like`, and its library if that has writable arrays."""
    library, device = ("other", like) if isinstance(like, int) else (like.library, like.device)
    if library in ("cupy", "torch"):
        return library, device
    if library == "proxy":
        raise RuntimeError("a ProxyArray is a placeholder for a make_ function: a call needs real arrays")
    if device == _native.CPU:
        return "numpy", device
    if library == "numba":
        return library, device
    _native.architecture(device)  # a missing driver or GPU is a better explanation than a missing library
    if is_imported("cupy") and (type.dtype is not None or not is_imported("torch")):
        return "cupy", device
    if is_imported("torch"):
        return "torch", device
    raise TypeError("no library is at hand to hold the result on the GPU: pass `out=`, or import CuPy or PyTorch")


def empty_numba(like: _native.Array, type: Type, shape: Shape, axes: Axes) -> _native.Array:
    """As `_native.empty`, on the device and the stream of `like`."""
    cuda, dtype, stream = sys.modules["numba.cuda"], numpy_dtype(type, "Numba"), getattr(like.owner, "stream", 0)
    strides = None if axes is None or not all(shape) else dense_strides(shape, axes, type.size)
    if cuda.get_current_device().id == like.device:
        return _native.Array(cuda.device_array(shape, dtype, strides, stream=stream))
    with cuda.gpus[like.device]:
        return _native.Array(cuda.device_array(shape, dtype, strides, stream=stream))


def allocate(library: int, device: int, type: Type, shape: Shape, axes: Axes) -> Any:
    """For `_native.empty`, where its quick way does not serve or has failed."""
    if library == NUMPY:
        return in_order(np.empty, shape, numpy_dtype(type), axes)
    if library == CUPY:
        from warpfold._arrays.cupy_arrays import empty

        out_of_memory = MemoryError
    else:
        from warpfold._arrays.tensors import empty, torch

        out_of_memory = torch.cuda.OutOfMemoryError
    while True:
        try:
            return empty(device, type, shape, axes)
        except out_of_memory:
            if not _native.await_holds():  # which may give memory back
                raise


def in_order(empty: Callable[[Shape, Any], Any], shape: Shape, dtype: np.dtype[Any], axes: Axes) -> Any:
    """An array that lies in the order of `axes`, from a function that makes them in C order."""
    if axes is None:
        return empty(shape, dtype)
    return empty(tuple(shape[axis] for axis in axes), dtype).transpose(tuple(map(axes.index, range(len(axes)))))


def dense_strides(shape: Shape, axes: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    strides, step = [0] * len(shape), item_size
    for axis in reversed(axes):
        strides[axis] = step
        step *= max(shape[axis], 1)
    return tuple(strides)


def numpy_dtype(type: Type, library: str = "NumPy") -> np.dtype[Any]:
    if type.dtype is not None:
        return type.dtype
    if type is item_types.BF16 and "ml_dtypes" in sys.modules:
        return np.dtype("bfloat16")
    raise cannot_hold(type, library)


def cannot_hold(type: Type, library: str) -> TypeError:
    return TypeError(f"a {library} array cannot hold items of type {type}: pass `out=` or another `dtype=`")
