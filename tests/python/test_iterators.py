"""The iterators, and struct classes."""

import copy

import numpy as np
import pytest

import warpfold as wf
from warpfold.compute import types


@wf.gpu_struct
class Point:
    tag: np.uint8
    x: "np.float64"


class Squares(wf.IteratorBase):
    def __init__(self, start):
        self.state = np.array([start])

    @staticmethod
    def advance(state, n):
        state[0] += n

    @staticmethod
    def dereference(state):
        return state[0] * state[0]


def columns(device, count, *iterators):
    """Reads them all with one kernel."""
    made = wf.transform("identity", wf.ZipIterator(iterators), count=count, device="cuda" if device.is_gpu else "cpu")
    return [device.host(column).tolist() for column in made]


def test_reading(device):
    x = device.array(np.array([10, 11, 12, 13, 14], "i4"))
    negated = wf.TransformIterator(x, lambda v: -v)
    cases = [
        (wf.CountingIterator(1), [1, 2, 3]),
        (2 + wf.CountingIterator(100), [102, 103, 104]),
        (wf.CountingIterator(np.uint8(254)), [254, 255, 0]),
        (wf.CountingIterator(0.5), [0.5, 1.5, 2.5]),
        (wf.ConstantIterator(np.float32(2)) + 5, [2, 2, 2]),
        (wf.ConstantIterator(Point(1, 0.5)), [(1, 0.5)] * 3),
        (wf.CacheModifiedInputIterator(x, "global") + 1, [11, 12, 13]),
        (wf.DiscardIterator(x), [0, 0, 0]),
        (negated.advance(3) + -1, [-12, -13, -14]),
        (wf.TransformIterator(negated, lambda v: v / 4, types.int8), [-2, -2, -3]),
        (wf.TransformIterator(wf.ZipIterator(x, negated + 1), lambda a, b: a * b), [-110, -132, -156]),
        (wf.TransformIterator(x, wf.OpKind.NEGATE, np.float32), [-10, -11, -12]),
        (wf.PermutationIterator(x, device.array(np.array([9, 4, 0, 2]))) + 1, [14, 10, 12]),
        (wf.ReverseIterator(x) + 1, [13, 12, 11]),
        (wf.ReverseIterator(wf.ReverseIterator(x)), [10, 11, 12]),
        (wf.ReverseIterator(negated), [-14, -13, -12]),
        (wf.ReverseIterator(wf.TransformIterator(negated + 3, abs)), [13, 12, 11]),
        (wf.ReverseIterator(wf.CountingIterator(1)), [1, 0, -1]),
        (wf.ReverseIterator(wf.CountingIterator(1) + 5) + 1, [5, 4, 3]),
        (Squares(2) + 1, [9, 16, 25]),
    ]
    assert columns(device, 3, *(iterator for iterator, _ in cases)) == [expected for _, expected in cases]


def test_two_of_a_kind_keep_their_own_state(device):
    out = device.array(np.zeros(3, "i8"))
    wf.transform("add", wf.CountingIterator(1), wf.CountingIterator(100), out=out, count=3)
    assert device.host(out).tolist() == [101, 103, 105]


def test_shuffle(device):
    first, again, other = columns(device, 1000, *(wf.ShuffleIterator(1000, seed) for seed in (1, 1, -2)))
    assert first == again != other
    assert sorted(first) == sorted(other) == list(range(1000)) != first


def test_writing(library):
    outs = [library.array(np.zeros(4, "i8")) for _ in range(4)]
    scale, last = 10, outs[3]

    class EveryOther(wf.IteratorBase):
        state = np.array([0])

        def advance(state, n):
            state[0] += 2 * n

        def dereference(state, value):
            last[state[0]] = value

    sinks = wf.ZipIterator(
        wf.TransformOutputIterator(outs[0], lambda v: v * scale) + 1,
        wf.ReverseIterator(outs[1]),
        wf.PermutationIterator(outs[2], library.array(np.array([2, 0]))),
        EveryOther(),
        wf.DiscardIterator(),
    )
    wf.transform(lambda v: (v, v, v, v, v), wf.CountingIterator(1), out=sinks, count=2)
    assert [library.host(out).tolist() for out in outs] == [[0, 10, 20, 0], [0, 0, 2, 1], [2, 0, 1, 0], [1, 0, 2, 0]]


