"""The extension on the stand-in driver, with a model of CuPy. A script, because the driver is chosen at start-up."""

import ctypes
import sys
import types
from unittest import mock

import numpy as np
import pytest
from standin_arrays import current, made, ndarray, on_device
from standin_driver import call_driver, fail_call, new_stream, stop_failing

import warpfold
from warpfold import _native
from warpfold._arrays import item_types
from warpfold._native import Array


def foreign(array, stream):
    interface = {**array.host.__array_interface__, "stream": stream}
    return Array(types.SimpleNamespace(__cuda_array_interface__=interface)).flat()


def count_calls(function, action):
    for count in range(10):
        fail_call(function, count + 1, 999)
        try:
            action()
        except RuntimeError:
            assert stop_failing()
        else:
            assert not stop_failing()
            return count
    raise AssertionError("too many calls")


def check_orders():
    first, second = new_stream(), new_stream()
    source, target = ndarray(3, np.int32), ndarray(3, np.int32)
    source.host[:] = 1, 2, 3

    def waits(source_stream, target_stream, stream):
        arguments = (
            _native.TRANSFORM,
            None,
            stream,
            None,
            foreign(source, source_stream),
            foreign(target, target_stream),
        )
        return count_calls(b"cuStreamWaitEvent", lambda: _native.run(*arguments))

    assert waits(None, None, first) == waits(1, None, 0) == waits(first, first, None) == waits(None, first, None) == 0
    assert waits(first, first, second) == waits(first, second, None) == 2
    assert waits(1, 1, first) == 1
    assert waits(first, second, 1) == 4
    assert target.host.tolist() == [1, 2, 3]


def check_devices():
    assert (_native.default_device(), _native.architecture(1)) == (0, 90)
    here, there = Array(ndarray(1, np.int32)).flat(), Array(ndarray(1, np.int32, 1)).flat()
    with pytest.raises(ValueError, match="cuda:0 and cuda:1"):
        _native.zip(here, there)
    interface = {"shape": (0,), "typestr": "<i4", "data": (0, False)}
    nothing = Array(types.SimpleNamespace(__cuda_array_interface__=interface)).flat()
    assert _native.zip(nothing, there.take(0)).device == 1
    _native.run(_native.TRANSFORM, None, None, None, nothing, there)


def check_a_sort_borrows():
    """The sort's stream waits for the library's on account of the array, and once more for its scratch."""
    x, other = ndarray(1 << 17, np.int64), new_stream()  # its scratch is more than a stream keeps
    x.host[:] = host = np.random.default_rng(1).integers(0, 1 << 11, x.shape)
    made.clear()
    assert count_calls(b"cuStreamWaitEvent", lambda: warpfold.sort(x, out=x, stream=other)) == 2
    warpfold.synchronize(0)
    assert (x.host == np.sort(host)).all()
    assert made
    assert not any(each() for each in made)


def check_borrowed_scratch():
    wide = item_types.struct([("words", item_types.I64, 32)], "wide")
    source = f"{wide.c_name} f({wide.c_name} a, {wide.c_name} b) {{ a.words[0] += b.words[0]; return a; }}"
    op = _native.function(wide, "f", [wide, wide], source)
    ones, keep = _native.constant(wide, np.ones(32, np.int64)), Array(ndarray(1, np.int32))
    reaching_cupy = _native.function(
        item_types.I32, "g", [wide], f"int32_t g(const int32_t *s, {wide.c_name} a) {{ return *s; }}"
    )
    out = _native.discard().output_map(reaching_cupy.with_state(item_types.I32, bytes(4), (keep,)))
    plan, count = _native.Plan(_native.INCLUSIVE_SCAN, None, ones.take(0), out, op), 1024
    while plan.scratch_bytes(ones.take(count), out, op) < 1 << 19:
        count += count // 8
    made.clear()
    current.ptr = new_stream()
    plan.run(None, None, ones.take(count), out, op)
    assert [each() for each in made] == [None]

    full = mock.patch("standin_arrays.allocate", side_effect=MemoryError("the pool is full"))
    with full, pytest.raises(MemoryError, match="the pool is full"):
        _native.run(_native.INCLUSIVE_SCAN, None, None, None, ones.take(count), out, op)


def check_an_operator_is_tried_only_outside_a_capture():
    x, table = on_device(np.arange(5)), on_device(np.subtract.outer(np.arange(5), np.arange(5)) % 5)
    current.ptr = new_stream()
    stream, graph = ctypes.c_void_p(current.ptr), ctypes.c_void_p()

    def difference(a, b):
        return table[a, b]

    call_driver(b"cuStreamBeginCapture", stream, 0)
    warpfold.reduce(x, difference)
    call_driver(b"cuStreamEndCapture", stream, ctypes.byref(graph))
    with pytest.raises(ValueError, match=r"a = 0, b = 1 and c = 2, .* is 2 but .* is 1"):
        warpfold.reduce(x, difference, stream=new_stream())


def check_a_graph_is_replayed_with_new_offsets():
    x, offsets = on_device(np.arange(3000)), on_device(np.array([0, 1, 3000]))
    with pytest.raises(ValueError, match="offsets is on the host, but the input is on the GPU"):
        warpfold.scan(x, offsets=[0, 1, 3000])
    current.ptr = new_stream()
    stream, graph, instance = ctypes.c_void_p(current.ptr), ctypes.c_void_p(), ctypes.c_void_p()
    call_driver(b"cuStreamBeginCapture", stream, 0)
    sums = warpfold.scan(x, offsets=offsets)
    call_driver(b"cuStreamEndCapture", stream, ctypes.byref(graph))
    call_driver(b"cuGraphInstantiateWithFlags", ctypes.byref(instance), graph, ctypes.c_uint64(0))
    for offsets.host[:] in ([0, 1, 3000], [700, 2900, 2950], [5, 5, 5]):
        call_driver(b"cuGraphLaunch", instance, stream)
        head, *segments, tail = np.split(x.host, offsets.host)
        assert (sums.host == np.concatenate([0 * head, *map(np.cumsum, segments), 0 * tail])).all()


def check_a_recurrence_down_columns():
    b, starts = np.ones((300, 5)), np.arange(5.0)
    h = warpfold.linear_recurrence(-1, on_device(b), on_device(starts), axis=0)
    assert (h.host == np.tile([1 - starts, starts], (150, 1))).all()


def check_a_host_pointer_is_found():
    """An array may claim any address for the GPU."""
    host = np.zeros(3, np.int32)
    x, out = ndarray(3, np.int32), on_device(np.ones(3, np.int32))
    x.data.ptr = host.ctypes.data
    warpfold.configure(debug="check")
    with pytest.raises(ValueError, match=r"'x' points at .* host memory"):
        warpfold.scan(x, out=out)
    warpfold.configure(debug=None)
    assert out.host.tolist() == [1, 1, 1]


def check_a_result_on_the_gpu_needs_a_library():
    with mock.patch.dict(sys.modules), pytest.raises(TypeError, match="out="):
        del sys.modules["cupy"]
        warpfold.reduce(warpfold.CountingIterator(0), count=3, device="cuda")


check_devices()
check_a_result_on_the_gpu_needs_a_library()
check_a_host_pointer_is_found()
check_orders()
check_a_sort_borrows()
check_a_graph_is_replayed_with_new_offsets()
check_an_operator_is_tried_only_outside_a_capture()
check_a_recurrence_down_columns()
check_borrowed_scratch()
