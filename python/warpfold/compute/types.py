"""Type descriptors, with `size`, `alignment`, `dtype` and `pointer()`."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np

from warpfold import _types
from warpfold._types import Type as TypeDescriptor

__all__ = [
    "TypeDescriptor",
    "boolean",
    "float16",
    "float32",
    "float64",
    "from_numpy_dtype",
    "int8",
    "int16",
    "int32",
    "int64",
    "pointer",
    "struct",
    "to_ctypes_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

boolean = _types.BOOL
int8, int16, int32, int64 = _types.I8, _types.I16, _types.I32, _types.I64
uint8, uint16, uint32, uint64 = _types.U8, _types.U16, _types.U32, _types.U64
float16, float32, float64 = _types.F16, _types.F32, _types.F64


def struct(fields: Mapping[str, TypeDescriptor], name: str = "AnonStruct") -> TypeDescriptor:
    """The name is ignored, so that descriptors with one dtype are equal."""
    return _types.struct((field, _types.of(kind), 0) for field, kind in fields.items())


def pointer(pointee: TypeDescriptor) -> TypeDescriptor:
    return _types.pointer(pointee)


def from_numpy_dtype(dtype: Any) -> TypeDescriptor:
    return _types.from_dtype(np.dtype(dtype))


def to_ctypes_type(td: TypeDescriptor) -> Any:
    """ctypes has no 16-bit real, so float16 gives the type of its bits."""
    if td.fields:
        fields = [
            (f.name, to_ctypes_type(f.type) * f.length if f.length else to_ctypes_type(f.type)) for f in td.fields
        ]
        return type(td.name, (ctypes.Structure,), {"_fields_": fields})
    dtype: Any = (uint16 if td is float16 else td).dtype
    return np.ctypeslib.as_ctypes_type(dtype)
