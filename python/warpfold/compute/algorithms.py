"""The algorithms, in one call and as objects. They queue their work on `stream` and do not wait for it."""

from __future__ import annotations

from typing import Any

from warpfold._calls import trial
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
    run,
)
from warpfold._operators import functions
from warpfold.compute._arguments import (
    fold,
    reduction,
    segmented_reduction,
    stream_handle,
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


def _is_reproducible(determinism: int | None = None, **_: object) -> bool:
    return determinism is not None and Determinism(determinism) is Determinism.GPU_TO_GPU


def reduce_into(
    *, d_in: Any, d_out: Any, num_items: int, op: Any, h_init: Any, stream: Any = None, **kwargs: Any
) -> None:
    """`d_out[0] = h_init op d_in[0] op d_in[1] ...`, in the type of `h_init`."""
    arguments = reduction(d_in, d_out, op, h_init, num_items)
    if not arguments[2].is_in(trial.settled):
        try_operator(arguments, d_in, op, h_init, stream)
    run(REDUCE, None, stream_handle(stream), None, *arguments, bool(kwargs) and _is_reproducible(**kwargs))


def segmented_reduce(
    *,
    d_in: Any,
    d_out: Any,
    num_segments: int,
    start_offsets_in: Any,
    end_offsets_in: Any,
    op: Any,
    h_init: Any,
    max_segment_size: int | None = None,
    stream: Any = None,
) -> None:
    """`d_out[s]` is what `reduce_into` gives for segment `s`. No `max_segment_size` is needed, and it is ignored."""
    arguments = segmented_reduction(d_in, d_out, start_offsets_in, end_offsets_in, op, h_init, num_segments)
    if not arguments[3].is_in(trial.settled):
        try_operator(arguments, d_in, op, h_init, stream, (start_offsets_in, end_offsets_in, num_segments))
    run(SEGMENTED_REDUCE, None, stream_handle(stream), None, *arguments)


def exclusive_scan(*, d_in: Any, d_out: Any, op: Any, init_value: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i]` is the reduction of `init_value` and the items before `i`."""
    arguments = fold(d_in, d_out, op, init_value, num_items)
    if not arguments[2].is_in(trial.settled):
        try_operator(arguments, d_in, op, init_value, stream)
    run(EXCLUSIVE_SCAN, None, stream_handle(stream), None, *arguments)


def inclusive_scan(
    *, d_in: Any, d_out: Any, op: Any, init_value: Any = None, num_items: int, stream: Any = None
) -> None:
    """`d_out[i]` is the reduction of `init_value`, if any, and the items up to `i`."""
    arguments = fold(d_in, d_out, op, init_value, num_items)
    if not arguments[2].is_in(trial.settled):
        try_operator(arguments, d_in, op, init_value, stream)
    run(INCLUSIVE_SCAN, None, stream_handle(stream), None, *arguments)


def unary_transform(*, d_in: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i] = op(d_in[i])`."""
    run(TRANSFORM, None, stream_handle(stream), None, *transformation((d_in,), d_out, op, num_items))


def binary_transform(*, d_in1: Any, d_in2: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i] = op(d_in1[i], d_in2[i])`."""
    run(TRANSFORM, None, stream_handle(stream), None, *transformation((d_in1, d_in2), d_out, op, num_items))


def merge_sort(
    *,
    d_in_keys: Any,
    d_in_values: Any = None,
    d_out_keys: Any,
    d_out_values: Any = None,
    num_items: int,
    op: Any,
    stream: Any = None,
) -> None:
    """A stable sort, in which `op(a, b)` says whether `a` comes before `b`."""
    arguments = merge_sorting(d_in_keys, d_out_keys, d_in_values, d_out_values, op, num_items)
    run(SORT, None, stream_handle(stream), None, *arguments)


def radix_sort(
    *,
    d_in_keys: Any,
    d_out_keys: Any,
    d_in_values: Any = None,
    d_out_values: Any = None,
    num_items: int,
    order: SortOrder,
    begin_bit: int | None = None,
    end_bit: int | None = None,
    stream: Any = None,
) -> None:
    """A stable sort on the keys' bits from `begin_bit` up to `end_bit`. With DoubleBuffers, the outputs are None."""
    call = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, order, num_items, begin_bit, end_bit)
    run(SORT, None, stream_handle(stream), None, *call.arguments())
    call.select_results()


def segmented_sort(
    *,
    d_in_keys: Any,
    d_out_keys: Any = None,
    d_in_values: Any = None,
    d_out_values: Any = None,
    num_items: int,
    num_segments: int,
    start_offsets_in: Any,
    end_offsets_in: Any,
    order: SortOrder,
    stream: Any = None,
) -> None:
    """A stable sort of each segment. With DoubleBuffers, the outputs are None."""
    operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
    arguments = segmented_sorting(operands, num_items, num_segments, start_offsets_in, end_offsets_in, order)
    run(SEGMENTED_SORT, None, stream_handle(stream), None, *arguments)


