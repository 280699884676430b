"""Conversions: between numbers as the library does them, and between tuples and structs by position."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, C128, F32, F64, U8, Field, Type
from warpfold._operators.translate import ir
from warpfold._operators.translate.errors import TranslationError, Untranslatable, beyond
from warpfold._operators.translate.ir import ADDRESS, LIMITS, Access, Node
from warpfold._operators.translate.promotion import HALVES, PART, is_number
from warpfold._operators.translate.values import (
    NONE,
    Group,
    Known,
    Origin,
    Scalar,
    Static,
    Unusable,
    Value,
    boolean,
    describe,
    integer,
    real,
)
from warpfold._operators.translate.writer import Writer


def constant(w: Writer, value: Any) -> Value:
    if value is None:
        return NONE
    if isinstance(value, np.number):
        return convert(w, constant(w, value.item()), item_types.from_dtype(value.dtype)).of(Origin.NUMPY)
    if isinstance(value, int):
        return boolean(value) if isinstance(value, bool) else integer(value)
    if isinstance(value, float):
        return real(value)
    if isinstance(value, complex):
        return Scalar(w.emit("pack", C128, real(value.real).node, real(value.imag).node), origin=Origin.PYTHON)
    if isinstance(value, tuple | bytes):
        return Group("tuple", (constant(w, each) for each in value))
    if isinstance(value, frozenset):
        return Group("set", (constant(w, each) for each in sorted(value, key=repr)))
    if isinstance(value, slice):
        return Group("slice", (constant(w, each) for each in (value.start, value.stop, value.step)))
    return Static(value)


def known(w: Writer, x: Scalar) -> int | None:
    """An integer's value, if it is a constant or captured. The translation then depends on it."""
    if x.source is None:
        return x.literal if x.type in LIMITS else None
    w.captures.require(f"{x.source.expression} == {x.source.value}")
    return x.source.value


def pinned(w: Writer, x: Scalar) -> int | None:
    """As `known`, and also for the length of an axis of a captured array."""
    for each in w.captures.arrays if x.node.op == "length" else ():
        if x.node in each.nodes:
            axis = each.nodes.index(x.node) - 1
            w.captures.require(f"{each.path}.shape[{axis}] == {each.array.shape[axis]}")
            return each.array.shape[axis]
    return known(w, x)


# ---- Structs and complex numbers ----


def _layout(type: Type) -> list[tuple[str, int | None, Type, int]]:
    """The name, index, type and offset of each member of a struct or complex number."""
    if type in PART:
        return [("re", None, PART[type], 0), ("im", None, PART[type], PART[type].size)]
    return [
        (field.c_name, k, field.type, field.offset + (k or 0) * field.type.size)
        for field in type.fields
        for k in range(field.length) or [None]
    ]


def is_compound(type: Type) -> bool:
    return type in PART or bool(type.fields)


def member_names(type: Type) -> list[tuple[str, int | None]]:
    """As a `field` has them."""
    return [(name, index) for name, index, _, _ in _layout(type)]


def inside(whole: Node) -> tuple[Node, ...]:
    """The members of a struct or complex number."""
    if whole.op == "pack":
        return whole.args
    return tuple(Node("field", type, (whole,), (name, index)) for name, index, type, _ in _layout(whole.type))


def parts(x: Scalar) -> tuple[Scalar, Scalar]:
    """Of a complex number."""
    re, im = inside(x.node)
    return Scalar(re, origin=x.origin), Scalar(im, origin=x.origin)


def _field(whole: Node, field: Field, nodes: list[Node]) -> Value:
    if not field.length:
        return Scalar(nodes[0])
    return Group("tuple", map(Scalar, nodes), table=Node("field", field.type, (whole,), (field.c_name, None)))


def as_matrix(value: Value) -> Group | None:
    if isinstance(value, Scalar) and value.type.shape:
        return Group("matrix", map(Scalar, inside(value.node)), value.type.shape)
    return value if isinstance(value, Group) and value.kind == "matrix" else None


def _rows(matrix: Group) -> Group:
    entries, shape = matrix.parts, matrix.detail[1:]
    size = len(entries) // matrix.detail[0]
    starts = range(0, len(entries), size)
    return Group("tuple", (Group("matrix", entries[k : k + size], shape) for k in starts) if shape else entries)


def as_tuple(value: Value) -> Group | None:
    """A tuple or list as it is, a struct taken apart, and a matrix as its rows."""
    if matrix := as_matrix(value):
        return _rows(matrix)
    if isinstance(value, Scalar) and (fields := value.type.fields):
        nodes = iter(inside(value.node))
        made = [_field(value.node, each, [next(nodes) for _ in range(each.length or 1)]) for each in fields]
        return Group("tuple", made, tuple(each.name for each in fields))
    return value if isinstance(value, Group) and value.kind in ("tuple", "list") else None


def members(w: Writer, value: Value, count: int | None, purpose: str) -> tuple[Value, ...]:
    group = as_tuple(loaded(w, value))
    if group is None:
        error = Untranslatable if isinstance(value, Group) else TranslationError
        raise error(f"{purpose} needs a tuple or struct, not {describe(value)}")
    if count is not None and len(group.parts) != count:
        raise TranslationError(f"{purpose} needs {count} values, not {len(group.parts)}")
    return group.parts


