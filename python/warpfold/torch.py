"""Differentiable PyTorch operators, which `torch.compile` can trace. Importing this registers them."""

from typing import Any

import torch
from torch.autograd import forward_ad

import warpfold

__all__ = ["linear_recurrence"]

# PyTorch drops an operator's tangents without a word, before the operator can see whether there were any. So a caller
# that has looked says so, by `has_no_tangents`.
_SCHEMA = (
    "(Tensor a, Tensor b, Tensor? init, int dim, bool reverse, ScalarType? dtype, bool has_no_tangents=False) -> Tensor"
)
_NO_FORWARD_MODE = "linear_recurrence has no forward-mode derivative"


def _result(
    a: torch.Tensor,
    b: torch.Tensor,
    init: torch.Tensor | None,
    dim: int,
    reverse: bool,
    dtype: torch.dtype | None,
    has_no_tangents: bool = False,
) -> torch.Tensor:
    """An empty one, laid out as `b` is. Tracing and running both take it from here, so their strides agree."""
    if dtype is None:
        dtype = torch.result_type(a, b)
        if init is not None:
            dtype = torch.result_type(b.new_empty(0, dtype=dtype), init)
        if not (dtype.is_floating_point or dtype.is_complex):
            dtype = torch.int64
    shape = torch.broadcast_shapes(a.shape, b.shape)
    return torch.empty_like(b, dtype=dtype) if b.shape == shape else b.new_empty(shape, dtype=dtype)


def _forward(
    a: torch.Tensor,
    b: torch.Tensor,
    init: torch.Tensor | None,
    dim: int,
    reverse: bool,
    dtype: torch.dtype | None,
    has_no_tangents: bool = False,
) -> torch.Tensor:
    if forward_ad._current_level >= 0 and not has_no_tangents:
        raise NotImplementedError(_NO_FORWARD_MODE)
    h = _result(a, b, init, dim, reverse, dtype)
    start = None if init is None else init.detach()
    warpfold.linear_recurrence(a.detach(), b.detach(), start, dim, reverse, out=h, dtype=h.dtype)
    return h


def _save(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    a, b, init, ctx.dim, ctx.reverse, *_ = inputs
    ctx.b_shape, ctx.b_dtype = b.shape, b.dtype
    ctx.save_for_backward(a, init, output if ctx.needs_input_grad[0] else None)


def _gradient(whole: torch.Tensor, shape: torch.Size, dtype: torch.dtype) -> torch.Tensor:
    """Undoes broadcasting and promotion."""
    part = whole if dtype.is_complex else whole.real
    return part.sum(_broadcast_dims(part, shape), dtype=dtype).reshape(shape) if part.shape != shape else part.to(dtype)


def _broadcast_dims(whole: torch.Tensor, shape: torch.Size) -> list[int]:
    return [dim for dim in range(-whole.ndim, 0) if dim < -len(shape) or shape[dim] == 1]


def _backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
    """The whole gradient of h is `g[t] = a[t + 1] * g[t + 1] + grad[t]`: the same recurrence, the other way."""
    a, init, h = ctx.saved_tensors
    dim, (step, first) = ctx.dim, (-1, -1) if ctx.reverse else (1, 0)
    factors = a.reshape((1,) * (grad.ndim - a.ndim) + tuple(a.shape)).conj()
    # Without an initial state the first factor is never used, so it does not matter what rolls round to there.
    g = _apply(factors.roll(-step, dim), grad, None, dim, not ctx.reverse, grad.dtype)
    some = min(grad.shape[dim], 1)  # there may be no steps

    grad_a = grad_b = grad_init = None
    if ctx.needs_input_grad[0]:
        start = h.new_zeros(()) if init is None else init.reshape(()) if init.numel() == 1 else init
        start = start.expand(h.shape[:dim] + h.shape[dim:][1:]).unsqueeze(dim).narrow(dim, 0, some)
        rest = h.narrow(dim, some if ctx.reverse else 0, h.shape[dim] - some)
        before = torch.cat([rest, start] if ctx.reverse else [start, rest], dim)
        grad_a = _gradient(g * before.conj(), a.shape, a.dtype)
    if ctx.needs_input_grad[1]:
        grad_b = _gradient(g, ctx.b_shape, ctx.b_dtype)
    if init is not None and ctx.needs_input_grad[2]:
        entering = g.narrow(dim, first * some, some) * factors.narrow(dim, first * some, some)
        grad_init = _gradient(entering.sum(dim), init.shape, init.dtype)
    return grad_a, grad_b, grad_init, None, None, None, None


_operator = torch.library.custom_op("warpfold::linear_recurrence", _forward, mutates_args=(), schema=_SCHEMA)
_operator.register_fake(_result)
_operator.register_autograd(_backward, setup_context=_save)


def _apply(a: torch.Tensor, b: torch.Tensor, init: torch.Tensor | None, *options: Any) -> torch.Tensor:
    if forward_ad._current_level < 0:
        return _operator(a, b, init, *options)
    if any(each is not None and forward_ad.unpack_dual(each).tangent is not None for each in (a, b, init)):
        raise NotImplementedError(_NO_FORWARD_MODE)
    return _operator(a, b, init, *options, True)


def _as_tensor(value: Any, b: torch.Tensor) -> torch.Tensor:
    """A number keeps the precision of the arithmetic. Having no axes, it does not widen the result."""
    if not isinstance(value, torch.Tensor):
        least = (
            torch.int64 if isinstance(value, int) else torch.complex64 if isinstance(value, complex) else torch.float32
        )
        return torch.full((), value, dtype=torch.promote_types(b.dtype, least), device=b.device)
    return value.to(b.device) if value.ndim == 0 else value


def linear_recurrence(
    a: torch.Tensor | complex,
    b: torch.Tensor,
    init: torch.Tensor | complex | None = None,
    axis: int = -1,
    reverse: bool = False,
    *,
    dtype: torch.dtype | None = None,
) -> torch.Tensor:
    """As `warpfold.linear_recurrence`, with gradients for `a`, `b` and `init`, and PyTorch's promotion of types."""
    if not isinstance(b, torch.Tensor):
        raise TypeError(f"b must be a tensor, not {type(b).__name__}")
    start = None if init is None else _as_tensor(init, b)
    return _apply(_as_tensor(a, b), _as_tensor(b, b), start, axis, reverse, dtype)
