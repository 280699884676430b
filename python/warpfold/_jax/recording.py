"""Follows a function's rule on arrays at made-up addresses, and keeps the calls of the C library that it makes.

Each array has a *slot*, which gives it its address. The operands come first.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types, libraries
from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Axes, Shape, size_of
from warpfold._arrays.sketches import Sketch
from warpfold._calls import arguments, trial
from warpfold._calls.call import Call, in_order, map_arrays
from warpfold._calls.inputs import Input
from warpfold._jax.narrowing import NARROWER, narrowing
from warpfold._native import Array, Iter, Op
from warpfold._runtime.recipes import Trace
from warpfold._runtime.tracing import Register, Step, step_of, value_of

_ALIGNMENT = 256  # of temporaries

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Unsuited(TypeError):
    """JAX has no way to express the call. An eager one then reads JAX's arrays where they lie."""


class Setting(NamedTuple):
    device: int
    wide: bool  # whether results may have 64 bits
    lengths: tuple[int, ...] = ()  # that the rule will wait for, as an earlier run has found them
    unused: tuple[int, ...] = ()  # the positions of the results that nothing reads


class Slot(Sketch):
    """`axes` is the order that it lies in, and `host` has its items if it is a constant. One that `is_dropped` has no
    memory."""

    __slots__ = ("axes", "host", "is_dropped", "number")

    def __init__(self, number: int, shape: Shape, kind: Type, device: int, axes: Axes = None) -> None:
        strides = None if axes is None else libraries.dense_strides(shape, axes, kind.size)
        super().__init__(shape, kind, strides, "jax", device)
        self.number, self.address, self.axes = number, _native.made_up_address(number), axes
        self.host: np.ndarray[Any, Any] | None = None
        self.is_dropped = False

    @property
    def bytes(self) -> int:
        return 0 if self.is_dropped else size_of(self.extents) * self.type.size


def reads_length(step: Step) -> bool:
    return step.function is _native.read_tally


def _leaves(result: Any) -> list[Any]:
    return [leaf for member in result for leaf in _leaves(member)] if isinstance(result, tuple) else [result]


class _Recorder(Trace):
    def __init__(self, values: tuple[Any, ...], slots: list[Slot], setting: Setting) -> None:
        self.given: list[Register] = []  # of the arguments
        super().__init__(values, ())
        self.slots, self.device, self.lengths = slots, setting.device, list(setting.lengths)
        self.is_cut_short = False
        self.allocations: dict[Register, Slot] = {}
        self.calls: list[tuple[Any, ...]] = []  # each the algorithm, and then its fields
        self.reads: list[Step] = []  # the effects that need the data on the host
        self.trials: list[tuple[Any, ...]] = []  # of associativity, as the arguments of `trial.check`

    def _given(self, value: Any, number: int) -> Any:
        position = len(self._steps)
        shown = super()._given(value, number)
        self.given.append(self._steps[position])
        return shown

    def new_slot(self, shape: Shape, kind: Type, axes: Axes = None) -> Slot:
        self.slots.append(Slot(len(self.slots), shape, kind, self.device, axes))
        return self.slots[-1]

    def new_array(self, shape: Shape, kind: Type, axes: Axes = None) -> Array:
        slot = self.new_slot(value_of(shape), kind, axes)
        made = super().allocation(_native.empty, stand_in=Array(slot))
        self.allocations[step_of(made)] = slot
        return made

    def allocation(self, function: Callable[..., Array], *operands: Any, stand_in: Array) -> Array:
        return self.new_array(stand_in.shape, stand_in.type)

    def effect(self, function: Callable[..., Any], *operands: Any, stand_in: Any = None) -> Any:
        if function is trial.check:
            self.trials.append(value_of(operands))
        elif function is _native.read_tally and self.lengths:
            return self.lengths.pop(0)
        elif function is _native.run and any(map(reads_length, self.reads)):
            self.is_cut_short = True
        elif function is _native.run:
            algorithm, _device, _stream, _scratch, *fields = value_of(operands)
            if any(isinstance(each, (Op, Iter)) and each.writes for each in fields):
                raise Unsuited("an operator cannot write to a captured array while JAX traces it: return the values")
            self.calls.append((algorithm, *fields))
        else:
            made = super().effect(function, *operands, stand_in=stand_in)
            self.reads.append(step_of(made))
            return made
        return None

    def needed_by(self, result: Any) -> tuple[Register, list[Register]]:
        """The result's register, and the allocations that it holds, in order, or else that the reads may need."""
        last = self._register(result)
        if not self.reads:
            by_slot = {slot: each for each, slot in self.allocations.items()}
            return last, [by_slot[each] for each in dict.fromkeys(_leaves(last.value)) if each in by_slot]
        needed = {last, *self.reads}
        for step in reversed(self._steps):
            if step in needed:
                needed.update(step.inputs())
        return last, [each for each in self.allocations if each in needed]


