"""From the arguments of select, partition, unique and histogram to the fields of the C library's structs."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold._arrays.item_types import I64
from warpfold._arrays.proxies import ProxyValue
from warpfold._calls.annotations import Integer
from warpfold._calls.arguments import leading
from warpfold._calls.call import Fields
from warpfold._operators.conditions import condition, equality
from warpfold._operators.translate.dialect import COMPUTE
from warpfold._runtime.tracing import index
from warpfold.compute._arguments import host_value, read_leading, write, write_moved


def selecting(operands: tuple[Any, ...], cond: Any, count: Integer) -> Fields:
    d_in, d_out, d_count = operands
    items, kind = read_leading(d_in, count)
    return {
        "in_": items,
        "out": write_moved(d_out, kind),
        "out_count": write(d_count, I64),
        "cond": condition(cond, kind, items.device, COMPUTE),
    }


def partitioning(operands: tuple[Any, ...], first_cond: Any, second_cond: Any, count: Integer) -> Fields:
    d_in, d_first, d_second, d_rest, d_counts = operands
    items, kind = read_leading(d_in, count)
    counts = write(d_counts, I64)
    if counts.length < 2:
        raise ValueError(f"d_num_selected_out has {counts.length} items, but needs 2")
    return {
        "in_": items,
        "cond": condition(first_cond, kind, items.device, COMPUTE),
        "second_cond": condition(second_cond, kind, items.device, COMPUTE),
        "out": write_moved(d_first, kind),
        "out_second": write_moved(d_second, kind),
        "out_rest": write_moved(d_rest, kind),
        "out_count": counts,
        "out_second_count": counts.offset(1),
    }


def uniquing(operands: tuple[Any, ...], op: Any, count: Integer) -> Fields:
    in_keys, in_items, out_keys, out_items, d_count = operands
    (keys, kind), (items, item) = read_leading(in_keys, count), read_leading(in_items, count)
    equal = equality(op, kind, keys.device, COMPUTE)
    return {
        "in_": keys,
        "in_values": items,
        "equal": equal,
        "out": write_moved(out_keys, kind),
        "out_values": write_moved(out_items, item),
        "out_count": write(d_count, I64),
    }


def binning(d_samples: Any, d_histogram: Any, levels: Any, lower: Any, upper: Any, count: Integer) -> Fields:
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
    return {"in_": samples, "out": counters, "lower": low, "upper": high}
