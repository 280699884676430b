"""A program that links Numba's LTO-IR into GPU kernels without running them, so that the stand-in driver will do."""

import types

import numba
import numpy as np

from warpfold import _native, gpu_struct
from warpfold._arrays import item_types
from warpfold._operators.binding import bind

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
    item = item_types.of(Outer)
    op, result = bind(cuda.jit(mix, device=True), (item, item), None, 0)
    items = _native.constant(item, bytes(item.size)).take(9)
    _native.Plan(_native.INCLUSIVE_SCAN, 0, items, _native.discard(), op)

    def checked(h):
        table = cuda.local.array(3, np.int64)
        table[h] = int(h * 0.5) << h
        assert h != 7
        return (table[0], 20)[h] * np.int32(3) + (h > -2) + divmod(round(h * 0.5), 3)[1] + np.maximum(h, 1)

    positions = _native.constant(item_types.U64, bytes(8)).take(9)
    _native.Plan(
        _native.TRANSFORM, 0, positions, _native.discard(), bind(numba.njit(checked), (item_types.U64,), None, 0)[0]
    )
    print(result)


if __name__ == "__main__":
    main()
