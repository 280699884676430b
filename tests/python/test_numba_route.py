"""Operators that Numba compiles."""

import math
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import warpfold
from warpfold import TranslationError, gpu_struct
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64
from warpfold._operators.binding import bind
from warpfold._operators.translate import Untranslatable, specialise

numba = pytest.importorskip("numba")

Affine = gpu_struct({"a": np.int32, "b": np.int32}, "Affine")
Nested = gpu_struct({"flag": np.bool_, "inner": Affine, "row": (np.float32, 3), "z": np.complex64}, "Nested")
OFFSET = 0
settings = types.ModuleType("settings")


@numba.njit
def shifted(x):
    return x + OFFSET


def test_structs_keep_their_order(device):
    compose = numba.njit(lambda f, g: Affine(f.a * g.a, f[1] * g.a + g.b))
    items = device.array(np.array([(2, 1), (3, 4), (5, 6)], Affine.dtype))
    assert device.host(warpfold.scan(items, compose)).tolist() == [(2, 1), (6, 7), (30, 41)]


def test_nested_items_and_an_inferred_tuple(device):
    base = Affine(100, 200)

    @numba.njit
    def pick(item, k):
        return item.row[k], item.z * item.z, item.inner.b + base.b, not item.flag

    items = np.array([(True, (1, 2), (3, 4, 5), 1j), (False, (6, 7), (8, 9, 10), 2)], Nested.dtype)
    found = warpfold.transform(pick, device.array(items), device.array(np.array([2, 0])))
    found = [device.host(each) for each in found]
    assert [each.tolist() for each in found] == [[5, 8], [-1, 4], [202, 207], [False, True]]
    assert [each.dtype for each in found] == [np.float32, np.complex64, np.int64, np.bool_]


def test_halves_enter_and_results_saturate(device):
    items = device.array(np.array([1.5, 1000, -1000, np.nan], np.float16))
    found = warpfold.transform(numba.njit(lambda x: x * 2), items, dtype=np.int8)
    assert device.host(found).tolist() == [3, 127, -128, 0]


def test_captured_values_are_never_stale(device, compiles, monkeypatch):
    items = device.array(np.array([1, 2]))

    def run(cell, in_callee, in_module):
        monkeypatch.setitem(globals(), "OFFSET", in_callee)
        settings.extra = in_module
        return device.host(warpfold.transform(numba.njit(lambda x: shifted(x) * cell + settings.extra), items)).tolist()

    assert run(1, 0, 0) == [1, 2]
    assert run(1, 0, 0) == [1, 2]
    assert compiles.count == 1
    assert run(2, 0, 0) == [2, 4]
    assert run(2, 10, 0) == [22, 24]
    assert run(2, 10, 100) == [122, 124]


def test_a_cuda_device_function_runs_on_both_devices(device):
    pytest.importorskip("numba_cuda")
    from numba import cuda

    larger = cuda.jit(lambda a, b: a if a > b else b, device=True)
    assert device.host(warpfold.scan(device.array(np.array([2, 1, 3])), larger)).tolist() == [2, 2, 3]


def marker(device):
    """A function with an array of its own, which each of Numba's compilers makes in its own way."""
    cuda = device.is_gpu and pytest.importorskip("numba.cuda")

    def on_gpu(x):
        table = cuda.local.array((2, 3), np.int64)
        table[1, x] = 2 * x
        return table[1, x]

    def on_cpu(x):
        table = np.empty((2, 3), np.int64)
        table[1, x] = 2 * x
        return table[1, x]

    return on_gpu if device.is_gpu else on_cpu


def test_python_beyond_the_subset(device):
    mark = marker(device)
    with pytest.raises(Untranslatable):
        specialise(mark, (item_types.I64,), None, None)
    assert device.host(warpfold.transform(mark, device.array(np.array([2, -3])))).tolist() == [4, -6]


