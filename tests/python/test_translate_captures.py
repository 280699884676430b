"""Captured values are launch state: never stale, never a reason to compile again, never kept alive."""

import gc
import os
import subprocess
import sys
import threading
import types
import weakref

import numpy as np
import pytest
from translating import columns, define, expressions, transform

import warpfold
from warpfold import TranslationError, _native
from warpfold._arrays import item_types
from warpfold._operators import translate
from warpfold._operators.translate import program, specialise, specialise_iterator
from warpfold.compute import gpu_struct

X = np.array([1, 2], np.int64)
Pair = gpu_struct({"a": np.int8, "b": np.float64}, "Pair")


@pytest.fixture
def translations(monkeypatch):
    made, operator = [], program.operator
    monkeypatch.setattr(program, "operator", lambda *arguments: made.append(1) or operator(*arguments))
    translate.clear_caches()
    return made


def for_each(function, n):
    op, result = specialise(function, (item_types.I64,), None)
    _native.run(_native.FOR_EACH, None, None, None, _native.counting(item_types.I64, np.zeros(1, np.int64)).take(n), op)
    warpfold.synchronize()
    return result


def test_new_values_are_read_without_translating(device, translations, compiles):
    def make(k):
        settings, module = types.SimpleNamespace(gain=k), types.ModuleType("settings")
        module.bias = k / 2
        pair, short, long, named = Pair(k, 0.5), (k, (1.0, k)), tuple(range(k, k + 9)), {"k": k}
        scalars = np.float32(k), np.uint8(k), np.float16(k), np.bool_(k), k > 3, k * 1j, np.complex64(k), 2**64 - 1 - k

        def helper(x, by=k, *, plus=k):
            return x * by + plus

        def function(x):
            inner = helper(x) + settings.gain + module.bias + pair.a + pair.b + short[1][1] + long[x] + named["k"]
            return inner, scalars

        return function

    for k in range(50):
        function = make(k)
        assert transform(device, function, X).tolist() == [function(1), function(2)]
    assert (len(translations), compiles.count) == (1, 1)


def test_changed_types_and_functions_translate_again(device, translations):
    function = define("def f(x): return g(x + K) + lib.round(x / 4)", K=10, g=lambda x: x, lib=types.SimpleNamespace())
    names = function.__globals__
    names["lib"].round = np.floor

    def check(count):
        assert transform(device, function, X, result=item_types.F64).tolist() == [
            float(function(1)),
            float(function(2)),
        ]
        assert len(translations) == count

    check(1)
    for count, changes in [(1, {"K": 20}), (2, {"K": 0.5}), (2, {"K": 30}), (3, {"K": 2**70}), (4, {"K": 1, "g": abs})]:
        names.update(changes)
        check(count)
    names["lib"].round = np.ceil
    check(5)
    del names["K"]
    with pytest.raises(TranslationError, match="'K' is not defined"):
        check(6)


def test_an_arrays_rank_is_part_of_its_type():
    found = [
        specialise(lambda x: table.shape + (x,), (item_types.I8,), None)[1] for table in map(np.zeros, [(), 3, (2, 2)])
    ]
    assert [len(each.fields) for each in found] == [1, 2, 3]


def test_long_tuples(device):
    table, mixed = tuple(np.arange(300, dtype=np.float32) / 2), (1, 0.5) * 150
    assert transform(device, lambda x: table[-x], X).tolist() == [149.5, 149]
    with pytest.raises(TranslationError, match=r"line.*too many values"):
        specialise(lambda x: mixed[x], (item_types.I64,), None)


def test_a_misaligned_array_is_refused():
    for table in (np.zeros(17, np.uint8)[1:].view(np.int64), np.zeros(2, "i8,i1")["f0"]):
        with pytest.raises(ValueError, match="aligned"):
            specialise(lambda x: table[x], (item_types.I64,), None)


def test_a_shadowed_builtin_is_noticed():
    function = define("def f(x): return float(x)")
    assert specialise(function, (item_types.I64,), None)[1] is item_types.F64
    function.__globals__["float"] = lambda x: x > 0
    assert specialise(function, (item_types.I64,), None)[1] is item_types.BOOL


