"""Numba's two compilers, behind one interface."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from types import FunctionType
from typing import Any

import numba

from warpfold import _native
from warpfold._operators.numba import rewrite


class Cpu:
    """Uses NumPy's error model, in which a division by zero does not raise."""

    def context(self) -> Any:
        return numba.core.registry.cpu_target.target_context

    def jit(self, function: Any) -> Any:
        rewrite.register(numba.core.rewrites)
        return numba.njit(function, error_model="numpy", boundscheck=True)

    def attach(self, op: _native.Op, name: str, entry: FunctionType, signature: Any) -> _native.Op:
        compiled = numba.cfunc(signature, error_model="numpy")(entry)
        return op.with_host_function(compiled.address, compiled)


class Gpu:
    def __init__(self, architecture: int) -> None:
        self.capability = divmod(architecture, 10)

    @property
    def cuda(self) -> Any:
        try:
            import numba_cuda  # noqa: F401
        except ImportError:
            raise ImportError("the GPU needs numba-cuda: pip install numba-cuda") from None
        from numba import cuda

        return cuda

    def context(self) -> Any:
        return self.cuda.descriptor.cuda_target.target_context

    def jit(self, function: Any) -> Any:
        cuda = self.cuda
        own = "numba.cuda.core.rewrites"  # an older numba-cuda uses Numba's
        rewrite.register(import_module(own) if find_spec(own) else numba.core.rewrites)
        return cuda.jit(function, device=True)

    def attach(self, op: _native.Op, name: str, entry: FunctionType, signature: Any) -> _native.Op:
        ltoir, _ = self.cuda.compile(
            entry, signature, device=True, cc=self.capability, abi="c", abi_info={"abi_name": name}, output="ltoir"
        )
        return op.with_ltoir(bytes(ltoir))


Target = Cpu | Gpu
