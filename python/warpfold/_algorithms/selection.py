"""Picking items out: by a condition, or as the first of each run."""

from __future__ import annotations

import sys
from typing import Any

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64
from warpfold._calls import arguments
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    AnyArray,
    Count,
    Device,
    DType,
    Integer,
    Offsets,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import pair
from warpfold._calls.call import NEW, Call, Fields, outputs
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input, take_together
from warpfold._calls.rows import take_rows
from warpfold._calls.segments import Cut, is_cut
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Op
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
        tested, kind = _native.zip(*[each.items for each in given]), item_types.tuple_of(each.type for each in given)
        conds = list(_MEMBERS)
    else:
        raise TypeError("cond and second_cond must both be operators, or both be flags")
    ops: list[Op | None] = [condition(cond, kind, call.device) for cond in conds]
    call.reach(*ops)
    return tested, ops


def _total(count: Array, capacity: int) -> int:
    """Waits for the number of items that a count in an array stands for."""
    number = int.from_bytes(count.read(), sys.byteorder, signed=count.type.kind[0] == "i")
    return min(max(number, 0), capacity)


def _select_in_segments(call: Call, cut: Cut, out: Any, out_count: Any, **test: Any) -> tuple[Any, Any]:
    if cut.offsets is None or cut.number is None:
        raise TypeError("select needs one array of offsets, not (begins, ends): gather the ranges first")
    source, counting = call.inputs[0], Counting(call, out_count)
    out_items, out_offsets = outputs(out, "items", "offsets")
    room = counting.room(out_items, source, source.type, capacity=cut.shape[0], row_shape=cut.rows.shape)
    tally = counting.tally(out_count)
    new_offsets, sink = call.output(out_offsets, (cut.number + 1,), I64, source)
    cut.run(_native.SEGMENTED_SELECT, out=room.sink, out_offsets=sink, out_count=tally.sink, **test)
    return counting.results(tally, room)[0], new_offsets


