"""What a function reaches outside itself.

Translation records each value that it looks up as lines of Python, which together make the reader: a function that
looks them up again, gives None if one no longer suits the translation, and otherwise packs them as launch state. The
reader refers to none of the user's objects, but for code and names. Inference gives it traced values, so that its lines
become steps of the call's recipe.
"""

from __future__ import annotations

import struct
import sys
import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, C128, F64, I64, U64, Type
from warpfold._operators.translate import access
from warpfold._operators.translate.errors import TranslationError
from warpfold._operators.translate.ir import ADDRESS, LIMITS, Node
from warpfold._operators.translate.namesakes import library_name
from warpfold._operators.translate.values import (
    NONE,
    Group,
    Items,
    Known,
    Origin,
    Reached,
    Scalar,
    Source,
    Static,
    Value,
    integer,
    real,
    type_of_int,
)
from warpfold._runtime.tracing import class_of, fixed, recorded

Reader = Callable[..., Any]

_CONSTANTS_OF = ("math", "cmath", "numpy", "torch", "jax.numpy")
_FORMATS = {"bool": "?", "f32": "f", "f64": "d", "c64": "2f", "c128": "2d"} | dict(
    zip(("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"), "bhiqBHIQ", strict=True)
)
_PYTHON_NUMBERS = {bool: BOOL, int: I64, float: F64, complex: C128}
_RANGE_PARTS = ("start", "stop", "step")


def _cast_type(value: object) -> Type | None:
    """The type that calling `value` converts to, if it is a scalar type of NumPy, JAX or Numba."""
    if isinstance(value, type) and issubclass(value, np.number | np.bool_):
        return _item_type(value)
    module = type(value).__module__
    if module.startswith("jax") and type(value).__name__ == "_ScalarMeta":
        return _item_type(getattr(value, "dtype"))  # noqa: B009
    if module.startswith("numba") and type(value).__name__ in ("Integer", "Float", "Complex", "Boolean"):
        return _item_type(str(value))
    return None


def _item_type(spec: object) -> Type:
    try:
        return item_types.of(spec)
    except TypeError as error:
        raise TranslationError(str(error)) from None


def _table_type(items: Any) -> Type | None:
    """The type of items of one class, if they can be packed as one array."""
    first = items[0]
    if type(first) is int:
        return I64 if all(abs(each) < 1 << 63 for each in items) else None
    found = _item_type(type(first)) if type(first) is float or isinstance(first, np.number) else None
    return found if found and len(_FORMATS.get(found.kind, "")) == 1 else None


class CapturedArray:
    """`name` is the user's for it, and `nodes` are its address, lengths and strides."""

    def __init__(self, array: _native.Array, path: str, name: str, nodes: list[Node]) -> None:
        self.array, self.path, self.name, self.nodes = array, path, name, nodes


