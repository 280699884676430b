"""Linear recurrences and their gradients. No peer has one, so each is timed beside a floor that moves as many bytes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch import bfloat16, float32

import warpfold as wf
import warpfold.torch

from ..inputs import Inputs, Row, Shape, spell_dtype, spell_shape


def states(a: Any, b: Any) -> Any:
    """Each h[t] = a[t] * h[t - 1] + b[t] along the first axis, in float32, by doubling the steps that a[t] spans."""
    a, h = a.to(float32, copy=True), b.to(float32, copy=True)
    span = 1
    while span < len(h):
        h[span:] += a[span:] * h[:-span]
        a[span:] = a[span:] * a[:-span]
        span *= 2
    return h


def gradient_of_a(a: Any, b: Any) -> Any:
    """Along the first axis, given that the gradient of the states is the states themselves."""
    h = states(a, b)
    of_b = states(a.roll(-1, 0).flip(0), h.flip(0)).flip(0)
    return torch.cat([torch.zeros_like(h[:1]), of_b[1:] * h[:-1]])


def recurrences(inputs: Inputs, dtype: Any, shape: Shape, axis: int) -> Iterator[Row]:
    def make() -> tuple[Any, Any]:
        return inputs.normal(*shape).sigmoid().to(dtype), inputs.normal(*shape, dtype=dtype)

    def on_axis(reference: Any) -> Any:
        return lambda a, b: reference(a.movedim(axis, 0), b.movedim(axis, 0)).movedim(0, axis)

    def forward_and_backward(a: Any, b: Any) -> Any:
        a, b = a.detach().requires_grad_(), b.detach().requires_grad_()
        h = warpfold.torch.linear_recurrence(a, b, axis=axis)
        return torch.autograd.grad(h, (a, b), h.detach())[0]

    name = f"floor {spell_dtype(dtype)} {spell_shape(shape)} axis{axis}"
    yield Row(
        f"recurrence/{name}",
        make,
        lambda a, b: wf.linear_recurrence(a, b, axis=axis),
        torch.add,
        reference=on_axis(states),
    )
    yield Row(
        f"recurrence+backward/{name}",
        make,
        forward_and_backward,
        lambda a, b: (a + b, a + b, a.clone()),
        reference=on_axis(gradient_of_a),
        needs_torch=True,
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    batch = inputs.share(8)
    yield from recurrences(inputs, float32, (batch, 1024, 4096), 2)
    yield from recurrences(inputs, float32, (batch, 4096, 1024), 1)
    yield from recurrences(inputs, bfloat16, (batch, 4096, 1024), 1)
    yield from recurrences(inputs, bfloat16, (batch, 1024, 4096), 2)
    yield from recurrences(inputs, float32, (1, inputs.share(65536), 256), 1)
