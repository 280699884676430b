"""The pass that makes `a[i] = f(a[i])` atomic, since many threads run an operator at once.

A sum becomes the hardware's atomic add. Any other store of a value that came from the same item becomes a
compare-and-swap, which runs the code from the load again if another thread changed the item meanwhile. Code that has
written elsewhere since the load cannot run again, so there the conflict is a fault.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from warpfold._arrays.item_types import BOOL, U32
from warpfold._operators.translate.aliases import Aliases
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.errors import TranslationError, locate
from warpfold._operators.translate.ir import (
    ADDRESS,
    ATOMIC_TYPES,
    FALSE,
    FREE,
    INT,
    READS,
    TRUE,
    VALUE_FAULT,
    WRITES,
    Block,
    Graph,
    Node,
    Variable,
    Wrap,
    constant,
    is_integer,
    nodes_of,
)
from warpfold._operators.translate.unused import assignments, remove_unused, sources

_CONFLICT = (
    "two threads updated one item at once, and the update cannot be repeated, since the operator writes something else "
    "between reading the item and storing it"
)
_OVERWRITTEN = (
    "the operator reads an item, writes to it by another index, and then stores what it computed from the old value, "
    "which cannot be done atomically"
)
_NOWHERE = constant(0, ADDRESS)


def _reachable(starts: tuple[Block, ...], edges: Callable[[Block], tuple[Block, ...]], barrier: Block) -> set[Block]:
    """Without going on from `barrier`."""
    found: set[Block] = set()
    waiting = list(starts)
    while waiting:
        block = waiting.pop()
        if block not in found:
            found.add(block)
            waiting += () if block is barrier else edges(block)
    return found


def _operands(node: Node) -> set[Node]:
    """Seen through fields, which are in no block."""
    return {each for arg in node.args for each in (_operands(arg) if arg.op in FREE else (arg,))}


class _Updates(Builder):
    def __init__(self, graph: Graph, aliases: Aliases, site: Callable[[str], int]) -> None:
        self.graph, self.aliases, self.site = graph, aliases, site
        self.writes = [node for node in nodes_of(graph) if node.op in WRITES]
        for node in self.writes:  # a write then ends its block, so paths can be followed block by block
            self._split(self._block_of(node), node)

    # ---- The graph ----

    def _block_of(self, node: Node) -> Block:
        return next(block for block in self.graph if node in block.nodes)

    def _split(self, block: Block, last: Node) -> None:
        rest, end = Block(), block.nodes.index(last) + 1
        block.nodes, rest.nodes = block.nodes[:end], block.nodes[end:]
        self.graph.insert(self.graph.index(block) + 1, rest)
        self.block = block
        self.jump(rest)

    @contextmanager
    def _inserting(self, anchor: Node, after: bool = False) -> Iterator[None]:
        block, self.block = self._block_of(anchor), Block()
        yield
        at = block.nodes.index(anchor) + after
        block.nodes[at:at] = self.block.nodes

    def _dominates(self, first: Block, second: Block) -> bool:
        return first is second or second not in _reachable((self.graph[0],), lambda each: each.successors, first)

    def _writes_between(self, start: Block, end: Block) -> list[Node]:
        """On any path from the latest visit of `start` to the write that ends `end`."""
        if start is end:
            return []
        before: dict[Block, tuple[Block, ...]] = dict.fromkeys(self.graph, ())
        for block in self.graph:
            for each in block.successors:
                before[each] += (block,)
        return [node for node in nodes_of(_reachable(before[end], before.__getitem__, start)) if node.op in WRITES]

    def _is_same(self, a: Node, b: Node) -> bool:
        """Whether they are sure to be equal."""
        if self.aliases.originals.get(a, a) is self.aliases.originals.get(b, b):
            return True
        if a.op != b.op or a.type is not b.type or a.op in ("get", "reload", *WRITES):
            return False
        if a.op == "load" and (not a.detail.arrays or any(self.aliases.may_meet(each, a) for each in self.writes)):
            return False
        return (a.op in ("load", "position") or a.detail == b.detail) and all(map(self._is_same, a.args, b.args))

    # ---- One store ----

    def protect(self, store: Node) -> None:
        address, value = store.args
        feeding = sources([value], assignments(self.graph))
        home = self._block_of(store)
        reads = [node for node in nodes_of(self.graph) if node.op in READS and node is not value]
        alike = [node for node in reads if node.type is value.type and self.aliases.may_meet(store, node)]
        loads = [node for node in alike if node in feeding or self._may_decide(node, store, home)]
        if not loads:
            return
        if value.type.size > 8:
            error = TranslationError(f"an item of type {value.type} cannot be updated atomically")
            locate(error, store.detail.place)
            raise error
        if len(loads) == 1 and self._is_same(loads[0].args[0], address) and (steps := self._steps(loads[0], store)):
            self._refuse_overwriting(loads[0], store)
            if self._add(steps, store):
                return
            for node in steps:  # to the store, past any writes
                self._block_of(node).nodes.remove(node)
                home.nodes.insert(home.nodes.index(store), node)
        self._swap(loads, store)

    def _may_decide(self, load: Node, store: Node, home: Block) -> bool:
        """As in `if v > a[i]: a[i] = v`."""
        start = self._block_of(load)
        is_before = start is not home and self._is_same(load.args[0], store.args[0]) and self._dominates(start, home)
        return is_before and not self._writes_between(start, home)

    def _steps(self, load: Node, store: Node) -> list[Node] | None:
        """The load and what is computed from it, if all of that serves the store alone and could be done just there."""
        steps = [load]
        for node in nodes_of(self.graph):
            if node is not store and not _operands(node).isdisjoint(steps):
                if node.op in ("set", "branch", "return", "check", "position", "load", "reload", *WRITES):
                    return None
                steps.append(node)
        between = self._writes_between(self._block_of(load), self._block_of(store))
        return None if any(self._is_same(each.args[0], store.args[0]) for each in between) else steps

    def _refuse_overwriting(self, load: Node, store: Node) -> None:
        """The load is about to move past any writes, which is right only if they are to other items."""
        between = self._writes_between(self._block_of(load), self._block_of(store))
        suspects = [each for each in between if self.aliases.may_meet(each, load)]
        if not suspects:
            return
        is_intact = Variable(BOOL)
        with self._inserting(load):
            self.set(is_intact, TRUE)
        for write in suspects:
            with self._inserting(write):
                self.set(is_intact, self.both(self.get(is_intact), self.emit("ne", BOOL, write.args[0], load.args[0])))
        with self._inserting(store):
            self._require(self.get(is_intact), store, _OVERWRITTEN)

    def _require(self, condition: Node, store: Node, otherwise: str) -> None:
        site = self.site(f"{store.detail.place}: {otherwise}")
        self.emit("check", BOOL, condition, constant(0), detail=(VALUE_FAULT, site))

    def _add(self, steps: list[Node], store: Node) -> bool:
        type, others = steps[0].type, [node for node in steps[1:] if node.op != "cast"]
        if type not in ATOMIC_TYPES or len(others) != 1 or others[0].op not in ("add", "sub"):
            return False
        total = others[0]
        if any(is_integer(each.type) != is_integer(type) or each.type.size < type.size for each in steps):
            return False
        old, term = total.args[::-1] if total.op == "add" and total.args[1] in steps else total.args
        if old not in steps or term in steps:
            return False
        with self._inserting(store):
            change = term
            if total.op == "sub" and total.type is INT:
                change = self.emit("sub", INT, constant(0), term, detail=Wrap())
            elif total.op == "sub":
                change = self.emit("neg", term.type, term)
            store.op, store.type, store.args = "atomic_add", type, (store.args[0], self.cast(change, type))
        remove_unused(self.graph)
        return True

    def _watch(self, load: Node, store: Node, start: Block) -> tuple[Variable, Variable]:
        """Variables for where the load read and what it found, until this thread itself writes there."""
        where, found = Variable(ADDRESS), Variable(load.type)
        load.op = "reload"
        with self._inserting(load, after=True):
            self.set(where, load.args[0])
            self.set(found, load)
        with self._inserting(start.nodes[0]):
            self.set(where, _NOWHERE)
            self.set(found, constant(0, load.type))
        for write in self._writes_between(start, self._block_of(store)):
            if self.aliases.may_meet(write, load):
                with self._inserting(write, after=write is store):
                    known = self.get(where)
                    self.set(where, self.select(self.emit("eq", BOOL, known, write.args[0]), _NOWHERE, known))
        return where, found

    def _retry(self, start: Block, done: Block) -> Block:
        delay, self.block = Variable(U32), Block()
        retry = self.block
        self.set(delay, self.emit("back_off", U32, self.get(delay)))
        self.jump(start)
        for block in (self.graph[0], done):
            block.nodes.insert(0, Node("set", BOOL, (constant(0, U32),), delay))
        return retry

    def _swap(self, loads: list[Node], store: Node) -> None:
        (address, value), home = store.args, self._block_of(store)
        blocks = [home, *map(self._block_of, loads)]
        start = next(each for each in reversed(self.graph) if all(self._dominates(each, other) for other in blocks))
        can_repeat = not self._writes_between(start, home)
        watches = [self._watch(load, store, start) for load in loads]
        plain, done, at = Block(), Block(), home.nodes.index(store)
        home.nodes, plain.nodes, done.nodes = home.nodes[:at], [store], home.nodes[at + 1 :]
        self.block, is_update, old = home, FALSE, value
        for where, found in reversed(watches):
            is_here = self.emit("eq", BOOL, self.get(where), address)
            is_update, old = self.either(is_update, is_here), self.select(is_here, self.get(found), old)
        swapping = Block()
        self.branch(is_update, swapping, plain)
        self.block = swapping
        swapped = self.emit("swap", BOOL, address, old, value, detail=store.detail)
        retry = [self._retry(start, done)] if can_repeat else []
        self.block = swapping
        if retry:
            self.branch(swapped, done, retry[0])
        else:
            self._require(swapped, store, _CONFLICT)
            self.jump(done)
        self.block = plain
        self.jump(done)
        after = self.graph.index(home) + 1
        self.graph[after:after] = swapping, *retry, plain, done


def protect_updates(graph: Graph, aliases: Aliases, site: Callable[[str], int]) -> None:
    """`site` numbers a place where a fault may be reported."""
    stores = [node for node in nodes_of(graph) if node.op == "store" and node.detail.arrays]
    loads = [node for node in nodes_of(graph) if node.op == "load"]
    if stores := [store for store in stores if any(aliases.may_meet(store, load) for load in loads)]:
        updates = _Updates(graph, aliases, site)
        for store in stores:
            updates.protect(store)
