"""The backward pass of a scan by any operator."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, U8, Type
from warpfold._calls.promotion import computing
from warpfold._gradients import fused, trees
from warpfold._gradients.backward import COMPLEX, INEXACT, REALS, is_array, shape_of, type_of
from warpfold._gradients.fused import Function, scaled, zeros_like
from warpfold._gradients.spans import FIRST, INSIDE, LAST, Lines
from warpfold._operators.derivatives import jacobian_pattern, pullback
from warpfold._runtime.tuples import NamedTuple


class Scan(NamedTuple):
    """The lists have an entry for each leaf of an item, whose structure is `like`."""

    f: Function
    like: Any
    x: list[Any]
    y: list[Any]
    init: list[Any] | None  # broadcasts to the items
    passes: Any
    lines: Lines


class Wanted(NamedTuple):
    """The leaves of `x` and of `init`, by their places, and the arrays that the operator captures."""

    x: Sequence[int]
    init: Sequence[int] = ()
    captured: tuple[Any, ...] = ()


def _item_type(array: Any, rank: int) -> Type:
    shape = tuple(map(int, shape_of(array)[rank:]))  # compiled in, so not symbols
    return item_types.matrix(type_of(array), shape) if shape else type_of(array)


def _entry(kind: Type) -> Type:
    return kind.fields[0].type if kind.shape else kind


def _state_type(like: Any, kinds: list[Type]) -> Type:
    def build(tree: Any) -> Type:
        return item_types.tuple_of(map(build, tree)) if isinstance(tree, tuple) else tree

    return build(trees.nested(like, kinds))


def _live(f: Function | None, like: Any, kinds: list[Type], cotangents: list[Any]) -> list[int]:
    """The leaves of the state that a cotangent can reach."""
    inexact = [place for place, kind in enumerate(kinds) if _entry(kind) in INEXACT]
    live = {place for place in inexact if cotangents[place] is not None}
    if f is None or len(live) == len(inexact):
        return inexact
    owners = [place for place, kind in enumerate(kinds) for _ in range(prod(kind.shape) << (_entry(kind) in COMPLEX))]
    rows = jacobian_pattern(f, (_state_type(like, kinds),) * 2)
    links = {
        (i, j) for i, row in zip(owners, rows, strict=True) for j, entry in zip(owners, row, strict=False) if entry
    }
    while more := {j for i, j in links if i in live} - live:
        live |= more
    return sorted(live)


def _reader(arrange: Function, mode: str) -> Function:
    """Gives the operands of `_advancer`, whether the step is a first one, and the cotangent of its result."""

    def read(values: Any) -> Any:
        x, before, cotangent, init, passes, mark = arrange(values)
        is_first, is_last, is_active = values[-2], values[-1], True if passes is None else passes
        if mark is not None:
            is_first, is_last, is_active = mark & FIRST != 0, mark & LAST != 0, is_active and mark & INSIDE != 0
        is_bare = False
        if mode == "exclusive":  # where a step makes the next item's result
            is_active, cotangent = is_active and not is_last, zeros_like(cotangent) if is_last else cotangent
        elif init is None:
            is_bare = is_first
        elif is_first:
            before = init
        if mode == "total" and not is_last:
            cotangent = zeros_like(cotangent)
        return (before, x, is_active, is_bare), is_first, cotangent

    return read


def _advancer(f: Function) -> Function:
    def advance(before: Any, x: Any, is_active: Any, is_bare: Any) -> Any:
        return (x if is_bare else f(before, x)) if is_active else before

    return advance


@lru_cache(maxsize=64)
def _scaler(count: int) -> Function:
    """The `finish` of an affine stretch with `count` slopes besides that in the state."""
    if not count:
        return lambda stretch: ()
    others = _scaler(count - 1)
    return lambda stretch: others(stretch) + (scaled(stretch[2][count], stretch[1]),)  # noqa: RUF005


def scan_gradients(
    scan: Scan, cotangents: list[Any], wanted: Wanted, sketched: Function | None = None, is_total: bool = False
) -> tuple[Sequence[Any], ...]:
    """The gradients that are `wanted`: of `x` and the captured arrays at each item, and of `init` for each line.

    `sketched` is the operator as `Backward.sketched` has it. If the call `is_total`, only the last result of each line
    has a cotangent.
    """
    lines, like, rank = scan.lines, scan.like, len(scan.lines.shape)
    kinds = [computing(_item_type(each, rank)) for each in scan.y]
    live = _live(sketched, like, kinds, cotangents)
    live_kinds, where = [kinds[place] for place in live], trees.paths(like)
    seeds = [cotangents[place] for place in live]
    seeds = [
        ((0.0,) * prod(kind.shape) if kind.shape else 0.0) if seed is None else seed
        for seed, kind in zip(seeds, live_kinds, strict=True)
    ]
    packing = trees.Packing()
    x = packing.add(like, scan.x, kinds)
    init = None if scan.init is None or lines.exclusive else packing.add(like, scan.init, kinds)
    flags = packing.add_one(scan.passes, BOOL), packing.add_one(lines.marks, U8)
    if lines.exclusive:
        before, current = packing.add(like, scan.y, kinds), len(packing.values)
        cotangent = packing.add(tuple(live), seeds, live_kinds)
    else:
        cotangent, current = packing.add(tuple(live), seeds, live_kinds), len(packing.values)
        before = packing.add(like, scan.y, kinds)
    mode = "exclusive" if lines.exclusive else "total" if is_total else "inclusive"
    read = _reader(trees.arranger((x, before, cotangent, init, *flags)), mode)

    advance = _advancer(scan.f)
    back = pullback(advance, wanted.captured)
    place = trees.arranger(trees.nested(like, (live.index(k) if k in live else None for k in range(len(kinds)))))
    pick = trees.picker(tuple(where[k] for k in live))
    outputs = [(1, *where[k]) for k in wanted.x] + [(0, *where[k]) for k in wanted.init]
    gather = trees.picker((*outputs, *((4 + k,) for k in range(len(wanted.captured)))))
    made = [_item_type(scan.x[k], len(shape_of(scan.x[k])) - len(kinds[k].shape)) for k in wanted.x]
    made += [kinds[k] for k in wanted.init] + [computing(type_of(each)) for each in wanted.captured]

    if len(live) == 1 and live_kinds[0] in REALS and all(kind in REALS for kind in made):

        def step(values: Any) -> Any:
            operands, is_first, own = read(values)
            slopes = back(*operands, place((1,)))
            return (own[0], 0 if is_first else pick(slopes[0])[0]) + gather(slopes)  # noqa: RUF005

        monoid, finish = fused.affine_monoid(live_kinds[0]), _scaler(len(made))
    else:
        step, monoid = read, fused.general_monoid(scan.f, advance, place, pick)

        def finish(stretch: Any) -> Any:
            return gather(back(*stretch[0], place(stretch[2])))

    values, tags = tuple(packing.values), packing.tags
    item_ndim = tuple(len(kind.shape) if is_array(each) else 0 for each, kind in zip(values, tags, strict=True))
    operands, types = item_types.tuple_of([*tags, BOOL, BOOL]), item_types.tuple_of(made)
    gradients = fused._scan_of_steps(
        *(values[:current], values[current:], item_ndim, operands, step, monoid, finish, types),
        *(lines.axis, lines.reverse, lines.exclusive),
    )
    of_x, rest = gradients[: len(wanted.x)], gradients[len(wanted.x) :]
    of_init = [
        # The first result of an exclusive scan is `init` itself.
        lines.of_firsts(lambda a, b: a + b, whole, cotangents[k])
        if lines.exclusive and cotangents[k] is not None
        else lines.of_firsts(lambda v: v, whole)
        for k, whole in zip(wanted.init, rest, strict=False)
    ]
    return of_x, of_init, rest[len(wanted.init) :]
