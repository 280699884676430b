"""Keys of one or several integers, each within a range, and their slots in a table that ascends as they do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays.item_types import BOOL, I64, Type
from warpfold._arrays.layout import POSITIONS, size_of
from warpfold._calls import promotion
from warpfold._calls.arguments import pair
from warpfold._calls.limits import limits, map_numbers, numbers_in
from warpfold._native import Iter
from warpfold._operators.binding import bind
from warpfold._runtime.tracing import index, recorded


def has_box(key: Type) -> bool:
    return all(map(promotion.is_integral, numbers_in(key))) and not any(field.length for field in key.fields)


def _signed(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def _holds(lows: Any, lasts: Any, key: Any) -> Any:
    inside: Any = True
    for i in range(len(key)):
        inside &= np.uint64(key[i] - lows[i]) <= lasts[i]
    return inside


def _slot(lows: Any, extents: Any, lasts: Any, key: Any) -> Any:
    place = 0
    for i in range(len(key)):
        place = place * extents[i] + key[i] - lows[i]
    return place if len(key) == 1 or _holds(lows, lasts, key) else -1


def _member(low: int, stride: int, extent: int, slot: int) -> int:
    return low + slot // stride % extent


_given = recorded(partial)


class Box:
    """`spans` leave out their upper ends. The operators compute in int64 and wrap, which serves uint64 too."""

    def __init__(self, key: Type, spans: Sequence[tuple[int, int]]) -> None:
        self.key, self.spans = key, spans
        self.lows = tuple(_signed(low) for low, _ in spans)
        self.extents = tuple(max(high - low, 0) for low, high in spans)
        self.size = size_of(self.extents)

    @classmethod
    def whole(cls, key: Type) -> Box:
        return cls(key, [(int(low), int(high) + 1) for low, high in map(limits, numbers_in(key))])

    @classmethod
    def asked(cls, key: Type, key_range: Any) -> Box:
        if not has_box(key):
            raise TypeError(f"key_range needs integer keys, not {promotion.describe(key)}")
        ranges, spans = key_range if key.fields else [key_range], []
        if len(ranges) != len(numbers_in(key)):
            raise TypeError(f"key_range must have a pair for each of the {len(key.fields)} members of a key")
        for given, own in zip(ranges, cls.whole(key).spans, strict=True):
            low, high = map(index, pair(given, "key_range", "low, high"))
            if low > high:
                raise ValueError(f"key_range is {given}, which ends before it starts")
            spans.append((max(own[0], low), min(own[1], high)))
        return cls(key, spans)

    def _lasts(self) -> tuple[np.uint64, ...]:
        return tuple(recorded(np.uint64)(max(extent - 1, 0)) for extent in self.extents)

    def holds(self, keys: Iter) -> Iter:
        """Whether each key is inside, for a box that is not empty."""
        return map_numbers(keys, self.key, _given(_holds, self.lows, self._lasts()), [I64] * len(self.lows), BOOL)

    def slots(self, keys: Iter) -> Iter:
        """A key outside the box gets a slot outside the table."""
        extents = self.extents if self.size else (0,) * len(self.lows)
        slot = _given(_slot, self.lows, extents, self._lasts())
        return map_numbers(keys, self.key, slot, [I64] * len(self.lows), I64)

    def keys(self) -> Iter:
        """The key of each slot."""
        fields = [self._field(position, kind) for position, kind in enumerate(numbers_in(self.key))]
        return (_native.zip(*fields) if self.key.fields else fields[0]).take(self.size)

    def _field(self, position: int, kind: Type) -> Iter:
        low, (extent, *inner) = self.lows[position], self.extents[position:] if self.size else (1,)
        return POSITIONS.map(bind(_given(_member, low, size_of(inner), extent), (I64,), kind, None)[0])
