"""The pass that gives every integer a machine type, and checks each index that its range does not vouch for."""

from __future__ import annotations

from warpfold._arrays.item_types import BOOL, F16, F32, I32, I64, U64, U128, Type
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.integers import Held, Integers, are_int64s, known, storage
from warpfold._operators.translate.ir import (
    COMPARISONS,
    FALSE,
    INDEX_FAULT,
    INT,
    LIMITS,
    TRUE,
    WRITES,
    Block,
    Graph,
    Node,
    Variable,
    Wrap,
    constant,
    holds,
    is_integer,
    nodes_of,
)
from warpfold._operators.translate.ranges import Range, Ranges
from warpfold._operators.translate.unused import assignments, remove_unused, sources

_RING = ("add", "sub", "mul", "pow", "shl", "and", "or", "xor")
_FLAGS_WORTH_A_SECOND_VERSION = 6
_FLAGS_WORTH_GUARDS = 8
_FLAGS_OF_CALLS = {
    "product_is_large": 12,
    "rarely": 0,
    "needs_full_check": 0,
}  # the first keeps a CPU from using vectors
_NO_VALUE = ("set", "jump", "branch", "return")
_SMALL_FACTOR = 1 << 16
_SMALL = (Range(-1 << 47, (1 << 47) - 1), Range(*LIMITS[I32]))  # of the inputs to a loop
_USUAL = (Range(0, LIMITS[I64][1]), Range(*LIMITS[I32]))  # of captured integers; each has a power of two of values