class _Fates(NamedTuple):
    """Of results, by their slots. Only a first recording can tell which arrays are results."""

    narrowed: frozenset[int] = frozenset()
    unused: frozenset[int] = frozenset()


class _RecordedCall(Call):
    __slots__ = ("fates", "recorder")

    def __init__(self, recorder: _Recorder, fates: _Fates) -> None:
        super().__init__(recorder, has_data=False)
        self.recorder, self.fates = recorder, fates

    def _new_array(self, shape: Shape, kind: Type, like: Input | None, axes: Axes) -> Array:
        return self.recorder.new_array(shape, kind, axes)

    def allocate(self, shape: Shape, kind: Type, like: Input | None = None, axes: Axes = None) -> tuple[Any, Iter]:
        if kind.members:
            made, sinks = zip(*(self._member(shape, member, like, axes) for member in kind.members), strict=True)
            return made, _native.zip(*sinks)
        if kind not in NARROWER or len(self.recorder.slots) not in self.fates.narrowed:
            return super().allocate(shape, kind, like, axes)
        made, sink = super().allocate(shape, NARROWER[kind], like, axes)
        return made, narrowing(sink, kind)

    def _member(self, shape: Shape, kind: Type, like: Input | None, axes: Axes) -> tuple[Any, Iter]:
        """Every rule lets a member of a tuple be dropped, as by `out=(None, y)`."""
        number = len(self.recorder.slots)
        made, sink = self.allocate(shape, kind, like, axes)
        if kind.members or number not in self.fates.unused:
            return made, sink
        self.recorder.slots[number].is_dropped = True
        return made, _native.discard().take(sink.length)

    def copied(self, host: np.ndarray[Any, Any]) -> Array:
        host = value_of(host)
        constant = self.recorder.new_slot((host.size,), item_types.from_dtype(host.dtype))
        constant.host = host.copy()
        made: Array = self.empty(constant.extents, constant.type)
        self.run(_native.TRANSFORM, in_=Array(constant).items(), out=made.items())
        return made

    def continue_with(self, rest: Any, *given: Any) -> Any:
        """Without inferring its result, for which a GPU would need a library that allocates."""
        return self.trace.effect(rest, *given)


class Linked(NamedTuple):
    """A recording whose kernels are loaded. Its buffers are the operands, `constants`, the results and a workspace."""

    key: str
    constants: list[np.ndarray[Any, Any]]
    workspace_bytes: int


