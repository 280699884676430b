"""The order of a sort, merge, search or top-k: its key, its comparator and its directions."""

from __future__ import annotations

from typing import Any

from warpfold._algorithms import key_maps
from warpfold._arrays.item_types import Type
from warpfold._calls import ordering
from warpfold._calls.annotations import (
    Descending,
)
from warpfold._calls.call import Call, Fields
from warpfold._calls.inputs import Input
from warpfold._native import Op
from warpfold._operators import functions
from warpfold._operators.binding import bind
from warpfold._operators.translate.dialect import Dialect


class Order:
    __slots__ = ("ascending", "call", "descending", "key", "less")

    def __init__(self, call: Call) -> None:
        self.call = call
        self.key: Op | None = None
        self.less: Op | None = None
        self.descending = False
        self.ascending: Op | None = None  # a further key: for a direction for each member, or in place of a comparator

    def key_by(self, key: Any, item: Type, only_orders: bool = False) -> Type:
        """Gives the type of the keys. `only_orders` says that nothing sees their values."""
        if key is None:
            return item
        dialect = Dialect.KEY if only_orders else Dialect.PYTHON
        self.key, kind = bind(key, functions.parameters(key, item), None, self.call.device, dialect)
        if kind is None:
            raise TypeError("key must return a value, of a type that can be inferred")
        self.call.reach(self.key)
        return kind

    def order_by(self, less: Any, descending: Descending, key: Type) -> None:
        self.less, reverses = ordering.comparator(less, key, self.call.device)
        self.call.reach(self.less)
        directions = key_maps.directions(descending, key)
        if isinstance(directions, bool):
            self.descending = directions != reverses
        elif self.less is None:
            self.descending, self.ascending = reverses, key_maps.ascending(key, directions)
        else:
            raise TypeError("descending has a direction for each member of a key, but less compares whole keys")

    def see_through(self, less: Any, descending: Descending, key: Type, compares: bool = False) -> bool:
        """In place of `order_by`, if the comparator is the built-in order of a further key."""
        found = ordering.disguised(less, key, compares=compares)
        if found is None or not isinstance(directions := key_maps.directions(descending, key), bool):
            return False
        further, reverses = found
        self.call.reach(further)
        self.descending = directions != reverses
        if compares:
            self.less = further
        elif self.key is None:
            self.key = further
        else:
            self.ascending = further
        return True

    def take_keys(self, *inputs: Input) -> None:
        """Replaces the items by their keys, for an order that `ascending` has a part in."""
        assert self.ascending is not None
        for each in inputs:
            each.items = (each.items if self.key is None else each.items.map(self.key)).map(self.ascending)
        self.key = None

    def fields(self) -> Fields:
        return {"key": self.key, "less": self.less, "descending": self.descending}


def order_of(call: Call, key: Any, less: Any, descending: Descending, compares: bool = True) -> Order:
    """For the call's first input. Where an algorithm `compares` anyway, a key would only be more to move."""
    order = Order(call)
    kind = order.key_by(key, call.inputs[0].type, only_orders=less is None)
    if not order.see_through(less, descending, kind, compares):
        order.order_by(less, descending, kind)
    return order
