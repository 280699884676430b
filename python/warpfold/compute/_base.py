"""What the object forms share: building, finding an equal object, running and saving."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, ClassVar, Self, cast
from weakref import WeakValueDictionary

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._arrays.structs import Struct
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Plan, Segments
from warpfold._operators import functions
from warpfold._runtime import caches, forks
from warpfold.compute import _format
from warpfold.compute._arguments import Arguments, host_value, stream_handle
from warpfold.compute._portable import PortablePlan, architectures
from warpfold.compute._sorting import SortOrder

AnyPlan = Plan | PortablePlan
Operands = tuple[Any, ...]

_forms: dict[str, type[Built]] = {}
# Only those in use. Building another is quick for as long as the C library keeps the kernel.
_objects: WeakValueDictionary[Hashable, Built] = WeakValueDictionary()


@caches.register
def clear_caches() -> None:
    _objects.clear()


def _value_type(given: Any) -> Type | None:
    if given is None:
        return None
    if isinstance(given, IteratorBase):
        return given.value_type
    return host_value(given)[1] if isinstance(given, Struct) or not _native.is_array(given) else Array(given).type


def _kind(given: Any) -> Hashable:
    return given.kind if isinstance(given, IteratorBase) else _value_type(given)


def _spelled(operands: Operands) -> str:
    return ", ".join(_format.spelled(_value_type(each)) for each in operands)


class Built:
    """Holds no state of a call, so threads may share it."""

    __slots__ = ("__weakref__", "_order", "_plans", "_types")
    _name: ClassVar[str]  # in serialized bytes
    _algorithm: ClassVar[int]

    def __init_subclass__(cls, name: str = "", algorithm: int = 0) -> None:
        if name:
            cls._name, cls._algorithm, _forms[name] = name, algorithm, cls

    def __init__(self, plans: tuple[AnyPlan, ...], types: str, order: Any) -> None:
        self._plans, self._types, self._order = plans, types, order

    @classmethod
    def _plan_with(cls, plan: Callable[[Arguments], AnyPlan], arguments: Arguments) -> tuple[AnyPlan, ...]:
        return (plan(arguments),)

    @classmethod
    def _build(cls, plan: Callable[[Arguments], AnyPlan], arguments: Arguments, op: Any, operands: Operands) -> Self:
        """A sort without an operator gives its order as `op`."""
        return cls(cls._plan_with(plan, arguments), _spelled(operands), op if type(op) is SortOrder else None)

    @classmethod
    def _for(cls, compute_capability: object, arguments: Arguments, op: Any, operands: Operands) -> Self:
        """The object that an equal request gave, else a new one."""
        if compute_capability is not None:
            return cls._ahead_of_time(architectures(compute_capability), arguments, op, operands)

        def suits(found: Built | None) -> bool:
            return found is not None and cast(Plan, found._plans[0]).fits(*arguments)

        # The key only finds a candidate: its plan decides.
        devices = tuple(each.device for each in arguments if isinstance(each, (Iter, Segments)))
        key = (cls._name, devices, functions.key(op), *map(_kind, operands))
        if not suits(found := _objects.get(key)):
            made = cls._build(lambda fields: Plan(cls._algorithm, None, *fields), arguments, op, operands)
            with forks.lock:
                if not suits(found := _objects.get(key)):  # unless another thread was quicker
                    found = _objects[key] = made
        return cast(Self, found)

    @classmethod
    def _ahead_of_time(cls, targets: tuple[int, ...], arguments: Arguments, op: Any, operands: Operands) -> Self:
        def plan(fields: Arguments) -> PortablePlan:
            return PortablePlan(_native.compile_plan(cls._algorithm, targets, *fields))

        made = cls._build(plan, arguments, op, operands)
        with forks.lock:
            return cast(Self, _objects.setdefault(made._contents(), made))

    def _contents(self) -> _format.Contents:
        order = "" if self._order is None else self._order.name
        return _format.Contents(self._name, order, self._types, tuple(plan.save() for plan in self._plans))

    def serialize(self) -> bytes:
        """Its description and machine code, for `deserialize`."""
        return _format.encode(self._contents())

    def _check_types(self, operands: Operands) -> None:
        if (types := _spelled(operands)) != self._types:
            raise TypeError(
                f"dtype mismatch: the object was built for ({self._types}), but is given ({types})"
            ) from None

    def _run(
        self, scratch: Any, is_query: bool, stream: Any, arguments: Arguments, operands: Operands, which: int = 0
    ) -> int:
        """The size is never 0, which some allocators would answer with None."""
        plan = self._plans[which]
        if isinstance(plan, PortablePlan):
            if (found := plan.find(arguments)) is None:
                self._check_types(operands)
            plan = found or plan.prepare(self._algorithm, arguments)
        try:
            if is_query:
                return plan.scratch_bytes(*arguments) or 1
            handle = 0 if stream is None else stream_handle(stream)
            return plan.run(handle, None if scratch is None else Array(scratch), *arguments) or 1
        except ValueError:
            self._check_types(operands)
            raise

    def _most_scratch(self, call: Arguments, other: Arguments, which: int = 0) -> int:
        """For two arrangements of the same data, as far as the plan of the first would run them."""
        plan, most = self._plans[which], 0
        with suppress(ValueError):
            if isinstance(plan, PortablePlan):
                plan = plan.find(call) or plan.prepare(self._algorithm, call)
            most = plan.scratch_bytes(*call)
            most = max(most, plan.scratch_bytes(*other))
        return most


def serialize(algorithm: Built) -> bytes:
    """The description and machine code of what a `make_` function gave, for `deserialize`."""
    if not isinstance(algorithm, Built):
        raise TypeError(f"only what a make_ function gives can be serialized, not {type(algorithm).__name__}")
    return algorithm.serialize()


def deserialize(blob: bytes) -> Any:
    """A new object, which loads at its first call on each device. The bytes are code: use only what you would run."""
    name, order, types, plans = _format.decode(bytes(memoryview(blob)))
    if name not in _forms or (order and order not in SortOrder.__members__):
        raise ValueError(f"the serialized algorithm is unknown, and may need a later Warpfold: {name} {order}".strip())
    return _forms[name](tuple(map(PortablePlan, plans)), types, SortOrder[order] if order else None)
