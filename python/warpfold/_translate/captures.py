"""What a function reaches outside itself.

Translation records each value that it looks up as lines of Python, which together make the reader: a function that
looks them up again, gives None if one no longer suits the translation, and otherwise packs them as launch state. The
reader refers to none of the user's objects, but for code and names.
"""

from __future__ import annotations

import struct
import sys
import weakref
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from warpfold import _native, _types
from warpfold._translate import access
from warpfold._translate.errors import TranslationError
from warpfold._translate.values import LIMITS, NONE, Group, Known, Reached, Scalar, Static, Value, real, type_of_int
from warpfold._types import BOOL, C128, F64, I64, U32, Type

Reader = Callable[..., Any]

_LIBRARIES = ("builtins", "math", "cmath", "numpy", "operator")
_ATOMIC_MODULE = "warpfold._translate.atomic"
_FORMATS = {"bool": "?", "f32": "f", "f64": "d", "c64": "2f", "c128": "2d"} | dict(
    zip(("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"), "bhiqBHIQ", strict=True)
)
_PYTHON_NUMBERS = {bool: BOOL, int: I64, float: F64, complex: C128}


def _library_name(value: object) -> str | None:
    name, module = getattr(value, "__name__", None), getattr(value, "__module__", None)
    if not isinstance(name, str):
        return None
    if module == _ATOMIC_MODULE:
        return f"atomic.{name}"
    if (
        isinstance(module, str)
        and module.startswith("numba")
        and getattr(value, "__qualname__", "") == f"atomic.{name}"
    ):
        return f"atomic.{name}"
    for library in _LIBRARIES:
        if library in sys.modules and vars(sys.modules[library]).get(name) is value:
            return f"{library}.{name}"
    return None


def _cast_type(value: object) -> Type | None:
    """The type that calling `value` converts to, if it is a scalar type of NumPy or Numba."""
    if isinstance(value, type) and issubclass(value, np.number | np.bool_):
        return _item_type(value)
    module = type(value).__module__
    if module.startswith("numba") and type(value).__name__ in ("Integer", "Float", "Complex", "Boolean"):
        return _item_type(str(value))
    return None


def _item_type(spec: object) -> Type:
    try:
        return _types.of(spec)
    except TypeError as error:
        raise TranslationError(str(error)) from None


def _table_type(items: Any) -> Type | None:
    """The type of items of one class, if they can be packed as one array."""
    first = items[0]
    if type(first) is int:
        return I64 if all(abs(each) < 1 << 63 for each in items) else None
    found = _item_type(type(first)) if type(first) is float or isinstance(first, np.number) else None
    return found if found and len(_FORMATS.get(found.kind, "")) == 1 else None


