"""Iterators that stand on no other."""

from __future__ import annotations

import operator
from typing import Any

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.annotations import AnyArray, HostScalar, Integer
from warpfold._arrays.item_types import I64, U8, Type
from warpfold._arrays.layout import Order, Shape
from warpfold._arrays.proxies import ProxyArray
from warpfold._iterators import postponed
from warpfold._iterators.base import IteratorBase, Supplied
from warpfold._native import Array, Iter

_CACHE_HINTS = {"stream": 1, "global": 2, "volatile": 3}


def walk(array: Array, order: Order) -> Iter:
    if isinstance(order, tuple):
        return array.items(None, order)
    return (order and len(array.shape) > 1 and array.flat(True)) or array.items()


class ArrayIterator(Supplied):
    """An array under another iterator."""

    def __init__(self, array: Any) -> None:
        if not _native.is_array(array):
            raise TypeError(f"expected an array or an iterator, not {type(array).__name__}")
        self._owner = array

    @property
    def state(self) -> bytes:
        return self._array().address.to_bytes(8, "little") + super().state

    @property
    def is_output_iterator(self) -> bool:
        return True

    def _position(self) -> int:
        postponed.finish(self)
        return self._offset

    def _array(self) -> Array:
        return Array(self._owner)

    def _shapes(self) -> list[tuple[int, ...]]:
        shape = self._array().shape
        return [shape] if len(shape) > 1 else []

    def _free_arrays(self, shape: Shape) -> list[Array] | None:
        array = self._array()
        return [array] if not self._offset and array.shape == shape else None

    def _stored(self) -> Type:
        return self._array().type

    def _source(self, order: Order) -> tuple[Iter, Type]:
        array = Array(self._owner)
        return walk(array, order), array.type

    def _sink(self, written: Type, order: Order) -> Iter:
        return walk(Array(self._owner), order)


class CacheModifiedInputIterator(ArrayIterator):
    """Reads `array` with a GPU cache hint: "stream", "global" or "volatile"."""

    def __init__(self, array: AnyArray | ProxyArray, modifier: str = "stream") -> None:
        super().__init__(array)
        if modifier not in _CACHE_HINTS:
            raise ValueError(f"modifier must be one of {', '.join(_CACHE_HINTS)}, not {modifier!r}")
        if (size := self._stored().size) not in (1, 2, 4, 8, 16):
            raise ValueError(f"a cache hint needs items of 1, 2, 4, 8 or 16 bytes, not {size}")
        self._hint = _CACHE_HINTS[modifier]

    @property
    def is_output_iterator(self) -> bool:
        return False

    def _traits(self) -> object:
        return self._stored(), self._hint

    def _source(self, order: Order) -> tuple[Iter, Type]:
        items, kind = super()._source(order)
        return items.cache_modified(self._hint), kind

    _sink = Supplied._sink


class _Computed(Supplied):
    """Holds nothing that could change, so it is lowered once."""

    _items: Iter
    _type: Type

    def _source(self, order: Order) -> tuple[Iter, Type]:
        return self._items, self._type


class CountingIterator(_Computed):
    """`start`, `start + 1` and so on, in the type of `start`: int64 or float64 for a Python number."""

    @postponed.when_compiling
    def __init__(self, start: HostScalar) -> None:
        self._type, self._bytes = host_values.typed(start)
        self._items = _native.counting(self._type, self._bytes)


class ConstantIterator(_Computed):
    """`value`, endlessly."""

    @postponed.when_compiling
    def __init__(self, value: HostScalar) -> None:
        self._type, self._bytes = host_values.typed(value)
        self._items = _native.constant(self._type, self._bytes)

    def _free_arrays(self, shape: Shape) -> list[Array]:
        return []


class ShuffleIterator(_Computed):
    """The int64 numbers below `num_items` in a pseudo-random order, the same on every device."""

    @postponed.when_compiling
    def __init__(self, num_items: Integer, seed: Integer = 0) -> None:
        if num_items <= 0:
            raise ValueError(f"num_items must be > 0, not {num_items}")
        seed = operator.index(seed) % (1 << 64)
        self._type, self._bytes = I64, seed.to_bytes(8, "little")
        self._items = _native.shuffle(operator.index(num_items), seed)

    def _position(self) -> int:
        postponed.finish(self)
        return self._offset


class DiscardIterator(Supplied):
    """Drops what is written to it. Reading gives zeros, of the type of `reference_iterator` or uint8."""

    def __init__(self, reference_iterator: AnyArray | ProxyArray | IteratorBase | None = None) -> None:
        self._type = None
        if reference_iterator is not None:
            given = reference_iterator
            self._type = (given if isinstance(given, IteratorBase) else ArrayIterator(given)).value_type

    @property
    def is_output_iterator(self) -> bool:
        return True

    def _free_arrays(self, shape: Shape) -> list[Array]:
        return []

    def _stored(self) -> Type | None:
        return self._type

    def _source(self, order: Order) -> tuple[Iter, Type]:
        kind = self._type or U8
        return _native.constant(kind, bytes(kind.size)), kind

    def _sink(self, written: Type, order: Order) -> Iter:
        return _native.discard()
