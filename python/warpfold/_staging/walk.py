"""Describes arguments as a tree of tuples without their arrays and numbers, which `rebuilding.py` puts back.

A node starts with its kind. Trees are equal if their arguments differ only in those operands. The walk follows whatever
an operator might read: its cells, defaults and globals, and those attributes of objects that some code in it names.
"""

from __future__ import annotations

import dis
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import readers
from warpfold._arrays.structs import Struct
from warpfold._iterators import postponed
from warpfold._iterators.base import IteratorBase, Supplied
from warpfold._iterators.leaves import _Computed
from warpfold._iterators.operands import TupleIterator
from warpfold._operators.binding import COperator
from warpfold._operators.translate.namesakes import library_name

Node = tuple[Any, ...]

ARRAY = "array"  # its place among the arrays
NUMBER = "number"  # its place among the numbers
CONSTANT = "constant"  # its class, and itself or a Frozen
CONTAINER = "container"  # the class, and then a node for each member
DICT = "dict"  # the keys, and a node for each value
MADE = "made"  # a function or class, and nodes for a tuple and a dict of the arguments to call it with
INSTANCE = "instance"  # the class, and a DICT of its attributes
FUNCTION = "function"  # the code, and a DICT of its cells, one of its globals and one of its attributes
AGAIN = "again"  # the place of a function or an instance among those that the argument has reached before

MISSING = object()

_LIBRARIES = frozenset(
    ("builtins", "cmath", "cupy", "cupyx", "jax", "jaxlib", "math", "numba", "numpy", "operator", "scipy", "torch")
)
_FUNCTION_ATTRIBUTES = ("__defaults__", "__kwdefaults__", "__annotations__")
_OF_AN_ITERATOR = ("state", "advance", "dereference")
_NO_ENTRIES = (DICT, ())


class Frozen:
    """A constant that is compared by `key`."""

    __slots__ = ("key", "value")

    def __init__(self, value: Any, key: Hashable) -> None:
        self.value, self.key = value, key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return repr(self.key)


class Symbol:
    """A number whose value a binding has only when the call runs."""


class Captured:
    """Stands for a user's object, class or module, with the attributes that an operator may read."""


