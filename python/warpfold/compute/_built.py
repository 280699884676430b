"""The object forms: each lowers its call, and runs it on its plan."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from warpfold import _native
from warpfold._calls import trial
from warpfold.compute import _arguments
from warpfold.compute._arguments import Arguments
from warpfold.compute._base import AnyPlan, Built
from warpfold.compute._selecting import binning, partitioning, selecting, uniquing
from warpfold.compute._sorting import (
    RadixCall,
    in_place,
    merge_sorting,
    searching,
    segment_operands,
    segmented_sorting,
    segments_in_place,
    with_bit_range,
)


class Reduce(Built, name="reduce_into", algorithm=_native.REDUCE):
    __slots__ = ()
    _reproducible = False

    def __call__(
        self, *, temp_storage: Any, d_in: Any, d_out: Any, num_items: int, op: Any, h_init: Any, stream: Any = None
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        arguments: Arguments = *_arguments.reduction(d_in, d_out, op, h_init, num_items), self._reproducible
        if temp_storage is not None and not arguments[2].is_in(trial.settled):
            _arguments.try_operator(arguments, d_in, op, h_init, stream)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (d_in, d_out, h_init))


class ReproducibleReduce(Reduce, name="reproducible_reduce_into", algorithm=_native.REDUCE):
    __slots__ = ()
    _reproducible = True


class SegmentedReduce(Built, name="segmented_reduce", algorithm=_native.SEGMENTED_REDUCE):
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
        if temp_storage is not None and not arguments[3].is_in(trial.settled):
            _arguments.try_operator(arguments, d_in, op, h_init, stream, (*operands[2:], num_segments))
        return self._run(temp_storage, temp_storage is None, stream, arguments, (*operands, h_init))


class Scan(Built):
    __slots__ = ()

    def __call__(
        self, *, temp_storage: Any, d_in: Any, d_out: Any, op: Any, init_value: Any, num_items: int, stream: Any = None
    ) -> int:
        """Gives the bytes of scratch needed, and runs unless `temp_storage` is None."""
        arguments = _arguments.fold(d_in, d_out, op, init_value, num_items)
        if temp_storage is not None and not arguments[2].is_in(trial.settled):
            _arguments.try_operator(arguments, d_in, op, init_value, stream)
        return self._run(temp_storage, temp_storage is None, stream, arguments, (d_in, d_out, init_value))


class InclusiveScan(Scan, name="inclusive_scan", algorithm=_native.INCLUSIVE_SCAN):
    __slots__ = ()


class ExclusiveScan(Scan, name="exclusive_scan", algorithm=_native.EXCLUSIVE_SCAN):
    __slots__ = ()


class UnaryTransform(Built, name="unary_transform", algorithm=_native.TRANSFORM):
    __slots__ = ()

    def __call__(self, *, d_in: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
        self._run(None, False, stream, _arguments.transformation((d_in,), d_out, op, num_items), (d_in, d_out))


class BinaryTransform(Built, name="binary_transform", algorithm=_native.TRANSFORM):
    __slots__ = ()

    def __call__(self, *, d_in1: Any, d_in2: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
        arguments = _arguments.transformation((d_in1, d_in2), d_out, op, num_items)
        self._run(None, False, stream, arguments, (d_in1, d_in2, d_out))


class MergeSort(Built, name="merge_sort", algorithm=_native.SORT):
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
        return max(size, self._most_scratch(arguments, in_place(arguments)))


class RadixSort(Built, name="radix_sort", algorithm=_native.SORT):
    """A bit range has a plan of its own, since a sort on whole keys can be faster."""

    __slots__ = ()

    @classmethod
    def _plan_with(cls, plan: Callable[[Arguments], AnyPlan], arguments: Arguments) -> tuple[AnyPlan, ...]:
        whole = plan(arguments)
        with suppress(ValueError):  # keys that are too wide for a bit range
            return whole, plan(with_bit_range(arguments))
        return (whole,)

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
        which = 0 if call.bits is None else -1
        size = self._run(temp_storage, temp_storage is None, stream, call.arguments(), call.operands, which)
        if temp_storage is not None:
            call.select_results()
        whole, ranged = call.arrangements(None), call.arrangements(call.whole)
        return max(size, self._most_scratch(*whole), self._most_scratch(*ranged, which=-1))


class SegmentedSort(Built, name="segmented_sort", algorithm=_native.SEGMENTED_SORT):
    __slots__ = ()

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
        return max(size, self._most_scratch(arguments, segments_in_place(arguments)))


class Search(Built):
    __slots__ = ()

    def __call__(
        self, *, d_data: Any, num_items: int, d_values: Any, num_values: int, d_out: Any, comp: Any, stream: Any = None
    ) -> None:
        arguments = searching(d_data, num_items, d_values, num_values, d_out, comp)
        self._run(None, False, stream, arguments, (d_data, d_values, d_out))


class LowerBound(Search, name="lower_bound", algorithm=_native.LOWER_BOUND):
    __slots__ = ()


class UpperBound(Search, name="upper_bound", algorithm=_native.UPPER_BOUND):
    __slots__ = ()


class Select(Built, name="select", algorithm=_native.SELECT):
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


class ThreeWayPartition(Built, name="three_way_partition", algorithm=_native.PARTITION):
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


class UniqueByKey(Built, name="unique_by_key", algorithm=_native.UNIQUE):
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


class Histogram(Built, name="histogram_even", algorithm=_native.HISTOGRAM):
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