class _Lowering(Integers):
    """Where a node that `ranges` takes as guarded leaves the int64s, the function starts again at `retreat`."""

    def __init__(self, graph: Graph, ranges: Ranges, retreat: Block | None = None) -> None:
        super().__init__()
        self.ranges, self.retreat = ranges, retreat
        self.integers: dict[Node, Held] = {}
        self.flagged_reals = 0  # conversions that read a sign's flag, which are slow
        self.others: dict[Node, Node] = {}
        self.variables: dict[Variable, tuple[Variable, Variable, Variable]] = {}  # the parts of a Held
        self.blocks = {block: Block() for block in graph}
        self.graph.clear()
        for block in graph:
            self.start(self.blocks[block])
            for node in block.nodes:
                if node in ranges.guarded and self.ranges[node] != self.ranges.unguarded(node):
                    self.integers[node] = self._guarded(node)
                elif node.type is INT:
                    self.integers[node] = self._integer(node, self.ranges[node])
                else:
                    self.others[node] = self._other(node)
        remove_unused(self.graph)

    def machine(self, node: Node) -> Node:
        """What a node that is not an INT has become."""
        if node.op == "field":
            return Node("field", node.type, (self.machine(node.args[0]),), node.detail)
        return self.others.get(node, node)

    def number(self, node: Node) -> Held:
        range = self.ranges[node]
        if range.low == range.high:
            return known(range.low)
        return self.integers[node] if node.type is INT else Held(self.machine(node), range)

    def _as(self, node: Node, type: Type) -> Node:
        return self.bits(self.number(node), type) if is_integer(node.type) else self.machine(node)

    # ---- Variables ----

    def _set(self, variable: Variable, x: Held) -> None:
        if variable not in self.variables:
            type = storage(*self.ranges.variables[variable][:2], x.size)
            self.variables[variable] = Variable(type), Variable(BOOL), Variable(BOOL)
        bits, negative, wrapped = self.variables[variable]
        self.set(bits, self.bits(x, bits.type))
        self.set(negative, self.is_negative(x))
        self.set(wrapped, x.wrapped)

    def _get(self, variable: Variable, range: Range) -> Held:
        bits, negative, wrapped = map(self.get, self.variables[variable])
        is_plain = holds(bits.type, range.low, range.high)
        return Held(bits, range, None if is_plain else negative, wrapped if range.wrapped else FALSE)

    # ---- Indices ----

    def _position(self, node: Node) -> Held:
        index, length = map(self.number, node.args)
        given = node.args[0]
        if index.range.low >= 0 and given.op == "within" and given.args[2] is node.args[1]:
            return index
        range = self.ranges[node]
        is_sure = -length.range.low <= index.range.low <= index.range.high < length.range.low
        # Few indices are negative, so a branch is cheapest. The sign of a difference is too hard to predict for that.
        if index.range.low < 0 <= index.range.high and index.bits.type.size <= 8 and not is_sure and given.op != "sub":
            position = self._usually_inside(index, length, node.detail)
        else:
            position = self._from_start(index, length)
            if not is_sure:
                self._check_index(index, position, length, node.detail)
        return Held(self.bits(position, storage(range.low, range.high, position.size)), range)

    def _from_start(self, index: Held, length: Held) -> Held:
        if index.range.low >= 0:
            return index
        word = U128 if index.bits.type.size > 8 else U64
        back = self.select(self.is_negative(index), self.bits(length, word), constant(0, word))
        return Held(self.emit("add", word, self.bits(index, word), back), Range(*LIMITS[word]))

    def _check_index(self, index: Held, position: Held, length: Held, site: int) -> None:
        most = known(LIMITS[I64][1])
        shown = self.select(self.compare("gt", index, most), most.bits, self.bits(index, I64))
        self.emit("check", BOOL, self.compare("lt", position, length), shown, detail=(INDEX_FAULT, site))

    def _usually_inside(self, index: Held, length: Held, site: int) -> Held:
        found, otherwise, onward = Variable(U64), Block(), Block()
        self.set(found, self.bits(index, U64))
        is_outside = self.emit("ge", BOOL, self.get(found), self.bits(length, U64))
        self.branch(self.emit("call", BOOL, is_outside, detail="needs_full_check"), otherwise, onward)
        self.start(otherwise)
        position = self._from_start(index, length)
        self._check_index(index, position, length, site)
        self.set(found, position.bits)
        self.jump(onward)
        self.start(onward)
        return Held(self.get(found), position.range)

    # ---- Nodes ----

    def _retreat_if(self, condition: Node) -> None:
        assert self.retreat is not None
        onward = Block()
        self.branch(self.emit("call", BOOL, condition, detail="rarely"), self.retreat, onward)
        self.start(onward)

    def _guarded(self, node: Node) -> Held:
        a, b = map(self.number, node.args)
        if node.op in ("add", "sub", "mul") and are_int64s(a, b) and a.wrapped is b.wrapped is FALSE:
            operands = self.bits(a, I64), self.bits(b, I64)
            small, other = sorted((a, b), key=lambda each: each.range.magnitude)
            if node.op == "mul" and (small.bits.value or 0 < small.range.magnitude <= _SMALL_FACTOR):
                limit = LIMITS[I64][1] // small.range.magnitude  # a test that a loop over the factor makes once
                self._retreat_if(self.outside(other, -limit, limit))
            else:
                self._retreat_if(self.emit("call", BOOL, *operands, detail=f"{node.op}_may_overflow"))
            return Held(self.emit(node.op, I64, *operands), self.ranges[node])
        x = self._integer(node, self.ranges.unguarded(node))
        self._retreat_if(self.either(x.wrapped, self.compare("gt", x, known(LIMITS[I64][1]))))
        return Held(self.bits(x, I64), self.ranges[node])

    def cost(self) -> int:
        """In flags."""
        return _flags(self.graph) + _FLAGS_WORTH_GUARDS * self.flagged_reals

    def worth_guarding(self) -> set[Node]:
        """The signed arithmetic whose flags are read."""
        used = set(nodes_of(self.graph))
        return {
            node
            for node, x in self.integers.items()
            if node.op in (*_RING, "floordiv") and node.detail in (Wrap(U64, True), Wrap(U64, None))
            if not used.isdisjoint((x.negative, x.wrapped, x.large))
        }

    def _integer(self, node: Node, range: Range) -> Held:
        op = node.op
        if op == "position":
            return self._position(node)
        if range.low == range.high:
            return known(range.low)
        if op == "get":
            return self._get(node.detail, range)
        if op == "truncate":
            return self.from_real(self.machine(node.args[0]), range)
        if op == "select":
            return self.pick(self.machine(node.args[0]), self.number(node.args[1]), self.number(node.args[2]), range)
        a, *rest = map(self.number, node.args)
        if op == "within":
            type = storage(range.low, range.high, a.size)
            return self.held(self.bits(a, type), range, self.is_negative(a), size=a.size)
        if op == "abs":
            return self.absolute(a, range)
        b = rest[0]
        if op in _RING:
            return self.ring(op, a, b, self.ranges.exact(node), range, node.detail)
        if op == "shr":
            return self.shift_right(a, b, range)
        if op in ("min", "max"):
            return self.pick(self.compare("lt" if op == "min" else "gt", b, a), b, a, range)
        return self.divide(op, a, b, range)

    def _comparison(self, node: Node) -> Node:
        left, right = node.args
        if node.op in ("eq", "ne") and left.op == "mod" and right.value == 0 and self.ranges[left.args[1]].low > 0:
            a, b = map(self.number, left.args)
            if b.range.low < b.range.high or b.range.low.bit_count() > 1:
                made = self.is_multiple(a, b)
                return made if node.op == "eq" else self.negation(made)
        return self.compare(node.op, self.number(left), self.number(right))

    def _cast(self, x: Node, to: Type) -> Node:
        if x.op == "truncate" and to in (I64, U64):
            return self.cast(self.machine(x.args[0]), to)
        if to in LIMITS:
            return self.bits(self.number(x), to)
        self.flagged_reals += self.number(x).negative is not None
        return self.to_real(self.number(x), to)

    def _other(self, node: Node) -> Node:
        op, args = node.op, node.args
        if op == "set" and node.detail.type is INT:
            self._set(node.detail, self.number(args[0]))
            return node
        if op in COMPARISONS and is_integer(args[0].type):
            return self._comparison(node)
        if op == "cast" and is_integer(args[0].type):
            return self._cast(args[0], node.type)
        if op == "cast" and args[0].op == "cast" and (args[0].args[0].type, args[0].type) == (F32, F16):
            return self.emit("call", F32, self.machine(args[0].args[0]), detail="round_to_f16")
        lowered = [self._as(each, I64) if each.type is INT else self.machine(each) for each in args]
        if op == "check" and lowered[0].value:
            return node
        detail = tuple(self.blocks[each] for each in node.detail) if op in ("jump", "branch") else node.detail
        return self.emit(op, node.type, *lowered, detail=detail)


