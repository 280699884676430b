"""Which of two equal numbers counts as the greater in a derivative.

The first extreme of a pair gives a tie to its first operand. Every later kink of that pair takes the same side, so
kinks that cancel, as in `max(a, b) + log1p(exp(-abs(a - b)))`, give the true derivative.
"""

from __future__ import annotations

from collections.abc import Sequence

from warpfold._operators.translate.ir import Node
from warpfold._operators.translate.tape import REALS
from warpfold._runtime.tuples import NamedTuple


class Extreme(NamedTuple):
    is_maximum: bool
    operands: tuple[Node, ...]
    nans_for_first: tuple[int, ...]  # the operands whose NaN makes the first win


_CALLS = {"minimum": (False, 0), "maximum": (True, 0), "fmin": (False, 1), "fmax": (True, 1)}


def extreme_of(step: Node) -> Extreme | None:
    if step.op == "call" and step.detail in _CALLS:
        is_maximum, nan = _CALLS[step.detail]
        return Extreme(is_maximum, tuple(step.args), (nan,))
    if step.op == "select" and step.type in REALS:  # as Python's `min` and `max` are
        test, second, first = step.args
        if test.op in ("lt", "gt") and tuple(test.args) == (second, first):
            return Extreme(test.op == "gt", (first, second), (0, 1))
    return None


def uncast(node: Node) -> Node:
    """16-bit reals are widened and rounded between their steps."""
    while node.op == "cast":
        node = node.args[0]
    return node


def _pair(nodes: Sequence[Node]) -> frozenset[Node]:
    return frozenset(map(uncast, nodes))


class Ties:
    def __init__(self, steps: Sequence[Node]) -> None:
        extremes = filter(None, map(extreme_of, reversed(steps)))
        self.greater = {_pair(each.operands): uncast(each.operands[not each.is_maximum]) for each in extremes}

    def comparison(self, extreme: Extreme) -> str:
        """By which its first operand wins."""
        if self.greater[_pair(extreme.operands)] is uncast(extreme.operands[0]):
            return "ge" if extreme.is_maximum else "lt"
        return "gt" if extreme.is_maximum else "le"

    def sign_of(self, node: Node) -> int:
        """That of a pair's difference at a tie; 0 for any other node."""
        greater = self.greater.get(_pair(node.args)) if node.op == "sub" else None
        return 0 if greater is None else 1 if greater is uncast(node.args[0]) else -1
