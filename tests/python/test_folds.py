"""reduce, scan, argmin and argmax of the everyday face."""

import functools
import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpfold as wf

N = 70_001
RANDOM = np.random.default_rng(1)


def same(library, got, expected):
    assert_array_equal(library.host(got), np.asarray(expected), strict=True)


def compose(f, g):
    return f[0] * g[0], f[1] * g[0] + g[1]


def test_results_are_arrays_of_the_inputs_library(library):
    host = RANDOM.integers(-1000, 1000, N)
    x = library.array(host)
    for got, expected in [
        (wf.reduce(x), host.sum()),
        (wf.reduce(x, axis=-1), host.sum()),
        (wf.scan(x, axis=0), host.cumsum()),
        (wf.argmin(x), host.argmin()),
        (wf.argmax(x), host.argmax()),
    ]:
        assert type(got) is type(x)
        same(library, got, expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f4"])
def test_sums_widen_as_numpys_do(device, dtype):
    host = RANDOM.integers(0, 100, N).astype(dtype)
    same(device, wf.reduce(device.array(host)), host.sum())
    same(device, wf.scan(device.array(host)), host.cumsum())


def test_products_widen_and_maxima_do_not(device):
    x = device.array(np.array([100, -100, 100], "i1"))
    same(device, wf.reduce(x, "mul"), np.int64(-1_000_000))
    same(device, wf.reduce(x, "max", 0), np.int8(100))
    same(device, wf.scan(device.array(np.array([0, 0, 1, 0], bool)), "max"), [False, False, True, True])


def test_a_narrow_output_sums_in_its_own_type(device, compiles):
    host = RANDOM.integers(0, 1 << 32, N, "u4")
    x, out = device.array(host), device.array(np.zeros_like(host))
    same(device, wf.scan(x, accumulator="u4"), host.cumsum(dtype="u4"))
    assert wf.scan(x, out=out) is out
    for got in (out, wf.scan(x, dtype=np.uint32), wf.scan(x, out=x)):
        same(device, got, host.cumsum(dtype="u4"))
    assert compiles.count == 1


def test_a_python_number_never_narrows(device):
    x = device.array(np.array([5 * 10**9, 1, 2]))
    same(device, wf.scan(x, init=0, exclusive=True), [0, 5 * 10**9, 5 * 10**9 + 1])
    same(device, wf.reduce(x, init=0.5), 5 * 10**9 + 3.5)
    same(device, wf.reduce(device.array(np.ones(3, "f4")), init=0.5), np.float32(3.5))
    small = device.array(np.array([100, 100], "i1"))
    same(device, wf.reduce(small, init=1000), 1200)
    same(device, wf.reduce(small, init=np.int8(0)), 200)
    with pytest.raises(OverflowError, match="1000 does not fit int8"):
        wf.reduce(small, "max", 1000)
    with pytest.raises(ValueError, match=r"0\.5 does not fit int64"):
        wf.reduce(x, init=0.5, accumulator="i8")


def test_an_operators_result_is_never_cut_to_another_kind(device):
    x = device.array(np.array([3, 1, 1], "i4"))
    same(device, wf.reduce(x, lambda a, b: a + b + 0.25), 5.5)
    same(device, wf.reduce(x, lambda a, b: a + b), 5)
    same(device, wf.reduce(device.array(np.ones(3, bool)), lambda a, b: a + b), 3)
    same(device, wf.reduce(x, lambda a, b: a + b + 0.25, np.int32(0)), 5.75)
    with pytest.raises(TypeError, match="gives float64"):
        wf.reduce(x, lambda a, b: a + b + 0.25, accumulator="i4")


def test_results_are_converted_to_the_output(device):
    out = device.array(np.zeros(1, "f4"))
    wf.reduce(device.array(np.array([2, 3, 4], "i4")), init=np.int32(0), out=out)
    same(device, out, np.array([9], "f4"))
    halves = device.array(np.array([2048, 1, 1, 1, 1], "f2"))
    for op in ("add", lambda a, b: a + b):
        same(device, wf.scan(halves, op), np.array([2048, 2048, 2050, 2052, 2052], "f2"))


def test_init_enters_once_from_host_or_device(library):
    ones = library.array(np.ones(N, "i8"))
    for init in (10, np.int64(10), np.array(10), library.array(np.array([10])), wf.reduce(ones, count=10)):
        same(library, wf.scan(ones, init=init), np.arange(11, N + 11))
    with pytest.raises(ValueError, match="one value"):
        wf.reduce(ones, init=ones)


def test_reverse_is_flip_scan_flip(device):
    host = RANDOM.integers(0, 9, N)
    sums = host[::-1].cumsum()[::-1]
    same(device, wf.scan(device.array(host), reverse=True), sums)
    same(device, wf.scan(device.array(host), exclusive=True, reverse=True), sums - host)


def test_linear_recurrence(library):
    a, b = RANDOM.choice([-1, 1], N), RANDOM.integers(0, 9, N)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    x = library.array(a), library.array(b)
    expected = np.array(list(itertools.accumulate(pairs, compose, initial=(1, 7))))[1:]
    scales, states = wf.scan(x, compose, (1, 7))
    same(library, scales, expected[:, 0])
    same(library, states, expected[:, 1])
    wf.scan(x, compose, (1, library.array(np.array([7]))), out=(None, scales))
    same(library, scales, expected[:, 1])
    backwards = np.array(list(itertools.accumulate(pairs[::-1], compose)))[::-1]
    same(library, wf.scan(x, compose, reverse=True)[1], backwards[:, 1])


def test_a_zip_of_halves_accumulates_in_f32(device):
    ones = device.array(np.ones(4096, "f2"))
    same(device, wf.reduce((ones, ones), compose)[1], np.float16(4096))


def test_parser_keeps_operand_order(device):
    def append(left, right):
        return left[0] * right[1] + right[0], left[1] * right[1]

    value, scale = wf.reduce((device.array(np.array([4, 0, 7])), 10), append)
    same(device, value, 407)
    same(device, scale, 1000)


def test_parser_over_transition_tables(device):
    """The states are: outside quotes, inside them, and after a backslash."""
    Moves = wf.gpu_struct({"to": (np.uint8, 3)})
    plain, quote, backslash = (0, 1, 1), (1, 0, 1), (0, 2, 1)
    host = np.zeros(N, Moves.dtype)
    host["to"] = np.array([plain, quote, backslash])[RANDOM.integers(0, 3, N)]
    states = list(itertools.accumulate(host["to"].tolist(), lambda state, to: to[state], initial=0))[1:]
    got = wf.scan(device.array(host), lambda f, g: Moves((g.to[f.to[0]], g.to[f.to[1]], g.to[f.to[2]])))
    assert device.host(got)["to"][:, 0].tolist() == states


def test_struct_accumulators(device):
    Least = wf.gpu_struct({"value": np.float32, "index": np.int32})
    x = (device.array(np.array([4, -1, 7], "f4")), wf.CountingIterator(0))
    got = wf.reduce(x, lambda a, b: b if b.value < a.value else a, Least(np.inf, -1))
    assert device.host(got).item() == (-1, 1)

    for fields in ([("w", "f4"), ("n", "i4")], [("n", "i4"), ("w", "f4")]):
        Pair = wf.gpu_struct(dict(fields))
        host = np.zeros(2, Pair.dtype)
        host["w"], host["n"] = [1.5, 2.5], [2, 3]
        total = device.host(wf.reduce(device.array(host), lambda a, b: (a[0] + b[0], a[1] + b[1]), (0, 0)))
        assert (total["w"], total["n"]) == (4, 5)


def test_a_padded_struct_is_summed(device):
    host = np.array([(1, 0.5), (2, 0.25)], np.dtype([("tag", "u1"), ("x", "f8")], align=True))
    assert device.host(wf.reduce(device.array(host), lambda a, b: (a.tag + b.tag, a.x + b.x))).item() == (3, 0.75)


def test_a_running_xor_and_new_data_compile_once(device, compiles):
    host = RANDOM.integers(0, 1 << 62, N)
    same(device, wf.scan(device.array(np.array([1, 3, 7])), "xor"), [1, 2, 5])
    same(device, wf.scan(device.array(host), "xor"), np.bitwise_xor.accumulate(host))
    assert compiles.count == 1


def test_a_complex_scan(device):
    host = RANDOM.integers(-9, 9, N) + 1j * RANDOM.integers(-9, 9, N)
    same(device, wf.scan(device.array(host)), host.cumsum())


def test_c_operator(device):
    host = RANDOM.integers(0, 1 << 30, 1000, "i4")
    op = wf.COperator("int32_t mix(int32_t a, int32_t b) { return a ^ b; }", "mix")
    same(device, wf.reduce(device.array(host), op), np.int32(functools.reduce(int.__xor__, host.tolist())))


def test_empty_inputs_and_infinities(library):
    empty = library.array(np.zeros(0, "i8"))
    same(library, wf.reduce(empty), 0)
    same(library, wf.scan(empty), np.zeros(0, "i8"))
    same(library, wf.argmin(empty), -1)
    same(library, wf.argmin(library.array(np.full(3, np.inf))), 0)
    same(library, wf.argmin(library.array(np.array([0, np.nan, -1, np.nan]))), 1)
    with pytest.raises(ValueError, match="init"):
        wf.reduce(empty, lambda a, b: a + b)


def test_bad_calls():
    x = np.arange(6)
    for error, message, call in [
        (np.exceptions.AxisError, "axis 1", lambda: wf.scan(x, axis=1)),
        (ValueError, "associative", lambda: wf.reduce(x, "sub")),
        (ValueError, "count=", lambda: wf.reduce(wf.CountingIterator(0))),
        (ValueError, "7", lambda: wf.reduce(x, count=7)),
        (ValueError, "7 items", lambda: wf.scan(x, out=np.zeros(7, int))),
        (ValueError, "read-only", lambda: wf.scan(x, out=np.frombuffer(bytes(48), int))),
        (ValueError, "overlaps", lambda: wf.scan(x[1:], out=x[:-1])),
        (ValueError, "device must be", lambda: wf.reduce(x, device="tpu")),
        (TypeError, "list", lambda: wf.reduce([1, 2])),
        (TypeError, "output", lambda: wf.reduce(x, out=0)),
        (TypeError, "return a value", lambda: wf.reduce(x, lambda a, b: None)),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert_array_equal(x, np.arange(6))


def test_a_struct_inherits_fields():
    class Keyed:
        key: np.int8

    @wf.gpu_struct
    class Pair(Keyed):
        value: np.float32

    @wf.gpu_struct
    class Triple(Pair):
        weight: "np.float64"

    assert Triple.dtype == np.dtype([("key", "i1"), ("value", "f4"), ("weight", "f8")], align=True)
    assert Triple(1, 2, 3).key == 1


def test_pythons_min_is_ambiguous_for_tuples():
    pair = np.array([1, 2]), np.array([5, 0])
    with pytest.raises(TypeError, match="min is ambiguous for tuples"):
        wf.reduce(pair, min)
    assert wf.reduce(pair, "min") == (1, 0)
    assert wf.reduce(pair, lambda a, b: min(a, b)) == (1, 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"op": np.sum}, 'pass "sum"'),
        ({"op": any}, 'pass "any"'),
        ({"op": (0, 1)}, "given as axis="),
        ({"axis": True}, "axis must be"),
        ({"axis": np.array([0, 1])}, "axis must be"),
    ],
)
def test_habits_from_numpy_get_a_remedy(arguments, message):
    with pytest.raises(TypeError, match=message):
        wf.reduce(np.ones((2, 3)), **arguments)
