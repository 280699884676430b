"""The terms for walking arrays of any shape and strides as one sequence, which `Array.items` does."""

from __future__ import annotations

from warpfold import _native
from warpfold._arrays.item_types import I64

Shape = tuple[int, ...]
Axes = tuple[int, ...] | None  # from the outermost loop inwards; None is C order

POSITIONS = _native.counting(I64, bytes(I64.size))
