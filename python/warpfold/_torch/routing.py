"""Which part of PyTorch's machinery sees a call first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch._C import _functorch

from warpfold._arrays import tensors
from warpfold._staging import Staged
from warpfold._torch import autograd, operator
from warpfold._torch.results import as_tensor


def call(staged: Staged, given: Sequence[Any]) -> Any:
    arrays = [_functorch.unwrap_if_dead(as_tensor(each)) for each in given]
    borrowed = [place for place, each in enumerate(given) if not isinstance(each, Tensor)]
    if (transform := _functorch.peek_interpreter_stack()) is not None:
        if transform.key() == _functorch.TransformType.Functionalize:  # which takes operators only
            return operator.recorded(staged, arrays)
        return autograd.transformed(staged, arrays, borrowed)
    if tensors.needs_derivative(arrays):
        return autograd.differentiated(staged, arrays, borrowed)
    return operator.recorded(staged, arrays) if tensors.is_followed(arrays) else staged(arrays)
