"""The backward passes, for any framework. They are made of calls of Warpfold's own functions. See docs/gradients.md.

Complex cotangents follow PyTorch's convention.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from warpfold._gradients import trees
from warpfold._gradients.backward import Backward, Ops, Unsupported, arguments, shape_of
from warpfold._gradients.rules import CONSTANT_IN, INTEGER_RESULTS, RULES
from warpfold._iterators import IteratorBase
from warpfold._staging import Form, Staged

__all__ = ["Ops", "backward", "check", "forward", "keep"]


class _Unread:
    """An argument whose values the backward pass does not need."""

    def __init__(self, trace: Any) -> None:
        self.shape, self.dtype = shape_of(trace)[1:], trace.dtype


# The structure of each form's results, which flat cotangents do not show.
_structures: WeakKeyDictionary[Form, Any] = WeakKeyDictionary()


def _check(staged: Staged, arrays: Sequence[Any], needs: Sequence[bool]) -> None:
    rule, given = RULES[staged.function.__name__], arguments(staged, arrays)
    for name in ("out", "out_count", "out_lengths", "count"):
        if getattr(given, name, None) is not None:
            raise Unsupported(f"with {name}=")
    for name, argument in vars(given).items():
        if name not in ("xs", "offsets") and any(isinstance(each, IteratorBase) for each in trees.leaves(argument)):
            raise Unsupported(f"where {name} is an iterator: make it an array, as transform does")
    direct = [id(each) for name in rule.differentiates for each in trees.leaves(getattr(given, name))]
    for array, is_needed, (name, is_captured) in zip(arrays, needs, staged.sources, strict=True):
        if not is_needed or name in CONSTANT_IN or (is_captured and name in ("op", "f")):
            continue
        if name not in rule.differentiates:
            raise Unsupported(f"for {name}")
        if id(array) not in direct:
            raise Unsupported(f"for an array under an iterator or in a list, as in {name}")
    rule.check(given)


def check(staged: Staged, arrays: Sequence[Any], needs: Sequence[bool]) -> None:
    """Raises NotImplementedError for a function or a mode that has no rule."""
    name = staged.function.__name__
    if name in INTEGER_RESULTS:
        return
    if name not in RULES:
        is_second = name == "_scan_of_steps"
        raise NotImplementedError(
            "a scan by an operator has no second derivative, and a linear recurrence has one only in PyTorch"
            if is_second
            else f"{name} has no gradient"
        )
    try:
        _check(staged, arrays, needs)
    except Unsupported as mode:
        raise NotImplementedError(f"{name} has no gradient {mode}") from None


def _unread(staged: Staged, arrays: Sequence[Any], needs: Sequence[bool]) -> tuple[str, ...]:
    needed = {source[0] for source, is_needed in zip(staged.sources, needs, strict=True) if is_needed}
    return RULES[staged.function.__name__].unread(staged, arrays, needed)


def keep(staged: Staged, arrays: Sequence[Any], results: Any, needs: Sequence[bool], ops: Ops) -> tuple[Any, ...]:
    """What `backward` needs: the arrays that it reads, a trace of each of the others, and the results if it reads them.

    A trace is an array without items, which has the argument's dtype, and its shape after an axis of length 0.
    """
    if staged.function.__name__ in INTEGER_RESULTS:
        return ()
    flat, unread = trees.leaves(results), _unread(staged, arrays, needs)
    _structures[staged.form] = trees.nested(results, range(len(flat)))
    pairs = [(each, source[0] in unread) for each, source in zip(arrays, staged.sources, strict=True)]
    return (
        *(None if is_unread else each for each, is_unread in pairs),
        *(ops.zeros((0, *shape_of(each)), each) if is_unread else None for each, is_unread in pairs),
        *(None if "results" in unread else each for each in flat),
    )


def forward(staged: Staged, arrays: Sequence[Any], needs: Sequence[bool], ops: Ops) -> tuple[Any, tuple[Any, ...]]:
    """The call's results, and what to keep."""
    check(staged, arrays, needs)
    results = staged(arrays)
    return results, keep(staged, arrays, results, needs, ops)


def backward(
    staged: Staged, kept: Sequence[Any], cotangents: Sequence[Any], needs: Sequence[bool], ops: Ops
) -> list[Any]:
    """A gradient for each array, or None where it is zero or not needed. `cotangents` is flat, and may hold None."""
    count = len(needs)
    if not kept:
        return [None] * count
    arrays = [
        _Unread(trace) if array is None else array
        for array, trace in zip(kept[:count], kept[count : 2 * count], strict=True)
    ]
    call = Backward(staged, arrays, needs, _structures[staged.form], kept[2 * count :], cotangents, ops)
    if any(each is not None for each in call.cotangents):
        RULES[staged.function.__name__].backward(call)
    return call.gradients
