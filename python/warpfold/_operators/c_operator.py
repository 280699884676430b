"""C source as an operator."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.annotations import AnyArray, Scalar
from warpfold._arrays.item_types import DType, Type
from warpfold._arrays.structs import Struct
from warpfold._operators.c_stores import is_written
from warpfold._runtime import caches
from warpfold._runtime.tracing import Transparent, class_of

_VALUES = (int, float, complex, np.generic, Struct)
_Arrays = tuple[_native.Array, ...]

_RESULT_NAMES: dict[str, Type | None] = {each.c_name: each for each in item_types.PRIMITIVES} | {
    "void": None,
    "int": item_types.I32,
    "long": item_types.I64,
    "long long": item_types.I64,
    "unsigned": item_types.U32,
    "unsigned int": item_types.U32,
    "unsigned long": item_types.U64,
    "unsigned long long": item_types.U64,
}


def _with_name(struct: Type, source: str) -> Type:
    """A dtype has no name, so an array's struct takes that of a class with its dtype that the text mentions."""
    if struct.name != "record":
        return struct
    words = set(re.findall(r"\w+", source)) - {"record", "tuple"}
    return next((each for each in item_types.structs() if each.name in words and each.dtype == struct.dtype), struct)


@lru_cache(maxsize=1024)
def _as_written(type: Type, source: str) -> Type:
    """A twin whose structs have their plain names in C. The library converts between the two by position."""
    if type.target is not None:
        return Type.pointer_to(_as_written(type.target, source))
    if not type.fields:
        return type
    type = _with_name(type, source)
    members = [(field.c_name, _as_written(field.type, source), field.length) for field in type.fields]
    try:
        return Type.struct(type.name, members)
    except ValueError:  # C has a use for the name
        return Type.struct(type.c_name, members)


def _result_in_text(source: str, name: str, parameters: tuple[Type, ...]) -> Type | None:
    structs = [each for each in item_types.structs() if each.name not in ("record", "tuple")]
    known = {each.name: each for each in structs} | _RESULT_NAMES
    known |= {_with_name(each, source).name: each for each in parameters if each.fields}
    choices = "|".join(re.escape(each) for each in known)
    found = re.search(rf"\b({choices}) {re.escape(name)} ?\(", " ".join(source.split()))
    if not found:
        raise TypeError(f"cannot tell what the C function {name!r} returns: check its name, or pass `result`")
    return known[found[1]]


@lru_cache(maxsize=1024)
def _describe(
    source: str, name: str, parameters: tuple[Type, ...], result: Type | None
) -> tuple[_native.Op, Type | None]:
    result = result or _result_in_text(source, name, parameters)
    written = [_as_written(each, source) if each.fields else each for each in parameters]
    return _native.function(result and _as_written(result, source), name, written, source), result


def _value(value: object) -> tuple[Type, bytes]:
    if not isinstance(value, _VALUES):
        name = class_of(value).__name__
        raise TypeError(f"state must be a number, a struct, or a dict of those and arrays, not {name}")
    return host_values.typed(value)


def _contiguous(name: str, value: object) -> _native.Array:
    array = _native.Array(value)
    step = array.type.size
    for length, stride in zip(reversed(array.shape), reversed(array.strides), strict=True):
        if array.size and length > 1 and stride != step:
            raise ValueError(f"the array {name!r} of the state is not contiguous")
        step *= length
    return array


def _members(state: Mapping[str, object], source: str) -> tuple[Type, bytes, _Arrays, _Arrays]:
    """The struct, its bytes, the arrays that `source` only reads, and those that it writes."""
    fields, values = [], []
    read: list[_native.Array] = []
    written: list[_native.Array] = []
    for name in state:
        value = state[name]
        if isinstance(value, _VALUES) or not _native.is_array(value):
            type, packed = _value(value)
        else:
            array = _contiguous(name, value)
            (written if is_written(source, name) else read).append(array)
            type, packed = array.type.pointer(), host_values.pack(item_types.U64, array.address)
        fields.append((name, type, 0))
        values.append(packed)
    record = item_types.struct(fields, "State")
    return record, host_values.joined(record, values), tuple(read), tuple(written)


class COperator(Transparent):
    """C source that defines the function `name`, for either device.

    `parameters` and `result` default to what the algorithm passes and needs. Structs go by their names, and a zip's
    items by `tuple`. With `state` the function first takes a `const` pointer: to that number or struct, or for a dict
    to a `State` with a member for each key, arrays becoming pointers. It is read at each call, and never recompiles.
    """

    __slots__ = ("name", "parameters", "result", "source", "state")

    def __init__(
        self,
        source: str,
        name: str,
        *,
        parameters: Iterable[DType] | None = None,
        result: DType | None = None,
        state: Scalar | Mapping[str, Scalar | AnyArray] | None = None,
    ) -> None:
        if not isinstance(source, str) or not isinstance(name, str):
            raise TypeError("a COperator's source and name must be strings")
        self.source = source
        self.name = name
        self.parameters = None if parameters is None else tuple(item_types.of(each) for each in parameters)
        self.result = None if result is None else item_types.of(result)
        self.state = state

    def __repr__(self) -> str:
        return f"<COperator {self.name}>"

    def _bind(self, parameters: tuple[Type, ...], result: Type | None) -> tuple[_native.Op, Type | None]:
        bound = _describe(self.source, self.name, self.parameters or parameters, self.result or result)
        if self.state is None:
            return bound
        if isinstance(self.state, dict):
            type, packed, read, written = _members(self.state, self.source)
        else:
            (type, packed), read, written = _value(self.state), (), ()
        return bound[0].with_state(_as_written(type, self.source), packed, read, written), bound[1]


@caches.register
def clear_caches() -> None:
    _describe.cache_clear()
    _as_written.cache_clear()
