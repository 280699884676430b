"""What the translator knows of a Python value. Values never change."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from warpfold import _types
from warpfold._translate.errors import TranslationError, beyond
from warpfold._types import BOOL, F32, F64, I32, I64, I128, U32, U64, U128, Type

LIMITS: dict[Type, tuple[int, int]] = {BOOL: (0, 1)}
for _each in _types.PRIMITIVES:
    if _each.kind[0] in "iu":
        _least = -(1 << 8 * _each.size - 1) if _each.kind[0] == "i" else 0
        LIMITS[_each] = (_least, _least + (1 << 8 * _each.size) - 1)
_WORK_TYPES = (I32, U32, I64, U64, I128, U128)


class Value:
    __slots__ = ()


class Scalar(Value):
    """A number or a struct. `text` is a C expression for it without side effects.

    An integer lies between `low` and `high`, and its text may have any C type that holds those: Python's 64-bit
    arithmetic is done in 32 bits where that gives the same.
    """

    __slots__ = ("high", "literal", "low", "pin", "text", "type", "width", "zero_with")

    def __init__(self, type: Type, text: str, bounds: tuple[int, int] | None = None, literal: Any = None) -> None:
        self.type, self.text = type, text
        self.literal = literal  # the value of a constant
        self.width = type.size if literal is None else 0  # bytes of the C type of `text`
        self.zero_with = text  # an expression that is zero when this is, and may be cheaper
        self.low, self.high = bounds or LIMITS.get(type, (0, 0))
        # For an integer made of captured ones alone: gives its value now, which the translation then depends on.
        self.pin: Callable[[], int] | None = None

    def __str__(self) -> str:
        return self.text

    def known(self) -> int | None:
        return self.pin() if self.pin else self.literal if self.type in LIMITS else None


class Group(Value):
    """Values that travel together, each in C variables of its own.

    | kind           | parts                         | detail                 |
    | tuple, list    | the items                     | their names, or None   |
    | array          | address, lengths, strides     | item type, is writable |
    | range          | start, stop, step             |                        |
    | method         | the receiver                  | the function's name    |
    | an iterator    | see loops.py                  |                        |

    `table` is a C array that holds the items of a tuple, if there is one.
    """

    __slots__ = ("detail", "kind", "parts", "table")

    def __init__(self, kind: str, parts: Iterable[Value], detail: Any = None, table: str | None = None) -> None:
        self.kind, self.parts, self.detail, self.table = kind, tuple(parts), detail, table


class Static(Value):
    """Known in full while translating, such as None, a string, a Type to convert to or a nested function."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class Known(Static):
    """A function of the standard library or NumPy, by its full name."""

    __slots__ = ()


class Reached(Value):
    """A function, module or other object of the user's, which `path` finds again at each call."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str) -> None:
        self.value, self.path = value, path


class Unusable(Value):
    """A variable that is unset or has no one type. Only reading it is an error."""

    __slots__ = ("kind", "reason")

    def __init__(self, reason: str, kind: type[TranslationError]) -> None:
        self.reason, self.kind = reason, kind


NONE = Static(None)
NULL = Static(object())
UNSET = Unusable("may be read before it is set", TranslationError)


def holds(type: Type, low: int, high: int) -> bool:
    return LIMITS[type][0] <= low and high <= LIMITS[type][1]


def narrowest(low: int, high: int, types: tuple[Type, ...] = _WORK_TYPES) -> Type | None:
    return next((each for each in types if holds(each, low, high)), None)


def narrowest_from(width: int, low: int, high: int) -> Type | None:
    """Cheap operations keep their operands' width, since vector code pays for each change of it."""
    return narrowest(low, high, tuple(each for each in _WORK_TYPES if each.size >= min(width, 8)))


def type_of_int(value: int) -> Type:
    type = narrowest(value, value, (I64, U64, I128, U128))
    if type is None:
        raise beyond("an integer of more than 128 bits")
    return type


def integer(value: int, type: Type = I64) -> Scalar:
    """Wraps `value` into `type`."""
    low, high = LIMITS[type]
    value = (value - low) % (high - low + 1) + low
    if abs(value) < 1 << 63:
        text = f"({value})" if value < 0 else str(value)
    elif holds(U64, value, value):
        text = f"{value}UL"
    elif holds(I64, value, value):
        text = "INT64_MIN"
    else:
        text = f"(({type.c_name})((wf_u128){value >> 64 & (1 << 64) - 1}UL << 64 | {value & (1 << 64) - 1}UL))"
    return Scalar(type, text, (value, value), value)


def boolean(value: object) -> Scalar:
    return integer(bool(value), BOOL)


def real(value: float, type: Type = F64) -> Scalar:
    """`value` is exact in `type`."""
    if math.isfinite(value):
        text = repr(abs(value)) + "F" * (type is F32)
    else:
        text = f"(({type.c_name}){'NAN' if math.isnan(value) else 'INFINITY'})"
    return Scalar(type, f"(-{text})" if math.copysign(1, value) < 0 else text, literal=value)


def describe(value: Value) -> str:
    if isinstance(value, Scalar):
        return value.type.name
    if isinstance(value, Group):
        if value.kind in ("tuple", "list"):
            return f"a {value.kind} of {len(value.parts)}"
        return "an array" if value.kind == "array" else f"a {value.kind}"
    if isinstance(value, Known):
        return f"`{value.value.removeprefix('builtins.')}`"
    if isinstance(value, Static | Reached):
        name = getattr(value.value, "__name__", None)
        return "None" if value is NONE else f"`{name}`" if name else f"an object of type {type(value.value).__name__}"
    return "a value without one type"
