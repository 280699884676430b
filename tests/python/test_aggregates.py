"""The aggregates in each kind of fold, against NumPy. One join holds all of them, which spares kernels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

RANDOM = np.random.default_rng(19)
NAMES = ("count", "mean", "first", "last", "var", "std", "argmin", "argmax")
X = 1e9 + RANDOM.integers(0, 50, 30_030) / 7
MASK = RANDOM.random(len(X)) < 0.7


def expected(x, positions):
    """All of NAMES for the items at `positions`."""
    if not len(items := x[positions]):
        return 0, np.nan, np.nan, np.nan, np.nan, np.nan, -1, -1
    exact = items - 1e9
    extremes = positions[items.argmin()], positions[items.argmax()]
    return len(items), items.mean(), items[0], items[-1], exact.var(), exact.std(), *extremes


def check(device, got, rows):
    for name, column, wanted in zip(NAMES, got, zip(*rows, strict=True), strict=True):
        assert_allclose(device.host(column).ravel(), np.array(wanted), rtol=1e-13, strict=True, err_msg=name)


@pytest.mark.parametrize("length", [0, 1, len(X)])
def test_reduce(device, length):
    got = wf.reduce(device.array(X[:length]), NAMES, where=device.array(MASK[:length]))
    check(device, got, [expected(X, np.flatnonzero(MASK[:length]))])


@pytest.mark.parametrize("axis", [0, 1])
def test_positions_count_along_an_axis(device, axis):
    x = X.reshape(130, 231)
    rows = [expected(row, np.arange(len(row))) for row in (x if axis else x.T)]
    check(device, wf.reduce(device.array(x), NAMES, axis=axis), rows)
    assert_array_equal(device.host(wf.reduce(device.array(x), "argmax", axis=axis)), x.argmax(axis), strict=True)


def test_a_lone_mean(device):
    x = (X.reshape(10, 13, 231) * (1 + 2j)).astype("c8")
    for axis in (None, (0, 2)):
        assert_allclose(
            device.host(wf.reduce(device.array(x), "mean", axis=axis)), x.mean(axis), rtol=1e-5, strict=True
        )
    for count, mean in [(0, np.nan), (2, 150), (3, 200)]:
        assert_array_equal(device.host(wf.reduce(device.array(np.array([100, 200, 300])), "mean", count=count)), mean)


def test_by_key_and_by_index(device):
    keys = RANDOM.integers(0, 40, len(X))
    got = wf.reduce_by_index(device.array(keys), device.array(X), NAMES, size=41)
    check(device, got, [expected(X, np.flatnonzero(keys == key)) for key in range(41)])
    keys.sort()
    _, got = wf.reduce_by_key(device.array(keys), device.array(X), NAMES)
    check(device, got, [expected(X, np.flatnonzero(keys == key)) for key in range(40)])


def test_positions_survive_a_long_table(device):
    slots, x = RANDOM.integers(0, 999, 5000) * 1000, X[:5000]
    got = device.host(wf.reduce_by_index(device.array(slots), device.array(x), "argmax", size=10**6))
    wanted = np.full(10**6, -1)
    for slot in set(slots):
        wanted[slot] = expected(x, np.flatnonzero(slots == slot))[-1]
    assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("first", [0, 1e9, 1e200, np.inf])
def test_a_variance_survives_an_outlier_at_the_start(device, first):
    x = np.concatenate([[first], X])
    got = wf.reduce_by_index(device.array(np.zeros(len(x), "i8")), device.array(x), NAMES, size=1)[NAMES.index("var")]
    with np.errstate(all="ignore"):
        assert_allclose(device.host(got), np.var(x - 1e9), rtol=1e-12)


def test_a_scan_fills_forwards(device):
    x = device.array(np.array([np.nan, 1, np.nan, 3, np.nan], "f4"))
    last, mean = wf.scan(x, ("last", "mean"), where=lambda v: v == v)
    assert_array_equal(device.host(last), np.array([np.nan, 1, 1, 3, 3], "f4"), strict=True)
    assert_array_equal(device.host(mean), np.array([np.nan, 1, 1, 2, 2], "f4"), strict=True)


def test_no_items_give_a_struct_of_nans_and_zeros(device):
    rows = np.ones(3, np.dtype([("pair", "f2", (2,)), ("tag", "i2")], align=True))
    rows["tag"] = 5, 6, 7
    got = device.host(
        wf.reduce(device.array(rows), "last", offsets=device.array(np.array([0, 2, 3])), where=lambda row: row.tag < 7)
    )
    assert_array_equal(got["pair"], [[1, 1], [np.nan, np.nan]])
    assert got["tag"].tolist() == [6, 0]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_dtypes_and_special_values(device):
    waves = (RANDOM.normal(size=4) + 1j * RANDOM.normal(size=4)).astype("c8")
    cases = [
        *((waves, name) for name in ("mean", "var", "std")),
        *((np.array([1, np.nan, 0, np.nan], "f2"), name) for name in ("mean", "argmin", "argmax")),
        *((np.array([True, False, True, True]), name) for name in ("var", "argmin")),
        (np.array([np.inf, 1, 2, 3], "f4"), "var"),
        (np.full(4, np.inf, "f4"), "argmin"),
        (np.full(4, 2**64 - 1, "u8"), "mean"),
    ]
    columns, names = zip(*cases, strict=True)
    for got, (x, name) in zip(wf.reduce(tuple(map(device.array, columns)), names), cases, strict=True):
        assert_allclose(device.host(got), getattr(np, name)(x), rtol=1e-6, strict=True, err_msg=name)


def test_joined_sums_and_products_stay_accurate(device):
    terms, factors = np.full(10**6, 0.1, "f4"), np.ones(10**6, "f4")
    factors[:4], factors[-4:] = 2.0**100, 2.0**-100
    total, product = wf.reduce((device.array(terms), device.array(factors)), ("add", "mul"))
    assert_allclose(device.host(total), np.float32(1e5), rtol=1e-7, strict=True)
    assert_array_equal(device.host(product), np.float32(1), strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wf.reduce(X, "mean", 0), TypeError, "mean takes no init"),
        (lambda: wf.reduce(X, "var", out=np.empty((), "i8")), TypeError, "same_kind"),
        (lambda: wf.reduce(X, "count", dtype="i1"), ValueError, "cannot hold 30030"),
        (lambda: wf.reduce(X + 0j, "argmin"), ValueError, "argmin does not apply to complex128"),
        (lambda: wf.reduce((X, X), ("min",)), ValueError, "cannot be paired"),
        (lambda: wf.reduce((MASK, X), ("count", lambda a, b: a - b)), ValueError, "not associative"),
        (lambda: wf.scan(X.reshape(2, -1), "argmax", axis=1), ValueError, "cannot scan"),
        (lambda: wf.transform("mean", X), ValueError, "is an aggregate"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
