"""The pass that recognises a comparator as the built-in order of a key.

A member of the key is any `f` for which the comparator compares `f(a)` with `f(b)`. The first is the one whose order
decides the result, whatever else holds; the second decides where the first ties, and so on; and where all tie, the
result must be known. That covers tuples, chains of `if`, and `and` with `or` alike. A comparator that is true of ties,
such as `a <= b`, can only mean the strict order.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, U128, Type
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.flatten import Flat, flatten
from warpfold._operators.translate.ir import (
    COMPARISONS,
    FALSE,
    FREE,
    INT,
    LIMITS,
    Graph,
    Node,
    Wrap,
    constant,
    holds,
    is_integer,
    narrowest,
    nodes_of,
)
from warpfold._operators.translate.ranges import Ranges
from warpfold._operators.translate.unused import remove_unused, sources
from warpfold._runtime.tuples import NamedTuple

_MEMBER_TYPES = (U8, I8, U16, I16, U32, I32, U64, I64)
_MOST_MEMBERS = 32
_WIDENINGS = ((F16, F32), (BF16, F32), (F32, F64))
_OPERATIONS: dict[str, Callable[..., int]] = {
    **{name: getattr(operator, name) for name in (*COMPARISONS, "sub", "xor")},
    **{name: getattr(operator, f"{name}_") for name in ("and", "or", "not")},
}


class Key(NamedTuple):
    """`graph` is a function of one item that gives a `type`. It is empty if the key is the item itself."""

    graph: Graph
    type: Type
    descending: bool


class _Test(NamedTuple):
    """A comparison of `member` for the two arguments. `sign` is -1 if it sees their order reversed."""

    member: Node
    sign: int


class _OneItem(Builder):
    """The comparator's expression with both parameters as one. Equal expressions are one node."""

    def __init__(self) -> None:
        super().__init__()
        self._made: dict[object, Node] = {}
        self.of = cache(self._of)

    def _of(self, node: Node) -> Node:
        args, detail = tuple(map(self.of, node.args)), 0 if node.op == "parameter" else node.detail
        names_a_place = node.op in ("position", "check", "load")
        identity = node.op, node.type, args, None if names_a_place else repr(detail)  # repr tells the zeros apart
        if identity not in self._made:
            self._made[identity] = Node(node.op, node.type, args, detail)
            if node.op not in FREE:
                self.block.nodes.append(self._made[identity])
        return self._made[identity]


def _without_disguise(node: Node, ranges: Ranges) -> _Test:
    """Leaves out the conversions that keep an order, and the negations that reverse it."""
    inner = node.args[-1] if node.args else node
    if node.op == "cast":
        keeps = is_integer(inner.type) and node.type in LIMITS and holds(node.type, *ranges[inner][:2])
        if keeps or (inner.type, node.type) in _WIDENINGS:
            return _without_disguise(inner, ranges)
    if node.op == "neg" or (
        node.op == "sub" and node.type is INT and node.args[0].op == "constant" and not ranges[node].wrapped
    ):
        member, sign = _without_disguise(inner, ranges)
        return _Test(member, -sign)
    return _Test(node, 1)


def _parameters(node: Node) -> set[int]:
    return {each.detail for each in sources([node], {}) if each.op == "parameter"}


def _tests(flat: Flat, w: _OneItem, ranges: Ranges) -> dict[Node, _Test]:
    found = {}
    for node in sources([flat.result], {}):
        if node.op in COMPARISONS and w.of(node.args[0]) is w.of(node.args[1]):
            sides = list(map(_parameters, node.args))
            if sides in ([{0}, {1}], [{1}, {0}]):
                member, sign = _without_disguise(w.of(node.args[0]), ranges)
                found[node] = _Test(member, sign if sides[0] == {0} else -sign)
    return found


def _outcome(result: Node, tests: Mapping[Node, _Test], orders: Mapping[Node, int]) -> int | None:
    """Where each member of `orders` is less (-1), equal or greater for the first argument. None if unknown."""

    @cache
    def value(node: Node) -> int | None:
        if node.op == "constant":
            return node.detail if is_integer(node.type) else None
        if node in tests:
            member, sign = tests[node]
            return _OPERATIONS[node.op](sign * orders[member], 0) if member in orders else None
        args = list(map(value, node.args))
        if node.op == "select":
            return args[1] if args[0] or args[1] == args[2] else None if args[0] is None else args[2]
        if node.type is BOOL and node.op in ("and", "or") and (node.op == "or") in args:
            return node.op == "or"
        if None in args or not is_integer(node.type):
            return None
        if node.op == "cast":
            return args[0] if args[0] in (0, 1) else None
        is_exact = node.op in COMPARISONS or all(each.type is BOOL for each in node.args)
        return _OPERATIONS[node.op](*args) if is_exact and node.op in _OPERATIONS else None

    return value(result)


