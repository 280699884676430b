"""What all iterators share, and the lowering of a user's own."""

from __future__ import annotations

import operator
from collections.abc import Hashable
from types import MethodType
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np

from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Order, Shape
from warpfold._iterators import postponed
from warpfold._native import Array, Iter
from warpfold._operators import functions
from warpfold._operators.translate import specialise_iterator
from warpfold._runtime.tracing import Transparent, class_of, recorded


class IteratorBase(Transparent):
    """Subclass it for an endless iterator of your own, by giving three attributes.

    `state` is a 1-D NumPy array, read at each call. `advance(state, n)` moves a copy of it by `n` items.
    `dereference(state)` then reads the item; an output has `dereference(state, value)` instead.
    """

    if TYPE_CHECKING:  # `get_type_hints` would look for the names in the public module
        state: Any
        advance: Any
        dereference: Any
        _children: tuple[IteratorBase, ...]
    _children = ()
    _offset = 0

    def __add__(self, n: SupportsIndex) -> Self:
        moved = self._copy()
        moved._offset += operator.index(n)
        return moved

    def __radd__(self, n: SupportsIndex) -> Self:
        return self + n

    @property
    def children(self) -> tuple[IteratorBase, ...]:
        return self._children

    @property
    def value_type(self) -> Type | None:
        """The type that is read, else the one that is written; None if any will do."""
        return self._read(False)[1] if self.is_input_iterator else self._stored()

    @property
    def state_alignment(self) -> int:
        return np.asarray(self.state).dtype.alignment

    @property
    def is_input_iterator(self) -> bool:
        return functions.required_arguments(self._function("dereference")) == 1

    @property
    def is_output_iterator(self) -> bool:
        return functions.required_arguments(self._function("dereference")) == 2

    @property
    def kind(self) -> Hashable:
        """Equal for iterators that differ only in addresses, lengths and values."""
        own: Any = type(self), self._traits()
        return own, *(child.kind for child in self._children)

    def _copy(self) -> Self:
        from copy import copy

        return copy(self)

    def _function(self, name: str) -> Any:
        if not hasattr(self, name):
            raise TypeError(f"{class_of(self).__name__} needs state, advance and dereference, but has no {name}")
        found = getattr(self, name)
        return found.__func__ if isinstance(found, MethodType) else found

    def _traits(self) -> object:
        state = np.asarray(self.state)
        return state.dtype, state.size, *(functions.key(self._function(name)) for name in ("advance", "dereference"))

    def _position(self) -> int | None:
        """How far `+` has moved it from its first item; None if it is endless, and so has none."""
        return None

    def _array(self) -> Array | None:
        """The first array under it."""
        return next((array for child in self._children if (array := child._array()) is not None), None)

    def _shapes(self) -> list[tuple[int, ...]]:
        """Those of the arrays with several axes that it walks in step."""
        return []

    def _permutes_rows(self) -> bool:
        return any(child._permutes_rows() for child in self._children)

    def _free_arrays(self, shape: Shape) -> list[Array] | None:
        """The arrays that it walks in step, if `_read` can take them in any order of the axes of `shape`."""
        return None

    def _stored(self) -> Type | None:
        """The type that writing converts to, if there is one."""
        return None

    def _read(self, order: Order) -> tuple[Iter, Type]:
        items, kind = self._source(order)
        return (items.offset(self._offset) if self._offset else items), kind

    def _write(self, written: Type, order: Order) -> Iter:
        items = self._sink(written, order)
        return items.offset(self._offset) if self._offset else items

    def _source(self, order: Order) -> tuple[Iter, Type]:
        """`_read`, before the offset."""
        if self.is_input_iterator:
            items, kind = self._specialise(None)
            if kind is not None:
                return items, kind
        raise self._unusable("read", "dereference(state) that returns the item")

    def _sink(self, written: Type, order: Order) -> Iter:
        if not self.is_output_iterator:
            raise self._unusable("written", "dereference(state, value)")
        return self._specialise(written)[0]

    def _unusable(self, use: str, needed: str) -> ValueError:
        remedy = "" if isinstance(self, Supplied) else f": that needs a static method {needed}"
        return ValueError(f"this {class_of(self).__name__} cannot be {use}{remedy}")

    def _specialise(self, written: Type | None) -> tuple[Iter, Type | None]:
        state = self._function("state")
        if not isinstance(state, np.ndarray) or state.ndim != 1:
            state = recorded(np.ravel)(state)
        return specialise_iterator(self._function("advance"), self._function("dereference"), state, written)


class Supplied(IteratorBase):
    """The base of the library's own, which need no translation."""

    _bytes = b""

    @postponed.when_compiling
    def __add__(self, n: SupportsIndex) -> Self:
        return super().__add__(n)

    @property
    def state(self) -> bytes:
        """The values and addresses in it, for inspection."""
        postponed.finish(self)
        own = self._bytes + self._offset.to_bytes(8, "little", signed=True)
        return own + b"".join(np.asarray(child.state).tobytes() for child in self._children)

    @property
    def state_alignment(self) -> int:
        return 8

    @property
    def is_input_iterator(self) -> bool:
        return True

    @property
    def is_output_iterator(self) -> bool:
        return False

    def _copy(self) -> Self:
        """Quicker than `copy`."""
        postponed.finish(self)
        made = object.__new__(type(self))
        vars(made).update(vars(self))
        return made

    def _traits(self) -> object:
        return self.value_type