@algorithm
def select(
    call: Call,
    x: Source,
    cond: Operator | AnyArray | IteratorBase,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The items of `x` that pass `cond`, in order: an operator, or flags in the shape of `x`. `out=x` works in place.

    With `offsets`, `(items, new_offsets)` of the segments. Flags in the shape of the first axes of `x` pick rows.
    Waits for the length of the result, unless that is to go to `out_count`.
    """
    source, flags = Input(x), _flags(cond)
    rows = take_rows(count, flags, source, items=source, flags=flags)
    call.open([source, flags], count, device, stream)
    tested, (op,) = _tests(call, [cond], [flags])
    if is_cut(source.source, source.shape, cutting := (None, offsets, num_segments)):
        if flags is not None and rows.shape and len(flags.whole_shape()) > 1:
            raise ValueError(f"offsets need 1-D flags, but they have the shape {flags.whole_shape()}")
        return _select_in_segments(call, Cut(call, cutting, NEW, rows=rows), out, out_count, cond=op, flags=tested)
    counting = Counting(call, out_count)
    length = (flags if flags is not None and rows.shape else source).items.length
    room = counting.room(NEW if out is None else out, source, source.type, capacity=length, row_shape=rows.shape)
    tally = counting.tally(out_count)
    moved = {"in_": rows.read(source, length), "out": rows.written(room.sink, length), "row_length": rows.field()}
    call.run(_native.SELECT, cond=op, flags=tested, out_count=tally.sink, **moved)
    return counting.results(tally, room)[0]


@algorithm
def partition(
    call: Call,
    x: Source,
    cond: Operator | AnyArray | IteratorBase,
    second_cond: Operator | AnyArray | IteratorBase | None = None,
    *,
    out: Sink | None = None,
    out_count: AnyArray | tuple[AnyArray, AnyArray] | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, ...]:
    """`(passed, rest)`, both in order, for a `cond` as in `select`. `second_cond` splits the rest again, into three.

    Waits for their lengths, unless those of all but the rest are to go to `out_count`, a pair for three parts.
    """
    conds = [cond] if second_cond is None else [cond, second_cond]
    source, flags = Input(x), list(map(_flags, conds))
    take_together(count, items=source, **dict(zip(("flags", "second flags"), flags, strict=False)))
    call.open([source, *flags], count, device, stream)
    counting = Counting(call, out_count)
    tested, ops = _tests(call, conds, flags)
    names = ("passed", "rest") if second_cond is None else ("first", "second", "rest")
    rooms = [counting.room(each, source, source.type) for each in outputs(out, *names)]
    is_pair = second_cond is not None and not counting.waits
    tallies = list(
        map(counting.tally, pair(out_count, "out_count", "first, second") if is_pair else [out_count] * len(conds))
    )
    fields: Fields = {"cond": ops[0], "out": rooms[0].sink, "out_count": tallies[0].sink}
    if second_cond is not None:
        fields |= {"second_cond": ops[1], "out_second": rooms[1].sink, "out_second_count": tallies[1].sink}
    call.run(_native.PARTITION, in_=source.items, flags=tested, out_rest=rooms[-1].sink, **fields)
    if not counting.waits:
        return tuple(counting.cut(room, None) for room in rooms)
    lengths, rest = list(map(counting.number, tallies)), source.items.length
    if arguments.is_counter(count):
        rest = call.trace.effect(_total, Array(count), rest, stand_in=0)
    for length in lengths:
        rest -= length
    return tuple(map(counting.cut, rooms, [*lengths, rest]))


@algorithm
def find(
    call: Call,
    x: Source,
    cond: Operator | None = None,
    *,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The position in C order of the first item that passes `cond`, or is not zero, as a 0-d int64 array; else -1."""
    source = Input(x)
    source.take(count)
    call.open([source], count, device, stream)
    op = None if cond is None else condition(cond, source.type, call.device)
    call.reach(op)
    result, sink = call.output(NEW if out is None else out, (), I64, source)
    call.run(_native.FIND, in_=source.items, cond=op, out_index=sink)
    return result


@algorithm
def unique_consecutive(
    call: Call,
    x: Source,
    *,
    values: Source | None = None,
    equal: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The first item of each run of equal neighbours; with `values`, `(items, values)`. `unique` sorts first.

    Waits for the length of the result, unless that is to go to `out_count`.
    """
    keys, carried = Input(x), None if values is None else Input(values)
    take_together(count, items=keys, values=carried)
    call.open([keys, carried], count, device, stream)
    counting = Counting(call, out_count)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    outs = outputs(out, *("items", "values")[: len(call.inputs)])
    rooms = [counting.room(each, source, source.type) for each, source in zip(outs, call.inputs, strict=True)]
    tally = counting.tally(out_count)
    moved = {} if carried is None else {"in_values": carried.items, "out_values": rooms[1].sink}
    call.run(_native.UNIQUE, in_=keys.items, equal=same, out=rooms[0].sink, out_count=tally.sink, **moved)
    results = counting.results(tally, *rooms)
    return results[0] if carried is None else results


@algorithm
def run_length_encode(
    call: Call,
    x: Source,
    *,
    equal: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(items, lengths)` of the runs of equal neighbours, which `repeat` undoes. `dtype` is that of the lengths.

    Waits for the number of runs, unless that is to go to `out_count`.
    """
    keys = Input(x)
    keys.take(count)
    call.open([keys], count, device, stream)
    counting = Counting(call, out_count)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    outs = outputs(out, "items", "lengths")
    items, lengths = counting.room(outs[0], keys, keys.type), counting.room(outs[1], keys, I64, dtype)
    tally = counting.tally(out_count)
    call.run(
        _native.RUN_LENGTH_ENCODE,
        in_=keys.items,
        equal=same,
        out=items.sink,
        out_lengths=lengths.sink,
        out_count=tally.sink,
    )
    firsts, run_lengths = counting.results(tally, items, lengths)
    return firsts, run_lengths
