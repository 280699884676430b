"""Types without data, for the factories of `warpfold.compute`."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold._arrays import item_types
from warpfold._arrays.item_types import DType


class _Proxy:
    __slots__ = ("_type",)

    def __init__(self, dtype: DType) -> None:
        """A struct class stands for its dtype, since that is all that an array of it has."""
        kind = item_types.of(dtype)
        self._type = item_types.from_dtype(kind.dtype) if kind.fields and kind.dtype is not None else kind

    @property
    def dtype(self) -> np.dtype[Any] | None:
        return self._type.dtype

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._type if self.dtype is None else self.dtype})"


class ProxyArray(_Proxy):
    """Stands for a contiguous array of `dtype`, on any device: in a factory, under an iterator, or as a capture."""

    __slots__ = ()


class ProxyValue(_Proxy):
    """Stands for a host value of `dtype` in a factory: an initial value or a histogram's level."""

    __slots__ = ()
