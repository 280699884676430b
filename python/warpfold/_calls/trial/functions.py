"""Calls a user's function in plain Python, on NumPy scalars as wide as the kernel's arithmetic."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from operator import itemgetter
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold import _native
from warpfold._arrays.item_types import I64, I128, U64, U128, Field, Type
from warpfold._calls.trial.leaves import Value, converter, leaves_of
from warpfold._native import Array
from warpfold._operators.binding import as_function

if TYPE_CHECKING:
    from warpfold._calls.trial.items import Reader

_LIBRARIES = ("jax", "numba", "numpy", "scipy", "torch")
_SCALAR_TYPES: dict[type, Any] = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}
_NUMBERS = (float, np.generic, int, complex)
_EPSILONS = {np.float16: 2.0**-10, np.float32: 2.0**-23, np.complex64: 2.0**-23}


@lru_cache(maxsize=256)
def _record_class(kind: Type) -> type:
    """A tuple whose members are attributes too."""
    fields = {field.name: property(itemgetter(position)) for position, field in enumerate(kind.fields)}
    return type("record", (tuple,), fields)


@lru_cache(maxsize=256)
def _scalar_class(kind: Type) -> Any:
    if kind is U64:
        return np.uint64
    return int if kind in (I128, U128) else _SCALAR_TYPES[type(converter(kind)(0))]


def operand(kind: Type, numbers: Iterator[Any]) -> Any:
    """Takes the leaves of one item, and gives what a function would be passed."""
    if not kind.fields:
        return _scalar_class(kind)(next(numbers))
    if kind.shape:
        return np.array([operand(field.type, numbers) for field in kind.fields]).reshape(kind.shape)
    return _record_class(kind)(
        [_elements(field, numbers) if field.length else operand(field.type, numbers) for field in kind.fields]
    )


def _elements(field: Field, numbers: Iterator[Any]) -> Any:
    elements = [operand(field.type, numbers) for _ in range(field.length)]
    return elements if field.type.fields else np.array(elements)


def _add_numbers(kind: Type, value: Any, numbers: list[Any]) -> None:
    if not kind.fields:
        numbers.append(value if isinstance(value, _NUMBERS) else np.asarray(value)[()])
        return
    for field, member in zip(kind.fields, np.ravel(value) if kind.shape else value, strict=True):
        for element in member if field.length else (member,):
            _add_numbers(field.type, element, numbers)


class _Captured:
    """Another library's array, read an item at a time. That library would compile kernels for the arithmetic."""

    def __init__(self, array: Array, reader: Reader, axis: int = 0, offset: int = 0) -> None:
        self._array, self._reader, self._axis, self._offset = array, reader, axis, offset
        self.shape = array.shape[axis:]
        self.ndim, self.size = len(self.shape), int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Any) -> Any:
        array, axis, offset = self._array, self._axis, self._offset
        for index in indices if isinstance(indices, tuple) else (indices,):
            offset += range(array.shape[axis])[index] * array.strides[axis]
            axis += 1
        if axis < len(array.shape):
            return _Captured(array, self._reader, axis, offset)
        columns = self._reader.at_offsets(array, np.array([offset]))
        return operand(array.type, (column.tolist()[0] for column in columns))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def localised(value: Any, reader: Reader, callers: tuple[object, ...] = ()) -> Any:
    """`value`, or a copy whose arrays can be read here and cannot be written."""
    again = partial(localised, reader=reader, callers=(*callers, value))
    value = getattr(value, "py_func", value)
    if isinstance(value, np.ndarray):
        view = value.view()
        view.flags.writeable = False
        return view
    if _native.is_array(value) and not isinstance(value, (bytes, bytearray)):
        return _Captured(Array(value), reader)
    if type(value) in (tuple, list) and value and not isinstance(value[0], (int, float)):
        return type(value)(map(again, value))
    if type(value) is partial:
        return partial(again(value.func), *map(again, value.args), **{k: again(v) for k, v in value.keywords.items()})
    if type(value) is not FunctionType or str(value.__module__).partition(".")[0] in _LIBRARIES:
        return value
    if any(value is getattr(caller, "py_func", caller) for caller in callers):
        return value
    names = {name: again(value.__globals__[name]) for name in _names_in(value.__code__) & value.__globals__.keys()}
    cells = []
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            cell = CellType(again(cell.cell_contents))
        cells.append(cell)
    defaults = tuple(map(again, value.__defaults__ or ()))
    copy = FunctionType(value.__code__, names, None, defaults, tuple(cells))
    copy.__kwdefaults__ = value.__kwdefaults__
    return copy


def _unbounded(kind: Type) -> Type:
    return I64 if kind.kind[0] in "iu" and kind.size < I64.size else kind


class OnHost:
    """An operator for the judge. If it `widens`, integers do not wrap until 64 bits, whatever the `result`."""

    def __init__(
        self, function: Any, parameters: Sequence[Type], result: Type, reader: Reader, widens: bool = False
    ) -> None:
        self._function = localised(as_function(function), reader)
        self._parameters, self._result = parameters, result
        self._converters = [converter(_unbounded(leaf.type) if widens else leaf.type) for leaf in leaves_of(result)]
        self.epsilon = sys.float_info.epsilon
        self.overflows = 0
        self.has_failed = False

    def _note_overflow(self, *_: object) -> None:
        self.overflows += 1

    def watching(self) -> np.errstate:
        """Calls belong within this."""
        return np.errstate(all="ignore", over="call", call=self._note_overflow)

    def _stored(self, numbers: list[Any]) -> Value:
        stored = []
        for number, convert in zip(numbers, self._converters, strict=True):
            stored.append(kept := convert(number))
            if type(number) in _EPSILONS:
                self.epsilon = max(self.epsilon, _EPSILONS[type(number)])
            elif type(kept) is int and kept != int(number):
                self._note_overflow()
        return tuple(stored)

    def __call__(self, *operands: Value) -> Value | None:
        numbers: list[Any] = []
        try:
            _add_numbers(self._result, self._function(*map(operand, self._parameters, map(iter, operands))), numbers)
            return self._stored(numbers)
        except Exception:  # whatever it is, the kernel may have another opinion
            self.has_failed = True
            return None
