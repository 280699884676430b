"""Saved objects and the default device, on a stand-in driver whose NVRTC is missing until a model of a wheel has it."""

import ctypes
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from standin_arrays import on_device

import warpfold
from warpfold import _native, compute

blob, nvrtc = Path(sys.argv[1]).read_bytes(), sys.argv[2]
x, out = on_device(np.array([2, 6], "i4")), on_device(np.zeros(2, "i4"))
call = {"d_in": x, "d_out": out, "num_items": 2}

sys.modules["cuda.pathfinder"] = None
assert _native.default_device() == _native.CPU
built = compute.deserialize(blob)
built(**call, op=lambda v: v * v)
assert out.host.tolist() == [4, 36]
with pytest.raises(RuntimeError, match=r"NVRTC .* was not found.*warpfold\[cu12\].*\n.*no code for this call"):
    built(**call, op=compute.OpKind.IDENTITY)

sys.modules["cuda.pathfinder"] = types.SimpleNamespace(load_nvidia_dynamic_lib=lambda name: ctypes.CDLL(nvrtc))
if sys.argv[3] == "default device":
    warpfold.configure(device="auto")
    assert _native.default_device() == 0
elif sys.argv[3] == "tune":
    with pytest.raises(ZeroDivisionError):
        warpfold.tune(only="transform.4", megabytes=1, progress=lambda line: 1 / 0)
else:
    built(**call, op=compute.OpKind.IDENTITY)
    assert out.host.tolist() == [2, 6]
