"""Several reductions of the same items, joined into as few passes as their operators allow."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BF16, BOOL, C64, C128, F16, F32, F64, I64, Type
from warpfold._calls import promotion
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._iterators import operands
from warpfold._iterators.operands import zip_shortest
from warpfold._native import Array, Iter, Op
from warpfold._operators.binding import OpKind, bind, builtin_kind
from warpfold._operators.translate.dialect import FOLD
from warpfold._runtime.tracing import recorded
from warpfold._runtime.tuples import NamedTuple

_ONES = _native.constant(I64, host_values.pack(I64, 1))
# The associative built-ins, as a translated function calls them.
_CALLABLES: dict[OpKind | None, Callable[..., Any]] = {
    OpKind.PLUS: operator.add,
    OpKind.MULTIPLIES: operator.mul,
    OpKind.MINIMUM: min,
    OpKind.MAXIMUM: max,
    OpKind.BIT_AND: operator.and_,
    OpKind.BIT_OR: operator.or_,
    OpKind.BIT_XOR: operator.xor,
    OpKind.LOGICAL_AND: np.logical_and,
    OpKind.LOGICAL_OR: np.logical_or,
}


@cache
def _joiner(count: int) -> Any:
    """Spelled out, because a translated loop cannot walk members of different types."""
    functions = ", ".join(f"f{i}" for i in range(count))
    calls = "".join(f"f{i}(a[{i}], b[{i}]), " for i in range(count))
    return eval(f"lambda {functions}: lambda a, b: ({calls})", {})


def _joined(ops: Sequence[Any], held: Type, device: int | None) -> Op:
    """An operator on tuples that applies each of `ops` to its member."""
    functions = [_CALLABLES.get(builtin_kind(op), op) for op in ops]
    return bind(recorded(_joiner(len(ops)))(*functions), (held, held), held, device, FOLD)[0]


def _add_pairs(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1]


def _quotient(total: Any, count: Any) -> Any:
    return total / count


class Aggregate(NamedTuple):
    column: int | None  # which values it reads; a count reads none
    op: Any
    bound: Op
    held: Type
    made: Type
    stored: Type  # by its output
    is_mean: bool = False

    def items(self, columns: Sequence[Iter]) -> Iter:
        if self.column is None:
            return _ONES
        return _native.zip(columns[self.column], _ONES) if self.is_mean else columns[self.column]

    @property
    def written(self) -> Type:
        return self.held.members[0] if self.is_mean else self.held

    def finishing(self, sink: Iter) -> Iter:
        """Takes the accumulator, for a `sink` that takes `written`."""
        return sink.output_map(bind(_quotient, self.held.members, self.written, None)[0]) if self.is_mean else sink


def _check_counts(kind: Type, length: int) -> None:
    is_whole = promotion.FAMILY.get(kind, promotion.INTEGER) <= promotion.INTEGER
    if kind._digits and length > (1 << kind._digits) - is_whole:
        raise ValueError(f"a count of {promotion.describe(kind)} cannot hold {length}")


def aggregate(call: Call, op: Any, column: int | None, values: Input, out: Any, dtype: Any) -> Aggregate:
    item, made = values.type, None if dtype is None else promotion.named_type(dtype)
    stored = None if out is NEW else operands.stored_type(operands.as_output(out))
    if column is None:
        for kind in filter(None, (made, stored)):
            _check_counts(kind, call.inputs[0].items.length)
        made = made or (stored if stored and promotion.is_integral(stored) and stored is not BOOL else I64)
        held = promotion.computing(made)
        return Aggregate(None, "add", bind("add", (held, held), held, None)[0], held, made, stored or made)
    if isinstance(op, str) and op == "mean":
        if item.fields:
            raise TypeError(f"mean needs numbers, not {promotion.describe(item)}")
        held = item_types.tuple_of((C128 if item is C64 or item is C128 else F64, I64))
        made = made or (item if item in (F16, BF16, F32, C64, C128) else F64)
        call.check_out(out, made)
        bound = bind(_add_pairs, (held, held), held, None)[0]
        return Aggregate(column, _add_pairs, bound, held, made, stored or made, True)
    bound, held, made = call.fold(values, out, op, None, dtype, None)
    return Aggregate(column, op, bound, held, made, stored or made)


class Pass(NamedTuple):
    items: Iter
    sink: Iter
    op: Op
    held: Type


def _is_scaled_product(each: Aggregate) -> bool:
    """Only the C library's own product carries the exponent apart."""
    return each.held in (F32, F64, C64, C128) and each.bound.key == bind("mul", (each.held,) * 2, None, None)[0].key


