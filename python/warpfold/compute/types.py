"""Type descriptors, with `size`, `alignment`, `dtype` and `pointer()`."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type as TypeDescriptor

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

boolean = item_types.BOOL
int8, int16, int32, int64 = item_types.I8, item_types.I16, item_types.I32, item_types.I64
uint8, uint16, uint32, uint64 = item_types.U8, item_types.U16, item_types.U32, item_types.U64
float16, float32, float64 = item_types.F16, item_types.F32, item_types.F64


def struct(fields: Mapping[str, TypeDescriptor], name: str = "AnonStruct") -> TypeDescriptor:
    """The name is ignored, so that descriptors with one dtype are equal."""
    return item_types.struct((field, item_types.of(kind), 0) for field, kind in fields.items())


def pointer(pointee: TypeDescriptor) -> TypeDescriptor:
    return item_types.pointer(pointee)


def from_numpy_dtype(dtype: DTypeLike) -> TypeDescriptor:
    return item_types.from_dtype(np.dtype(dtype))


def to_ctypes_type(td: TypeDescriptor) -> Any:
    """ctypes has no 16-bit real, so float16 gives the type of its bits."""
    if td.fields:
        fields = [
            (f.name, to_ctypes_type(f.type) * f.length if f.length else to_ctypes_type(f.type)) for f in td.fields
        ]
        return type(td.name, (ctypes.Structure,), {"_fields_": fields})
    dtype: Any = (uint16 if td is float16 else td).dtype
    return np.ctypeslib.as_ctypes_type(dtype)
