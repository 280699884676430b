"""What the backward passes and the batching rules need of JAX's arrays."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax.numpy import broadcast_to, flip, moveaxis

from warpfold._arrays.layout import Shape

__all__ = ["arange", "broadcast_to", "flip", "moveaxis", "zeros"]


def zeros(shape: Shape, like: Any) -> Any:
    return jnp.zeros(shape, like.dtype)


def arange(length: int, like: Any) -> Any:
    return jnp.arange(length)
