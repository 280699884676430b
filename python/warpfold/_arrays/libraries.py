"""New arrays of the array libraries. None is imported here: the user's arguments come from them."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type

Shape = int | tuple[int, ...]

_torch_options: dict[tuple[Type, int], tuple[Any, Any]] = {}


def empty(like: _native.Array | int, shape: Shape, type: Type) -> Any:
    """An array on the device of `like`, and of its library if that has writable arrays."""
    library, device = ("other", like) if isinstance(like, int) else (like.library, like.device)
    if library == "cupy":
        return _empty_cupy(device, shape, type)
    if library == "torch":
        return _empty_torch(device, shape, type)
    if library == "proxy":
        raise RuntimeError("a ProxyArray is a placeholder for a make_ function: a call needs real arrays")
    if device == _native.CPU:
        return np.empty(shape, _dtype(type, "NumPy"))
    if library == "numba":
        assert not isinstance(like, int)
        return _empty_numba(device, shape, type, getattr(like.owner, "stream", 0))
    _native.architecture(device)  # a missing driver or GPU is a better explanation than a missing library
    if "cupy" in sys.modules and (type.dtype is not None or "torch" not in sys.modules):
        return _empty_cupy(device, shape, type)
    if "torch" in sys.modules:
        return _empty_torch(device, shape, type)
    raise TypeError("no library is at hand to hold the result on the GPU: pass `out=`, or import CuPy or PyTorch")


def scratch(library: str, device: int, size: int) -> Any:
    return (_empty_cupy if library == "cupy" else _empty_torch)(device, size, item_types.U8)


def _dtype(type: Type, library: str) -> np.dtype[Any]:
    if type.dtype is not None:
        return type.dtype
    if type is item_types.BF16 and "ml_dtypes" in sys.modules:
        return np.dtype("bfloat16")
    raise _cannot_hold(type, library)


def _cannot_hold(type: Type, library: str) -> TypeError:
    return TypeError(f"a {library} array cannot hold items of type {type}: pass `out=` or another `dtype=`")


def _empty_cupy(device: int, shape: Shape, type: Type) -> Any:
    cupy, dtype = sys.modules["cupy"], _dtype(type, "CuPy")
    try:
        if cupy.cuda.runtime.getDevice() == device:
            return cupy.ndarray(shape, dtype)
        with cupy.cuda.Device(device):
            return cupy.ndarray(shape, dtype)
    except MemoryError:
        if not _native.await_holds():  # which may give memory back
            raise
    return _empty_cupy(device, shape, type)


def _empty_numba(device: int, shape: Shape, type: Type, stream: Any) -> Any:
    cuda, dtype = sys.modules["numba.cuda"], _dtype(type, "Numba")
    if cuda.get_current_device().id == device:
        return cuda.device_array(shape, dtype, stream=stream)
    with cuda.gpus[device]:
        return cuda.device_array(shape, dtype, stream=stream)


def _empty_torch(device: int, shape: Shape, type: Type) -> Any:
    torch = sys.modules["torch"]
    options = _torch_options.get((type, device))
    if options is None:
        if type is not item_types.BF16 and (type.dtype is None or type.fields):
            raise _cannot_hold(type, "PyTorch")
        dtype = getattr(torch, "bfloat16" if type.dtype is None else type.dtype.name)
        place = torch.device("cpu") if device == _native.CPU else torch.device("cuda", device)
        options = _torch_options[type, device] = dtype, place
    try:
        return torch.empty(shape, dtype=options[0], device=options[1])
    except torch.cuda.OutOfMemoryError:
        if not _native.await_holds():
            raise
    return _empty_torch(device, shape, type)
