"""The extension's calls: errors, plans, the GIL, the log and leaks."""

import contextlib
import gc
import os
import pickle
import sys
import threading
import types

import numpy as np
import pytest
from leaks import growth

from warpfold import _native
from warpfold._arrays.item_types import I32, I64, pointer
from warpfold._native import Array
from warpfold._runtime import toolkit

ADD = _native.builtin(0)
WF_SETTING_DEVICE = 0
WF_SETTING_CC = 2
WF_ARGUMENT_TOO_SHORT = 65


def total(values):
    result = np.zeros(1, np.int64)
    _native.run(_native.REDUCE, None, None, None, Array(values).flat(), Array(result).flat(), ADD)
    return result[0]


def test_statuses_become_exceptions():
    values = Array(np.zeros(2, np.int32)).flat()
    with pytest.raises(ValueError, match="past the length"):
        values.take(3)
    with pytest.raises(_native.CompileError, match="missing"):
        broken = _native.function(I32, "f", [I32], "int32_t f(int32_t x) { return missing; }")
        _native.run(_native.TRANSFORM, None, None, None, values, values, broken)
    with pytest.raises(MemoryError):
        _native.Memory(_native.CPU, 1 << 60)
    with pytest.raises(RuntimeError):
        _native.describe_device(200)


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: _native.run(0, None, None, None), ValueError),
        (lambda: _native.run(_native.FILL, -2, None, None), ValueError),
        (lambda: _native.run(_native.FILL, None, None, None, ADD), TypeError),
        (lambda: _native.run(_native.FILL, None, None, None, None, None, None), TypeError),
        (lambda: _native.run(_native.FILL, None, None, Array(np.zeros(4)[::2])), ValueError),
        (lambda: _native.run(_native.TOP_K, None, None, None, None, None, None, 1.5), TypeError),
        (lambda: _native.run(_native.TOP_K, None, None, None, None, None, None, 1 << 63), OverflowError),
        (lambda: _native.run(_native.SORT, None, None, None, *[None] * 6, np.zeros(2)), ValueError),
        (lambda: _native.run(_native.SORT, None, None, None, *[None] * 7, 8), TypeError),
        (lambda: _native.run(_native.SORT, None, None, None, *[None] * 7, (0, 8, 8)), TypeError),
        (lambda: _native.run(_native.SORT, None, None, None, *[None] * 7, (0, 1 << 32)), OverflowError),
        (lambda: _native.Plan(_native.FILL), TypeError),
        (lambda: _native.constant(I64, bytes(4)), ValueError),
        (lambda: _native.counting(I64, bytes(8), bytes(4)), ValueError),
        (lambda: _native.zip(), ValueError),
        (lambda: _native.zip(*[_native.discard()] * 257), ValueError),
        (lambda: _native.builtin(99), ValueError),
        (lambda: _native.Type.primitive(99), ValueError),
        (lambda: _native.Iter(), TypeError),
        (lambda: ADD.with_state(I32, bytes(4), (1,)), TypeError),
    ],
)
def test_misuse_is_an_exception(attempt, error):
    with pytest.raises(error):
        attempt()


def test_plans(device):
    values, result = device.array(np.ones(1 << 20, np.int64)), device.array(np.zeros(1, np.int64))
    arguments = Array(values).flat(), Array(result).flat(), ADD
    plan = _native.Plan(_native.REDUCE, None, *arguments)
    needed = plan.scratch_bytes(*arguments)
    assert plan.run(None, Array(device.array(np.full(needed, 255, np.uint8))), *arguments) == needed
    assert device.host(result)[0] == 1 << 20
    with pytest.raises(ValueError, match="scratch"):
        plan.run(None, Array(device.array(np.zeros(1, np.uint8))), *arguments)
    with pytest.raises(ValueError, match="differs from the one"):
        plan.run(None, None, *arguments[:2], _native.builtin(2))


def test_the_gil_is_released_while_computing():
    """The kernel waits for an answer from a Python thread, and gives up in the end."""
    source = """int64_t f(int64_t *const *state, int64_t x) {
        volatile int64_t *flags = *state;
        flags[0] = 1;
        for (int64_t i = 0; i < 20000000000 && !flags[1]; i++) {}
        return flags[1];
    }"""
    flags, heard = np.zeros(2, np.int64), np.zeros(1, np.int64)
    op = _native.function(I64, "f", [I64], source).with_state(pointer(I64), np.uintp(flags.ctypes.data))
    arguments = _native.TRANSFORM, None, None, None, Array(heard).flat(), Array(heard).flat(), op
    caller = threading.Thread(target=_native.run, args=arguments)
    caller.start()
    while caller.is_alive() and not flags[0]:
        pass
    flags[1] = 1
    caller.join()
    assert heard[0] == 1


