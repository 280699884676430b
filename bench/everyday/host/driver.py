"""The least that a launch can cost the host."""

from __future__ import annotations

import ctypes
from functools import partial

import cupy


class EmptyLaunch:
    """`without_driver` passes the same arguments to a trivial function, so it is the share of ctypes in `launch`."""

    def __init__(self) -> None:
        self.kernel = cupy.RawKernel('extern "C" __global__ void nothing() {}', "nothing")
        self.kernel((1,), (32,), ())  # loads it, and makes the context current
        grid_block_and_shared = map(ctypes.c_uint, (1, 1, 1, 32, 1, 1, 0))
        arguments = (ctypes.c_void_p(self.kernel.kernel.ptr), *grid_block_and_shared, None, None, None)
        self.launch = partial(ctypes.PyDLL("libcuda.so.1").cuLaunchKernel, *arguments)
        self.without_driver = partial(ctypes.PyDLL("libc.so.6").labs, *arguments)
        if status := self.launch():
            raise RuntimeError(f"cuLaunchKernel returned {status}")
