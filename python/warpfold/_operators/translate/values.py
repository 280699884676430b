"""What the translator knows of a Python value. Values never change."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from warpfold._arrays.item_types import BOOL, F64, I64, I128, U64, U128, Type
from warpfold._operators.translate.errors import TranslationError
from warpfold._operators.translate.ir import FALSE, TRUE, Node, constant, narrowest
from warpfold._runtime.tuples import NamedTuple


class Origin(IntEnum):
    """Where a number came from, which decides how firmly it holds to its type."""

    PYTHON = 0  # written or captured, or made by `int`: takes the type of the number beside it
    FLOAT = 1  # made by `float` or `math`: a float64, except beside a real of NumPy's; see `is_widened_half`
    ITEM = 2  # an argument, or an item of an array: a real keeps its type, and an integer is exact
    NUMPY = 3  # a NumPy scalar or cast: computes as NumPy does


class Source(NamedTuple):
    """An integer made of captured ones alone: the Python that finds it at each call, and what it is now."""

    expression: str
    value: int


class Value:
    __slots__ = ()


class Scalar(Value):
    """A number or a struct.

    An integer's `type` is the one that NumPy would give it, which its value may have outgrown. Once arithmetic has
    been done on it, `wide` is the type of 64 or 128 bits in which it would rather be returned.
    """

    __slots__ = ("node", "origin", "source", "type", "wide")

    def __init__(
        self, node: Node, type: Type | None = None, origin: Origin = Origin.ITEM, wide: Type | None = None
    ) -> None:
        self.node, self.type, self.origin, self.wide = node, type or node.type, origin, wide
        self.source: Source | None = None

    @property
    def literal(self) -> Any:
        """None unless it is a constant."""
        return self.node.value

    def of(self, origin: Origin) -> Scalar:
        return Scalar(self.node, self.type, origin, self.wide)

    def holding(self, node: Node) -> Scalar:
        return Scalar(node, self.type, self.origin, self.wide)


class Group(Value):
    """Values that travel together, each in nodes of its own.

    | kind           | parts                         | detail              |
    | tuple, list    | the items                     | their names or None |
    | array          | address, lengths, strides     | an Items            |
    | matrix         | the entries, in C order       | the shape           |
    | pullback       | the function, `captured`      |                     |
    | range          | start, stop, step             |                     |
    | method         | the receiver                  | the function's name |
    | an iterator    | see loops.py                  |                     |

    `table` is a field of the state or of a struct that holds the items of a tuple, if there is one.
    """

    __slots__ = ("detail", "kind", "parts", "table")

    def __init__(self, kind: str, parts: Iterable[Value], detail: Any = None, table: Node | None = None) -> None:
        self.kind, self.parts, self.detail, self.table = kind, tuple(parts), detail, table


class Items(NamedTuple):
    type: Type
    writable: bool
    arrays: frozenset[int]  # as in an Access


class Static(Value):
    """Known in full while translating, such as None, a string, a Type to convert to or a nested function."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class Known(Static):
    """A function of the standard library, NumPy or one of its likes, by its full name."""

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


def type_of_int(value: int) -> Type:
    return narrowest(value, value, types=(I64, U64, I128, U128)) or I128


def integer(value: int) -> Scalar:
    type = type_of_int(value)
    return Scalar(constant(value), type, Origin.PYTHON, I64 if type.size > 8 else None)


def boolean(value: object) -> Scalar:
    return Scalar(TRUE if value else FALSE, BOOL, Origin.PYTHON)


def real(value: float) -> Scalar:
    return Scalar(constant(value, F64), F64, Origin.PYTHON)


def describe(value: Value) -> str:
    if isinstance(value, Scalar):
        return value.type.name
    if isinstance(value, Group):
        if value.kind in ("tuple", "list"):
            return f"a {value.kind} of {len(value.parts)}"
        if value.kind == "matrix":
            return f"a matrix of the shape {value.detail}"
        return "an array" if value.kind == "array" else f"a {value.kind}"
    if isinstance(value, Known):
        return f"`{value.value.removeprefix('builtins.')}`"
    if isinstance(value, Static | Reached):
        name = getattr(value.value, "__name__", None)
        return "None" if value is NONE else f"`{name}`" if name else f"an object of type {type(value.value).__name__}"
    return "a value without one type"
