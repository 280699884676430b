"""Struct classes."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias, Union

import numpy as np

from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import DType, Field, Type

# `|` cannot join a string at run time.
FieldType: TypeAlias = Union[DType, Mapping[str, "FieldType"], tuple["FieldType", int | tuple[int, ...]]]  # noqa: UP007


class Struct:
    """The base of what `gpu_struct` makes."""

    _warpfold_type: ClassVar[Type]
    dtype: ClassVar[np.dtype[Any]]
    __slots__ = ("_memory",)

    def __init__(self, /, *values: object, **named: object) -> None:
        kind = self._warpfold_type
        whole: object = values
        if named:
            by_position = dict(zip((field.name for field in kind.fields), values, strict=False))
            if len(by_position) < len(values) or by_position.keys() & named.keys():
                raise TypeError(f"{kind} was given more than one value for a field")
            whole = by_position | named
        elif len(values) == 1 and isinstance(values[0], dict):
            whole = values[0]
        self._memory = memoryview(bytearray(host_values.pack(kind, whole)))

    @property
    def _warpfold_bytes(self) -> bytes:
        return bytes(self._memory)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """`descr` is the dtype itself, since NumPy would read a list's padding as further fields."""
        return {"data": self._memory, "shape": (), "typestr": self.dtype.str, "descr": self.dtype, "version": 3}

    def __len__(self) -> int:
        return len(self._warpfold_type.fields)

    def __getitem__(self, position: int) -> Any:
        return getattr(self, self._warpfold_type.fields[position].name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Struct) or other._warpfold_type is not self._warpfold_type:
            return NotImplemented
        return bool(np.asarray(self) == np.asarray(other))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), np.asarray(self).item()

    def __repr__(self) -> str:
        fields = ", ".join(f"{field.name}={getattr(self, field.name)}" for field in self._warpfold_type.fields)
        return f"{type(self).__name__}({fields})"


def _accessor(field: Field, nested: type[Struct] | None) -> property:
    span = slice(field.offset, field.offset + field.type.size * (field.length or 1))

    def read(self: Struct) -> Any:
        if nested is None:
            return np.asarray(self)[field.name][()]
        view = object.__new__(nested)
        view._memory = self._memory[span]
        return view

    def write(self: Struct, value: object) -> None:
        self._memory[span] = host_values.pack_field(field, value)

    return property(read, write)


def _fields_of(description: Any) -> Mapping[str, Any]:
    if isinstance(description, Mapping):
        return description
    if isinstance(description, np.dtype) and description.names:
        return {name: description[name] for name in description.names}
    if not isinstance(description, type):
        raise TypeError(f"a struct is described by a class, a dict or a structured dtype, not {description!r}")
    fields: dict[str, Any] = {}
    for base in reversed(description.__mro__):
        if base is not Struct:
            names = getattr(sys.modules.get(base.__module__), "__dict__", {})
            fields |= {name: resolve(spec, names) for name, spec in getattr(base, "__annotations__", {}).items()}
    return fields


def resolve(annotation: object, names: Mapping[str, Any]) -> object:
    """What an annotation names, if it is a string. Others, such as "float32", are left for NumPy."""
    if isinstance(annotation, str):
        try:
            return eval(annotation, {"np": np, "numpy": np, **names})
        except (NameError, SyntaxError):
            pass
    return annotation


def _member(spec: Any) -> tuple[Type, int, type[Struct] | None]:
    """A field's type and length, and the class that it is read as."""
    if isinstance(spec, type) and issubclass(spec, Struct):
        return spec._warpfold_type, 0, spec
    if isinstance(spec, Mapping) or (isinstance(spec, np.dtype) and spec.names):
        return _member(gpu_struct(spec))
    if isinstance(spec, tuple):
        return _member(spec[0])[0], math.prod(np.atleast_1d(spec[1]).tolist()), None
    if isinstance(spec, np.dtype) and spec.subdtype:
        return _member(spec.subdtype)
    return item_types.of(spec), 0, None


def gpu_struct(field_dict: type | Mapping[str, FieldType] | np.dtype[Any], name: str = "AnonymousStruct") -> type[Any]:
    """A struct class in C layout, from an annotated class, a dict or a structured dtype.

    A field is a dtype, a struct class, a dict, or `(dtype, length)`. The class's `dtype` makes arrays of it.
    """
    specs = dict(_fields_of(field_dict))
    namespace: dict[str, Any] = {"__slots__": (), "__annotations__": specs}
    if isinstance(field_dict, type):
        name = field_dict.__name__
        namespace |= {key: getattr(field_dict, key) for key in ("__module__", "__qualname__", "__doc__")}
    members = {}
    for field_name, spec in specs.items():
        if not isinstance(field_name, str) or not field_name.isidentifier():
            raise ValueError(f"the field name {field_name!r} is not a valid Python identifier")
        if field_name in vars(Struct) or field_name in Struct.__annotations__:
            raise ValueError(f"the field name {field_name!r} is taken by the struct class itself")
        members[field_name] = _member(spec)
    kind = item_types.struct(((field_name, *member[:2]) for field_name, member in members.items()), name)
    if kind.dtype is None:
        raise TypeError(f"every field of {name} needs a type that NumPy has")
    namespace |= {field.name: _accessor(field, members[field.name][2]) for field in kind.fields}
    return type(name, (Struct,), namespace | {"_warpfold_type": kind, "dtype": kind.dtype})
