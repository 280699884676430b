"""The segmented algorithms that follow cuda.compute, and the list of all."""

import inspect
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from warpfold import compute
from warpfold.compute import DoubleBuffer, OpKind, SortOrder

N = 20_000
KEYS = np.random.default_rng(25).integers(0, 1000, N)
OFFSETS = np.array([3, 10, 10, 11, 300, N - 2])
ZERO = np.zeros(1, "i8")

# The algorithms of cuda.compute, with their parameters before `stream`.
ALGORITHMS = {
    "reduce_into": "d_in d_out num_items op h_init",
    "segmented_reduce": "d_in d_out num_segments start_offsets_in end_offsets_in op h_init max_segment_size",
    "exclusive_scan": "d_in d_out op init_value num_items",
    "inclusive_scan": "d_in d_out op init_value num_items",
    "unary_transform": "d_in d_out op num_items",
    "binary_transform": "d_in1 d_in2 d_out op num_items",
    "histogram_even": "d_samples d_histogram num_output_levels lower_level upper_level num_samples",
    "merge_sort": "d_in_keys d_in_values d_out_keys d_out_values num_items op",
    "radix_sort": "d_in_keys d_out_keys d_in_values d_out_values num_items order begin_bit end_bit",
    "segmented_sort": "d_in_keys d_out_keys d_in_values d_out_values num_items num_segments start_offsets_in "
    "end_offsets_in order",
    "select": "d_in d_out d_num_selected_out cond num_items",
    "three_way_partition": "d_in d_first_part_out d_second_part_out d_unselected_out d_num_selected_out "
    "select_first_part_op select_second_part_op num_items",
    "unique_by_key": "d_in_keys d_in_items d_out_keys d_out_items d_out_num_selected op num_items",
    "lower_bound": "d_data num_items d_values num_values d_out comp",
    "upper_bound": "d_data num_items d_values num_values d_out comp",
}


def sides(library):
    return {"start_offsets_in": library.array(OFFSETS[:-1]), "end_offsets_in": library.array(OFFSETS[1:])}


def order_within_segments(keys):
    order = np.arange(N)
    for begin, end in itertools.pairwise(OFFSETS):
        order[begin:end] = begin + keys[begin:end].argsort(kind="stable")
    return order


def test_every_algorithm_exists_with_its_parameters():
    for name, parameters in ALGORITHMS.items():
        for module in (compute, compute.algorithms):
            assert {name, f"make_{name}"} <= set(module.__all__)
            assert callable(getattr(module, f"make_{name}"))
        found = [*inspect.signature(getattr(compute, name)).parameters.values()]
        assert [each.name for each in found if each.kind is each.KEYWORD_ONLY] == [*parameters.split(), "stream"]


def test_segmented_reduce(library, compiles):
    out = library.array(np.full(6, -1))
    given = {"d_in": library.array(KEYS), "d_out": out, **sides(library), "op": OpKind.PLUS}
    sums = np.diff(np.r_[0, KEYS.cumsum()][OFFSETS])
    assert compute.segmented_reduce(**given, num_segments=4, h_init=ZERO + 5, max_segment_size=1) is None
    assert_array_equal(library.host(out), [*sums[:4] + 5, -1, -1])
    built = compute.make_segmented_reduce(**given, h_init=ZERO)
    assert built is compute.make_segmented_reduce(**given | sides(library), h_init=ZERO)
    size = built(temp_storage=None, **given, num_segments=5, h_init=ZERO)
    built(temp_storage=library.array(np.zeros(size, "u1")), **given, num_segments=5, h_init=ZERO)
    assert_array_equal(library.host(out), [*sums, -1])
    assert compiles.count <= 1
    with pytest.raises(ValueError, match="num_segments is 6"):
        compute.segmented_reduce(**given, num_segments=6, h_init=ZERO)
    with pytest.raises(TypeError, match="dtype mismatch"):
        built(temp_storage=None, **given, num_segments=5, h_init=np.zeros(1, "f4"))


def test_segmented_sort(library):
    keys, values = library.array(KEYS), library.array(np.arange(N))
    out_keys, out_values = library.array(np.full(N, -1)), library.array(np.full(N, -1))
    given = {"d_in_keys": keys, "d_out_keys": out_keys, "d_in_values": values, "d_out_values": out_values}
    counts = {"num_items": N, "num_segments": 5, **sides(library)}
    compute.segmented_sort(**given, **counts, order=SortOrder.DESCENDING)
    order = order_within_segments(-KEYS)
    assert_array_equal(library.host(out_values), [-1, -1, -1, *order[3:-2], -1, -1])

    built = compute.make_segmented_sort(**given, **sides(library), order=SortOrder.DESCENDING)
    scratch = library.array(np.zeros(built(temp_storage=None, **given, **counts), "u1"))
    buffers = {"d_in_keys": DoubleBuffer(keys, out_keys), "d_in_values": DoubleBuffer(values, out_values)}
    built(temp_storage=scratch, **buffers, d_out_keys=None, d_out_values=None, **counts)
    assert_array_equal(library.host(buffers["d_in_keys"].current()), KEYS[order])
    assert_array_equal(library.host(buffers["d_in_values"].current()), order)
    for message, wrong in [("must both be one", given | buffers), ("may be None only", {"d_in_keys": keys})]:
        with pytest.raises(TypeError, match=message):
            compute.segmented_sort(**wrong, **counts, order=SortOrder.ASCENDING)


def test_threads_share_one_segmented_sort(device):
    def arrays(t):
        keys, offsets = device.array(np.tile([t + 2, t, t + 1], 1000)), device.array(np.arange(0, 3001, 3))
        return {"d_in_keys": keys, "d_out_keys": keys, "start_offsets_in": offsets, "end_offsets_in": offsets[1:]}

    def sort(t):
        given = arrays(t) | {"num_items": 3000, "num_segments": 1000}
        built(temp_storage=device.array(np.zeros(built(temp_storage=None, **given), "u1")), **given)
        assert_array_equal(device.host(given["d_out_keys"]), np.tile([t, t + 1, t + 2], 1000))

    built = compute.make_segmented_sort(**arrays(0), order=SortOrder.ASCENDING)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(sort, range(8)))