class Captures:
    def __init__(self, parameters: str) -> None:
        self.parameters = parameters
        self.lines: list[str] = []
        self.names: dict[str, object] = {"type": class_of, "fixed": fixed, "int": recorded(int)}
        self.found: dict[str, Value] = {}
        self.fields: list[tuple[str, Type, int]] = []
        self.packed: list[tuple[str, str]] = []  # for each field, its format and the Python for its values
        self.arrays: list[CapturedArray] = []  # an Access has their numbers
        self.integers: dict[Node, Source] = {}  # the int64s that are not in a table
        self.spellings: dict[str, str] = {}  # of each path, in the user's code

    def name(self, value: object) -> str:
        """By which the reader knows `value`."""
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): return None")

    def field(self, type: Type, length: int, format: str, values: str) -> str:
        """The name of a new field of the state."""
        name = f"c{len(self.fields)}"
        self.fields.append((name, type, length))
        self.packed.append((format, values))
        return name

    def reach(self, expression: str, value: object, spelling: str) -> Value:
        """`expression` finds `value` in the reader, and `spelling` in the user's code."""
        if expression not in self.found:
            path = f"x{len(self.lines)}"
            self.lines.append(f"{path} = {expression}")
            self.spellings[path] = spelling
            self.found[expression] = self._classify(path, value)
        return self.found[expression]

    def part_of(self, path: str, selector: str, value: object) -> Value:
        """`selector` is a subscript, or an attribute with its dot."""
        return self.reach(path + selector, value, self.spellings[path] + selector)

    def global_of(self, function: Reached, name: str) -> Value:
        own, builtin = f"{function.path}.__globals__", f"{function.path}.__builtins__"
        if name in function.value.__globals__:
            return self.reach(f"{own}[{name!r}]", function.value.__globals__[name], name)
        if name not in function.value.__builtins__:
            raise TranslationError(f"the name '{name}' is not defined")
        self.require(f"{name!r} not in {own}")
        return self.reach(f"{builtin}[{name!r}]", function.value.__builtins__[name], name)

    def cell_of(self, function: Reached, name: str) -> Value:
        position = function.value.__code__.co_freevars.index(name)
        try:
            value = function.value.__closure__[position].cell_contents
        except ValueError:
            raise TranslationError(f"the variable '{name}' of the enclosing function is not set") from None
        return self.reach(f"{function.path}.__closure__[{position}].cell_contents", value, name)

    def attribute_of(self, owner: Reached, name: str) -> Value:
        try:
            value = getattr(owner.value, name)
        except AttributeError as error:
            raise TranslationError(str(error)) from None
        if type(value) is float and any(owner.value is sys.modules.get(each) for each in _CONSTANTS_OF):
            self.require(f"fixed({owner.path}.{name}) is {self.name(value)}")
            return real(value)
        return self.part_of(owner.path, f".{name}", value)

    def entry_of(self, owner: Reached, key: object) -> Value:
        if key not in owner.value:
            raise TranslationError(f"the dict has no key {key!r}")
        return self.part_of(owner.path, f"[{key!r}]", owner.value[key])

    def _require_type(self, path: str, value: object) -> None:
        kind = type(value)
        is_users = kind.__flags__ & 1 << 9  # made by a class statement, so that it may hold arrays
        self.require(f"type({path}) is {f'{self.name(weakref.ref(kind))}()' if is_users else self.name(kind)}")

    def _classify(self, path: str, value: Any) -> Value:
        if value is None:
            self.require(f"{path} is None")
            return NONE
        if callable(value):
            name, cast = library_name(value), _cast_type(value)
            if name or cast or isinstance(value, np.ufunc):
                self.require(f"fixed({path}) is {self.name(value)}")
                return Static(cast) if cast else Known(name or value.__name__)
        self._require_type(path, value)
        if isinstance(value, FunctionType):
            self.require(f"{path}.__code__ is {self.name(value.__code__)}")
        elif isinstance(declared := getattr(value, "_warpfold_type", None), Type):
            self.require(f"{path}._warpfold_type is {self.name(declared)}")
            return Static(declared) if isinstance(value, type) else self._bytes(declared, f"{path}._warpfold_bytes")
        elif isinstance(value, type):
            self.require(f"fixed({path}) is {self.name(weakref.ref(value))}()")
        elif isinstance(value, str):
            self.require(f"{path} == {str.__repr__(value)}")
            return Static(str.__str__(value))
        elif isinstance(value, np.generic | int | float | complex):
            return self._number(path, value)
        elif isinstance(value, tuple | list):
            return self._sequence(path, value)
        elif isinstance(value, range):
            return Group("range", (self.part_of(path, f".{each}", getattr(value, each)) for each in _RANGE_PARTS))
        elif isinstance(value, set | frozenset):
            self.lines.append(f"{path} = tuple({path})")
            return Group("set", self._sequence(path, tuple(value)).parts)
        elif _native.is_array(value):
            return self._array(path, value)
        return Reached(value, path)

    def _bytes(self, type: Type, expression: str) -> Scalar:
        return Scalar(Node("state", type, (), (self.field(type, 0, f"{type.size}s", expression), None)))

    def _captured(self, node: Node, path: str, value: Any) -> Scalar:
        is_numpy = isinstance(value, np.generic)
        made = Scalar(node, origin=Origin.NUMPY if is_numpy else Origin.PYTHON)
        if node.type in LIMITS:
            made.source = Source(f"int({path})" if is_numpy else path, int(value))
        return made

    def _number(self, path: str, value: Any) -> Scalar:
        if isinstance(value, np.generic):
            type = _item_type(value.dtype)
            if type.kind not in _FORMATS:
                self.require(f"{self.name(item_types.from_dtype)}({path}.dtype) is {self.name(type)}")
                return self._bytes(type, f"{path}.tobytes()").of(Origin.ITEM if type.fields else Origin.NUMPY)
        else:
            type = next(each for kind, each in _PYTHON_NUMBERS.items() if isinstance(value, kind))
            if type is I64 and (type := type_of_int(value)) is U64:  # packing refuses what the type does not hold
                self.require(f"{path} > {LIMITS[I64][1]}")
            elif type.size > 8 and type is not C128:
                self.require(f"{path} == {value:#x}")
                return integer(int(value))
        values = f"{path}.real, {path}.imag" if type.kind[0] == "c" else path
        made = self._captured(
            Node("state", type, (), (self.field(type, 0, _FORMATS[type.kind], values), None)), path, value
        )
        if made.source and type is I64:
            self.integers[made.node] = made.source
        return made

    def _sequence(self, path: str, value: Any) -> Group:
        kind, count = "tuple" if isinstance(value, tuple) else "list", len(value)
        names, kinds = getattr(value, "_fields", None), set(map(type, value))
        self.require(f"len({path}) == {count}")
        item = _table_type(value) if count > 4 and len(kinds) == 1 else None
        if item:
            self.require(f"set(map(type, {path})) == {self.name(kinds)}")
            table = self.field(item, count, f"{count}{_FORMATS[item.kind]}", f"*{path}")
            items = (
                self._captured(Node("state", item, (), (table, k)), f"{path}[{k}]", value[k]) for k in range(count)
            )
            return Group(kind, items, names, Node("state", item, (), (table, None)))
        return Group(kind, (self.part_of(path, f"[{k}]", each) for k, each in enumerate(value)), names)

    def _array(self, path: str, value: object) -> Group:
        array = _native.Array(value)
        rank = len(array.shape)
        self.lines.append(f"{path} = {self.name(_native.Array)}({path})")
        self.require(f"{path}.type is {self.name(array.type)} and {path}.readonly is {array.readonly}")
        self.require(f"len({path}.shape) == {rank}")
        address = Node("state", ADDRESS, (), (self.field(ADDRESS, 0, "Q", f"{path}.address"), None))
        table = self.field(I64, 2 * rank, f"{2 * rank}q", f"*{path}.shape, *{path}.strides") if rank else ""
        lengths = [Node("length", I64, (), (table, axis)) for axis in range(rank)]
        strides = [Node("state", I64, (), (table, rank + axis)) for axis in range(rank)]
        items = Items(array.type, not array.readonly, frozenset([len(self.arrays)]))
        self.arrays.append(CapturedArray(array, path, self.spellings[path], [address, *lengths, *strides]))
        return access.array(
            items,
            address,
            [Scalar(each, origin=Origin.PYTHON) for each in lengths],
            [Scalar(each, origin=Origin.PYTHON) for each in strides],
        )

    def packing(self, state: Type, read: frozenset[int], written: frozenset[int]) -> str:
        """The Python for the state's bytes, the arrays that are only read, and those that are written."""
        layout, end = "=", 0
        for field, (format, _) in zip(state.fields, self.packed, strict=True):
            layout += f"{field.offset - end}x{format}"
            end = field.offset + field.type.size * (field.length or 1)
        pack = self.name(recorded(struct.Struct(f"{layout}{state.size - end}x").pack))
        arrays = (
            "".join(f"{self.arrays[each].path}, " for each in sorted(numbers)) for numbers in (read - written, written)
        )
        return "{}({}), ({}), ({})".format(pack, ", ".join(values for _, values in self.packed), *arrays)

    def reader(self, result: str) -> Reader:
        """A value that has gone, or changed beyond what the lines expect, is a mismatch like any other."""
        self.names["mismatch"] = (LookupError, ArithmeticError, AttributeError, TypeError, ValueError, struct.error)
        body = "".join(f"  {line}\n" for line in self.lines)
        source = f"def read({self.parameters}):\n try:\n{body} except mismatch: return None\n"
        exec(f"{source} try: return {result}\n except {self.name(struct.error)}: return None", self.names)
        reader: Reader = self.names.pop("read")  # type: ignore[assignment]
        return reader
