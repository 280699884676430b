"""The object forms: the rule of each runs its call on its plan."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from warpfold import _native
from warpfold._calls.annotations import (
    AnyArray,
    DeviceArray,
    HostValue,
    Integer,
    Operator,
    SupportsCudaStream,
)
from warpfold._calls.call import Call, Fields
from warpfold.compute import _arguments
from warpfold.compute._arguments import take_stream, try_operator
from warpfold.compute._base import AnyPlan, Built
from warpfold.compute._selecting import binning, partitioning, selecting, uniquing
from warpfold.compute._sorting import (
    DoubleBuffer,
    RadixCall,
    in_place,
    merge_sorting,
    searching,
    segment_operands,
    segmented_sorting,
)


class Reduce(Built, name="reduce_into", algorithm=_native.REDUCE):
    __slots__ = ()
    _reproducible = False

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        num_items: Integer,
        op: Operator,
        h_init: HostValue,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        fields = _arguments.reduction(d_in, d_out, op, h_init, num_items) | {"reproducible": self._reproducible}
        if temp_storage is not None:
            try_operator(call, fields, d_in, op, h_init)
        return self._run_or_measure(call, fields, (d_in, d_out, h_init), temp_storage)


class ReproducibleReduce(Reduce, name="reproducible_reduce_into", algorithm=_native.REDUCE):
    __slots__ = ()
    _reproducible = True


class SegmentedReduce(Built, name="segmented_reduce", algorithm=_native.SEGMENTED_REDUCE):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        num_segments: Integer,
        start_offsets_in: DeviceArray,
        end_offsets_in: DeviceArray,
        op: Operator,
        h_init: HostValue,
        max_segment_size: Integer | None = None,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        operands = d_in, d_out, start_offsets_in, end_offsets_in
        fields = _arguments.segmented_reduction(*operands, op, h_init, num_segments)
        if temp_storage is not None:
            try_operator(call, fields, d_in, op, h_init, (*operands[2:], num_segments))
        return self._run_or_measure(call, fields, (*operands, h_init), temp_storage)


class Scan(Built):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        op: Operator,
        init_value: HostValue | None,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        fields = _arguments.fold(d_in, d_out, op, init_value, num_items)
        if temp_storage is not None:
            try_operator(call, fields, d_in, op, init_value)
        return self._run_or_measure(call, fields, (d_in, d_out, init_value), temp_storage)


class InclusiveScan(Scan, name="inclusive_scan", algorithm=_native.INCLUSIVE_SCAN):
    __slots__ = ()


class ExclusiveScan(Scan, name="exclusive_scan", algorithm=_native.EXCLUSIVE_SCAN):
    __slots__ = ()


class UnaryTransform(Built, name="unary_transform", algorithm=_native.TRANSFORM):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        d_in: DeviceArray,
        d_out: DeviceArray,
        op: Operator,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> None:
        take_stream(call, stream)
        self._run(call, _arguments.transformation((d_in,), d_out, op, num_items), (d_in, d_out))


class BinaryTransform(Built, name="binary_transform", algorithm=_native.TRANSFORM):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        d_in1: DeviceArray,
        d_in2: DeviceArray,
        d_out: DeviceArray,
        op: Operator,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> None:
        take_stream(call, stream)
        fields = _arguments.transformation((d_in1, d_in2), d_out, op, num_items)
        self._run(call, fields, (d_in1, d_in2, d_out))


class MergeSort(Built, name="merge_sort", algorithm=_native.SORT):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in_keys: DeviceArray,
        d_in_values: DeviceArray | None = None,
        d_out_keys: DeviceArray,
        d_out_values: DeviceArray | None = None,
        num_items: Integer,
        op: Operator,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs, in place or not."""
        take_stream(call, stream)
        operands = d_in_keys, d_out_keys, d_in_values, d_out_values
        fields = merge_sorting(*operands, op, num_items)
        size = self._run_or_measure(call, fields, operands, temp_storage)
        return size if temp_storage is not None else self._most_scratch(size, [(0, in_place(fields))])


