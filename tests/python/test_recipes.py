"""A repeated call runs no Python of ours, and never uses anything of an earlier call that has changed since."""

import enum
import functools
import gc
import inspect
import pickle
import sys
import types
import typing
import weakref

import numpy as np
import pytest

import warpfold as wf
from warpfold import compute
from warpfold._arrays.item_types import F32, F64, I16, I64
from warpfold._arrays.sketches import Sketch

SCALE = 2


def frames_of_ours(call):
    codes = []
    sys.setprofile(lambda frame, event, _: codes.append(frame.f_code) if event == "call" else None)
    try:
        call()
    finally:
        sys.setprofile(None)
    return [code.co_name for code in codes if code.co_filename.startswith((wf.__path__[0], "<string>"))]


class Data:
    """Arrays and numbers that differ with `n`, but not in type."""

    def __init__(self, library, n):
        host = np.arange(4 * n, dtype=np.float32)[::-1] % 7
        self.n, self.k, self.device = n, n / 3, "cuda" if library.is_gpu else "cpu"
        self.x, self.y, self.out = (library.array(host) for _ in range(3))
        self.m, self.rising = self.x.reshape(4, n), library.array(np.sort(host))
        self.view, self.turned = self.m[:, 1:], self.m.T
        self.tall = library.array(np.zeros((1 << 17, n + 3), np.int8))
        self.keys, self.offsets = library.array(np.arange(4 * n) // 3), library.array(np.array([0, n, 4 * n]))
        self.mask, self.tally = library.array(host > 2), library.array(np.zeros(1, np.int64))
        self.mapped, self.positions = wf.TransformIterator(self.x, abs), wf.CountingIterator(n)
        self.turned_and_mapped = wf.TransformIterator(self.turned, abs)
        self.stateful = wf.COperator("float f(const double *k, float x) { return *k * x; }", "f", state=self.k)


def scaled(d):
    k = d.k
    return wf.transform(lambda v: v * k, d.x)


def looked_up(d):
    table = d.x
    return wf.transform(lambda i: table[i], d.keys)


def ranked(d):
    table = d.x
    return wf.argsort(d.keys, less=lambda i, j: table[i] < table[j])


CALLS = {
    "sum": lambda d: wf.reduce(d.x),
    "init": lambda d: wf.reduce(d.x, "add", d.k),
    "lambda": lambda d: wf.reduce(d.x, lambda a, b: a + b * 1),
    "axis": lambda d: wf.reduce(d.m, axis=1),
    "view": lambda d: wf.reduce(d.view, axis=1),
    "transposed": lambda d: wf.reduce(d.turned, axis=0),
    "axes": lambda d: wf.reduce(d.x.reshape(2, d.n, 2), axis=(0, 2), keepdims=True),
    "memory order": lambda d: wf.reduce(d.turned_and_mapped),
    "where mask": lambda d: wf.scan(d.x, where=d.mask, reverse=True),
    "where condition": lambda d: wf.argmin(d.turned, 0, where=lambda v: v > 2),
    "members": lambda d: wf.reduce((d.x, d.keys), "sum", (d.k, d.n)),
    "extreme in two steps": lambda d: wf.argmax(d.tall.T),
    "offsets": lambda d: wf.scan(d.x, offsets=d.offsets),
    "count": lambda d: wf.reduce(d.x, count=d.n),
    "dtype": lambda d: wf.reduce(d.x, dtype=np.float64),
    "out": lambda d: wf.scan(d.x, out=d.out),
    "tuple": lambda d: wf.reduce((d.x, d.y), lambda a, b: (a[0] + b[0], max(a[1], b[1]))),
    "iterator": lambda d: wf.reduce(d.mapped),
    "counting": lambda d: wf.reduce(d.positions, count=d.n, device=d.device),
    "number": lambda d: wf.transform("add", d.x, d.k),
    "captured number": scaled,
    "captured array": looked_up,
    "C with state": lambda d: wf.transform(d.stateful, d.x),
    "fill": lambda d: wf.fill(d.out, d.k),
    "sort": lambda d: wf.sort(d.x, values=d.keys),
    "comparator": lambda d: wf.sort(d.x, less=lambda a, b: a > b),
    "comparator of a table": ranked,
    "median": lambda d: wf.median(d.x),
    "top_k": lambda d: wf.top_k(d.x, d.n),
    "merge": lambda d: wf.merge(d.rising, d.rising),
    "set_union": lambda d: wf.set_union(d.rising, d.rising),
    "search": lambda d: wf.lower_bound(d.rising, d.k),
    "select": lambda d: wf.select(d.x, lambda v: v > 2),
    "mask": lambda d: wf.select(d.x, d.mask, out=d.out, out_count=d.tally),
    "partition": lambda d: wf.partition(d.x, d.mask),
    "repeat": lambda d: wf.repeat(d.x, 2),
    "by key": lambda d: wf.reduce_by_key(d.keys, d.x),
    "by index": lambda d: wf.reduce_by_index(d.keys, d.x, size=2 * d.n),
    "groups": lambda d: wf.group_reduce(d.keys, d.x, ("count", "mean", "max"), where=d.mask, key_range=(1, 3 * d.n)),
    "unique": lambda d: wf.unique(d.keys, return_inverse=True, return_counts=True),
    "histogram": lambda d: wf.histogram(d.x, 7, (0, 7)),
    "rolling": lambda d: wf.rolling(d.x, len(d.x) - 2),
    "recurrence": lambda d: wf.linear_recurrence(d.x, d.y, d.k),
    "compute": lambda d: compute.inclusive_scan(d_in=d.x, d_out=d.out, op=compute.OpKind.PLUS, num_items=d.n),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_with_other_arrays_lengths_and_numbers_stays_in_c(device, name):
    for n in (5, 6):
        CALLS[name](Data(device, n))
    other = Data(device, 11)
    assert frames_of_ours(lambda: CALLS[name](other)) == []


def test_a_built_object_finds_the_recipes_of_an_earlier_one(device):
    def build(x):
        made = compute.make_unary_transform(d_in=x, d_out=x, op=compute.OpKind.NEGATE)
        return lambda: made(d_in=x, d_out=x, op=compute.OpKind.NEGATE, num_items=len(x))

    build(device.array(np.arange(3)))()
    gc.collect()
    x = device.array(np.arange(5))
    assert frames_of_ours(build(x)) == []
    assert device.host(x).tolist() == [0, -1, -2, -3, -4]


def in_turn(call, reference, cases):
    """Twice over, so that each case meets the recipes of all the others."""
    for case in [*cases, *cases]:
        got, wanted = call(case), np.asarray(reference(case))
        assert (got.dtype, got.shape, got.tolist()) == (wanted.dtype, wanted.shape, wanted.tolist()), case


M = np.arange(24.0).reshape(4, 6)
LAYOUTS = [
    M,
    M.T,
    M[::-1],
    M[:, 1:],
    M[:, :1],
    M[:1],
    M[:0],
    M[:, ::2],
    np.broadcast_to(M[0], (3, 6)),
    M.reshape(2, 3, 4),
]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_other_layouts_miss(axis):
    in_turn(lambda m: wf.reduce(m, axis=axis), lambda m: m.sum(axis), LAYOUTS)


def test_other_dtypes_and_options_miss():
    in_turn(wf.reduce, np.sum, [M.astype(each) for each in ("f8", "f4", "i4", "u1", "?")])
    in_turn(lambda axis: wf.reduce(M, axis=axis), M.sum, [0, 1, None, np.int64(0), -1])
    in_turn(lambda kind: wf.reduce(M, dtype=kind), lambda kind: M.sum(dtype=kind), ["f4", np.float64, np.dtype("f4")])
    in_turn(lambda op: wf.reduce(M, op), lambda op: op.reduce(M, None), [np.add, np.maximum, np.minimum])
    in_turn(lambda flag: wf.sort(M[0], descending=flag), lambda flag: M[0, :: -1 if flag else 1], [False, True, 0, 1])


def test_other_shapes_broadcast_anew():
    rows = [M, M[0], M[:, :1], M[:1], np.array(1.5), M[::-1]]
    in_turn(lambda other: wf.transform("add", M, other), lambda other: M + other, rows)
    with pytest.raises(ValueError, match="broadcast"):
        wf.transform("add", M, M[:3])


def test_a_number_is_typed_and_checked_at_each_call():
    x = np.arange(3, dtype=np.int8)
    in_turn(lambda k: wf.transform("add", x, k), lambda k: x + k, [1, 2, 1.5, -0.0, np.int16(300), np.float32(1), 1j])
    with pytest.raises(OverflowError, match="300"):
        wf.transform("add", x, 300)
    assert [np.signbit(wf.fill(np.ones(1), zero)[0]) for zero in (0.0, -0.0, 0.0)] == [False, True, False]


def test_a_refusal_follows_a_call_that_passed():
    x, out = np.arange(4.0), np.zeros(4)
    for _ in range(2):
        wf.scan(x, out=out)
        wf.top_k(x, 4)
        wf.reduce(x, count=4)
    with pytest.raises(ValueError, match="out has 3 items"):
        wf.scan(x, out=out[:3])
    with pytest.raises(ValueError, match="k is 5"):
        wf.top_k(x, 5)
    with pytest.raises(ValueError, match="count is 5"):
        wf.reduce(x, count=5)
    with pytest.raises(ValueError, match="overlaps"):
        wf.scan(x, out=x[::-1])
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        wf.scan(x, out=out)


def test_whatever_an_operator_reaches_is_read_at_each_call(monkeypatch):
    x, module, holder = np.arange(3), types.ModuleType("settings"), types.SimpleNamespace()
    table, cell, helper = {}, 0, None

    class Settings:
        pass

    def f(v, default=0):
        return helper(v) * SCALE + cell + module.k + holder.k + Settings.k + table["k"] + default

    changes = [
        lambda k: monkeypatch.setitem(globals(), "SCALE", k),
        lambda k: setattr(f.__closure__[f.__code__.co_freevars.index("cell")], "cell_contents", k),
        lambda k: setattr(f, "__defaults__", (k,)),
        lambda k: table.update(k=k),
        *(functools.partial(setattr, each, "k") for each in (module, holder, Settings)),
    ]
    helper = abs
    for change in changes:
        change(1)
    for change in changes:
        for k in (5, 2**40, 3):
            change(k)
            assert wf.transform(f, x).tolist() == [f(v) for v in x.tolist()]
    changes[0](0.5)
    for helper in (abs, lambda v: v + 1, lambda v: v - 1):
        assert wf.transform(f, x).tolist() == [f(v) for v in x.tolist()]


def test_what_an_enum_member_reaches_is_read_at_each_call(monkeypatch):
    class Mode(enum.Enum):
        SHIFT = {"by": 0}  # noqa: RUF012

        def __call__(self, v):
            return v * SCALE + self.value["by"] + self.extra

    x = np.arange(3)
    for k in (1, 2, 3):
        monkeypatch.setitem(globals(), "SCALE", k)
        Mode.SHIFT.value["by"], Mode.SHIFT.extra = 10 * k, 100 * k
        for op in (Mode.SHIFT, lambda v: Mode.SHIFT(v)):
            assert wf.transform(op, x).tolist() == Mode.SHIFT(x).tolist()


def test_a_dtype_whose_fields_are_renamed_misses():
    x, kind = np.arange(2), np.dtype([("a", "i8"), ("b", "i8")])
    record = np.array([(1, 2)], kind)[0]
    for kind.names in [("a", "b"), ("b", "a")]:
        made = wf.transform(lambda v: (v, record["a"]), x, dtype=kind)
        assert (made.dtype.names, made.tolist()) == (kind.names, [(0, record["a"]), (1, record["a"])])


Level = enum.IntEnum("Level", [f"level_{n}" for n in range(20)])


def masked(x, n):
    mask = [bool(n >> bit & 1) for bit in range(5)]
    return wf.transform(lambda v: mask[v], x), mask


VARIED = {
    "offsets": lambda x, n: (wf.reduce(x, offsets=(0,) * n + (5,)), [0] * (n - 1) + [10]),
    "edges": lambda x, n: (wf.histogram(x, tuple(range(n + 1)))[0], [1] * 5 + [0] * (n - 5)),
    "enum": lambda x, n: (wf.transform("add", x, Level(n)), list(range(n, n + 5))),
    "bools": masked,
}


@pytest.mark.parametrize("name", VARIED)
def test_other_tuples_enum_members_and_captured_bools_need_no_new_recipe(name):
    x = np.arange(5)
    VARIED[name](x, 10)
    assert "_infer" not in frames_of_ours(lambda: VARIED[name](x, 13))
    got, wanted = VARIED[name](x, 19)
    assert got.tolist() == wanted


def test_a_function_whose_code_is_replaced_misses():
    def f(v):
        return v + 1

    assert wf.transform(f, np.arange(2)).tolist() == [1, 2]
    f.__code__ = (lambda v: v - 1).__code__
    assert wf.transform(f, np.arange(2)).tolist() == [-1, 0]


def test_a_captured_array_may_change_its_type_and_shape():
    def first(table):
        return wf.transform(lambda i: table[i] + len(table), np.zeros(1, int))

    tables = [np.arange(3) + 1, np.arange(5) + 2, np.arange(9)[::-2], np.full(2, 0.5)]
    in_turn(first, lambda table: table[:1] + len(table), tables)


def test_an_array_that_is_changed_in_place_is_read_anew():
    x = np.arange(6)
    assert wf.scan(x, axis=0).tolist() == [0, 1, 3, 6, 10, 15]
    x.resize((2, 4), refcheck=False)
    assert wf.scan(x, axis=0).tolist() == x.cumsum(0).tolist()


def test_operators_in_c_and_iterators_are_read_at_each_call():
    x = np.arange(3.0)
    op = wf.COperator("double f(const double *k, double x) { return *k * x; }", "f", state=2.0)
    assert wf.transform(op, x).tolist() == [0, 2, 4]
    op.state = 3.0
    assert wf.transform(op, x).tolist() == [0, 3, 6]
    op.source = op.source.replace("*k *", "*k +")
    assert wf.transform(op, x).tolist() == [3, 4, 5]
    in_turn(lambda n: wf.reduce(wf.CountingIterator(3) + n, count=2), lambda n: 7 + 2 * n, [0, 1, 5, 0])
    iterators = {wf.ReverseIterator(x): x[::-1], wf.ReverseIterator(x[1:]): x[:0:-1], wf.TransformIterator(x, abs): x}
    in_turn(lambda each: wf.transform("identity", each), iterators.get, list(iterators))


def test_an_iterator_may_have_slots_and_methods_of_no_module():
    methods = {}
    exec("def advance(state, n): state[0] += n\ndef dereference(state): return state[0]", {}, methods)
    positions = type("Positions", (wf.IteratorBase,), {"__slots__": ("state",), **methods})()
    positions.state = np.array([3])
    in_turn(lambda n: wf.reduce(positions + n, count=2, device="cpu"), lambda n: 7 + 2 * n, [0, 1, 5])


def test_one_column_twice_is_not_taken_for_two():
    keys, a, b = np.zeros(2, np.int8), np.array([1, 2]), np.array([10, 20])
    for columns in [(a, a), (a, b), (b, b)]:
        totals = wf.group_reduce(keys, columns, ("add", "add"))[1]
        assert [int(each[0]) for each in totals] == [each.sum() for each in columns]


def test_trust_is_not_passed_to_the_function_itself():
    def minus(a, b):
        return a - b

    x = np.arange(50) ** 2
    for _ in range(2):
        wf.reduce(x, wf.associative(minus))
    with pytest.raises(ValueError, match="not associative"):
        wf.reduce(x, minus)


def test_inference_lets_go_of_its_arguments_without_the_collector():
    wf.clear_caches()
    x, out = np.arange(3), np.zeros(3, int)
    references = weakref.ref(x), weakref.ref(out)
    gc.disable()
    try:
        wf.scan(x, out=out)
        wf.sort((x, out), axis=0)
        del x, out
        assert [each() for each in references] == [None, None]
    finally:
        gc.enable()


def test_a_recipe_keeps_nothing_that_an_operator_captured():
    def look_up(table):
        return lambda i: table[i]

    table = np.arange(3.0)
    f = look_up(table)
    references = weakref.ref(table), weakref.ref(f)
    wf.transform(f, np.arange(3))
    del table, f
    gc.collect()
    assert [each() for each in references] == [None, None]


def described(result):
    return tuple(map(described, result)) if isinstance(result, tuple) else (result.shape, result.type)


def test_results_are_inferred_without_data(compiles):
    m, row = Sketch((1 << 20, 1 << 10), I16), Sketch((1 << 10,), F32)
    assert described(wf.reduce.infer(m, axis=0)) == ((1 << 10,), I64)
    assert described(wf.transform.infer(lambda a, b: (a * b, a * 0.5), row, row)) == (((1 << 10,), F32),) * 2
    assert described(wf.top_k.infer(m, 3)) == (((1 << 20, 3), I16), ((1 << 20, 3), I64))
    assert described(wf.select.infer(row, lambda v: v > 0)) == ((None,), F32)
    assert described(wf.repeat.infer(row, 2)) == ((None,), F32)
    assert described(wf.histogram.infer(m, 5)) == (((5,), I64), ((6,), F64))
    assert described(wf.group_reduce.infer(m, m)) == (((None,), I16), ((None,), I64))
    on_gpu = wf.scan.infer(Sketch((5,), F32, library="torch", device=3), lambda a, b: a + b)
    assert (on_gpu.library, on_gpu.device, compiles.lines) == ("torch", 3, [])
    with pytest.raises(ValueError, match="broadcast"):
        wf.transform.infer("add", m, Sketch((7,), I16))


def test_the_functions_pass_for_functions():
    assert pickle.loads(pickle.dumps(wf.reduce)) is wf.reduce
    assert next(iter(inspect.signature(wf.reduce).parameters)) == next(iter(typing.get_type_hints(wf.reduce))) == "x"
    assert (wf.reduce.__name__, inspect.isroutine(wf.reduce)) == ("reduce", True)
    with pytest.raises(TypeError, match=r"reduce\(\) got an unexpected keyword argument 'axes'"):
        wf.reduce(M, axes=0)
    with pytest.raises(TypeError, match=r"find\(\) too many positional arguments"):
        wf.find(M, None, None)
