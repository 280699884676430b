"""Ranges that know how often a `for` loop can run: a sum of `n` terms is within `n` times the range of a term."""

from __future__ import annotations

from collections.abc import Mapping

from warpfold._arrays.item_types import I64
from warpfold._operators.translate.ir import INT, Graph, Node, Variable, holds, nodes_of
from warpfold._operators.translate.ranges import Bounds, Range, Ranges
from warpfold._operators.translate.unused import assignments


def _counter(read: Node, later: list[Node]) -> Node | None:
    """The `within` node that vouches for a variable, if each way back to the loop's start adds one to it."""
    steps = {each.args[0] for each in later}
    if len(steps) != 1 or (step := steps.pop()).op != "add" or step.args[1].value != 1:
        return None
    return step.args[0] if step.args[0].op == "within" and step.args[0].args[0] is read else None


class RangesWithSums(Ranges):
    def __init__(self, graph: Graph, assumed: Mapping[Node, Range]) -> None:
        self._sets = assignments(graph)
        self._changes: dict[Node, Bounds | None] = {}
        # For each `set` on the way back to the start of such a loop: its counter, the first value, and all such sets.
        self._loops: dict[Node, tuple[Node, Node, list[Node]]] = {}
        for position, block in enumerate(graph):
            reads = [node for node in block.nodes if node.op == "get" and node.type is INT]
            earlier = set(nodes_of(graph[:position])) if reads else set()
            later = {read: [each for each in self._sets[read.detail] if each not in earlier] for read in reads}
            if counter := next(filter(None, map(_counter, later, later.values())), None):
                for read, sets in later.items():
                    firsts = [each.args[0] for each in self._sets[read.detail] if each in earlier]
                    if len(firsts) == 1:
                        self._loops.update(dict.fromkeys(sets, (counter, firsts[0], sets)))
        super().__init__(graph, assumed)

    def _is_exact(self, node: Node) -> bool:
        return not self[node].wrapped and holds(I64, *self[node][:2])

    def _change(self, node: Node, variable: Variable) -> Bounds | None:
        """Of `node` less the variable, if it is that plus some terms."""
        if node not in self._changes:
            self._changes[node] = None  # which an inner loop comes back to
            self._changes[node] = self._find_change(node, variable)
        return self._changes[node]

    def _find_change(self, node: Node, variable: Variable) -> Bounds | None:
        if node.op == "get" and node.detail is variable:
            return 0, 0
        if node.op == "get" and node.type is INT:
            found = [self._change(each.args[0], variable) for each in self._sets[node.detail]]
            known = [each for each in found if each]
            return (min(known)[0], max(high for _, high in known)) if len(known) == len(found) else None
        if node.op not in ("add", "sub") or node not in self._found or not self._is_exact(node):
            return None
        a, b = node.args
        if change := self._change(a, variable):
            term = self[b]
        elif node.op == "add" and (change := self._change(b, variable)):
            term = self[a]
        else:
            return None
        low, high = (term.low, term.high) if node.op == "add" else (-term.high, -term.low)
        return change[0] + low, change[1] + high

    def assigned(self, node: Node) -> Range:
        """Each way back allows for being taken in every round. Their union then holds any mixture of them."""
        given = super().assigned(node)
        if node not in self._loops:
            return given
        counter, first, others = self._loops[node]
        self._changes.clear()
        changes = {each: self._change(each.args[0], node.detail) for each in others}
        if (change := changes[node]) is None or None in changes.values() or not self._is_exact(first):
            return given
        rounds = self[counter].high - self[counter].low + 1
        low, high = self[first].low + rounds * min(change[0], 0), self[first].high + rounds * max(change[1], 0)
        return Range(low, high) if holds(I64, low, high) else given