def _members(result: Node, tests: Mapping[Node, _Test]) -> dict[Node, bool] | None:
    """The most significant first, each with whether it descends."""
    found: dict[Node, bool] = {}
    while _outcome(result, tests, ties := dict.fromkeys(found, 0)) is None:
        for member in {test.member for test in tests.values()} - found.keys():
            outcomes = [_outcome(result, tests, ties | {member: order}) for order in (-1, 1)]
            if outcomes in ([1, 0], [0, 1]):
                found[member] = outcomes == [0, 1]
                break
        else:
            return None
    return found


def _numbers(node: Node) -> Iterator[Node]:
    """Those of an item, in its built-in order."""
    if not node.type.fields:
        yield node
    for field in node.type.fields:
        for index in range(field.length) or [None]:
            yield from _numbers(Node("field", field.type, (node,), (field.c_name, index)))


def _stored(w: Builder, member: Node, ranges: Ranges) -> list[Node]:
    """In machine types. An integer that may have 65 bits becomes its sign and the rest."""
    if member.type is not INT:
        return [member]
    low, high = ranges[member][:2]
    if type := narrowest(low, high, types=_MEMBER_TYPES):
        return [w.cast(member, type)]
    word = U64 if low >= LIMITS[I64][0] and high <= LIMITS[U64][1] else U128
    rest = w.emit("and", INT, member, constant(LIMITS[word][1]), detail=Wrap(word))
    return [w.emit("ge", BOOL, member, constant(0)), w.cast(rest, word)]


def _as_computed(w: Builder, real: Node) -> Node:
    return real if real.type is F64 else w.cast(real, F32)


def _reversed(w: Builder, x: Node) -> Node:
    if x.type is BOOL:
        return w.negation(x)
    if x.type in LIMITS:
        wrap = Wrap(U128 if x.type.size > 8 else U64)
        return w.cast(w.emit("sub", INT, constant(sum(LIMITS[x.type])), x, detail=wrap), x.type)
    work = _as_computed(w, x)
    return w.emit("neg", work.type, work)


def key_of_comparator(graph: Graph, item: Type) -> Key | None:
    """`graph` compares two items, and is not lowered yet."""
    flat, w = flatten(graph), _OneItem()
    if flat is None or any(len(_parameters(each)) > 1 for each in flat.guards):
        return None
    for node in (*flat.guards, flat.result):
        w.of(node)
    if not set(map(w.of, flat.guards)) <= set(map(w.of, flat.certain)):  # a key would fault where this does not
        return None
    ranges = Ranges(w.graph)
    members = _members(flat.result, _tests(flat, w, ranges))
    if not members or len(members) > _MOST_MEMBERS:
        return None
    descending = all(members.values())
    is_uniform = descending or not any(members.values())
    if is_uniform and not flat.guards and list(members) == list(map(w.of, _numbers(Node("parameter", item)))):
        return Key([], item, descending)
    parts = [
        _reversed(w, part) if falls and not descending else part
        for member, falls in members.items()
        for part in _stored(w, member, ranges)
    ]
    key = w.emit("pack", item_types.tuple_of(each.type for each in parts), *parts) if parts[1:] else parts[0]
    w.leave(key)
    remove_unused(w.graph)
    return Key(w.graph, key.type, descending)


def _is_before(w: Builder, a: Node, b: Node) -> Node:
    if is_integer(a.type):
        return w.emit("lt", BOOL, a, b)
    a, b = (_as_computed(w, each) for each in (a, b))
    return w.either(w.emit("lt", BOOL, a, b), w.both(w.emit("eq", BOOL, a, a), w.emit("ne", BOOL, b, b)))


def _key_parts(w: Builder, key: Graph, parameter: Node) -> tuple[Node, ...]:
    """Adds the steps that find the key of `parameter`."""

    @cache
    def copy(node: Node) -> Node:
        if node.op == "parameter":
            return parameter
        args = tuple(map(copy, node.args))
        return (
            Node(node.op, node.type, args, node.detail)
            if node.op in FREE
            else w.emit(node.op, node.type, *args, detail=node.detail)
        )

    *steps, end = nodes_of(key)
    for step in steps:
        copy(step)
    made = copy(end.args[0])
    return made.args if made.op == "pack" else (made,)


def comparator_of_key(key: Graph, item: Type) -> Graph:
    """The built-in order of the keys, NaNs included, as a function of two items."""
    w, result = Builder(), FALSE
    firsts, seconds = (_key_parts(w, key, Node("parameter", item, (), position)) for position in (0, 1))
    for a, b in zip(reversed(firsts), reversed(seconds), strict=True):
        result = w.either(_is_before(w, a, b), w.both(w.negation(_is_before(w, b, a)), result))
    w.leave(result)
    remove_unused(w.graph)
    return w.graph
