"""Messages have the names that the user typed, and none of C's."""

import re

import numpy as np
import pytest

import warpfold as wf
from warpfold import compute

C_NAMES = re.compile(r"WF_|wf_|NULL|python_|\b(b?f|[iuc])(8|16|32|64|128)\b|_[0-9a-f]{8}\b|'(in|in_values|out_index)'")

Point = wf.gpu_struct({"x": np.int32, "y": np.float64}, "Point")
UNARY = wf.COperator("", "f", parameters=[np.int64])
ZERO = np.zeros(1, np.int64)


class Data:
    def __init__(self, device):
        self.array = device.array
        self.x, self.y, self.short = self.of("i8"), self.of("i8"), self.of("i8", 3)
        self.reals, self.complexes, self.bytes = self.of("f4"), self.of("c8"), self.of("u1")
        self.offsets = self.of("i8", 4)

    def of(self, dtype, length=300):
        return self.array(np.arange(length).astype(dtype))

    def scan(self, **changes):
        return {"d_in": self.x, "d_out": self.y, "op": compute.OpKind.PLUS, "num_items": 300} | changes

    def sort(self, **changes):
        order = compute.SortOrder.ASCENDING
        return {"d_in_keys": self.x, "d_out_keys": self.y, "num_items": 300, "order": order} | changes


def halved(a, b):
    return (a - b) / 2


MISTAKES = {
    "^the operator sub is not associative on int64": lambda d: wf.reduce(d.x, "sub"),
    "^scan: 'op' is 'f', which does not take two": lambda d: wf.scan(d.x, UNARY, offsets=d.offsets),
    "^reduce: 'reproducible' needs 'add' on float32 or float64, not 'max' on float32": lambda d: wf.reduce(
        d.reals, "max", reproducible=True
    ),
    "^and does not apply to float32": lambda d: wf.reduce(d.reals, "and"),
    "^argmax: 'x' gives complex64, which has no order": lambda d: wf.argmax(d.complexes),
    "^argmin: 'x' gives tuple,": lambda d: wf.argmin((d.x, d.y), offsets=d.offsets),
    "^argmax: 'out' is an array of uint8, which cannot hold 299": lambda d: wf.argmax(d.x, out=d.of("u1", 1)),
    "^argsort: the result is an array of uint8": lambda d: wf.argsort(d.x, dtype="u1"),
    "^adjacent_difference: 'out' overlaps 'x'": lambda d: wf.adjacent_difference(d.x, out=d.x),
    "^out_lengths has 300 items": lambda d: wf.reduce_by_index(d.x, d.x, size=3, out_lengths=d.y),
    "^x is endless": lambda d: wf.copy_ranges(1, d.y, lengths=d.x, in_offsets=0, out_offsets=0),
    "^sort: 'less' is le, which is not a strict order": lambda d: wf.sort(d.x, less="le"),
    "^sort: 'less' is 'halved', which gives float64": lambda d: wf.sort(d.x, less=halved),
    "^sort: 'out' stores float32, which cannot hold every int64": lambda d: wf.sort(d.x, out=d.reals),
    "^sort: 'out' overlaps another array of 'out'": lambda d: wf.sort(d.x, values=d.x, out=(d.y, d.y)),
    "^top_k: every member of 'out' is None": lambda d: wf.top_k(d.x, 2, out=(None, None)),
    "^find: 'cond' is 'f', which gives Point": lambda d: wf.find(d.x, wf.COperator("", "f", result=Point)),
    "^find: there is no operator to test with, and complex64": lambda d: wf.find(d.complexes),
    "^repeat: 'lengths' gives float32": lambda d: wf.repeat(d.x, d.reals),
    "^reduce_by_index: 'indices' gives Point": lambda d: wf.reduce_by_index(Point(1, 2), d.x, size=3),
    "^histogram: 'x' gives complex64": lambda d: wf.histogram(d.complexes, d.short),
    "^'offsets' gives float32": lambda d: wf.sort(d.x, offsets=d.reals),
    "^a PermutationIterator's 'indices' gives float32": lambda d: wf.reduce(wf.PermutationIterator(d.x, d.reals)),
    "CountingIterator's 'start' is complex128": lambda d: wf.CountingIterator(1j),
    "^300 does not fit uint8": lambda d: wf.fill(d.bytes, 300),
    "^add does not apply to the struct Point": lambda d: wf.reduce(wf.ConstantIterator(Point(1, 2)), count=2),
    "^inclusive_scan: 'd_out' has length 3": lambda d: compute.inclusive_scan(**d.scan(d_out=d.short)),
    "^reduce_into: 'op' is OpKind.MINUS": lambda d: compute.reduce_into(**d.scan(op=compute.OpKind.MINUS), h_init=ZERO),
    "^make_reduce_into: 'd_in' does not suit": lambda d: compute.make_reduce_into(
        d_in=d.complexes, d_out=d.y, op=compute.OpKind.PLUS, h_init=ZERO
    ),
    "^radix_sort: 'd_out_keys' has length 3": lambda d: compute.radix_sort(**d.sort(d_out_keys=d.short)),
    r"^radix_sort: .*'end_bit'\) runs from 0 to 99.* of int64": lambda d: compute.radix_sort(**d.sort(end_bit=99)),
    "^lower_bound: 'd_out' overlaps 'd_values'": lambda d: compute.lower_bound(
        d_data=d.x, num_items=3, d_values=(values := d.of("u8")), num_values=3, d_out=values
    ),
}


def assert_says(expected, function, *arguments, **keywords):
    with pytest.raises((ValueError, TypeError, IndexError, OverflowError), match=expected) as caught:
        function(*arguments, **keywords)
    assert not C_NAMES.search(str(caught.value))


@pytest.mark.parametrize("expected", MISTAKES)
def test_a_refusal(device, expected):
    data = Data(device)
    for _ in ("inferred", "replayed"):
        assert_says(expected, MISTAKES[expected], data)


def test_a_built_object_has_its_own_names(device):
    data = Data(device)
    call = data.scan(init_value=None)
    built = compute.make_inclusive_scan(d_in=data.x, d_out=data.y, op=call["op"])
    assert_says("^inclusive_scan: 'd_out' has length 3", built, temp_storage=None, **call | {"d_out": data.short})
    assert_says(r"given \(float32, int64, None\)", built, temp_storage=None, **call | {"d_in": data.reals})
    assert_says(r"^inclusive_scan\(\) got an unexpected keyword", built, temp_storage=None, **call, size=1)


def test_a_fault_names_the_call_that_met_it(device):
    """A GPU reports it later, here from a wait."""

    def finish(function, *arguments, **keywords):
        function(*arguments, **keywords)
        wf.synchronize()

    data = Data(device)
    beyond = device.array(np.array([0, 999]))
    assert_says("^argmax: the offsets of segment 0 pass the end", finish, wf.argmax, data.x, offsets=beyond)
    gathered = wf.PermutationIterator(data.x, beyond)
    call = data.scan(d_in=gathered, op=compute.OpKind.IDENTITY, num_items=2)
    assert_says("^unary_transform: index 999 .* of a PermutationIterator", finish, compute.unary_transform, **call)


def test_a_call_leaves_no_names_behind():
    with pytest.raises(ValueError, match=r"^reduce_into: "):
        compute.reduce_into(d_in=ZERO, d_out=ZERO.copy(), op=compute.OpKind.MINUS, num_items=1, h_init=ZERO)
    assert wf._native.use_vocabulary(0) == 0