def lower_bound(
    *, d_data: Any, num_items: int, d_values: Any, num_values: int, d_out: Any, comp: Any = None, stream: Any = None
) -> None:
    """`d_out[i]` is the number of items of the sorted `d_data` that come before `d_values[i]`."""
    run(
        LOWER_BOUND, None, stream_handle(stream), None, *searching(d_data, num_items, d_values, num_values, d_out, comp)
    )


def upper_bound(
    *, d_data: Any, num_items: int, d_values: Any, num_values: int, d_out: Any, comp: Any = None, stream: Any = None
) -> None:
    """`d_out[i]` is the number of items of the sorted `d_data` that do not come after `d_values[i]`."""
    run(
        UPPER_BOUND, None, stream_handle(stream), None, *searching(d_data, num_items, d_values, num_values, d_out, comp)
    )


def select(*, d_in: Any, d_out: Any, d_num_selected_out: Any, cond: Any, num_items: int, stream: Any = None) -> None:
    """The items that pass `cond`, in order. Their number goes to `d_num_selected_out[0]`."""
    operands = d_in, d_out, d_num_selected_out
    run(SELECT, None, stream_handle(stream), None, *selecting(operands, cond, num_items))


def three_way_partition(
    *,
    d_in: Any,
    d_first_part_out: Any,
    d_second_part_out: Any,
    d_unselected_out: Any,
    d_num_selected_out: Any,
    select_first_part_op: Any,
    select_second_part_op: Any,
    num_items: int,
    stream: Any = None,
) -> None:
    """Each item goes, in order, to the first part that selects it. `d_num_selected_out` gets two counts."""
    operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
    run(
        PARTITION,
        None,
        stream_handle(stream),
        None,
        *partitioning(operands, select_first_part_op, select_second_part_op, num_items),
    )


def unique_by_key(
    *,
    d_in_keys: Any,
    d_in_items: Any,
    d_out_keys: Any,
    d_out_items: Any,
    d_out_num_selected: Any,
    op: Any,
    num_items: int,
    stream: Any = None,
) -> None:
    """The first key and item of each run of adjacent keys for which `op` holds."""
    operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
    run(UNIQUE, None, stream_handle(stream), None, *uniquing(operands, op, num_items))


def histogram_even(
    *,
    d_samples: Any,
    d_histogram: Any,
    num_output_levels: int,
    lower_level: Any,
    upper_level: Any,
    num_samples: int,
    stream: Any = None,
) -> None:
    """Counts the samples in `num_output_levels - 1` equal bins, from `lower_level` up to but not at `upper_level`."""
    arguments = binning(d_samples, d_histogram, num_output_levels, lower_level, upper_level, num_samples)
    run(HISTOGRAM, None, stream_handle(stream), None, *arguments)


def make_reduce_into(
    *, d_in: Any, d_out: Any, op: Any, h_init: Any, compute_capability: object = None, **kwargs: Any
) -> Reduce:
    """Compiles `reduce_into` for these types and this operator."""
    form = ReproducibleReduce if _is_reproducible(**kwargs) else Reduce
    arguments = *reduction(d_in, d_out, op, h_init, 0), form._reproducible
    return form._for(compute_capability, arguments, op, (d_in, d_out, h_init))


def make_segmented_reduce(
    *,
    d_in: Any,
    d_out: Any,
    start_offsets_in: Any,
    end_offsets_in: Any,
    op: Any,
    h_init: Any,
    compute_capability: object = None,
) -> SegmentedReduce:
    """Compiles `segmented_reduce` for these types and this operator."""
    operands = d_in, d_out, start_offsets_in, end_offsets_in
    return SegmentedReduce._for(
        compute_capability, segmented_reduction(*operands, op, h_init, 0), op, (*operands, h_init)
    )