def test_captured_values_are_never_stale(device, compiles):
    table, scale = device.array(np.array([3, 5, 7])), 1
    out = device.array(np.zeros(1, "i8"))
    source = wf.TransformIterator(wf.CountingIterator(0), lambda i: table[i])
    sink = wf.TransformOutputIterator(out, lambda total: total * scale)
    wf.reduce(source, out=sink, count=3)
    assert device.host(out)[0] == 15
    table, scale = device.array(np.array([1, 2, 3, 4])), 2
    wf.reduce(source, out=sink, count=4)
    assert device.host(out)[0] == 20
    assert compiles.count == 1


def test_own_state_is_read_at_each_call():
    squares = Squares(0)
    assert wf.reduce(squares, count=4, device="cpu") == 14
    squares.state[0] = 1
    assert wf.reduce(squares, count=4, device="cpu") == 30


def test_results_take_the_library_of_an_array_underneath(library):
    x = library.array(np.arange(4))
    total = wf.reduce(wf.TransformIterator(x, lambda v: v * v))
    assert type(total) is type(x)
    assert library.host(total) == 14


def test_attributes():
    def halve(v) -> "np.float32":
        return v / 2

    x, count = np.zeros(3, "i4"), wf.CountingIterator(np.int32(0))
    assert wf.TransformIterator(x, halve).value_type == types.float32
    assert wf.TransformIterator(x, lambda v: v / 2).value_type == types.float64
    assert wf.ZipIterator(x, count).value_type.dtype.names == ("field_0", "field_1")
    assert wf.DiscardIterator().value_type == types.uint8
    assert Squares(0).value_type == types.int64
    assert wf.ZipIterator(x, x).is_output_iterator
    assert not wf.ZipIterator(x, count).is_output_iterator
    assert not wf.TransformOutputIterator(x, halve).is_input_iterator
    assert wf.PermutationIterator(x, count).children[1] is count
    assert count.state != (count + 1).state != wf.ZipIterator(x, count).state

    kind = wf.TransformIterator(count, halve).kind
    assert {kind} == {wf.TransformIterator(wf.CountingIterator(np.int32(9)) + 1, halve).kind}
    assert kind != wf.TransformIterator(wf.CountingIterator(0), halve).kind
    assert wf.TransformIterator(x, lambda v: np.floor(v)).kind != wf.TransformIterator(x, lambda v: np.ceil(v)).kind


