"""`torch.ops.warpfold.call`, which stands for any call in a graph.

It changes no operand: it writes to copies, which it returns after the new results. A number that is a symbol is an
operand too, so that a new value needs no new graph. All but Python's integers come as tensors on the CPU.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import SymFloat, SymInt, Tensor

from warpfold._arrays import tensors
from warpfold._staging import Staged
from warpfold._torch import autograd, keys, outlines
from warpfold._torch.outlines import ONLY_VALUES, NumPyScalar
from warpfold._torch.results import as_tensor, leaves, nested

_SCHEMA = "(str key, Tensor[] arrays, SymInt[] integers, Tensor[] scalars, int[] written) -> Tensor[]"
_FIXED = ("axis", "item_ndim", "device", "stream")  # whose numbers decide the ranks or the place of the results


def _staged(key: str, integers: Sequence[Any], scalars: Sequence[Any]) -> Staged:
    """The key's call has a class in the place of each of those: `int`, or else `float` or one of NumPy's."""
    staged = keys.call_of(key)
    if not integers and not scalars:
        return staged
    symbols, values = iter(integers), iter(scalars)
    numbers = [
        next(symbols) if each is int else each(next(values)) if isinstance(each, type) else each
        for each in staged.numbers
    ]
    return Staged(staged.form, numbers)


def _fixed_if_needed(number: Any, source: tuple[str, bool]) -> Any:
    """A real that stays open is 1 to inference, which would not do for the edges of a histogram."""
    parameter, is_captured = source
    if isinstance(number, SymFloat) and not (is_captured or parameter in (*ONLY_VALUES, "q")):
        return float(number)
    return int(number) if isinstance(number, SymInt) and parameter in _FIXED else number


def _in_key(number: Any) -> Any:
    return number.kind if isinstance(number, NumPyScalar) else {SymInt: int, SymFloat: float}.get(type(number), number)


def _on_host(number: SymFloat | NumPyScalar) -> Tensor:
    return (
        number.tensor if isinstance(number, NumPyScalar) else torch.ones((), dtype=torch.float64, device="cpu") * number
    )


def _new(results: Any, arrays: Sequence[Tensor]) -> list[Tensor]:
    """Each once, as in an outline."""
    found = {id(each): tensor for each in leaves(results) if isinstance(tensor := as_tensor(each), Tensor)}
    for each in arrays:
        found.pop(id(each), None)
    return list(found.values())


def _run(
    key: str, arrays: list[Tensor], integers: list[int], scalars: list[Tensor], written: list[int]
) -> list[Tensor]:
    for place in written:
        arrays[place] = arrays[place].clone()
    results = _staged(key, integers, [each.item() for each in scalars])(arrays)
    return _new(results, arrays) + [arrays[place] for place in written]


def _fake(
    key: str, arrays: list[Tensor], integers: list[Any], scalars: list[Tensor], written: list[int]
) -> list[Tensor]:
    return outlines.empty_results(_staged(key, integers, [1.0] * len(scalars)), arrays)


def _define(name: str, *tags: torch.Tag) -> Any:
    def with_autograd(
        key: str, arrays: list[Tensor], integers: list[Any], scalars: list[Tensor], written: list[int]
    ) -> Any:
        """For a graph that is run or traced again. PyTorch's own wrapper would drop tangents without a word."""
        if not tensors.needs_derivative(arrays):
            with torch._C._AutoDispatchBelowAutograd():
                return operator(key, arrays, integers, scalars, written)
        staged = _staged(key, integers, [each.item() for each in scalars])
        if any(map(tensors.is_dual, arrays)):
            raise autograd.no_forward_mode(staged)
        for place in written:
            arrays[place] = arrays[place].clone()
        return _new(autograd.differentiated(staged, arrays), arrays) + [arrays[place] for place in written]

    _library.define(name + _SCHEMA, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides, *tags))
    _library.impl(name, _run, "CompositeExplicitAutograd")
    _library.impl(name, with_autograd, "Autograd")
    torch.library.register_fake(f"warpfold::{name}", _fake, lib=_library)
    operator = getattr(torch.ops.warpfold, name).default
    return operator


_library = torch.library.Library("warpfold", "FRAGMENT")
_call = _define("call")
_call_with_host = _define("call_with_host", torch.Tag.cudagraph_unsafe)  # a replay would miss what the host reads


def recorded(staged: Staged, arrays: Sequence[Tensor]) -> Any:
    """The call's results, by way of the operator."""
    numbers = [*map(_fixed_if_needed, staged.numbers, staged.form.number_sources)]
    found = outlines.outline(Staged(staged.form, numbers), arrays)
    integers = [each for each in numbers if isinstance(each, SymInt)]
    scalars = [_on_host(each) for each in numbers if isinstance(each, (SymFloat, NumPyScalar))]
    key = keys.key_of(Staged(staged.form, [*map(_in_key, numbers)]))
    made = (_call_with_host if scalars or found.waits else _call)(key, arrays, integers, scalars, found.written)
    for place, changed in zip(found.written, made[len(found.new) :], strict=True):
        arrays[place].copy_(changed)
    known = [*arrays, *made]
    return nested(found.results, (None if place is None else known[place] for place in leaves(found.results)))
