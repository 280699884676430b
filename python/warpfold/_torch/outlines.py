"""What a call returns and writes, for tensors that have no memory and whose extents may be symbols.

Inference takes numbers. So it runs on the symbols' present values and again on others, and each extent of a result is
given the simple expression that fits both. Where none does the symbols are fixed, and other values compile again.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import SymFloat, SymInt, Tensor

from warpfold import _native
from warpfold._arrays import tensors
from warpfold._arrays.sketches import Sketch
from warpfold._calls.call import Call
from warpfold._runtime import caches
from warpfold._runtime.recipes import Trace
from warpfold._runtime.tracing import Stage, value_of
from warpfold._staging import Staged
from warpfold._staging.walk import Symbol
from warpfold._torch.results import leaves, nested

_OUTPUTS = ("out", "out_count", "out_lengths")
ONLY_VALUES = ("a", "b", "init", "value", "window", "x", "xs")  # whose numbers decide no shape
_SHIFT = 7  # of every symbol alike, which keeps their order and their differences

Operand = tuple[tuple[int, ...], tuple[int, ...] | None, torch.dtype, torch.device]


class NumPyScalar(Symbol):
    """`torch.compile` has one as a tensor on the CPU."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.kind = tensor, np.dtype(str(tensor.dtype).removeprefix("torch.")).type


class Outline(NamedTuple):
    """`results` has the place of each among the operands and then the `new` arrays, or None."""

    results: Any
    new: tuple[Sketch, ...]
    written: tuple[int, ...]  # the places of operands
    waits: bool  # whether the host reads or writes data during the call


def _present(number: Any) -> Any:
    if isinstance(number, NumPyScalar):
        return number.kind(1)
    if not isinstance(number, (SymInt, SymFloat)):
        return number
    if number.node.hint is None:
        raise NotImplementedError("a call cannot be traced on an extent or a number that depends on the data")
    return number.node.hint


def _sketch(
    shape: tuple[int, ...], strides: tuple[int, ...] | None, dtype: torch.dtype, device: torch.device
) -> Sketch:
    if device.type not in ("cpu", "cuda"):
        raise TypeError(f"tensors on the device '{device}' are not supported")
    kind = tensors.type_of(dtype)
    in_bytes = strides and tuple(each * kind.size for each in strides)
    return Sketch(shape, kind, in_bytes, "torch", _native.CPU if device.type == "cpu" else device.index or 0)


@lru_cache(maxsize=1024)
def _inferred(staged: Staged, operands: tuple[Operand, ...]) -> Outline:
    arrays = [_sketch(*each) for each in operands]
    positional, named = staged.bind(arrays)
    trace = Trace((*positional, *named.values()), ())
    try:
        results = value_of(staged.function._follow_rule(Call(trace, has_data=False), tuple(named)))
        steps = [(getattr(value_of(step.function), "__name__", ""), step) for step in trace._steps]
    finally:
        trace.close()
    stored = [array.owner for name, step in steps for array in _written_by(name, step.operands)]
    written = tuple(
        place
        for place, (parameter, is_captured) in enumerate(staged.sources)
        if (arrays[place] in stored if is_captured else parameter in _OUTPUTS)
    )
    waits = any(step.stage is Stage.EFFECTS and name not in ("run", "check") for name, step in steps)

    new = tuple(dict.fromkeys(each for each in leaves(results) if isinstance(each, Sketch) and each not in arrays))
    if any(None in each.shape for each in new):
        raise NotImplementedError(
            f"the length of {staged.function.__name__}'s result depends on the data, so it cannot be traced: pass "
            "`out_count`, or call it outside the graph"
        )
    places = ([*arrays, *new].index(each) if isinstance(each, Sketch) else None for each in leaves(results))
    return Outline(nested(results, places), new, written, waits)


caches.register(_inferred.cache_clear)


def _written_by(function: str, operands: Sequence[Any]) -> Sequence[Any]:
    """The arrays that a step which describes an operator or a user's iterator says that it writes."""
    place = {"with_state": 3, "custom": 6}.get(function, len(operands))
    return operands[place].value if place < len(operands) else ()


def outline(staged: Staged, arrays: Sequence[Tensor]) -> Outline:
    """For the present values of the symbols."""
    operands = (
        (tuple(map(_present, each.shape)), tuple(map(_present, each.stride())), each.dtype, each.device)
        for each in arrays
    )
    return _inferred(Staged(staged.form, [*map(_present, staged.numbers)]), tuple(operands))


