"""Random tensors on one device, and the sizes that suit it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

Function = Callable[..., Any]
Shape = tuple[int, ...]


class Row(NamedTuple):
    """`make` gives a tuple of tensors, which are the arguments of the other functions."""

    name: str
    make: Callable[[], tuple[Any, ...]]
    ours: Function
    in_torch: Function | None
    in_arrays: Function | None = None  # in CuPy or NumPy, whose arrays it gets
    reference: Function | None = None  # of tensors; by default the first peer
    tolerance: float | None = None  # of the error's norm over the result's; by default that of the result's dtype
    needs_torch: bool = False


class Inputs:
    def __init__(self, on_gpu: bool, scale: float) -> None:
        self.on_gpu, self.scale = on_gpu, scale
        self.device = "cuda" if on_gpu else "cpu"
        self.arrays: Any = importlib.import_module("cupy" if on_gpu else "numpy")
        self.big = 10**8 if on_gpu else 2 * 10**7

    def share(self, length: int) -> int:
        """What this device takes of an axis that has `length` on a GPU."""
        return length if self.on_gpu else length // 4

    def scaled(self, shape: Shape) -> list[int]:
        lengths = list(shape)
        lengths[shape.index(max(shape))] = max(1, int(max(shape) * self.scale))
        return lengths

    def normal(self, *shape: int, dtype: Any = torch.float32) -> Any:
        drawn_as = torch.promote_types(dtype, torch.float32)
        return torch.randn(self.scaled(shape), device=self.device, dtype=drawn_as).to(dtype)

    def integers(self, below: int, *shape: int, dtype: Any = torch.int64) -> Any:
        return torch.randint(0, below, self.scaled(shape), device=self.device, dtype=dtype)

    def identifiers(self, distinct: int, length: int) -> Any:
        """Few values, spread over 62 bits."""
        return torch.randint(0, 2**62, (distinct,), device=self.device)[self.integers(distinct, length)]

    def normals(self, *shape: int, dtype: Any = torch.float32) -> Callable[[], tuple[Any]]:
        """The `make` of a row with one input."""
        return lambda: (self.normal(*shape, dtype=dtype),)


def spell_count(count: int) -> str:
    return f"{count:.0e}".replace("e+0", "e")


def spell_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))


def spell_dtype(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")
