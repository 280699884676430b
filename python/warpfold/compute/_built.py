"""The object forms. They hold no state of a call, so threads may share them."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, Self

from warpfold import _functions, _native, _values
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter, Segments
from warpfold._struct import Struct
from warpfold.compute import _arguments
from warpfold.compute._arguments import Arguments, stream_handle
from warpfold.compute._selecting import binning, partitioning, selecting, uniquing
from warpfold.compute._sorting import (
    RadixCall,
    SortOrder,
    in_place,
    merge_sorting,
    searching,
    segment_operands,
    segmented_sorting,
    segments_in_place,
    with_bit_range,
)

_objects: dict[Hashable, Any] = {}


def forget() -> None:
    _objects.clear()


def _kind(given: Any) -> Hashable:
    if given is None:
        return None
    if isinstance(given, IteratorBase):
        return given.kind
    return _values.typed(given)[0] if isinstance(given, Struct) or not _native.is_array(given) else Array(given).type


def _value_type(given: Any) -> object:
    return given.value_type if isinstance(given, IteratorBase) else _kind(given)


class _Built:
    __slots__ = ("__weakref__", "_plan", "_types")

    def __init__(self, algorithm: int, arguments: Arguments, op: Any, operands: tuple[Any, ...]) -> None:
        self._plan = _native.Plan(algorithm, None, *arguments)
        self._types = tuple(map(_value_type, operands))

    @classmethod
    def _for(cls, algorithm: int, arguments: Arguments, op: Any, operands: tuple[Any, ...]) -> Self:
        """The object that an equal request gave, else a new one. The key only finds a candidate: its plan decides."""
        devices = tuple(each.device for each in arguments if isinstance(each, (Iter, Segments)))
        key = (algorithm, devices, _functions.key(op), *map(_kind, operands))
        found: Self | None = _objects.get(key)
        if found is None:
            first: Self = _objects.setdefault(key, cls(algorithm, arguments, op, operands))
            return first
        try:
            found._plan.scratch_bytes(*arguments)
        except ValueError:
            found = _objects[key] = cls(algorithm, arguments, op, operands)
        return found

    def _run(self, scratch: Any, is_query: bool, stream: Any, arguments: Arguments, operands: tuple[Any, ...]) -> int:
        """The size is never 0, which some allocators would answer with None."""
        try:
            if is_query:
                return self._plan.scratch_bytes(*arguments) or 1
            handle = 0 if stream is None else stream_handle(stream)
            return self._plan.run(handle, None if scratch is None else Array(scratch), *arguments) or 1
        except ValueError:
            types = tuple(map(_value_type, operands))
            if types == self._types:
                raise
        raise TypeError(f"dtype mismatch: the object was built for {self._types}, but is given {types}")

    def _most_scratch(self, *calls: Arguments) -> int:
        """For those of the calls that the plan would run."""
        most = 0
        for arguments in calls:
            with suppress(ValueError):
                most = max(most, self._plan.scratch_bytes(*arguments))
        return most


class Reduce(_Built):
    __slots__ = ()

    def __call__(
        self, *, temp_storage: Any, d_in: Any, d_out: Any, num_items: int, op: Any, h_init: Any, stream: Any = None
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        arguments = _arguments.reduction(d_in, d_out, op, h_init, num_items)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (d_in, d_out, h_init))


class SegmentedReduce(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in: Any,
        d_out: Any,
        num_segments: int,
        start_offsets_in: Any,
        end_offsets_in: Any,
        op: Any,
        h_init: Any,
        max_segment_size: int | None = None,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        operands = d_in, d_out, start_offsets_in, end_offsets_in
        arguments = _arguments.segmented_reduction(*operands, op, h_init, num_segments)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (*operands, h_init))


class Scan(_Built):
    __slots__ = ()

    def __call__(
        self, *, temp_storage: Any, d_in: Any, d_out: Any, op: Any, init_value: Any, num_items: int, stream: Any = None
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        arguments = _arguments.fold(d_in, d_out, op, init_value, num_items)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (d_in, d_out, init_value))


class UnaryTransform(_Built):
    __slots__ = ()

    def __call__(self, *, d_in: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
        self._run(None, False, stream, _arguments.transformation((d_in,), d_out, op, num_items), (d_in, d_out))


class BinaryTransform(_Built):
    __slots__ = ()

    def __call__(self, *, d_in1: Any, d_in2: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
        arguments = _arguments.transformation((d_in1, d_in2), d_out, op, num_items)
        self._run(None, False, stream, arguments, (d_in1, d_in2, d_out))


class MergeSort(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in_keys: Any,
        d_in_values: Any = None,
        d_out_keys: Any,
        d_out_values: Any = None,
        num_items: int,
        op: Any,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, in place or not, and runs unless `temp_storage` is None."""
        operands = d_in_keys, d_out_keys, d_in_values, d_out_values
        arguments = merge_sorting(*operands, op, num_items)
        size = self._run(temp_storage, temp_storage is None, stream, arguments, operands)
        return max(size, self._most_scratch(in_place(arguments)))


