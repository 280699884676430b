"""Makes `try` reliable in Numba's intermediate form.

Numba counts the `try` blocks that are open, and an exception reaches a handler only while the count is above zero. From
Python 3.12 a handler jumps back to a block that closes its `try` once more, after which no other handler runs. So the
count is kept anew: it is 1 on every edge, and each block lowers it around whatever no handler covers.
"""

from __future__ import annotations

import sys
from typing import Any

_OPEN, _CLOSE, _CHECK = "mark_try_block", "end_try_block", "exception_check"


def _loaded(statement: Any) -> str | None:
    """The name of the global that it loads."""
    value = getattr(statement, "value", None)
    return getattr(value, "name", None) if type(value).__name__ == "Global" else None


def _callee(statement: Any) -> str | None:
    """The name of the variable that it calls."""
    value: Any = getattr(statement, "value", None)
    return value.func.name if type(value).__name__ == "Expr" and value.op == "call" else None


def _has_handler(block: Any) -> bool:
    return any(_loaded(each) == _CHECK for each in block.body)


def first_handled(block: Any) -> int:
    """The position from which the block's statements are in a `try` with a handler; its length if none is."""
    if not _has_handler(block):
        return len(block.body)
    return max((k for k, each in enumerate(block.body) if _loaded(each) in (_OPEN, _CLOSE)), default=0)


class _Counting:
    def __init__(self, function: Any, markers: dict[str | None, Any]) -> None:
        self.ir, self.markers = sys.modules[type(function).__module__], markers

    def _call(self, marker: str, block: Any) -> list[Any]:
        ir, loc = self.ir, block.loc
        callee, result = (block.scope.redefine("$warpfold", loc) for _ in range(2))
        load = ir.Assign(ir.Global(marker, self.markers[marker], loc), callee, loc)
        return [load, ir.Assign(ir.Expr.call(callee, (), (), loc), result, loc)]

    def rewrite(self, block: Any, is_first: bool, is_open: bool) -> bool:
        """Whether the end of the block is in a `try`. `is_open` says that of a block before it."""
        callees, last_marker = set(), None
        before: list[Any] = []  # that marker
        after: list[Any] = []
        for statement in block.body[:-1]:
            if _loaded(statement) in (_OPEN, _CLOSE):
                callees.add(statement.target.name)
                last_marker, before, after = _loaded(statement), before + after, []
            elif _callee(statement) not in callees:
                after.append(statement)
        is_open = _has_handler(block) or (last_marker == _OPEN if last_marker else is_open)
        if is_open and not last_marker:
            return True
        closing = [] if is_first else self._call(_CLOSE, block)  # which also forgets a handled exception
        opening = self._call(_OPEN, block) if is_open or block.terminator.get_targets() else []
        block.body = [*closing, *before, *(opening + after if is_open else after + opening), block.terminator]
        return is_open


def recount(function: Any) -> None:
    statements = (each for block in function.blocks.values() for each in block.body)
    markers = {_loaded(each): each.value.value for each in statements if _loaded(each) in (_OPEN, _CLOSE)}
    if len(markers) < 2:
        return
    counting, first = _Counting(function, markers), min(function.blocks)
    waiting, seen = [(first, False)], {first}
    while waiting:
        label, is_open = waiting.pop()
        block = function.blocks[label]
        is_open = counting.rewrite(block, label == first, is_open)
        for target in block.terminator.get_targets():
            if target not in seen:
                seen.add(target)
                waiting.append((target, is_open))
