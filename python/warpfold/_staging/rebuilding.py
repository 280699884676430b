"""Makes an argument from its tree in `walk.py`. Functions and objects are new, so the user's own never change."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from types import CellType, FunctionType
from typing import Any

from warpfold._staging import walk
from warpfold._staging.walk import Frozen, Node


class Rebuilding:
    __slots__ = ("arrays", "numbers", "reached")

    def __init__(self, arrays: Sequence[Any], numbers: Sequence[Any]) -> None:
        self.arrays, self.numbers = arrays, numbers
        self.reached: list[Any] = []

    def value(self, node: Node) -> Any:
        return _BUILDERS[node[0]](self, node)

    def _array(self, node: Node) -> Any:
        return self.arrays[node[1]]

    def _number(self, node: Node) -> Any:
        return self.numbers[node[1]]

    def _constant(self, node: Node) -> Any:
        return node[2].value if type(node[2]) is Frozen else node[2]

    def _container(self, node: Node) -> Any:
        kind, members = node[1], map(self.value, node[2:])
        return tuple.__new__(kind, members) if hasattr(kind, "_fields") else kind(members)

    def _dict(self, node: Node) -> dict[Any, Any]:
        return dict(zip(node[1], map(self.value, node[2:]), strict=True)) if node[1] else {}

    def _made(self, node: Node) -> Any:
        return node[1](*self.value(node[2]), **self.value(node[3]))

    def _instance(self, node: Node) -> Any:
        self.reached.append(made := object.__new__(node[1]))
        for name, value in self._dict(node[2]).items():
            setattr(made, name, value)
        return made

    def _function(self, node: Node) -> FunctionType:
        _, code, in_cells, in_globals, attributes = node
        cells, space = {name: CellType() for name in code.co_freevars}, {"__builtins__": builtins}
        self.reached.append(made := FunctionType(code, space, None, None, tuple(cells.values())))
        for name, value in self._dict(in_cells).items():
            cells[name].cell_contents = value
        space.update(self._dict(in_globals))
        for name, value in self._dict(attributes).items():
            setattr(made, name, value)
        return made

    def _again(self, node: Node) -> Any:
        return self.reached[node[1]]


_BUILDERS: dict[str, Callable[[Rebuilding, Node], Any]] = {
    walk.ARRAY: Rebuilding._array,
    walk.NUMBER: Rebuilding._number,
    walk.CONSTANT: Rebuilding._constant,
    walk.CONTAINER: Rebuilding._container,
    walk.DICT: Rebuilding._dict,
    walk.MADE: Rebuilding._made,
    walk.INSTANCE: Rebuilding._instance,
    walk.FUNCTION: Rebuilding._function,
    walk.AGAIN: Rebuilding._again,
}


def _has(node: Node, kinds: tuple[str, ...]) -> bool:
    return node[0] in kinds or (node[0] != walk.CONSTANT and any(_has(each, kinds) for each in node[2:]))


def builder(node: Node, fixed: Sequence[Any] | None = None) -> Callable[[Sequence[Any], Sequence[Any]], Any]:
    """A function of the arrays and the numbers. Those may be `fixed` already."""
    if not _has(node, (walk.ARRAY, walk.NUMBER) if fixed is None else (walk.ARRAY,)):
        made = Rebuilding((), fixed or ()).value(node)
        return lambda arrays, numbers: made
    if node[0] == walk.ARRAY:
        return lambda arrays, numbers: arrays[node[1]]
    if node[0] == walk.NUMBER:
        return lambda arrays, numbers: numbers[node[1]]
    if node[:2] == (walk.CONTAINER, tuple) and not _has(node, (walk.AGAIN,)):
        members = [builder(each, fixed) for each in node[2:]]
        return lambda arrays, numbers: tuple([build(arrays, numbers) for build in members])
    return lambda arrays, numbers: Rebuilding(arrays, numbers).value(node)
