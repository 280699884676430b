"""Generated shapes, axes and strides, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies
seeded = hypothesis.settings(
    derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(hypothesis.HealthCheck)
)


@st.composite
def views(draw, most_axes, steps):
    """An array, what makes a view of it or of a copy on another device, and an axis."""
    shape = draw(st.lists(st.integers(0, 6), min_size=2, max_size=most_axes))
    shape[0] = draw(st.integers(1, 6) | st.integers(1, 3000))
    shape = draw(st.permutations(shape))
    slices = tuple(slice(None, None, draw(st.sampled_from(steps))) for _ in shape)
    order = draw(st.permutations(range(len(shape))))
    base = np.random.default_rng(draw(st.integers(0, 1000))).integers(-9, 9, shape)
    return base, lambda array: array[slices].transpose(order), draw(st.integers(-len(shape), len(shape) - 1))


@seeded
@hypothesis.given(views(3, [1, 1, 2, -1, -3]))
def test_folds_of_any_strides(device, case):
    base, view, axis = case
    host, x = view(base), view(device.array(base))
    assert_array_equal(device.host(wf.reduce(x, axis=axis)), host.sum(axis), strict=True)
    assert_array_equal(device.host(wf.scan(x, axis=axis)), host.cumsum(axis), strict=True)


@seeded
@hypothesis.given(views(4, [1]), st.floats(0, 1))
def test_orders_of_any_dense_layout(device, case, share):
    base, view, axis = case
    host, x = view(base), view(device.array(base))
    k = round(share * host.shape[axis])
    largest = (-host).argsort(axis, kind="stable").take(np.arange(k), axis)
    for got, expected in [
        (wf.sort(x, axis=axis), np.sort(host, axis)),
        (wf.argsort(x, axis=axis), host.argsort(axis, kind="stable")),
        *zip(wf.top_k(x, k, axis=axis), (np.take_along_axis(host, largest, axis), largest), strict=True),
    ]:
        assert_array_equal(device.host(got), expected, strict=True)
    if host.shape[axis]:
        assert_array_equal(device.host(wf.argmax(x, axis)), host.argmax(axis), strict=True)
