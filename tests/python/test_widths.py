"""Accumulators that are wide enough, outputs that are not, and what lies between the fields of a view."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf
from warpfold import compute


def same(device, got, expected):
    assert_array_equal(device.host(got), expected, strict=True)


def test_a_function_widens_as_far_as_its_results_need(device):
    x = device.array(np.array([200, 100, 250], "u1"))
    for _ in range(2):
        for f, expected in ((lambda a, b: a + b, np.uint64(550)), (max, np.uint8(250))):
            same(device, wf.reduce(x, lambda a, b, f=f: f(a, b)), expected)
    signed = device.array(np.array([[100, 100], [-100, -100]], "i1"))
    same(device, wf.scan(signed, lambda a, b: a * b, axis=1), [[100, 10000], [-100, 10000]])


def test_each_member_widens_by_itself(device):
    x = device.array(np.array([200, 100], "u1"))
    total, top = wf.reduce((x, x), lambda p, q: (p[0] + q[0], max(p[1], q[1])))
    same(device, total, np.uint64(300))
    same(device, top, np.uint8(200))
    _, totals = wf.group_reduce(device.array(np.zeros(2, "u1")), x, (lambda a, b: a + b, "max"))
    assert [device.host(each).tolist() for each in totals] == [[300], [200]]


def test_init_never_cuts_the_items(device):
    reals = device.array(np.array([[0.5, 0.25]]))
    same(device, wf.reduce(reals, init=np.int64(1)), 1.75)
    same(device, wf.reduce(reals, init=np.float32(1)), 1.75)
    same(device, wf.scan(reals, init=device.array(np.array([10])), axis=1), [[10.5, 10.75]])
    same(device, wf.reduce(reals, init=device.array(np.array([1, 2], "i1")), axis=0), [1.5, 2.25])
    same(device, wf.reduce(device.array(np.array([2**63 + 1, 2], "u8")), "max", np.int8(0)), np.uint64(2**63 + 1))
    same(device, wf.reduce(device.array(np.array([1, 2], "u1")), init=-5), -2)


@wf.gpu_struct
class Least:
    value: np.float32
    index: np.int8


def test_a_struct_as_init_rounds_only_the_result(device):
    values = np.ones(300)
    values[299] -= 1e-12
    items = device.array(values), wf.CountingIterator(0)
    least = device.host(wf.reduce(items, lambda p, q: q if q.value < p.value else p, Least(np.inf, -1)))
    assert least.item() == (1, 299)
    assert least.dtype["value"] == np.float32


def test_a_struct_that_the_operator_builds_keeps_its_fields(device):
    def add(p, q):
        return Least(p.value + q.value, p.index + q.index)

    reals, ones = device.array(np.array([0.5, 2])), device.array(np.ones(2, int))
    total = device.host(wf.reduce((reals, ones), add, Least(0, 0)))
    assert (total.dtype, total.item()) == (Least.dtype, (2.5, 2))
    with pytest.raises(TypeError, match="would cut"):
        wf.reduce((ones, reals), add, Least(0, 0))


def test_a_sum_or_product_is_as_precise_as_its_output(device):
    out = device.array(np.zeros(()))
    same(device, wf.reduce(device.array(np.array([2**24, 1], "f4")), out=out), 2.0**24 + 1)
    same(device, wf.reduce(device.array(np.full(40, 4, "u1")), "mul", out=out), 2.0**80)


def test_pytorch_gets_signed_sums():
    torch = pytest.importorskip("torch")
    x = torch.tensor([200, 100], dtype=torch.uint8)
    results = [
        wf.reduce(x),
        wf.reduce(x, lambda a, b: a + b),
        wf.scan(x)[1],
        wf.reduce(x.reshape(1, 2), axis=1)[0],
        wf.group_reduce(x // 255, x)[1][0],
        wf.reduce((x, x), lambda p, q: (p[0] + q[0], p[1]))[0],
        wf.linear_recurrence(1, x)[1],
        wf.histogram(x, 1, (0, 255), weights=x)[0][0],
        wf.transform(lambda v: v + 100, x)[0],
        wf.transform(lambda a, b: (a + b, a), x, x.flip(0))[0][0],
        wf.adjacent_difference(x, lambda a, b: a + b)[1],
        wf.reduce(x > 0) + 298,
    ]
    assert [(each.dtype, each.item()) for each in results] == [(torch.int64, 300)] * len(results)
    assert wf.reduce(x, dtype=torch.uint64).dtype == torch.uint64
    assert wf.transform(lambda v: np.uint64(v) << np.uint64(56), x).dtype == torch.uint64


def test_a_computed_result_needs_an_output_of_its_kind(device):
    reals, whole = device.array(np.array([0.5, 200.0])), device.array(np.array([1, -2]))
    out, natural = device.array(np.zeros(2, "i1")), device.array(np.zeros(2, "u4"))
    calls = [
        lambda: wf.scan(reals, out=out),
        lambda: wf.scan(whole, out=natural),
        lambda: wf.reduce(reals.reshape(2, 1), "max", axis=1, out=out),
        lambda: wf.scan_by_key(whole, reals, out=out),
        lambda: wf.group_reduce(whole, whole, "mean", out=(whole, out)),
        lambda: wf.transform(lambda v: v / 2, whole, out=out),
        lambda: wf.transform(lambda v: v - 5, whole, out=natural),
        lambda: wf.transform(lambda v: (v, v), reals, out=(None, wf.ReverseIterator(out))),
        lambda: wf.transform("add", whole, 0.5, out=out),
        lambda: wf.adjacent_difference(reals, out=out),
        lambda: wf.linear_recurrence(0.5, whole, out=out),
        lambda: wf.histogram(whole, 2, (0, 2), weights=reals, out=(out, None)),
        lambda: wf.sort(whole, out=wf.TransformOutputIterator(out, lambda v: v / 2)),
    ]
    for call in calls:
        with pytest.raises(TypeError, match="same_kind"):
            call()
    assert not device.host(out).any()


def test_an_output_of_the_same_kind_may_be_narrower(device):
    x = device.array(np.array([1, 255], "u1"))
    same(device, wf.transform(lambda v: v - 1, x, out=x), np.array([0, 254], "u1"))
    out = device.array(np.zeros(2, "u1"))
    same(device, wf.transform(lambda v: v / 4, x, dtype="u1", out=out), np.array([0, 63], "u1"))
    _, totals = wf.group_reduce(x, x, ("add", "count"), dtype=("f2", "u1"))
    same(device, totals[0], np.array([0, 254], "f2"))
    same(device, totals[1], np.array([1, 1], "u1"))


def test_moved_items_positions_and_counts_must_fit(device):
    x = device.array(np.arange(300))
    narrow, offsets = device.array(np.zeros(300, "i1")), device.array(np.array([1, 3]))
    calls = [
        lambda: wf.sort(x, out=narrow),
        lambda: wf.sort(x, values=x, out=(None, narrow)),
        lambda: wf.sort((x, x), descending=(True, False), out=(None, narrow)),
        lambda: wf.select(x, lambda v: v > 1, out=narrow),
        lambda: wf.top_k(x, 300, out=(narrow, None)),
        lambda: wf.argmax(x, out=narrow[:1]),
        lambda: wf.argsort(x, dtype="i1"),
        lambda: wf.argsort(x, offsets=offsets, dtype="u4"),
        lambda: wf.lower_bound(x, 5, dtype="i1"),
        lambda: wf.group_reduce(x, None, "count", out=(None, narrow)),
        lambda: wf.fill(narrow, 300),
        lambda: wf.fill(narrow, x[299:]),
        lambda: wf.reduce(narrow, init=x[299:], accumulator="i1"),
        lambda: wf.reduce(narrow.reshape(300, 1), init=x, axis=1, accumulator="i1"),
    ]
    for call in calls:
        with pytest.raises((TypeError, ValueError, OverflowError), match=r"not hold|not fit"):
            call()
    assert not device.host(narrow).any()


def test_counted_items_need_only_fit(device):
    out = device.array(np.zeros(3, "i1"))
    wf.repeat(wf.CountingIterator(126), device.array(np.array([1, 2])), out=out)
    same(device, out, np.array([126, 127, 127], "i1"))
    with pytest.raises(ValueError, match="cannot hold"):
        wf.repeat(wf.CountingIterator(127), device.array(np.array([1, 2])), out=out)


def test_the_drop_in_converts_to_its_output(device):
    x, out, number = (device.array(np.array(each, kind)) for each, kind in (([1.5, 0], "f8"), ([0], "i1"), ([0], "i4")))
    compute.select(d_in=x, d_out=out, d_num_selected_out=number, cond=lambda v: v > 0, num_items=2)
    assert device.host(out).tolist() == [1]


@pytest.mark.parametrize("aligned", [False, True])
def test_fields_outside_a_view_are_kept(aligned):
    table = np.zeros(3000, np.dtype([("a", "i4"), ("hidden", "i4"), ("b", "f8")], align=aligned))
    table["a"] = table["b"] = np.random.default_rng(3).permutation(3000)
    table["hidden"] = np.arange(3000)
    view, copy = table[["a", "b"]], table[["a", "b"]].copy()
    writes = [
        (lambda: wf.sort(view, out=view), np.arange(3000)),
        (lambda: wf.select(copy, np.ones(3000, bool), out=view), copy["a"]),
        (lambda: wf.fill(view, (7, 7)), 7),
        (lambda: wf.fill(view.reshape(60, 50)[::-1], (8, 8)), 8),
        (lambda: compute.unary_transform(d_in=copy, d_out=view, op=lambda v: v, num_items=3000), copy["a"]),
    ]
    for write, expected in writes:
        write()
        assert_array_equal(table["hidden"], np.arange(3000))
        assert (table["a"] == expected).all() and (table["b"] == expected).all()


def test_a_ufunc_inside_a_function_widens_as_it_does_alone(device):
    x = device.array(np.array([200, 100, 250], "u1"))
    same(device, wf.reduce(x, lambda a, b: np.add(a, b)), np.uint64(550))
    total, product = wf.reduce((x, x), lambda p, q: (np.add(p[0], q[0]), np.multiply(p[1], q[1])))
    assert (device.host(total), device.host(product)) == (550, 5_000_000)
    same(device, wf.reduce(x, lambda a, b: np.add(np.uint8(a), np.uint8(b))), np.uint8(38))


def test_a_function_of_unsigned_items_may_start_below_zero(device):
    same(device, wf.reduce(device.array(np.array([200, 100], "u1")), lambda a, b: a + b, -1000), np.int64(-700))


def test_the_drop_in_scans_as_widely_as_its_output_unless_told(device):
    host = np.array([200, 100, 250], "u1")
    for items, op, dtype in ((host, compute.OpKind.PLUS, "i4"), (host > 0, lambda a, b: a + b, "f4")):
        given = {"d_in": device.array(items), "d_out": device.array(np.zeros(3, dtype)), "op": op}
        compute.inclusive_scan(**given, num_items=3)
        same(device, given["d_out"], items.cumsum(dtype=dtype))
    out = device.array(np.zeros(3, "i4"))
    start = np.zeros(1, "u1")
    compute.inclusive_scan(d_in=device.array(host), d_out=out, op=compute.OpKind.PLUS, init_value=start, num_items=3)
    assert device.host(out).tolist() == [200, 44, 38]
