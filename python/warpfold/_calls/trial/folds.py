"""A call's fold and its groups of items, as the trial is told of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Shape
from warpfold._iterators.operands import Operand
from warpfold._native import Op
from warpfold._runtime.tuples import NamedTuple


class Rows(NamedTuple):
    shape: Shape
    along: tuple[int, ...]  # in ascending order


class Offsets(NamedTuple):
    sides: Sequence[Operand]  # the offsets, or the begins and the ends
    segments: int


class Keys(NamedTuple):
    """Runs of equal neighbours."""

    keys: Operand
    type: Type
    equal: Any


class Bins(NamedTuple):
    """Equal keys wherever they lie; with a `size`, only those from 0 and below it."""

    keys: Operand
    size: int | None = None


class Passing(NamedTuple):
    """Which items enter the fold: by flags that are broadcast to a shape, or by a condition on flags or items."""

    flags: Operand | None
    shape: Shape | None
    cond: Any


class Fold(NamedTuple):
    """What the trial needs to know of a call."""

    op: Any
    bound: Op
    held: Type
    source: Operand
    length: int
    init: Any = None
    count: Any = None  # the argument
    groups: Rows | Offsets | Keys | Bins | None = None
    reverse: bool = False
    init_shape: Shape = ()  # of one value for each group
    passing: Passing | None = None
    any_order: bool = False
    member: int | None = None  # of the items, if the operator takes only that
    row_length: int = 1  # `length` and the groups are then of rows


# The operators that have passed, by either key of an Op, which are the same for a lambda that is made anew.
settled: set[int] = set()
