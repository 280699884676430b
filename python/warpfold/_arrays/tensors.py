"""Reading PyTorch's tensors, and keeping autograd and the tracers from being misled by work that they cannot see.

Imported only once the program has imported PyTorch. A plain tensor passes a few cheap tests, and the reason for
refusing another is worked out afterwards.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._arrays.readers import TORCH
from warpfold._native import CPU

if TYPE_CHECKING:
    from warpfold._arrays.readers import Facts

torch = sys.modules["torch"]
_forward_ad = torch.autograd.forward_ad
_dispatch_state = vars(sys.modules["torch.utils._python_dispatch"])
_is_jit_tracing = torch._C._is_tracing
_ELSEWHERE = "call Warpfold outside it, or inside an operator made with `torch.library.custom_op`"

_types_by_dtype: dict[object, tuple[Type, bool]] = {}  # with whether it is complex


def reader_for(cls: Any) -> Callable[[Any], Facts]:
    return _read if cls.__torch_dispatch__ is torch.Tensor.__torch_dispatch__ else _refuse_subclass


def _refuse_subclass(tensor: Any) -> NoReturn:
    _check_layout(tensor)
    _check_not_traced()
    raise TypeError(
        f"a {type(tensor).__name__} defines its own operations, so its memory may not hold its values: pass a plain"
        " tensor, or call Warpfold inside an operator made with `torch.library.custom_op`"
    )


def _check_layout(tensor: Any) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("sparse and nested tensors are not supported: pass a dense one") from None


def _check_not_wrapped(tensor: Any) -> None:
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor) or torch._is_functional_tensor(tensor):
        raise TypeError(
            f"a tensor under `vmap`, `grad`, `jvp` or `functionalize` of `torch.func` has no memory: {_ELSEWHERE}"
        ) from None


def _check_not_dual(tensor: Any) -> None:
    if _forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError("the tensor is dual, and its forward-mode tangent would be lost: pass `tensor.detach()`")


def _learn(dtype: object) -> tuple[Type, bool]:
    try:
        item = item_types.of(dtype)
    except TypeError:
        raise TypeError(f"the dtype {dtype} is not supported") from None
    return _types_by_dtype.setdefault(dtype, (item, item.kind[0] == "c"))


def _read(tensor: Any) -> Facts:
    if tensor.requires_grad:
        _check_not_wrapped(tensor)
        raise ValueError("the tensor requires gradients, which would not be computed: pass `tensor.detach()`")
    try:
        address, shape, strides = tensor.data_ptr(), tensor.shape, tensor.stride()
    except RuntimeError:
        _check_layout(tensor)
        _check_not_wrapped(tensor)
        raise
    if not address:
        _check_not_wrapped(tensor)
    if _forward_ad._current_level >= 0:
        _check_not_dual(tensor)
    item, is_complex = _types_by_dtype.get(tensor.dtype) or _learn(tensor.dtype)
    if tensor.is_neg() or (is_complex and tensor.is_conj()):
        raise ValueError("the tensor is lazily conjugated or negated: pass `tensor.resolve_conj().resolve_neg()`")
    if tensor.is_cuda:
        device = tensor.get_device()
        return (
            TORCH,
            device,
            torch._C._cuda_getCurrentRawStream(device),
            item,
            address,
            shape,
            strides,
            True,
            False,
            None,
        )
    if not tensor.is_cpu:
        raise TypeError(f"tensors on the device '{tensor.device}' are not supported")
    return TORCH, CPU, None, item, address, shape, strides, True, False, None


def _check_not_traced() -> None:
    """The graph would hold the allocation of a result, but not the call that fills it."""
    if _is_jit_tracing():
        raise RuntimeError(f"`torch.jit.trace` cannot record this call: {_ELSEWHERE}")
    keys = torch._C._TorchDispatchModeKey
    is_recorded = torch._C._get_dispatch_mode(keys.PROXY) or torch._ops._get_dispatch_mode_pre_dispatch(keys.PROXY)
    if is_recorded or torch._C._get_dispatch_mode(keys.FAKE) or torch._C._get_dispatch_mode(keys.FUNCTIONAL):
        raise RuntimeError(f"`make_fx`, `torch.export` or a FakeTensorMode cannot record this call: {_ELSEWHERE}")


def _increment_each(tensors: tuple[Any, ...]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            torch._C._increment_version(tensor)


# Before 2.5 it takes one tensor, and refuses those of inference mode.
_increment_versions = torch._C._increment_version if torch.__version__ >= "2.5" else _increment_each


def announce(*written: Any) -> None:
    """Comes before each call that reaches a tensor. The new versions make `backward` refuse what it had saved."""
    if _is_jit_tracing() or _dispatch_state.get("_is_in_torch_dispatch_mode", True):
        _check_not_traced()
    if written:
        _increment_versions(written)
