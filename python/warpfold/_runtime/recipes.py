"""Collects the steps that `tracing.py` describes, and orders them as a recipe."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable
from enum import Enum
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, TypeVar, cast

import numpy as np

from warpfold import _native
from warpfold._native import Array, Iter, Op, Segments
from warpfold._runtime.tracing import (
    CHECKED_ATTRIBUTES,
    Expect,
    Register,
    Stage,
    Step,
    Traced,
    Transparent,
    class_of,
    fixed,
    is_ours,
    step_of,
    trace_of,
    value_of,
)

_Value = TypeVar("_Value")

_WITH_GETTERS = (FunctionType, CellType, MethodType, np.ndarray, Array, Iter, Op)
_GETTERS = (GetSetDescriptorType, MemberDescriptorType)
_LONGEST_SPELLED = 64  # a longer tuple is traced as a whole
_MOST_NUMBERS_SPELLED = 8  # more are likely to be data, such as offsets, whose length varies
_KNOWN_BY_IDENTITY = (type(None), _native.Type, CodeType, np.ufunc)
_KNOWN_BY_EQUALITY = (str, np.dtype)
# These only describe, so they are skipped unless something uses their results.
_DESCRIBERS = {
    *("items", "take", "take_counted", "offset", "reverse", "member", "map", "output_map", "permutation", "zip"),
    "trusted_permutation",
    *("constant", "counting", "with_state", "row_segments", "column_segments", "broadcast_shape", "leading"),
}
# So are these, whose operands decide the class of the result.
_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.neg, operator.abs)


def _is_library_function(value: Any) -> bool:
    return type(value) is BuiltinFunctionType and isinstance(value.__self__, ModuleType)


def _is_known_by_identity(step: Step) -> bool:
    """Nothing that inference reads from such a value can change. A user's enum has methods and attributes."""
    value = step.value
    if type(value) is bool:  # those in a list or an object may be many, and would need a recipe for each combination
        return step.function not in (getattr, operator.getitem)
    if isinstance(value, Enum):
        return is_ours(type(value))
    return isinstance(value, _KNOWN_BY_IDENTITY) or _is_library_function(value)


def _snapshot(value: Any) -> Any:
    """The fields of a dtype can be renamed in place."""
    if isinstance(value, np.dtype) and value.base.names:
        from copy import deepcopy

        return deepcopy(value)
    return value


def _is_spelled(value: Any) -> bool:
    """Whether it is a tuple whose members are traced one by one."""
    if type(value) is not tuple and not (isinstance(value, tuple) and hasattr(value, "_fields")):
        return False
    if len(value) > _LONGEST_SPELLED:
        return False
    return len(value) <= _MOST_NUMBERS_SPELLED or not all(isinstance(each, (int, float, np.number)) for each in value)


class _Method:
    """One of the extension's, of a traced value."""

    def __init__(self, receiver: Traced, name: str) -> None:
        self.receiver, self.name = step_of(receiver), name

    def __call__(self, *operands: Any) -> Any:
        return self.receiver.trace.apply_method(Traced(self.receiver), self.name, *operands)


