"""A model of CuPy for the stand-in driver, whose device memory the host can read. Importing this installs it."""

import ctypes
import math
import sys
import types
import weakref

import numpy as np
from standin_driver import allocate, free

current = types.SimpleNamespace(ptr=0)
made = []


class _ndarray_base:
    def _init(self, shape, dtype, memptr=None, strides=None, order="C", device=0):
        size = np.empty(shape, dtype).nbytes
        address = allocate(device, size)
        weakref.finalize(self, free, address)
        self.host = np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address), order=order)
        self.dtype, self.shape, self.strides = self.host.dtype, self.host.shape, self.host.strides
        self.data = types.SimpleNamespace(ptr=address, device_id=device)
        made.append(weakref.ref(self))

    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    _c_contiguous = property(
        lambda self: (self.shape, self.strides) == (self.host.shape, self.host.strides) and self.host.flags.c_contiguous
    )


class ndarray(_ndarray_base):
    __module__ = "cupy"

    def __init__(self, shape, dtype, device=0):
        self._init(shape, dtype, device=device)


sys.modules["cupy"] = types.SimpleNamespace(
    ndarray=ndarray,
    cuda=types.SimpleNamespace(
        MemoryPointer=types.SimpleNamespace,
        get_current_stream=lambda device: current,
        runtime=types.SimpleNamespace(getDevice=lambda: 0, getDeviceCount=lambda: 2),
    ),
)


def on_device(host):
    array = ndarray(host.shape, host.dtype)
    array.host[...] = host
    return array
