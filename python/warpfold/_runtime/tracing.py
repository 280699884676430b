"""Stand-ins for arguments, through which the inference of a call leaves a recipe that the extension can replay.

Inference is ordinary Python that is given a `Traced` in place of each argument that may differ next time. Whatever it
does with one becomes a step. Whatever it learns from one (a class, a dtype, the outcome of a comparison) becomes what
that step must give again. So a recipe suits exactly the calls for which inference would have taken the same path, and
there is no key that could leave something out. A `Traced` that is used in a way that cannot be recorded raises.

Inference is pure. Allocating and running are steps that it records without taking them.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

import numpy as np

from warpfold._native import Array, Iter, Op, Plan, Segments

if TYPE_CHECKING:
    from warpfold._runtime.recipes import Trace

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")

# What every value that passes a step's check has in common.
CHECKED_ATTRIBUTES = {
    Array: ("type", "library", "device", "readonly"),
    Op: ("key", "device", "writes"),
    Iter: ("device", "writes"),
    Segments: ("device",),
    Plan: (),
}


def is_ours(definition: FunctionType | type) -> bool:
    """A function from `exec` may have no module."""
    return (definition.__module__ or "").partition(".")[0] == "warpfold"


class Transparent:
    """The package's methods of a subclass are traced through. Those of any other class are steps of their own."""

    __slots__ = ()


class Expect(IntEnum):
    ANYTHING = 0
    SAME = 1
    EQUAL = 2
    OF_CLASS = 3
    LIKE_ARRAY = 4
    AN_ERROR = 5


class Stage(IntEnum):
    """Steps are replayed in this order, so that a recipe that does not suit has done nothing."""

    CHECKS = 0
    ALLOCATIONS = 1
    EFFECTS = 2  # inference has only stand-ins for their results, and cannot branch on those


class Register:
    __slots__ = ("is_live", "number", "stage", "value")

    def __init__(self, value: Any, number: int = -1) -> None:
        self.value, self.number, self.stage, self.is_live = value, number, Stage.CHECKS, False


class Step(Register):
    __slots__ = ("callee", "expect", "expected", "function", "operands", "trace")

    def __init__(self, trace: Trace, function: Any, callee: Register | None, operands: tuple[Register, ...]) -> None:
        """`callee` holds the `self` of a function that is written in C, and any other function itself."""
        super().__init__(None)
        self.trace, self.function, self.callee, self.operands = trace, function, callee, operands
        self.expect, self.expected = Expect.ANYTHING, cast(Any, None)
        self.stage = max([each.stage for each in self.inputs()], default=Stage.CHECKS)
        self.is_live = True

    def inputs(self) -> tuple[Register, ...]:
        return self.operands if self.callee is None else (self.callee, *self.operands)

    def require(self, expect: Expect, expected: Any) -> None:
        if self.stage is Stage.EFFECTS:
            raise RuntimeError("inference depends on a result of the call")
        self.expect, self.expected, self.is_live = expect, expected, True


class Traced:
    """Stands for a value, and passes `isinstance` as that. Use `class_of` for `type`, and `fixed` before `is`."""

    __slots__ = ("step",)
    __hash__ = None  # type: ignore[assignment]  # a cache would keep it past its trace
    __array_ufunc__ = None  # so that NumPy's scalars leave arithmetic to the methods below

    def __init__(self, step: Step) -> None:
        self.step = step

    def __getattribute__(self, name: str) -> Any:
        step = step_of(self)
        value = step.value
        if name == "__class__":
            return type(value)
        if name in CHECKED_ATTRIBUTES.get(type(value), ()):
            return getattr(value, name)
        if type(value) in CHECKED_ATTRIBUTES:
            return step.trace.member_of_description(self, name)
        if isinstance(value, Transparent):
            member = getattr(type(value), name, None)
            function = member.fget if isinstance(member, property) else member
            if isinstance(function, FunctionType) and is_ours(function):
                return function(self) if isinstance(member, property) else MethodType(function, self)
        return step.trace.apply(getattr, self, name)

    def __call__(self, *arguments: Any) -> Any:
        return step_of(self).trace.apply(self, *arguments)

    def __bool__(self) -> bool:
        step = step_of(self)
        return type(step.value) in CHECKED_ATTRIBUTES or fixed(step.trace.apply(operator.truth, self))

    def __index__(self) -> int:
        return operator.index(fixed(index(self)))

    def __len__(self) -> int:
        return operator.index(step_of(self).trace.apply(len, self))

    def __iter__(self) -> Iterator[Any]:
        trace = step_of(self).trace
        members = self if isinstance(step_of(self).value, (tuple, list)) else trace.apply(tuple, self)
        return (members[k] for k in range(len(members)))

    def __getitem__(self, key: Any) -> Any:
        return step_of(self).trace.apply(operator.getitem, self, key)

    def __contains__(self, member: Any) -> bool:
        return bool(step_of(self).trace.apply(operator.contains, self, member))

    def __repr__(self) -> str:
        """For messages, which end the inference."""
        return repr(step_of(self).value)

    def __str__(self) -> str:
        return str(step_of(self).value)

    def __format__(self, spec: str) -> str:
        return format(step_of(self).value, spec)


