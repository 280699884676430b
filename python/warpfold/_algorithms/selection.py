"""Picking items out: by a condition, or as the first of each run."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64
from warpfold._calls import operands
from warpfold._calls.call import NEW, Call, Input, outputs, pair, take_together
from warpfold._calls.counted import CountedCall, number_in
from warpfold._calls.operands import Count
from warpfold._iterators import IteratorBase
from warpfold._native import Iter, Op
from warpfold._operators.conditions import condition, equality

_MEMBERS = (lambda flags: flags[0], lambda flags: flags[1])


def _flags(cond: Any) -> Input | None:
    return Input(cond) if isinstance(cond, IteratorBase) or _native.is_array(cond) else None


def _tests(call: Call, conds: list[Any], flags: list[Input | None]) -> tuple[Iter | None, list[Op | None]]:
    """The field `flags`, and the operator for each condition."""
    given = [each for each in flags if each is not None]
    if len(given) == len(conds) == 1:
        return given[0].items, [None]
    if not given:
        tested, kind = None, call.inputs[0].type
    elif len(given) == len(conds):
        tested, kind = _native.zip([each.items for each in given]), item_types.tuple_of(each.type for each in given)
        conds = list(_MEMBERS)
    else:
        raise TypeError("cond and second_cond must both be operators, or both be flags")
    ops: list[Op | None] = [condition(cond, kind, call.device) for cond in conds]
    call.reach(*ops)
    return tested, ops


def select(
    x: Any,
    cond: Any,
    *,
    out: Any = None,
    out_count: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The items of `x` that pass `cond`, in order: an operator, or flags in the shape of `x`. `out=x` works in place.

    Waits for the length of the result, unless that is to go to `out_count`.
    """
    source, flags = Input(x), _flags(cond)
    take_together(count, items=source, flags=flags)
    call = CountedCall([source, flags], out_count, count, device, stream)
    tested, (op,) = _tests(call, [cond], [flags])
    room, tally = call.room(NEW if out is None else out, source, source.type), call.tally(out_count)
    call.run(_native.SELECT, source.items, room.sink, tally.sink, op, tested)
    return call.results(tally, room)[0]


def partition(
    x: Any,
    cond: Any,
    second_cond: Any = None,
    *,
    out: Any = None,
    out_count: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, ...]:
    """`(passed, rest)`, both in order, for a `cond` as in `select`. `second_cond` splits the rest again, into three.

    Waits for their lengths, unless those of all but the rest are to go to `out_count`, a pair for three parts.
    """
    conds = [cond] if second_cond is None else [cond, second_cond]
    source, flags = Input(x), list(map(_flags, conds))
    take_together(count, items=source, **dict(zip(("flags", "second flags"), flags, strict=False)))
    call = CountedCall([source, *flags], out_count, count, device, stream)
    tested, ops = _tests(call, conds, flags)
    names = ("passed", "rest") if second_cond is None else ("first", "second", "rest")
    rooms = [call.room(each, source, source.type) for each in outputs(out, *names)]
    counters = (
        [out_count] * len(conds) if call.waits or second_cond is None else pair(out_count, "out_count", "first, second")
    )
    tallies = list(map(call.tally, counters))
    second = () if second_cond is None else (ops[1], rooms[1].sink, tallies[1].sink)
    call.run(_native.PARTITION, source.items, rooms[0].sink, tallies[0].sink, ops[0], tested, rooms[-1].sink, *second)
    if not call.waits:
        return tuple(room.out for room in rooms)
    lengths, total = [call.number(tally.out) for tally in tallies], source.items.length
    if operands.is_counter(count):
        total = min(max(number_in(count), 0), total)
    return tuple(map(call.cut, rooms, [*lengths, total - sum(lengths)]))


def find(
    x: Any,
    cond: Any = None,
    *,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The position in C order of the first item that passes `cond`, or is not zero, as a 0-d int64 array; else -1."""
    source = Input(x)
    source.take(count)
    call = Call([source], count, device, stream)
    op = None if cond is None else condition(cond, source.type, call.device)
    call.reach(op)
    out, sink = call.output(NEW if out is None else out, (), I64, source)
    call.run(_native.FIND, source.items, sink, op)
    return out


def unique_consecutive(
    x: Any,
    *,
    values: Any = None,
    equal: Any = None,
    out: Any = None,
    out_count: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The first item of each run of equal neighbours; with `values`, `(items, values)`. `numpy.unique` sorts first.

    Waits for the length of the result, unless that is to go to `out_count`.
    """
    keys, carried = Input(x), None if values is None else Input(values)
    take_together(count, items=keys, values=carried)
    call = CountedCall([keys, carried], out_count, count, device, stream)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    outs = outputs(out, *("items", "values")[: len(call.inputs)])
    rooms = [call.room(each, source, source.type) for each, source in zip(outs, call.inputs, strict=True)]
    tally = call.tally(out_count)
    moved = (None, None) if carried is None else (carried.items, rooms[1].sink)
    call.run(_native.UNIQUE, keys.items, rooms[0].sink, tally.sink, *moved, same)
    results = call.results(tally, *rooms)
    return results[0] if carried is None else results


def run_length_encode(
    x: Any,
    *,
    equal: Any = None,
    out: Any = None,
    out_count: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, ...]:
    """`(items, lengths)` of the runs of equal neighbours, which `repeat` undoes. `dtype` is that of the lengths.

    Waits for the number of runs, unless that is to go to `out_count`.
    """
    keys = Input(x)
    keys.take(count)
    call = CountedCall([keys], out_count, count, device, stream)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    outs = outputs(out, "items", "lengths")
    items, lengths = call.room(outs[0], keys, keys.type), call.room(outs[1], keys, I64, dtype)
    tally = call.tally(out_count)
    call.run(_native.RUN_LENGTH_ENCODE, keys.items, items.sink, tally.sink, lengths.sink, same)
    return call.results(tally, items, lengths)
