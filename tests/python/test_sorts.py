"""sort, argsort, merge and top_k of the everyday face. Tests share types and operators, and so kernels."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

N = 70_001
RANDOM = np.random.default_rng(5)
KEYS = RANDOM.integers(-500, 500, N, "i4")
POSITIONS = np.arange(N)
ORDER = KEYS.argsort(kind="stable")
RECORD = np.dtype([("group", "i2"), ("score", "f8")], align=True)


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def ascending(keys):
    return np.argsort(keys, kind="stable")


def descending(keys):
    return len(keys) - 1 - ascending(keys[::-1])[::-1]


def last_digit(v):
    return v % 10


def by_last_digit(a, b):
    return a % 10 < b % 10


def test_results_are_arrays_of_the_inputs_library(library):
    x, positions = library.array(KEYS), library.array(POSITIONS)
    halves = [library.array(np.sort(half)) for half in (KEYS[:1000], KEYS[1000:])]
    largest = descending(KEYS)[:100]
    for got, expected in [
        (wf.sort(x), KEYS[ORDER]),
        (wf.argsort(x), ORDER),
        *zip(wf.sort(x, values=positions), (KEYS[ORDER], ORDER), strict=True),
        (wf.merge(*halves), KEYS[ORDER]),
        *zip(wf.top_k(x, 100), (KEYS[largest], largest), strict=True),
    ]:
        assert type(got) is type(x)
        same(library, got, expected)
    same(library, x, KEYS)


def test_no_items(library):
    nothing, x = library.array(KEYS[:0]), library.array(KEYS[ORDER])
    same(library, wf.sort(nothing), KEYS[:0])
    same(library, wf.argsort(nothing), ORDER[:0])
    same(library, wf.merge(nothing, x), KEYS[ORDER])
    same(library, wf.merge(nothing, nothing), KEYS[:0])
    same(library, wf.top_k(nothing, 0)[1], ORDER[:0])
    same(library, wf.top_k(x, 0)[0], KEYS[:0])


def test_in_place(library):
    x = library.array(KEYS)
    assert wf.sort(x, out=x) is x
    same(library, x, KEYS[ORDER])
    x, values = library.array(KEYS), library.array(POSITIONS)
    got = wf.sort(x, values=values, out=(x, values), count=1000)
    assert got[0] is x
    assert got[1] is values
    same(library, values, np.r_[ascending(KEYS[:1000]), POSITIONS[1000:]])
    same(library, x, KEYS[library.host(values)])


def test_strided_arrays(device):
    x = device.array(KEYS)
    same(device, wf.argsort(x[::-3]), ascending(KEYS[::-3]))
    wf.sort(x[::2], out=x[::2])
    expected = KEYS.copy()
    expected[::2].sort()
    same(device, x, expected)


def test_the_order_of_reals(device):
    host = RANDOM.choice(np.array([2, -np.nan, -np.inf, np.nan, 1, 0.0, -0.0, np.inf, -1], "f4"), N)
    x = device.array(host)
    assert device.host(wf.sort(x)).tobytes() == host[ascending(host)].tobytes()
    same(device, wf.top_k(x, N // 2)[1], descending(host)[: N // 2])


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"descending": True}, descending),
        ({"less": operator.gt}, descending),
        ({"less": wf.OpKind.GREATER, "descending": True}, ascending),
        ({"less": operator.lt}, ascending),
        ({"key": last_digit}, lambda keys: ascending(keys % 10)),
        ({"less": by_last_digit}, lambda keys: ascending(keys % 10)),
        ({"key": operator.neg, "less": by_last_digit, "descending": True}, lambda keys: descending(-keys % 10)),
        (
            {
                "key": wf.COperator("uint8_t low(int32_t x) { return x & 7; }", "low"),
                "less": wf.COperator("bool after(uint8_t a, uint8_t b) { return a > b; }", "after"),
            },
            lambda keys: descending(keys & 7),
        ),
    ],
)
def test_orders(device, options, reference):
    same(device, wf.sort(device.array(KEYS), **options), KEYS[reference(KEYS)])


def test_argsort_takes_orders_and_types(device):
    x = device.array(KEYS)
    options = {"key": operator.neg, "less": by_last_digit, "descending": True}
    expected = descending(-KEYS % 10).astype("i4")
    same(device, wf.argsort(x, dtype="i4", **options), expected)
    out = device.array(np.zeros(N, "i4"))
    assert wf.argsort(x, out=out, **options) is out
    same(device, out, expected)
    with pytest.raises(ValueError, match="cannot hold"):
        wf.argsort(x, dtype="u2")


def test_tuples_and_structs_go_member_by_member(device):
    records = np.zeros(N, RECORD)
    records["group"], records["score"] = KEYS % 7, KEYS // 7
    order = np.lexsort((records["score"], records["group"]))
    assert_array_equal(device.host(wf.sort(device.array(records))), records[order])
    columns = tuple(device.array(records[name]) for name in RECORD.names)
    for got, name in zip(wf.sort(columns, less=operator.gt), RECORD.names, strict=True):
        same(device, got, records[name][order[::-1]])
    wf.sort(columns, key=lambda group, score: (score, group), out=columns)
    same(device, columns[0], records["group"][ORDER])
    same(device, columns[1], records["score"][ORDER])


def test_iterators_in_and_out(device):
    x, doubled = device.array(KEYS), device.array(np.zeros(N, "i8"))
    keys = wf.PermutationIterator(x, wf.CountingIterator(0))
    sink = wf.TransformOutputIterator(doubled, lambda v: 2 * v)
    assert wf.sort(keys, values=(wf.CountingIterator(0), x), out=(None, (sink, None)))[0] is None
    same(device, doubled, 2 * ORDER)


def test_captured_arrays_decide_the_device_and_are_read_anew(device, compiles):
    for host in (KEYS, -KEYS):
        table = device.array(host)
        same(device, wf.sort(wf.CountingIterator(0), less=lambda i, j: table[i] < table[j], count=N), ascending(host))
    assert compiles.count == 1


def test_several_axes_are_flattened_only_on_request(device):
    host = KEYS[:60].reshape(6, 10)
    x = device.array(host)
    same(device, wf.sort(x, axis=None), np.sort(host, axis=None))
    same(device, wf.sort(x.T, values=x.T, axis=None, out=(None, x.copy()))[1], np.sort(host, axis=None).reshape(6, 10))
    same(device, wf.top_k(x, 3, axis=None)[1], descending(host.ravel())[:3])
    same(device, wf.argsort(x[0], axis=0), ascending(host[0]))
    with pytest.raises(np.exceptions.AxisError):
        wf.sort(x[0], axis=1)
    same(device, wf.sort(x[:, :5], axis=None, out=x[:, :5]), np.sort(host[:, :5], axis=None).reshape(6, 5))


def test_merge_keeps_ties_in_order_and_unites_types(device):
    a, b = KEYS[:1000].astype("i2"), KEYS[1000:]
    a, b = a[descending(a % 10)], b[descending(b % 10)]
    both = np.r_[a, b[:5000]]
    keys, origins = wf.merge(
        device.array(a),
        device.array(b),
        values=(device.array(np.arange(1000, dtype="u2")), wf.CountingIterator(1000)),
        key=last_digit,
        descending=True,
        count=(None, 5000),
    )
    same(device, origins, descending(both % 10))
    same(device, keys, both[descending(both % 10)])


def test_merge_of_a_struct_array_and_a_zip(device):
    records = np.array([(1, 0.5), (2, 0.0)], RECORD)
    columns = device.array(np.array([1, 1], "i2")), device.array(np.array([0.25, 0.75]))
    got = wf.merge(device.array(records), columns, less=lambda p, q: p[0] + p[1] < q[0] + q[1])
    assert device.host(got).tolist() == [(1, 0.25), (1, 0.5), (1, 0.75), (2, 0.0)]


def test_top_k(device):
    x = device.array(KEYS)
    for k in (1, 1000, N):
        same(device, wf.top_k(x, k)[1], descending(KEYS)[:k])
    same(device, wf.top_k(x, np.int8(5), count=9)[1], descending(KEYS[:9])[:5])
    out = device.array(KEYS[:50])
    values, indices = wf.top_k(x, 50, largest=False, key=last_digit, out=(out, None))
    assert values is out
    assert indices is None
    same(device, out, KEYS[ascending(KEYS % 10)[:50]])


X = KEYS[:6].copy()


@pytest.mark.parametrize(
    ("attempt", "error", "text"),
    [
        (lambda: wf.sort(wf.CountingIterator(0)), ValueError, "count="),
        (lambda: wf.sort(X, count=7), ValueError, "count is 7"),
        (lambda: wf.sort(X, values=X[:1]), ValueError, r"shape \(6,\), but the values have \(1,\)"),
        (lambda: wf.sort(X.reshape(2, 3), values=X.reshape(3, 2), axis=None), ValueError, "shape"),
        (lambda: wf.sort(X, values=X, out=X), TypeError, r"\(keys, values\)"),
        (lambda: wf.sort(X, out=np.zeros(7)), ValueError, "out has 7"),
        (lambda: wf.sort(X, out=X[::-1]), ValueError, "overlaps"),
        (lambda: wf.sort(X, less=operator.le), ValueError, "strict order"),
        (lambda: wf.sort(X, less=lambda a, b: a - b), ValueError, "must give bool"),
        (lambda: wf.sort(X, key=lambda v: None), TypeError, "key must return"),
        (lambda: wf.sort(X, device="cuda:0"), ValueError, "different devices"),
        (lambda: wf.merge(X.reshape(2, 3), X), ValueError, "a must be 1-D"),
        (lambda: wf.merge(X, X, values=X), TypeError, "values must be the tuple"),
        (lambda: wf.merge(X, X, count=3), TypeError, "count must be the tuple"),
        (lambda: wf.merge(X, (X, X)), TypeError, "cannot be compared"),
        (lambda: wf.merge(POSITIONS, np.zeros(1)), TypeError, "exactly"),
        (lambda: wf.merge(POSITIONS, np.zeros(1, "u8")), TypeError, "exactly"),
        (lambda: wf.merge(X[:3], X[3:], out=X), ValueError, "overlaps"),
        (lambda: wf.top_k(X, 1 << 60), ValueError, "k is .* past the number of items"),
        (lambda: wf.top_k(X, -1), ValueError, "k is -1"),
        (lambda: wf.top_k(X, 2.0), TypeError, "integer"),
        (lambda: wf.top_k(X, 2, out=(None, np.zeros(3, "i8"))), ValueError, "out has 3"),
    ],
)
def test_refusals(attempt, error, text):
    with pytest.raises(error, match=text):
        attempt()
    assert_array_equal(X, KEYS[:6])
