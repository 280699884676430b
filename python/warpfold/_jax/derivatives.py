"""Gives JAX the backward passes of `_gradients`. It has no forward mode for a `custom_vjp`, and says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from warpfold import _gradients
from warpfold._jax import array_ops
from warpfold._jax.operands import as_arrays, is_inexact, is_traced, varying, varying_axes
from warpfold._jax.running import gives_inexact, run
from warpfold._staging import Staged


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Wanted:
    needs: tuple[bool, ...]
    axes: frozenset[Any]


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _with_gradient(staged: Staged, *arrays: Any) -> Any:
    return run(staged, as_arrays(arrays))


def _distinct(values: Sequence[Any]) -> list[Any]:
    """A backward pass knows an array by its identity, but JAX may give one for two arguments, with two gradients."""
    seen: set[int] = set()
    arrays = []
    for each in values:
        arrays.append(None if each is None else jnp.copy(each) if id(each) in seen else jnp.asarray(each))
        seen.add(id(each))
    return arrays


def _forward(staged: Staged, *primals: Any) -> tuple[Any, Any]:
    arrays = _distinct([each.value for each in primals])
    needs = tuple(each.perturbed and is_inexact(array) for each, array in zip(primals, arrays, strict=True))
    results, kept = _gradients.forward(staged, arrays, needs, array_ops)
    return results, (kept, _Wanted(needs, varying_axes(arrays)))


def _conjugate(array: Any) -> Any:
    """JAX's complex cotangents are the conjugates of those that the backward passes work with."""
    return jnp.conj(array) if jnp.iscomplexobj(array) else array


def _is_zero(cotangent: Any) -> bool:
    return isinstance(cotangent, jax.custom_derivatives.SymbolicZero) or not is_inexact(jax.typeof(cotangent))


def _backward(staged: Staged, residuals: Any, cotangents: Any) -> tuple[Any, ...]:
    kept, wanted = residuals
    given = [None if _is_zero(each) else _conjugate(jnp.asarray(each)) for each in jax.tree.leaves(cotangents)]
    gradients = _gradients.backward(staged, _distinct(kept), given, wanted.needs, array_ops)
    return tuple(None if each is None else varying(_conjugate(each), wanted.axes) for each in gradients)


_with_gradient.defvjp(_forward, _backward, symbolic_zeros=True)
_compiled_with_gradient = jax.jit(_with_gradient, static_argnums=0)


def run_differentiably(staged: Staged, arrays: Sequence[Any]) -> Any:
    if not is_traced([each for each in arrays if is_inexact(each)]):
        return run(staged, arrays)
    if not gives_inexact(staged, arrays):
        return run(staged, jax.lax.stop_gradient(arrays))
    if jax.sharding.get_abstract_mesh().manual_axes:  # an eager `shard_map` refuses `symbolic_zeros`
        return _compiled_with_gradient(staged, *arrays)
    return _with_gradient(staged, *arrays)