def test_a_value_that_indexes_a_tuple_chooses_the_translation(translations):
    found = [specialise(lambda x: (x, 0.5, x > 0)[k + 1], (item_types.I32,), None)[1] for k in (-1, 0, 1, 0)]
    assert found == [item_types.I32, item_types.F64, item_types.BOOL, item_types.F64]
    assert len(translations) == 3


def test_new_arrays_are_read_without_translating(device, translations, compiles):
    for length in (3, 4, 5):
        host = np.arange(2 * length) * length
        for step in (1, 2, -1):
            table = device.array(host)[::step]
            function = lambda x: table[x] + 100 * table[-x] + len(table)
            for _ in range(2):
                assert transform(device, function, X).tolist() == [int(function(1)), int(function(2))]
                table[1] = 9
    assert (len(translations), compiles.count) == (1, 1)


def test_arrays_of_each_library(library):
    cube, single = np.arange(24, dtype=np.float32).reshape(2, 3, 4), np.array([5], np.int16)
    text = """c[1, x, -1]; c[0][x][x]; c[(-1, -x, 0)]; c.shape[x]; c.size; c.ndim; len(c[0]); total(c[1, x]) + s[0]
        (c[0] if x > 1 else c[1])[x, 0]"""

    def total(row):
        made = 0
        for each in row:
            made += each
        return made

    got = columns(library, expressions("x", text, c=library.array(cube), s=library.array(single), total=total), X)
    expected = [[f(1), f(2)] for f in expressions("x", text, c=cube, s=single, total=total)]
    np.testing.assert_array_equal(got, expected)


def test_writes_and_structured_items(device):
    record = np.dtype([("n", "i2"), ("v", "f4", 2), ("pair", Pair.dtype)], align=True)
    items, grid, gain = (
        device.array(np.zeros(3, record)),
        device.array(np.ones((3, 2), np.uint8)),
        device.array(np.array(2)),
    )

    def write(i):
        items[i] = (i, (1, 2), Pair(3, 4))
        view = items[i]
        view["n"] += 10
        view.v[-1] = view.pair.b * gain
        items["pair"][i].a = items[i][0]
        grid[i, 1] += 299.5 * i

    assert for_each(write, 3) is None
    got = device.host(items)
    assert (got["n"].tolist(), got["v"].tolist()) == ([10, 11, 12], [[1, 8]] * 3)
    assert got["pair"].tolist() == [(10, 4), (11, 4), (12, 4)]
    assert device.host(grid).tolist() == [[1, 1], [1, 255], [1, 255]]


def test_atomics(device):
    def run(make, launch):
        counts, least, most = make(np.zeros((2, 3), np.int32)), make(np.full(1, 9e9)), make(np.zeros(2, np.uint64))
        seen = make(np.zeros(60000, np.bool_))

        def update(i):
            warpfold.atomic.add(counts, (i % 2, i % 3), 1)
            warpfold.atomic.min(least, 0, abs(i - 777) + 0.5)
            warpfold.atomic.max(most, -1, i)
            seen[warpfold.atomic.add(most, 0, 1)] = True

        launch(update, len(seen))
        return counts, least, most, seen

    expected = run(np.array, lambda function, n: [function(i) for i in range(n)])
    assert expected[0].tolist() == [[10000] * 3] * 2
    for got, each in zip(run(device.array, for_each), expected, strict=True):
        np.testing.assert_array_equal(device.host(got), each)


def test_numbas_spellings(device):
    numba, cuda = pytest.importorskip("numba"), pytest.importorskip("numba.cuda")
    total = device.array(np.zeros(2, np.float32))
    for_each(lambda i: (cuda.atomic.add(total, 0, numba.float32(i)), cuda.atomic.max(total, 1, i)), 10)
    assert device.host(total).tolist() == [45, 9]