class Recording:
    """`arguments` gives those of `function` from an array for each of `operands`.

    One that `is_cut_short` lacks the calls that follow its `reads`, and serves only to find the lengths for another.
    """

    def __init__(
        self,
        function: Any,
        arguments: Callable[[Sequence[Any]], Arguments],
        operands: Sequence[tuple[Shape, Type]],
        setting: Setting,
    ) -> None:
        self.name, self.setting, self.operand_count = function.__name__, setting, len(operands)
        given = [Slot(number, shape, kind, setting.device) for number, (shape, kind) in enumerate(operands)]
        self._follow(function, arguments(given), given, _Fates())
        narrowed = frozenset(each.number for each in self.results if each.type in NARROWER and not setting.wide)
        if narrowed or setting.unused:
            unused = frozenset(self.results[position].number for position in setting.unused)
            self._follow(function, arguments(given), given, _Fates(narrowed, unused))
        if narrowed:
            self._narrow_afterwards()
        for kind in (each.type for each in self.results):
            if kind.fields or (kind.dtype is None and kind is not item_types.BF16):
                raise Unsuited(f"a JAX array cannot hold items of type {kind}: give numbers, or a tuple of them")

    def _follow(self, function: Any, given: Arguments, operands: list[Slot], fates: _Fates) -> None:
        positional, named = given
        recorder = self._recorder = _Recorder((*positional, *named.values()), list(operands), self.setting)
        call = _RecordedCall(recorder, fates)
        result = function._follow_rule(call, tuple(named))
        self.vocabulary, self.has_trials, self.reads = call.vocabulary or 0, bool(recorder.trials), recorder.reads
        self.arguments, self.is_cut_short = recorder.given, recorder.is_cut_short
        self.last, self.allocations = recorder.needed_by(result)
        self.results = [recorder.allocations[each] for each in self.allocations]
        if arguments.is_counter(value_of(call.count)) and not any(map(reads_length, self.reads)):
            for slot in self.results:
                self._zero_first(slot)  # the call leaves the items past its count unwritten

    def _zero_first(self, slot: Slot) -> None:
        if slot.is_dropped:
            return
        zeros = _native.constant(slot.type, bytes(slot.type.size)).take(size_of(slot.extents))
        self._recorder.calls.insert(0, _copy(zeros, Array(slot).items(None, slot.axes)))

    def _narrow_afterwards(self) -> None:
        """Those that the rule may read back, or write only in part, become temporaries."""
        for position, wide in enumerate(self.results):
            if wide.type in NARROWER and not wide.is_dropped:
                self._zero_first(wide)
                narrow = self.results[position] = self._recorder.new_slot(wide.extents, NARROWER[wide.type])
                self._recorder.calls.append(_copy(Array(wide).items(), narrowing(Array(narrow).items(), wide.type)))

    def assemble(self, results: Sequence[Any], operands: Sequence[Any]) -> Any:
        """What the function returns, if it has no `reads`."""
        arrays = dict(enumerate(operands))
        slots = (self._recorder.allocations[each] for each in self.allocations)
        arrays |= {slot.number: result for slot, result in zip(slots, results, strict=True)}
        return map_arrays(lambda each: arrays[each.number] if isinstance(each, Slot) else each, self.last.value)

    def try_operators(self, function: Any, given: Arguments) -> None:
        """The trial of associativity, on arguments that have data."""
        positional, named = given
        recorder = _Recorder((*positional, *named.values()), [], self.setting)
        function._follow_rule(_RecordedCall(recorder, _Fates()), tuple(named))
        for each in recorder.trials:
            trial.check(*each)
        self.has_trials = not all(fold.bound.is_in(trial.settled) for fold, *_ in recorder.trials)

    def link(self) -> Linked:
        """Compiles the kernels, and lets the handler find them."""
        slots = self._recorder.slots
        constants = [each for each in slots if each.host is not None]
        buffers = [*slots[: self.operand_count], *constants, *self.results]
        places = {each.number: (buffer, 0) for buffer, each in enumerate(buffers)}
        workspace, used = len(buffers), 0
        for each in slots:
            if each.number not in places:
                places[each.number] = workspace, used
                used += -(-each.bytes // _ALIGNMENT) * _ALIGNMENT
        key, scratch_bytes = _native.record_calls(
            self.setting.device,
            self.vocabulary,
            self.operand_count + len(constants),
            workspace + 1,
            (*((*places[each.number], each.bytes) for each in slots), (workspace, used, 0)),
            tuple(self._recorder.calls),
        )
        hosts = [np.frombuffer(each.host.tobytes(), np.uint8) for each in constants if each.host is not None]
        return Linked(key, hosts, used + scratch_bytes)


def _copy(items: Iter, sink: Iter) -> tuple[Any, ...]:
    return _native.TRANSFORM, *in_order(_native.TRANSFORM, {"in_": items, "out": sink})
