"""Item types. Equal types are one object, so they compare and hash by identity.

A type lives while something uses it, and the caches in front of `_made` keep the latest ones.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any, Protocol, TypeAlias, Union
from weakref import WeakValueDictionary

import numpy as np

from warpfold import _native
from warpfold._runtime import forks
from warpfold._runtime.tuples import NamedTuple


class Field(NamedTuple):
    name: str
    c_name: str
    type: Type
    length: int  # 0 for one value, else an array of that many
    offset: int


class Type(_native.Type):
    """`kind` is C's name for a primitive, such as "f32", or "struct" or "pointer". `name` is the user's."""

    kind: str
    name: str
    c_name: str  # differs between any two types, and is the same in every process
    dtype: np.dtype[Any] | None = None  # where NumPy has one
    fields: tuple[Field, ...] = ()
    members: tuple[Type, ...] = ()  # only a tuple has them
    shape: tuple[int, ...] = ()  # only a matrix has one
    target: Type | None = None

    def __repr__(self) -> str:
        return self.name

    def pointer(self) -> Type:
        return pointer(self)


class TorchDType(Protocol):
    is_floating_point: bool


# A list is NumPy's form of a structured dtype. `|` cannot join a string at run time.
DType: TypeAlias = Union[type, str, np.dtype[Any], TorchDType, Type, list[Any], tuple["DType", ...]]  # noqa: UP007

MOST_ENTRIES = 64  # of a matrix: an operator has each in a register
_NAMES_BEYOND_NUMPY = ("bfloat16", "int128", "uint128")


def _primitive(number: int, kind: str, c_name: str, name: str) -> Type:
    made = Type.primitive(number)
    made.kind, made.c_name, made.name = kind, c_name, name
    made.dtype = None if name in _NAMES_BEYOND_NUMPY else np.dtype(name)
    return made


# In the order of wf_kind.
PRIMITIVES = tuple(
    _primitive(number, *row)
    for number, row in enumerate(
        [
            ("bool", "bool", "bool"),
            ("i8", "int8_t", "int8"),
            ("i16", "int16_t", "int16"),
            ("i32", "int32_t", "int32"),
            ("i64", "int64_t", "int64"),
            ("i128", "wf_i128", "int128"),
            ("u8", "uint8_t", "uint8"),
            ("u16", "uint16_t", "uint16"),
            ("u32", "uint32_t", "uint32"),
            ("u64", "uint64_t", "uint64"),
            ("u128", "wf_u128", "uint128"),
            ("f16", "wf_f16", "float16"),
            ("bf16", "wf_bf16", "bfloat16"),
            ("f32", "float", "float32"),
            ("f64", "double", "float64"),
            ("c64", "wf_c64", "complex64"),
            ("c128", "wf_c128", "complex128"),
        ]
    )
)
BOOL, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F16, BF16, F32, F64, C64, C128 = PRIMITIVES

_by_dtype: dict[np.dtype[Any], Type] = {each.dtype: each for each in PRIMITIVES if each.dtype is not None}
_made: WeakValueDictionary[Hashable, Type] = WeakValueDictionary()


def _interned(make: Callable[..., Type]) -> Callable[..., Type]:
    @lru_cache(maxsize=1024)
    def find(*parts: Hashable) -> Type:
        with forks.lock:
            return _made.get((make, parts)) or _made.setdefault((make, parts), make(*parts))

    return find


def _c_field_name(name: str, position: int) -> str:
    """The field's own name, unless C or the supplied macros have a use for it."""
    if (
        name.isascii()
        and name.isidentifier()
        and not name.startswith(("_", "field_"))
        and not (name.isupper() and len(name) > 2)
    ):
        try:
            Type.struct("probe", [(name, BOOL, 0)])
        except ValueError:
            pass
        else:
            return name
    return f"field_{position}"


