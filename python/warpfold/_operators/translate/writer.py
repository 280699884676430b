"""The function under construction, with what its translation needs to know."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from warpfold._arrays.item_types import BOOL, Type
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.ir import VALUE_FAULT, Block, Graph, Node

if TYPE_CHECKING:
    from warpfold._operators.translate.captures import Captures


class Writer(Builder):
    def __init__(self, captures: Captures, sites: list[str], dialect: Dialect) -> None:
        super().__init__()
        self.captures, self.dialect = captures, dialect
        self.sites = sites  # the places that may fault, shared by the functions of one state
        self.place = ""  # of the Python being translated
        self.half: Type | None = None  # the 16-bit real that `math` has been given, in which its results are returned
        self.places: dict[Node, str] | None = None  # while it is recording

    def emit(self, op: str, type: Type, *args: Node, detail: Any = None) -> Node:
        node = super().emit(op, type, *args, detail=detail)
        if self.places is not None:
            self.places[node] = self.place
        return node

    @property
    def is_recording(self) -> bool:
        return self.places is not None

    @contextmanager
    def recording(self) -> Iterator[tuple[Graph, dict[Node, str]]]:
        """Writes a graph aside, for tape.py, and notes the place of each node. It has no loops: they are unrolled."""
        outer = self.block, self.graph, self.places
        self.graph, self.places = [], {}
        self.start(Block())
        try:
            yield self.graph, self.places
        finally:
            self.block, self.graph, self.places = outer

    def site(self, place: str) -> int:
        if place not in self.sites:
            self.sites.append(place)
        return self.sites.index(place)

    def require(self, condition: Node, value: Node, otherwise: str) -> None:
        """Where Python or NumPy would raise ValueError."""
        if not condition.value:
            self.emit("check", BOOL, condition, value, detail=(VALUE_FAULT, self.site(f"{self.place}: {otherwise}")))
