"""Which streams wait for which, how long arrays are held, and which GPU is meant, on the stand-in driver."""

import time
import types
import weakref
from ctypes import byref, c_void_p

import numpy as np
import pytest
from standin_arrays import current, made, on_device
from standin_driver import allocate, call_driver, is_stalled, new_stream, set_device, stall

import warpfold as wf
from warpfold import _native, compute
from warpfold._arrays.item_types import I64
from warpfold._native import Array


def ones():
    return on_device(np.ones(8, np.int64))


class OnlyDLPack:
    def __init__(self, kind=2):
        self.array = ones()
        self.__dlpack_device__ = lambda: (kind, 0)

    def __dlpack__(self, stream, **options):
        return self.array.host.__dlpack__(**options)


class OnlyInterface:
    def __init__(self, stream=None):
        self.array = ones()
        self.__cuda_array_interface__ = {**self.array.host.__array_interface__, "stream": stream}


def check_named_streams_do_not_wait_for_each_other():
    for blocking, current.ptr in [(False, new_stream()), (False, 0), (True, 0)]:
        first, second, x = new_stream(blocking), new_stream(blocking), ones()
        stall(first)
        wf.scan(x, stream=first)
        wf.scan(x, out=ones(), stream=first)
        assert wf.scan(x, stream=second).host[-1] == 8
        assert is_stalled(first)
        assert not is_stalled(second)
        assert not is_stalled(current.ptr)
        wf.synchronize()


def check_a_call_follows_the_librarys_stream():
    for blocking, current.ptr in [(False, new_stream()), (True, new_stream()), (False, 0), (True, 0)]:
        named = new_stream(blocking)
        stall(current.ptr)
        wf.scan(ones(), stream=named)
        assert is_stalled(named)
        wf.synchronize()


def check_calls_follow_those_that_use_their_memory():
    for name, later, waits in [
        ("reads the output", lambda x, y, stream: wf.scan(y, stream=stream), True),
        ("writes the output", lambda x, y, stream: wf.scan(ones(), out=y, stream=stream), True),
        ("writes the input", lambda x, y, stream: wf.scan(ones(), out=x, stream=stream), True),
        ("reads the input", lambda x, y, stream: wf.scan(x, stream=stream), False),
    ]:
        for stream in (new_stream(), None):
            first, x, y = new_stream(), ones(), ones()
            stall(first)
            wf.scan(x, out=y, stream=first)
            later(x, y, stream)
            assert is_stalled(stream) == waits, name
            wf.synchronize()
    stall(first)
    Array(wf.scan(x, stream=first)).read()
    assert not is_stalled(first)


def check_the_librarys_stream_follows_a_call_that_names_none():
    current.ptr = new_stream()
    x, y = ones(), ones()
    stall(None)
    compute.inclusive_scan(d_in=x, d_out=y, op=compute.OpKind.PLUS, init_value=None, num_items=8)
    assert is_stalled(current.ptr)
    current.ptr = 0
    wf.synchronize()


def check_an_arrays_own_stream_follows_a_call():
    own, named = new_stream(), new_stream()
    stall(named)
    wf.scan(ones(), out=OnlyInterface(own), stream=named)
    assert is_stalled(own)
    wf.synchronize()


def check_arrays_are_held_until_the_work_is_past():
    named = new_stream()
    for make, stream in [(OnlyDLPack, None), (OnlyDLPack, named), (OnlyInterface, None), (ones, named)]:
        stall(stream)
        made.clear()
        for _ in range(3):
            wf.scan(make(), out=make(), stream=stream)
        assert is_stalled(stream)
        assert [each() is not None for each in made] == [True] * 6
        wf.synchronize()
        assert not any(each() for each in made)


def check_arrays_are_released_without_a_further_call():
    made.clear()
    wf.scan(OnlyDLPack(), out=ones())
    deadline = time.monotonic() + 60
    while made[0]() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not made[0]()