def _expressions(shapes: Sequence[Sequence[Any]], numbers: Sequence[Any]) -> Iterator[Callable[[], Any]]:
    """Those that the extents of results are known to take, the simplest first."""
    extents = [*itertools.chain(*shapes), *numbers]
    for step, extent in itertools.product((0, 1, -1), extents):
        yield partial(operator.add, extent, step)
    for shape in shapes:
        for start, end in itertools.combinations(range(len(shape) + 1), 2):
            yield partial(math.prod, shape[start:end])
    for first, second in itertools.combinations(shapes, 2):
        yield partial(lambda *both: sum(map(math.prod, both)), first, second)


def _fitted(staged: Staged, arrays: Sequence[Tensor], new: Sequence[Sketch], free: set[int]) -> list[list[Any]] | None:
    """The shapes, if they can be told while the symbols with the values `free` stay open."""
    sizing = [
        isinstance(number, SymInt) and not is_captured and parameter not in ONLY_VALUES
        for number, (parameter, is_captured) in zip(staged.numbers, staged.form.number_sources, strict=True)
    ]

    def moved(number: Any) -> Any:
        return _present(number) + (_SHIFT if isinstance(number, SymInt) and _present(number) in free else 0)

    numbers = [(moved if sizes else _present)(each) for each, sizes in zip(staged.numbers, sizing, strict=True)]
    operands = tuple((tuple(map(moved, each.shape)), None, each.dtype, each.device) for each in arrays)
    try:
        others = _inferred(Staged(staged.form, numbers), operands).new
    except (ValueError, TypeError, IndexError):  # a symbol must equal something that did not move with it
        return None

    shapes, sizes = [tuple(each.shape) for each in arrays], list(itertools.compress(staged.numbers, sizing))
    there = [
        [each() for each in _expressions([tuple(map(value, shape)) for shape in shapes], [*map(value, sizes)])]
        for value in (_present, moved)
    ]
    fitting = dict(reversed(list(zip(zip(*there, strict=True), _expressions(shapes, sizes), strict=True))))
    pairs = [list(zip(own.shape, other.shape, strict=True)) for own, other in zip(new, others, strict=True)]
    if any(pair[0] != pair[1] and pair not in fitting for pair in itertools.chain(*pairs)):
        return None

    # The fit took symbols of one value for one, and those that are not free for constants. Comparing adds the guard.
    first: dict[int, Any] = {}
    for symbol in (each for each in (*itertools.chain(*shapes), *sizes) if isinstance(each, SymInt)):
        value = _present(symbol)
        bool(symbol == (first.setdefault(value, symbol) if value in free else value))
    return [[pair[0] if pair[0] == pair[1] else fitting[pair]() for pair in each] for each in pairs]


def _item_extents(staged: Staged, arrays: Sequence[Tensor]) -> list[Any]:
    """Those that may belong to matrices, whose shape is part of their type."""
    given = zip(staged.numbers, staged.form.number_sources, strict=True)
    rank = max((number for number, (parameter, _) in given if parameter == "item_ndim"), default=0)
    return [extent for each in arrays for extent in each.shape[-rank:]] if rank else []


def empty_results(staged: Staged, arrays: Sequence[Tensor]) -> list[Tensor]:
    """Tensors like the new results, and then like the operands that are written."""
    found = outline(staged, arrays)
    numbers = [*itertools.chain(*(each.shape for each in arrays)), *staged.numbers]
    symbols = {_present(each) for each in numbers if isinstance(each, SymInt)}
    symbols -= {_present(each) for each in _item_extents(staged, arrays)}
    constants = {each for each in numbers if type(each) is int}
    choices = (_fitted(staged, arrays, found.new, free) for free in (symbols, symbols - constants, set()))
    shapes = next(each for each in choices if each is not None)

    def empty(like: Sketch, shape: list[Any]) -> Tensor:
        strides = like.strides
        order = sorted(range(len(shape)), key=lambda axis: -strides[axis] if strides else axis)
        return torch.empty_permuted(shape, order, dtype=tensors.dtype_for(like.type), device=tensors.place(like.device))

    return [*map(empty, found.new, shapes), *(torch.empty_like(arrays[place]) for place in found.written)]