class CapturedCallable(Captured):
    def __call__(self, *arguments: Any) -> Any:
        return vars(self)["__call__"](*arguments)


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[tuple[str, ...], frozenset[str]]:
    """The globals and the attributes that it reads, or that a function in it does."""
    found: dict[str, set[str]] = {"LOAD_GLOBAL": set(), "LOAD_ATTR": set(), "LOAD_METHOD": set()}
    for each in dis.get_instructions(code):
        if each.opname in found:
            found[each.opname].add(each.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found["LOAD_GLOBAL"].update(names_in(inner)[0])
            found["LOAD_ATTR"].update(names_in(inner)[1])
    return tuple(sorted(found["LOAD_GLOBAL"])), frozenset(found["LOAD_ATTR"] | found["LOAD_METHOD"])


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_ours(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] == "warpfold"


class Walk:
    """`sources` has the parameter that each array came by and whether it is captured; `number_sources` likewise."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self.numbers: list[Any] = []
        self.sources: list[tuple[str, bool]] = []
        self.number_sources: list[tuple[str, bool]] = []
        self._source = ("", False)
        self._reached: list[Any] = []
        self._attributes: frozenset[str] = frozenset()
        self._asked: frozenset[str] | None = None  # the attributes that the first object was asked for

    # How values are looked at. A tracer that has only descriptions of them overrides these.

    class_of: Callable[[Any], type] = type

    def known(self, value: Any) -> Any:
        """A value that is part of the tree itself."""
        return value

    def identity(self, value: Any) -> Any:
        return value

    def members(self, sequence: Any) -> Iterable[Any]:
        return sequence  # type: ignore[no-any-return]

    def entries(self, mapping: Any) -> dict[Any, Any]:
        return mapping  # type: ignore[no-any-return]

    def attribute(self, owner: Any, name: str) -> Any:
        try:
            return getattr(owner, name)
        except Exception:  # a property may raise anything, and the operator may never read it
            return MISSING

    def is_array(self, value: Any) -> bool:
        return _native.is_array(value)

    def code_and_globals(self, function: Any) -> tuple[CodeType, dict[str, Any]]:
        return function.__code__, function.__globals__

    def captures(self, function: Any, names: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its cells that are set, and those globals of `names` that it has."""
        cells, space = {}, function.__globals__
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            try:
                cells[name] = cell.cell_contents
            except ValueError:
                continue
        return cells, {name: space[name] for name in names if name in space}

    def function_attributes(self, function: Any) -> dict[str, Any]:
        return {name: value for name in _FUNCTION_ATTRIBUTES if (value := getattr(function, name))}

    # The walk

    def argument(self, parameter: str, value: Any) -> Node:
        self._source = parameter, False
        visit = _visitor(self.class_of(value))
        if visit in _LEAVES:
            return visit(self, value)
        arrays, numbers, self._attributes = len(self.arrays), len(self.numbers), frozenset()
        while True:
            self._reached, self._asked = [], None
            node = visit(self, value)
            if self._asked in (None, self._attributes):
                return node
            # A function that came later names more attributes, and may be given an object that came earlier.
            del self.arrays[arrays:], self.sources[arrays:], self.numbers[numbers:], self.number_sources[numbers:]

    def node(self, value: Any) -> Node:
        return _visitor(self.class_of(value))(self, value)

    def _array(self, value: Any) -> Node:
        if self._source[1]:  # a pullback knows a captured array by its identity
            for place, each in enumerate(self.arrays):
                if each is value and self.sources[place][1]:
                    return ARRAY, place
        self.arrays.append(value)
        self.sources.append(self._source)
        return ARRAY, len(self.arrays) - 1

    def _number(self, value: Any) -> Node:
        self.numbers.append(value)
        self.number_sources.append(self._source)
        return NUMBER, len(self.numbers) - 1

    def _constant(self, value: Any) -> Node:
        value = self.known(value)
        return CONSTANT, type(value), value if isinstance(value, Hashable) else Frozen(value, id(value))

    def _bytes(self, value: Any) -> Node:
        """A struct's fields can be assigned, so it is copied."""
        from copy import deepcopy

        value = self.known(value)
        content = value._warpfold_bytes if isinstance(value, Struct) else (value.dtype, value.tobytes())
        return CONSTANT, type(value), Frozen(deepcopy(value), content)

    def _container(self, value: Any) -> Node:
        return CONTAINER, self.class_of(value), *map(self.node, self.members(value))

    def _named(self, entries: dict[Any, Any]) -> Node:
        return (DICT, tuple(entries), *map(self.node, entries.values())) if entries else _NO_ENTRIES

    def _dict(self, value: Any) -> Node:
        return self._named(self.entries(value))

    def _captured(self, entries: dict[str, Any]) -> Node:
        outer, self._source = self._source, (self._source[0], True)
        node = self._named(entries)
        self._source = outer
        return node

    def _again(self, value: Any) -> Node | None:
        own = self.identity(value)
        for place, each in enumerate(self._reached):
            if each is own:
                return AGAIN, place
        self._reached.append(own)
        return None

    def _function(self, value: Any) -> Node:
        code, space = self.code_and_globals(value)
        module = space.get("__name__")
        if _is_library(module) or (_is_ours(module) and not code.co_freevars and library_name(self.known(value))):
            return self._constant(value)
        if again := self._again(value):
            return again
        (names, attributes), own = names_in(code), self.function_attributes(value)
        if annotations := own.get("__annotations__"):  # one that is text is looked up as a global is
            words = re.findall(r"[^\W\d]\w*", " ".join(each for each in annotations.values() if type(each) is str))
            names, attributes = (*names, *words), attributes.union(words)
            own["__annotations__"] = Frozen(dict(annotations), repr(annotations))
        self._attributes |= attributes
        cells, found = self.captures(value, names)
        return FUNCTION, code, self._captured(cells), self._captured(found), self._captured(own)

    def _method(self, value: Any) -> Node:
        parts = self.attribute(value, "__func__"), self.attribute(value, "__self__")
        return (
            MADE,
            MethodType,
            (CONTAINER, tuple, *self._captured(dict(zip("fs", parts, strict=True)))[2:]),
            _NO_ENTRIES,
        )

    def _partial(self, value: Any) -> Node:
        parts = self._captured({name: self.attribute(value, name) for name in ("func", "args", "keywords")})
        return MADE, partial, (CONTAINER, tuple, parts[2], *parts[3][2:]), parts[4]

    def _c_operator(self, value: Any) -> Node:
        parts = {name: self.attribute(value, name) for name in COperator.__slots__}
        return self._again(value) or (INSTANCE, COperator, self._captured(parts))

    def _any_iterator(self, value: Any) -> Node:
        return self._iterator(value)

    def _iterator(self, value: Any) -> Node:
        kind = self.class_of(value)
        if isinstance(value, IteratorBase):
            postponed.finish(value)
        if issubclass(kind, _Computed):
            made = self.known(value)
            return CONSTANT, kind, Frozen(made, (made._type, made._bytes, made._offset, made._items.length))
        parts = dict(self.entries(self.attribute(value, "__dict__")))
        if kind is TupleIterator:  # whose arrays would else be found twice
            given = (self.node(parts[name]) for name in ("_members", "_offset") if name in parts)
            return MADE, _tuple_iterator, (CONTAINER, tuple, *given), _NO_ENTRIES
        if again := self._again(value):
            return again
        if issubclass(kind, Supplied):
            return INSTANCE, kind, self._named(parts)
        own = {name: each for name in _OF_AN_ITERATOR if (each := self.attribute(value, name)) is not MISSING}
        if "state" in own:  # which is read on the host
            state = np.array(self.known(own["state"]))
            own["state"] = Frozen(state, (state.dtype, state.tobytes()))
        return INSTANCE, kind, self._captured(parts | own)

    def _module(self, value: Any) -> Node:
        name = self.known(value).__name__
        return self._constant(value) if _is_library(name) or _is_ours(name) else self._object(value, Captured)

    def _class(self, value: Any) -> Node:
        kind = self.known(value)
        is_item = issubclass(kind, (Struct, tuple, Enum)) or not self._source[1]
        return self._constant(value) if is_item or _is_library(kind.__module__) else self._object(value, Captured)

    def _other(self, value: Any) -> Node:
        if self.is_array(value):
            return self._array(value)
        kind = self.class_of(value)
        holds_parameters = hasattr(kind, "named_parameters")  # a module of PyTorch
        if (_is_library(kind.__module__) and not holds_parameters) or (
            _is_ours(kind.__module__) and not issubclass(kind, Captured)
        ):
            return self._constant(value)
        if not holds_parameters and any(isinstance(vars(each).get("__call__"), FunctionType) for each in kind.__mro__):
            self._attributes |= {"__call__", *names_in(kind.__call__.__code__)[1]}
            return self._object(value, CapturedCallable)
        return self._object(value, Captured) if self._source[1] else self._constant(value)

    def _object(self, value: Any, stand_in: type) -> Node:
        if again := self._again(value):
            return again
        if self._asked is None:
            self._asked = self._attributes
        names = self._attributes if stand_in is CapturedCallable else self._attributes - {"__call__"}
        found = {name: each for name in sorted(names) if (each := self.attribute(value, name)) is not MISSING}
        return INSTANCE, stand_in, self._captured(found)


def _tuple_iterator(members: tuple[Any, ...], offset: int = 0) -> IteratorBase:
    return TupleIterator(members) + offset


Visitor = Callable[[Walk, Any], Node]

_LEAVES = (Walk._array, Walk._number, Walk._constant)
_VISITORS: tuple[tuple[type | tuple[type, ...], Visitor], ...] = (
    ((type(None), Frozen, bool, np.bool_, str, bytes, Enum, range, frozenset, np.dtype, np.ufunc), Walk._constant),
    ((Struct, np.void), Walk._bytes),
    ((int, float, complex, np.number, Symbol), Walk._number),
    ((tuple, list, set), Walk._container),
    (dict, Walk._dict),
    (FunctionType, Walk._function),
    (MethodType, Walk._method),
    (partial, Walk._partial),
    (COperator, Walk._c_operator),
    (IteratorBase, Walk._any_iterator),
    (ModuleType, Walk._module),
    (type, Walk._class),
)


_of_lasting_classes: dict[type, Visitor] = {}  # a user's class is not kept alive


def _visitor(kind: type) -> Visitor:
    visit = _of_lasting_classes.get(kind)
    if visit is None:
        visit = _find_visitor(kind)
        if _is_library(kind.__module__):
            _of_lasting_classes[kind] = visit
    return visit


def _find_visitor(kind: type) -> Visitor:
    if kind.__module__ == "torch" and kind.__name__ in ("SymInt", "SymFloat"):
        return Walk._number
    for classes, visit in _VISITORS:
        if issubclass(kind, classes):
            return visit
    reader = readers.reader_for(kind)
    return Walk._other if reader is None or reader is False else Walk._array
