"""The trial of a fold's operator: what it refuses, what it lets pass, and when it happens."""

import functools
import math

import numpy as np
import pytest

import warpfold as wf
from warpfold import _native, compute
from warpfold._calls import trial
from warpfold._calls.trial import attempts

NOT_ASSOCIATIVE = "is not associative: for a = .*`transform`.*`linear_recurrence`"


@pytest.fixture(autouse=True)
def untried():
    attempts.forget()


@pytest.fixture
def only_tried(monkeypatch):
    """Folds stop after the trial, which spares a compile for each operator."""
    run = _native.run
    monkeypatch.setattr(_native, "run", lambda kind, *rest: run(kind, *rest) if kind == _native.TRANSFORM else None)


def refused():
    return pytest.raises(ValueError, match=NOT_ASSOCIATIVE)


def discounted(h, v):
    return 0.5 * h + v


WRONG = {
    "squares": (lambda a, b: a + b * b, [1, 2, 3], 0),
    "count": (lambda n, v: n + 1, [10**15, 2, 3], 0),
    "count of reals": (lambda n, v: n + (v == 3), [3.0, 3.0, 1.0, 3.0], 0),
    "quotient": (np.divide, np.full(1000, 1.00001), None),
    "quotient of float32": (np.divide, np.full(1000, 1.00001, "f4"), None),
    "midpoint": (lambda a, b: (a + b) / 2, 1000 + np.sin(np.arange(50)), None),
    "hash": (lambda h, v: h * 31 + v, np.arange(1, 99, dtype="u8") * np.uint64(0x9E3779B97F4A7C15), None),
    "clamp": (lambda a, b: max(a + b, 0), np.tile([2, 1, -5, 1], 9), None),
    "zeros first": (discounted, np.arange(1000.0) > 300, None),
    "sparse": (lambda a, b: a + b * b, 3.0 * (np.arange(10_000) == 9000), None),
    "count of a rare value": (lambda n, v: n + (v == 700), np.arange(5000) * 37 % 1000, 0),
    "sum beyond a threshold": (lambda t, v: t + v * (v > 998), np.arange(5000.0) * 37 % 1000, 0),
    "one negative": (lambda t, v: t + abs(v), np.where(np.arange(5000) == 777, -5, np.arange(5000)), 0),
    "tiny": (discounted, np.arange(1, 50) * 1e-30, None),
    "unsigned difference": (lambda a, b: a - b, np.array([1, 2, 3], "u8"), None),
    "partial": (functools.partial(lambda k, a, b: a - k * b, 1), [5, 2, 1], None),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_operator_is_refused_each_time(device, name):
    op, items, init = WRONG[name]
    x = device.array(np.array(items))
    for _ in range(2):
        with refused():
            wf.reduce(x, op, init)


def test_the_message_has_a_counter_example_and_the_output_is_untouched(device):
    x = device.array(np.full(100, 4.0))
    with pytest.raises(ValueError, match=r"discounted .* a = 4.0, b = 4.0 and c = 4.0, .* is 7.0 but .* is 8.0"):
        wf.scan(x, discounted, out=x)
    assert (device.host(x) == 4).all()


def merge_moments(p, q):
    n, delta = p[0] + q[0], q[1] - p[1]
    return n, p[1] + delta * q[0] / n, p[2] + q[2] + delta * delta * p[0] * q[0] / n


def merge_by_squares(p, q):
    n = p[0] + q[0]
    mean = (p[0] * p[1] + q[0] * q[1]) / n
    return n, mean, p[2] + q[2] + p[0] * p[1] * p[1] + q[0] * q[1] * q[1] - n * mean * mean


def merge_softmax(p, q):
    top = max(p[0], q[0])
    return top, p[1] * math.exp(p[0] - top) + q[1] * math.exp(q[0] - top)


def multiply_matrices(p, q):
    return p[0] * q[0] + p[1] * q[2], p[0] * q[1] + p[1] * q[3], p[2] * q[0] + p[3] * q[2], p[2] * q[1] + p[3] * q[3]


def best_prefix(p, q):
    """The total, the greatest running sum, where that ends, and the length."""
    is_later = p[0] + q[1] > p[1]
    return p[0] + q[0], p[0] + q[1] if is_later else p[1], p[3] + q[2] if is_later else p[2], p[3] + q[3]


def sound_folds(random, dtype):
    def draw(scale=1.0, mean=0.0):
        return (mean + scale * random.standard_normal(200)).astype(dtype)

    tenths, ones = (random.integers(-9, 10, 200) / 10).astype(dtype), np.ones(200, dtype)
    spoiled = np.where(random.random(200) < 0.2, random.choice([np.nan, np.inf, -np.inf], 200), draw()).astype(dtype)
    huge = np.finfo(dtype).max * random.uniform(-1, 1, 200).astype(dtype)
    for items in (draw(), tenths, spoiled, huge, draw() * random.choice([1e4, 1e-4], 200).astype(dtype)):
        yield (lambda a, b: a + b), items
        yield (lambda a, b: a * b), items
        yield (lambda a, b: a if a > b else b), items
        yield (lambda a, b: max(a, b) + math.log1p(math.exp(-abs(a - b)))), items
    yield (lambda a, b: (a + b) % 1), abs(tenths)
    yield (lambda a, b: (1 + a) * (1 + b) - 1), draw(1e-12)
    yield (lambda a, b: np.float32(a) + np.float32(b)), draw()
    yield (lambda a, b: (a + b) / (1 + a * b)), np.tanh(draw())
    yield (lambda p, q: (p[0] * q[0], p[1] * q[0] + q[1])), (draw(3), draw(100))
    yield multiply_matrices, (draw(), draw(), draw(), draw())
    yield merge_softmax, (draw(100), ones)
    yield best_prefix, (tenths, tenths, np.zeros(200, int), np.ones(200, int))
    for merge in (merge_moments, merge_by_squares):
        yield merge, (ones, draw(0.01, 1e4), 0 * ones)
        yield merge, (ones, np.rint(draw(3, 3e4)), 0 * ones)
    yield (lambda a, b: 1 - (1 - a) * (1 - b)), abs(draw(1e-16))
    yield (lambda a, b: math.log(math.exp(a) * math.exp(b))), draw(1e-14)
    yield (lambda a, b: a * b), draw(np.finfo(dtype).tiny) * random.choice([1, 1e4], 200).astype(dtype)
    extremes = random.integers(-(2**63), 2**63, 200)
    yield (lambda a, b: a + b), extremes
    yield (lambda p, q: (p[0] + q[0], max(p[1], p[0] + q[1]))), (extremes, extremes)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("seed", range(3))
def test_rounding_and_overflow_never_count(only_tried, monkeypatch, seed, dtype):
    tried = []
    examine = attempts.judge.examine
    monkeypatch.setattr(attempts.judge, "examine", lambda *given: tried.append(1) or examine(*given))
    with np.errstate(all="ignore"):
        folds = list(sound_folds(np.random.default_rng(seed), dtype))
    for op, items in folds:
        attempts.forget()
        wf.reduce(items, op)
    assert len(tried) >= len(folds)


def test_every_fold_tries_it(device):
    host = np.arange(1.0, 13)
    x, out, zero = device.array(host), device.array(host), np.zeros(1)
    keys, offsets = device.array(np.arange(12) // 4), device.array(np.array([0, 1, 1, 12]))
    segments = {"num_segments": 3, "start_offsets_in": offsets[:-1], "end_offsets_in": offsets[1:]}
    common = {"d_in": x, "d_out": out, "op": discounted}
    calls = [
        lambda: wf.scan(x, discounted, reverse=True),
        lambda: wf.reduce(x.reshape(3, 4), discounted, axis=0),
        lambda: wf.scan(x.reshape(6, 2), discounted, out[:6], axis=1),
        lambda: wf.reduce(x, discounted, 0, offsets=offsets),
        lambda: wf.reduce_by_key(keys, x, discounted),
        lambda: wf.scan_by_key(x, x, discounted, equal=lambda a, b: abs(a - b) < 2),
        lambda: wf.reduce_by_index(keys, x, discounted, 0, size=3),
        lambda: wf.group_reduce(keys, x, ("add", discounted)),
        lambda: compute.reduce_into(**common, h_init=zero, num_items=12),
        lambda: compute.inclusive_scan(**common, num_items=12),
        lambda: compute.exclusive_scan(**common, init_value=zero, num_items=12),
        lambda: compute.segmented_reduce(**common, **segments, h_init=zero),
        lambda: compute.make_reduce_into(**common, h_init=zero)(**common, h_init=zero, num_items=12, temp_storage=x),
    ]
    for call in calls:
        attempts.forget()
        with refused():
            call()


def latest_run(p, q):
    """Associative only where equal labels are neighbours."""
    return q[0], p[1] + q[1] if p[0] == q[0] else q[1]


def test_only_items_that_would_meet_are_tried(only_tried):
    labels, ones = np.tile([0, 0, 1], 8), np.ones(24, int)
    rows = np.arange(24) // 3
    calls = [
        lambda: wf.scan((labels.reshape(8, 3), ones.reshape(8, 3)), latest_run, axis=1),
        lambda: wf.scan((labels.reshape(8, 3), ones.reshape(8, 3)), latest_run, axis=0),
        lambda: wf.scan((labels, ones), latest_run, offsets=np.arange(0, 25, 3)),
        lambda: wf.scan((labels, ones), latest_run, count=3),
        lambda: wf.scan((labels, ones), latest_run, count=np.array(3)),
        lambda: wf.scan_by_key(rows, (labels, ones), latest_run),
        lambda: wf.reduce_by_index(np.arange(24) % 3, (labels, ones), latest_run, (0, 0), size=3),
    ]
    for call in calls:
        attempts.forget()
        call()
    attempts.forget()
    with refused():
        wf.scan((labels, ones), latest_run)


class Squares(wf.IteratorBase):
    state = np.array([1.0])

    @staticmethod
    def advance(state, n):
        state[0] += n

    @staticmethod
    def dereference(state):
        return state[0] * state[0]


def test_iterators_give_their_own_items(device):
    x, order = device.array(np.array([2.0, 4, 8, 16])), device.array(np.array([3, 0, 2]))
    out = device.array(np.zeros(()))
    firsts = {
        "5.0, b = 6.0 and c = 7.0": wf.CountingIterator(4.0) + 1,
        "16.0, b = 8.0 and c = 4.0": wf.ReverseIterator(x),
        "16.0, b = 2.0 and c = 8.0": wf.PermutationIterator(x, order),
        "5.0, b = 4.0 and c = 10.0": wf.TransformIterator(wf.ZipIterator(x, order), lambda v, i: v + i),
        "4.0, b = 9.0 and c = 16.0": Squares() + 1,
        "1.0, b = 2.0 and c = 4.0": wf.TransformIterator(
            x, wf.COperator("double f(double v) { return v / 2; }", "f"), "f8"
        ),
    }
    for spelled, items in firsts.items():
        with pytest.raises(ValueError, match=f"for a = {spelled},"):
            wf.reduce(items, discounted, count=3, out=out)


def test_the_trial_compiles_nothing(library, compiles):
    table = library.array(np.add.outer(np.arange(5), np.arange(5)) % 5)
    items = wf.TransformIterator(library.array(np.arange(40)), lambda v: v % 5)
    assert library.host(wf.reduce(items, lambda a, b: table[a, b])) == 0
    assert compiles.count == 1
    assert trial.settled


def test_a_captured_table_is_read(library):
    table = library.array(np.subtract.outer(np.arange(5), np.arange(5)) % 5)
    with refused():
        wf.reduce(library.array(np.arange(5)), lambda a, b: table[a, b])


def test_a_function_that_python_cannot_run_is_tried_compiled(device, monkeypatch):
    monkeypatch.setattr(trial.functions, "localised", lambda *_: None)
    x = device.array(np.sin(np.arange(50.0)))
    with refused():
        wf.reduce(x, discounted)
    assert device.host(wf.reduce(x, lambda a, b: a + b)) == pytest.approx(math.fsum(device.host(x)))
    assert trial.settled


def test_a_function_of_numba():
    numba = pytest.importorskip("numba")
    with refused():
        wf.reduce(np.arange(9.0), numba.njit(discounted))


def test_an_operator_that_writes_is_not_tried(device):
    calls = device.array(np.zeros(1, "i8"))

    def counted(a, b):
        wf.atomic.add(calls, 0, 1)
        return a - b

    wf.reduce(device.array(np.arange(3)), counted)
    assert device.host(calls)[0] == 2


def test_a_use_that_shows_nothing_does_not_count(only_tried):
    for items in (np.zeros(0), np.ones(2), np.zeros(100), np.full(100, np.nan)):
        wf.scan(items, discounted)
    with refused():
        wf.scan(np.ones(100), discounted)
    with refused():
        wf.scan(np.ones(2), discounted)


def test_a_mended_capture_is_accepted(only_tried):
    def scan_with(factor):
        wf.scan(np.arange(50.0), lambda h, v: factor * h + v)

    for _ in range(2):
        with refused():
            scan_with(0.5)
        scan_with(1.0)


def test_a_lambda_made_anew_is_tried_once(only_tried, monkeypatch):
    draws = []
    draw = attempts.draw
    monkeypatch.setattr(attempts, "draw", lambda *given: draws.append(1) or draw(*given))
    for modulus in range(50, 55):
        wf.reduce(np.arange(50), lambda a, b, modulus=modulus: (a + b) % modulus)
    assert len(draws) == 1


def test_an_operator_may_be_taken_on_trust(only_tried):
    x = np.arange(1.0, 9)
    for op in (discounted, np.divide):
        wf.reduce(x, wf.associative(op))
        with refused():
            wf.reduce(x, op)
        wf.reduce(x, wf.associative(op))
        assert wf.associative(op)(4.0, 2.0) == op(4.0, 2.0)
    assert wf.associative("add") == "add"


def test_a_new_captured_value_is_tried(device):
    x = device.array(np.arange(50.0))

    def scan_with(factor, items=x):
        return device.host(wf.scan(items, lambda h, v: factor * h + v))[-1]

    for _ in range(20):
        assert scan_with(1.0) == 1225
    for factor in (0.5, 0.9, 0.5):
        with refused():
            scan_with(factor)
        assert scan_with(1.0, x[:2]) == 1
    assert scan_with(0.0) == 49


def test_captured_values_that_always_pass_are_soon_taken_on_trust(only_tried, monkeypatch):
    trials = []
    check = trial.check
    monkeypatch.setattr(trial, "check", lambda *given: trials.append(1) or check(*given))
    for modulus in range(50, 150):
        wf.reduce(np.arange(50), lambda a, b, modulus=modulus: (a + b) % modulus)
    assert 1 < len(trials) <= 8


def compensated(p, q):
    total = p[0] + q[0]
    share = total - p[0]
    return total, (p[0] - (total - share)) + (q[0] - share) + p[1] + q[1]


def renormalised(p, q):
    total, error = compensated(p, q)
    return total + error, error - ((total + error) - total)


@pytest.mark.parametrize("op", [compensated, renormalised])
def test_a_compensated_sum_passes(only_tried, op):
    random = np.random.default_rng(0)
    for spread in (1, 4, 8, 20) * 10:
        attempts.forget()
        wf.reduce((random.standard_normal(99) * 10.0 ** random.integers(-spread, spread, 99), np.zeros(99)), op)


def test_skipping_nans_on_one_side_is_refused(device):
    host = np.arange(1.0, 5000)
    host[3001] = np.nan
    x = device.array(host)
    for op in (lambda total, v: total if math.isnan(v) else total + v, lambda top, v: v if v > top else top):
        with refused():
            wf.reduce(x, op, 0.0)
    assert device.host(wf.reduce(x, lambda a, b: b if math.isnan(a) else a if math.isnan(b) else a + b)) == np.nansum(
        host
    )
    assert np.isnan(device.host(wf.reduce(x, lambda a, b: max(a, b))))


def test_parities(device):
    host = np.random.default_rng(1).integers(0, 3, 3000) * 2
    for op, items in ((np.logical_xor, host + 0.0), (np.not_equal, host > 0), (np.equal, host > 0)):
        sums = device.host(wf.scan(device.array(items), op))
        np.testing.assert_array_equal(sums, op.accumulate(items), strict=True)
    with pytest.raises(ValueError, match="not_equal is not associative on int64"):
        wf.reduce(device.array(host), np.not_equal)