step_of: Callable[[Any], Step] = vars(Traced)["step"].__get__


def _forward(name: str, function: Callable[..., Any], is_reflected: bool = False) -> None:
    def method(self: Traced, *other: Any) -> Any:
        return step_of(self).trace.apply(function, *((*other, self) if is_reflected else (self, *other)))

    setattr(Traced, name, method)


for _name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "abs"):
    _forward(f"__{_name}__", getattr(operator, _name))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
    _forward(f"__{_name}__", getattr(operator, f"__{_name}__"))
    _forward(f"__r{_name}__", getattr(operator, f"__{_name}__"), True)


def trace_of(value: Any) -> Trace | None:
    """That of the first traced value in it."""
    if type(value) is Traced:
        return step_of(value).trace
    if isinstance(value, (tuple, list)):
        for member in value:
            if trace := trace_of(member):
                return trace
    return trace_of((value.start, value.stop, value.step)) if type(value) is slice else None


def value_of(value: _Value) -> _Value:
    """What it is in this call, unchecked: for messages, and for work whose outcome is checked in another way."""
    if type(value) is Traced:
        return cast(_Value, step_of(value).value)
    if not trace_of(value):
        return value
    if isinstance(value, slice):
        return cast(_Value, slice(*map(value_of, (value.start, value.stop, value.step))))
    members = map(value_of, cast(Any, value))
    return cast(_Value, list(members) if isinstance(value, list) else tuple.__new__(cast(Any, type(value)), members))


def class_of(value: _Value) -> type[_Value]:
    return type(step_of(value).value if type(value) is Traced else value)


def fixed(value: _Value) -> _Value:
    """The value itself. The recipe then suits only calls that have the same object, or equal integers or bytes."""
    if type(value) is tuple:
        return cast(_Value, tuple(map(fixed, cast(Any, value))))
    if type(value) is not Traced:
        return value
    step = step_of(value)
    step.require(Expect.EQUAL if isinstance(step.value, (int, np.integer, bytes)) else Expect.SAME, step.value)
    return cast(_Value, step.value)


def recorded(function: Callable[_Arguments, _Value]) -> Callable[_Arguments, _Value]:
    """Makes a function without effects one step, where it is given a traced value. One in Python costs its time at
    each replay, so this is for those in C, and for rare arguments."""
    return cast("Callable[_Arguments, _Value]", partial(_step_or_call, function))


def _step_or_call(function: Callable[..., Any], *operands: Any) -> Any:
    trace = trace_of(operands)
    return trace.apply(function, *operands) if trace else function(*operands)


def when_run(function: Callable[..., None], *operands: Any) -> None:
    """Calls a function that reads or changes data: as an effect, if an operand is traced."""
    if trace := trace_of(operands):
        trace.effect(function, *operands)
    else:
        function(*operands)


def is_pending(value: object) -> bool:
    """Whether it depends on the data, so that inference has only a stand-in."""
    return type(value) is Traced and step_of(value).stage is Stage.EFFECTS


def index(value: Any) -> int:
    """`operator.index`, without fixing the number."""
    return cast(int, value) if class_of(value) is int else recorded(operator.index)(value)
