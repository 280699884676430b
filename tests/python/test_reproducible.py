"""Reproducible sums, against `math.fsum`."""

import math
import pickle

import numpy as np
import pytest

import warpfold as wf
from warpfold import compute

RANDOM = np.random.default_rng(8)
SPREAD = RANDOM.normal(size=300_003) * 10.0 ** RANDOM.uniform(-30, 30, 300_003)


def test_any_order_gives_what_fsum_does(library):
    for host in (SPREAD, np.sort(SPREAD), RANDOM.permutation(SPREAD)):
        assert library.host(wf.reduce(library.array(host), reproducible=True)) == math.fsum(SPREAD)


def test_any_items_give_what_fsum_does():
    hypothesis = pytest.importorskip("hypothesis")
    st = hypothesis.strategies

    @hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=300)
    @hypothesis.given(st.lists(st.floats(-1e306, 1e306), max_size=40))
    def check(items):
        assert wf.reduce(np.array(items, np.float64), reproducible=True) == math.fsum(items)

    check()


def test_options_and_layouts(device):
    host = SPREAD[:300_000].astype(np.float32).reshape(500, 600)
    total = wf.reduce(device.array(host).T[::-1], init=0.1, dtype=np.float64, reproducible=True)
    assert device.host(total) == math.fsum([0.1, *host.ravel().tolist()])


def test_f32_is_rounded_once(device):
    total = device.host(wf.reduce(device.array(np.array([1, 2.0**-24, 2.0**-100], np.float32)), reproducible=True))
    assert total.dtype == np.float32
    assert total == 1 + 2.0**-23


def test_what_cannot_be_reproduced_is_refused():
    with pytest.raises(ValueError, match="whole input"):
        wf.reduce(np.ones((2, 2)), axis=0, reproducible=True)
    with pytest.raises(ValueError, match="needs 'add'"):
        wf.reduce(SPREAD, lambda a, b: a + b + 1, reproducible=True)


def test_gpu_to_gpu(device):
    out, determinism = device.array(np.zeros(1)), compute.Determinism.GPU_TO_GPU
    call = {"d_in": device.array(SPREAD), "d_out": out, "op": compute.OpKind.PLUS, "h_init": np.zeros(1)}
    compute.reduce_into(**call, num_items=SPREAD.size, determinism=determinism)
    assert device.host(out)[0] == math.fsum(SPREAD)

    built = compute.make_reduce_into(**call, determinism=determinism)
    assert built is not compute.make_reduce_into(**call)
    copy = pickle.loads(pickle.dumps(compute.deserialize(built.serialize())))
    for reducer, count in [(built, 200_000), (copy, 100_000)]:
        scratch = device.array(np.zeros(reducer(temp_storage=None, **call, num_items=count), np.uint8))
        reducer(temp_storage=scratch, **call, num_items=count)
        assert device.host(out)[0] == math.fsum(SPREAD[:count])