def test_the_log_function_may_call_the_library_or_fail(compiles, monkeypatch):
    totals, failures = [], []

    def listen(line):
        _native.set_log_function(None)
        totals.append(total(np.arange(4)))
        raise KeyError(line)

    monkeypatch.setattr(sys, "unraisablehook", failures.append)
    _native.set_log_function(listen)
    assert total(np.arange(5)) == 10
    assert totals == [6]
    assert [each.exc_type for each in failures] == [KeyError]


def test_the_default_device_follows_the_setting():
    try:
        _native.set_setting(WF_SETTING_DEVICE, "cpu")
        assert _native.default_device() == _native.CPU
        _native.set_setting(WF_SETTING_DEVICE, "cuda:200")
        with pytest.raises(RuntimeError, match="WARPFOLD_DEVICE"):
            _native.default_device()
    finally:
        _native.set_setting(WF_SETTING_DEVICE, os.environ.get("WARPFOLD_DEVICE"))


def test_the_toolkit_is_sought_in_wheels(monkeypatch):
    asked = []
    monkeypatch.setitem(sys.modules, "cuda.pathfinder", types.SimpleNamespace(load_nvidia_dynamic_lib=asked.append))
    assert toolkit.load("nvJitLink")
    assert asked == ["nvJitLink"]
    monkeypatch.setitem(sys.modules, "cuda.pathfinder", None)
    assert not toolkit.load("nvrtc")


def test_an_exception_carries_the_cause():
    items, out = Array(np.arange(8)).flat(), Array(np.zeros(5, np.int64)).flat()
    with pytest.raises(ValueError) as caught:
        _native.run(_native.TRANSFORM, None, None, None, items, out)
    assert pickle.loads(pickle.dumps(caught.value))._failure == {
        "status": _native.ERROR_ARGUMENT,
        "message": str(caught.value),
        "cause": WF_ARGUMENT_TOO_SHORT,
        "algorithm": 0,
        "site": 0,
        "rank": 0,
        "value": 8,
        "argument": "out",
    }


def test_a_message_that_names_a_library_is_not_taken_for_its_absence():
    try:
        _native.set_setting(WF_SETTING_CC, "libnvrtc.so.13")
        unseen = _native.function(I32, "unseen", (I32,), "int32_t unseen(int32_t x) { return x + 15; }")
        with pytest.raises(RuntimeError, match="C compiler") as caught:
            _native.run(_native.TRANSFORM, None, None, None, *[Array(np.zeros(1, np.int32)).flat()] * 2, unseen)
    finally:
        _native.set_setting(WF_SETTING_CC, os.environ.get("WARPFOLD_CC"))
    assert "pip install" not in str(caught.value)


def test_calls_leak_nothing():
    values, result, state = np.arange(8), np.zeros(1, np.int64), bytes(8)
    source = "int64_t f(const int64_t *state, int64_t x) { return x + *state; }"

    def exercise(_):
        seen = Array(memoryview(values))
        op = _native.function(I64, "f", [I64], source).with_state(I64, state, (seen,), (Array(state),))
        arguments = seen.flat().reverse().map(op), Array(result).flat(), ADD, _native.constant(I64, state), I64
        _native.run(_native.REDUCE, None, None, None, *arguments)
        _native.Plan(_native.REDUCE, None, *arguments).run(None, None, *arguments)
        _native.zip(_native.counting(I64, state, state), _native.shuffle(seen.shape[0], 1))
        _native.Memory(_native.CPU, 8).read()
        with contextlib.suppress(ValueError):
            _native.zip(seen.flat(), seen.flat().take(1))

    def references():
        gc.collect()
        watched = values, result, state, I64, ADD, Array, _native.Iter, _native.Op, _native.Plan
        return [sys.getrefcount(each) for each in watched]

    exercise(0)
    before = references()
    assert (growth(exercise, 100, 5000) < [0.1, 10]).all()
    assert references() == before