def _flags(graph: Graph) -> int:
    flags = (node for node in nodes_of(graph) if node.type is BOOL and node.op not in _NO_VALUE)
    return sum(_FLAGS_OF_CALLS.get(node.detail, 1) if node.op == "call" else 1 for node in flags)


def _has_loop(graph: Graph) -> bool:
    position = {block: k for k, block in enumerate(graph)}
    return any(position[each] <= position[block] for block in graph for each in block.successors)


def _with_guards(graph: Graph, general: _Lowering) -> Graph:
    """Few results leave the int64s, so a function that writes nothing first tries a version that gives up on those."""
    if general.cost() < _FLAGS_WORTH_GUARDS or any(node.op in WRITES for node in nodes_of(graph)):
        return general.graph
    quick = _Lowering(graph, Ranges(graph, guarded=general.worth_guarding()), general.graph[0])
    if general.cost() - quick.cost() < _FLAGS_WORTH_GUARDS:
        return general.graph
    if _has_loop(graph):
        return [*quick.graph, *general.graph]
    entry = Builder()  # a GPU hides a few flags behind its loads, and would take longer to compile both versions
    entry.branch(entry.emit("call", BOOL, TRUE, detail="on_cpu"), quick.graph[0], general.graph[0])
    return [*entry.graph, *quick.graph, *general.graph]


def _choosing(inputs: list[Node], usual: Range, quick: Graph, general: Graph) -> Graph:
    entry, spread = Builder(), constant(0, U64)
    for each in inputs:
        distance = entry.emit("add", U64, entry.cast(each, U64), constant(-usual.low, U64))
        spread = entry.emit("or", U64, spread, distance)
    is_unusual = entry.emit("gt", BOOL, spread, constant(usual.high - usual.low, U64))
    entry.branch(entry.emit("call", BOOL, is_unusual, detail="rarely"), general[0], quick[0])
    return [*entry.graph, *quick, *general]


def _with_small_inputs(graph: Graph, general: _Lowering) -> Graph | None:
    """One test of the inputs may vouch for a whole `for` loop, which a compiler is then free to unroll or sum up."""
    if general.cost() < _FLAGS_WORTH_GUARDS or not any(node.op == "within" for node in nodes_of(graph)):
        return None
    doubtful = general.worth_guarding()
    if not any(node.op in ("add", "sub") for node in doubtful):  # guards serve products as well
        return None
    from warpfold._operators.translate.sums import RangesWithSums  # few operators need it

    feeding = sources(doubtful, assignments(graph))
    operands = dict.fromkeys(each for node in nodes_of(graph) for each in node.args)
    inputs = [each for each in operands if each in feeding and each.op in ("parameter", "state") and each.type is I64]
    for usual in _SMALL if inputs else ():
        quick = _Lowering(graph, RangesWithSums(graph, dict.fromkeys(inputs, usual)))
        if not quick.worth_guarding():
            return _choosing(inputs, usual, quick.graph, general.graph)
    return None


def lower(graph: Graph) -> Graph:
    """A captured integer's value is not compiled in, yet arithmetic on it may be much cheaper if it is a usual one.

    Such a function gets a second version for those, and chooses between the two.
    """
    general = _Lowering(graph, Ranges(graph))
    if made := _with_small_inputs(graph, general):
        return made
    operands = (each for node in nodes_of(graph) if node.type is INT and node.op in _RING for each in node.args)
    captured = [each for each in dict.fromkeys(operands) if each.op == "state" and each.type is I64]
    if not captured or _flags(general.graph) < _FLAGS_WORTH_A_SECOND_VERSION:
        return _with_guards(graph, general)
    versions = {each: _Lowering(graph, Ranges(graph, dict.fromkeys(captured, each))) for each in _USUAL}
    usual = min(versions, key=lambda each: _flags(versions[each].graph))
    left = _flags(versions[usual].graph)
    if _flags(general.graph) - left < _FLAGS_WORTH_A_SECOND_VERSION:
        return _with_guards(graph, general)
    if left >= _FLAGS_WORTH_GUARDS and (guarded := _with_guards(graph, general)) is not general.graph:
        return guarded
    return _choosing(captured, usual, versions[usual].graph, general.graph)