def check_what_is_held_is_bounded():
    def sparse():
        """It spans 140 MiB, of which only the first item is read."""
        array = OnlyInterface()
        array.__cuda_array_interface__ |= {"strides": (20 << 20,)}
        return array

    kept, out = [sparse() for _ in range(9)], ones()
    stall(None)
    for each in kept * 300:
        wf.scan(each, out=out, count=1)
    assert is_stalled(None), "arrays that the user keeps cost nothing"
    made.clear()
    for _ in range(9):
        wf.scan(sparse(), out=out, count=1)
        assert sum(each() is not None for each in made) <= 4
    wf.synchronize()


def check_a_full_pool_gets_held_memory_back():
    def allocate_one(device, size):
        if any(each() for each in made):
            raise MemoryError
        return allocate(device, size)

    x, named = ones(), new_stream()
    made.clear()
    stall(named)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("standin_arrays.allocate", allocate_one)
        wf.scan(x, stream=named)
        result = wf.scan(x, stream=named)
        with pytest.raises(MemoryError):
            wf.scan(x, stream=named)
    assert result.host[-1] == 8


def check_a_count_is_read_after_the_stream_that_writes_it():
    for current.ptr, named in [(new_stream(), None), (0, new_stream()), (new_stream(), new_stream())]:
        x = on_device(np.arange(8))
        stall(named or current.ptr)
        made.clear()
        assert wf.select(x, lambda v: v >= 0, stream=named).shape == (8,)
        assert not is_stalled(named or current.ptr)
        assert len(made) == 1, "the library holds the result, and not its length"


def check_a_tally_is_not_reused_while_it_may_be_written():
    def written_on(stream):
        tally, seven = _native.tally(0, None), _native.constant(I64, np.int64(7)).take(1)
        _native.run(_native.TRANSFORM, None, stream, None, seven, tally.items())
        return tally

    slow, other = new_stream(), new_stream()
    assert _native.read_tally(written_on(slow), None) == 7
    stall(slow)
    abandoned = written_on(slow).address
    assert not _native.await_holds()
    assert _native.read_tally(written_on(other), None) == 7
    assert is_stalled(slow)
    assert abandoned not in [tally.address for tally in [_native.tally(0, None) for _ in range(200)]]
    assert _native.read_tally(written_on(slow), other) == 7
    assert abandoned in [tally.address for tally in [_native.tally(0, None) for _ in range(400)]]


def check_a_graph_holds_its_arrays():
    array, out, stream, graph = OnlyDLPack(), ones(), c_void_p(new_stream()), c_void_p()
    alive = weakref.ref(array.array)
    call_driver(b"cuStreamBeginCapture", stream, 0)
    wf.scan(array, out=out, stream=stream.value)
    call_driver(b"cuStreamEndCapture", stream, byref(graph))
    del array
    wf.synchronize()
    assert alive()
    call_driver(b"cuGraphDestroy", graph)
    wf.synchronize()
    assert not alive()


def check_a_stream_of_another_context():
    x, out, context, stream = ones(), ones(), c_void_p(), c_void_p()
    call_driver(b"cuCtxCreate", byref(context), None, 0, 0, 0)
    call_driver(b"cuStreamCreate", byref(stream), 1)
    with pytest.raises(RuntimeError, match=r"another CUDA context .* cuCtxCreate"):
        wf.scan(x, out=out, stream=stream.value)
    set_device(0)


def check_cuda_is_the_current_gpu():
    nothing = types.SimpleNamespace(__cuda_array_interface__={"shape": (0,), "typestr": "<i8", "data": (0, False)})
    for ordinal in (1, 0, 1):
        set_device(ordinal)
        assert f"GPU {ordinal}" in wf.describe_device("cuda") == wf.describe_device()
        assert Array(nothing).device == ordinal
    wf.configure(device="cuda:0")
    assert "GPU 0" in wf.describe_device()
    assert "GPU 1" in wf.describe_device("cuda")
    wf.configure(device=None)
    assert Array(OnlyDLPack(kind=13)).device == 1, "managed memory"


for check in [each for name, each in globals().items() if name.startswith("check_")]:
    check()
