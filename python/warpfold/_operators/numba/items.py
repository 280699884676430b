"""Items as Numba sees them: a struct is a named tuple, and an array field a tuple.

Numba passes a record by its address, so a function of records has the convention of `wf_external`. Each parameter and
the result is thus viewed as a flat record of its numbers, which generated source gathers and scatters.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._operators.numba import exceptions
from warpfold._operators.numba.targets import Target

_structs: dict[type, Type] = {}


def computed(item: Type) -> Type:
    """The type with f32 for its 16-bit reals."""
    if item.members:
        return item_types.tuple_of(map(computed, item.members))
    if item.fields:
        return item_types.struct(((field.name, computed(field.type), field.length) for field in item.fields), item.name)
    if item in (item_types.F16, item_types.BF16):
        return item_types.F32
    if item.dtype is None or item.target is not None:
        raise TypeError(f"Numba has no type for {item}")
    return item


@cache
def _class_of(struct: Type) -> Any:
    made = namedtuple(struct.c_name, [field.name for field in struct.fields], rename=True)  # type: ignore[misc]
    _structs[made] = struct
    return made


def _to_numba(item: Type, length: int = 0) -> Any:
    if length:
        return types.UniTuple(_to_numba(item), length)
    if not item.fields:
        return numba.from_dtype(item.dtype)
    members = [_to_numba(field.type, field.length) for field in item.fields]
    return types.BaseTuple.from_types(members, None if item.members else _class_of(item))


def _from_numba(found: Any) -> Type:
    found = types.unliteral(found)
    if getattr(found, "instance_class", None) in _structs:
        return _structs[found.instance_class]
    if isinstance(found, types.BaseTuple):
        return item_types.tuple_of(_from_numba(member) for member in found)
    if isinstance(found, (types.Number, types.Boolean)):
        return item_types.of(found.name)
    raise TypeError(f"it returns {found}, which is not a number, a tuple or a struct")


def result_of(jitted: Any, parameters: tuple[Type, ...]) -> Type | None:
    template = jitted.get_call_template(tuple(_to_numba(each) for each in parameters), {})[0]
    found = template.cases[0].return_type
    return None if found == types.none else _from_numba(found)


def _numbers(item: Type, length: int = 0, offset: int = 0, path: str = "") -> Iterator[tuple[Type, int, str]]:
    """The type, offset and subscripts of each number in an item."""
    if length:
        for k in range(length):
            yield from _numbers(item, 0, offset + k * item.size, f"{path}[{k}]")
    elif item.fields:
        for k, field in enumerate(item.fields):
            yield from _numbers(field.type, field.length, offset + field.offset, f"{path}[{k}]")
    else:
        yield item, offset, path


def _record(item: Type) -> Any:
    fields = [(f"at{offset}", {"type": _to_numba(number), "offset": offset}) for number, offset, _ in _numbers(item)]
    return types.Record(fields, item.size, aligned=True)


def _saturating(integer: Any) -> Any:
    zero, least, greatest = integer(0), integer(np.iinfo(integer).min), integer(np.iinfo(integer).max)
    floor, ceiling = float(least), float(int(greatest) + 1)

    def convert(value: Any) -> Any:
        if isinstance(value, (np.float32, np.float64)):
            if value != value:
                return zero
            if value <= floor:
                return least
            if value >= ceiling:
                return greatest
        return integer(value)

    return convert


class _Source:
    """Writes expressions, and keeps what they name."""

    def __init__(self, target: Target | None) -> None:
        self.target = target
        self.names: dict[str, Any] = {"__name__": __name__}

    def gather(self, item: Type, numbers: Iterator[str], length: int = 0) -> str:
        if length:
            return "(" + "".join(self.gather(item, numbers) + ", " for _ in range(length)) + ")"
        if not item.fields:
            return next(numbers)
        members = "".join(self.gather(field.type, numbers, field.length) + ", " for field in item.fields)
        if item.members:
            return f"({members})"
        self.names[item.c_name] = _class_of(item)
        return f"{item.c_name}({members})"

    def convert(self, number: Type, value: str) -> str:
        assert number.dtype is not None and self.target is not None
        name = f"_to_{number.kind}"
        if name not in self.names:
            scalar = number.dtype.type
            self.names[name] = self.target.jit(_saturating(scalar)) if number.dtype.kind in "iu" else scalar
        return f"{name}({value})"

    def define(self, parameters: list[str], body: list[str]) -> FunctionType:
        exec("\n    ".join([f"def generated({', '.join(parameters)}):", *body]), self.names)
        function: FunctionType = self.names["generated"]
        return function


def entry_point(jitted: Any, parameters: tuple[Type, ...], result: Type | None, target: Target) -> tuple[Any, Any]:
    """A function of a fault report and of records that calls `jitted`, and its signature."""
    source = _Source(target)
    source.names["operator"] = jitted
    names = [f"p{k}" for k in range(len(parameters))]
    arguments = [
        source.gather(item, (f"{name}.at{offset}" for _, offset, _ in _numbers(item)))
        for name, item in zip(names, parameters, strict=True)
    ]
    body = [f"value = operator({', '.join(arguments)})"]
    if result is not None:
        names.append("out")
        parameters += (result,)
        if result.fields:
            body.append("_, " * len(result.fields) + "= value")  # refuses a tuple of another length
        body += [f"out.at{at} = {source.convert(number, 'value' + path)}" for number, at, path in _numbers(result)]
    records = tuple(map(_record, parameters))
    call = target.jit(source.define(names, body))

    entry = _Source(target)
    entry.names["attempt"] = exceptions.attempt(call, records)
    body = [f"report.at0, reason = attempt(({''.join(f'{name}, ' for name in names)}))", "report.at4 += reason"]
    if result is not None:  # the kernel carries on with it
        body += ["if report.at0:", *(f"    out.at{at} = False" for _, at, _ in _numbers(result))]
    return entry.define(["report", *names], body), types.void(_record(exceptions.REPORT), *records)


def constructor(struct: Type, target: Target) -> Any:
    """What a struct class does in an operator."""
    source, struct = _Source(target), computed(struct)
    names = list(_class_of(struct)._fields)
    made = source.gather(struct, (source.convert(number, "_given" + path) for number, _, path in _numbers(struct)))
    return target.jit(source.define(names, [f"_given = ({', '.join(names)},)", f"return {made}"]))


def constant(struct: Type, packed: bytes) -> Any:
    """What a struct instance is in an operator."""
    source = _Source(None)
    numbers = [np.frombuffer(packed, number.dtype, 1, offset)[0] for number, offset, _ in _numbers(struct)]
    source.names["numbers"] = [np.float32(each) if each.dtype == np.float16 else each for each in numbers]
    return eval(source.gather(computed(struct), (f"numbers[{k}]" for k in range(len(numbers)))), source.names)