class Captures:
    def __init__(self, parameters: str) -> None:
        self.parameters = parameters
        self.lines: list[str] = []
        self.names: dict[str, object] = {}
        self.found: dict[str, Value] = {}
        self.fields: list[tuple[str, Type, int]] = []
        self.packed: list[tuple[str, str]] = []  # for each field, its format and the Python for its values
        self.arrays: list[str] = []

    def name(self, value: object) -> str:
        """By which the reader knows `value`."""
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): return None")

    def field(self, type: Type, length: int, format: str, values: str) -> str:
        """The C for a new field of the state."""
        name = f"c{len(self.fields)}"
        self.fields.append((name, type, length))
        self.packed.append((format, values))
        return f"state->{name}"

    def reach(self, expression: str, value: object) -> Value:
        """`expression` finds `value` in the reader."""
        if expression not in self.found:
            path = f"x{len(self.lines)}"
            self.lines.append(f"{path} = {expression}")
            self.found[expression] = self._classify(path, value)
        return self.found[expression]

    def global_of(self, function: Reached, name: str) -> Value:
        own, builtin = f"{function.path}.__globals__", f"{function.path}.__builtins__"
        if name in function.value.__globals__:
            return self.reach(f"{own}[{name!r}]", function.value.__globals__[name])
        if name not in function.value.__builtins__:
            raise TranslationError(f"the name '{name}' is not defined")
        self.require(f"{name!r} not in {own}")
        return self.reach(f"{builtin}[{name!r}]", function.value.__builtins__[name])

    def cell_of(self, function: Reached, name: str) -> Value:
        position = function.value.__code__.co_freevars.index(name)
        try:
            value = function.value.__closure__[position].cell_contents
        except ValueError:
            raise TranslationError(f"the variable '{name}' of the enclosing function is not set") from None
        return self.reach(f"{function.path}.__closure__[{position}].cell_contents", value)

    def attribute_of(self, owner: Reached, name: str) -> Value:
        try:
            value = getattr(owner.value, name)
        except AttributeError as error:
            raise TranslationError(str(error)) from None
        if type(value) is float and any(owner.value is sys.modules.get(each) for each in _LIBRARIES):
            self.require(f"{owner.path}.{name} is {self.name(value)}")
            return real(value)
        return self.reach(f"{owner.path}.{name}", value)

    def entry_of(self, owner: Reached, key: object) -> Value:
        if key not in owner.value:
            raise TranslationError(f"the dict has no key {key!r}")
        return self.reach(f"{owner.path}[{key!r}]", owner.value[key])

    def _require_type(self, path: str, value: object) -> None:
        kind = type(value)
        is_users = kind.__flags__ & 1 << 9  # made by a class statement, so that it may hold arrays
        self.require(f"type({path}) is {f'{self.name(weakref.ref(kind))}()' if is_users else self.name(kind)}")

    def _classify(self, path: str, value: Any) -> Value:
        if value is None:
            self.require(f"{path} is None")
            return NONE
        if callable(value):
            name, cast = _library_name(value), _cast_type(value)
            if name or cast or isinstance(value, np.ufunc):
                self.require(f"{path} is {self.name(value)}")
                return Static(cast) if cast else Known(name or value.__name__)
        self._require_type(path, value)
        if isinstance(value, FunctionType):
            self.require(f"{path}.__code__ is {self.name(value.__code__)}")
        elif isinstance(declared := getattr(value, "_warpfold_type", None), Type):
            self.require(f"{path}._warpfold_type is {self.name(declared)}")
            return Static(declared) if isinstance(value, type) else self._bytes(declared, f"{path}._warpfold_bytes")
        elif isinstance(value, type | BuiltinFunctionType):
            self.require(f"{path} is {self.name(weakref.ref(value))}()")
        elif isinstance(value, str):
            self.require(f"{path} == {str.__repr__(value)}")
            return Static(str.__str__(value))
        elif isinstance(value, np.generic | int | float | complex):
            return self._number(path, value)
        elif isinstance(value, tuple | list):
            return self._sequence(path, value)
        elif _native.is_array(value):
            return self._array(path, value)
        return Reached(value, path)

    def _bytes(self, type: Type, expression: str) -> Scalar:
        return Scalar(type, self.field(type, 0, f"{type.size}s", expression))

    def _pinnable(self, made: Scalar, path: str, value: Any) -> Scalar:
        def pin() -> int:
            self.require(f"{path} == {int(value)}")
            return int(value)

        made.pin = pin if made.type in LIMITS else None
        return made

    def _number(self, path: str, value: Any) -> Scalar:
        if isinstance(value, np.generic):
            type = _item_type(value.dtype)
            if type.kind not in _FORMATS:
                self.require(f"{path}.dtype == {self.name(value.dtype)}")
                return self._bytes(type, f"{path}.tobytes()")
        else:
            type = next(each for kind, each in _PYTHON_NUMBERS.items() if isinstance(value, kind))
            if type is I64 and (type := type_of_int(value)) is not I64:  # packing refuses what i64 does not hold
                self.require(f"{self.name(type_of_int)}({path}) is {self.name(type)}")
                return self._bytes(type, f"{path}.to_bytes({type.size}, {sys.byteorder!r}, signed={path} < 0)")
        values = f"{path}.real, {path}.imag" if type.kind[0] == "c" else path
        return self._pinnable(Scalar(type, self.field(type, 0, _FORMATS[type.kind], values)), path, value)

    def _sequence(self, path: str, value: Any) -> Group:
        kind, count = "tuple" if isinstance(value, tuple) else "list", len(value)
        names, kinds = getattr(value, "_fields", None), set(map(type, value))
        self.require(f"len({path}) == {count}")
        item = _table_type(value) if count > 4 and len(kinds) == 1 else None
        if item:
            self.require(f"set(map(type, {path})) == {self.name(kinds)}")
            table = self.field(item, count, f"{count}{_FORMATS[item.kind]}", f"*{path}")
            items = (self._pinnable(Scalar(item, f"{table}[{k}]"), f"{path}[{k}]", value[k]) for k in range(count))
            return Group(kind, items, names, table)
        return Group(kind, (self.reach(f"{path}[{k}]", each) for k, each in enumerate(value)), names)

    def _array(self, path: str, value: object) -> Group:
        array = _native.Array(value)
        rank = len(array.shape)
        self.lines.append(f"{path} = {self.name(_native.Array)}({path})")
        self.require(f"{path}.type is {self.name(array.type)} and {path}.readonly is {array.readonly}")
        self.require(f"len({path}.shape) == {rank}")
        self.arrays.append(path)
        address = self.field(access.ADDRESS, 0, "Q", f"{path}.address")
        table = self.field(I64, 2 * rank, f"{2 * rank}q", f"*{path}.shape, *{path}.strides") if rank else ""
        return access.array(
            array.type,
            not array.readonly,
            address,
            [Scalar(I64, f"{table}[{axis}]", access.LENGTHS) for axis in range(rank)],
            [Scalar(I64, f"{table}[{rank + axis}]") for axis in range(rank)],
        )

    def add_fault_word(self, sites: list[str]) -> str:
        """Gives the C for where a checked operator notes the site of a bad index; NULL if the device is unknown."""
        device = f"{self.arrays[0]}.device" if self.arrays else "device"
        self.lines.append(f"fault, verify = {self.name(_watch)}({device}, {self.name(tuple(sites))})")
        return self.field(U32.pointer(), 0, "Q", "fault")

    def packing(self, state: Type) -> str:
        """The Python for the state's bytes, the arrays and the verifier."""
        layout, end = "=", 0
        for field, (format, _) in zip(state.fields, self.packed, strict=True):
            layout += f"{field.offset - end}x{format}"
            end = field.offset + field.type.size * (field.length or 1)
        pack = self.name(struct.Struct(f"{layout}{state.size - end}x").pack)
        arrays = "".join(f"{each}, " for each in self.arrays)
        return f"{pack}({', '.join(values for _, values in self.packed)}), ({arrays}), verify"

    def reader(self, result: str) -> Reader:
        """A value that has gone, or changed beyond what the lines expect, is a mismatch like any other."""
        self.names["mismatch"] = (LookupError, AttributeError, TypeError, ValueError, struct.error)
        body = "".join(f"  {line}\n" for line in ["verify = None", *self.lines])
        source = f"def read({self.parameters}):\n try:\n{body} except mismatch: return None\n"
        exec(f"{source} try: return {result}\n except {self.name(struct.error)}: return None", self.names)
        reader: Reader = self.names.pop("read")  # type: ignore[assignment]
        return reader


def _watch(device: int | None, sites: tuple[str, ...]) -> tuple[int, Callable[[], None] | None]:
    if device is None:
        return 0, None
    memory = _native.Memory(device, 4)

    def verify() -> None:
        if site := int.from_bytes(memory.read(), sys.byteorder):
            raise IndexError(f"File {sites[site - 1]}: an index is out of range")

    return memory.address, verify
