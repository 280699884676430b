"""What the object forms share: building, finding an equal object, running and saving."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, Protocol, Self, TypeVar, cast
from weakref import WeakValueDictionary

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._arrays.structs import Struct
from warpfold._calls import vocabulary
from warpfold._calls.algorithm import Inferred, Recipes, new_recipes
from warpfold._calls.call import Call, Fields, in_order
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Plan, Segments
from warpfold._operators import functions
from warpfold._runtime import caches, forks
from warpfold._runtime.tracing import Transparent, class_of, fixed, recorded, value_of
from warpfold.compute import _format
from warpfold.compute._arguments import host_value
from warpfold.compute._portable import Arguments, PortablePlan, architectures
from warpfold.compute._sorting import SortOrder

AnyPlan = Plan | PortablePlan
Operands = tuple[Any, ...]

if TYPE_CHECKING:
    _Arguments = ParamSpec("_Arguments")
    _Result = TypeVar("_Result", covariant=True)

    class _HasRule(Protocol[_Arguments, _Result]):
        def rule(self, call: Call, /, *positional: _Arguments.args, **named: _Arguments.kwargs) -> _Result: ...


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


def _check_types(built_for: str, operands: Operands) -> None:
    if (types := _spelled(operands)) != built_for:
        wanted, given = _format.with_dtype_names(built_for), _format.with_dtype_names(types)
        raise TypeError(f"dtype mismatch: the object was built for ({wanted}), but is given ({given})")


class Built(Inferred, Transparent):
    """Holds no state of a call, so threads may share it. A class shares its recipes, so a new object finds them."""

    __slots__ = ("__dict__", "_order", "_plans", "_types")
    _name: ClassVar[str]  # in serialized bytes
    _algorithm: ClassVar[int]
    _shared_recipes: ClassVar[Recipes]

    def __init_subclass__(cls, name: str = "", algorithm: int = 0) -> None:
        cls._shared_recipes = new_recipes()
        if name:
            cls._name, cls._algorithm, _forms[name] = name, algorithm, cls

    def __new__(cls, *_: Any) -> Self:
        return super().__new__(cls, cls._shared_recipes)

    def __init__(self, plans: tuple[AnyPlan, ...], types: str, order: Any) -> None:
        self._plans, self._types, self._order = plans, types, order
        self._annotate()

    if TYPE_CHECKING:

        def __call__(
            self: _HasRule[_Arguments, _Result], *positional: _Arguments.args, **named: _Arguments.kwargs
        ) -> _Result: ...

    @classmethod
    def _called(cls) -> str:
        return cls._name.removeprefix("reproducible_")

    def _rule_for(self, call: Call) -> Callable[..., Any]:
        return call.trace.callee(self).rule

    def __reduce__(self) -> tuple[Callable[[bytes], Built], tuple[bytes]]:
        return deserialize, (self.serialize(),)

    @classmethod
    def _plan_with(cls, plan: Callable[[Fields], AnyPlan], fields: Fields) -> tuple[AnyPlan, ...]:
        return (plan(fields),)

    @classmethod
    def _build(cls, plan: Callable[[Arguments], AnyPlan], fields: Fields, op: Any, operands: Operands) -> Self:
        """A sort without an operator gives its order as `op`."""
        with vocabulary.Using(vocabulary.of(f"make_{cls._called()}", cls.rule)):
            plans = cls._plan_with(lambda each: plan(in_order(cls._algorithm, each)), fields)
        return cls(plans, _spelled(operands), op if type(op) is SortOrder else None)

    @classmethod
    def _for(cls, compute_capability: object, fields: Fields, op: Any, operands: Operands) -> Self:
        """The object that an equal request gave, else a new one."""
        if compute_capability is not None:
            return cls._ahead_of_time(architectures(compute_capability), fields, op, operands)

        def suits(found: Built | None) -> bool:
            return found is not None and cast(Plan, found._plans[0]).fits(*in_order(cls._algorithm, fields))

        # The key only finds a candidate: its plan decides.
        devices = tuple(each.device for each in fields.values() if isinstance(each, (Iter, Segments)))
        key = (cls._name, devices, functions.key(op), *map(_kind, operands))
        if not suits(found := _objects.get(key)):
            made = cls._build(lambda arguments: Plan(cls._algorithm, None, *arguments), fields, op, operands)
            with forks.lock:
                if not suits(found := _objects.get(key)):  # unless another thread was quicker
                    found = _objects[key] = made
        return cast(Self, found)

    @classmethod
    def _ahead_of_time(cls, targets: tuple[int, ...], fields: Fields, op: Any, operands: Operands) -> Self:
        def plan(arguments: Arguments) -> PortablePlan:
            return PortablePlan(_native.compile_plan(cls._algorithm, targets, *arguments))

        made = cls._build(plan, fields, op, operands)
        with forks.lock:
            return cast(Self, _objects.setdefault(made._contents(), made))

    def _contents(self) -> _format.Contents:
        order = "" if self._order is None else self._order.name
        return _format.Contents(self._name, order, self._types, tuple(plan.save() for plan in self._plans))

    def serialize(self) -> bytes:
        """Its description and machine code, for `deserialize`."""
        return _format.encode(self._contents())

    def _plan_for(self, arguments: Arguments, which: int, operands: Operands | None = None) -> Plan:
        """If it must refuse the `arguments`, the types of the `operands` are the better explanation."""
        plan, given = self._plans[which], value_of(arguments)
        own = value_of(plan)
        fits = own.find(given) is not None if isinstance(own, PortablePlan) else own.fits(*given)
        if operands is not None:
            types = fixed(self._types)  # so that an object for other types comes here too
            if not fits:
                _check_types(types, value_of(operands))
        if not isinstance(plan, PortablePlan):
            return plan
        prepared = None if fits else cast(PortablePlan, own).prepare(class_of(self)._algorithm, given)
        return cast(Plan, plan.find(arguments) or prepared)

    def _run(self, call: Call, fields: Fields, operands: Operands, scratch: Any = None, which: int = 0) -> int:
        """Gives the bytes that `scratch` has."""
        arguments = in_order(class_of(self)._algorithm, fields)
        plan = self._plan_for(arguments, which, operands)
        size: int = call.trace.effect(plan.run, call.stream, None if scratch is None else Array(scratch), *arguments)
        return size

    def _run_or_measure(self, call: Call, fields: Fields, operands: Operands, scratch: Any, which: int = 0) -> int:
        """Without `scratch` it is only asked for the size."""
        if scratch is not None:
            return self._run(call, fields, operands, scratch, which)
        arguments = in_order(class_of(self)._algorithm, fields)
        return self._plan_for(arguments, which, operands).scratch_bytes(*arguments)

    def _most_scratch(self, size: int, arrangements: list[tuple[int, Fields]]) -> int:
        """Of `size`, and of other arrangements of the same data, each with its plan, as far as that would run them."""
        sizes = []
        plans: dict[int, Plan] = {}
        for which, fields in arrangements:
            with suppress(ValueError):
                arguments = in_order(class_of(self)._algorithm, fields)
                plans[which] = plans.get(which) or self._plan_for(arguments, which)
                sizes.append(plans[which].scratch_bytes(*arguments))
        return recorded(max)(size, *sizes, 0)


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
