"""A program that links Numba's LTO-IR into GPU kernels without running them, so that the stand-in driver will do."""

import types

import numpy as np

from warpfold import _native, _types, gpu_struct
from warpfold._operators import bind

Inner = gpu_struct({"a": np.int8, "row": (np.float32, 3)}, "Inner")
Outer = gpu_struct({"flag": np.bool_, "inner": Inner, "z": np.complex64}, "Outer")


def square(x):
    return x * x


def mix(p, q):
    return Outer(p.flag and q.flag, (p.inner.a + q.inner.row[1], q.inner.row), square(p.z) + q.z)


def main():
    vars(np).setdefault("row_stack", np.vstack)
    from numba import cuda

    capability = divmod(_native.architecture(0), 10)
    cuda.dispatcher.get_current_device = lambda: types.SimpleNamespace(compute_capability=capability)
    item = _types.of(Outer)
    op, result = bind(cuda.jit(mix, device=True), (item, item), None, 0)
    items = _native.constant(item, bytes(item.size)).take(9)
    _native.Plan(_native.INCLUSIVE_SCAN, 0, items, _native.discard(), op)
    print(result)


if __name__ == "__main__":
    main()
