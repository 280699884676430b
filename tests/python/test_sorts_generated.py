"""Generated inputs, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies


@st.composite
def reals(draw):
    """A few awkward values, repeated to a length at which any path may be taken."""
    values = np.array(draw(st.lists(st.floats(width=32), min_size=1, max_size=40)), "f4")
    length = draw(st.integers(0, 70) | st.integers(0, 20_000))
    return np.random.default_rng(draw(st.integers(0, 1000))).choice(values, length)


@hypothesis.settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(hypothesis.HealthCheck)
)
@hypothesis.given(reals(), reals(), st.floats(0, 1))
def test_all_agree_with_a_stable_sort(device, a, b, share):
    def same_bits(got, expected):
        assert device.host(got).tobytes() == expected.tobytes()

    x, k = device.array(a), round(share * len(a))
    held, other = wf.sort(x), np.sort(b, kind="stable")
    same_bits(held, np.sort(a, kind="stable"))
    same_bits(wf.merge(held, device.array(other)), np.sort(np.r_[a, b], kind="stable"))
    assert_array_equal(device.host(wf.upper_bound(device.array(other), x)), other.searchsorted(a, "right"))
    largest = (len(a) - 1 - a[::-1].argsort(kind="stable")[::-1])[:k]
    values, indices = wf.top_k(x, k)
    assert_array_equal(device.host(indices), largest)
    same_bits(values, a[largest])
