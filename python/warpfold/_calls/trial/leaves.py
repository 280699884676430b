"""An item on the host is the flat tuple of its numbers, whatever its nesting."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from warpfold._arrays.item_types import BF16, BOOL, Type
from warpfold._runtime.tuples import NamedTuple

Value = tuple[Any, ...]  # of Python numbers
Columns = list[np.ndarray[Any, Any]]  # many items: an array for each leaf


class Leaf(NamedTuple):
    type: Type
    offset: int


@lru_cache(maxsize=256)
def leaves_of(kind: Type) -> tuple[Leaf, ...]:
    if not kind.fields:
        return (Leaf(kind, 0),)
    return tuple(
        Leaf(leaf.type, field.offset + element * field.type.size + leaf.offset)
        for field in kind.fields
        for element in range(field.length or 1)
        for leaf in leaves_of(field.type)
    )


def _column(kind: Type, data: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    if kind is BOOL:
        return np.asarray(data[:, 0] != 0)
    if kind is BF16:
        return (data.view(np.uint16)[:, 0].astype(np.uint32) << 16).view(np.float32)
    if kind.dtype is None:
        return np.array([int.from_bytes(row.tobytes(), sys.byteorder, signed=kind.kind == "i128") for row in data], "O")
    return data.view(kind.dtype)[:, 0]


def decode(kind: Type, data: bytes | np.ndarray[Any, Any]) -> Columns:
    """From the bytes of successive items."""
    rows = np.frombuffer(data, np.uint8).reshape(-1, kind.size)
    return [_column(leaf.type, rows[:, leaf.offset :][:, : leaf.type.size].copy()) for leaf in leaves_of(kind)]


def rows_of(columns: Columns) -> list[Value]:
    return list(zip(*(column.tolist() for column in columns), strict=True))


@lru_cache(maxsize=256)
def converter(kind: Type) -> Callable[[Any], Any]:
    """Converts a number as a kernel would, except that reals keep all their digits."""
    family = kind.kind[0]
    if kind is BOOL:
        return bool
    if family == "c":
        return complex
    if family == "f" or kind is BF16:
        return float
    size = 1 << 8 * kind.size
    lowest = -size // 2 if family == "i" else 0
    return lambda number: (int(number) - lowest) % size + lowest


def converted(value: Value, kind: Type) -> Value:
    return tuple(converter(leaf.type)(number) for number, leaf in zip(value, leaves_of(kind), strict=True))


def nested(kind: Type, numbers: Iterator[Any]) -> Any:
    """Takes the leaves of one item, and gives it as tuples, with lists for arrays."""
    if not kind.fields:
        return next(numbers)
    return tuple(
        [nested(field.type, numbers) for _ in range(field.length)] if field.length else nested(field.type, numbers)
        for field in kind.fields
    )


def _with_rows(kind: Type, item: Any) -> Any:
    if kind.shape:
        return np.array(item, object).reshape(kind.shape).tolist()
    return tuple(map(_with_rows, kind.members, item)) if kind.members else item


def spelled(kind: Type, value: Value) -> str:
    return repr(_with_rows(kind, nested(kind, iter(value))))
