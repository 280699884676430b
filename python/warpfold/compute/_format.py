"""The bytes of a serialized object. Users store them, so every format stays readable (docs/python-ahead-of-time.md)."""

from __future__ import annotations

import re
import struct
import zlib
from typing import NamedTuple

from warpfold import _native
from warpfold._arrays.item_types import PRIMITIVES, Type

_MAGIC = b"WFOBJECT"
_FORMAT = 1
_HEADER = struct.Struct("<8sII")  # the magic, the format, and the CRC-32 of all that follows
_LENGTH = struct.Struct("<Q")


class Contents(NamedTuple):
    name: str  # of the one-call form
    order: str  # the name of a SortOrder, or empty
    types: str
    plans: tuple[bytes, ...]  # each as the C library saves it, or empty


def spelled(kind: Type | None) -> str:
    """Saved types are compared as this text, so it must never change."""
    if kind is None:
        return "none"
    if kind.target is not None:
        return f"{spelled(kind.target)}*"
    fields = [
        f"{each.name}: {spelled(each.type)}" + (f"[{each.length}]" if each.length else "") for each in kind.fields
    ]
    return f"{{{', '.join(fields)}}}" if fields else kind.kind


def with_dtype_names(types: str) -> str:
    """Spelled types, for a message. A word before a colon is a field's name."""
    names = {each.kind: each.name for each in PRIMITIVES} | {"none": "None"}
    return re.sub(r"\b\w+\b(?!:)", lambda word: names.get(word[0], word[0]), types)


def encode(contents: Contents) -> bytes:
    fields = contents.name.encode(), contents.order.encode(), contents.types.encode(), *contents.plans
    body = b"".join(_LENGTH.pack(len(field)) + field for field in fields)
    return _HEADER.pack(_MAGIC, _FORMAT, zlib.crc32(body)) + body


def _damaged(how: str) -> ValueError:
    return ValueError(f"the serialized algorithm is damaged: {how}")


def _fields(body: bytes) -> list[bytes]:
    fields, end = [], 0
    while end < len(body):
        start = end + _LENGTH.size
        end = start + int.from_bytes(body[end:start], "little")
        fields.append(body[start:end])
    if end > len(body) or len(fields) < 4:
        raise _damaged("it is truncated")
    return fields


def decode(blob: bytes) -> Contents:
    if not _MAGIC.startswith(blob[: len(_MAGIC)]):
        raise ValueError(f"these bytes are not a serialized algorithm: they do not begin with the magic {_MAGIC!r}")
    if len(blob) < _HEADER.size:
        raise _damaged("it is truncated")
    _, version, checksum = _HEADER.unpack_from(blob)
    if version != _FORMAT:
        raise ValueError(f"the serialized algorithm has format {version}: it is damaged, or needs a later Warpfold")
    body = blob[_HEADER.size :]
    name, order, types, *plans = _fields(body)
    if zlib.crc32(body) != checksum:
        raise _damaged("its checksum is wrong")
    for plan in filter(None, plans):
        _native.verify_plan(plan)
    return Contents(name.decode(), order.decode(), types.decode(), tuple(plans))
