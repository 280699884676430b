"""Arrays that an operator captures, and that overlap each other or the arguments of the call."""

from types import SimpleNamespace

import numpy as np
import pytest

import warpfold as wf
from warpfold import _native, compute
from warpfold._arrays.item_types import I64
from warpfold._operators.c_stores import is_written
from warpfold._operators.translate import specialise

OVERLAP = "an output overlaps an array that an operator or an iterator captures"
SHIFT = "void f(const State *s, int64_t i, int64_t v) { s->x[i + 1] = v; }"


def test_an_output_that_is_captured_is_refused(device):
    x = device.array(np.arange(1.0, 7))
    tail = x[4:]

    class Items(wf.IteratorBase):
        state = np.zeros(1, "i8")

        @staticmethod
        def advance(state, n):
            state[0] += n

        @staticmethod
        def dereference(state):
            return x[5 - state[0]]

    def scaled(v):
        return v / tail[0]

    in_c = wf.COperator("double f(const State *s, double v) { return v / s->x[0]; }", "f", state={"x": x})
    store = wf.COperator("double f(const State *s, double v) { return s->x[0] = v; }", "f", state={"x": x})
    for call in [
        lambda: wf.transform(in_c, x + 1, out=wf.TransformOutputIterator(x + 2, store)),
        lambda: wf.transform(scaled, x, out=x),
        lambda: wf.transform(scaled, x[:2], out=x[3:5]),
        lambda: wf.transform(in_c, x, out=x),
        lambda: wf.transform("identity", Items(), out=x),
        lambda: wf.scan(wf.TransformIterator(x, scaled), out=x),
        lambda: wf.sort(x, key=scaled, out=x),
        lambda: compute.unary_transform(d_in=x, d_out=x, op=scaled, num_items=6),
    ]:
        with pytest.raises(ValueError, match=OVERLAP):
            call()
    assert device.host(x).tolist() == [1, 2, 3, 4, 5, 6]


def test_neighbours_that_share_no_byte_are_accepted(device):
    table = device.array(np.arange(1.0, 9).reshape(4, 2))
    left, right = table[:, 0], table[:, 1]
    wf.transform(lambda v: v * right[0], left, out=left)
    assert device.host(table).tolist() == [[2, 2], [6, 4], [10, 6], [14, 8]]


def test_an_operator_that_writes_to_its_input_gets_the_items_as_they_were(device):
    x = device.array(np.arange(100_000))
    for given in (x[:-1], x):
        x[:] = device.array(np.arange(100_000))
        wf.for_each(wf.COperator(SHIFT, "f", state={"x": x}), wf.CountingIterator(np.int64(0)), given, count=99_999)
        assert (device.host(x)[1:] == np.arange(99_999)).all()


def test_work_item_for_item_is_accepted(device):
    x = device.array(np.arange(1.0, 5))

    def double(i, v):
        x[i] = 2 * v

    wf.for_each(double, wf.CountingIterator(0), x)
    wf.transform(lambda v: v / len(x), x, out=x)
    assert device.host(x).tolist() == [0.5, 1, 1.5, 2]


def test_other_algorithms_refuse_an_operator_that_writes_to_their_input(device):
    x = device.array(np.arange(5))
    key = wf.COperator("int64_t f(const State *s, int64_t v) { return s->x[0] = v; }", "f", state={"x": x})
    with pytest.raises(ValueError, match="writes to a captured array that overlaps an input"):
        wf.argsort(x, key=key)


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("return s->a[i] * s->b[s->a[0]];", ""),
        ("return helper(s->a) + *s->b; /* s->a[0] = 1; */", ""),
        ("s->a[s->b[i]] = 1;", "a"),
        ("s->a[i].x += s->b[i] == 2;", "a"),
        ("if (s->b[i] <= 1 && s->b[0] & s->b[1]) ++s->a[i];", "a"),
        ("(*s->a)--; return 2 * *s->b;", "a"),
        ("*s->a = *s->b;", "a"),
        ("*(s->a + i) = s->b[i] >= 0;", "a"),
        ("wf_atomic_add_i64(&s->a[i], s->b[i]);", "a"),
        ("wf_atomic_add_i64(s->a + i, 1); s->b->x <<= 1;", "ab"),
        ("float *p = s->a; const float *q = s->b; p[i] = q[i];", "a"),
        ("return s->b[s->a[0]++];", "a"),
    ],
)
def test_the_arrays_that_c_text_writes(body, written):
    source = f"int f(const State *s, int i) {{ {body} }}"
    assert "".join(name for name in "ab" if is_written(source, name)) == written


