"""The ranges of integer keys: that of their type, or the argument `key_range`."""

from __future__ import annotations

from typing import Any

from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import size_of
from warpfold._calls import promotion
from warpfold._calls.arguments import pair
from warpfold._calls.call import Fields
from warpfold._calls.limits import limits, numbers_in
from warpfold._native import ENDLESS
from warpfold._runtime.tracing import index


def _within(given: Any, least: int, greatest: int) -> tuple[int, int]:
    """With both ends. An empty one is (1, 0), which any type holds."""
    low, high = map(index, pair(given, "key_range", "low, high"))
    if low > high:
        raise ValueError(f"key_range is {given}, which ends before it starts")
    least, greatest = max(least, low), min(greatest, high - 1)
    return (least, greatest) if least <= greatest else (1, 0)


def key_bounds(key: Type, key_range: Any) -> tuple[Fields, int]:
    """The fields of the C library's call, and how many distinct keys there can be."""
    kinds = numbers_in(key)
    if not all(map(promotion.is_integral, kinds)) or any(field.length for field in key.fields):
        if key_range is not None:
            raise TypeError(f"key_range needs integer keys, not {promotion.describe(key)}")
        return {}, ENDLESS
    spans, fields = [(int(least), int(greatest)) for least, greatest in map(limits, kinds)], {}
    if key_range is not None:
        ranges = key_range if key.fields else [key_range]
        if len(ranges) != len(kinds):
            raise TypeError(f"key_range must have a pair for each of the {len(kinds)} members of a key")
        spans = [_within(given, *own) for given, own in zip(ranges, spans, strict=True)]
        for name, ends in zip(("least_key", "greatest_key"), zip(*spans, strict=True), strict=True):
            fields[name] = promotion.one_value(ends if key.fields else ends[0], key, "key_range")
    return fields, size_of([greatest - least + 1 for least, greatest in spans])
