"""Running sums never fall, and float32 keeps its digits, whichever function adds."""

import numpy as np
import pytest

import warpfold as wf

SCANS = {
    "flat": lambda x, array: wf.scan(x),
    "backwards": lambda x, array: wf.scan(x[::-1], reverse=True)[::-1],
    "segment": lambda x, array: wf.scan(x, offsets=array(np.array([0, len(x)]))),
    "run": lambda x, array: wf.scan_by_key(array(np.zeros(len(x), np.int8)), x),
    "column": lambda x, array: wf.scan((x[:, None] + array(np.zeros(2, x.dtype))), axis=0)[:, 1],
}


@pytest.mark.parametrize("route", SCANS)
def test_a_running_sum_of_weights_can_be_searched(device, route):
    rng = np.random.default_rng(7)
    weights = rng.random(1_000_000) * (rng.random(1_000_000) < 0.5)
    sums = device.host(SCANS[route](device.array(weights), device.array))
    steps = np.diff(sums)
    assert (steps >= 0).all()
    assert not steps[weights[1:] == 0].any()
    np.testing.assert_allclose(sums, np.cumsum(weights), rtol=1e-12)


@pytest.mark.parametrize("op", ["add", lambda a, b: a + b], ids=["built-in", "lambda"])
def test_twenty_million_tenths_keep_their_digits(device, op):
    n = 20_000_000
    tenths, zeros = device.array(np.full(n, 0.1, np.float32)), device.array(np.zeros(n, np.int32))
    totals = (
        wf.reduce(tenths, op),
        wf.group_reduce(zeros, tenths, op)[1],
        2 * wf.reduce(tenths.reshape(-1, 2), op, axis=0),
    )
    for total in totals:
        assert total.dtype == np.float32
        np.testing.assert_allclose(device.host(total), 2e6, rtol=1e-6)


def test_a_sum_by_index_tells_negative_zeros_from_no_items(device):
    indices = device.array(np.tile(np.array([0, 2, 2, 3], np.int32), 10))
    items = device.array(np.tile(np.array([-0.0, -0.0, 0.0, 1], np.float32), 10))
    sums = device.host(wf.reduce_by_index(indices, items, size=4))
    assert repr(sums.tolist()) == "[-0.0, 0.0, 0.0, 10.0]"


def test_a_function_that_only_adds_never_falls(device):
    weights = np.random.default_rng(5).random(300_000, "f4") ** 20
    sums = device.host(wf.scan(device.array(weights), lambda a, b: a + b))
    assert (np.diff(sums) >= 0).all()
    assert sums[-1] == pytest.approx(weights.sum(dtype="f8"), rel=5e-6)
