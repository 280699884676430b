"""The end of an eager call that needs its results on the host, such as the length of a `select`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax

from warpfold import _native
from warpfold._jax.recording import Arguments, Recording, reads_length
from warpfold._native import CPU, Array
from warpfold._runtime.tracing import Register, Stage, Step, value_of


def refusal(recording: Recording) -> TypeError:
    """For a call that is being traced."""
    if any(map(reads_length, recording.reads)):
        need, cure = "gives a result whose length depends on the data", "keep the shape, as `where=` does"
    elif recording.name == "histogram":
        need, cure = "finds a missing `range` in the data", "pass `range=`"
    else:
        need, cure = "checks on the host that a value fits its type", "convert that array to the result's dtype"
    return TypeError(f"{recording.name} {need}, so JAX cannot trace it: call it outside `jit` and `vmap`, or {cure}")


def _take(step: Step, values: dict[Register, Any]) -> Any:
    operands = [_value(each, values) for each in step.operands]
    if step.function is None:
        return operands[0]
    if reads_length(step):
        return int(operands[0].owner)
    if step.function is _native.cut:
        return jax.lax.slice_in_dim(operands[0].owner, 0, operands[1])
    if step.stage is not Stage.EFFECTS and all(a is b.value for a, b in zip(operands, step.operands, strict=True)):
        return step.value
    return value_of(step.function)(*operands)


def _value(register: Register, values: dict[Register, Any]) -> Any:
    if register not in values:
        values[register] = _take(register, values) if isinstance(register, Step) else register.value
    return values[register]


def finish(recording: Recording, given: Arguments, results: Sequence[Any]) -> tuple[tuple[Any, ...], Any]:
    """Takes the rule's remaining steps, with real arrays for the made-up ones. Gives its lengths and its result."""
    jax.block_until_ready(results)
    if recording.setting.device != CPU:
        _native.poll_faults(recording.setting.device)
    values: dict[Register, Any] = dict(zip(recording.allocations, map(Array, results), strict=True))
    values.update(zip(recording.arguments, (*given[0], *given[1].values()), strict=True))
    for step in recording.reads:
        _value(step, values)
    return tuple(values[step] for step in recording.reads if reads_length(step)), _value(recording.last, values)
