"""The pass that turns a function without loops or writes into one expression."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.ir import TRUE, WRITES, Block, Graph, Node, Variable, nodes_of
from warpfold._runtime.tuples import NamedTuple

_MAY_FAULT = ("position", "check")
_MOST_NODES = 300  # which bounds the depth of recursion, here and in the passes that follow


class Flat(NamedTuple):
    """Its nodes are in no block."""

    result: Node
    guards: list[Node]  # the steps that may fault, in order
    certain: set[Node]  # those of them that the function takes whatever its arguments


class _Path(NamedTuple):
    condition: Node  # given that the last block on every path was reached
    variables: dict[Variable, Node]


def _on_every_path(graph: Graph) -> set[Block] | None:
    """None if there is a loop."""
    position, furthest, found = {block: k for k, block in enumerate(graph)}, 0, set()
    for k, block in enumerate(graph):
        following = [position[each] for each in block.successors] or [len(graph)]
        if min(following) <= k:
            return None
        if furthest <= k:
            found.add(block)
        furthest = max(furthest, *following)
    return found


def _chosen(w: Builder, options: list[tuple[Node, Node]]) -> Node:
    """The value beside the condition that holds."""
    made = options[-1][1]
    for condition, value in reversed(options[:-1]):
        made = w.select(condition, value, made)
    return made


def _joined(w: Builder, paths: list[_Path]) -> _Path:
    condition, shared = paths[0].condition, list(paths[0].variables)
    for path in paths[1:]:
        condition = w.either(condition, path.condition)
        shared = [each for each in shared if each in path.variables]
    return _Path(condition, {v: _chosen(w, [(path.condition, path.variables[v]) for path in paths]) for v in shared})


def steps(
    w: Builder, graph: Graph, copies: dict[Node, Node], copy: Callable[[Node], Node]
) -> Iterator[tuple[Node, Node]]:
    """The steps of every path of a graph without loops, each with the condition under which it is taken.

    Jumps and variables are left out: `copies` gets a select for what each `get` reads.
    """
    certain, arriving = _on_every_path(graph) or (), defaultdict(list, {graph[0]: [_Path(TRUE, {})]})
    for block in (each for each in graph if arriving[each]):
        condition, variables = _joined(w, arriving[block])
        condition = TRUE if block in certain else condition
        for node in block.nodes:
            if node.op == "get":
                copies[node] = variables[node.detail]
            elif node.op == "set":
                variables[node.detail] = copy(node.args[0])
            elif node.op in ("jump", "branch"):
                tests = [copy(node.args[0]), w.negation(copy(node.args[0]))] if node.args else [TRUE]
                for test, target in zip(tests, node.detail, strict=True):
                    arriving[target].append(_Path(w.both(condition, test), variables))
            else:
                yield node, condition


def flatten(graph: Graph) -> Flat | None:
    """The expression takes the steps of every path."""
    nodes, certain = list(nodes_of(graph)), _on_every_path(graph)
    if certain is None or len(nodes) > _MOST_NODES or any(node.op in (*WRITES, "within") for node in nodes):
        return None
    w, copies, guards, results = Builder(), dict[Node, Node](), [], []

    def copy(node: Node) -> Node:
        if node not in copies:
            copies[node] = Node(node.op, node.type, tuple(map(copy, node.args)), node.detail)
        return copies[node]

    for node, condition in steps(w, graph, copies, copy):
        if node.op in _MAY_FAULT:
            guards.append(copy(node))
        elif node.op == "return":
            results.append((condition, copy(node.args[0])))
        else:
            copy(node)
    return Flat(_chosen(w, results), guards, {copies[node] for node in nodes_of(certain) if node.op in _MAY_FAULT})
