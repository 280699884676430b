"""The pass that removes nodes and variables on which nothing depends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from warpfold._operators.translate.ir import WRITES, Graph, Node, Variable, nodes_of

_ALWAYS_NEEDED = frozenset((*WRITES, "back_off", "position", "check", "jump", "branch", "return"))


def assignments(graph: Graph) -> dict[Variable, list[Node]]:
    found = defaultdict(list)
    for node in nodes_of(graph):
        if node.op == "set":
            found[node.detail].append(node)
    return found


def sources(roots: Iterable[Node], sets: dict[Variable, list[Node]]) -> set[Node]:
    """The roots, and every node whose value can flow into one."""
    found: set[Node] = set()
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            waiting += sets[node.detail] if node.op == "get" else node.args
    return found


def remove_unused(graph: Graph) -> None:
    needed = sources((node for node in nodes_of(graph) if node.op in _ALWAYS_NEEDED), assignments(graph))
    for block in graph:
        block.nodes = [node for node in block.nodes if node in needed]