def make_exclusive_scan(*, d_in: Any, d_out: Any, op: Any, init_value: Any, compute_capability: object = None) -> Scan:
    """Compiles `exclusive_scan` for these types and this operator."""
    return ExclusiveScan._for(compute_capability, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_inclusive_scan(
    *, d_in: Any, d_out: Any, op: Any, init_value: Any = None, compute_capability: object = None
) -> Scan:
    """Compiles `inclusive_scan` for these types and this operator."""
    return InclusiveScan._for(compute_capability, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_unary_transform(*, d_in: Any, d_out: Any, op: Any, compute_capability: object = None) -> UnaryTransform:
    """Compiles `unary_transform` for these types and this operator."""
    return UnaryTransform._for(compute_capability, transformation((d_in,), d_out, op, 0), op, (d_in, d_out))


def make_binary_transform(
    *, d_in1: Any, d_in2: Any, d_out: Any, op: Any, compute_capability: object = None
) -> BinaryTransform:
    """Compiles `binary_transform` for these types and this operator."""
    return BinaryTransform._for(
        compute_capability, transformation((d_in1, d_in2), d_out, op, 0), op, (d_in1, d_in2, d_out)
    )


def make_merge_sort(
    *,
    d_in_keys: Any,
    d_in_values: Any = None,
    d_out_keys: Any,
    d_out_values: Any = None,
    op: Any,
    compute_capability: object = None,
) -> MergeSort:
    """Compiles `merge_sort` for these types and this operator."""
    operands = d_in_keys, d_out_keys, d_in_values, d_out_values
    return MergeSort._for(compute_capability, merge_sorting(*operands, op, 0), op, operands)


def make_radix_sort(
    *,
    d_in_keys: Any,
    d_out_keys: Any,
    d_in_values: Any = None,
    d_out_values: Any = None,
    order: SortOrder,
    compute_capability: object = None,
) -> RadixSort:
    """Compiles `radix_sort` for these types and this order, and for any bits."""
    call = RadixCall(d_in_keys, d_out_keys, d_in_values, d_out_values, order, 0, None, None)
    return RadixSort._for(compute_capability, call.arguments(), call.order, call.operands)


def make_segmented_sort(
    *,
    d_in_keys: Any,
    d_out_keys: Any = None,
    d_in_values: Any = None,
    d_out_values: Any = None,
    start_offsets_in: Any,
    end_offsets_in: Any,
    order: SortOrder,
    compute_capability: object = None,
) -> SegmentedSort:
    """Compiles `segmented_sort` for these types and this order."""
    operands = segment_operands(d_in_keys, d_out_keys, d_in_values, d_out_values)
    offsets = start_offsets_in, end_offsets_in
    arguments = segmented_sorting(operands, 0, 0, *offsets, order)
    return SegmentedSort._for(compute_capability, arguments, SortOrder(order), (*operands, *offsets))


def make_lower_bound(
    *, d_data: Any, d_values: Any, d_out: Any, comp: Any = None, compute_capability: object = None
) -> Search:
    """Compiles `lower_bound` for these types and this operator."""
    return LowerBound._for(
        compute_capability, searching(d_data, 0, d_values, 0, d_out, comp), comp, (d_data, d_values, d_out)
    )


def make_upper_bound(
    *, d_data: Any, d_values: Any, d_out: Any, comp: Any = None, compute_capability: object = None
) -> Search:
    """Compiles `upper_bound` for these types and this operator."""
    return UpperBound._for(
        compute_capability, searching(d_data, 0, d_values, 0, d_out, comp), comp, (d_data, d_values, d_out)
    )


def make_select(
    *, d_in: Any, d_out: Any, d_num_selected_out: Any, cond: Any, compute_capability: object = None
) -> Select:
    """Compiles `select` for these types and this operator."""
    operands = d_in, d_out, d_num_selected_out
    return Select._for(compute_capability, selecting(operands, cond, 0), cond, operands)


def make_three_way_partition(
    *,
    d_in: Any,
    d_first_part_out: Any,
    d_second_part_out: Any,
    d_unselected_out: Any,
    d_num_selected_out: Any,
    select_first_part_op: Any,
    select_second_part_op: Any,
    compute_capability: object = None,
) -> ThreeWayPartition:
    """Compiles `three_way_partition` for these types and these operators."""
    operands = d_in, d_first_part_out, d_second_part_out, d_unselected_out, d_num_selected_out
    ops = select_first_part_op, select_second_part_op
    return ThreeWayPartition._for(
        compute_capability, partitioning(operands, *ops, 0), tuple(map(functions.key, ops)), operands
    )


def make_unique_by_key(
    *,
    d_in_keys: Any,
    d_in_items: Any,
    d_out_keys: Any,
    d_out_items: Any,
    d_out_num_selected: Any,
    op: Any,
    compute_capability: object = None,
) -> UniqueByKey:
    """Compiles `unique_by_key` for these types and this operator."""
    operands = d_in_keys, d_in_items, d_out_keys, d_out_items, d_out_num_selected
    return UniqueByKey._for(compute_capability, uniquing(operands, op, 0), op, operands)


def make_histogram_even(
    *,
    d_samples: Any,
    d_histogram: Any,
    h_num_output_levels: Any,
    h_lower_level: Any,
    h_upper_level: Any,
    num_samples: int,
    compute_capability: object = None,
) -> Histogram:
    """Compiles `histogram_even` for these types, and for any number of levels and samples."""
    arguments = binning(d_samples, d_histogram, h_num_output_levels, h_lower_level, h_upper_level, 0)
    return Histogram._for(compute_capability, arguments, None, (d_samples, d_histogram, h_lower_level))
