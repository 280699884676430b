"""A staged call as a node of autograd's graph, by the rules of `_gradients`, and under `torch.func`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import _functorch

from warpfold import _gradients
from warpfold._staging import Staged, batch
from warpfold._torch import operations, replays
from warpfold._torch.results import as_tensor, leaves, nested, nesting_of


class _Call:
    """The first argument of a node. Only running it tells how its results are nested."""

    __slots__ = ("borrowed", "dtypes", "nesting", "staged")

    def __init__(self, staged: Staged, borrowed: Sequence[int]) -> None:
        self.staged, self.borrowed = staged, borrowed

    def owned(self, arrays: Sequence[Tensor]) -> Sequence[Tensor]:
        """With copies at the places of another library's arrays, since autograd would not see a write to those."""
        if not self.borrowed:
            return arrays
        return [each.clone() if place in self.borrowed else each for place, each in enumerate(arrays)]

    def flattened(self, results: Any) -> tuple[Any, ...]:
        self.nesting = nesting_of(results)
        flat = tuple(map(as_tensor, leaves(results)))
        self.dtypes = [getattr(each, "dtype", None) for each in flat]
        return flat


def no_forward_mode(staged: Staged) -> NotImplementedError:
    return NotImplementedError(
        f"{staged.function.__name__} has no forward-mode derivative: use reverse mode, or pass `tensor.detach()`"
    )


def _refusal(staged: Staged, arrays: Sequence[Tensor], needs: Sequence[bool]) -> str | None:
    """Raises if the call has no gradient. One in a backward pass waits to be asked, since `torch.func.grad` has
    autograd follow those whether or not a second derivative is taken."""
    if ("out", False) in staged.sources:
        raise ValueError(
            f"{staged.function.__name__} cannot write to `out` where a tensor requires gradients: use its result, or "
            "call it under `torch.no_grad()`"
        )
    try:
        _gradients.check(staged, arrays, needs)
    except NotImplementedError as error:
        if torch._C._current_graph_task_id() < 0:
            raise
        return str(error)
    return None


def _keep(context: Any, call: _Call, arrays: Sequence[Tensor], flat: tuple[Any, ...]) -> Sequence[Any] | None:
    needs = context.needs_input_grad[1:]
    if not any(needs) or context.refusal is not None:
        return None
    kept = _gradients.keep(call.staged, call.owned(arrays), nested(call.nesting, iter(flat)), needs, operations)
    context.save_for_backward(*kept)
    return kept


def _begin(context: Any, call: _Call, arrays: Sequence[Tensor]) -> None:
    needs = context.needs_input_grad[1:]
    context.call, context.refusal = call, _refusal(call.staged, arrays, needs) if any(needs) else None
    context.set_materialize_grads(False)


def _backward(context: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
    if context.refusal is not None:
        raise NotImplementedError(context.refusal)
    resolved = [each if each is None else each.resolve_conj().resolve_neg() for each in cotangents]
    return None, *replays.backward(context.call.staged, context.saved_tensors, resolved, context.needs_input_grad[1:])


def _jvp(context: Any, *tangents: Tensor | None) -> tuple[None, ...]:
    """Only a call that gives integers, and does nothing else, has no tangent to lose."""
    staged, dtypes = context.call.staged, context.call.dtypes
    is_inexact = any(each is None or each.is_floating_point or each.is_complex for each in dtypes)
    if is_inexact or ("out", False) in staged.sources:
        raise no_forward_mode(staged)
    return (None,) * len(dtypes)


class Warpfold(torch.autograd.Function):  # type: ignore[misc]
    """Gradients are off in `forward`, so its calls are ordinary ones."""

    @staticmethod
    def forward(context: Any, call: _Call, *arrays: Tensor) -> tuple[Any, ...]:
        signature = None if call.borrowed else replays.signature_of(call.staged, arrays, context.needs_input_grad)
        if (pick := replays.keeping(signature)) is None:
            _begin(context, call, arrays)
            flat = call.flattened(call.staged(arrays))
            replays.note_kept(signature, (*arrays, *flat), _keep(context, call, arrays, flat))
            return flat
        context.call, context.refusal = call, None
        context.set_materialize_grads(False)
        flat = call.flattened(call.staged(arrays))
        context.save_for_backward(*pick((*arrays, *flat)))
        return flat

    backward, jvp = staticmethod(_backward), staticmethod(_jvp)


class WarpfoldTransformed(torch.autograd.Function):  # type: ignore[misc]
    """The same in the form that `torch.func` needs, which takes longer to call."""

    @staticmethod
    def forward(call: _Call, *arrays: Tensor) -> tuple[Any, ...]:
        return call.flattened(call.staged(arrays))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        _begin(context, inputs[0], inputs[1:])
        _keep(context, inputs[0], inputs[1:], output)

    backward, jvp = staticmethod(_backward), staticmethod(_jvp)

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], call: _Call, *given: Tensor) -> tuple[Any, Any]:
        staged, is_batched = call.staged, [axis is not None for axis in axes[1:]]
        arrays = [each if axis is None else each.movedim(axis, 0) for each, axis in zip(given, axes[1:], strict=True)]
        if torch.is_grad_enabled() and any(map(_requires_grad, arrays)):  # the calls below see only tensors
            arrays = [*call.owned(arrays)]
        results = batch(staged, arrays, is_batched, info.batch_size, torch)
        flat = call.flattened(_loop(staged, arrays, is_batched, info.batch_size) if results is None else results)
        return flat, tuple(None if each is None else 0 for each in flat)


def _requires_grad(tensor: Tensor) -> bool:
    """At any level of `torch.func`: a batched tensor says no whatever it wraps."""
    return bool(tensor.requires_grad) or (
        _functorch.is_functorch_wrapped_tensor(tensor) and _requires_grad(_functorch.get_unwrapped(tensor))
    )


def _loop(staged: Staged, arrays: Sequence[Tensor], is_batched: Sequence[bool], size: int) -> Any:
    name = staged.function.__name__
    for (parameter, is_captured), has_axis in zip(staged.sources, is_batched, strict=True):
        if parameter in ("out", "out_count", "out_lengths") and not (is_captured or has_axis):
            raise ValueError(f"under `vmap`, the `{parameter}` of {name} must be batched too")
    if size == 0:
        raise ValueError(f"`vmap` loops over this call of {name}, so its batch must not be empty")
    results = [
        staged([each[k] if has_axis else each for each, has_axis in zip(arrays, is_batched, strict=True)])
        for k in range(size)
    ]
    columns = list(zip(*map(leaves, results), strict=True))
    if any(each is not None and each.shape != column[0].shape for column in columns for each in column):
        raise ValueError(f"the length of {name}'s result depends on the data, so `vmap` needs its `out_count`")
    return nested(results[0], (None if column[0] is None else torch.stack(column) for column in columns))


_apply = super(torch.autograd.Function, Warpfold).apply  # past the checks for `torch.func`, which the caller has made


def differentiated(staged: Staged, arrays: Sequence[Tensor], borrowed: Sequence[int] = ()) -> Any:
    flat = _apply(call := _Call(staged, borrowed), *arrays)
    return nested(call.nesting, iter(flat))


def transformed(staged: Staged, arrays: Sequence[Tensor], borrowed: Sequence[int]) -> Any:
    flat = WarpfoldTransformed.apply(call := _Call(staged, borrowed), *arrays)
    return nested(call.nesting, iter(flat))
