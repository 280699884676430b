"""Runs a staged call on JAX's arrays or tracers, without regard to its gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
from jax.interpreters import batching

from warpfold._calls.promotion import FAMILY, REAL
from warpfold._jax import waiting
from warpfold._jax.operands import as_arrays, is_traced, leading
from warpfold._jax.primitive import gpus, primitive, recording_for
from warpfold._jax.recording import Setting
from warpfold._native import CPU
from warpfold._staging import Staged, batch


def _likely_device(arrays: Sequence[Any]) -> int:
    """Only lowering tells where a traced call will run."""
    if is_traced(arrays):
        return gpus()[0] if jax.default_backend() == "gpu" else CPU
    device = next(iter(leading(arrays).sharding.addressable_devices))
    return int(device.local_hardware_id) if device.platform == "gpu" else CPU


def _setting(arrays: Sequence[Any], lengths: tuple[int, ...] = ()) -> Setting:
    return Setting(_likely_device(arrays), bool(jax.config.jax_enable_x64), lengths)


def gives_inexact(staged: Staged, arrays: Sequence[Any]) -> bool:
    recording = recording_for(arrays, staged, _setting(arrays))
    return recording.is_cut_short or any(FAMILY.get(each.type, REAL) >= REAL for each in recording.results)


def needs_no_data(staged: Staged, arrays: Sequence[Any]) -> bool:
    """Whether it would do the same under `jit`."""
    recording = recording_for(arrays, staged, _setting(arrays))
    return not recording.reads and not recording.has_trials


def run(staged: Staged, arrays: Sequence[Any], lengths: tuple[int, ...] = ()) -> Any:
    setting = _setting(arrays, lengths)
    recording = recording_for(arrays, staged, setting)
    if not recording.reads:
        return recording.assemble(primitive.bind(*arrays, staged=staged, setting=setting), arrays)
    if is_traced(arrays):
        raise waiting.refusal(recording)
    if any(len(each.devices()) > 1 for each in arrays):
        raise ValueError(f"{recording.name} waits for its results, which needs its arrays on one device")
    with jax.ensure_compile_time_eval():
        results = primitive.bind(*arrays, staged=staged, setting=setting)
        found, result = waiting.finish(recording, staged.bind(arrays), results)
        return run(staged, arrays, lengths + found) if recording.is_cut_short else result


def _run_batched(operands: Sequence[Any], axes: Sequence[int | None], **call: Any) -> tuple[list[Any], list[int]]:
    operands = as_arrays(operands)
    is_batched = [axis is not None for axis in axes]
    arrays = [x if axis is None else jax.numpy.moveaxis(x, axis, 0) for x, axis in zip(operands, axes, strict=True)]
    mapped = [each for each, has_axis in zip(arrays, is_batched, strict=True) if has_axis]

    def run_one(rows: list[Any]) -> Any:
        row = iter(rows)
        return primitive.bind(*(next(row) if is_batched[k] else each for k, each in enumerate(arrays)), **call)

    whole = batch(call["staged"], arrays, is_batched, len(mapped[0]), jax.numpy)
    results = jax.lax.map(run_one, mapped) if whole is None else jax.tree.leaves(whole)
    return results, [0] * len(results)


batching.primitive_batchers[primitive] = _run_batched
