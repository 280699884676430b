"""The algorithms, in one call and as objects. They queue their work on `stream` and do not wait for it."""

from __future__ import annotations

from typing import TypedDict, Unpack

from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    ComputeCapability,
    DeviceArray,
    HostValue,
    Integer,
    Operator,
    SupportsCudaStream,
)
from warpfold._calls.call import Call
from warpfold._native import (
    EXCLUSIVE_SCAN,
    HISTOGRAM,
    INCLUSIVE_SCAN,
    LOWER_BOUND,
    PARTITION,
    REDUCE,
    SEGMENTED_REDUCE,
    SEGMENTED_SORT,
    SELECT,
    SORT,
    TRANSFORM,
    UNIQUE,
    UPPER_BOUND,
)
from warpfold._operators import functions
from warpfold._runtime.tracing import fixed
from warpfold.compute._arguments import (
    fold,
    reduction,
    segmented_reduction,
    take_stream,
    transformation,
    try_operator,
)
from warpfold.compute._base import deserialize, serialize
from warpfold.compute._built import (
    BinaryTransform,
    ExclusiveScan,
    Histogram,
    InclusiveScan,
    LowerBound,
    MergeSort,
    RadixSort,
    Reduce,
    ReproducibleReduce,
    Scan,
    Search,
    SegmentedReduce,
    SegmentedSort,
    Select,
    ThreeWayPartition,
    UnaryTransform,
    UniqueByKey,
    UpperBound,
)
from warpfold.compute._selecting import binning, partitioning, selecting, uniquing
from warpfold.compute._sorting import (
    DoubleBuffer,
    RadixCall,
    SortOrder,
    merge_sorting,
    searching,
    segment_operands,
    segmented_sorting,
)
from warpfold.compute.determinism import Determinism

__all__ = [
    "DoubleBuffer",
    "SortOrder",
    "binary_transform",
    "deserialize",
    "exclusive_scan",
    "histogram_even",
    "inclusive_scan",
    "lower_bound",
    "make_binary_transform",
    "make_exclusive_scan",
    "make_histogram_even",
    "make_inclusive_scan",
    "make_lower_bound",
    "make_merge_sort",
    "make_radix_sort",
    "make_reduce_into",
    "make_segmented_reduce",
    "make_segmented_sort",
    "make_select",
    "make_three_way_partition",
    "make_unary_transform",
    "make_unique_by_key",
    "make_upper_bound",
    "merge_sort",
    "radix_sort",
    "reduce_into",
    "segmented_reduce",
    "segmented_sort",
    "select",
    "serialize",
    "three_way_partition",
    "unary_transform",
    "unique_by_key",
    "upper_bound",
]


class _ReduceOptions(TypedDict, total=False):
    determinism: Determinism | None


def _is_reproducible(determinism: int | None = None, **_: object) -> bool:
    return determinism is not None and Determinism(fixed(determinism)) is Determinism.GPU_TO_GPU


@algorithm
def reduce_into(
    call: Call,
    /,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    num_items: Integer,
    op: Operator,
    h_init: HostValue,
    stream: SupportsCudaStream | None = None,
    **kwargs: Unpack[_ReduceOptions],
) -> None:
    """`d_out[0] = h_init op d_in[0] op d_in[1] ...`, in the type of `h_init`."""
    take_stream(call, stream)
    fields = reduction(d_in, d_out, op, h_init, num_items)
    try_operator(call, fields, d_in, op, h_init)
    call.run(REDUCE, **fields, reproducible=_is_reproducible(**kwargs))


