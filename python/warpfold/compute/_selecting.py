"""Lowers the arguments of select, partition, unique and histogram to those of `_native.run`."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np

from warpfold._arrays.item_types import I64
from warpfold._arrays.proxies import ProxyValue
from warpfold._calls.operands import leading
from warpfold._operators.conditions import condition, equality
from warpfold._operators.translate.dialect import COMPUTE
from warpfold.compute._arguments import Arguments, host_value, read_leading, write, write_moved


def selecting(operands: tuple[Any, ...], cond: Any, count: int) -> Arguments:
    d_in, d_out, d_count = operands
    items, kind = read_leading(d_in, count)
    return items, write_moved(d_out, kind), write(d_count, I64), condition(cond, kind, items.device, COMPUTE)


def partitioning(operands: tuple[Any, ...], first_cond: Any, second_cond: Any, count: int) -> Arguments:
    d_in, d_first, d_second, d_rest, d_counts = operands
    items, kind = read_leading(d_in, count)
    counts = write(d_counts, I64)
    if counts.length < 2:
        raise ValueError(f"d_num_selected_out has {counts.length} items, but needs 2")
    first = write_moved(d_first, kind), counts, condition(first_cond, kind, items.device, COMPUTE), None
    second = condition(second_cond, kind, items.device, COMPUTE), write_moved(d_second, kind), counts.offset(1)
    return items, *first, write_moved(d_rest, kind), *second


def uniquing(operands: tuple[Any, ...], op: Any, count: int) -> Arguments:
    in_keys, in_items, out_keys, out_items, d_count = operands
    (keys, kind), (items, item) = read_leading(in_keys, count), read_leading(in_items, count)
    equal = equality(op, kind, keys.device, COMPUTE)
    return keys, write_moved(out_keys, kind), write(d_count, I64), items, write_moved(out_items, item), equal


def binning(d_samples: Any, d_histogram: Any, levels: Any, lower: Any, upper: Any, count: int) -> Arguments:
    """The levels are numbers, or NumPy arrays of one."""
    if isinstance(levels, ProxyValue):  # any number plans alike, and a proxy for a bound keeps that plan from running
        levels, lower = 2, ProxyValue(host_value(lower)[1])
    bins = index(levels.item() if isinstance(levels, np.ndarray) else levels) - 1
    if bins < 1:
        raise ValueError(f"num_output_levels is {bins + 1}, but one bin needs 2")
    (low, kind), (high, high_type) = host_value(lower), host_value(upper)
    if kind is not high_type:
        raise TypeError(f"the levels must have the same dtype, not {kind} and {high_type}")
    samples, _ = read_leading(d_samples, count, "num_samples")
    counters = leading(write(d_histogram, I64), bins, "the number of bins")
    return samples, counters, low, high
