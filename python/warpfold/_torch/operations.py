"""The array operations that the rules of `_gradients` need."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, broadcast_to, moveaxis, roll

__all__ = ["arange", "broadcast_to", "flip", "is_differentiated", "moveaxis", "roll", "zeros"]


def zeros(shape: Sequence[int], like: Tensor) -> Tensor:
    return torch.zeros(shape, dtype=like.dtype, device=like.device)


def arange(length: int, like: Tensor) -> Tensor:
    return torch.arange(length, device=like.device)


def is_differentiated() -> bool:
    """Whether the backward pass that is running may get one of its own."""
    return bool(torch.is_grad_enabled())


def flip(x: Tensor, axis: int) -> Tensor:
    return x.flip(axis)