class RadixSort(Built, name="radix_sort", algorithm=_native.SORT):
    """A bit range has a plan of its own, since a sort on whole keys can be faster."""

    __slots__ = ()

    @classmethod
    def _plan_with(cls, plan: Callable[[Fields], AnyPlan], fields: Fields) -> tuple[AnyPlan, ...]:
        whole = plan(fields)
        with suppress(ValueError):  # keys that are too wide for a bit range
            return whole, plan(fields | {"bits": (0, 0)})
        return (whole,)

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in_keys: DeviceArray | DoubleBuffer,
        d_out_keys: DeviceArray | None,
        d_in_values: DeviceArray | DoubleBuffer | None = None,
        d_out_values: DeviceArray | None = None,
        num_items: Integer,
        begin_bit: Integer | None = None,
        end_bit: Integer | None = None,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs, for any bits."""
        take_stream(call, stream)
        sort = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, self._order, num_items, begin_bit, end_bit)
        which = 0 if sort.bits is None else -1
        size = self._run_or_measure(call, sort.fields(), sort.operands, temp_storage, which)
        if temp_storage is not None:
            sort.select_results(call)
            return size
        whole, ranged = sort.arrangements(None), sort.arrangements(sort.whole)
        return self._most_scratch(size, [*((0, each) for each in whole), *((-1, each) for each in ranged)])


class SegmentedSort(Built, name="segmented_sort", algorithm=_native.SEGMENTED_SORT):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in_keys: DeviceArray | DoubleBuffer,
        d_out_keys: DeviceArray | None = None,
        d_in_values: DeviceArray | DoubleBuffer | None = None,
        d_out_values: DeviceArray | None = None,
        num_items: Integer,
        num_segments: Integer,
        start_offsets_in: DeviceArray,
        end_offsets_in: DeviceArray,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs, in place or not."""
        take_stream(call, stream)
        operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
        offsets = start_offsets_in, end_offsets_in
        fields = segmented_sorting(operands, num_items, num_segments, *offsets, self._order)
        size = self._run_or_measure(call, fields, (*operands, *offsets), temp_storage)
        return size if temp_storage is not None else self._most_scratch(size, [(0, in_place(fields))])


class Search(Built):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        d_data: DeviceArray,
        num_items: Integer,
        d_values: DeviceArray,
        num_values: Integer,
        d_out: DeviceArray,
        comp: Operator | None,
        stream: SupportsCudaStream | None = None,
    ) -> None:
        take_stream(call, stream)
        fields = searching(d_data, num_items, d_values, num_values, d_out, comp)
        self._run(call, fields, (d_data, d_values, d_out))


class LowerBound(Search, name="lower_bound", algorithm=_native.LOWER_BOUND):
    __slots__ = ()


class UpperBound(Search, name="upper_bound", algorithm=_native.UPPER_BOUND):
    __slots__ = ()


class Select(Built, name="select", algorithm=_native.SELECT):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_out: DeviceArray,
        d_num_selected_out: DeviceArray,
        cond: Operator,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        operands = d_in, d_out, d_num_selected_out
        fields = selecting(operands, cond, num_items)
        return self._run_or_measure(call, fields, operands, temp_storage)


class ThreeWayPartition(Built, name="three_way_partition", algorithm=_native.PARTITION):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in: DeviceArray,
        d_first_part_out: DeviceArray,
        d_second_part_out: DeviceArray,
        d_unselected_out: DeviceArray,
        d_num_selected_out: DeviceArray,
        select_first_part_op: Operator,
        select_second_part_op: Operator,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
        fields = partitioning(operands, select_first_part_op, select_second_part_op, num_items)
        return self._run_or_measure(call, fields, operands, temp_storage)


class UniqueByKey(Built, name="unique_by_key", algorithm=_native.UNIQUE):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_in_keys: DeviceArray,
        d_in_items: DeviceArray,
        d_out_keys: DeviceArray,
        d_out_items: DeviceArray,
        d_out_num_selected: DeviceArray,
        op: Operator,
        num_items: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
        fields = uniquing(operands, op, num_items)
        return self._run_or_measure(call, fields, operands, temp_storage)


class Histogram(Built, name="histogram_even", algorithm=_native.HISTOGRAM):
    __slots__ = ()

    def rule(
        self,
        call: Call,
        *,
        temp_storage: AnyArray | None,
        d_samples: DeviceArray,
        d_histogram: DeviceArray,
        h_num_output_levels: HostValue,
        h_lower_level: HostValue,
        h_upper_level: HostValue,
        num_samples: Integer,
        stream: SupportsCudaStream | None = None,
    ) -> int:
        """Runs; or if `temp_storage` is None, gives the bytes that it needs."""
        take_stream(call, stream)
        fields = binning(d_samples, d_histogram, h_num_output_levels, h_lower_level, h_upper_level, num_samples)
        return self._run_or_measure(call, fields, (d_samples, d_histogram, h_lower_level), temp_storage)
