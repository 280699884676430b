"""The interface that `cuda.parallel.experimental` had in December 2024."""

from typing import Protocol

from warpfold import compute
from warpfold._calls.annotations import AnyArray, DeviceArray, HostValue, Integer, Operator
from warpfold._iterators import IteratorBase
from warpfold._native import Array
from warpfold.parallel.experimental import iterators

__all__ = ["iterators", "reduce_into"]


class Reducer(Protocol):
    def __call__(
        self,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        num_items: Integer | None,
        h_init: HostValue,
    ) -> int: ...


def reduce_into(d_in: DeviceArray, d_out: DeviceArray, op: Operator, h_init: HostValue) -> Reducer:
    """A reducer, to be called with `temp_storage=None` for the size of its scratch, and again to run."""
    built = compute.make_reduce_into(d_in=d_in, d_out=d_out, op=op, h_init=h_init)

    def reducer(
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        num_items: Integer | None,
        h_init: HostValue,
    ) -> int:
        if not isinstance(d_in, IteratorBase):
            size = Array(d_in).size
            if num_items not in (None, size):
                raise ValueError(f"num_items is {num_items}, but d_in has {size} items")
            num_items = size
        elif num_items is None:
            raise ValueError("an iterator needs num_items")
        return built(temp_storage=temp_storage, d_in=d_in, d_out=d_out, num_items=num_items, op=op, h_init=h_init)

    return reducer