def joined_type(ops: Sequence[Any], kinds: Sequence[Type]) -> Type:
    """Built-ins take float32 as float64 here. The C library cannot see what a joined operator does with a float32, and
    would keep several partial results of every member to be accurate."""
    return item_types.tuple_of(
        {F32: F64, C64: C128}.get(kind, kind) if builtin_kind(op) else kind for op, kind in zip(ops, kinds, strict=True)
    )


def passes(wanted: Sequence[tuple[Aggregate, Iter]], columns: Sequence[Iter], device: int | None) -> list[Pass]:
    """For aggregates and their outputs. Python functions and most built-ins share one; others have their own."""
    shared: list[tuple[Any, Pass]] = []
    apart = []
    for each, sink in wanted:
        own = Pass(each.items(columns), each.finishing(sink), each.bound, each.held)
        can_join = isinstance(each.op, FunctionType) or (builtin_kind(each.op) in _CALLABLES and not each.held.members)
        if can_join and not _is_scaled_product(each):
            shared.append((each.op, own))
        else:
            apart.append(own)
    if len(shared) < 2:
        return [own for _, own in shared] + apart
    ops, members = zip(*shared, strict=True)
    items, outs, _, kinds = zip(*members, strict=True)
    held = joined_type(ops, kinds)
    return [Pass(_native.zip(*items), zip_shortest(outs), _joined(ops, held, device), held), *apart]


def limits(kind: Type) -> tuple[float, float]:
    """The least and the greatest number of a type."""
    if not promotion.is_integral(kind):
        return -math.inf, math.inf
    if kind is BOOL:
        return 0, 1
    info = np.iinfo(kind.dtype)
    return info.min, info.max


def numbers_in(item: Type) -> tuple[Type, ...]:
    return tuple(field.type for field in item.fields) or (item,)


def _on_one(function: Any, number: Any) -> Any:
    return function((number,))


def map_numbers(items: Iter, item: Type, function: Any, kinds: Sequence[Type], result: Type) -> Iter:
    """`function` takes `numbers_in(item)` as a tuple of `kinds`."""
    if item.fields:
        return items.map(bind(function, (item_types.tuple_of(kinds),), result, None)[0])
    return items.map(bind(recorded(partial)(_on_one, function), (kinds[0],), result, None)[0])


def _twice(numbers: Any) -> Any:
    return *numbers, *numbers


def extremes(call: Call, source: Input) -> tuple[Array, ...]:
    """The least of each field, or of the numbers, and then the greatest. Without items the least is the greater."""
    kinds = [kind if promotion.is_integral(kind) or kind is F64 else F32 for kind in numbers_in(source.type)]
    held = item_types.tuple_of(kinds * 2)
    lowest, highest = zip(*map(limits, kinds), strict=True)
    ops, starts = ["min"] * len(kinds) + ["max"] * len(kinds), highest + lowest
    found: tuple[Array, ...] = call.empty((), held)
    if source.type is F64:  # a CPU's vectors make two built-in passes faster than one that looks for NaNs twice
        for op, start, total in zip(ops, starts, found, strict=True):
            bound, init = bind(op, (F64, F64), F64, None)[0], promotion.one_value(start, F64, "init")
            call.run_on_all(_native.REDUCE, in_=source.items, out=total.items(), op=bound, init=init)
        return found
    call.run_on_all(
        _native.REDUCE,
        in_=map_numbers(source.items, source.type, _twice, kinds, held),
        out=operands.write(found, held),
        op=_joined(ops, held, None).commutative(),
        init=promotion.one_value(starts, held, "init"),
        accumulator=held,
    )
    return found


def read_extremes(found: tuple[Array, ...]) -> tuple[tuple[Any, Any], ...]:
    """Waits for what `extremes` gave, as a pair for each field."""
    numbers = [np.frombuffer(array.read(), array.type.dtype)[0] for array in found]
    return tuple(zip(numbers[: len(found) // 2], numbers[len(found) // 2 :], strict=True))
