"""Backward passes without their rules' Python, which takes longer than a small call's kernels.

A rule sees only the shapes and types of arrays. So a pass that comes again with the same ones is run on stand-ins that
note each call and each view, and later passes repeat just those. What a call keeps is remembered likewise.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from warpfold import _gradients
from warpfold._runtime import caches
from warpfold._staging import Staged, StandIn
from warpfold._torch import operations
from warpfold._torch.results import as_tensor, leaves, nested

_MOST_SIGNATURES = 1024
_PLAIN = frozenset((Tensor, torch.nn.Parameter, type(None)))

Step = tuple[Callable[[list[Tensor]], Any], list[int]]  # and the places of its operands


class _Noted(StandIn):
    def __init__(self, recording: _Recording, tensor: Tensor) -> None:
        self.recording, self.tensor, self.place = recording, tensor, recording.count
        self.shape, self.dtype = tensor.shape, tensor.dtype
        recording.count += 1

    def take_over(self, staged: Staged, arrays: Sequence[Any]) -> Any:
        self.recording.depends_on_data |= "out_count" in (staged.function.rule.__kwdefaults__ or ())
        return self.recording.take(staged.prepared(), arrays)

    def apply(self, function: Callable[..., Tensor], *options: Any) -> Any:
        return self.recording.take(lambda operands: function(operands[0], *options), [self])

    def reshape(self, *shape: Any) -> Any:
        return self.apply(Tensor.reshape, *shape)

    def __getitem__(self, slices: Any) -> Any:
        return self.apply(operator.getitem, slices)


class _NotedOperations:
    def __getattr__(self, name: str) -> Any:
        function = getattr(operations, name)
        if name in ("zeros", "arange"):
            return lambda extents, like: like.apply(partial(function, extents))
        return function if name == "is_differentiated" else lambda x, *options: x.apply(function, *options)


class _Recording:
    """The places count what is kept, the cotangents, and then the results of each step."""

    def __init__(self) -> None:
        self.count, self.depends_on_data = 0, False
        self.steps: list[Step] = []

    def noted(self, tensor: Tensor | None) -> _Noted | None:
        self.count += tensor is None
        return None if tensor is None else _Noted(self, as_tensor(tensor))

    def take(self, function: Callable[[list[Tensor]], Any], operands: Sequence[_Noted]) -> Any:
        results = function([each.tensor for each in operands])
        self.steps.append((function, [each.place for each in operands]))
        return nested(results, map(self.noted, leaves(results)))


class _Replay:
    def __init__(self, steps: list[Step], gradients: list[int | None]) -> None:
        """Each step also lists the places that it is the last to use, so that memory is freed as early as before."""
        last_uses = {
            place: number for number, (_, places) in enumerate(steps) for place in places if place not in gradients
        }
        self.gradients = gradients
        self.steps = [
            (*step, [each for each, last in last_uses.items() if last == number]) for number, step in enumerate(steps)
        ]

    def __call__(self, tensors: list[Any]) -> list[Any]:
        for function, places, spent in self.steps:
            tensors += map(as_tensor, leaves(function([tensors[place] for place in places])))
            for place in spent:
                tensors[place] = None
        return [None if place is None else tensors[place] for place in self.gradients]


Signature = tuple[Any, ...]
Picker = Callable[[Sequence[Any]], list[Any]]

_replays: dict[Signature, _Replay | None] = {}  # None for a signature that has come once
_pickers: dict[Signature, Picker] = {}
caches.register(_replays.clear)
caches.register(_pickers.clear)


def signature_of(staged: Staged, tensors: Sequence[Any], needs: tuple[bool, ...]) -> Signature | None:
    """All that a rule can see. None where extents may be symbols, or the pass is to be differentiated."""
    if torch.is_grad_enabled() or not _PLAIN.issuperset(map(type, tensors)):
        return None
    forms = [None if each is None else (each.shape, each.dtype, each.get_device()) for each in tensors]
    return staged.form, repr(staged.numbers), needs, *forms


def keeping(signature: Signature | None) -> Picker | None:
    """What gives the kept tensors from the operands and then the results, if such a call has had a gradient before."""
    return None if signature is None else _pickers.get(signature)


def note_kept(signature: Signature | None, tensors: Sequence[Any], kept: Sequence[Any] | None) -> None:
    """Beside `tensors`, a rule may keep one without items for its shape and type, which then serves again."""
    places = {id(each): place for place, each in enumerate(tensors)}
    if signature is None or kept is None or len(places) < len(tensors):
        return
    picks: list[Any] = [places.get(id(each), each) for each in kept]
    if all(each is None or type(each) is int or (type(each) is Tensor and not each.numel()) for each in picks):
        if len(_pickers) >= _MOST_SIGNATURES:
            _pickers.clear()
        _pickers[signature] = lambda given: [given[each] if type(each) is int else each for each in picks]


def backward(staged: Staged, kept: Sequence[Any], cotangents: Sequence[Any], needs: tuple[bool, ...]) -> list[Any]:
    """As `_gradients.backward`."""
    tensors = [*kept, *cotangents]
    signature = signature_of(staged, tensors, needs)
    if signature is not None and (replay := _replays.get(signature)) is not None:
        return replay(tensors)
    if signature is None or signature not in _replays:
        if len(_replays) >= _MOST_SIGNATURES:
            _replays.clear()
        if signature is not None:
            _replays[signature] = None
        return [*map(as_tensor, _gradients.backward(staged, kept, cotangents, needs, operations))]

    recording = _Recording()
    noted = [*map(recording.noted, tensors)]
    gradients = _gradients.backward(staged, noted[: len(kept)], noted[len(kept) :], needs, _NotedOperations())
    if not recording.depends_on_data:
        _replays[signature] = _Replay(recording.steps, [None if each is None else each.place for each in gradients])
    return [None if each is None else each.tensor for each in gradients]
