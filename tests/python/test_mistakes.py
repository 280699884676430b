"""What WARPFOLD_DEBUG=check finds. standin_checks.py has a host pointer."""

import types

import numpy as np
import pytest

import warpfold as wf
from warpfold import compute

KEYS = np.array([31, 11, 22, 41])


def not_after(a, b):
    """A plain `<=` of keys would be read as `<`."""
    return a % 10 - b % 10 < 1


def test_a_discounted_sum_is_refused_as_a_scan_but_not_as_a_recurrence(device, checking):
    x = device.array(np.full(4, 4.0))
    with pytest.raises(ValueError, match=r"not associative.* gives 7 but .* gives 8"):
        wf.scan(x, wf.COperator("double f(double h, double v) { return 0.5 * h + v; }", "f"), out=x)
    assert device.host(wf.linear_recurrence(0.5, x)).tolist() == [4, 6, 7, 7.5]


def test_a_comparator_that_is_not_strict_is_refused(device, checking):
    x = device.array(KEYS)
    with pytest.raises(ValueError, match="not a strict order"):
        wf.sort(x, less=not_after, out=x)
    with pytest.raises(ValueError, match="not a strict order"):
        compute.merge_sort(d_in_keys=x, d_out_keys=x, op=not_after, num_items=4)
    assert device.host(wf.sort(x, less=lambda a, b: a % 10 < b % 10)).tolist() == [31, 11, 41, 22]


@pytest.mark.parametrize(
    ("name", "shown"), [("not_after", "not_after"), ("<lambda>", "lambda"), ("größer", "gr__er"), ("n" * 300, "n+")]
)
def test_an_operator_is_called_by_its_name(device, checking, name, shown):
    less = types.FunctionType(not_after.__code__.replace(co_name=name), {})
    with pytest.raises(ValueError, match=f"'{shown}'"):
        wf.sort(device.array(KEYS), less=less)


def test_unchecked_it_still_loses_no_item(device):
    host = np.random.default_rng(27).permutation(30_000)
    assert sorted(device.host(wf.sort(device.array(host), less=not_after))) == sorted(host)
