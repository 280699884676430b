"""What the backward passes and the batching rules need of JAX's arrays."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax.numpy import broadcast_to, flip, moveaxis, roll

from warpfold._arrays.layout import Shape

__all__ = ["arange", "broadcast_to", "flip", "is_differentiated", "moveaxis", "roll", "zeros"]


def zeros(shape: Shape, like: Any) -> Any:
    return jnp.zeros(shape, like.dtype)


def arange(length: int, like: Any) -> Any:
    return jnp.arange(length)


def is_differentiated() -> bool:
    """JAX may differentiate a backward pass after it is traced, so that is never known."""
    return False
