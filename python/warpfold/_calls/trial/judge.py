"""Compares op(op(a, b), c) with op(a, op(b, c)), and tells a wrong operator from rounding.

No fixed tolerance can: terms cancel, and one rounding may decide a branch, as in a sum modulo 1. So where the two
differ, the reals on the way are jittered by about one rounding of float32. A difference counts only if it is far larger
than any change that this causes.
"""

from __future__ import annotations

import cmath
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, Protocol

from warpfold._calls.trial.leaves import Value
from warpfold._runtime.tuples import NamedTuple

Triple = tuple[Value, Value, Value]

_JITTER = 2.0**-24
_MARGIN = 16
_JITTERED_RUNS = 16
_NEGLIGIBLE = 2.0**-40
_LARGEST_LABEL = 1024  # whole reals up to this may be keys or counts, and so are not jittered
_SMALL = 1 << 16
_ENOUGH_TRIPLES = 4
_MOST_EXAMPLES = 3


class Operator(Protocol):
    epsilon: float  # of the coarsest real that it has given
    overflows: int

    def __call__(self, *operands: Value) -> Value | None:
        """None if it raises."""


class Groupings(NamedTuple):
    pairs: tuple[Value, Value]  # op(a, b) and op(b, c)
    sides: tuple[Value, Value]


class Findings(NamedTuple):
    is_conclusive: bool
    counter_examples: list[tuple[Triple, tuple[Value, Value]]]
    ignores_right: bool  # whether every result was the left operand


def groupings(op: Operator, triple: Triple, disturb: Callable[[Value], Value] = tuple) -> Groupings | None:
    a, b, c = map(disturb, triple)
    ab, bc = op(a, b), op(b, c)
    if ab is None or bc is None:
        return None
    left, right = op(disturb(ab), c), op(a, disturb(bc))
    return None if left is None or right is None else Groupings((ab, bc), (left, right))


def _is_real(number: Any) -> bool:
    return isinstance(number, (float, complex))


def _jitterer(size: float) -> Callable[[Value], Value]:
    """The same numbers in every process."""
    shares = (step * step * 0.6180339887498949 % 2 - 1 for step in count(1))

    def jittered(number: Any) -> Any:
        if isinstance(number, complex):
            return complex(jittered(number.real), jittered(number.imag))
        if not isinstance(number, float) or (number.is_integer() and abs(number) <= _LARGEST_LABEL):
            return number
        return number * (1 + size * next(shares))

    return lambda value: tuple(map(jittered, value))


def has_nan(*values: Value) -> bool:
    return any(cmath.isnan(number) for value in values for number in value)


def _shows_nothing(triple: Triple, found: Groupings) -> bool:
    """A NaN does not, nor does an infinity that was not there at the start.

    But an operator that skips a NaN only on its right would also skip each partial result that starts with one.
    """
    a, b, c = triple
    if has_nan(a, c, found.pairs[0], *found.sides) or (has_nan(found.pairs[1]) and not has_nan(b)):
        return True
    given, computed = sum(triple, ()), sum(found.pairs + found.sides, ())
    return any(map(cmath.isinf, computed)) and not any(map(cmath.isinf, given))


def _gaps(op: Operator, found: Groupings) -> dict[int, Any]:
    """By leaf, the differences that rounding the results themselves does not explain."""
    share = _MARGIN * max(_JITTER, op.epsilon)
    gaps, rounding = {}, 0.0
    for leaf, (left, right) in enumerate(zip(*found.sides, strict=True)):
        if left == right:
            continue
        if _is_real(left) and abs(left - right) <= share * max(abs(left), abs(right)):
            rounding = max(rounding, abs(left - right))
        else:
            gaps[leaf] = abs(left - right)
    # In a compensated sum, one leaf takes up the rounding of another.
    return {leaf: gap for leaf, gap in gaps.items() if not _is_real(gap) or gap > 2 * rounding}


def _disagrees(op: Operator, triple: Triple, found: Groupings) -> bool:
    if found.sides[0] == found.sides[1] or not (gaps := _gaps(op, found)):
        return False
    if not any(map(_is_real, triple[0])):
        return True
    jitter, moves = _jitterer(max(_JITTER, 2 * op.epsilon)), set()
    for _ in range(_JITTERED_RUNS):
        if not gaps or (other := groupings(op, triple, jitter)) is None:
            return False
        for which, (side, moved) in enumerate(zip(found.sides, other.sides, strict=True)):
            gaps = {leaf: gap for leaf, gap in gaps.items() if gap > _MARGIN * abs(side[leaf] - moved[leaf])}
            moves |= {(which, leaf) for leaf in gaps if side[leaf] != moved[leaf]}
    # In (1 + a) * (1 + b) - 1, the rounding that swallows the jitter of a small a is as large as any beside 1.
    largest = max(abs(number) for number in sum(triple, ()) if _is_real(number) and not cmath.isnan(number))
    swallowed = max(_NEGLIGIBLE * min(max(largest, 1), _LARGEST_LABEL), _MARGIN * op.epsilon)
    return any(gap > swallowed or {(0, leaf), (1, leaf)} <= moves for leaf, gap in gaps.items())


def _triples(op: Operator, run: Sequence[Value]) -> Iterator[Triple]:
    """Neighbours, since some operators make sense only for those: items, then partial results of ever more of them."""
    while len(run) >= 3:
        yield from zip(run[::2], run[1::2], run[2::2], strict=False)
        totals = []
        for pair in zip(run[::2], run[1::2], strict=False):
            if (total := op(*pair)) is None:
                break
            totals.append(total)
        run = totals


def _is_small(triple: Triple) -> bool:
    """What wraps then is a difference of unsigned numbers."""
    return all(abs(number) < _SMALL for value in triple for number in value)


def examine(op: Operator, runs: Sequence[Sequence[Value]]) -> Findings:
    """Each run holds successive operands of one fold."""
    examples, telling, ignores_right = [], 0, True
    wrapped: list[tuple[Triple, tuple[Value, Value]] | None] = []
    for triple in (triple for run in runs for triple in _triples(op, run)):
        overflows = op.overflows
        found = groupings(op, triple)
        if found is None or _shows_nothing(triple, found):
            continue
        ignores_right &= found.pairs == triple[:2]
        has_wrapped = op.overflows > overflows and not _is_small(triple)
        example = (triple, found.sides) if _disagrees(op, triple, found) else None
        if has_wrapped:
            wrapped.append(example)
        elif example is not None:
            examples.append(example)
            if len(examples) == _MOST_EXAMPLES:
                break
        telling += len({*triple, *found.pairs}) > 1
    # An overflow can break a good operator now and then, but not every time, as with a hash such as 31 * a + b.
    if len(wrapped) >= _ENOUGH_TRIPLES and None not in wrapped:
        examples += filter(None, wrapped[:_MOST_EXAMPLES])
    return Findings(telling >= _ENOUGH_TRIPLES or bool(examples), examples, ignores_right)
