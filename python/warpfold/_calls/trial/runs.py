"""Chooses runs of operands that a fold would combine: none past the count, and none from different groups."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice, pairwise
from typing import Any

import numpy as np

from warpfold._arrays import host_values
from warpfold._arrays.item_types import BOOL, Type
from warpfold._arrays.layout import Shape
from warpfold._calls import arguments, promotion
from warpfold._calls.trial.folds import Bins, Fold, Keys, Offsets, Passing, Rows
from warpfold._calls.trial.functions import OnHost
from warpfold._calls.trial.items import Positions, Reader, Unreadable
from warpfold._calls.trial.leaves import Columns, Value, converted, decode, leaves_of, rows_of
from warpfold._iterators import operands
from warpfold._iterators.operands import Operand
from warpfold._native import Array
from warpfold._operators.binding import COperator, RawOp
from warpfold._runtime.tuples import NamedTuple

_RUN_LENGTH = 16
_MOST_ITEMS = 3 * _RUN_LENGTH
_MOST_RARE = 8
_MOST_DISTINCT = 512
_MOST_TESTED = 1024  # for whether they are skipped
_SEARCHED_ITEMS = 1 << 14  # for rare ones, and for one that differs where a run has only equal ones
# How many offsets or keys to look at, until some group has enough items. Only arrays get past the first.
_WINDOWS = (1 << 8, 1 << 13, 1 << 18)


class Group(NamedTuple):
    number: int  # of its initial value
    positions: Sequence[int]


def _first(reader: Reader, operand: Operand, length: int) -> Columns:
    return reader.read(operand, operands.shape_of(operand), np.arange(length))


def _positions_over(shape: Shape, axes: Sequence[int], numbers: Positions) -> list[int]:
    """In C order, of the items that loops over `axes` meet at these turns."""
    indices = np.unravel_index(numbers, [shape[axis] for axis in axes]) if axes else ()
    terms = (index * math.prod(shape[axis + 1 :]) for index, axis in zip(indices, axes, strict=True))
    return list(map(int, sum(terms, np.zeros_like(numbers))))


def _in_rows(rows: Rows, reader: Reader, length: int, window: int) -> list[Group]:
    shape, along = rows
    extent = math.prod(shape[axis] for axis in along)
    numbers = np.arange(0, length // extent, -(-length // extent // _RUN_LENGTH))
    firsts = _positions_over(shape, [axis for axis in range(len(shape)) if axis not in along], numbers)
    starts = zip(numbers.tolist(), firsts, strict=True)
    if len(along) == 1:
        step = math.prod(shape[along[0] + 1 :])
        return [Group(number, range(first, first + extent * step, step)) for number, first in starts]
    leading = _positions_over(shape, along, np.arange(min(extent, window)))
    return [Group(number, [first + each for each in leading]) for number, first in starts]


def _in_offsets(offsets: Offsets, reader: Reader, length: int, window: int) -> list[Group]:
    number = min(offsets.segments, window)
    if not number:
        return []
    sides = [_first(reader, side, number + 2 - len(offsets.sides))[0].astype(np.int64) for side in offsets.sides]
    begins, ends = sides[0][:number].clip(0, length), sides[-1][-number:].clip(0, length)
    longest = np.argsort(begins - ends, kind="stable")[:_RUN_LENGTH].tolist()
    return [Group(each, range(begins[each], ends[each])) for each in longest]


def _longest(order: Positions, differs: Positions) -> list[Group]:
    """Cuts `order` wherever an entry differs from the next."""
    cuts = np.concatenate([[0], np.flatnonzero(differs) + 1, [len(order)]])
    longest = np.argsort(-np.diff(cuts), kind="stable")[:_RUN_LENGTH]
    return [Group(0, order[cuts[each] : cuts[each + 1]].tolist()) for each in longest]


def _differs(columns: Columns) -> Positions:
    return np.asarray(np.logical_or.reduce([column[1:] != column[:-1] for column in columns]))


def _in_keys(keys: Keys, reader: Reader, length: int, window: int) -> list[Group]:
    order = np.arange(min(length, window))
    columns = _first(reader, keys.keys, len(order))
    if keys.equal is not None and window == _WINDOWS[0]:
        equal = OnHost(keys.equal, (keys.type, keys.type), BOOL, reader)
        with equal.watching():
            differs = np.array([equal(*pair) != (True,) for pair in pairwise(rows_of(columns))], bool)
        if not equal.has_failed:
            return _longest(order, differs)
    return _longest(order, _differs(columns))


def _in_bins(bins: Bins, reader: Reader, length: int, window: int) -> list[Group]:
    columns = _first(reader, bins.keys, min(length, window))
    columns = [column.astype(complex) if column.dtype == object else column for column in columns]
    order = np.lexsort(columns)
    if bins.size is not None:
        order = order[(columns[0].real[order] >= 0) & (columns[0].real[order] < bins.size)]
    return _longest(order, _differs([column[order] for column in columns]))


_FINDERS: dict[type, Callable[..., list[Group]]] = {
    Rows: _in_rows,
    Offsets: _in_offsets,
    Keys: _in_keys,
    Bins: _in_bins,
}


def _whole_groups(fold: Fold, reader: Reader) -> list[Group]:
    length = fold.length
    if arguments.is_counter(fold.count):
        length = min(length, int(_first(reader, Array(fold.count), 1)[0][0]))
    if length <= 0:
        return []
    if fold.groups is None:
        return [Group(0, range(length))]
    is_slow = not isinstance(fold.groups, Rows) and operands.has_order(_labels(fold.groups))
    for window in _WINDOWS[: 1 if is_slow else None]:
        groups = _FINDERS[type(fold.groups)](fold.groups, reader, length, window)
        if sum(max(len(group.positions) - 2, 0) for group in groups) >= _RUN_LENGTH or window >= length:
            break
    return groups if fold.row_length == 1 else _in_columns(groups, fold.row_length)


def _in_columns(groups: list[Group], row_length: int) -> list[Group]:
    """The items of groups of rows, in a few of their columns."""

    def column_of(rows: Sequence[int], column: int) -> Sequence[int]:
        if isinstance(rows, range):
            return range(rows.start * row_length + column, rows.stop * row_length, row_length)
        return [row * row_length + column for row in rows]

    columns = range(0, row_length, -(-row_length // _RUN_LENGTH)) if row_length else ()
    return [Group(number * row_length + each, column_of(rows, each)) for number, rows in groups for each in columns]


def _passes(fold: Fold, passing: Passing, reader: Reader, positions: Sequence[int]) -> list[bool]:
    if passing.flags is not None:
        if passing.cond is None:
            step = fold.row_length if isinstance(fold.groups, Bins) else 1  # such a mask is of whole rows
            return list(reader.read(passing.flags, passing.shape, np.asarray(positions, np.int64) // step)[0] != 0)
        fold = fold._replace(source=passing.flags)
    kind = operands.read(fold.source, operands.shape_of(fold.source))[1]
    if isinstance(passing.cond, (COperator, RawOp)):  # only a kernel could tell
        raise Unreadable
    return [each == (True,) for each in reader.applied(passing.cond, kind, BOOL, _read_whole(fold, reader, positions))]


def _groups(fold: Fold, reader: Reader) -> list[Group]:
    """With only the items that enter the fold; if any are skipped, those among the first of each group."""
    groups = _whole_groups(fold, reader)
    if fold.passing is None:
        return groups
    passed: list[Group] = []
    for number, positions in groups:
        most = _MOST_TESTED // len(groups)
        tested = positions[-most:] if fold.reverse else positions[:most]
        if tested:
            passed.append(Group(number, list(compress(tested, _passes(fold, fold.passing, reader, tested)))))
    return passed


def _labels(groups: Offsets | Keys | Bins) -> Operand:
    return tuple(groups.sides) if isinstance(groups, Offsets) else groups.keys


def _stretches(fold: Fold, groups: list[Group]) -> Iterator[tuple[int | None, Sequence[int]]]:
    """A group from its start, with its number, and a long one also from its middle and from near its end."""
    for number, positions in groups:
        positions = positions[::-1] if fold.reverse else positions
        yield number, positions
        if len(positions) > _RUN_LENGTH:
            yield None, positions[(len(positions) - _RUN_LENGTH) // 2 :]
            yield None, positions[-max(min(len(positions) // 4, _SEARCHED_ITEMS), _RUN_LENGTH) :]


def _read_whole(fold: Fold, reader: Reader, positions: Sequence[int]) -> Columns:
    array = np.arange(positions.start, positions.stop, positions.step) if isinstance(positions, range) else positions
    return reader.read(fold.source, operands.shape_of(fold.source), np.asarray(array, np.int64))


def _read(fold: Fold, reader: Reader, positions: Sequence[int]) -> Columns:
    """What the operator takes of the items."""
    columns = _read_whole(fold, reader, positions)
    if fold.member is None:
        return columns
    members = operands.read(fold.source, operands.shape_of(fold.source))[1].members
    *before, own = (len(leaves_of(kind)) for kind in members[: fold.member + 1])
    return columns[sum(before) :][:own]


def _is_dense(source: Operand) -> bool:
    """Whether many items cost no more copies than a few."""
    if operands.has_order(source):
        return False
    return all(
        array.flat() is not None and array.strides[-1:] in ((), (array.type.size,)) for array in operands.arrays(source)
    )


def _can_search(fold: Fold, positions: Sequence[int]) -> bool:
    """Whether that takes one copy."""
    return isinstance(positions, range) and abs(positions.step) == 1 and _is_dense(fold.source)


def _first_change(fold: Fold, reader: Reader, positions: Sequence[int]) -> int:
    """In sparse data; 0 if it finds none."""
    if not _can_search(fold, positions):
        return 0
    return int(_differs(_read(fold, reader, positions[:_SEARCHED_ITEMS])).argmax())


def _window(fold: Fold, reader: Reader, groups: list[Group]) -> Columns | None:
    """Many items from the start of the first group, which is the longest."""
    _, positions = next(_stretches(fold, groups), (None, ()))
    if len(positions) < 3 or not _can_search(fold, positions):
        return None
    return _read(fold, reader, positions[:_SEARCHED_ITEMS])


def _triples_from(fold: Fold, window: Columns, firsts: Iterable[int]) -> list[list[Value]]:
    inside = (first for first in firsts if 0 <= first <= len(window[0]) - 3)
    runs = (rows_of([column[first : first + 3] for column in window]) for first in inside)
    return [[_as_held(value, fold.held) for value in run] for run in runs]


def _rare_triples(fold: Fold, window: Columns) -> list[list[Value]]:
    """A sample mostly misses the items that an operator treats apart: NaNs, and those beyond some threshold."""
    is_nan = np.logical_or.reduce([column != column for column in window])
    firsts = np.flatnonzero(~is_nan[:-2] & is_nan[1:-1] & ~is_nan[2:])[:_MOST_RARE].tolist()
    numbers = np.flatnonzero(~is_nan)
    for column in window[:_MOST_RARE] if len(numbers) else ():
        for extreme in (column[numbers].argmin(), column[numbers].argmax()):
            firsts += (numbers[extreme] - 1, numbers[extreme] - 2)
    return _triples_from(fold, window, firsts)


def draw_distinct(fold: Fold, reader: Reader) -> list[list[Value]]:
    """Triples that end in as many different items as can be tried in a few milliseconds."""
    window = _window(fold, reader, _groups(fold, reader))
    if window is None:
        return []
    firsts = {item: first for first, item in enumerate(rows_of([column[2:] for column in window]))}
    return _triples_from(fold, window, islice(firsts.values(), _MOST_DISTINCT))


def _init(fold: Fold, reader: Reader, init: Any, kind: Type, number: int) -> Value:
    if fold.any_order and isinstance(init, np.ndarray):
        init = init.flat[0]
    if promotion.is_one_host_value(init, kind):
        return rows_of(decode(kind, host_values.pack(kind, init)))[0]
    if isinstance(init, tuple):
        members = zip(init, kind.fields, strict=True)
        return sum((_init(fold, reader, member, field.type, number) for member, field in members), ())
    array = Array(init)
    shape = array.shape if array.size == 1 or fold.any_order else fold.init_shape
    return rows_of(reader.read(array, shape, np.array([number if shape is fold.init_shape else 0])))[0]


def _as_held(value: Value, held: Type) -> Value:
    try:
        return converted(value, held)
    except (TypeError, ValueError, OverflowError):
        raise Unreadable from None


def draw(fold: Fold, reader: Reader) -> list[list[Value]]:
    runs: list[list[Value]] = []
    groups = _groups(fold, reader)
    for number, positions in _stretches(fold, groups):
        if len(positions) + (number is not None and fold.init is not None) < 3:
            continue
        run = rows_of(_read(fold, reader, positions[:_RUN_LENGTH]))
        if len(set(run)) == 1 and len(positions) > _RUN_LENGTH and (change := _first_change(fold, reader, positions)):
            number, run = None, rows_of(_read(fold, reader, positions[change - 1 :][:_RUN_LENGTH]))
        if number is not None and fold.init is not None:
            run.insert(0, _init(fold, reader, fold.init, fold.held, number))
        runs.append([_as_held(value, fold.held) for value in run])
        if sum(map(len, runs)) >= _MOST_ITEMS:
            break
    window = _window(fold, reader, groups)
    return runs if window is None else runs + _rare_triples(fold, window)