# ---- Memory, which is read and written a number at a time ----


def referent(value: Value) -> Type | None:
    """The item type of an array without dimensions, which is also what indexing an array of structs gives."""
    return value.detail.type if isinstance(value, Group) and value.kind == "array" and len(value.parts) == 1 else None


def location(w: Writer, view: Group) -> tuple[Node, Access]:
    assert isinstance(view.parts[0], Scalar)
    return view.parts[0].node, Access(view.detail.arrays, w.place)


def moved(w: Writer, address: Node, offset: int) -> Node:
    return w.emit("offset", ADDRESS, address, ir.constant(offset)) if offset else address


def _load(w: Writer, type: Type, address: Node, access: Access) -> Node:
    if layout := _layout(type):
        return w.emit("pack", type, *(_load(w, each, moved(w, address, at), access) for _, _, each, at in layout))
    if type is BOOL:  # whose byte may be any number
        return w.emit("ne", BOOL, _load(w, U8, address, access), ir.constant(0))
    return w.emit("load", type, address, detail=access)


def store_at(w: Writer, value: Node, address: Node, access: Access) -> None:
    if layout := _layout(value.type):
        for member, (*_, offset) in zip(inside(value), layout, strict=True):
            store_at(w, member, moved(w, address, offset), access)
    else:
        w.emit("store", BOOL, address, w.cast(value, U8) if value.type is BOOL else value, detail=access)


def loaded(w: Writer, value: Value) -> Value:
    if isinstance(value, Unusable):
        raise value.kind(f"a value that {value.reason}")
    type = referent(value)
    return Scalar(_load(w, type, *location(w, value))) if type and isinstance(value, Group) else value


# ---- Numbers ----


def number(w: Writer, value: Value) -> Scalar:
    value = loaded(w, value)
    if not isinstance(value, Scalar) or not is_number(value.type):
        raise beyond(f"{describe(value)} in place of a number")
    return value


def whole(w: Writer, value: Value, role: str) -> Scalar:
    found = number(w, value)
    if found.type not in LIMITS:
        raise TranslationError(f"{role} must be an integer, not {found.type}")
    return found


def truth(w: Writer, value: Value) -> Scalar:
    if isinstance(value, Static):
        return boolean(isinstance(value, Known) or value.value)
    if isinstance(value, Group) and value.kind in ("tuple", "list"):
        return boolean(value.parts)
    x = number(w, value)
    if x.literal is not None:
        return boolean(x.literal)
    if x.type is BOOL:
        return x
    if x.type in PART:
        node = w.either(*(truth(w, each).node for each in parts(x)))
    else:
        node = w.cast(x.node, F32) if x.type in HALVES else x.node
        node = w.emit("ne", BOOL, node, ir.constant(0, node.type))
    return Scalar(node, origin=Origin.PYTHON)


def _to_number(w: Writer, x: Scalar, to: Type) -> Node:
    if to is BOOL:
        return truth(w, x).node
    if to in PART:
        re, im = parts(x) if x.type in PART else (x, integer(0))
        return w.emit("pack", to, convert(w, re, PART[to]).node, convert(w, im, PART[to]).node)
    if x.type in PART:
        raise TranslationError(f"{x.type} does not convert to {to}: take its `real` or `abs`")
    if x.type in HALVES or (x.type in LIMITS and to in HALVES):  # an f32 holds every integer that an f16 can round
        return w.cast(w.cast(x.node, F64 if x.type in LIMITS and to is not HALVES[0] else F32), to)
    return w.cast(x.node, to)


def _entries(w: Writer, value: Value, shape: tuple[int, ...]) -> list[Value]:
    """Of a matrix, or of nested tuples."""
    if (matrix := as_matrix(value)) and matrix.detail != shape:
        raise TranslationError(f"{describe(matrix)} does not convert to the shape {shape}")
    if not shape:
        return [value]
    rows = members(w, value, shape[0], f"a matrix of the shape {shape}")
    return [entry for row in rows for entry in _entries(w, row, shape[1:])]


def convert(w: Writer, value: Value, to: Type) -> Scalar:
    value = loaded(w, value)
    if isinstance(value, Scalar) and value.node.type is to:
        return Scalar(value.node)
    if to.shape:
        return Scalar(
            w.emit("pack", to, *(convert(w, x, to.fields[0].type).node for x in _entries(w, value, to.shape)))
        )
    if to.fields:
        nodes: list[Node] = []
        for field, member in zip(to.fields, members(w, value, len(to.fields), f"the struct {to}"), strict=True):
            items = members(w, member, field.length, f"the field '{field.name}'") if field.length else (member,)
            nodes += (convert(w, each, field.type).node for each in items)
        return Scalar(w.emit("pack", to, *nodes))
    if not (isinstance(value, Scalar) and is_number(value.type) and is_number(to)):
        raise TranslationError(f"{describe(value)} does not convert to {to}")
    return Scalar(_to_number(w, value, to))


def operand(w: Writer, x: Scalar, type: Type) -> Scalar:
    """`x` for an operation in a real or complex type. 16-bit reals compute in f32, and each result is rounded."""
    if type in HALVES and x.origin < Origin.ITEM:
        x = convert(w, x, type)
    return convert(w, x, F32 if type in HALVES else type)
