"""The type in which an operator returns its value, where none is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, I64, I128, MOST_ENTRIES, U64, Type
from warpfold._operators.translate.convert import as_tuple, loaded
from warpfold._operators.translate.errors import TranslationError
from warpfold._operators.translate.ir import (
    INT,
    LIMITS,
    Block,
    Graph,
    Node,
    Wrap,
    constant,
    holds,
    is_integer,
    nodes_of,
)
from warpfold._operators.translate.promotion import is_unsigned, is_widened_half, promoted, wide_type
from warpfold._operators.translate.ranges import Range, Ranges
from warpfold._operators.translate.values import Group, Origin, Scalar, Unusable, Value, describe
from warpfold._operators.translate.writer import Writer
from warpfold._runtime.tracing import recorded

Shape = Scalar | tuple["Shape", ...]


class _Entries(tuple[Shape, ...]):
    extents: tuple[int, ...]


def _integer_type(x: Scalar, range: Range) -> Type:
    """One that holds the range, where there is one."""
    is_firm = x.origin >= Origin.ITEM
    if x.type is BOOL or (is_firm and x.wide is None and holds(x.type, range.low, range.high)):
        return x.type
    wish = wide_type([x]) if x.wide or x.type.size >= 8 else I64
    if wish.size > 8:
        return I128 if range.low < 0 and holds(I128, range.low, range.high) else wish
    if range.low >= 0 and wish is U64:
        return U64
    if holds(I64, range.low, range.high) or (is_firm and x.type is I64):
        return I64
    if range.low >= 0:  # a count that could in principle wrap is still an int64
        return U64 if not range.wrapped or (is_firm and is_unsigned(x.type)) else I64
    # Neither type holds it. A uint64 stays one, unless the function chooses between it and a small negative number.
    return U64 if is_firm and x.type is U64 and (x.wide or range.low == LIMITS[I64][0]) else I64


def _shape(w: Writer, value: Value) -> Shape:
    if isinstance(value, Unusable):
        raise value.kind(f"the result {value.reason}")
    if isinstance(value, Group) and value.kind == "matrix":
        if len(value.parts) > MOST_ENTRIES:
            raise TranslationError(f"an operator cannot return {describe(value)}: the limit is {MOST_ENTRIES} numbers")
        entries = _Entries(_shape(w, each) for each in value.parts)
        entries.extents = value.detail
        return entries
    if isinstance(value, Group) and as_tuple(value) and value.parts:
        return tuple(_shape(w, each) for each in value.parts)
    value = loaded(w, value)
    if not isinstance(value, Scalar):
        raise TranslationError(f"an operator cannot return {describe(value)}")
    return Scalar(value.node, w.half) if is_widened_half(value) else value


def _type(shape: Shape, ranges: Ranges) -> Type:
    if isinstance(shape, _Entries):
        return item_types.matrix(promoted([_type(each, ranges) for each in shape]), shape.extents)
    if isinstance(shape, tuple):
        return item_types.tuple_of([_type(each, ranges) for each in shape])
    return _integer_type(shape, ranges[shape.node]) if shape.type in LIMITS else shape.type


def _is_in_doubt(shape: Shape, ranges: Ranges) -> bool:
    """Whether the type of an unsigned item's result may not hold it."""
    if isinstance(shape, tuple):
        return any(_is_in_doubt(each, ranges) for each in shape)
    return is_unsigned(shape.type) and not holds(_type(shape, ranges), *ranges[shape.node][:2])


def _size(value: int) -> int:
    return value.bit_length() if value >= 0 else -value.bit_length()


def _range_of(size: int) -> Range:
    least, most = 1 << abs(size) >> 1, (1 << abs(size)) - 1
    return Range(least, most) if size >= 0 else Range(-most, -least)


def _type_by_captures(w: Writer, shape: Shape, captured: Mapping[Node, tuple[str, int]]) -> Type:
    """`v * k` of a uint32 needs an int64 or a uint64, according to `k`. The reader checks that the choice stands."""
    graph: Graph = [Block()]
    graph[0].nodes = [node for block in w.graph for node in block.nodes]
    nodes = tuple(captured)

    @lru_cache(maxsize=256)
    def choose(*sizes: int) -> Type:
        return _type(shape, Ranges(graph, dict(zip(nodes, map(_range_of, sizes), strict=True)), wraps=False))

    type, name = choose(*(_size(value) for _, value in captured.values())), w.captures.name
    sizes = ", ".join(f"{name(_size)}({expression})" for expression, _ in captured.values())
    w.captures.require(f"{name(recorded(choose))}({sizes}) is {name(type)}")
    return type


def _takes_signed_item(graph: Graph, result: Node) -> bool:
    """Whether integer arithmetic leads to `result` from a signed argument, field or array item."""
    pending, seen = [result], {result}
    while pending:
        node = pending.pop()
        if node.op in ("parameter", "field", "load"):
            if node.type in LIMITS and not is_unsigned(node.type) and node.type is not BOOL:
                return True
            continue
        sources = list(node.args)
        if node.op == "get":
            sources = [each.args[0] for each in nodes_of(graph) if each.op == "set" and each.detail is node.detail]
        fresh = {each for each in sources if is_integer(each.type) and each.type is not BOOL} - seen
        seen |= fresh
        pending += fresh
    return False


def _refuse_negatives(w: Writer, shape: Shape, type: Type, ranges: Ranges) -> None:
    """A uint64 plus a signed item may be negative in NumPy as in Python, so it must not wrap as two uint64s would."""
    if isinstance(shape, tuple):
        for each, field in zip(shape, type.fields, strict=True):
            _refuse_negatives(w, each, field.type, ranges)
    elif type is U64 and ranges[shape.node].low < 0 and _takes_signed_item(w.graph, shape.node):
        advice = "the result is negative, but its type is uint64: ask for dtype=numpy.int64, or cast it"
        w.require(w.emit("ge", BOOL, shape.node, constant(0)), shape.node, advice)


def as_key(w: Writer, value: Value) -> Value:
    """Replaces each `-v` or `~v` of a uint64 by a uint64 in the same order. Wrapped, the largest would sort last."""
    if isinstance(value, Group) and value.kind == "tuple":
        return Group(value.kind, [as_key(w, each) for each in value.parts], value.detail)
    if not isinstance(value, Scalar) or value.node.op != "sub" or value.node.args[0].value not in (0, -1):
        return value
    negated = value.node.args[1]
    low, high = Ranges(w.graph)[negated][:2] if is_integer(negated.type) else (0, 0)
    if holds(I64, low, high) or not holds(U64, low, high):
        return value
    return Scalar(w.emit("sub", INT, constant(LIMITS[U64][1]), negated, detail=Wrap()), U64)


def inferred_type(w: Writer, value: Value) -> Type:
    """An integer's holds what it can be while nothing wraps."""
    shape, ranges = _shape(w, value), Ranges(w.graph, wraps=False)
    if w.captures.integers and _is_in_doubt(shape, ranges):
        type = _type_by_captures(w, shape, w.captures.integers)
    else:
        type = _type(shape, ranges)
    _refuse_negatives(w, shape, type, ranges)
    return type