@algorithm
def segmented_reduce(
    call: Call,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    num_segments: Integer,
    start_offsets_in: DeviceArray,
    end_offsets_in: DeviceArray,
    op: Operator,
    h_init: HostValue,
    max_segment_size: Integer | None = None,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[s]` is what `reduce_into` gives for segment `s`. No `max_segment_size` is needed, and it is ignored."""
    take_stream(call, stream)
    fields = segmented_reduction(d_in, d_out, start_offsets_in, end_offsets_in, op, h_init, num_segments)
    try_operator(call, fields, d_in, op, h_init, (start_offsets_in, end_offsets_in, num_segments))
    call.run(SEGMENTED_REDUCE, **fields)


@algorithm
def exclusive_scan(
    call: Call,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    init_value: HostValue | None,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i]` is the reduction of `init_value` and the items before `i`."""
    take_stream(call, stream)
    fields = fold(d_in, d_out, op, init_value, num_items)
    try_operator(call, fields, d_in, op, init_value)
    call.run(EXCLUSIVE_SCAN, **fields)


@algorithm
def inclusive_scan(
    call: Call,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    init_value: HostValue | None = None,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i]` is the reduction of `init_value`, if any, and the items up to `i`."""
    take_stream(call, stream)
    fields = fold(d_in, d_out, op, init_value, num_items)
    try_operator(call, fields, d_in, op, init_value)
    call.run(INCLUSIVE_SCAN, **fields)


@algorithm
def unary_transform(
    call: Call,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i] = op(d_in[i])`."""
    take_stream(call, stream)
    call.run(TRANSFORM, **transformation((d_in,), d_out, op, num_items))


@algorithm
def binary_transform(
    call: Call,
    *,
    d_in1: DeviceArray,
    d_in2: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i] = op(d_in1[i], d_in2[i])`."""
    take_stream(call, stream)
    call.run(TRANSFORM, **transformation((d_in1, d_in2), d_out, op, num_items))


@algorithm
def merge_sort(
    call: Call,
    *,
    d_in_keys: DeviceArray,
    d_in_values: DeviceArray | None = None,
    d_out_keys: DeviceArray,
    d_out_values: DeviceArray | None = None,
    num_items: Integer,
    op: Operator,
    stream: SupportsCudaStream | None = None,
) -> None:
    """A stable sort, in which `op(a, b)` says whether `a` comes before `b`."""
    take_stream(call, stream)
    fields = merge_sorting(d_in_keys, d_out_keys, d_in_values, d_out_values, op, num_items)
    call.run(SORT, **fields)


@algorithm
def radix_sort(
    call: Call,
    *,
    d_in_keys: DeviceArray | DoubleBuffer,
    d_out_keys: DeviceArray | None,
    d_in_values: DeviceArray | DoubleBuffer | None = None,
    d_out_values: DeviceArray | None = None,
    num_items: Integer,
    order: SortOrder,
    begin_bit: Integer | None = None,
    end_bit: Integer | None = None,
    stream: SupportsCudaStream | None = None,
) -> None:
    """A stable sort on the keys' bits from `begin_bit` up to `end_bit`. With DoubleBuffers, the outputs are None."""
    take_stream(call, stream)
    sort = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, order, num_items, begin_bit, end_bit)
    call.run(SORT, **sort.fields())
    sort.select_results(call)


@algorithm
def segmented_sort(
    call: Call,
    *,
    d_in_keys: DeviceArray | DoubleBuffer,
    d_out_keys: DeviceArray | None = None,
    d_in_values: DeviceArray | DoubleBuffer | None = None,
    d_out_values: DeviceArray | None = None,
    num_items: Integer,
    num_segments: Integer,
    start_offsets_in: DeviceArray,
    end_offsets_in: DeviceArray,
    order: SortOrder,
    stream: SupportsCudaStream | None = None,
) -> None:
    """A stable sort of each segment. With DoubleBuffers, the outputs are None."""
    take_stream(call, stream)
    operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
    fields = segmented_sorting(operands, num_items, num_segments, start_offsets_in, end_offsets_in, order)
    call.run(SEGMENTED_SORT, **fields)


