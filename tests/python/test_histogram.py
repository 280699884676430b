"""histogram of the everyday face, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

N = 50_001
RANDOM = np.random.default_rng(11)
REALS = RANDOM.standard_normal(N)
BYTES = RANDOM.integers(0, 256, (N, 3), "u1")


def same(library, got, expected):
    for own, theirs in zip(got, expected, strict=True):
        assert_array_equal(library.host(own), theirs, strict=True)


def test_results_have_the_library_of_the_input(library):
    x = library.array(REALS)
    for arguments in [(), (1000, (-1, 2.5)), ([-9, -1, 0.25, 0.25, 3],)]:
        got = wf.histogram(x, *arguments)
        assert type(got[0]) is type(got[1]) is type(x)
        same(library, got, np.histogram(REALS, *arguments))


@pytest.mark.parametrize(
    ("samples", "bins", "range"),
    [
        (np.array([-120, -1, 0, 119], "i1"), 4, (-120, 120)),
        (np.arange(10), 4, (0, 10)),
        (np.arange(10), 4, (0.5, 7.25)),
        (np.arange(5000), 5000, None),
        (np.full(3, 7), 3, None),
        (np.arange(0), 2, None),
        (np.arange(11) / 10, 10, (0, 1)),
        (np.array([np.nan, np.inf, 1, 2]), 2, (0, 2)),
    ],
)
def test_even_bins(device, samples, bins, range):
    same(device, wf.histogram(device.array(samples), bins, range), np.histogram(samples, bins, range))


def test_narrow_reals_are_binned_as_float64_unless_given_numpys_edges(device):
    tenths = np.arange(11, dtype="f4") / 10
    same(device, wf.histogram(device.array(tenths)), np.histogram(tenths.astype("f8")))
    counts, edges = np.histogram(tenths)
    same(device, wf.histogram(device.array(tenths), edges), (counts, edges))


def test_the_last_bin_may_be_open(device):
    x = device.array(np.array([0, 1, 2]))
    assert device.host(wf.histogram(x, x)[0]).tolist() == [1, 2]
    assert device.host(wf.histogram(x, x, closed=False)[0]).tolist() == [1, 1]
    assert device.host(wf.histogram(x, 2, (0, 2), closed=False)[0]).tolist() == [1, 1]


def test_weights(device):
    x, weights = device.array(REALS), BYTES[:, 0]
    got, _ = wf.histogram(x, 20, (-2, 2), weights=device.array(weights))
    same(device, [got], [np.histogram(REALS, 20, (-2, 2), weights=weights.astype("u8"))[0]])
    got, _ = wf.histogram(x, 20, (-2, 2), weights=x)
    assert_allclose(device.host(got), np.histogram(REALS, 20, (-2, 2), weights=REALS)[0], strict=True)


@pytest.mark.parametrize(
    ("arguments", "each"),
    [
        ((16, (0, 256)), [(16, (0, 256))] * 3),
        ((4, ((0, 8), (8, 16), (0, 256))), [(4, (0, 8)), (4, (8, 16)), (4, (0, 256))]),
        ((15,), [(15,)] * 3),
        ((([0, 1, 9], [0, 50, 60], [7, 8, 300]),), [([0, 1, 9],), ([0, 50, 60],), ([7, 8, 300],)]),
    ],
)
def test_channels(device, arguments, each):
    image = device.array(BYTES)
    counts, edges = wf.histogram((image[:, 0], image[:, 1], image[:, 2]), *arguments)
    for channel, own in enumerate(each):
        same(device, (counts[channel], edges[channel]), np.histogram(BYTES[:, channel], *own))


def test_outputs_and_a_count_on_the_device(device):
    out, count = device.array(np.full(8, 77, "i4")), device.array(np.array([999]))
    counts, edges = wf.histogram(device.array(REALS), 8, (-1, 1), out=(out, None), count=count)
    assert counts is out
    assert edges is None
    assert_array_equal(device.host(out), np.histogram(REALS[:999], 8, (-1, 1))[0])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wf.histogram(REALS, 0), ValueError, "positive"),
        (lambda: wf.histogram(REALS, "auto"), ValueError, "positive"),
        (lambda: wf.histogram(REALS, [2, 1]), ValueError, "ascend"),
        (lambda: wf.histogram(REALS, [2]), ValueError, "two edges"),
        (lambda: wf.histogram(REALS, [1, 2], (0, 1)), TypeError, "range is for"),
        (lambda: wf.histogram(REALS, 3, (1, 0)), ValueError, "ends before"),
        (lambda: wf.histogram(REALS, 3, 5), TypeError, "pair"),
        (lambda: wf.histogram(np.array([1, np.nan])), ValueError, "not finite"),
        (lambda: wf.histogram(REALS, weights=REALS[1:]), ValueError, "the weights have"),
        (lambda: wf.histogram(REALS, 3, out=(np.empty(4), None)), ValueError, "out has 4"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_integer_bins_are_exact_over_the_whole_type():
    x = np.array([2**63 - 1, 2**63, 2**64 - 1], np.uint64)
    assert wf.histogram(x, 2, (0, 2**64), closed=False)[0].tolist() == [1, 2]
    assert wf.histogram(x, [0, 2**63, 2**64 - 1])[0].tolist() == [1, 2]
    signed = np.array([-1, 0, 2**63 - 1])
    assert wf.histogram(signed, 2, (-(2**63), 2**63), closed=False)[0].tolist() == [1, 2]


def test_floats_clipped_to_the_range_are_in_it():
    x = np.clip(np.linspace(0, 2, 1000, dtype=np.float32), 0.7, 1.1)
    assert wf.histogram(x, 4, (0.7, 1.1))[0].tolist() == np.histogram(x, 4, (0.7, 1.1))[0].tolist()


def test_unsigned_weights_stay_positive():
    weights = np.array([2**63], np.uint64)
    assert wf.histogram(np.zeros(1), 1, (0, 1), weights=weights, dtype="f8")[0].tolist() == [2.0**63]