@_interned
def _struct(name: str, fields: tuple[tuple[str, Type, int], ...]) -> Type:
    members = [(_c_field_name(each[0], position), *each[1:]) for position, each in enumerate(fields)]
    layout = repr((name, [(each[0], each[1].c_name, each[2]) for each in fields])).encode()
    stem = name if name.isascii() and name.isidentifier() else "record"
    c_name = f"{stem[:200]}_{zlib.crc32(layout):08x}"
    made = Type.struct(c_name, members)
    made.kind, made.name, made.c_name = "struct", name, c_name
    made.fields = tuple(
        Field(each[0], *member, made.field_offset(position))
        for position, (each, member) in enumerate(zip(fields, members, strict=True))
    )
    if all(field.type.dtype is not None for field in made.fields):
        made.dtype = np.dtype(
            [(f.name, f.type.dtype, (f.length,) if f.length else ()) for f in made.fields], align=True
        )
    return made


def struct(fields: Iterable[tuple[str, Type, int]], name: str = "record") -> Type:
    """A struct in C layout, from each field's name, type and length."""
    return _struct(name, tuple(fields))


def structs() -> list[Type]:
    """Those that are alive, oldest first."""
    with forks.lock:
        return [each for each in _made.values() if each.fields]


@lru_cache(maxsize=1024)
def _tuple(members: tuple[Type, ...]) -> Type:
    made = struct(((f"field_{position}", member, 0) for position, member in enumerate(members)), "tuple")
    made.members = members
    return made


def tuple_of(members: Iterable[Type]) -> Type:
    """The type of a zip, and of a tuple that an operator returns."""
    return _tuple(tuple(members))


@lru_cache(maxsize=1024)
def matrix(entry: Type, shape: tuple[int, ...]) -> Type:
    """Or a vector. It has a field for each entry, in C order, so that the library converts it from and to a zip."""
    fields = ((f"at_{'_'.join(map(str, place))}", entry, 0) for place in np.ndindex(shape))
    made = struct(fields, f"{entry}{list(shape)}")
    made.shape = shape
    return made


def has_matrix(kind: Type) -> bool:
    return bool(kind.shape) or any(map(has_matrix, kind.members))


@_interned
def pointer(target: Type) -> Type:
    made = Type.pointer_to(target)
    made.kind, made.name, made.c_name, made.target = "pointer", f"{target.name}*", f"{target.c_name} *", target
    made.dtype = np.dtype(np.uintp)
    return made


@lru_cache(maxsize=1024)
def _from_structured(dtype: np.dtype[Any], names: tuple[str, ...]) -> Type:
    made = struct(
        (name, from_dtype(dtype[name].base), math.prod(dtype[name].shape) if dtype[name].shape else 0) for name in names
    )
    assert dtype.fields is not None
    if made.size != dtype.itemsize or any(dtype.fields[field.name][1] != field.offset for field in made.fields):
        advice = "make it with align=True, or pass its fields as a tuple of arrays"
        raise TypeError(f"the dtype {dtype} does not have C's layout: {advice}")
    return made


def from_dtype(dtype: np.dtype[Any]) -> Type:
    if dtype in _by_dtype:
        return _by_dtype[dtype]
    if dtype.names:
        return _from_structured(dtype, dtype.names)
    if dtype.name == "bfloat16":
        return BF16
    raise TypeError(
        f"the dtype {dtype} is not supported" + ("" if dtype.isnative else ": its byte order is not native")
    )


def of(spec: object) -> Type:
    """The type that a user names: by a Type, a struct class, a dtype of NumPy or PyTorch, or a string."""
    found = getattr(spec, "_warpfold_type", spec)
    if isinstance(found, Type):
        return found
    if type(spec).__module__ == "torch":
        spec = str(spec).removeprefix("torch.")
    if isinstance(spec, str) and spec in _BEYOND_NUMPY:
        return _BEYOND_NUMPY[spec]
    if spec is None:
        raise TypeError("None is not a type")
    return from_dtype(np.dtype(spec))  # type: ignore[call-overload]


_BEYOND_NUMPY = {each.name: each for each in PRIMITIVES if each.dtype is None}