def test_what_lies_past_the_count_may_be_captured(device):
    x = device.array(np.arange(6.0))
    tail = x[4:]

    def shifted(v):
        return v + tail[1]

    wf.transform(shifted, x, out=x, count=4)
    compute.unary_transform(d_in=x, d_out=x, op=shifted, num_items=4)
    wf.scan(wf.TransformIterator(x + 0, shifted), out=x, count=2, reverse=True)
    assert device.host(x).tolist() == [31, 16, 12, 13, 4, 5]
    for reverse in (False, True):
        with pytest.raises(ValueError, match=OVERLAP):
            wf.scan(wf.TransformIterator(x + 0, shifted), out=x, count=5, reverse=reverse)
    with pytest.raises(ValueError, match=OVERLAP):
        wf.transform(shifted, x + 0, out=wf.ReverseIterator(x), count=1)


def adder(a, b):
    def add(i, v):
        a[i] = b[i] + v

    return add


def test_one_view_under_two_names_loses_no_update(device):
    count = 1 << 20
    places, ones = device.array(np.arange(count) % 2), device.array(np.ones(count, "i8"))
    a = device.array(np.zeros(2, "i8"))
    wf.for_each(adder(a, device.array(np.array([5, 6]))), places, ones)
    assert device.host(a).tolist() == [6, 7]
    for b in (a, a[:], a.reshape(2), a.view("i8")):
        a[:] = 0
        wf.for_each(adder(a, b), places, ones)
        assert device.host(a).tolist() == [count // 2] * 2
    wf.for_each(adder(a, device.array(np.array([8, 9]))), places, ones)
    assert device.host(a).tolist() == [9, 10]


def test_a_store_that_another_name_decides_is_an_update(device):
    best = device.array(np.zeros(1, "i8"))
    views, holder = (best[:],), SimpleNamespace(best=best)

    def keep_greatest(v):
        if v > views[0][0]:
            holder.best[0] = v

    op, _ = specialise(keep_greatest, (I64,), None)
    views = (best.copy(),)
    assert specialise(keep_greatest, (I64,), None)[0].key != op.key
    views = (best[:],)
    wf.for_each(keep_greatest, device.array(np.arange(1 << 20)))
    assert device.host(best).tolist() == [(1 << 20) - 1]


def test_other_overlaps_of_a_written_array_are_refused_at_any_call(device):
    whole = device.array(np.arange(6))
    a, grid = whole[:4], SimpleNamespace(views=(whole.reshape(2, 3),))
    places = device.array(np.arange(2))
    wf.for_each(adder(a, whole[4:]), places, places)
    for b in (whole, whole[3:], a[::-1], a[::2], a.view("u8"), a.view("i4")):
        with pytest.raises(ValueError, match="array 'a', which overlaps the captured array 'b'"):
            wf.for_each(adder(a, b), places, places)

    def from_grid(i):
        a[i] = grid.views[0][0, i] + 1

    with pytest.raises(ValueError, match=r"in from_grid: .* 'a', which overlaps .* 'grid\.views\[0\]'"):
        wf.for_each(from_grid, places)
    assert device.host(whole).tolist() == [4, 6, 2, 3, 4, 5]


def test_overlaps_that_cannot_race_are_accepted(device):
    table, places = device.array(np.arange(8).reshape(2, 4)), device.array(np.arange(2))
    wf.for_each(adder(table[:, 0], table[:, 1]), places, places)
    assert device.host(table[:, 0]).tolist() == [1, 6]
    row, tail, counts = table[0], table[0, 1:], table[1]
    later = counts[1:]

    def count(i):
        counts[i] += row[i] * tail[i]
        later[i] += 10

    wf.for_each(count, places)
    assert device.host(counts).tolist() == [7, 17, 16, 7]


def test_overlaps_are_those_that_numpy_finds():
    rng, memory = np.random.default_rng(0), np.zeros(4096, "u1")

    def view():
        dtype = np.dtype(rng.choice(["u1", "u2", "u8"]))
        shape, strides = rng.integers(1, 4, 2), rng.choice([-16, 0, 8, 16, 48], 2)
        return np.ndarray(shape, dtype, memory, 2048 + dtype.itemsize * int(rng.integers(6)), strides)

    for _ in range(2000):
        a, b = view(), view()
        assert bool(_native.overlaps((_native.Array(a), _native.Array(b)), 1)) == np.shares_memory(a, b)