@algorithm
def lower_bound(
    call: Call,
    *,
    d_data: DeviceArray,
    num_items: Integer,
    d_values: DeviceArray,
    num_values: Integer,
    d_out: DeviceArray,
    comp: Operator | None = None,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i]` is the number of items of the sorted `d_data` that come before `d_values[i]`.

    The order of `d_data` is not checked.
    """
    take_stream(call, stream)
    call.run(LOWER_BOUND, **searching(d_data, num_items, d_values, num_values, d_out, comp))


@algorithm
def upper_bound(
    call: Call,
    *,
    d_data: DeviceArray,
    num_items: Integer,
    d_values: DeviceArray,
    num_values: Integer,
    d_out: DeviceArray,
    comp: Operator | None = None,
    stream: SupportsCudaStream | None = None,
) -> None:
    """`d_out[i]` is the number of items of the sorted `d_data` that do not come after `d_values[i]`.

    The order of `d_data` is not checked.
    """
    take_stream(call, stream)
    call.run(UPPER_BOUND, **searching(d_data, num_items, d_values, num_values, d_out, comp))


@algorithm
def select(
    call: Call,
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    d_num_selected_out: DeviceArray,
    cond: Operator,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """The items that pass `cond`, in order. Their number goes to `d_num_selected_out[0]`."""
    take_stream(call, stream)
    operands = d_in, d_out, d_num_selected_out
    call.run(SELECT, **selecting(operands, cond, num_items))


@algorithm
def three_way_partition(
    call: Call,
    *,
    d_in: DeviceArray,
    d_first_part_out: DeviceArray,
    d_second_part_out: DeviceArray,
    d_unselected_out: DeviceArray,
    d_num_selected_out: DeviceArray,
    select_first_part_op: Operator,
    select_second_part_op: Operator,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """Each item goes, in order, to the first part that selects it. `d_num_selected_out` gets two counts."""
    take_stream(call, stream)
    operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
    call.run(
        PARTITION,
        **partitioning(operands, select_first_part_op, select_second_part_op, num_items),
    )


@algorithm
def unique_by_key(
    call: Call,
    *,
    d_in_keys: DeviceArray,
    d_in_items: DeviceArray,
    d_out_keys: DeviceArray,
    d_out_items: DeviceArray,
    d_out_num_selected: DeviceArray,
    op: Operator,
    num_items: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """The first key and item of each run of adjacent keys for which `op` holds."""
    take_stream(call, stream)
    operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
    call.run(UNIQUE, **uniquing(operands, op, num_items))


@algorithm
def histogram_even(
    call: Call,
    *,
    d_samples: DeviceArray,
    d_histogram: DeviceArray,
    num_output_levels: Integer,
    lower_level: HostValue,
    upper_level: HostValue,
    num_samples: Integer,
    stream: SupportsCudaStream | None = None,
) -> None:
    """Counts the samples in `num_output_levels - 1` equal bins, from `lower_level` up to but not at `upper_level`."""
    take_stream(call, stream)
    fields = binning(d_samples, d_histogram, num_output_levels, lower_level, upper_level, num_samples)
    call.run(HISTOGRAM, **fields)


def make_reduce_into(
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    h_init: HostValue,
    compute_capability: ComputeCapability | None = None,
    **kwargs: Unpack[_ReduceOptions],
) -> Reduce:
    """Compiles `reduce_into` for these types and this operator."""
    form = ReproducibleReduce if _is_reproducible(**kwargs) else Reduce
    fields = reduction(d_in, d_out, op, h_init, 0) | {"reproducible": form._reproducible}
    return form._for(compute_capability, fields, op, (d_in, d_out, h_init))


def make_segmented_reduce(
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    start_offsets_in: DeviceArray,
    end_offsets_in: DeviceArray,
    op: Operator,
    h_init: HostValue,
    compute_capability: ComputeCapability | None = None,
) -> SegmentedReduce:
    """Compiles `segmented_reduce` for these types and this operator."""
    operands = d_in, d_out, start_offsets_in, end_offsets_in
    return SegmentedReduce._for(
        compute_capability, segmented_reduction(*operands, op, h_init, 0), op, (*operands, h_init)
    )


def make_exclusive_scan(
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    init_value: HostValue | None,
    compute_capability: ComputeCapability | None = None,
) -> Scan:
    """Compiles `exclusive_scan` for these types and this operator."""
    return ExclusiveScan._for(compute_capability, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_inclusive_scan(
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    init_value: HostValue | None = None,
    compute_capability: ComputeCapability | None = None,
) -> Scan:
    """Compiles `inclusive_scan` for these types and this operator."""
    return InclusiveScan._for(compute_capability, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_unary_transform(
    *, d_in: DeviceArray, d_out: DeviceArray, op: Operator, compute_capability: ComputeCapability | None = None
) -> UnaryTransform:
    """Compiles `unary_transform` for these types and this operator."""
    return UnaryTransform._for(compute_capability, transformation((d_in,), d_out, op, 0), op, (d_in, d_out))


def make_binary_transform(
    *,
    d_in1: DeviceArray,
    d_in2: DeviceArray,
    d_out: DeviceArray,
    op: Operator,
    compute_capability: ComputeCapability | None = None,
) -> BinaryTransform:
    """Compiles `binary_transform` for these types and this operator."""
    return BinaryTransform._for(
        compute_capability, transformation((d_in1, d_in2), d_out, op, 0), op, (d_in1, d_in2, d_out)
    )


def make_merge_sort(
    *,
    d_in_keys: DeviceArray,
    d_in_values: DeviceArray | None = None,
    d_out_keys: DeviceArray,
    d_out_values: DeviceArray | None = None,
    op: Operator,
    compute_capability: ComputeCapability | None = None,
) -> MergeSort:
    """Compiles `merge_sort` for these types and this operator."""
    operands = d_in_keys, d_out_keys, d_in_values, d_out_values
    return MergeSort._for(compute_capability, merge_sorting(*operands, op, 0), op, operands)


def make_radix_sort(
    *,
    d_in_keys: DeviceArray | DoubleBuffer,
    d_out_keys: DeviceArray | None,
    d_in_values: DeviceArray | DoubleBuffer | None = None,
    d_out_values: DeviceArray | None = None,
    order: SortOrder,
    compute_capability: ComputeCapability | None = None,
) -> RadixSort:
    """Compiles `radix_sort` for these types and this order, and for any bits."""
    sort = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, order, 0, None, None)
    return RadixSort._for(compute_capability, sort.fields(), sort.order, sort.operands)


def make_segmented_sort(
    *,
    d_in_keys: DeviceArray | DoubleBuffer,
    d_out_keys: DeviceArray | None = None,
    d_in_values: DeviceArray | DoubleBuffer | None = None,
    d_out_values: DeviceArray | None = None,
    start_offsets_in: DeviceArray,
    end_offsets_in: DeviceArray,
    order: SortOrder,
    compute_capability: ComputeCapability | None = None,
) -> SegmentedSort:
    """Compiles `segmented_sort` for these types and this order."""
    operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
    offsets = start_offsets_in, end_offsets_in
    fields = segmented_sorting(operands, 0, 0, *offsets, order)
    return SegmentedSort._for(compute_capability, fields, SortOrder(order), (*operands, *offsets))


def make_lower_bound(
    *,
    d_data: DeviceArray,
    d_values: DeviceArray,
    d_out: DeviceArray,
    comp: Operator | None = None,
    compute_capability: ComputeCapability | None = None,
) -> Search:
    """Compiles `lower_bound` for these types and this operator."""
    return LowerBound._for(
        compute_capability, searching(d_data, 0, d_values, 0, d_out, comp), comp, (d_data, d_values, d_out)
    )


def make_upper_bound(
    *,
    d_data: DeviceArray,
    d_values: DeviceArray,
    d_out: DeviceArray,
    comp: Operator | None = None,
    compute_capability: ComputeCapability | None = None,
) -> Search:
    """Compiles `upper_bound` for these types and this operator."""
    return UpperBound._for(
        compute_capability, searching(d_data, 0, d_values, 0, d_out, comp), comp, (d_data, d_values, d_out)
    )


def make_select(
    *,
    d_in: DeviceArray,
    d_out: DeviceArray,
    d_num_selected_out: DeviceArray,
    cond: Operator,
    compute_capability: ComputeCapability | None = None,
) -> Select:
    """Compiles `select` for these types and this operator."""
    operands = d_in, d_out, d_num_selected_out
    return Select._for(compute_capability, selecting(operands, cond, 0), cond, operands)


def make_three_way_partition(
    *,
    d_in: DeviceArray,
    d_first_part_out: DeviceArray,
    d_second_part_out: DeviceArray,
    d_unselected_out: DeviceArray,
    d_num_selected_out: DeviceArray,
    select_first_part_op: Operator,
    select_second_part_op: Operator,
    compute_capability: ComputeCapability | None = None,
) -> ThreeWayPartition:
    """Compiles `three_way_partition` for these types and these operators."""
    operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
    ops = select_first_part_op, select_second_part_op
    return ThreeWayPartition._for(
        compute_capability, partitioning(operands, *ops, 0), tuple(map(functions.key, ops)), operands
    )


def make_unique_by_key(
    *,
    d_in_keys: DeviceArray,
    d_in_items: DeviceArray,
    d_out_keys: DeviceArray,
    d_out_items: DeviceArray,
    d_out_num_selected: DeviceArray,
    op: Operator,
    compute_capability: ComputeCapability | None = None,
) -> UniqueByKey:
    """Compiles `unique_by_key` for these types and this operator."""
    operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
    return UniqueByKey._for(compute_capability, uniquing(operands, op, 0), op, operands)


def make_histogram_even(
    *,
    d_samples: DeviceArray,
    d_histogram: DeviceArray,
    h_num_output_levels: HostValue,
    h_lower_level: HostValue,
    h_upper_level: HostValue,
    num_samples: Integer,
    compute_capability: ComputeCapability | None = None,
) -> Histogram:
    """Compiles `histogram_even` for these types, and for any number of levels and samples."""
    fields = binning(d_samples, d_histogram, h_num_output_levels, h_lower_level, h_upper_level, 0)
    return Histogram._for(compute_capability, fields, None, (d_samples, d_histogram, h_lower_level))
