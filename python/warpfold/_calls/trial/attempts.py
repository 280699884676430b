"""Tries an operator when that is due, and remembers how it has fared."""

from __future__ import annotations

from itertools import islice

from warpfold import _native
from warpfold._calls.trial import judge
from warpfold._calls.trial.compiled import Compiled
from warpfold._calls.trial.folds import Fold, settled
from warpfold._calls.trial.functions import OnHost
from warpfold._calls.trial.items import Reader, Unreadable
from warpfold._calls.trial.leaves import Value, spelled
from warpfold._calls.trial.runs import draw, draw_distinct
from warpfold._native import CPU, Iter, Op
from warpfold._runtime import caches

_MOST_REMEMBERED = 4096
_EAGER_RETRIES = 16
_MOST_EFFECTIVE = 8
_MOST_CAPTURED_VALUES = 8  # an operator that passes with so many is taken to pass with any


class _History:
    """Of an operator, whatever it captures."""

    def __init__(self) -> None:
        self.uses = 0  # that have shown too little
        self.passes = 0
        self.runs: list[list[Value]] | None = None  # the items of the last pass
        self.refusals: dict[int, str] = {}  # by `Op.key_with_state`


_histories: dict[int, _History] = {}  # by `Op.key`


def _message(fold: Fold, triple: judge.Triple, sides: tuple[Value, Value]) -> str:
    a, b, c, left, right = (spelled(fold.held, value) for value in (*triple, *sides))
    name = getattr(fold.op, "__name__", type(fold.op).__name__)
    return (
        f"the operator {name} is not associative: for a = {a}, b = {b} and c = {c}, op(op(a, b), c) is {left} but "
        f"op(a, op(b, c)) is {right}. A parallel fold also combines partial results with each other. To treat the "
        "items differently from the total, `transform` them and then `reduce` or `scan`; for h = a * h + b, use "
        "`linear_recurrence`. `warpfold.associative(op)` skips this trial"
    )


def _refusal(fold: Fold, found: judge.Findings, compiled: Compiled) -> str | None:
    """Python and the kernel differ in corners, such as where integers wrap, and it is the kernel that counts."""
    for triple, sides in found.counter_examples:
        own = judge.groupings(compiled, triple)
        if own is None and not judge.has_nan(*triple):  # a kernel's `max` treats NaN otherwise
            return _message(fold, triple, sides)
        if own is not None and own.sides[0] != own.sides[1] and not judge.has_nan(*own.sides):
            return _message(fold, triple, own.sides)
    return None


def _on_host(fold: Fold, reader: Reader, runs: list[list[Value]]) -> tuple[judge.Findings, bool]:
    """Also whether the function ever failed there."""
    function = OnHost(fold.op, (fold.held, fold.held), fold.held, reader, widens=True)
    with function.watching():
        return judge.examine(function, runs), function.has_failed


def _draw_effective(fold: Fold, reader: Reader) -> list[list[Value]]:
    """For an operator that most items leave unmoved, such as `n + (v == 7)`: triples that end in one that does not."""
    function = OnHost(fold.op, (fold.held, fold.held), fold.held, reader, widens=True)
    with function.watching():
        effective = (run for run in draw_distinct(fold, reader) if function(run[1], run[2]) != run[1])
        return list(islice(effective, _MOST_EFFECTIVE))


def _try(fold: Fold, reader: Reader, history: _History) -> bool:
    """Whether it passed, on items that showed enough. Raises for a counter-example."""
    try:
        runs = draw(fold, reader)
    except Unreadable:
        return False
    compiled = Compiled(fold.bound, fold.held, reader)
    found, has_failed = _on_host(fold, reader, runs)
    if has_failed and not found.is_conclusive:
        found = judge.examine(compiled, runs)
    elif found.ignores_right and found.is_conclusive:
        runs += _draw_effective(fold, reader)
        found, _ = _on_host(fold, reader, runs)
    if refusal := _refusal(fold, found, compiled):
        if len(history.refusals) >= _MOST_CAPTURED_VALUES:
            history.refusals.clear()
        history.refusals[fold.bound.key_with_state] = refusal
        raise ValueError(refusal)
    if found.is_conclusive:
        history.runs = runs
    return found.is_conclusive


def _is_due(history: _History) -> bool:
    """Items that never show anything, such as zeros, are tried ever more rarely."""
    history.uses += 1
    return bool(history.refusals) or history.uses <= _EAGER_RETRIES or history.uses.bit_count() == 1


def _passes(
    fold: Fold, history: _History, items: Iter, sink: Iter | None, device: int | None, stream: int | None
) -> bool:
    parts: list[Iter | Op] = [items, fold.bound] if sink is None else [items, fold.bound, sink]
    device = next((part.device for part in parts if part.device is not None), device)
    device = _native.default_device() if device is None else device
    reader = Reader(device, stream, fold.any_order)
    is_new_value = fold.bound.key_with_state not in history.refusals and not _captures_gpu_memory(fold.bound)
    if history.runs and is_new_value and not _on_host(fold, reader, history.runs)[0].counter_examples:
        return True
    is_too_short = items.length + (fold.init is not None) < 3
    if is_too_short or items.writes or _native.is_captured(device, stream, *parts) or not _is_due(history):
        return False
    return _try(fold, reader, history)


def _captures_gpu_memory(bound: Op) -> bool:
    """Calling such a function on the host waits."""
    return bound.device not in (None, CPU)


def check(fold: Fold, items: Iter, sink: Iter | None, device: int | None, stream: int | None) -> None:
    bound = fold.bound
    if len(settled) + len(_histories) > _MOST_REMEMBERED:
        forget()
    history = _histories.setdefault(bound.key, _History())
    has_passed = _passes(fold, history, items, sink, device, stream)
    if refusal := history.refusals.get(bound.key_with_state):
        # The items, or an array that it captures, may have been mended. It stays under suspicion.
        if not has_passed:
            raise ValueError(refusal)
    elif has_passed:
        history.passes += 1
        is_final = history.passes >= _MOST_CAPTURED_VALUES or _captures_gpu_memory(bound)
        settled.add(bound.key if is_final and not history.refusals else bound.key_with_state)


@caches.register
def forget() -> None:
    settled.clear()
    _histories.clear()
