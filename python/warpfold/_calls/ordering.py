"""What both faces need to order items: comparators, and one type for the items of two sequences."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from warpfold._arrays import item_types
from warpfold._arrays.item_types import C128, F64, I64, I128, U8, U64, Type
from warpfold._calls.promotion import describe
from warpfold._native import Iter, Op
from warpfold._operators.binding import OpKind, RawOp, bind, builtin_kind, common_type, is_translated
from warpfold._operators.translate import specialise_as_key
from warpfold._operators.translate.dialect import PYTHON, Dialect

_OWN_ORDER = (OpKind.LESS, OpKind.GREATER)
_MOST_KEYED_BYTES = 4096  # under a key, an item and its value share one limit of size


def is_built_in(less: object) -> bool:
    return less is None or builtin_kind(less) in _OWN_ORDER


def comparator(
    less: Any, key: Type, device: int | None, result: Type | None = None, dialect: Dialect = PYTHON
) -> tuple[Op | None, bool]:
    """The fields `less` and `descending`. `<` and `>` mean the built-in order, which structs have too."""
    if is_built_in(less):
        return None, builtin_kind(less) is OpKind.GREATER
    return bind(less, (key, key), U8 if isinstance(less, RawOp) else result, device, dialect)[0], False


def disguised(
    less: Any, item: Type, result: Type | None = None, dialect: Dialect = PYTHON, compares: bool = False
) -> tuple[Op | None, bool] | None:
    """The fields `key` and `descending` that give the order of a Python comparator, if any do.

    If it `compares`, `less` in place of `key`. That differs from the given one only in having a place for NaNs.
    """
    if item.size > _MOST_KEYED_BYTES or not is_translated(less):
        return None
    return specialise_as_key(less, item, result, dialect, compares)


def keyed(items: Iter, kind: Type, compared: Type, key: Op | None) -> Iter:
    """For a search, which takes no key: those that `disguised` found for a comparator of `compared`."""
    return items.map(key) if key is not None else items if kind is compared else converted(items, kind, compared)


def _rounds(kind: Type, common: Type) -> bool:
    return kind in (I64, U64) and common in (F64, C128)


@lru_cache(maxsize=1024)
def check_comparable(first: Type, second: Type) -> None:
    """Any two numbers are, and structs whose fields are."""
    if [field.length for field in first.fields] != [field.length for field in second.fields]:
        raise TypeError(f"{describe(first)} cannot be compared with {describe(second)}")
    for own, other in zip(first.fields, second.fields, strict=True):
        check_comparable(own.type, other.type)


@lru_cache(maxsize=1024)
def common(first: Type, second: Type, exact: bool = False) -> Type:
    """A type that holds both, field by field. Unless it must be `exact`, a 64-bit integer may be rounded to a real."""
    check_comparable(first, second)
    if first.fields:
        pairs = zip(first.fields, second.fields, strict=True)
        fields = [(own.name, common(own.type, other.type, exact), own.length) for own, other in pairs]
        return (
            item_types.tuple_of(field[1] for field in fields)
            if first.members
            else item_types.struct(fields, first.name)
        )
    kind = common_type(OpKind.LESS, first, second)
    if exact and (_rounds(first, kind) or _rounds(second, kind) or (kind is I128 and first is not second)):
        raise TypeError(f"no dtype holds both {first} and {second} exactly: convert one of them")
    return kind


def converted(items: Iter, kind: Type, wanted: Type) -> Iter:
    """Structs always are: to the C library, a zip, an array and a C function's result each have a type of their own."""
    return items if kind is wanted and not kind.fields else items.map(bind(OpKind.IDENTITY, (wanted,), None, None)[0])
