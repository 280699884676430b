"""A call's inputs, and the length that they share."""

from __future__ import annotations

from typing import Any

from warpfold._arrays.layout import Axes
from warpfold._calls import arguments
from warpfold._calls.annotations import Count
from warpfold._iterators import operands
from warpfold._native import ENDLESS


class Input:
    """Items in C order. The C library sees every array under them, and so can tell a call in place."""

    __slots__ = ("items", "shape", "source", "type")

    def __init__(self, given: Any) -> None:
        self.source = operands.as_input(given)
        self.shape = operands.shape_of(self.source)
        self.items, self.type = operands.read(self.source, self.shape)

    def walk(self, axes: Axes) -> None:
        """Takes the items in another order."""
        self.items = operands.read(self.source, self.shape, axes)[0]

    def is_endless(self) -> bool:
        return self.shape is None and self.items.length == ENDLESS

    def take(self, count: Count | None) -> None:
        if count is not None or self.shape is None:
            self.items = arguments.bounded(self.items, count)


def row(given: Any, name: str) -> Input:
    made = Input(given)
    if made.shape is not None and len(made.shape) != 1:
        raise ValueError(f"{name} must be 1-D, but has the shape {made.shape}")
    return made


def take_together(count: Count | None, **inputs: Input | None) -> None:
    """Without a `count`, any of them may give the length. The keywords name them in errors."""
    given = {name: each for name, each in inputs.items() if each is not None}
    finite = [(name, each) for name, each in given.items() if not each.is_endless()]
    if count is None and finite:
        name, first = finite[0]
        for other_name, other in finite[1:]:
            own, theirs = (each.shape or (each.items.length,) for each in (first, other))
            if own != theirs if first.shape and other.shape else first.items.length != other.items.length:
                raise ValueError(f"the {name} have the shape {own}, but the {other_name} have {theirs}")
        for each in given.values():
            if each.is_endless():
                each.take(first.items.length)
        return
    if finite and arguments.is_counter(count):
        capacity = min(each.items.length for _, each in finite)
        for each in given.values():
            each.take(capacity)
    for each in given.values():
        each.take(count)
