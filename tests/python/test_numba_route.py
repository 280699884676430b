"""Operators that Numba compiles."""

import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import warpfold
from warpfold import TranslationError, gpu_struct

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


def test_python_beyond_the_subset(device):
    def square(x):
        return x * x

    def weigh(x):
        total = 0
        for position, (left, right) in enumerate(zip((x, x + 1), (x, x * 3))):  # noqa: B905
            total += square(position + left) + right
        return total

    assert device.host(warpfold.transform(weigh, device.array(np.array([1, 5])))).tolist() == [weigh(1), weigh(5)]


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
