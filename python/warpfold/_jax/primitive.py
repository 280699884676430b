"""A staged call as a primitive of JAX, which is lowered to one call through XLA's foreign function interface."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir, partial_eval, xla

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.layout import Shape
from warpfold._arrays.libraries import numpy_dtype
from warpfold._jax.operands import as_arrays, leading
from warpfold._jax.recording import Recording, Setting
from warpfold._native import CPU
from warpfold._runtime import caches
from warpfold._staging import Staged

_TARGET = "warpfold"

_on_cpu, _on_gpu = _native.xla_handlers()
jax.ffi.register_ffi_target(_TARGET, _on_cpu, platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _on_gpu, platform="CUDA")

primitive = Primitive("warpfold")
primitive.multiple_results = True


@lru_cache(maxsize=1024)
def _recording(staged: Staged, operands: tuple[tuple[Shape, Any], ...], setting: Setting) -> Recording:
    if not all(isinstance(extent, int) for shape, _ in operands for extent in shape):
        raise TypeError(f"{staged.function.__name__} does not take arrays of a symbolic shape")
    kinds = [(shape, item_types.of(dtype)) for shape, dtype in operands]
    return Recording(staged.function, staged.bind, kinds, setting)


caches.register(_recording.cache_clear)


def recording_for(arrays: Sequence[Any], staged: Staged, setting: Setting) -> Recording:
    return _recording(staged, tuple((each.shape, each.dtype) for each in arrays), setting)


def _result_types(*operands: Any, **call: Any) -> list[Any]:
    """XLA gathers an operand that is spread over devices, so each of them has the whole result."""
    model = operands[0]
    whole = model.sharding.update(spec=jax.sharding.PartitionSpec())
    return [
        jax.core.ShapedArray(
            each.extents, numpy_dtype(each.type), sharding=whole, manual_axis_type=model.manual_axis_type
        )
        for each in recording_for(operands, **call).results
    ]


def _run_now(*operands: Any, staged: Staged, setting: Setting) -> Any:
    arrays = as_arrays(operands)
    recording = recording_for(arrays, staged, setting)
    if recording.has_trials and all(len(each.devices()) == 1 for each in arrays):
        recording.try_operators(staged.function, staged.bind(_together(arrays)))
    return xla.apply_primitive(primitive, *arrays, staged=staged, setting=setting)


def _together(arrays: Sequence[Any]) -> Any:
    """As JAX moves those that are not committed to a device."""
    return jax.device_put(arrays, leading(arrays).device)


def gpus() -> list[int]:
    return [each.local_hardware_id for each in jax.local_devices(backend="cuda")]


def _note_unused(is_used: list[bool], *rest: Any) -> tuple[list[bool], Any]:
    """XLA cannot see into the call, and so could not spare the writing of those."""
    equation = rest[-1]  # JAX 0.12 gives one more argument before it
    unused = tuple(position for position, each in enumerate(is_used) if not each)
    parameters = equation.params | {"setting": equation.params["setting"]._replace(unused=unused)}
    return [any(is_used)] * len(equation.invars), equation.replace(params=parameters) if any(is_used) else None


def _call_handler(recording: Recording, types: Sequence[Any], *operands: Any) -> Any:
    linked, slots = recording.link(), recording.results
    shapes = [
        jax.ShapeDtypeStruct((0,) if slot.is_dropped else own.shape, own.dtype)
        for slot, own in zip(slots, types, strict=True)
    ]
    workspace = jax.ShapeDtypeStruct((linked.workspace_bytes,), np.uint8)
    layouts = [*(None if slot.is_dropped else slot.axes for slot in slots), None]
    handler = jax.ffi.ffi_call(_TARGET, [*shapes, workspace], output_layouts=layouts)
    *results, _ = handler(*operands, *linked.constants, key=linked.key)
    return [
        jax.numpy.zeros(own.shape, own.dtype) if slot.is_dropped else result
        for slot, own, result in zip(slots, types, results, strict=True)
    ]


def _lower(on_gpu: bool, context: Any, *operands: Any, staged: Staged, setting: Setting) -> Any:
    """The setting's device was only a guess, on which the results' shapes and types do not depend."""
    if on_gpu:
        for gpu in gpus():  # the handler cannot open them
            _native.architecture(gpu)
    if on_gpu == (setting.device == CPU):
        setting = setting._replace(device=gpus()[0] if on_gpu else CPU)
    recording = recording_for(context.avals_in, staged, setting)
    return mlir.lower_fun(partial(_call_handler, recording, context.avals_out))(context, *operands)


primitive.def_abstract_eval(_result_types)
primitive.def_impl(_run_now)
partial_eval.dce_rules[primitive] = _note_unused
mlir.register_lowering(primitive, partial(_lower, False), platform="cpu")
mlir.register_lowering(primitive, partial(_lower, True), platform="cuda")