def test_containers_recursion_and_handlers_on_the_cpu():
    def digits(x):
        return 1 if x < 10 else 1 + digits(x // 10)

    def pick(x):
        return (1, 2)[x]

    def mixed(x):
        squares = [k * k for k in range(x % 5)]
        squares += [len("ab" + "c"), digits(x)]
        try:
            squares.append((10, 20)[x])
        except Exception:
            squares.append(-1)
        try:
            squares.append(pick(x))
        except Exception:
            squares.append(-7)
        return sum(squares) + (np.arange(3) * x).sum()

    assert warpfold.transform(mixed, np.array([1, 404])).tolist() == [mixed(1), mixed(404)]


def test_every_handler_runs_and_no_other_exception_is_lost():
    def handled(x):
        total = 0
        for k in range(3):
            try:
                total += positive(x - k)
            except Exception:
                total += 100
        try:
            try:
                total += positive(x - 1)
            except Exception:
                total += 1000 + positive(x)
            total += positive(x - 2)
        except Exception:
            total += 10000
        return total + positive(x + 1)

    assert warpfold.transform(handled, np.arange(-1, 4)).tolist() == [handled(x) for x in range(-1, 4)]
    with pytest.raises(ValueError, match="under Numba"):
        warpfold.transform(handled, np.array([-2]))


def test_arithmetic_raises_for_a_handler():
    def guarded(x):
        try:
            x //= x - 1
            y = math.log(x) + 1 / (x - 2)
        except Exception:
            y = -1.0
        return x, y

    items = [-1, 0, 1, 2, 5]
    assert list(zip(*warpfold.transform(guarded, np.array(items)), strict=True)) == [guarded(x) for x in items]


def positive(x):
    if x < 0:
        raise ValueError(x)
    return x


# Compiled apart, since pytest rewrites the assertions of this file.
asserting = types.FunctionType(compile("def f(x):\n assert x >= 0\n return x", __file__, "exec").co_consts[0], {})


def results(device, function, *values, dtype="i8"):
    found = warpfold.transform(numba.njit(function), device.array(np.array(values, dtype)))
    warpfold.synchronize()
    return device.host(found).tolist()


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda x: positive(x) + 1, ValueError, "raised an exception"),
        (asserting, ValueError, "raised an exception"),
        (lambda x: (10, 20)[x], IndexError, "$"),
        (lambda x: 2**x, ValueError, "exponent"),
        (lambda x: pow(2, x), ValueError, "exponent"),
        (lambda x: 1 << x, ValueError, "a shift"),
        (lambda x: math.floor(x * 4e18), ValueError, "too large"),
    ],
)
def test_an_exception_gives_no_result(device, function, error, words):
    assert results(device, function, 0, 1) == [function(0), function(1)]
    with pytest.raises(error, match=rf"test_numba_route\.py.*under Numba.*{words}"):
        results(device, function, 1, -3)


def test_an_exception_in_a_fold(device):
    with pytest.raises(ValueError, match="under Numba"):
        warpfold.reduce(device.array(np.arange(-1, 9999)), numba.njit(lambda a, b: positive(a) + positive(b)))
        warpfold.synchronize()


def test_an_index_into_a_local_array_is_checked(device):
    with pytest.raises(IndexError, match="an index is out of range"):
        results(device, marker(device), 2, 3)