class RadixSort(_Built):
    """A bit range has a plan of its own, since a sort on whole keys can be faster."""

    __slots__ = ("_order", "_ranged")

    def __init__(self, algorithm: int, arguments: Arguments, op: SortOrder, operands: tuple[Any, ...]) -> None:
        super().__init__(algorithm, arguments, op, operands)
        self._order = op
        self._ranged: _Built = self
        with suppress(ValueError):  # keys that are too wide for a bit range
            self._ranged = _Built(algorithm, with_bit_range(arguments), op, operands)

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in_keys: Any,
        d_out_keys: Any,
        d_in_values: Any = None,
        d_out_values: Any = None,
        num_items: int,
        begin_bit: int | None = None,
        end_bit: int | None = None,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, for any bits, and runs unless `temp_storage` is None."""
        call = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, self._order, num_items, begin_bit, end_bit)
        serving = self if call.bits is None else self._ranged
        size = serving._run(temp_storage, temp_storage is None, stream, call.arguments(), call.operands)
        if temp_storage is not None:
            call.select_results()
        whole, ranged = call.arrangements(None), call.arrangements(call.whole)
        return max(size, self._most_scratch(*whole), self._ranged._most_scratch(*ranged))


class SegmentedSort(_Built):
    __slots__ = ("_order",)

    def __init__(self, algorithm: int, arguments: Arguments, op: SortOrder, operands: tuple[Any, ...]) -> None:
        super().__init__(algorithm, arguments, op, operands)
        self._order = op

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in_keys: Any,
        d_out_keys: Any = None,
        d_in_values: Any = None,
        d_out_values: Any = None,
        num_items: int,
        num_segments: int,
        start_offsets_in: Any,
        end_offsets_in: Any,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, in place or not, and runs unless `temp_storage` is None."""
        operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
        offsets = start_offsets_in, end_offsets_in
        arguments = segmented_sorting(operands, num_items, num_segments, *offsets, self._order)
        size = self._run(temp_storage, temp_storage is None, stream, arguments, (*operands, *offsets))
        return max(size, self._most_scratch(segments_in_place(arguments)))


class Search(_Built):
    __slots__ = ()

    def __call__(
        self, *, d_data: Any, num_items: int, d_values: Any, num_values: int, d_out: Any, comp: Any, stream: Any = None
    ) -> None:
        arguments = searching(d_data, num_items, d_values, num_values, d_out, comp)
        self._run(None, False, stream, arguments, (d_data, d_values, d_out))


class Select(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in: Any,
        d_out: Any,
        d_num_selected_out: Any,
        cond: Any,
        num_items: int,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        operands = d_in, d_out, d_num_selected_out
        arguments = selecting(operands, cond, num_items)
        return self._run(temp_storage, temp_storage is None, stream, arguments, operands)


class ThreeWayPartition(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in: Any,
        d_first_part_out: Any,
        d_second_part_out: Any,
        d_unselected_out: Any,
        d_num_selected_out: Any,
        select_first_part_op: Any,
        select_second_part_op: Any,
        num_items: int,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
        arguments = partitioning(operands, select_first_part_op, select_second_part_op, num_items)
        return self._run(temp_storage, temp_storage is None, stream, arguments, operands)


class UniqueByKey(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_in_keys: Any,
        d_in_items: Any,
        d_out_keys: Any,
        d_out_items: Any,
        d_out_num_selected: Any,
        op: Any,
        num_items: int,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
        arguments = uniquing(operands, op, num_items)
        return self._run(temp_storage, temp_storage is None, stream, arguments, operands)


class Histogram(_Built):
    __slots__ = ()

    def __call__(
        self,
        *,
        temp_storage: Any,
        d_samples: Any,
        d_histogram: Any,
        h_num_output_levels: Any,
        h_lower_level: Any,
        h_upper_level: Any,
        num_samples: int,
        stream: Any = None,
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        arguments = binning(d_samples, d_histogram, h_num_output_levels, h_lower_level, h_upper_level, num_samples)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (d_samples, d_histogram, h_lower_level))