@pytest.mark.parametrize("body", ["table[i] = 1", "atomic.add(table, i, 1)"])
def test_a_read_only_array_is_not_written(body):
    table = np.zeros(2)
    function = define(f"def f(i):\n {body}", table=table, atomic=warpfold.atomic)
    specialise(function, (item_types.I64,), None)
    table.flags.writeable = False
    with pytest.raises(TranslationError, match=r"line 2.*read-only"):
        specialise(function, (item_types.I64,), None)


def test_an_index_out_of_range_names_its_line(device):
    whole = device.array(np.zeros(8, np.int32))
    source = "def f(i):\n part[i] = 1\n return part[-i - first]"
    function = define(source, part=whole[2:6], first=0)
    for_each(function, 4)
    with pytest.raises(IndexError, match='"<test>", line 2'):
        for_each(function, 6)
    assert device.host(whole).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
    for_each(function, 4)
    function.__globals__["first"] = 2
    with pytest.raises(IndexError, match="line 3"):
        for_each(function, 4)


def test_iterators(device, compiles):
    def advance(state, n):
        state[0] += n * state[-1]

    for k in (1, 2):
        table, out = device.array(np.arange(20.0) * k), device.array(np.zeros(9))

        def write(state, value):
            out[state[0]] = value + k

        source, type = specialise_iterator(advance, lambda state: table[state[0]] + k, np.array([k, 3]), None)
        sink, nothing = specialise_iterator(advance, write, np.array([8, -2], np.int32), type)
        _native.run(_native.TRANSFORM, None, None, None, source.take(3), sink.take(3))
        assert (type, nothing) == (item_types.F64, None)
        assert device.host(out)[8:3:-2].tolist() == [(k + 3 * i + 2) * k for i in range(3)]
    assert compiles.count == 1
    with pytest.raises(TranslationError, match="read-only"):
        specialise_iterator(advance, lambda state: warpfold.atomic.add(state, 0, 1), X, None)


def test_caches_keep_no_array_alive():
    def use():
        table = np.zeros(3)

        class Holder:
            array = table

        other = types.SimpleNamespace(get=lambda i, default=table: default[i])
        specialise(lambda i: other.get(i) + Holder.array[i] + table[i], (item_types.I64,), None)
        with pytest.raises(TranslationError):
            specialise(lambda i: table.sum(), (item_types.I64,), None)
        return weakref.ref(table)

    reference = use()
    gc.collect()
    assert reference() is None


def test_caches_are_bounded_and_shared_by_threads(monkeypatch):
    monkeypatch.setattr(translate, "_MOST_KEYS", 4)
    translate.clear_caches()
    functions, found = expressions("x", "; ".join(f"(x, 0.5)[{k % 2}] + {k}" for k in range(20))), []
    work = lambda: found.append([specialise(each, (item_types.I8,), None)[1] for each in functions * 3])
    threads = [threading.Thread(target=work) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert found == [[item_types.I64, item_types.F64] * 30] * 4
    assert len(translate._readers) == 4


def test_the_text_is_the_same_in_every_process():
    script = """if True:
        import numpy as np
        from warpfold import _native
        from warpfold._operators import translate
        from warpfold._arrays import item_types
        make = _native.function
        _native.function = lambda *arguments: print(arguments[-1]) or make(*arguments)
        table, gain = np.zeros(3), np.random.rand()
        translate.specialise(lambda x: (table[x] * gain, x in {1, None, 2.5}), (item_types.I32,), None)
    """
    environments = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    texts = [subprocess.check_output([sys.executable, "-c", script], env=each) for each in environments]
    assert texts[0] == texts[1] != b""


def test_ranges_and_sets_are_read_at_each_call(device):
    def function(v):
        total = 0
        for k in steps:
            total += k
        return v in steps, v in wanted, total

    x = np.arange(-3, 12)
    for steps, wanted in ((range(0, 9, 3), {1, 7}), (range(10, -4, -4), {-3, 11}), (range(0), frozenset([2.0, 5, 9]))):
        assert transform(device, function, x).tolist() == [function(each) for each in x.tolist()]


def test_a_method_of_a_builtin_type_is_named():
    table = {1: 2}
    with pytest.raises(TypeError, match="a call of `get` cannot be translated"):
        transform(None, lambda v: table.get(v, 0), np.arange(2))
