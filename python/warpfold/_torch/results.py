"""A call's results as the flat tuple that PyTorch wants, and back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from warpfold import _native


def leaves(results: Any) -> tuple[Any, ...]:
    if not isinstance(results, tuple):
        return (results,)
    return sum(map(leaves, results), ())


def nested(model: Any, flat: Iterator[Any]) -> Any:
    """In the tuples that `model` has."""
    return tuple([nested(member, flat) for member in model]) if isinstance(model, tuple) else next(flat)


def nesting_of(results: Any) -> Any:
    """A model that keeps no array alive."""
    return tuple(map(nesting_of, results)) if isinstance(results, tuple) else None


def as_tensor(value: Any) -> Any:
    """Another library's array is not copied, and what is no array stays as it is."""
    return (
        value if value is None or isinstance(value, Tensor) or not _native.is_array(value) else torch.as_tensor(value)
    )