def test_bad_iterators():
    x = np.arange(3)
    for error, message, call in [
        (TypeError, "array or an iterator", lambda: wf.ReverseIterator([1])),
        (ValueError, "at least one", lambda: wf.TransformIterator((), "add")),
        (TypeError, "expected a number", lambda: wf.CountingIterator("1")),
        (TypeError, "has no dereference", lambda: wf.reduce(wf.IteratorBase(), count=1)),
        (TypeError, "integer", lambda: wf.CountingIterator(0) + 0.5),
        (OverflowError, "does not fit", lambda: wf.ConstantIterator(1 << 64)),
        (ValueError, "at least one", lambda: wf.ZipIterator()),
        (ValueError, "num_items must be > 0", lambda: wf.ShuffleIterator(0)),
        (ValueError, "modifier", lambda: wf.CacheModifiedInputIterator(x, "l2")),
        (ValueError, "3", lambda: wf.CacheModifiedInputIterator(np.zeros(1, "u1,u1,u1"))),
        (ValueError, "cannot be written", lambda: wf.scan(x, out=wf.CountingIterator(0))),
        (ValueError, "cannot be written", lambda: wf.scan(x, out=wf.CacheModifiedInputIterator(x))),
        (ValueError, "cannot be written", lambda: wf.scan(x, out=wf.TransformIterator(x, abs))),
        (ValueError, "cannot be read", lambda: wf.reduce(wf.TransformOutputIterator(x, abs))),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_struct_layout():
    assert Point.__name__ == "Point"
    assert Point.dtype == np.dtype([("tag", "u1"), ("x", "f8")], align=True) == Point(1, 2).dtype
    assert wf.gpu_struct(np.dtype([("tag", "u1"), ("x", "f8")])).dtype == Point.dtype
    with pytest.raises(ValueError, match="not a valid Python identifier"):
        wf.gpu_struct({"a b": np.int32})
    with pytest.raises(TypeError, match="align=True"):
        wf.reduce(np.zeros(2, [("tag", "u1"), ("x", "f8")]), lambda a, b: a)


def test_struct_instances():
    assert Point(1, 0.5) == Point(1, x=0.5) == Point({"x": 0.5, "tag": 1}) != Point(2, 0.5)
    Shape = wf.gpu_struct({"at": Point, "size": {"w": "i4", "h": "i4"}, "marks": (np.int16, 3)}, "Shape")
    shape = Shape(Point(1, 0.5), {"w": 2, "h": 3}, [4, 5, 6])
    assert shape == Shape((1, 0.5), (2, 3), np.arange(4, 7)) == copy.copy(shape)
    shape.at.x = 1.5
    assert (shape.at.x, shape[1].h, shape.marks.tolist()) == (1.5, 3, [4, 5, 6])
    assert np.asarray(shape)["at"]["x"] == 1.5
    assert wf.fill(np.zeros(2, Shape.dtype), shape)["at"]["x"].tolist() == [1.5, 1.5]
    for bad in (lambda: Point(1), lambda: Point(1, 2, 3), lambda: Point(1, tag=1), lambda: Point(tag=1, y=2)):
        with pytest.raises(TypeError, match="Point"):
            bad()
    with pytest.raises(OverflowError, match="256"):
        Point(256, 0)


def test_reverse_of_a_zip_whose_members_moved_apart(device):
    x = device.array(np.arange(4))
    moved = wf.CacheModifiedInputIterator(x) + 1

    def backwards(it, count=None):
        return [device.host(each).tolist() for each in wf.transform("identity", wf.ReverseIterator(it), count=count)]

    numbered = wf.ZipIterator(x, wf.CountingIterator(0) + 5)
    assert backwards(numbered) == [[3, 2, 1, 0], [8, 7, 6, 5]]
    assert backwards(numbered + 2) == [[2, 1, 0], [7, 6, 5]]
    assert backwards(wf.ZipIterator(moved, wf.CountingIterator(7))) == [[1, 0], [7, 6]]
    assert backwards(wf.ZipIterator(moved, x)) == [[3, 2, 1], [2, 1, 0]]


def test_an_iterator_whose_functions_take_self_is_told_so():
    class Mistaken(wf.IteratorBase):
        state = np.zeros(1)

        def dereference(self, state):
            return state[0]

    with pytest.raises(ValueError, match=r"static method dereference\(state\)"):
        wf.reduce(Mistaken(), count=1)


def test_an_iterator_over_a_matrix_keeps_its_shape(device):
    host = np.arange(6).reshape(2, 3)
    m, row = device.array(host), device.array(host[0])
    doubled = wf.TransformIterator(m, lambda v: 2 * v)
    assert device.host(wf.transform("identity", doubled)).tolist() == (2 * host).tolist()
    assert device.host(wf.transform("add", doubled, row)).tolist() == (2 * host + host[0]).tolist()
    assert device.host(wf.transform("add", doubled, m.reshape(6))).tolist() == (3 * host).ravel().tolist()
    assert device.host(wf.lower_bound(row, doubled)).tolist() == np.searchsorted(host[0], 2 * host).tolist()
    assert wf.transform("identity", doubled + 1).shape == (5,)
    with pytest.raises(ValueError, match=r"\(2, 3\) does not suit the shape \(3, 2\)"):
        wf.transform("add", doubled, m.T)


def test_a_tuple_under_an_iterator_means_what_it_does_as_an_argument(device):
    host = np.arange(6).reshape(2, 3)
    m, row = device.array(host), device.array(host[0])
    products = wf.TransformIterator((m, row, 2), lambda a, b, k: a * b * k)
    assert device.host(wf.reduce(products, axis=1)).tolist() == (2 * host @ host[0]).tolist()
    assert int(wf.reduce(products + 4, lambda a, b: a + b * 1)) == (2 * host * host[0]).ravel()[4:].sum()
    outs = device.array(np.zeros(3, int)), device.array(np.zeros(3, int))
    wf.transform(lambda v: (v, -v), row, out=wf.ReverseIterator(outs))
    assert [device.host(each).tolist() for each in outs] == [[2, 1, 0], [-2, -1, 0]]
    with pytest.raises(ValueError, match="broadcast"):
        wf.reduce(wf.ReverseIterator((row, row[:2])))
