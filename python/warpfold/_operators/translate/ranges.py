"""The pass that finds the least and the greatest value of each integer.

A result is exact while it fits a word, signed or unsigned, so one range may reach from -2**63 to 2**64 - 1. Past that
it wraps. A later result that needs such a range then wraps too, as it would in NumPy: `(h << 5) - h` stays unsigned.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Mapping

from warpfold._arrays.item_types import I64, U64
from warpfold._operators.translate.ir import (
    INT,
    LIMITS,
    SIGNED_OF,
    Graph,
    Node,
    Variable,
    Wrap,
    holds,
    is_integer,
    nodes_of,
)
from warpfold._runtime.tuples import NamedTuple

_LONGEST = 1 << 56  # of an array: more than any memory holds
_HUGE = 1 << 130  # stands for a bound that is too large to work out
_STEPS_BEFORE_WIDENING = 2
_LOWS = sorted({low for low, _ in LIMITS.values()}, reverse=True)
_HIGHS = sorted({high for _, high in LIMITS.values()})


class Range(NamedTuple):
    low: int
    high: int
    wrapped: bool = False  # whether it, or a value that it came from, may have wrapped

    @property
    def magnitude(self) -> int:
        return max(self.high, -self.low)

    def union(self, other: Range) -> Range:
        return Range(min(self.low, other.low), max(self.high, other.high), self.wrapped or other.wrapped)


Bounds = tuple[int, int]


def _corners(values: list[int]) -> Bounds:
    return min(values), max(values)


def _bitwise(a: Range, b: Range) -> Bounds:
    top = 1 << max(a.high, ~a.low, b.high, ~b.low).bit_length()
    return 0 if a.low >= 0 and b.low >= 0 else -top, top - 1


def _and(a: Range, b: Range) -> Bounds:
    masks = [each.high for each in (a, b) if each.low >= 0]
    return (0, min(masks)) if masks else (-1 << (~min(a.low, b.low)).bit_length(), _bitwise(a, b)[1])


def _or(a: Range, b: Range) -> Bounds:
    return min(a.low, b.low), _bitwise(a, b)[1]


def _counts(count: Range) -> Bounds:
    """A negative count of a shift acts as a huge one."""
    most = _HUGE.bit_length()
    return min(max(count.low, 0), most), most if count.low < 0 else min(count.high, most)


def _floordiv(a: Range, b: Range) -> Bounds:
    divisors = [each for each in (b.low, b.high, -1, 1) if each and b.low <= each <= b.high]
    return _corners([x // y for x in (a.low, a.high) for y in divisors] + [0] * (b.low <= 0 <= b.high))


def _mod(a: Range, b: Range) -> Bounds:
    high = max(b.high - 1, 0)
    return min(b.low + 1, 0), min(high, a.high) if a.low >= 0 else high


def _pow(a: Range, b: Range) -> Bounds:
    most = min(max(a.magnitude, 1) ** _counts(Range(0, max(b.high, 0)))[1], _HUGE)
    return 0 if a.low >= 0 else -most, most


_EXACT: dict[str, Callable[..., Bounds]] = {
    "add": lambda a, b: (a.low + b.low, a.high + b.high),
    "sub": lambda a, b: (a.low - b.high, a.high - b.low),
    "mul": lambda a, b: _corners([x * y for x in a[:2] for y in b[:2]]),
    "floordiv": _floordiv,
    "mod": _mod,
    "pow": _pow,
    "shl": lambda a, b: _corners([x << n for x in a[:2] for n in _counts(b)]),
    "shr": lambda a, b: _corners([x >> n for x in a[:2] for n in _counts(b)]),
    "and": _and,
    "or": _or,
    "xor": _bitwise,
    "min": lambda a, b: (min(a.low, b.low), min(a.high, b.high)),
    "max": lambda a, b: (max(a.low, b.low), max(a.high, b.high)),
    "abs": lambda a: (max(a.low, -a.high, 0), a.magnitude),
}


def wraps_signed(wrap: Wrap, low: int) -> bool:
    return low < 0 if wrap.signed is None else wrap.signed


def _after_wrapping(low: int, high: int, wrapped: bool, wrap: Wrap) -> Range:
    signed, unsigned = SIGNED_OF[wrap.word], wrap.word
    (least, middle), most = LIMITS[signed], LIMITS[unsigned][1]
    if holds(signed, low, high) or holds(unsigned, low, high) or (least <= low and high <= most and not wrapped):
        return Range(low, high, wrapped)
    if 2 * least <= low < least and high <= middle and not wrapped:
        return Range(least, middle, True)
    if wraps_signed(wrap, low):
        return Range(least, min(max(high, middle), most), True)
    return Range(min(max(low, least), 0), most, True)


def _while_exact(low: int, high: int, wrapped: bool, wrap: Wrap) -> Range:
    least, most = LIMITS[SIGNED_OF[wrap.word]][0], LIMITS[wrap.word][1]
    return Range(min(max(low, least), most), max(min(high, most), least), wrapped or low < least or high > most)


class Ranges:
    """`assumed` narrows the ranges of some captured integers. Without `wraps`, only exact results count.

    The results of the `guarded` nodes count only if they fit an int64.
    """

    def __init__(
        self,
        graph: Graph,
        assumed: Mapping[Node, Range] | None = None,
        wraps: bool = True,
        guarded: Container[Node] = (),
    ) -> None:
        self.wraps, self.guarded = wraps, guarded
        self._found: dict[Node, Range] = dict(assumed or {})
        self.variables: dict[Variable, Range] = {}
        nodes = [node for node in nodes_of(graph) if node.op == "set" or is_integer(node.type)]
        growths: Counter[Variable] = Counter()
        while grown := self._sweep(nodes):
            for variable, before in grown.items():
                growths[variable] += 1
                if growths[variable] >= _STEPS_BEFORE_WIDENING:
                    self.variables[variable] = _widened(before, self.variables[variable])

    def _sweep(self, nodes: list[Node]) -> dict[Variable, Range]:
        """Gives the variables that grew after they were read, as only a loop's do, with what they were."""
        read: dict[Variable, Range] = {}
        for node in nodes:
            if node.op == "get" and node.type is INT:
                self._found[node] = read[node.detail] = self.variables[node.detail]
            elif node.op != "set":
                self._found[node] = self._range(node)
            elif node.detail.type is INT:
                given = self.assigned(node)
                self.variables[node.detail] = given.union(self.variables.get(node.detail, given))
        return {variable: seen for variable, seen in read.items() if seen != self.variables[variable]}

    def assigned(self, node: Node) -> Range:
        """What a `set` gives its variable."""
        return self[node.args[0]]

    def __getitem__(self, node: Node) -> Range:
        return self._found.get(node) or self._range(node)

    def exact(self, node: Node) -> Bounds:
        """Of an arithmetic node, before any wrapping."""
        operands = [self[each] for each in node.args]
        if node.op == "mul" and node.args[0] is node.args[1]:
            return 0, operands[0].magnitude ** 2
        return _EXACT[node.op](*operands)

    def _range(self, node: Node) -> Range:
        range = self.unguarded(node)
        if node in self.guarded and range.low <= 0 <= range.high:  # so never one value, which would need no guard
            return Range(max(range.low, LIMITS[I64][0]), min(range.high, LIMITS[I64][1]))
        return range

    def unguarded(self, node: Node) -> Range:
        op, args = node.op, node.args
        if op == "constant":
            return Range(node.detail, node.detail)
        if op in _EXACT and node.type is INT:
            wrapped = op not in ("and", "mod") and any(self[each].wrapped for each in args)
            low, high = self.exact(node)
            if op in ("min", "max"):
                return Range(low, high, wrapped)
            return (_after_wrapping if self.wraps else _while_exact)(low, high, wrapped, node.detail)
        if op == "select":
            return self[args[1]].union(self[args[2]])
        if op == "within":
            low = self[args[1]].low
            return Range(low, max(self[args[2]].high - 1, low))
        if op == "position":
            return Range(0, max(self[args[1]].high - 1, 0))
        if op == "length":
            return Range(0, _LONGEST)
        if op == "lookup":
            return Range(min(node.detail), max(node.detail))
        if op == "truncate":
            return Range(LIMITS[I64][0], LIMITS[U64][1], True)
        if op == "cast" and is_integer(args[0].type) and holds(node.type, *self[args[0]][:2]):
            return Range(*self[args[0]][:2])
        return Range(*LIMITS[node.type])


def _widened(before: Range, now: Range) -> Range:
    """Moves each growing bound to the next limit of a type, so that the search ends."""
    low = next((each for each in _LOWS if each <= now.low), now.low) if now.low < before.low else now.low
    high = next((each for each in _HIGHS if each >= now.high), now.high) if now.high > before.high else now.high
    return Range(low, high, now.wrapped)
