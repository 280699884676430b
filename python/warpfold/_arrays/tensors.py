"""PyTorch's tensors: reading and making them, and keeping autograd and the tracers from being misled by unseen work.

Imported only once the program has imported PyTorch. From 2.10 on, native/torch.c reads plain tensors itself, and comes
here for the others and for the reason to refuse one.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from warpfold._arrays import item_types, libraries
from warpfold._arrays.item_types import Type
from warpfold._arrays.readers import TORCH
from warpfold._native import CPU

if TYPE_CHECKING:
    from warpfold._arrays.layout import Axes, Shape
    from warpfold._arrays.readers import Facts, Reader

torch = sys.modules["torch"]
_forward_ad = torch.autograd.forward_ad
_ELSEWHERE = "call Warpfold outside it, or inside an operator made with `torch.library.custom_op`"
_SYMBOLIC = ("FakeTensor", "FunctionalTensor")

# For the extension, which also takes the public functions below by name.
Tensor = torch.Tensor
exchange_api = getattr(Tensor, "__dlpack_c_exchange_api__", None)
is_neg, is_conj, storage_offset = Tensor.is_neg, Tensor.is_conj, Tensor.storage_offset
is_jit_tracing, is_grad_enabled = torch._C._is_tracing, torch.is_grad_enabled
forward_state, DUAL_LEVEL = vars(_forward_ad), "_current_level"
dispatch_state, IN_DISPATCH_MODE = vars(sys.modules["torch.utils._python_dispatch"]), "_is_in_torch_dispatch_mode"

# The code that `torch.compile` generates allocates with these, in a third of the time of `torch.empty`. They take a
# shape, strides and a dtype, and a GPU's uses the current device.
_allocators = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
empty_on_cpu = getattr(_allocators, "_empty_strided_cpu", None)


def start_gpus() -> tuple[Callable[..., Any] | None, Callable[[], int] | None]:
    """The same for GPUs, and what tells the current one if there are several."""
    torch.cuda.init()
    current_device = torch._C._cuda_getDevice if torch._C._cuda_getDeviceCount() > 1 else None
    return getattr(_allocators, "_empty_strided_cuda", None), current_device


@cache
def dtype_for(type: Type) -> Any:
    if type is not item_types.BF16 and (type.dtype is None or type.fields):
        raise libraries.cannot_hold(type, "PyTorch")
    return getattr(torch, "bfloat16" if type.dtype is None else type.dtype.name)


@cache
def place(device: int) -> Any:
    return torch.device("cpu") if device == CPU else torch.device("cuda", device)


def empty(device: int, type: Type, shape: Shape, axes: Axes) -> Any:
    if axes is None:
        return torch.empty(size=shape, dtype=dtype_for(type), device=place(device))
    strides = libraries.dense_strides(shape, axes, 1)
    return torch.empty_strided(shape, strides, dtype=dtype_for(type), device=place(device))


def reader_for(cls: Any) -> Reader | int:
    if cls in (Tensor, torch.nn.Parameter) and exchange_api is not None:
        return TORCH
    return read if cls.__torch_dispatch__ is Tensor.__torch_dispatch__ else _refuse_subclass


def _refuse_subclass(tensor: Any) -> NoReturn:
    _check_layout(tensor)
    check_not_traced()
    raise TypeError(
        f"a {type(tensor).__name__} defines its own operations, so its memory may not hold its values: pass a plain"
        " tensor, or call Warpfold inside an operator made with `torch.library.custom_op`"
    )


def _check_layout(tensor: Any) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("sparse and nested tensors are not supported: pass a dense one") from None


def _is_wrapped(tensor: Any) -> bool:
    return bool(torch._C._functorch.is_functorch_wrapped_tensor(tensor) or torch._is_functional_tensor(tensor))


def _check_not_wrapped(tensor: Any) -> None:
    if _is_wrapped(tensor):
        raise TypeError(
            f"a tensor under `vmap`, `grad`, `jvp` or `functionalize` of `torch.func` has no memory: {_ELSEWHERE}"
        ) from None


def is_dual(tensor: Any) -> bool:
    return _forward_ad._current_level >= 0 and _forward_ad.unpack_dual(tensor).tangent is not None


def needs_derivative(tensors: Sequence[Any]) -> bool:
    if is_grad_enabled():
        for each in tensors:
            if each.requires_grad:
                return True
    return any(map(is_dual, tensors))


def is_followed(arrays: Sequence[Any]) -> bool:
    """Whether autograd, a transform or a tracer must see a call on these arrays, which may be of any library."""
    tensors = [each for each in arrays if isinstance(each, Tensor)]
    if is_grad_enabled() and any(each.requires_grad for each in tensors):
        return True
    has_no_memory = any(_is_wrapped(each) or type(each).__name__ in _SYMBOLIC for each in tensors)
    return has_no_memory or any(map(is_dual, tensors)) or (bool(tensors) and _is_recorded())


@cache
def type_of(dtype: object) -> Type:
    try:
        return item_types.of(dtype)
    except TypeError:
        raise TypeError(f"the dtype {dtype} is not supported") from None


def read(tensor: Any) -> Facts:
    if tensor.requires_grad and is_grad_enabled():
        _check_not_wrapped(tensor)
        raise ValueError("the tensor requires gradients, which would not be computed: pass `tensor.detach()`")
    try:
        address, shape, strides = tensor.data_ptr(), tensor.shape, tensor.stride()
    except RuntimeError:
        _check_layout(tensor)
        _check_not_wrapped(tensor)
        if torch._C._functorch.is_legacy_batchedtensor(tensor):
            raise TypeError("`is_grads_batched` and `vectorize` are not supported: use `torch.func.jacrev`") from None
        raise
    if address < 1 << 40 and address == tensor.storage_offset() * tensor.element_size():  # an offset from null
        _check_not_wrapped(tensor)
    if is_dual(tensor):
        raise ValueError("the tensor is dual, and its forward-mode tangent would be lost: pass `tensor.detach()`")
    _check_not_recorded()
    item = type_of(tensor.dtype)
    if tensor.is_neg() or (item.kind[0] == "c" and tensor.is_conj()):
        raise ValueError("the tensor is lazily conjugated or negated: pass `tensor.resolve_conj().resolve_neg()`")
    if tensor.is_cuda:
        device = tensor.get_device()
        stream = torch._C._cuda_getCurrentRawStream(device)
        return TORCH, device, stream, item, address, shape, strides, True, False, None
    if not tensor.is_cpu:
        raise TypeError(f"tensors on the device '{tensor.device}' are not supported")
    return TORCH, CPU, None, item, address, shape, strides, True, False, None


def check_not_traced() -> None:
    """The graph would hold the allocation of a result, but not the call that fills it."""
    if is_jit_tracing():
        raise RuntimeError(f"`torch.jit.trace` cannot record this call: {_ELSEWHERE}")
    _check_not_recorded()


def _is_recorded() -> bool:
    if not dispatch_state.get(IN_DISPATCH_MODE, True):
        return False
    keys = torch._C._TorchDispatchModeKey
    modes = map(torch._C._get_dispatch_mode, (keys.PROXY, keys.FAKE, keys.FUNCTIONAL))
    return any(modes) or bool(torch._ops._get_dispatch_mode_pre_dispatch(keys.PROXY))


def _check_not_recorded() -> None:
    if _is_recorded():
        raise RuntimeError(f"`make_fx`, `torch.export` or a FakeTensorMode cannot record this call: {_ELSEWHERE}")


def _increment_each(tensors: tuple[Any, ...]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            torch._C._increment_version(tensor)


# Before 2.5 it takes one tensor, and refuses those of inference mode.
increment_versions = torch._C._increment_version if torch.__version__ >= "2.5" else _increment_each
