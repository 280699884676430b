"""Captured arrays that share memory with one that the function writes.

The same view under two names is one array. Other overlaps would race, and are refused unless all accesses are atomic.
"""

from __future__ import annotations

from collections.abc import Iterable

from warpfold import _native
from warpfold._operators.translate.captures import Captures
from warpfold._operators.translate.ir import READS, WRITES, Node, arrays_in
from warpfold._runtime.tracing import recorded

_NOT_ATOMIC = (*READS, "store", "swap")


class Aliases:
    """The reader checks that later calls have the same overlaps, so a call with others is translated anew."""

    def __init__(self, captures: Captures, nodes: list[Node]) -> None:
        self.arrays = captures.arrays
        self.overlaps: dict[tuple[int, int], bool] = {}  # by the arrays' numbers: whether they are the same view
        self.originals: dict[Node, Node] = {}  # for the address, lengths and strides of a view's second name
        written = arrays_in(nodes, WRITES)
        numbers = [*sorted(written), *sorted(arrays_in(nodes, READS) - written)]
        if not written or len(numbers) < 2:
            return
        found = _native.overlaps(tuple(self.arrays[each].array for each in numbers), len(written))
        paths = ", ".join(self.arrays[each].path for each in numbers)
        captures.require(f"{captures.name(recorded(_native.overlaps))}(({paths}), {len(written)}) == {found}")
        self.overlaps = {(numbers[i], numbers[j]): is_same for i, j, is_same in found}
        for (first, second), is_same in self.overlaps.items():
            if is_same:
                for node, original in zip(self.arrays[second].nodes, self.arrays[first].nodes, strict=True):
                    self.originals.setdefault(node, original)

    def may_meet(self, write: Node, other: Node) -> bool:
        """Whether the two accesses may be to one item."""
        pairs = ((a, b) for a in write.detail.arrays for b in other.detail.arrays)
        return any(a == b or (a, b) in self.overlaps or (b, a) in self.overlaps for a, b in pairs)

    def refuse_races(self, nodes: Iterable[Node], where: str) -> None:
        """Once updates are protected."""
        exposed = arrays_in(nodes, _NOT_ATOMIC) if self.overlaps else frozenset()
        for pair, is_same in self.overlaps.items():
            written, other = (self.arrays[each] for each in pair)
            item = written.array.type
            is_atomic = exposed.isdisjoint(pair) and other.array.type is item and not item.fields
            if not is_same and not is_atomic:
                raise ValueError(
                    f"{where}: the operator writes to the captured array '{written.name}', which overlaps the captured "
                    f"array '{other.name}' without being the same view of it, so the result would depend on timing: "
                    "reach the items through one of the two, or capture a copy"
                )
