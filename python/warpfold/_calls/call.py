"""What calls with several inputs or outputs share: a length, a device, and outputs that are given or made."""

from __future__ import annotations

from typing import Any, Protocol

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Axes, Shape
from warpfold._calls import accumulators, casting, operands, promotion, trial
from warpfold._calls.operands import Count
from warpfold._native import ENDLESS, Array, Iter, Op
from warpfold._runtime.devices import device_number, stream_handle

NEW = object()  # an output that is to be made, where None is one that is dropped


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

    def take(self, count: Count) -> None:
        self.items = operands.bounded(self.items, count)


def row(given: Any, name: str) -> Input:
    made = Input(given)
    if made.shape is not None and len(made.shape) != 1:
        raise ValueError(f"{name} must be 1-D, but has the shape {made.shape}")
    return made


def take_together(count: Count, **inputs: Input | None) -> None:
    """Without a `count`, any of them may give the length. The keywords name them in errors."""
    given = {name: each for name, each in inputs.items() if each is not None}
    finite = [(name, each) for name, each in given.items() if each.items.length != ENDLESS]
    if count is None and finite:
        name, first = finite[0]
        count = first.items.length
        for other_name, other in finite[1:]:
            if other.items.length != count or (first.shape and other.shape and first.shape != other.shape):
                own, theirs = (each.shape or (each.items.length,) for each in (first, other))
                raise ValueError(f"the {name} have the shape {own}, but the {other_name} have {theirs}")
    elif finite and operands.is_counter(count):
        capacity = min(each.items.length for _, each in finite)
        for each in given.values():
            each.take(capacity)
    for each in given.values():
        each.take(count)


def pair(given: Any, name: str, members: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple) or len(given) != 2:
        raise TypeError(f"{name} must be the tuple ({members})")
    return given


def outputs(out: Any, *members: str) -> tuple[Any, ...]:
    """`out` for a result with these members. One member is not in a tuple."""
    if out is None:
        return (NEW,) * len(members)
    if len(members) == 1:
        return (out,)
    if not isinstance(out, tuple) or len(out) != len(members):
        raise TypeError(f"out must be the tuple ({', '.join(members)})")
    return out


class Ranks(Protocol):
    """What `warpfold.mpi` passes to make a call collective. Its `run` is `_native.run` across the ranks."""

    def run(
        self, algorithm: int, device: int | None, stream: int | None, scratch: None, /, *arguments: Any
    ) -> None: ...


class Call:
    __slots__ = ("asked", "count", "device", "has_spare", "inputs", "ranks", "stream")

    def __init__(
        self, inputs: list[Input | None], count: object, device: object, stream: object, ranks: Ranks | None = None
    ) -> None:
        self.ranks = ranks
        self.inputs = [each for each in inputs if each is not None]
        self.count = count
        self.has_spare = count is not None
        self.asked = self.device = device_number(device)
        self.stream = stream_handle(stream)
        for each in self.inputs:
            self.reach(each.items)

    def reach(self, *parts: Iter | Op | None) -> None:
        """Unless a device was asked for, the first array decides, even one that an operator captures."""
        for part in parts:
            if self.device is None and part is not None:
                self.device = part.device

    def allocate(self, shape: Shape, kind: Type, like: Input | None = None, axes: Axes = None) -> tuple[Any, Iter]:
        like = like or self.inputs[0]
        if type(like.source) is Array:
            return operands.allocate(like.source, shape, kind, axes)
        model = operands.model((like.source, *(each.source for each in self.inputs)), like.items, self.device)
        return operands.allocate(model, shape, kind, axes)

    def output(self, out: Any, shape: Shape, kind: Type, like: Input, dtype: Any = None) -> tuple[Any, Iter | None]:
        """Items of `kind` are written to it, and `dtype` is that of a new one."""
        if out is None:
            return None, None
        if out is NEW:
            return self.allocate(shape, kind if dtype is None else promotion.named_type(dtype), like)
        sink = operands.as_output(out)
        if not self.has_spare:
            operands.check_size(sink, shape)
        return out, operands.write(sink, kind)

    def check_out(self, out: Any, result: Type, op: Op | None = None) -> None:
        """For a `result` that is computed from the first input."""
        if out is not NEW and out is not None:
            casting.check_out(operands.as_output(out), result, (self.inputs[0].type,), op)

    def fold(self, values: Input, out: Any, op: Any, init: Any, dtype: Any, accumulator: Any) -> accumulators.Folding:
        sink = None if out is NEW else operands.as_output(out)
        folding = accumulators.folding(values.source, values.type, sink, self.device, op, init, dtype, accumulator)
        self.reach(*folding[:2])
        return folding

    def try_operator(self, values: Input, sink: Iter | None, op: Any, bound: Op, held: Type, **details: Any) -> None:
        """For an operator that is not in `trial.settled`."""
        details.setdefault("count", self.count)
        fold = trial.Fold(op, bound, held, values.source, values.items.length, **details)
        trial.check(fold, values.items, sink, self.device, self.stream)

    def run(self, algorithm: int, *arguments: Any) -> None:
        _native.run(algorithm, self.asked, self.stream, None, *arguments)

    def run_on_all(self, algorithm: int, *arguments: Any) -> None:
        """For a step over the whole sequence, which is that of all the ranks if the call has any."""
        (self.ranks or _native).run(algorithm, self.asked, self.stream, None, *arguments)
