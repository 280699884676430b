"""A model of CuPy for the stand-in driver, whose device memory the host can read. Importing this installs it."""

import ctypes
import sys
import types
import weakref

import numpy as np

from warpfold import _native

current = types.SimpleNamespace(ptr=0)
made = []


class ndarray:
    __module__ = "cupy"

    def __init__(self, shape, dtype, device=0):
        self.memory = _native.Memory(device, np.empty(shape, dtype).nbytes)
        self.host = np.frombuffer((ctypes.c_char * len(self.memory.read())).from_address(self.memory.address), dtype)
        self.host = self.host.reshape(shape)
        self.dtype, self.shape, self.strides = self.host.dtype, self.host.shape, self.host.strides
        self.data = types.SimpleNamespace(ptr=self.memory.address, device_id=device)
        made.append(weakref.ref(self))


sys.modules["cupy"] = types.SimpleNamespace(
    ndarray=ndarray,
    cuda=types.SimpleNamespace(
        get_current_stream=lambda device: current, runtime=types.SimpleNamespace(getDevice=lambda: 0)
    ),
)


def on_device(host):
    array = ndarray(host.shape, host.dtype)
    array.host[...] = host
    return array
