"""What a function's rule works with: the call's place, its new arrays, and its runs of the C library."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types, libraries
from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Axes, Shape
from warpfold._arrays.sketches import Sketch
from warpfold._calls import accumulators, aggregates, arguments, casting, promotion, trial
from warpfold._calls.annotations import Count, Device, Stream
from warpfold._calls.inputs import Input
from warpfold._iterators import operands
from warpfold._native import Array, Iter, Op
from warpfold._runtime import devices
from warpfold._runtime.recipes import Trace
from warpfold._runtime.tracing import fixed, is_pending, recorded, value_of

if TYPE_CHECKING:
    from warpfold._calls.ranks import Collective

NEW = object()  # an output that is to be made, where None is one that is dropped

Fields = dict[str, Any]  # of an algorithm's struct, by their names in C; `in` is spelled `in_`


@cache
def _keywords(algorithm: int) -> tuple[str, ...]:
    return tuple("in_" if name == "in" else name for name in _native.field_names(algorithm))


def in_order(algorithm: int, fields: Mapping[str, Any]) -> tuple[Any, ...]:
    """As the extension takes them."""
    keywords = _keywords(algorithm)
    given = [keywords.index(name) for name, value in fields.items() if value is not None and value is not False]
    return tuple(fields.get(name) for name in keywords[: max(given) + 1])


def outputs(out: Any, *members: str) -> tuple[Any, ...]:
    """`out` for a result with these members. One member is not in a tuple."""
    if out is None:
        return (NEW,) * len(members)
    if len(members) == 1:
        return (out,)
    if not isinstance(out, tuple) or len(out) != len(members):
        raise TypeError(f"out must be the tuple ({', '.join(members)})")
    return out


def _sketch(library: str, device: int, kind: Type, shape: Shape, axes: Axes) -> Array:
    strides = None if axes is None else libraries.dense_strides(value_of(shape), axes, kind.size)
    extents = tuple(None if is_pending(extent) else value_of(extent) for extent in shape)
    return Array(Sketch(extents, kind, strides, library, device))


def _write(array: Array, host: np.ndarray[Any, Any]) -> None:
    array.write(host.tobytes())


class Call:
    """Its methods that allocate or run only add steps to the recipe."""

    __slots__ = (
        "asked",
        "count",
        "device",
        "has_data",
        "has_spare",
        "inputs",
        "members",
        "ranks",
        "stream",
        "trace",
        "vocabulary",
    )

    def __init__(self, trace: Trace, has_data: bool) -> None:
        self.trace, self.has_data = trace, has_data
        self.ranks: Collective | None = None  # the other processes that hold parts of the inputs
        self.inputs: list[Input] = []
        self.members: list[accumulators.Member] = []  # of the latest fold, if it has several operators
        self.count: Count | None = None
        self.has_spare = False  # whether outputs may be longer than the results
        self.asked: int | None = None
        self.device: int | None = None
        self.stream: int | None = None
        self.vocabulary: int | None = None  # for the C library's messages; None keeps the caller's

    def open(self, inputs: list[Input | None], count: Any, device: Device | None, stream: Stream | None) -> None:
        self.inputs = [each for each in inputs if each is not None]
        self.count, self.has_spare = count, count is not None
        self.asked = self.device = self._device_number(device)
        self.stream = devices.stream_handle(stream)
        self.reach(*(each.items for each in self.inputs))

    def _device_number(self, device: Device | None) -> int | None:
        if device is None or isinstance(device, int):
            return devices.device_number(fixed(device))
        name = recorded(str)(device)
        return fixed(self.trace.apply(_native.current_gpu)) if name == "cuda" else devices.device_number(name)

    def reach(self, *parts: Iter | Op | None) -> None:
        """Unless a device was asked for, the first array decides, even one that an operator captures."""
        for part in parts:
            if self.device is None and part is not None:
                self.device = part.device

    # Allocating

    def model(self, like: Input | None = None) -> Array | int:
        """The array whose library and device a result takes; without one, the device."""
        array = operands.first_array(tuple(each.source for each in ([like] if like else []) + self.inputs))
        if array is not None:
            return array
        return fixed(self.trace.apply(_native.default_device)) if self.device is None else self.device

    def _is_imported(self, module: str) -> bool:
        return bool(self.trace.apply(operator.contains, sys.modules, module))

    def empty(self, shape: Shape, kind: Type, like: Input | None = None, axes: Axes = None) -> Any:
        """A new Array that lies in the order of `axes`, or a tuple of them."""
        if kind.members:
            return tuple(self.empty(shape, member, like, axes) for member in kind.members)
        if kind.shape:
            order = None if axes is None else (*axes, *range(len(shape), len(shape) + len(kind.shape)))
            return self.empty((*shape, *kind.shape), kind.fields[0].type, like, order).leading(len(shape), kind)
        return self._new_array(shape, kind, like, axes)

    def _new_array(self, shape: Shape, kind: Type, like: Input | None, axes: Axes) -> Array:
        model = self.model(like)
        library, device = libraries.result_library(model, kind, self._is_imported)
        stand_in = _sketch(library, device, kind, shape, axes)
        if library == "numba":
            return self.trace.allocation(libraries.empty_numba, model, kind, shape, axes, stand_in=stand_in)
        return self.trace.allocation(_native.empty, library, device, kind, shape, axes, stand_in=stand_in)

    def allocate(self, shape: Shape, kind: Type, like: Input | None = None, axes: Axes = None) -> tuple[Any, Iter]:
        """The same as the caller gets it, and its items in that order."""
        made = self.empty(shape, kind, like, axes)
        return map_arrays(lambda array: array.owner, made), operands.write(made, kind, axes)

    def copied(self, host: np.ndarray[Any, Any]) -> Array:
        """A new 1-D array with the items of `host`."""
        made: Array = self.empty((host.size,), item_types.from_dtype(host.dtype))
        self.trace.effect(_write, made, host)
        return made

    def output(self, out: Any, shape: Shape, kind: Type, like: Input, dtype: Any = None) -> tuple[Any, Iter | None]:
        """Items of `kind` are written to it, and `dtype` is that of a new one."""
        if out is None:
            return None, None
        if out is NEW:
            return self.allocate(shape, kind if dtype is None else promotion.named_type(dtype), like)
        sink = operands.as_output(out)
        if not self.has_spare:
            arguments.check_size(sink, shape)
        return out, casting.write(sink, kind)

    def check_out(self, out: Any, result: Type, op: Op | None = None) -> None:
        """For a `result` that is computed from the first input."""
        if out is not NEW and out is not None:
            casting.check_out(operands.as_output(out), result, (self.inputs[0].type,), op)

    # Folding

    def fold(self, values: Input, out: Any, op: Any, init: Any, dtype: Any, accumulator: Any) -> accumulators.Folding:
        sink = None if out is NEW else operands.as_output(out)
        asked = accumulators.Asked(values.type, values.source, sink, init, dtype, accumulator, self.device)
        folding, self.members = aggregates.folding(op, asked)
        self.reach(folding.op)
        return folding

    def start(self, init: Any, kind: Type) -> Iter | None:
        """The field `init`."""
        start = None if init is None else promotion.one_value(init, kind, "init")
        self.reach(start)
        return start

    def try_operator(self, fold: trial.Fold, items: Iter, sink: Iter | None) -> None:
        """Has the trial of associativity come before the runs that follow, until the operator has passed it."""
        folds = [
            fold._replace(
                op=each.op,
                bound=each.folding.op,
                held=each.folding.held,
                init=None if fold.init is None else fold.init[number],
                member=each.place,
            )
            for number, each in enumerate(self.members)
        ]
        for own in folds or [fold]:
            if trial.applies_to(own.op, own.bound) and not self.trace.apply_method(own.bound, "is_in", trial.settled):
                self.trace.effect(trial.check, own, items, sink, self.device, self.stream)

    # Running

    def run(self, algorithm: int, **fields: Any) -> None:
        """On this rank alone."""
        self.trace.effect(_native.run, algorithm, self.asked, self.stream, None, *in_order(algorithm, fields))

    def run_on_all(self, algorithm: int, **fields: Any) -> None:
        """On the items of all ranks, if the call has others."""
        if self.ranks is None:
            self.run(algorithm, **fields)
        else:
            place = algorithm, self.asked, self.stream, None
            self.trace.effect(_native.Group.run, *self.ranks, *place, *in_order(algorithm, fields))

    def continue_with(self, rest: Any, *given: Any) -> Any:
        """The result of another algorithm, for which something that this call has found in the data is an argument."""
        return self.trace.effect(rest, *given, stand_in=None if self.has_data else rest.infer(*value_of(given)))


def map_arrays(function: Callable[[Array], Any], made: Any) -> Any:
    return tuple(map_arrays(function, member) for member in made) if isinstance(made, tuple) else function(made)
