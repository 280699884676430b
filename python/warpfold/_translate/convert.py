"""Conversions: between numbers as the library does them, and between tuples and structs by position."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from warpfold import _types
from warpfold._translate.errors import TranslationError, Untranslatable, beyond
from warpfold._translate.promotion import HALVES, PART, REALS, is_number
from warpfold._translate.values import (
    LIMITS,
    NONE,
    Group,
    Known,
    Scalar,
    Static,
    Unusable,
    Value,
    boolean,
    describe,
    holds,
    integer,
    narrowest,
    real,
    type_of_int,
)
from warpfold._translate.writer import Writer
from warpfold._types import BOOL, C128, F32, F64, Field, Type


def constant(w: Writer, value: Any) -> Value:
    if value is None:
        return NONE
    if isinstance(value, np.number):
        return convert(w, constant(w, value.item()), _types.from_dtype(value.dtype))
    if isinstance(value, int):
        return boolean(value) if isinstance(value, bool) else integer(value, type_of_int(value))
    if isinstance(value, float):
        return real(value)
    if isinstance(value, complex):
        return w.pair(C128, real(value.real), real(value.imag))
    if isinstance(value, tuple):
        return Group("tuple", (constant(w, each) for each in value))
    if isinstance(value, frozenset):
        return Group("set", (constant(w, each) for each in sorted(value, key=repr)))
    if isinstance(value, slice):
        return Group("slice", (constant(w, each) for each in (value.start, value.stop, value.step)))
    return Static(value)


def referent(value: Value) -> Type | None:
    """The item type of an array without dimensions, which is also what indexing an array of structs gives."""
    return value.detail[0] if isinstance(value, Group) and value.kind == "array" and len(value.parts) == 1 else None


def lvalue(w: Writer, reference: Group) -> str:
    w.types[reference.detail[0]] = None
    return f"*({reference.detail[0].c_name} *){reference.parts[0]}"


def loaded(w: Writer, value: Value) -> Value:
    if isinstance(value, Unusable):
        raise value.kind(f"a value that {value.reason}")
    type = referent(value)
    return w.let(type, lvalue(w, value)) if type and isinstance(value, Group) else value


def number(w: Writer, value: Value) -> Scalar:
    """Ready for arithmetic, so never a 16-bit real."""
    value = loaded(w, value)
    if not isinstance(value, Scalar) or not is_number(value.type):
        raise beyond(f"{describe(value)} in place of a number")
    return w.let(F32, f"wf_{value.type.kind}_to_f32({value})") if value.type in HALVES else value


def whole(w: Writer, value: Value, role: str) -> Scalar:
    found = number(w, value)
    if found.type not in LIMITS:
        raise TranslationError(f"{role} must be an integer, not {found.type}")
    return found


def field_of(value: Scalar, field: Field) -> Value:
    text = f"{value}.{field.c_name}"
    if field.length:
        return Group("tuple", (Scalar(field.type, f"{text}[{k}]") for k in range(field.length)), table=text)
    return Scalar(field.type, text)


def as_tuple(value: Value) -> Group | None:
    """A tuple or list as it is, and a struct taken apart."""
    if isinstance(value, Scalar) and value.type.fields:
        fields = value.type.fields
        return Group("tuple", (field_of(value, each) for each in fields), tuple(each.name for each in fields))
    return value if isinstance(value, Group) and value.kind in ("tuple", "list") else None


def truth(w: Writer, value: Value) -> Scalar:
    if isinstance(value, Static):
        return boolean(isinstance(value, Known) or value.value)
    if isinstance(value, Group) and as_tuple(value):
        return boolean(value.parts)
    x = number(w, value)
    if x.literal is not None:
        return boolean(x.literal)
    return x if x.type is BOOL else w.test(f"{x}.re != 0 || {x}.im != 0" if x.type in PART else f"{x.zero_with} != 0")


def _saturate(w: Writer, x: Scalar, to: Type) -> Scalar:
    """NaN gives 0. The bounds compared with are powers of two, so they are exact."""
    low, high = LIMITS[to]
    bits = high.bit_length()
    bound = f"0x1p{bits}{'F' if x.type is F32 and bits < 128 else ''}"
    inside = f"{x} <= -{bound} ? ({to.c_name}){integer(low, to)} : {x} == {x}" if low else f"{x} > 0"
    return w.let(to, f"{x} >= {bound} ? ({to.c_name}){integer(high, to)} : {inside} ? ({to.c_name}){x} : 0")


def _to_integer(w: Writer, x: Scalar, to: Type) -> Scalar:
    if x.type in REALS:
        return _saturate(w, x, to)
    if x.literal is not None:
        return integer(x.literal, to)
    if not holds(to, x.low, x.high):
        return w.let(to, f"({to.c_name}){x}")
    same = Scalar(to, x.text, (x.low, x.high))
    same.pin, same.width = x.pin, x.width
    return same


def _to_real(w: Writer, x: Scalar, to: Type) -> Scalar:
    if x.literal is not None and abs(x.literal) <= 1 << 53:
        return real(struct.unpack("f", struct.pack("f", x.literal))[0] if to is F32 else float(x.literal), to)
    through = narrowest(x.low, x.high) if x.type in LIMITS else None  # few processors convert vectors of 64 bits
    return w.let(to, f"({to.c_name}){f'({through.c_name})' if through else ''}{x}")


def _to_number(w: Writer, x: Scalar, to: Type) -> Scalar:
    if x.type is to:
        return x
    if to is BOOL:
        return truth(w, x)
    if to in PART:
        re, im = parts(x) if x.type in PART else (x, integer(0))
        return w.pair(to, convert(w, re, PART[to]), convert(w, im, PART[to]))
    if x.type in PART:
        raise TranslationError(f"{x.type} does not convert to {to}: take its `real` or `abs`")
    if to in HALVES:
        single = f"(float){x}" if x.type is F32 or x.type.size <= 2 else f"wf_f64_to_odd_f32({convert(w, x, F64)})"
        return w.let(to, f"wf_f32_to_{to.kind}({single})")
    return _to_real(w, x, to) if to in REALS else _to_integer(w, x, to)


def parts(x: Scalar) -> tuple[Scalar, Scalar]:
    """Of a complex number."""
    return Scalar(PART[x.type], f"{x}.re"), Scalar(PART[x.type], f"{x}.im")


def members(w: Writer, value: Value, count: int | None, purpose: str) -> tuple[Value, ...]:
    group = as_tuple(loaded(w, value))
    if group is None:
        error = Untranslatable if isinstance(value, Group) else TranslationError
        raise error(f"{purpose} needs a tuple or struct, not {describe(value)}")
    if count is not None and len(group.parts) != count:
        raise TranslationError(f"{purpose} needs {count} values, not {len(group.parts)}")
    return group.parts


def convert(w: Writer, value: Value, to: Type) -> Scalar:
    value = loaded(w, value)
    if isinstance(value, Scalar) and value.type is to:
        return value
    if to.fields:
        made = w.variable(to)
        for field, member in zip(to.fields, members(w, value, len(to.fields), f"the struct {to}"), strict=True):
            if not field.length:
                w.line(f"{made}.{field.c_name} = {convert(w, member, field.type)};")
                continue
            for k, each in enumerate(members(w, member, field.length, f"the field '{field.name}'")):
                w.line(f"{made}.{field.c_name}[{k}] = {convert(w, each, field.type)};")
        return made
    if not (isinstance(value, Scalar) and is_number(value.type) and is_number(to)):
        raise TranslationError(f"{describe(value)} does not convert to {to}")
    return _to_number(w, number(w, value), to)


def natural_type(value: Value) -> Type:
    """The type in which an operator returns `value`."""
    if isinstance(value, Unusable):
        raise value.kind(f"the result {value.reason}")
    if isinstance(value, Group) and as_tuple(value) and value.parts:
        return _types.tuple_of([natural_type(each) for each in value.parts])
    type = value.type if isinstance(value, Scalar) else referent(value)
    if type is None:
        raise TranslationError(f"an operator cannot return {describe(value)}")
    return type
