"""The backward passes of rolling folds, whose work does not grow with the window."""

from __future__ import annotations

from functools import cached_property
from math import prod
from typing import Any

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.folds import scan
from warpfold._algorithms.rolling import rolling
from warpfold._algorithms.searches import lower_bound
from warpfold._arrays.layout import Shape
from warpfold._calls.trial import associative
from warpfold._gradients import scans, trees
from warpfold._gradients.backward import INEXACT, REALS, Ops, is_array, positions, shape_of, type_of
from warpfold._gradients.spans import Lines, Numbered, Segments, Spans, padded
from warpfold._operators.derivatives import pullback
from warpfold._runtime.tuples import NamedTuple


class Rolling(NamedTuple):
    """The lists have an entry for each leaf of an item, whose structure is `like`."""

    f: Any
    like: Any
    x: list[Any]
    item_shapes: list[Shape]
    init: list[Any] | None
    passes: Any


def _skipping(f: Any) -> Any:
    """`f` on pairs of an item and whether there is one."""
    return lambda a, b: ((f(a[0], b[0]), True) if a[1] else b) if b[1] else a


class Windows(Spans):
    """`times`, if there are any, has the items' shape."""

    def __init__(
        self, ops: Ops, shape: Shape, like: Any, axis: int, segments: Segments | None, window: Any, times: Any
    ) -> None:
        super().__init__(ops, shape, like)
        self.axis, self.segments, self.window, self.times = axis, segments, window, times
        self.cutting = {"axis": axis} if segments is None else segments.cutting

    def _times_for(self, values: Any) -> Any:
        whole = shape_of(trees.leaves(values)[0])
        return (
            None
            if self.times is None
            else self.ops.broadcast_to(padded(self.times, len(whole) - len(self.shape)), whole)
        )

    def fold(self, values: Any, op: Any, init: Any = None, **options: Any) -> Any:
        return rolling(values, self.window, op, times=self._times_for(values), init=init, **self.cutting, **options)

    def transposed(self, values: Any, op: Any, init: Any) -> Any:
        """The windows of the mirror image."""

        def flipped(tree: Any) -> Any:
            return trees.nested(tree, (self.ops.flip(each, self.axis) for each in trees.leaves(tree)))

        times, offsets = self._times_for(values), None
        if times is not None:
            kind = type_of(times)
            times = flipped(transform((lambda t: -t) if kind in REALS else (lambda t: ~t), times, dtype=kind))
        if self.segments is not None:
            values = trees.nested(values, map(self.sum_for_start, trees.leaves(values)))
            offsets = _offsets_of_runs(self.ops, flipped(self.segments.numbers))
        return flipped(rolling(flipped(values), self.window, op, self.axis, times=times, offsets=offsets))

    def sum_for_start(self, values: Any) -> Any:
        """Only leaves out what lies in no segment, since `init` is one value."""
        if self.segments is None:
            return values
        numbers = padded(self.segments.numbers, len(shape_of(values)) - 1)
        return transform(lambda v, number: v if number >= 0 else 0, values, numbers)

    @cached_property
    def _flat(self) -> tuple[int, ...]:
        return (*self.shape[: self.axis], *self.shape[self.axis + 1 :], self.shape[self.axis])

    def _flattened(self, values: Any, item: Shape = ()) -> Any:
        """Line after line."""
        whole = self.ops.moveaxis(self.ops.broadcast_to(values, self.shape + item), self.axis, len(self.shape) - 1)
        return whole.reshape((prod(self.shape), *item))

    def _restored(self, values: Any) -> Any:
        return self.ops.moveaxis(values.reshape(self._flat + shape_of(values)[1:]), len(self.shape) - 1, self.axis)

    def _starts(self) -> Any:
        """The flat place of each window's first item. A window outside the segments is its own item."""
        places = self._restored(positions(self.ops, (prod(self.shape),), self.like))
        starts = self.fold(places, "min")
        if self.segments is not None:
            starts = transform(lambda s, own, k: s if k >= 0 else own, starts, places, self.segments.numbers)
        return self._flattened(starts)

    def _blocks(self, starts: Any) -> Any:
        """Numbers blocks such that each window is a prefix of one, after a suffix of the one before.

        An item's number is 1 more than that of the item before its window. Pointer jumping counts those steps.
        """
        kind = type_of(starts)
        links, depths = transform(lambda start: (start - 1, 1), starts, dtype=(kind, kind))
        least = (
            1 if self.times is not None or self.segments is not None else max(min(self.window, self._flat[-1]) // 2, 1)
        )
        for _ in range((int(prod(self.shape)) // least).bit_length()):
            links, depths = _jumped(links, depths)
        return depths

    def gradients(self, call: Rolling, cotangents: list[Any], wanted: scans.Wanted) -> tuple[list[Any], ...]:
        """Those of `x` and of `init`, and pairs of a captured array and a part of its gradient.

        The results are computed anew as van Herk does: from a scan of each block in each direction, and a transform
        that joins a suffix to a prefix. Then those three steps are taken back.
        """
        ops, f, count = self.ops, _skipping(call.f), prod(self.shape)
        if not count:
            return [None] * len(wanted.x), [None] * len(wanted.init), []
        starts, places = self._starts(), positions(ops, (count,), self.like)
        blocks = self._blocks(starts)
        segments = Segments(ops, count, self.like, _offsets_of_runs(ops, blocks), None)
        ahead, behind = (Lines(ops, (count,), self.like, 0, segments, reverse, False) for reverse in (False, True))
        # Where a window has no suffix, this is -1.
        sources = transform(lambda s, own: s if blocks[s] != own else -1, starts, blocks, dtype=type_of(starts))
        suffix_of = Numbered(ops, self.like, sources, count, drops=True)

        passes = self._flattened(call.passes) if call.passes is not None else places
        passes = transform((lambda _: True) if call.passes is None else (lambda v: bool(v)), passes)
        x = [
            self._flattened(each, item) if is_array(each) else transform(lambda _, v: v, places, each)
            for each, item in zip(call.x, call.item_shapes, strict=True)
        ]
        like, x, ndims = (call.like, 0), [*x, passes], [*map(len, call.item_shapes), 0]
        operators = (ahead, associative(f)), (behind, associative(lambda a, b: f(b, a)))
        options = {"item_ndim": trees.nested(like, ndims)}
        prefixes, suffixes = (trees.leaves(lines.fold(trees.nested(like, x), op, **options)) for lines, op in operators)

        seeds = [
            None if each is None else self._flattened(self.sum_for_start(each), item)
            for each, item in zip(cotangents, call.item_shapes, strict=True)
        ]
        lefts = list(map(suffix_of.spread, suffixes))
        of_init, of_left, of_right, of_captured = _join_gradients(call, wanted, lefts, prefixes, seeds, ndims)
        of_left = [None if each is None else suffix_of.fold(each, "add") for each in of_left]
        parts = list(zip(wanted.captured, of_captured, strict=True))
        halves, rest = [], wanted._replace(init=())
        for (lines, op), y, own in zip(operators, (prefixes, suffixes), (of_right, of_left), strict=True):
            if not any(rest):
                return [], of_init, parts
            of_x, _, own_captured = scans.scan_gradients(scans.Scan(op, like, x, y, None, None, lines), own, rest)
            halves.append(of_x)
            parts += zip(wanted.captured, own_captured, strict=True)
        return [self._restored(transform("add", *pair)) for pair in zip(*halves, strict=True)], of_init, parts


def _jumped(links: Any, depths: Any) -> Any:
    def jump(link: int, depth: int) -> tuple[int, int]:
        return (link, depth) if link < 0 else (links[link], depth + depths[link])

    return transform(jump, links, depths, dtype=(type_of(links),) * 2)


def _offsets_of_runs(ops: Ops, numbers: Any) -> Any:
    """Of equal neighbours, followed by empty segments, so that the shape is known."""
    places = ops.arange(numbers.shape[0] + 1, numbers)
    kind = type_of(places)
    heads = transform(lambda i: i > 0 and numbers[i] != numbers[i - 1], places[:-1])
    return lower_bound(scan(heads, dtype=kind), places)


def _join_gradients(
    call: Rolling, wanted: scans.Wanted, lefts: list[Any], rights: list[Any], seeds: list[Any], ndims: list[int]
) -> tuple[list[Any], ...]:
    """Of `init`, the suffixes, the prefixes and the captured arrays, in each window. The lists end with the flags."""
    f, pair, packing = _skipping(call.f), (call.like, 0), trees.Packing()
    init = None if call.init is None else packing.add(call.like, call.init, ndims[:-1])
    template = (
        init,
        packing.add(pair, lefts, ndims),
        packing.add(pair, rights, ndims),
        packing.add(call.like, seeds, ndims[:-1]),
    )

    def window(init: Any, left: Any, right: Any) -> Any:
        return (f(left, right) if init is None else f((init, True), f(left, right)))[0]

    where = trees.paths(call.like)
    inexact = [k for k in range(len(where)) if type_of(rights[k]) in INEXACT]
    groups: list[list[trees.Path]] = [
        [(0, *where[k]) for k in wanted.init],
        [(1, 0, *where[k]) for k in inexact],
        [(2, 0, *where[k]) for k in inexact],
        [(3 + k,) for k in range(len(wanted.captured))],
    ]
    back, arrange = pullback(window, wanted.captured), trees.arranger(template)
    pick = trees.picker(tuple(path for group in groups for path in group))
    made = iter(transform(lambda *v: pick(back(*arrange(v))), *packing.values, item_ndim=tuple(packing.tags)))
    of_init, *sides, of_captured = ([next(made) for _ in group] for group in groups)
    of_left, of_right = (
        [side[inexact.index(k)] if k in inexact else None for k in range(len(ndims))] for side in sides
    )
    return of_init, of_left, of_right, of_captured
