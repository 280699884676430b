"""Streams and scratch on a GPU. Without one, two scripts cover what the stand-in driver can show."""

import os
import subprocess
import sys
import time
import types
import weakref
from pathlib import Path

import numpy as np
import pytest
from new_arrays import empty_like

import warpfold
from warpfold import _native
from warpfold._arrays.item_types import I64
from warpfold._native import Array
from warpfold._runtime.devices import stream_handle

ADD = _native.builtin(0)

# Gives x, after a tenth of a second or so.
SLOW = _native.function(
    I64,
    "slow",
    [I64],
    """int64_t slow(int64_t x) {
        uint64_t noise = (uint64_t)x | 1;
        for (int i = 0; i < 5000000; i++) { noise ^= noise << 13; noise ^= noise >> 7; noise ^= noise << 17; }
        return noise ? x : 0;
    }""",
)


def transform(source, target, op=None, stream=None):
    _native.run(_native.TRANSFORM, None, stream_handle(stream), None, Array(source).flat(), Array(target).flat(), op)


class Queue:
    """A non-blocking stream of a library, and three arrays that belong to it: [7], [0] and [0]."""

    def __init__(self, library):
        self.name, self.cupy_streams = library.name, []
        self.arrays = [library.array(np.array([value], np.int64)) for value in (7, 0, 0)]
        # Loading a kernel may wait for the device, which would hide a missing order.
        spare = library.array(np.zeros(1, np.int64))
        transform(spare, spare)
        transform(spare, spare, SLOW)
        library.host(spare)
        self.stream, self.other = self.new_stream(), self.new_stream()
        if self.name == "numba":
            for each in self.arrays:
                each.stream = self.stream

    def new_stream(self):
        if self.name == "torch":
            return sys.modules["torch"].cuda.Stream()
        stream = pytest.importorskip("cupy").cuda.Stream(non_blocking=True)  # Numba's own streams are blocking
        self.cupy_streams.append(stream)
        return stream if self.name == "cupy" else sys.modules["numba.cuda"].external_stream(stream.ptr)

    def current(self):
        if self.name == "torch":
            return sys.modules["torch"].cuda.stream(self.stream)
        return self.cupy_streams[0]

    def finish(self):
        self.stream.synchronize()
        self.other.synchronize()


on_gpu = pytest.mark.parametrize("library", ["cupy", "torch-cuda", "numba"], indirect=True)
with_allocator = pytest.mark.parametrize("library", ["cupy", "torch-cuda"], indirect=True)


def unordered(array):
    """The same memory with no stream, so that only the `stream` of a call orders work on it."""
    seen = Array(array)
    interface = {"shape": seen.shape, "typestr": "<i8", "data": (seen.address, False), "version": 2}
    return types.SimpleNamespace(__cuda_array_interface__=interface)


@on_gpu
def test_the_default_is_the_arrays_stream(library):
    queue = Queue(library)
    first, second, third = queue.arrays
    with queue.current():
        assert Array(first).stream == stream_handle(queue.stream)
        transform(unordered(first), unordered(second), SLOW, queue.stream)
        transform(second, third)
        queue.stream.synchronize()
    assert library.host(third)[0] == 7


@on_gpu
def test_a_call_waits_for_the_arrays_stream(library):
    queue = Queue(library)
    first, second, third = queue.arrays
    with queue.current():
        transform(unordered(first), unordered(second), SLOW, queue.stream)
        transform(second, unordered(third), None, queue.other)
    queue.finish()
    assert library.host(third)[0] == 7


@on_gpu
def test_a_later_call_on_another_stream_waits_for_what_it_reads(library):
    queue = Queue(library)
    first, second, third = queue.arrays
    with queue.current():
        transform(unordered(first), second, SLOW, queue.other)
        transform(unordered(second), unordered(third), None, queue.stream)
    queue.finish()
    assert library.host(third)[0] == 7


@on_gpu
def test_without_a_stream_the_same_work_races(library):
    """Shows that the tests above would notice a missing order."""
    queue = Queue(library)
    first, second, third = map(unordered, queue.arrays)
    transform(first, second, SLOW, queue.stream)
    transform(second, third, None, queue.other)
    queue.finish()
    assert library.host(queue.arrays[2])[0] == 0


@with_allocator
def test_calls_on_two_streams_do_not_wait_for_each_other(library):
    queue = Queue(library)
    first, second, third = queue.arrays
    for _ in range(5):
        transform(first, second, SLOW, queue.stream)
    transform(first, third, None, queue.other)
    queue.other.synchronize()
    has_finished = queue.stream.query() if library.name == "torch" else queue.stream.done
    queue.finish()
    assert not has_finished
    assert library.host(second)[0] == library.host(third)[0] == 7