def test_division_by_zero_gives_numpys_value(device):
    assert results(device, lambda x: 1 / x + 7 // x + 7 % x, 0, 1) == [np.inf, 8]


@pytest.mark.parametrize(
    ("function", "dtype", "value", "expected"),
    [
        (lambda h: (h * 31 + 7) % 1000 + (h * 16 > 2**63 - 1), "u8", 2**59, 136),
        (lambda h: h | 1, "u8", 2**63 + 4, 2**63 + 5),
        (lambda v: abs(v - v * v) - int(v), "u1", 3, 3),
        (lambda v: v * v * 1, "u4", 4 * 10**9, 16 * 10**18),
        (lambda v: (v * np.uint32(2654435761)) >> np.uint32(16), "u4", 12345, 41259),
        (lambda v: abs(int(v)), "i1", -128, 128),
        (lambda v: float(v) * float(v), "f4", 4097, 16785409),
        (lambda h: divmod(h, 7)[1], "u8", 2**64 - 1, 1),
        (lambda h: (h > -1) + 2 * (h != -1) + 4 * (-1 < h) + 8 * (h <= -1), "u8", 2**64 - 1, 7),
        (lambda h: np.maximum(math.trunc(h), 1) & ~3, "u8", 2**63 + 7, 2**63 + 4),
        (lambda v: round(v) + math.floor(v / 2**61), "i8", 2**60 + 1, 2**60 + 1),
    ],
)
def test_numbers_follow_the_rules_of_translated_functions(device, function, dtype, value, expected):
    assert results(device, function, value, dtype=dtype) == [expected]


def test_gcd_of_uint64_on_the_cpu():
    """numba-cuda has no `math.gcd`."""
    assert warpfold.transform(numba.njit(lambda h: math.gcd(h, 10)), np.array([2**64 - 1], "u8")).tolist() == [5]


def rolling(h):
    total = 0
    for _ in range(3):
        total = total * 31 + h
    return total


def test_lists_and_sums_of_uint64_on_the_cpu():
    def kept(h, appends):
        stored, grown = [0], [0]
        if appends:
            grown.append(h)
        else:
            stored[0] = h
        return stored[0], grown[-1]

    assert warpfold.transform(numba.njit(lambda h: sum((h, h // 4))), np.array([2**63], "u8")) == 2**63 + 2**61
    found = warpfold.transform(kept, np.array([2**63 - 1, 2**53], "u8"), np.array([False, True]))
    assert [each.tolist() for each in found] == [[2**63 - 1, 0], [0, 2**53]]
    for value, appends in ((2**63, False), (2**53 + 1, True)):
        with pytest.raises(ValueError, match="too large"):
            warpfold.transform(kept, np.array([value], "u8"), np.array([appends]))


@pytest.mark.parametrize("function", [rolling, lambda h: h if h > 5 else 0, lambda h: max(h, 0), lambda h: [h, 1][0]])
def test_a_uint64_is_never_rounded(function):
    with pytest.raises(TranslationError, match="would round both to float64"):
        warpfold.transform(numba.njit(function), np.ones(1, "u8"))


def test_integers_may_join_reals():
    def mean(x):
        total = 0
        for k in range(4):
            total += x * k / 4
        return max(total, 0)

    assert warpfold.transform(numba.njit(mean), np.array([2], "u8")).tolist() == [3]


def by_overload(x):
    raise NotImplementedError


@numba.extending.overload(by_overload)
def _implement(x):
    return lambda x: shifted(x) + OFFSET


@numba.extending.register_jitable
def registered(x):
    return x + OFFSET


@numba.vectorize
def vectorized(x):
    return x + OFFSET


def test_values_that_numba_has_frozen_are_never_stale(device, monkeypatch):
    settings.shifted = shifted
    functions = [lambda x: settings.shifted(x), lambda x: registered(x) + vectorized(x), lambda x: by_overload(x)]
    assert shifted(0) == numba.njit(functions[2])(0) == 0
    for offset in (1, 10):
        monkeypatch.setitem(globals(), "OFFSET", offset)
        assert [results(device, each, 0) for each in functions] == [[offset], [2 * offset], [2 * offset]]


class Limits:
    step = 0


@numba.extending.overload_method(numba.types.Integer, "moved")
def _moved(x):
    return lambda x: x + OFFSET


@numba.extending.overload_attribute(numba.types.Integer, "stepped")
def _stepped(x):
    step = Limits.step
    return lambda x: x + step


@numba.extending.overload_classmethod(numba.types.Integer, "offset")
def _offset(cls):
    return lambda cls: OFFSET


@numba.extending.intrinsic
def by_intrinsic(_context, x):
    offset = OFFSET
    return x(x), lambda _context, builder, _signature, given: builder.add(given[0], given[0].type(offset))


def by_lowering(x):
    raise NotImplementedError


@numba.extending.type_callable(by_lowering)
def _type_it(_context):
    return lambda x: x


@numba.extending.lower_builtin(by_lowering, numba.types.Integer)
def _lower_it(context, builder, signature, given):
    return context.compile_internal(builder, lambda x: x + OFFSET, signature, given)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.moved(),
        lambda x: x.stepped,
        lambda x: x + numba.types.Integer.offset(),
        lambda x: by_intrinsic(x),
        lambda x: by_lowering(x),
    ],
    ids=["method", "attribute", "classmethod", "intrinsic", "lowering"],
)
def test_extensions_are_never_stale(function, monkeypatch):
    items, operator = np.zeros(1, "i8"), numba.njit(function)
    assert operator(0) == 0
    for offset in (1, 10):
        monkeypatch.setitem(globals(), "OFFSET", offset)
        monkeypatch.setattr(Limits, "step", offset)
        assert warpfold.transform(operator, items).tolist() == [offset]
    assert bind(operator, (I64,), None, None)[0] is bind(operator, (I64,), None, None)[0]


def test_what_an_extension_would_freeze_is_refused():
    a = np.zeros(2, "i8")
    b = a[:]

    @numba.extending.overload_method(numba.types.Integer, "looked_up")
    def _looked_up(i):
        return lambda i: b[i]

    @numba.extending.intrinsic
    def calls_compiled(_context, x):
        return x(x), lambda context, builder, *rest: context.compile_internal(builder, lambda x: shifted(x), *rest)

    def update(i):
        a[i] = b[i] + 1

    for function, cause in [
        (lambda i: i.looked_up(), "captures the array 'b'"),
        (lambda i: calls_compiled(i), "uses the compiled function 'shifted'"),
        (update, "captures the array 'a'"),
    ]:
        with pytest.raises(TranslationError, match=cause):
            warpfold.for_each(numba.njit(function), np.arange(2))


def test_a_vectorized_function_is_an_operator(device):
    assert device.host(warpfold.transform(vectorized, device.array(np.arange(3)))).tolist() == [0, 1, 2]


def test_both_causes_are_given():
    def shout(x):
        with open("file") as opened:
            return x + len(opened.read())

    with pytest.raises(TranslationError, match=r"(?s)test_numba_route\.py.*Numba cannot compile it either: \w"):
        warpfold.transform(shout, np.ones(1))


def test_captured_arrays_are_refused():
    table = np.arange(3)
    with pytest.raises(TranslationError, match="captures the array 'table'"):
        warpfold.transform(numba.njit(lambda i: table[i]), table)


def test_a_result_of_the_wrong_shape_is_refused():
    with pytest.raises(TranslationError, match="Numba cannot compile <lambda>"):
        warpfold.scan(np.zeros(2, Affine.dtype), numba.njit(lambda f, g: (f.a, f.b, g.a)))


def test_numba_is_not_imported_without_need():
    program = (
        "import sys, numpy, warpfold; warpfold.transform(lambda x: -x, numpy.ones(1)); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_ltoir_links_without_a_card():
    pytest.importorskip("numba_cuda")
    if not pytest.importorskip("cuda.pathfinder").find_nvidia_binary_utility("nvcc"):
        pytest.skip("numba-cuda needs a CUDA toolkit")
    if not (standin := os.environ.get("WARPFOLD_TEST_STANDIN")):
        pytest.skip("WARPFOLD_TEST_STANDIN does not name the stand-ins")
    search = f"{Path(standin).with_name('driver-only')}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    command = [sys.executable, Path(__file__).with_name("link_numba.py")]
    assert subprocess.check_output(command, env=os.environ | {"LD_LIBRARY_PATH": search}, text=True) == "Outer\n"
