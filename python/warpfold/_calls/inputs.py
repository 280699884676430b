"""A call's inputs, and the length that they share."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.layout import Axes, Shape
from warpfold._calls import arguments
from warpfold._calls.annotations import Count
from warpfold._iterators import operands
from warpfold._native import ENDLESS, Array
from warpfold._runtime.tracing import fixed


class Input:
    """Items in C order. The C library sees every array under them, and so can tell a call in place."""

    __slots__ = ("items", "shape", "source", "type")

    def __init__(self, given: Any) -> None:
        self.source = operands.as_input(given)
        self.shape = operands.shape_of(self.source)
        self.items, self.type = operands.read(self.source, self.shape)

    @classmethod
    def zipped(cls, members: list[Input]) -> Input:
        """Of inputs that have been given one length."""
        whole = cls.__new__(cls)
        whole.source = tuple(each.source for each in members)
        whole.shape = next((each.shape for each in members if each.shape is not None), None)
        whole.items = _native.zip(*[each.items for each in members])
        whole.type = item_types.tuple_of(each.type for each in members)
        return whole

    def known_shape(self) -> Shape | None:
        """Also that of the arrays which its iterators walk whole, if those have several axes and one shape."""
        if self.shape is not None:
            return self.shape
        shapes = operands.shapes_under_iterators(self.source)
        return shapes[0] if len(shapes) == 1 else None

    def whole_shape(self) -> Shape:
        shape = self.known_shape()
        return (self.items.length,) if shape is None else shape

    def broadcast(self, shape: Shape) -> None:
        self.shape, self.items = shape, operands.read(self.source, shape)[0]

    def walk(self, shape: Shape, axes: Axes) -> None:
        """Takes the items in another order."""
        items = operands.read(self.source, shape, axes)[0]
        self.items = items.take(self.items.length) if self.shape is None and items.length == ENDLESS else items

    def is_endless(self) -> bool:
        return self.shape is None and self.items.length == ENDLESS

    def take(self, count: Count | None) -> None:
        if count is not None or self.shape is None:
            self.items = arguments.bounded(self.items, count)


def free_arrays(inputs: list[Input], shape: Shape) -> list[Array] | None:
    return operands.free_arrays(tuple(each.source for each in inputs), shape)


def memory_order(inputs: list[Input], shape: Shape) -> Axes:
    """The order that their arrays lie in, unless an iterator ties them to C order."""
    arrays = free_arrays(inputs, shape)
    return fixed(_native.shared_order(shape, *arrays)) if arrays else None


def follow_memory(inputs: list[Input]) -> None:
    """For whole sequences in step, whose items may come in any order."""
    shape = inputs[0].known_shape()
    if not shape or not (arrays := free_arrays(inputs, shape)):
        return
    if len(shape) > 1 and (axes := memory_order(inputs, shape)):
        for each in inputs:
            each.walk(shape, axes)
    if _native.runs_backwards(arrays[0]):
        for each in inputs:
            each.items = each.items.reverse()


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
