"""What `_native.Array` needs to know of each library's arrays, found without copying them.

The extension reads the usual arrays of NumPy, CuPy and PyTorch itself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._arrays.proxies import ProxyArray
from warpfold._arrays.sketches import Sketch

NUMPY, CUPY, TORCH, NUMBA, JAX, PROXY, OTHER = range(7)
_LIBRARIES = ("numpy", "cupy", "torch", "numba", "jax", "proxy", "other")
LEGACY_STREAM = 1

# Library, device (None: some GPU), stream, type, address, shape, strides (None: C order), whether strides count items,
# whether it is read-only, and what else keeps its memory alive.
Facts = tuple[int, int | None, int | None, Type, int, tuple[int, ...], tuple[int, ...] | None, bool, bool, object]
Reader = Callable[[Any], Facts]

_DL_CPU, _DL_CUDA, _DL_CUDA_HOST, _DL_CUDA_MANAGED = 1, 2, 3, 13
_DL_CODES = {"i": 0, "u": 1, "f": 2, "bf": 4, "c": 5, "bool": 6}
_DL_TYPES = {(_DL_CODES[each.kind.rstrip("0123456789")], 8 * each.size, 1): each for each in item_types.PRIMITIVES}

_NEVER_ARRAYS = (np.generic, np.ufunc, int, float, complex, str, type, type(None), FunctionType, BuiltinFunctionType)


def reader_for(cls: type) -> Reader | int | None:
    """None if instances are not arrays, False if they may offer a protocol, and a library if the extension reads it."""
    if issubclass(cls, _NEVER_ARRAYS) or cls in (tuple, list):
        return None
    if issubclass(cls, ProxyArray):
        return _read_proxy
    if issubclass(cls, Sketch):
        return _read_sketch
    ancestors = {(each.__module__.partition(".")[0], each.__name__) for each in cls.__mro__}
    if ("numpy", "MaskedArray") in ancestors:
        return _refuse_masked
    if ("numba", "DeviceNDArrayBase") in ancestors:
        return _read_numba
    if issubclass(cls, np.ndarray):
        return NUMPY
    if ("cupy", "ndarray") in ancestors:
        return CUPY
    if ("torch", "Tensor") in ancestors:
        from warpfold._arrays import tensors

        return tensors.reader_for(cls)
    if ("jaxlib", "ArrayImpl") in ancestors or ("jax", "Tracer") in ancestors:
        return _read_jax
    return False


def read_declined(library: int, array: Any) -> Facts:
    """For a tensor that is not plain, and for a version of PyTorch or NumPy that the extension cannot read."""
    if library == TORCH:
        from warpfold._arrays import tensors

        return tensors.read(array)
    kind, (address, readonly) = item_types.from_dtype(array.dtype), array.__array_interface__["data"]
    strides = None if array.flags.c_contiguous else array.strides
    return NUMPY, _native.CPU, None, kind, address, array.shape, strides, False, readonly, None


def _read_proxy(proxy: ProxyArray) -> Facts:
    """On no device, and long enough for any count or offset that planning checks. The address is never used."""
    return PROXY, None, None, proxy._type, 1 << 12, (1 << 40,), None, False, False, None


def _read_sketch(sketch: Sketch) -> Facts:
    library = _LIBRARIES.index(sketch.library)
    return library, sketch.device, None, sketch.type, sketch.address, sketch.extents, sketch.strides, False, False, None


def _refuse_masked(array: Any) -> Facts:
    raise TypeError("masked arrays are not supported: pass `filled()` or `compressed()`")


def _read_numba(array: Any) -> Facts:
    """Its interface names no default stream or fields. Views of managed and mapped arrays have only NumPy's."""
    interface = array.__array_interface__ if isinstance(array, np.ndarray) else array.__cuda_array_interface__
    return _read_interface(interface, NUMBA, array.dtype, int(getattr(array, "stream", 0)) or LEGACY_STREAM)


def _read_jax(array: Any) -> Facts:
    if isinstance(array, sys.modules["jax"].core.Tracer):
        advice = "only the functions of `warpfold` itself work under `jit`, `vmap` and `grad`, from JAX 0.10 on"
        raise TypeError(f"a JAX array that is being traced has no memory: {advice}")
    return _read_dlpack(array, JAX)


def read_protocols(array: Any) -> Facts:
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is not None:
        return _read_interface(interface, OTHER, _interface_dtype(array, interface), None)
    try:
        view = memoryview(array)
    except (TypeError, BufferError):
        if hasattr(array, "__dlpack__"):
            return _read_dlpack(array, OTHER)
        advice = ": are the operator and the input swapped?" if callable(array) else ""
        raise TypeError(f"expected an array, not {type(array)}{advice}") from None
    host = _native.Array(np.asarray(view))
    return OTHER, _native.CPU, None, host.type, host.address, host.shape, host.strides, False, host.readonly, host


def _interface_dtype(array: Any, interface: dict[str, Any]) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(interface["typestr"])
    if dtype.kind != "V":
        return dtype
    own = getattr(array, "dtype", None)
    if isinstance(own, np.dtype) and own.itemsize == dtype.itemsize:
        return own
    described: np.dtype[Any] = np.lib.format.descr_to_dtype(interface.get("descr", interface["typestr"]))
    return described if described.itemsize == dtype.itemsize else dtype


def _read_interface(interface: dict[str, Any], library: int, dtype: np.dtype[Any], usual_stream: int | None) -> Facts:
    if interface.get("mask") is not None:
        raise TypeError("masked arrays are not supported")
    stream = interface.get("stream")
    if stream is None:
        stream = usual_stream
    address, readonly = interface["data"]
    address = address or 0
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    strides = None if strides is None else tuple(strides)
    device = _native.memory_device(address)
    return library, device, stream, item_types.from_dtype(dtype), address, shape, strides, False, bool(readonly), None


def _read_dlpack(array: Any, library: int) -> Facts:
    kind, number = array.__dlpack_device__()
    device: int | None
    if kind in (_DL_CUDA, _DL_CUDA_MANAGED):
        device, stream = int(number), LEGACY_STREAM
    elif kind in (_DL_CPU, _DL_CUDA_HOST):
        device, stream = _native.CPU, None
    else:
        raise TypeError(f"arrays on DLPack's device type {int(kind)} are not supported")
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # a producer from before version 1
        capsule = array.__dlpack__(stream=stream)
    dtype, address, shape, strides, readonly = _native.read_dlpack(capsule)
    if kind == _DL_CUDA_MANAGED:  # whose number is always 0
        device = _native.memory_device(address)
    if dtype not in _DL_TYPES:
        raise TypeError("DLPack's type with code {}, {} bits and {} lanes is not supported".format(*dtype))
    return library, device, stream, _DL_TYPES[dtype], address, shape, strides, True, readonly or library == JAX, capsule
