"""The argument `where`, which the C library takes as flags or as a condition."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays.layout import broadcasts_to
from warpfold._calls import trial
from warpfold._calls.call import Call, Fields
from warpfold._calls.inputs import Input
from warpfold._iterators import IteratorBase
from warpfold._native import Op
from warpfold._operators.conditions import condition


def _mask_for(values: Input, given: Any, has_count: bool, name: str) -> Input:
    mask = Input(given)
    if values.is_endless():
        if not has_count and not mask.is_endless():
            values.take(mask.items.length)
    elif mask.shape is not None:
        shape = values.whole_shape()
        if not broadcasts_to(mask.shape, shape):
            raise ValueError(f"where has the shape {mask.shape}, which cannot be broadcast to that of {name}, {shape}")
        mask.broadcast(shape)
    elif mask.is_endless():
        mask.take(values.items.length)
    elif mask.items.length != values.items.length:
        raise ValueError(f"where has {mask.items.length} items, but {name} has {values.items.length}")
    elif (
        not has_count and len(own := mask.whole_shape()) > 1 and len(shape := values.whole_shape()) > 1 and own != shape
    ):
        raise ValueError(f"where is an iterator of the shape {own}, but {name} has the shape {shape}")
    return mask


class Where:
    """A `mask` is one of the call's inputs, and so is walked as its items are."""

    __slots__ = ("bound", "cond", "mask", "tested")

    def __init__(self, where: Any, values: Input, has_count: bool, name: str = "x") -> None:
        self.mask: Input | None = None
        self.cond: Any = None
        self.bound: Op | None = None
        self.tested: Input | None = None
        if where is None or (isinstance(where, bool) and where):
            return
        if isinstance(where, (bool, np.bool_, IteratorBase)) or _native.is_array(where):
            self.mask = _mask_for(values, where, has_count, name)
        elif isinstance(where, (list, tuple, float, np.generic)):
            raise TypeError(f"where must be an array, an iterator or a condition on the item, not {where!r}")
        else:
            self.cond = where

    def bind(self, call: Call, tested: Input | None = None) -> None:
        """Once the call is open. A condition is on the first input, unless another is `tested`."""
        if self.cond is not None:
            self.tested = tested
            self.bound = condition(self.cond, (tested or call.inputs[0]).type, call.device)
            call.reach(self.bound)

    def fields(self) -> Fields:
        return {"cond": self.bound, "flags": None if (flags := self.mask or self.tested) is None else flags.items}

    def for_trial(self) -> trial.Passing | None:
        if self.mask is not None:
            return trial.Passing(self.mask.source, self.mask.shape, None)
        return (
            None if self.cond is None else trial.Passing(self.tested.source if self.tested else None, None, self.cond)
        )
