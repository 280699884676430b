"""Arrays without memory: what inference has for the results, and what it can be given for the arguments."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

from warpfold._native import CPU

if TYPE_CHECKING:
    from warpfold._arrays.item_types import Type

# Beyond any real address, and far enough apart that no two sketches seem to overlap.
_FIRST_ADDRESS, _SPACING, _PLACES = 1 << 60, 1 << 44, 1 << 15
_serials = itertools.count()


class Sketch:
    """An extent of None depends on the data. `strides` are in bytes, and None is C order."""

    __slots__ = ("address", "device", "library", "shape", "strides", "type")

    def __init__(
        self,
        shape: tuple[int | None, ...],
        type: Type,
        strides: tuple[int, ...] | None = None,
        library: str = "numpy",
        device: int = CPU,
    ) -> None:
        self.shape, self.type, self.strides, self.library, self.device = shape, type, strides, library, device
        self.address = _FIRST_ADDRESS + next(_serials) % _PLACES * _SPACING

    @property
    def extents(self) -> tuple[int, ...]:
        return tuple(extent or 0 for extent in self.shape)

    @property
    def dtype(self) -> Any:
        return self.type.dtype

    def __repr__(self) -> str:
        return f"Sketch({self.shape}, {self.type})"
