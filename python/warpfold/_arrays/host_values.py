"""Host values as the bytes of an item. Reals are rounded; nothing is truncated or wrapped."""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, BOOL, C64, C128, F16, F32, F64, I64, U64, Field, Type
from warpfold._runtime.tracing import Traced, class_of, recorded

PLAIN: dict[type[Any], Type] = {bool: BOOL, int: I64, float: F64, complex: C128}
_NUMBERS = (int, float, complex)
_NUMPY = (np.generic, np.ndarray)
_REAL_FORMATS = {F16: "e", F32: "f", F64: "d"}
_INTEGER_FORMATS = {
    each: each.dtype.char.replace("l", "q").replace("L", "Q")
    for each in item_types.PRIMITIVES
    if each.dtype is not None and each.dtype.kind in "iu"
}
# The usual numbers are packed by a function in C, so that a replay runs no Python for them.
_PACKERS = {kind: struct.Struct("=" + format).pack for kind, format in (_REAL_FORMATS | _INTEGER_FORMATS).items()}
_OWN_TYPES = {kind.dtype.type: kind for kind in _PACKERS if kind.dtype is not None} | {int: I64, float: F64}


def typed(value: Any) -> tuple[Type, bytes]:
    """The type and the bytes of a number, NumPy scalar or struct instance, or of a NumPy array's first item."""
    kind = _OWN_TYPES.get(class_of(value))
    if kind is not None and (packed := _pack_usual(kind, value)) is not None:
        return kind, packed
    return _typed_otherwise(value)


def _pack_usual(kind: Type, value: Any) -> bytes | None:
    own = _OWN_TYPES.get(class_of(value))
    if own is None or kind not in _PACKERS or (own in _REAL_FORMATS and kind in _INTEGER_FORMATS):
        return None
    pack = _PACKERS[kind]
    try:
        return recorded(pack)(value) if type(value) is Traced else pack(value)
    except (struct.error, OverflowError):
        return None


@recorded
def _typed_otherwise(value: Any) -> tuple[Type, bytes]:
    if isinstance(value, np.ndarray):
        if value.size == 1:
            return item_types.from_dtype(value.dtype), value.tobytes()
        if not value.size:
            raise ValueError("an empty array holds no value")
        value = value.flat[0]
    if isinstance(value, np.generic):
        return item_types.from_dtype(value.dtype), (value if type(value) is np.void else value.data).tobytes()
    if hasattr(value, "_warpfold_bytes"):
        return value._warpfold_type, value._warpfold_bytes
    for plain, kind in PLAIN.items():
        if isinstance(value, plain):
            kind = U64 if kind is I64 and value >= 1 << 63 else kind
            return kind, pack(kind, value)
    raise TypeError(f"expected a number, a NumPy scalar or a struct instance, not {type(value).__name__}")


def pack(kind: Type, value: Any) -> bytes:
    if kind.fields and class_of(value) is tuple and len(value) == len(kind.fields):
        return joined(kind, map(pack_field, kind.fields, value))
    packed = _pack_usual(kind, value)
    return _pack_otherwise(kind, value) if packed is None else packed


def joined(kind: Type, fields: Iterable[bytes]) -> bytes:
    """A struct of these fields, with zeros between them."""
    ends = [*(field.offset for field in kind.fields[1:]), kind.size]
    parts = []
    for field, packed, end in zip(kind.fields, fields, ends, strict=True):
        parts += [packed, bytes(end - field.offset - field.type.size * (field.length or 1))]
    return recorded(b"".join)(parts)


@recorded
def _pack_otherwise(kind: Type, value: Any) -> bytes:
    if kind.fields:
        return _pack_struct(kind, value)
    if isinstance(value, _NUMPY):
        value = value.item()
    if not isinstance(value, _NUMBERS):
        raise TypeError(f"{kind} needs a number, not {type(value).__name__}")
    if kind is C64 or kind is C128:
        part = F32 if kind is C64 else F64
        return pack(part, value.real) + pack(part, value.imag)
    if isinstance(value, complex):
        raise TypeError(f"the complex number {value} does not fit {kind}")
    try:
        return _pack_real(kind, value)
    except OverflowError:
        raise OverflowError(f"{value} does not fit {kind}") from None


def _pack_real(kind: Type, value: float) -> bytes:
    if kind in _REAL_FORMATS:
        return struct.pack("=" + _REAL_FORMATS[kind], float(value))
    if kind is BF16:
        bits = int.from_bytes(_pack_real(F32, value), sys.byteorder)
        return (0x7FC0 if value != value else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, sys.byteorder)
    if isinstance(value, float) and not value.is_integer():
        raise ValueError(f"{value} does not fit {kind}")
    if kind is BOOL and value not in (0, 1):
        raise OverflowError
    return int(value).to_bytes(kind.size, sys.byteorder, signed=kind.kind[0] == "i")


def pack_field(field: Field, value: Any) -> bytes:
    return _pack_items(field.name, field.type, field.length, value) if field.length else pack(field.type, value)


@recorded
def _pack_items(name: str, kind: Type, length: int, value: Any) -> bytes:
    items = value if kind.fields else np.ravel(np.asarray(value, object))
    if len(items) != length:
        raise ValueError(f"the field {name} holds {length} items, not {len(items)}")
    return b"".join(pack(kind, item) for item in items)


def _pack_struct(kind: Type, value: Any) -> bytes:
    if getattr(type(value), "_warpfold_type", None) is kind:
        return bytes(value._warpfold_bytes)
    names = [field.name for field in kind.fields]
    if isinstance(value, dict):
        if value.keys() != set(names):
            raise TypeError(f"{kind} has the fields {names}, not {list(value)}")
        value = [value[name] for name in names]
    elif hasattr(value, "_warpfold_bytes") or isinstance(value, np.ndarray):
        value = np.asarray(value)
        value = value.flat[0] if value.dtype.names and value.size == 1 else list(value.flat)
    if isinstance(value, np.void):
        value = [value[name] for name in value.dtype.names or ()]
    if not isinstance(value, (tuple, list)) or len(value) != len(names):
        raise TypeError(f"{kind} needs a value for each of {names}, not {value!r}")
    return joined(kind, map(pack_field, kind.fields, value))
