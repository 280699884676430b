"""Atomic updates of a captured array's item, for operators. Each gives the old value, and works in plain Python too."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from warpfold._arrays.annotations import AnyArray, Integer
from warpfold._runtime import forks

__all__ = ["add", "max", "min"]

Index: TypeAlias = Integer | tuple[Integer, ...]
Real: TypeAlias = float | np.number[Any] | np.bool_


def _update(array: Any, index: Any, combine: Callable[[Any], Any]) -> Any:
    with forks.lock:
        old = array[index]
        old = old.item() if getattr(old, "base", None) is not None or hasattr(old, "data_ptr") else old  # not a view
        array[index] = combine(old)
    return old


def add(array: AnyArray, index: Index, value: Real) -> Any:
    """Adds `value` to `array[index]`."""
    return _update(array, index, lambda old: old + value)


def min(array: AnyArray, index: Index, value: Real) -> Any:
    """Lowers `array[index]` to `value`. NaN wins."""
    return _update(array, index, lambda old: value if value != value else builtins.min(old, value))


def max(array: AnyArray, index: Index, value: Real) -> Any:
    """Raises `array[index]` to `value`. NaN wins."""
    return _update(array, index, lambda old: value if value != value else builtins.max(old, value))
