"""A call's arrays as the primitive takes them: JAX's own, strongly typed, and spread over the devices alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from warpfold._jax.recording import Unsuited


def is_traced(arrays: Sequence[Any]) -> bool:
    return any(isinstance(each, jax.core.Tracer) for each in arrays)


def is_inexact(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def as_arrays(values: Sequence[Any]) -> list[Any]:
    """JAX gives a rule the constants of a traced function as they were written."""
    return [each if isinstance(each, jax.Array) else jnp.asarray(each) for each in values]


def leading(arrays: Sequence[Any]) -> Any:
    """The one whose device an eager call runs on."""
    return next((each for each in arrays if each.committed), arrays[0])


def _own(array: Any) -> Any:
    """JAX would wrap integers that it has no type for."""
    if isinstance(array, jax.Array):
        return array
    if not isinstance(array, np.ndarray) or array.dtype.names or np.ma.isMaskedArray(array):
        raise Unsuited(f"a call that JAX traces takes its own arrays and NumPy's of numbers, not this {type(array)}")
    narrow = array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
    if array.dtype.kind in "iu" and narrow.dtype != array.dtype and (narrow != array).any():
        raise OverflowError(f"an array of {array.dtype} has values that do not fit {narrow.dtype}: set jax_enable_x64")
    return jnp.asarray(narrow)


def _is_weak_real(array: Any) -> bool:
    return bool(array.weak_type and not array.ndim and jnp.issubdtype(array.dtype, jnp.floating))


def _strongly_typed(arrays: list[Any]) -> list[Any]:
    if not any(map(_is_weak_real, arrays)):
        return arrays
    reals = {each.dtype for each in arrays if jnp.issubdtype(each.dtype, jnp.floating) and not _is_weak_real(each)}
    if len(reals) != 1:
        return arrays
    (real,) = reals
    return [jax.lax.convert_element_type(each, real) if _is_weak_real(each) else each for each in arrays]


def varying_axes(arrays: Sequence[Any]) -> frozenset[Any]:
    """Those of a `shard_map` along which any of them differs between devices."""
    return frozenset().union(*(jax.typeof(each).manual_axis_type.varying for each in arrays))


def varying(array: Any, axes: frozenset[Any]) -> Any:
    missing = axes - varying_axes([array])
    return jax.lax.pcast(array, tuple(sorted(missing, key=str)), to="varying") if missing else array


def _whole(array: Any) -> Any:
    """Where the sharding is part of the type, its gradient must come back in the same."""
    sharding = jax.typeof(array).sharding
    return jax.sharding.reshard(array, sharding.update(spec=jax.P())) if any(sharding.spec) else array


def prepared(given: Sequence[Any]) -> list[Any]:
    arrays = _strongly_typed(list(map(_own, given)))
    if not is_traced(arrays):
        return arrays
    axes = varying_axes(arrays)
    return [varying(_whole(each), axes) for each in arrays]
