"""Arrays and values as users give them, for type checkers and readers."""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias, Union

import numpy as np

from warpfold._arrays.structs import Struct


class SupportsDLPack(Protocol):
    """As the arrays of NumPy, CuPy, PyTorch and JAX do."""

    def __dlpack__(self) -> Any: ...


class SupportsCudaArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class SupportsBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


AnyArray: TypeAlias = SupportsDLPack | SupportsCudaArrayInterface | SupportsBuffer
Integer: TypeAlias = int | np.integer[Any]
Scalar: TypeAlias = complex | np.generic | Struct
HostScalar: TypeAlias = Scalar | np.ndarray[Any, Any]  # an array stands for its first item
# `|` cannot join a string at run time.
Value: TypeAlias = Union[Scalar, AnyArray, tuple["Value", ...]]  # noqa: UP007
