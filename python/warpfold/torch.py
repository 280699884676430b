"""`linear_recurrence` with PyTorch's promotion of types. Importing this registers an operator of that name."""

from typing import Any

import torch
from torch.autograd import forward_ad

import warpfold

__all__ = ["linear_recurrence"]


def _recurrence(
    a: torch.Tensor, b: torch.Tensor, init: torch.Tensor | None, dim: int, reverse: bool, dtype: torch.dtype | None
) -> torch.Tensor:
    if dtype is None:
        dtype = a.dtype if a.dtype is b.dtype else _promoted(a, b)
        if init is not None and init.dtype is not dtype:
            dtype = _promoted(b.new_empty(1, dtype=dtype), init)
        if not (dtype.is_floating_point or dtype.is_complex):
            dtype = torch.int64
    states: torch.Tensor = warpfold.linear_recurrence(a, b, init, dim, reverse, dtype=dtype)
    return states


def _promoted(first: torch.Tensor, second: torch.Tensor) -> torch.dtype:
    """`torch.result_type`, which `torch.compile` does not trace."""
    return (first.new_empty((0,) * min(first.ndim, 1)) + second.new_empty((0,) * min(second.ndim, 1))).dtype


def _operator(a: torch.Tensor, b: torch.Tensor, init: torch.Tensor | None, *options: Any) -> torch.Tensor:
    if any(each is not None and forward_ad.unpack_dual(each).tangent is not None for each in (a, b, init)):
        raise NotImplementedError("linear_recurrence has no forward-mode derivative")
    return _recurrence(a, b, init, *options)


# A saved program holds this operator, which another process knows by its name alone.
_library = torch.library.Library("warpfold", "FRAGMENT")
_library.define(
    "linear_recurrence(Tensor a, Tensor b, Tensor? init, int dim, bool reverse, ScalarType? dtype) -> Tensor"
)
_library.impl("linear_recurrence", _operator, "CompositeImplicitAutograd")


def _as_tensor(value: Any, b: torch.Tensor) -> torch.Tensor:
    """A number keeps the precision of the arithmetic. Having no axes, it does not widen the result."""
    if not isinstance(value, torch.Tensor):
        least = (
            torch.int64 if isinstance(value, int) else torch.complex64 if isinstance(value, complex) else torch.float32
        )
        return torch.full((), value, dtype=torch.promote_types(b.dtype, least), device=b.device)
    return (value.to(b.device) if value.ndim == 0 else value).resolve_conj().resolve_neg()


def linear_recurrence(
    a: torch.Tensor | complex,
    b: torch.Tensor,
    init: torch.Tensor | complex | None = None,
    axis: int = -1,
    reverse: bool = False,
    *,
    dtype: torch.dtype | None = None,
) -> torch.Tensor:
    """As `warpfold.linear_recurrence`, with PyTorch's promotion of types."""
    if not isinstance(b, torch.Tensor):
        raise TypeError(f"b must be a tensor, not {type(b).__name__}")
    start = None if init is None else _as_tensor(init, b)
    may_be_saved = torch.jit.is_tracing() or torch.compiler.is_exporting()
    recurrence = torch.ops.warpfold.linear_recurrence if may_be_saved else _recurrence
    states: torch.Tensor = recurrence(_as_tensor(a, b), _as_tensor(b, b), start, axis, reverse, dtype)
    return states
