"""The backward passes of sums, means, variances and choices of one item, over any spans."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from warpfold._algorithms.elementwise import transform
from warpfold._calls.promotion import computing
from warpfold._calls.trial import associative
from warpfold._gradients.backward import positions, shape_of, type_of
from warpfold._gradients.spans import Spans
from warpfold._runtime.tuples import NamedTuple


class Column(NamedTuple):
    """One array of a fold. `x`, `passes` and `init` broadcast to the `shape`, which has any further axes."""

    spans: Spans
    shape: tuple[int, ...]
    x: Any
    passes: Any
    init: Any
    cotangent: Any

    def whole(self, values: Any) -> Any:
        return values if shape_of(values) == self.shape else self.spans.ops.broadcast_to(values, self.shape)

    def masked(self, values: Any) -> Any:
        """A new array with 0 at the items that are skipped."""
        if self.passes is None:
            return values if shape_of(values) == self.shape else transform(lambda v: v, self.whole(values))
        return transform(lambda v, passes: v if passes else 0, self.whole(values), self.passes)

    def counts(self) -> Any:
        """Of the items in each result."""
        zero = self.spans.ops.zeros((), self.spans.ops.arange(0, self.cotangent))
        passes = self.whole(zero if self.passes is None else self.passes)
        ones = transform(
            (lambda _: 1) if self.passes is None else (lambda v: 1 if v else 0), passes, dtype=type_of(zero)
        )
        return self.spans.fold(ones, "add")


def _sum(column: Column) -> tuple[Any, Any]:
    return column.masked(column.spans.transposed(column.cotangent, "add", 0)), column.cotangent


def _shares(column: Column, of: Any) -> Any:
    """`of`, divided by the number of items in each result."""
    kind = computing(type_of(of))
    number = kind.dtype.type  # type: ignore[union-attr]
    return transform(lambda g, n: number(g) / number(n) if n else 0, of, column.counts(), dtype=kind)


def _mean(column: Column) -> tuple[Any, Any]:
    return column.masked(column.spans.transposed(_shares(column, column.cotangent), "add", 0)), None


def _pool(a: Any, b: Any) -> Any:
    """Of weighted means: the sum of the weights, one of the means, and the weighted sum of their distances from it.

    Distances keep the digits that a sum of the means themselves would lose.
    """
    if a[0] == 0 and a[2] == 0:
        return b
    return a[0] + b[0], a[1], a[2] + b[2] + (b[0] * (b[1] - a[1]) if b[0] != 0 else 0)


def _spread(column: Column, is_root: bool) -> tuple[Any, Any]:
    """The variance's slope in an item is `2 * (x - mean) / n`. That of its root is 0 where the items are all equal."""
    spans, x, cotangent = column.spans, column.whole(column.x), column.cotangent
    kind = computing(type_of(x))
    if is_root:
        roots = spans.fold(x, "std", where=column.passes, dtype=computing(type_of(cotangent)))
        cotangent = transform(lambda g, root: g / (2 * root) if root != 0 else 0, cotangent, roots)
    means = spans.fold(x, "mean", where=column.passes, dtype=kind)
    weighted = transform(
        lambda share, mean: (share, mean, mean - mean if share != 0 else 0), _shares(column, cotangent), means
    )
    pooled = spans.transposed(weighted, associative(_pool), (0, 0, 0))
    slopes = transform(lambda v, p: 2 * ((p[0] * (v - p[1]) if p[0] != 0 else 0) - p[2]), x, pooled)
    return column.masked(slopes), None


# Whether a later item takes the place of an earlier one. The first NaN is the least, and the greatest.
_REPLACES: dict[str, Callable[[Any, Any], bool]] = {
    "min": lambda later, earlier: not (later >= earlier or np.isnan(earlier)),
    "max": lambda later, earlier: not (later <= earlier or np.isnan(earlier)),
    "first": lambda later, earlier: False,
    "last": lambda later, earlier: True,
}


def _choice(column: Column, name: str) -> tuple[Any, Any]:
    """Each result is one item, the earliest of equal ones, or else `init`. Places count from 1, and 0 is none."""
    spans, replaces, cotangent = column.spans, _REPLACES[name], column.cotangent
    places = positions(spans.ops, column.shape, cotangent)
    passes = True if column.passes is None else column.passes
    places = transform(lambda place, passes: place + 1 if passes else 0, places, passes, dtype=type_of(places))
    choose = associative(lambda a, b: b if b[1] != 0 and (a[1] == 0 or replaces(b[0], a[0])) else a)
    values, winners = spans.fold((column.whole(column.x), places), choose, (0, 0))
    if column.init is None:
        return spans.to_winners(cotangent, winners, column.shape), None
    winners = transform(lambda v, place, init: place if replaces(v, init) else 0, values, winners, column.init)
    of_init = transform(lambda g, place: g if place == 0 else 0, cotangent, winners)
    return spans.to_winners(cotangent, winners, column.shape), of_init


NAMES = ("add", "mean", "var", "std", *_REPLACES)


def gradients(name: str, column: Column) -> tuple[Any, Any]:
    """That of `x`, and that of `init` at each result."""
    if name in _REPLACES:
        return _choice(column, name)
    if name in ("var", "std"):
        return _spread(column, name == "std")
    return _sum(column) if name == "add" else _mean(column)