@pytest.mark.parametrize("protocol", ["__dlpack__", "__cuda_array_interface__"])
def test_a_producer_cannot_reuse_an_array_under_a_queued_call(gpu, protocol):
    cupy = pytest.importorskip("cupy")
    own, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    spare, total = cupy.ones(1, np.int64), cupy.zeros(1, np.int64)

    def ones():
        with own:
            array = cupy.ones(1 << 20, np.int64)
        own.synchronize()
        if protocol == "__dlpack__":
            return types.SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__)
        return types.SimpleNamespace(array=array, __cuda_array_interface__=vars(unordered(array))[protocol])

    for _ in range(2):  # loading kernels in the first round may wait for the device
        cupy.cuda.Device().synchronize()
        transform(unordered(spare), unordered(spare), SLOW, other)
        warpfold.reduce(ones(), out=total, stream=other)
        with own:
            cupy.full(1 << 20, 7, np.int64)
        other.synchronize()
        assert total.tolist() == [1 << 20]


def test_a_graph_keeps_an_array_of_an_unknown_library(gpu):
    cupy = pytest.importorskip("cupy")

    class Foreign:
        def __init__(self):
            self.array = cupy.ones(1000, np.int64)
            self.__cuda_array_interface__ = unordered(self.array).__cuda_array_interface__

    with cupy.cuda.Stream(non_blocking=True) as stream:
        values, total = Foreign(), cupy.zeros(1, np.int64)
        alive = weakref.ref(values)
        stream.begin_capture()
        warpfold.reduce(values, out=total)
        graph = stream.end_capture()
        del values
        warpfold.synchronize()
        assert alive()
        graph.launch(stream)
        assert total.tolist() == [1000]
        del graph
    deadline = time.monotonic() + 10  # the driver lets go on a thread of its own
    while alive() and time.monotonic() < deadline:
        warpfold.synchronize()
    assert not alive()


def test_managed_memory_through_dlpack(gpu):
    cupy = pytest.importorskip("cupy")
    last = cupy.cuda.runtime.getDeviceCount() - 1
    with cupy.cuda.Device(last):
        array = cupy.ndarray(4, np.int64, cupy.cuda.malloc_managed(32))
        array[:] = 2
        managed = types.SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=lambda: (13, 0))
        assert Array(managed).device == last
        assert int(warpfold.reduce(managed)) == 8


@with_allocator
def test_large_scratch_comes_from_the_arrays_library(library, allocated):
    count = 1 << 29
    sums = empty_like(Array(library.array(np.zeros(1))), I64, (count,))
    before = allocated()
    _native.run(
        _native.INCLUSIVE_SCAN, None, None, None, _native.constant(I64, np.int64(1)).take(count), sums.items(), ADD
    )
    assert allocated().count == before.count + 1
    assert library.host(sums.owner[-2:]).tolist() == [count - 1, count]


def test_a_call_can_be_captured(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        values, total = cupy.ones(100_000, np.int64), cupy.zeros(1, np.int64)
        arguments = _native.REDUCE, None, None, None, Array(values).flat(), Array(total).flat(), ADD
        _native.run(*arguments)
        stream.begin_capture()
        _native.run(*arguments)
        graph = stream.end_capture()
        values += 1
        graph.launch(stream)
        assert total.tolist() == [200_000]


def test_stream_handles():
    def offering(answer):
        return types.SimpleNamespace(__cuda_stream__=lambda: answer)

    assert stream_handle(None) is None
    streams = [8, np.uint64(8), offering((0, 8)), types.SimpleNamespace(ptr=8), types.SimpleNamespace(cuda_stream=8)]
    assert [stream_handle(each) for each in streams] == [8] * 5
    for stream, error, message in [
        ("default", TypeError, "does not implement the '__cuda_stream__' protocol"),
        (offering(None), TypeError, "could not obtain"),
        (offering((1, 8)), TypeError, "version 1"),
        (offering((0, None)), TypeError, "invalid stream handle"),
        (-1, ValueError, "not a stream handle"),
        (True, ValueError, "not a stream handle"),
    ]:
        with pytest.raises(error, match=message):
            stream_handle(stream)


@pytest.mark.parametrize("script", ["standin_checks.py", "standin_streams.py"])
def test_on_the_stand_in_driver(script):
    directory = os.environ.get("WARPFOLD_TEST_STANDIN")
    if not directory:
        pytest.skip("WARPFOLD_TEST_STANDIN does not name the directory of the stand-in libraries")
    environment = {**os.environ, "LD_LIBRARY_PATH": directory, "WARPFOLD_DEVICE": ""}
    subprocess.run([sys.executable, Path(__file__).with_name(script)], env=environment, check=True)