class Trace:
    """The steps of one inference."""

    def __init__(self, values: tuple[Any, ...], arrays: tuple[Array | None, ...]) -> None:
        self._steps: list[Step] = []
        self._constants: dict[object, Register] = {}
        self._results: dict[tuple[object, ...], Any] = {}  # by function and operands: no step is taken twice
        self._tuples: dict[int, tuple[object, Step]] = {}  # by identity, the step that gave a tuple
        self._count = len(values)
        self.arguments = [self._given(value, position) for position, value in enumerate(values)]
        for position, array in enumerate(arrays):
            if array is not None:
                key = _native.array_of, step_of(self.arguments[position])
                self._results[key] = self._given(array, self._count + position)

    def callee(self, value: _Value) -> _Value:
        """The object that was called, where it shares its recipes with others."""
        return cast(_Value, self._given(value, 2 * self._count))

    def _given(self, value: Any, number: int) -> Any:
        return self._shown(self._add(None, None, (Register(value, number),)), value)

    def _add(self, function: Any, callee: Register | None, operands: tuple[Register, ...]) -> Step:
        self._steps.append(step := Step(self, function, callee, operands))
        return step

    def _register(self, value: Any) -> Register:
        if type(value) is Traced:
            return step_of(value)
        if id(value) in self._tuples:
            return self._tuples[id(value)][1]
        if isinstance(value, (tuple, list, slice)) and trace_of(value):
            return self._built(value)
        if isinstance(value, Transparent):  # inference made it, perhaps of traced values
            members = vars(value)
            return step_of(self.apply(_rebuilt, type(value), tuple(members), *members.values()))
        key = (type(value), value) if type(value) in (int, str) else id(value)
        return self._constants.setdefault(key, Register(value))

    def _built(self, value: tuple[Any, ...] | list[Any] | slice) -> Step:
        if isinstance(value, slice):
            function, members = cast(Any, slice), (value.start, value.stop, value.step)
        else:
            function, members = type(value) if hasattr(value, "_fields") else _native.tuple_of, tuple(value)
        operands = tuple(map(self._register, members))
        key = "built", function, *operands
        if key not in self._results:
            self._results[key] = step = self._add(function, self._callee(function), operands)
            step.value, step.is_live = value_of(value), False
        return cast(Step, self._results[key])

    def _callee(self, function: Any) -> Register:
        is_direct = type(function) is BuiltinFunctionType and _native.is_called_directly(function)
        return self._register(function.__self__ if is_direct else function)

    def _shown(self, step: Step, value: Any) -> Any:
        """What inference is given for a step's result: that itself if it can be checked whole, else a stand-in."""
        step.value = value
        if step.stage is Stage.EFFECTS:
            return Traced(step)
        if _is_known_by_identity(step):
            step.require(Expect.SAME, value)
            return value
        if isinstance(value, _KNOWN_BY_EQUALITY):
            step.require(Expect.EQUAL, _snapshot(value))
            return step.expected
        step.expect, step.expected = (
            (Expect.LIKE_ARRAY, value) if type(value) is Array else (Expect.OF_CLASS, type(value))
        )
        made = Traced(step)
        if type(value) is tuple and getattr(step.function, "__self__", None) is _native:
            return self._each_axis(made, value)
        if _is_spelled(value):
            members = tuple(made)
            return self._stands_for(members if type(value) is tuple else tuple.__new__(type(value), members), step)
        return made

    def _stands_for(self, members: tuple[Any, ...], step: Step) -> tuple[Any, ...]:
        if members:
            self._tuples[id(members)] = members, step
        return members

    def _take(self, function: Any, name: object, callee: Register, operands: tuple[Any, ...], is_check: bool) -> Any:
        registers = tuple(map(self._register, operands))
        key = name, *registers
        if key in self._results:
            return self._results[key]
        step = self._add(function, callee, registers)
        step.is_live = is_check
        try:
            value = value_of(function)(*[each.value for each in registers])
        except Exception as error:  # inference may catch it, and go on
            if step.stage is not Stage.EFFECTS:
                step.require(Expect.AN_ERROR, type(error))
            raise
        self._results[key] = shown = self._shown(step, value)
        return shown

    def apply(self, function: Any, *operands: Any) -> Any:
        """Takes a step now, and again at each replay. `function` has no effects."""
        is_native = type(function) is BuiltinFunctionType and function.__self__ is _native
        is_arithmetic = type(function) is BuiltinFunctionType and function in _ARITHMETIC
        name = step_of(function) if type(function) is Traced else function
        is_check = not (is_arithmetic or (is_native and function.__name__ in _DESCRIBERS))
        shown = self._take(function, name, self._callee(function), operands, is_check)
        if not is_native and type(shown) is Traced and isinstance(shown, (Op, Iter, Segments)):
            for attribute in CHECKED_ATTRIBUTES[class_of(shown)]:  # which no check of ours has decided
                fixed(self.apply(getattr, shown, attribute))
        return shown

    def apply_method(self, receiver: Any, name: str, *operands: Any) -> Any:
        """Likewise, for a method of one of the extension's classes."""
        callee = self._register(receiver)
        return self._take(getattr(callee.value, name), (callee, name), callee, operands, name not in _DESCRIBERS)

    def member_of_description(self, receiver: Traced, name: str) -> Any:
        value = getattr(step_of(receiver).value, name)
        if type(value) is BuiltinFunctionType:
            return _Method(receiver, name)
        key = name, step_of(receiver)
        if key not in self._results:
            self._results[key] = self._member(receiver, name, value)
        return self._results[key]

    def _member(self, receiver: Traced, name: str, value: Any) -> Any:
        """Its class is known, so it is read only if it is used."""
        shown = self._unchecked(getattr, (receiver, name), value)
        if name == "stream":
            return self._shown(step_of(shown), value)
        return self._each_axis(shown, value) if type(value) is tuple else shown

    def _each_axis(self, whole: Traced, value: tuple[int, ...]) -> tuple[int, ...]:
        """The extension's tuples have an integer for each axis, and the number of axes is checked already."""
        members = tuple(self._unchecked(operator.getitem, (whole, k), each) for k, each in enumerate(value))
        return self._stands_for(members, step_of(whole))

    def _unchecked(self, function: Any, operands: tuple[Any, ...], value: Any) -> Traced:
        step = self._add(function, self._callee(function), tuple(map(self._register, operands)))
        step.value, step.is_live = value, False
        return Traced(step)

    def _deferred(self, stage: Stage, function: Any, operands: tuple[Any, ...], stand_in: Any) -> Any:
        if isinstance(function, _Method):
            function, callee = getattr(function.receiver.value, function.name), cast(Register, function.receiver)
        else:
            callee = self._callee(function)
        step = self._add(function, callee, tuple(map(self._register, operands)))
        step.stage, step.value = max(step.stage, stage), stand_in
        return Traced(step)

    def allocation(self, function: Callable[..., Array], *operands: Any, stand_in: Array) -> Array:
        """Records a step that gives a new array like `stand_in`."""
        made = self._deferred(Stage.ALLOCATIONS, function, operands, stand_in)
        step_of(made).is_live = False
        return cast(Array, made)

    def effect(self, function: Callable[..., Any], *operands: Any, stand_in: Any = None) -> Any:
        """Records a step that is taken once all checks have passed, after the effects before it."""
        return self._deferred(Stage.EFFECTS, function, operands, stand_in)

    def _call_getter(self, step: Step) -> None:
        """Spares the search for an attribute of a class that cannot change, and that is checked."""
        receiver, name = step.operands
        kind = type(receiver.value)
        if kind in _WITH_GETTERS and isinstance(getter := vars(kind).get(name.value), _GETTERS):
            step.function, step.callee, step.operands = getter, self._register(getter), (receiver,)

    def recipe(
        self, result: Any, keywords: tuple[str, ...] | None, vocabulary: int | None, forget: Callable[[Any], None]
    ) -> _native.Recipe:
        """It keeps no class or module of the user's alive: `forget` is called when one that it checks for goes."""
        last = self._register(result)
        last.is_live = True
        for step in self._steps:
            if step.function is getattr and len(step.operands) == 2:
                self._call_getter(step)
        for step in reversed(self._steps):
            for each in step.inputs() if step.is_live else ():
                each.is_live = True
        constants = [each for each in self._constants.values() if each.is_live]
        steps = sorted((step for step in self._steps if step.is_live), key=operator.attrgetter("stage"))
        for number, register in enumerate((*constants, *steps), 2 * self._count + 1):
            register.number = number
        return _native.Recipe(
            argument_count=self._count,
            keywords=keywords,
            constants=tuple(each.value for each in constants),
            steps=tuple(map(_spelled, steps)),
            first_effect=sum(step.stage is not Stage.EFFECTS for step in steps),
            result=last.number,
            kept=[_kept(step, forget) for step in steps],
            vocabulary=vocabulary,
        )

    def close(self) -> None:
        """Lets go of the arguments, which would otherwise wait for the garbage collector."""
        vars(self).clear()


def _rebuilt(kind: type, names: tuple[str, ...], *values: Any) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(zip(names, values, strict=True))
    return made


def _spelled(step: Step) -> tuple[Any, ...]:
    function = ... if type(step.function) is Traced else step.function
    operands = tuple(each.number for each in step.operands)
    return function, step.callee and step.callee.number, operands, step.expect, step.expected


def _kept(step: Step, forget: Callable[[Any], None]) -> object:
    expected = step.expected
    if step.expect is Expect.LIKE_ARRAY:
        return expected.type
    return weakref.ref(expected, forget) if isinstance(expected, (type, ModuleType, FunctionType)) else expected


def _record(receiver: Any, name: str, operands: tuple[Any, ...]) -> Any:
    """The extension's functions and methods come here when they are given a traced value."""
    trace = cast(Trace, trace_of(operands))
    if receiver is None or receiver is _native:
        return trace.apply(getattr(_native, name), *operands)
    return trace.apply_method(receiver, name, *operands)


_native.set_tracer(Traced, _record)
