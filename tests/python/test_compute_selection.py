"""The selections and the histogram that follow cuda.compute."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from warpfold import compute
from warpfold.compute import OpKind

N = 70_001
X = np.random.default_rng(12).integers(0, 100, N, "i4")


def odd(v):
    return np.uint8(v % 2)


def small(v):
    return v < 30


@pytest.fixture(params=["one call", "object"])
def call(request, library):
    def through_an_object(name, num_items, **given):
        built = getattr(compute, f"make_{name}")(**given)
        assert getattr(compute, f"make_{name}")(**given) is built
        size = built(temp_storage=None, num_items=num_items, **given)
        assert built(temp_storage=library.array(np.ones(size, "u1")), num_items=num_items, **given) == size

    return through_an_object if request.param == "object" else lambda name, **given: getattr(compute, name)(**given)


def starts_with(library, got, expected):
    assert_array_equal(library.host(got)[: len(expected)], expected)


def test_select_writes_one_count(library, call):
    out, counts = library.array(np.zeros_like(X)), library.array(np.full(2, 77, "i4"))
    for n in (N, 0):
        call("select", d_in=library.array(X), d_out=out, d_num_selected_out=counts, cond=odd, num_items=n)
        expected = X[:n][X[:n] % 2 == 1]
        starts_with(library, out, expected)
        assert library.host(counts).tolist() == [len(expected), 77]


def test_three_way_partition(library, call):
    names = "d_first_part_out", "d_second_part_out", "d_unselected_out"
    outs, counts = {name: library.array(np.zeros_like(X)) for name in names}, library.array(np.zeros(2, "i8"))
    ops = {"select_first_part_op": small, "select_second_part_op": odd}
    call("three_way_partition", d_in=library.array(X), **outs, d_num_selected_out=counts, **ops, num_items=N)
    parts = X[X < 30], X[(X >= 30) & (X % 2 == 1)], X[(X >= 30) & (X % 2 == 0)]
    for out, part in zip(outs.values(), parts, strict=True):
        starts_with(library, out, part)
    assert library.host(counts).tolist() == [len(parts[0]), len(parts[1])]


@pytest.mark.parametrize(("op", "classes"), [(OpKind.EQUAL_TO, X), (lambda a, b: a // 50 == b // 50, X // 50)])
def test_unique_by_key(library, call, op, classes):
    keys, items, count = map(library.array, (np.zeros_like(X), np.zeros(N, "i8"), np.zeros(1, "i4")))
    inputs = {"d_in_keys": library.array(X), "d_in_items": compute.CountingIterator(np.int64(0))}
    call("unique_by_key", **inputs, d_out_keys=keys, d_out_items=items, d_out_num_selected=count, op=op, num_items=N)
    heads = np.flatnonzero(np.diff(classes, prepend=-1))
    starts_with(library, keys, X[heads])
    starts_with(library, items, heads)
    assert library.host(count).tolist() == [len(heads)]


@pytest.mark.parametrize("level", [np.int32, float])
def test_histogram_even_leaves_out_the_upper_level(device, level):
    out = device.array(np.full(6, 77, "i4"))
    levels = {"num_output_levels": 6, "lower_level": level(10), "upper_level": level(90)}
    compute.histogram_even(d_samples=device.array(X), d_histogram=out, **levels, num_samples=N)
    assert device.host(out).tolist() == [*np.histogram(X[X != 90], 5, (10, 90))[0], 77]


def test_one_histogram_object_serves_any_number_of_bins(device):
    def arguments(bins):
        return {
            "d_samples": device.array(np.arange(bins, dtype="i4")),
            "d_histogram": device.array(np.zeros(bins, "i4")),
            "h_num_output_levels": np.array([bins + 1], "i4"),
            "h_lower_level": np.array([0], "i4"),
            "h_upper_level": np.array([bins], "i4"),
            "num_samples": bins,
        }

    built = compute.make_histogram_even(**arguments(16))
    for given in map(arguments, (16, 5000, 16)):
        built(temp_storage=device.array(np.ones(built(temp_storage=None, **given), "u1")), **given)
        assert (device.host(given["d_histogram"]) == 1).all()


def test_refusals():
    given = {"d_samples": X, "d_histogram": np.zeros(4, "i4"), "lower_level": 0, "num_samples": N}
    with pytest.raises(TypeError, match="must have the same dtype"):
        compute.histogram_even(**given, num_output_levels=5, upper_level=1.0)
    with pytest.raises(ValueError, match="number of bins is 5"):
        compute.histogram_even(**given, num_output_levels=6, upper_level=1)
    with pytest.raises(ValueError, match="num_output_levels is 1"):
        compute.histogram_even(**given, num_output_levels=1, upper_level=1)
