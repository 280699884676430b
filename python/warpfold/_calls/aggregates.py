"""Folds by an aggregate, or by several operators at once. The C library does the work; this gives NumPy's dtypes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BF16, C64, C128, F16, F32, F64, I64, Type
from warpfold._calls import accumulators, casting, promotion
from warpfold._calls.accumulators import Asked, Folding, Member
from warpfold._iterators.operands import Operand
from warpfold._native import Iter, Op
from warpfold._operators.binding import AGGREGATES, bind, builtin_kind
from warpfold._runtime.tracing import fixed

_OPERATORS = {name: _native.builtin(kind) for name, (kind, _) in AGGREGATES.items()}
_IN_ORDER = ("first", "last", "argmin", "argmax")
_REAL_PARTS = {C64: F32, C128: F64}


def name_of(op: object) -> str | None:
    """None unless `op` is an aggregate."""
    return fixed(op) if isinstance(op, str) and fixed(op) in AGGREGATES else None


def is_several(op: object) -> bool:
    return isinstance(op, (tuple, list))


def takes_any_order(op: Any) -> bool:
    """Whether the order of the items shows only in rounding."""
    if is_several(op):
        return all(map(takes_any_order, op))
    return builtin_kind(op) is not None or name_of(op) not in (None, *_IN_ORDER)


def _types(name: str, item: Type) -> tuple[Type, Type]:
    """What the C library gives, and NumPy's dtype for that."""
    if name in ("first", "last"):
        return item, item
    if name in ("count", "argmin", "argmax"):
        return I64, I64
    if item not in promotion.FAMILY:
        raise TypeError(f"{name} needs numbers, not {promotion.describe(item)}")
    inexact = item if item in (F16, BF16, F32, C64, C128) else F64
    if name == "mean":
        return C128 if item in _REAL_PARTS else F64, inexact
    return F64, _REAL_PARTS.get(inexact, inexact)


def _aggregate(name: str, asked: Asked) -> Folding:
    held, natural = _types(name, asked.item)
    made = natural if asked.dtype is None else promotion.named_type(asked.dtype)
    if asked.sink is not None:
        casting.check_out(asked.sink, made, () if held is not asked.item else (held,))
    return Folding(_OPERATORS[name], held, made)


@cache
def _divider(total: Type) -> Op:
    body = "x.re /= *count; x.im /= *count;" if total is C128 else "x /= *count;"
    source = f"{total.c_name} mean(const int64_t *count, {total.c_name} x) {{ {body} return x; }}"
    return _native.function(total, "mean", [total], source)


def mean_by_sum(held: Type, sink: Iter, count: int) -> tuple[Op, Iter]:
    """The operator and the output for means of `count` items each. Plain sums have the faster kernels."""
    divider = _divider(held).with_state(I64, host_values.pack(I64, count))
    return bind("add", (held, held), held, None)[0], sink.output_map(divider)


def for_each(given: Any, name: str, count: int) -> Sequence[Any]:
    """The part of an argument for each of `count` operators."""
    if not isinstance(given, tuple):
        return [given] * count
    if len(given) != count:
        raise TypeError(f"{name} has {len(given)} members, for {count} aggregates")
    return given


def _joined(ops: Sequence[Any], asked: Asked, members: list[Member]) -> Folding:
    item, count = asked.item, len(ops)
    if item.fields and not item.members:
        raise TypeError(f"several operators need numbers or tuples, not {promotion.describe(item)}")
    if not count or (item.members and len(item.members) != count):
        raise ValueError(f"{count} aggregates cannot be paired with {len(item.members) or 1} columns of values")
    if asked.init is not None and not isinstance(asked.init, tuple):
        raise TypeError(f"init must be a tuple with a value for each of the {count} operators")
    sources: Sequence[Operand] = for_each(asked.source, "values", count)
    sinks = for_each(asked.sink, "out", count) if isinstance(asked.sink, tuple) else [None] * count
    options = (for_each(getattr(asked, name), name, count) for name in ("init", "dtype", "accumulator"))
    foldings = []
    rows = zip(ops, item.members or [item] * count, sources, sinks, *options, strict=True)
    for place, (op, kind, source, sink, init, dtype, accumulator) in enumerate(rows):
        if is_several(op):
            raise TypeError("the members of a tuple of operators cannot be tuples")
        foldings.append(_single(op, Asked(kind, source, sink, init, dtype, accumulator, asked.device)))
        members.append(Member(op, foldings[-1], place if item.members else None))
    bounds, helds, mades = zip(*foldings, strict=True)
    made = item_types.tuple_of(mades)
    if asked.sink is not None and not isinstance(asked.sink, tuple):
        casting.check_out(asked.sink, made, (item,))
    return Folding(_native.joined(*bounds), item_types.tuple_of(helds), made)


def _single(op: Any, asked: Asked) -> Folding:
    name = name_of(op)
    return accumulators.folding(op, asked) if name is None else _aggregate(name, asked)


def folding(op: Any, asked: Asked) -> tuple[Folding, list[Member]]:
    """For any `op` of a fold, with its members if it has several. An aggregate applies to each member of a tuple."""
    if asked.item.members and name_of(op) is not None:
        op = [op] * len(asked.item.members)
    for name in map(name_of, op if is_several(op) else [op]) if asked.init is not None else ():
        if name not in (None, "last"):
            raise TypeError(f"{name} takes no init")
    members: list[Member] = []
    return _joined(op, asked, members) if is_several(op) else _single(op, asked), members
