"""A call of every object form, with its answer. As a program, it runs the saved objects that a directory holds."""

import inspect
import sys
from pathlib import Path

import numpy as np

from warpfold import compute
from warpfold.compute import OpKind, SortOrder

X, ZERO, TABLE = np.array([21, 13, 13, 40, 7, 32], "i4"), np.zeros(1, "i4"), np.arange(50) ** 2
WIDE, SIDES = X.astype("i8"), {"start_offsets_in": np.array([0, 4]), "end_offsets_in": np.array([4, 6])}
COUNTS = {"num_items": 6, "num_values": 6, "num_samples": 6, "num_segments": 2, "begin_bit": 0, "end_bit": 4}


def add(a, b):
    return a + b


def odd(v):
    return np.uint8(v % 2)


def small(v):
    return v < 30


def by_last_digit(a, b):
    return np.uint8(a % 10 < b % 10)


def i4(*values):
    return np.array(values, "i4")


def i8(*values):
    return np.array(values, "i8")


SEARCH = {"d_data": np.sort(X), "d_values": X, "comp": None}

# For each form, the factory's inputs, and its outputs as a call must leave them.
FORMS = {
    "reduce_into": ({"d_in": X, "op": add, "h_init": ZERO}, {"d_out": i4(126)}),
    "segmented_reduce": ({"d_in": WIDE, **SIDES, "op": OpKind.PLUS, "h_init": i8(1)}, {"d_out": i8(88, 40)}),
    "inclusive_scan": ({"d_in": X, "op": OpKind.PLUS, "init_value": None}, {"d_out": X.cumsum(dtype="i4")}),
    "exclusive_scan": ({"d_in": X, "op": add, "init_value": ZERO}, {"d_out": X.cumsum(dtype="i4") - X}),
    "unary_transform": (
        {"d_in": X, "op": lambda v: TABLE[v] if v in {13, 7, 40} else -1},
        {"d_out": i4(-1, 169, 169, 1600, 49, -1)},
    ),
    "binary_transform": (
        {"d_in1": X, "d_in2": compute.ConstantIterator(np.int32(3)), "op": OpKind.MODULUS},
        {"d_out": X % 3},
    ),
    "merge_sort": (
        {"d_in_keys": X, "d_in_values": np.arange(6), "op": by_last_digit},
        {"d_out_keys": i4(40, 21, 32, 13, 13, 7), "d_out_values": i8(3, 0, 5, 1, 2, 4)},
    ),
    "radix_sort": (
        {"d_in_keys": X, "order": SortOrder.ASCENDING},
        {"d_out_keys": X[np.argsort(X % 16, kind="stable")]},
    ),
    "segmented_sort": (
        {"d_in_keys": WIDE, **SIDES, "order": SortOrder.DESCENDING},
        {"d_out_keys": i8(40, 21, 13, 13, 32, 7)},
    ),
    "lower_bound": (SEARCH, {"d_out": np.sort(X).searchsorted(X, "left").astype(np.uintp)}),
    "upper_bound": (SEARCH, {"d_out": np.sort(X).searchsorted(X, "right").astype(np.uintp)}),
    "select": ({"d_in": X, "cond": odd}, {"d_out": i4(21, 13, 13, 7), "d_num_selected_out": i4(4)}),
    "three_way_partition": (
        {"d_in": X, "select_first_part_op": small, "select_second_part_op": odd},
        {
            "d_first_part_out": i4(21, 13, 13, 7),
            "d_second_part_out": i4(0),
            "d_unselected_out": i4(40, 32),
            "d_num_selected_out": i8(4, 0),
        },
    ),
    "unique_by_key": (
        {"d_in_keys": X, "d_in_items": compute.CountingIterator(0), "op": OpKind.EQUAL_TO},
        {"d_out_keys": i4(21, 13, 40, 7, 32), "d_out_items": i8(0, 1, 3, 4, 5), "d_out_num_selected": i4(5)},
    ),
    "histogram_even": (
        {"d_samples": X, "h_num_output_levels": i4(3), "h_lower_level": ZERO, "h_upper_level": i4(40)},
        {"d_histogram": i4(3, 2)},
    ),
}


def is_on_host(name):
    return name.startswith("h_") or name == "init_value"


def accepted(function, arguments):
    return {name: arguments[name] for name in inspect.signature(function).parameters if name in arguments}


def with_arrays(name, on_device, on_host=lambda value: value):
    """The form's arguments, with zeroed outputs, and each array passed through one of the two functions."""
    inputs, outputs = FORMS[name]
    arguments = COUNTS | inputs | {key: np.zeros_like(value) for key, value in outputs.items()}
    return {
        key: (on_host if is_on_host(key) else on_device)(value) if isinstance(value, np.ndarray) else value
        for key, value in arguments.items()
    }


def make(name, arguments, **options):
    factory = getattr(compute, f"make_{name}")
    return factory(**accepted(factory, arguments), **options)


def with_proxies(name):
    return with_arrays(
        name, lambda array: compute.ProxyArray(array.dtype), lambda array: compute.ProxyValue(array.dtype)
    )


def call(built, arguments, array=np.array):
    arguments = accepted(built, arguments)
    if "temp_storage" in inspect.signature(built).parameters:
        arguments["temp_storage"] = array(np.full(built(temp_storage=None, **arguments), 255, "u1"))
    built(**arguments)


def check(name, built, array=np.array, host=np.array):
    arguments = with_arrays(name, array)
    call(built, arguments, array)
    for key, expected in FORMS[name][1].items():
        assert host(arguments[key]).tolist() == expected.tolist(), (name, key)


if __name__ == "__main__":
    for path in Path(sys.argv[1]).iterdir():
        check(path.name, compute.deserialize(path.read_bytes()))
        print(path.name)
