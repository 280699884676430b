"""Results of 64 bits, which JAX lacks unless `jax_enable_x64` is set. Reals are rounded, and nothing wraps."""

from __future__ import annotations

from functools import cache

from warpfold import _native
from warpfold._arrays.item_types import C64, C128, F32, F64, I32, I64, U32, U64, Type
from warpfold._calls import arguments
from warpfold._native import Iter, Op
from warpfold._runtime import faults

NARROWER = {I64: I32, U64: U32, F64: F32, C128: C64}

_PLACE = "the conversion of a result to 32 bits: it needs jax_enable_x64, or a `dtype` that wraps or rounds"
_SOURCE = """
static inline {narrow} narrowed(const wf_faults *faults, {wide} value) {{
    if (({narrow})value != value)
        wf_fault(faults, WF_FAULT_VALUE, {site}, (int64_t)value);
    return ({narrow})value;
}}
"""


@cache
def _checked(wide: Type) -> Op:
    narrow = NARROWER[wide]
    source = _SOURCE.format(narrow=narrow.c_name, wide=wide.c_name, site=faults.register_sites((_PLACE,)))
    return _native.function(narrow, "narrowed", [wide], source)


def narrowing(sink: Iter, wide: Type) -> Iter:
    """Takes items of `wide` for a `sink` of the narrower type."""
    return sink.output_map(_checked(wide)) if wide in (I64, U64) else arguments.converting(sink, wide)
